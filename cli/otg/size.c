// SPDX-License-Identifier: GPL-2.0
/* A flow's "size", as a cycle of sizes with exactly the proportions asked for. */
#include <math.h>
#include <stdlib.h>

#include "otg/flow.h"
#include "util/alloc.h"

#define PAIRS_MAX     256
#define CYCLE_DEFAULT 10000
#define SIZE_END      1518

struct weight {
	uint64_t size;
	double weight;
	double credit;
};

static const struct weight mixes[][4] = {
	{ { 64, 7, 0 }, { 570, 4, 0 }, { 1518, 1, 0 } },
	{ { 90, 58.67, 0 }, { 92, 2, 0 }, { 594, 23.66, 0 }, { 1418, 15.67, 0 } },
	{ { 60, 58.67, 0 }, { 496, 2, 0 }, { 594, 23.66, 0 }, { 1518, 15.67, 0 } },
	{ { 58, 58.67, 0 }, { 62, 2, 0 }, { 594, 23.66, 0 }, { 1518, 15.67, 0 } },
	{ { 90, 58.67, 0 }, { 92, 2, 0 }, { 594, 23.66, 0 }, { 1518, 15.67, 0 } },
};

static const char *const mix_names[] = {
	"imix", "ipsec_imix", "ipv6_imix", "standard_imix", "tcp_imix", NULL,
};

/* Frames that nothing receives can do without a signature. */
static unsigned int least_size(const struct otg_flow *flow)
{
	unsigned int least = flow->packet.length + DCTEST_FCS_SIZE;

	if (flow->rx_port_count)
		least += DCTEST_SIGNATURE_SIZE;
	return least > FRAME_SIZE_MIN ? least : FRAME_SIZE_MIN;
}

/* A size in the file must fit. One of the schema's own, which @size holds, is raised. */
static int read_size(struct otg_flow *flow, struct node *node, uint64_t *size)
{
	unsigned int least = least_size(flow);
	int err = node_whole(node, FRAME_SIZE_MIN, DCTEST_SIZE_MAX, size);

	if (err || *size >= least)
		return err;
	if (node || least > DCTEST_SIZE_MAX)
		return node_fail(node ?: flow->node,
				 "the headers%s need %u bytes; use that or more",
				 flow->rx_port_count ? " and the signature" : "", least);
	*size = least;
	flow->raised_to = least;
	return 0;
}

static void set_range(struct frame_size *size, uint64_t first, uint64_t last, uint64_t step)
{
	size->count = (last - first) / step + 1;
	size->sizes = xcalloc(size->count, sizeof(*size->sizes));
	for (size_t i = 0; i < size->count; i++)
		size->sizes[i] = first + i * step;
}

static int read_range(struct otg_flow *flow, struct node *map, const char *low, const char *high,
		      struct node *step_node)
{
	uint64_t first = FRAME_SIZE_MIN, last = SIZE_END, step = 1;
	int err;

	err = node_expect(map, NODE_MAP)
		      ?: read_size(flow, node_get(map, low), &first)
		      ?: read_size(flow, node_get(map, high), &last)
		      ?: node_whole(step_node, 1, DCTEST_SIZE_MAX, &step);
	if (err)
		return err;
	if (first > last)
		return node_fail(map, "'%s' is above '%s'; swap them", low, high);
	set_range(&flow->size, first, last, step);
	return 0;
}

static void shuffle(struct frame_size *size, uint64_t seed)
{
	unsigned short state[] = { seed, seed >> 16, seed >> 32 };

	for (size_t left = size->count; left > 1; left--) {
		size_t pick = nrand48(state) % left;
		uint16_t picked = size->sizes[pick];

		size->sizes[pick] = size->sizes[left - 1];
		size->sizes[left - 1] = picked;
	}
}

/* Each frame takes the size that is furthest behind its share. */
static void interleave(struct frame_size *size, struct weight *pairs, size_t count)
{
	bool whole = true;
	double total = 0;

	for (size_t i = 0; i < count; i++) {
		total += pairs[i].weight;
		whole &= pairs[i].weight == floor(pairs[i].weight);
	}
	size->count = whole && total <= DCTEST_SIZES_MAX ? (size_t)total : CYCLE_DEFAULT;
	size->sizes = xcalloc(size->count, sizeof(*size->sizes));

	for (size_t i = 0; i < size->count; i++) {
		struct weight *best = pairs;

		for (struct weight *pair = pairs; pair < pairs + count; pair++)
			pair->credit += pair->weight;
		for (struct weight *pair = pairs; pair < pairs + count; pair++)
			best = pair->credit > best->credit ? pair : best;
		best->credit -= total;
		size->sizes[i] = best->size;
	}
}

static int read_pair(struct otg_flow *flow, struct node *map, struct weight *pair)
{
	*pair = (struct weight){ FRAME_SIZE_MIN, 1, 0 };
	return node_expect(map, NODE_MAP)
		       ?: read_size(flow, node_get(map, "size"), &pair->size)
		       ?: node_real(node_get(map, "weight"), 1e-6, 1e9, &pair->weight);
}

static int read_weights(struct otg_flow *flow, struct node *map)
{
	struct weight pairs[PAIRS_MAX] = {};
	int custom = false, mix = 0, err;
	struct node *chosen;
	size_t count = 0;

	err = node_choose(map, STRINGS("predefined", "custom"), &custom, &chosen)
		      ?: custom ? node_expect(chosen, NODE_LIST)
				: node_word(chosen, mix_names, &mix);
	if (err)
		return err;
	if (custom && (!chosen || !chosen->count || chosen->count > PAIRS_MAX))
		return node_fail(map, "list 1 to %d sizes under 'custom'", PAIRS_MAX);

	for (; !err && custom && count < chosen->count; count++)
		err = read_pair(flow, chosen->items[count], &pairs[count]);
	for (; !err && !custom && count < ARRAY_SIZE(*mixes) && mixes[mix][count].size; count++) {
		pairs[count] = mixes[mix][count];
		err = read_size(flow, NULL, &pairs[count].size);
	}
	if (!err)
		interleave(&flow->size, pairs, count);
	return err;
}

int otg_size_read(struct otg_flow *flow, uint64_t seed)
{
	enum {
		FIXED,
		INCREMENT,
		RANDOM,
		WEIGHTS
	};
	struct node *node = node_get(flow->node, "size"), *chosen;
	uint64_t fixed = FRAME_SIZE_MIN;
	int choice = FIXED, err;

	err = node_choose(node, STRINGS("fixed", "increment", "random", "weight_pairs"), &choice,
			  &chosen);
	if (err)
		return err;

	if (choice == FIXED) {
		err = read_size(flow, chosen, &fixed);
		set_range(&flow->size, fixed, fixed, 1);
	} else if (choice == INCREMENT) {
		err = read_range(flow, chosen, "start", "end", node_get(chosen, "step"));
	} else if (choice == RANDOM) {
		err = read_range(flow, chosen, "min", "max", NULL);
		shuffle(&flow->size, seed);
	} else {
		err = read_weights(flow, chosen);
	}

	flow->is_signed = !flow->packet.is_pause;
	for (size_t i = 0; i < flow->size.count; i++)
		flow->is_signed &= flow->size.sizes[i] >=
				   flow->packet.length + DCTEST_SIGNATURE_SIZE + DCTEST_FCS_SIZE;
	/* Without a signature there are no flows for a field to count. */
	for (size_t i = 0; !flow->is_signed && i < flow->packet.field_count; i++)
		flow->packet.fields[i].per_frame = true;
	return err;
}
