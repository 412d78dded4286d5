// SPDX-License-Identifier: GPL-2.0
/* ping as a probe. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "lab/file.h"
#include "plan/step.h"
#include "plan/tree.h"
#include "util/error.h"

#define SLACK_NS	(30 * NSEC_PER_SEC)
#define NOTHING_CAME	1 /* its exit status */
#define LOWER_IS_BETTER (COLUMN_SHOW | COLUMN_LOWER_IS_BETTER)

static const struct column columns[] = { COLUMN("sent", "", UNIT_COUNT, 0),
					 COLUMN("received", "", UNIT_COUNT, 0),
					 COLUMN("loss_percent", "", UNIT_PERCENT, LOWER_IS_BETTER),
					 COLUMN("rtt_min_ns", "", UNIT_NS, LOWER_IS_BETTER),
					 COLUMN("rtt_mean_ns", "", UNIT_NS, LOWER_IS_BETTER),
					 COLUMN("rtt_max_ns", "", UNIT_NS, LOWER_IS_BETTER),
					 COLUMN("rtt_stddev_ns", "", UNIT_NS,
						COLUMN_LOWER_IS_BETTER),
					 {} };

static int build(struct step *step, const struct venue *venue)
{
	uint64_t count = 10, size = 56;
	struct node *map = step->source;
	double interval_ns = 2e8;
	int err;

	err = file_check_keys(map, STRINGS("target", "count", "interval", "size", STEP_KEYS));
	err = err ?: node_whole(node_get(map, "count"), 1, 10000000, &count);
	err = err ?: node_whole(node_get(map, "size"), 16, 65507, &size);
	err = err ?: file_quantity(node_get(map, "interval"), UNIT_NS, 1e6, 600e9, &interval_ns);
	if (err)
		return err;
	if (!tree_text(map, "target"))
		return node_fail(map, "'target' is missing; give a name or an address");

	for (const char *const *word = STRINGS("env", "LC_ALL=C", "ping", "-nq"); *word; word++)
		words_add(&step->argv, "%s", *word);
	words_add(&step->argv, "-c%u", (unsigned int)count);
	words_add(&step->argv, "-i%g", interval_ns / NSEC_PER_SEC);
	words_add(&step->argv, "-s%u", (unsigned int)size);
	words_add(&step->argv, "-W1");
	words_add(&step->argv, "--");
	words_add(&step->argv, "%s", tree_text(map, "target"));
	step->expected_ns = (count - 1) * (uint64_t)interval_ns;
	/* Without replies it sends no more often than every 10 ms. */
	step->schedule.timeout_ns = 2 * step->expected_ns + count * 20 * NSEC_PER_MSEC + SLACK_NS;
	column_list_add(&step->offered, columns);
	return 0;
}

/* The number that ends just before @words. */
static double number_before(const char *text, const char *words)
{
	const char *end = strstr(text, words), *start = end;

	while (start && start > text && strchr("0123456789", start[-1]))
		start--;
	return start != end ? strtod(start, NULL) : NAN;
}

/* "rtt min/avg/max/mdev = 0.01/0.02/0.03/0.01 ms" */
static void read_times(const char *text, struct json_object *row)
{
	char *at = strstr(text, "min/avg/max");

	at = at ? strchr(at, '=') : NULL;
	for (const char *const *key =
		     STRINGS("rtt_min_ns", "rtt_mean_ns", "rtt_max_ns", "rtt_stddev_ns");
	     *key; key++) {
		object_put(row, *key, NULL);
		if (at && (*at == '=' || *at == '/'))
			field_put_number(row, *key, strtod(at + 1, &at) * NSEC_PER_MSEC);
	}
}

static int parse(const struct step *step, struct child *child, struct json_object **document)
{
	char *text = child_output(child);
	double sent = number_before(text, " packets transmitted");
	double received = fmax(number_before(text, " received"),
			       number_before(text, " packets received"));
	struct json_object *row;

	if (child->news.status > NOTHING_CAME || !(sent > 0) || isnan(received)) {
		free(text);
		return child_refuse(child);
	}
	*document = field_map();
	row = field_add_entry(*document, "results");
	field_put_number(row, "sent", sent);
	field_put_number(row, "received", received);
	field_put_number(row, "loss_percent", 100 * (sent - received) / sent);
	read_times(text, row);
	free(text);
	return 0;
}

const struct tool ping_tool = { "ping", build, parse };
