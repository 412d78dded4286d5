// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>
#include <string.h>

#include "dcb/classes.h"
#include "traffic/traffic.h"
#include "util/alloc.h"
#include "util/error.h"

#define DSCP_MAX       63
#define CLASS_SELECTOR 8

/* A priority, and what an option says of it. */
struct entry {
	unsigned int priority;
	unsigned int value;
};

struct entries {
	struct entry *items;
	size_t count;
};

struct ets_options {
	struct entries weights;
	struct entries strict;
};

static int parse_priority(const struct option_spec *spec, const char *text, void *value)
{
	return option_uint.parse(&(struct option_spec){ .max = PRIORITY_COUNT - 1 }, text,
				 &((struct entry *)value)->priority);
}

static int parse_pair(const struct option_spec *spec, const char *text, void *value)
{
	char *copy = xstrdup(text), *rest = copy, *priority = strsep(&rest, ":");
	int err;

	if (rest)
		err = parse_priority(spec, priority, value)
			      ?: option_uint.parse(spec, rest, &((struct entry *)value)->value);
	else
		err = fail(EXIT_USAGE, "'%s' is not %s, such as 3:26", text, spec->placeholder);
	free(copy);
	return err;
}

static const struct option_type option_priority = {
	.size = sizeof(struct entry),
	.placeholder = "PRIORITY",
	.parse = parse_priority,
};

static const struct option_type option_pair = {
	.size = sizeof(struct entry),
	.placeholder = "PRIORITY:N",
	.parse = parse_pair,
};

static const struct option_spec pfc_specs[] = {
	{ .name = "pfc",
	  .type = &option_priority,
	  .flags = OPTION_COMMAS,
	  .size = sizeof(struct entries),
	  .help = "Priorities that have PFC on; by default that of --priority" },
	{}
};

static const struct option_spec lossy_specs[] = {
	{ .name = "lossy",
	  .type = &option_priority,
	  .flags = OPTION_COMMAS,
	  .size = sizeof(struct entries),
	  .help = "Priorities without PFC that carry traffic too; by default the lowest" },
	{}
};

static const struct option_spec ets_specs[] = {
	{ .name = "ets",
	  .type = &option_pair,
	  .flags = OPTION_COMMAS,
	  OPTION_FIELD(struct ets_options, weights),
	  .placeholder = "PRIORITY:WEIGHT",
	  .min = 1,
	  .help = "The classes that share the egress by weight" },
	{ .name = "strict",
	  .type = &option_priority,
	  .flags = OPTION_COMMAS,
	  OPTION_FIELD(struct ets_options, strict),
	  .help = "The classes that are served before those, the highest first" },
	{}
};

static const struct option_spec dscp_specs[] = {
	{ .name = "dscp-map",
	  .type = &option_pair,
	  .flags = OPTION_COMMAS,
	  .size = sizeof(struct entries),
	  .placeholder = "PRIORITY:DSCP",
	  .max = DSCP_MAX,
	  .help = "Show classes by DSCP, not by a tag; a priority that is not listed has 8 times its number" },
	{}
};

struct negotiate_options {
	bool on;
	uint64_t timeout_ns;
};

static const struct option_spec negotiate_specs[] = {
	{ .name = "dcbx",
	  .type = &option_flag,
	  OPTION_FIELD(struct negotiate_options, on),
	  .help = "Take the classes from the device, as a willing DCBX peer on every port" },
	{ .name = "dcbx-timeout",
	  .type = &option_duration,
	  OPTION_FIELD(struct negotiate_options, timeout_ns),
	  .initial = DCBX_TIMEOUT,
	  .min = NSEC_PER_MSEC,
	  .max = DCBX_WAIT_MAX_NS,
	  .help = "The longest wait for that" },
	{}
};

const struct option_group negotiate_group = OPTION_GROUP("Classes", struct negotiate_options,
							 negotiate_specs);
const struct option_group pfc_group = OPTION_GROUP("Classes", struct entries, pfc_specs);
const struct option_group lossy_group = OPTION_GROUP("Classes", struct entries, lossy_specs);
const struct option_group ets_group = OPTION_GROUP("Classes", struct ets_options, ets_specs);
const struct option_group dscp_group = OPTION_GROUP("Classes", struct entries, dscp_specs);

/* Adds the priorities of @list, which may be NULL, to @set. */
static int add_priorities(uint8_t *set, const struct entries *list, const char *option)
{
	for (size_t i = 0; list && i < list->count; i++) {
		unsigned int priority = list->items[i].priority;

		if (*set & BIT(priority))
			return fail(EXIT_USAGE,
				    "--%s: priority %u has been given already; name each once",
				    option, priority);
		*set |= BIT(priority);
	}
	return 0;
}

static int read_ets(struct dcb_classes *classes, const struct options *options)
{
	const struct ets_options *ets = options_get(options, &ets_group);
	int err = add_priorities(&classes->strict, &ets->strict, "strict");

	classes->tested = classes->strict;
	err = err ?: add_priorities(&classes->tested, &ets->weights, "ets");
	for (size_t i = 0; i < ets->weights.count; i++)
		classes->weights[ets->weights.items[i].priority] = ets->weights.items[i].value;
	if (!err && options_given(options, "priority"))
		return fail(EXIT_USAGE,
			    "--ets and --strict name the classes; leave out --priority");
	return err;
}

static int read_pfc(struct dcb_classes *classes, const struct options *options, uint8_t usual)
{
	const struct traffic_options *traffic = options_get(options, &traffic_group);
	const struct entries *lossy = options_get(options, &lossy_group);
	int err = add_priorities(&classes->pfc, options_get(options, &pfc_group), "pfc");

	if (!err && (classes->pfc || usual) && options_given(options, "priority"))
		return fail(EXIT_USAGE, "the priorities are named already; leave out --priority");
	classes->pfc = classes->pfc ?: usual ?: BIT(traffic->stack.priority.value);
	classes->tested = classes->pfc;
	/* Adding one carries into the lowest priority that is free. */
	if (lossy && !lossy->count)
		classes->tested |= classes->pfc + 1;
	return err ?: add_priorities(&classes->tested, lossy, "lossy");
}

static int check_distinct(const struct dcb_classes *classes)
{
	uint64_t seen = 0;

	for_each_priority(priority, classes->tested) {
		if (seen >> classes->dscp[priority] & 1)
			return fail(EXIT_USAGE,
				    "two classes have DSCP %u; give each its own in --dscp-map",
				    classes->dscp[priority]);
		seen |= 1ULL << classes->dscp[priority];
	}
	return 0;
}

static int read_dscp(struct dcb_classes *classes, const struct options *options)
{
	const struct traffic_options *traffic = options_get(options, &traffic_group);
	const struct entries *map = options_get(options, &dscp_group);
	uint8_t mapped = 0;

	for (unsigned int i = 0; i < PRIORITY_COUNT; i++)
		classes->dscp[i] = CLASS_SELECTOR * i;
	for (size_t i = 0; map && i < map->count; i++)
		classes->dscp[map->items[i].priority] = map->items[i].value;
	classes->by_dscp = (map && map->count) || traffic->stack.dscp.set;

	if (traffic->stack.dscp.set) {
		if ((map && map->count) || __builtin_popcount(classes->pfc) != 1)
			return fail(
				EXIT_USAGE,
				"--dscp suits one class; give them all in --dscp-map, as in 3:26,4:34");
		classes->dscp[__builtin_ctz(classes->pfc)] = traffic->stack.dscp.value;
	}
	return add_priorities(&mapped, map, "dscp-map") ?: check_distinct(classes);
}

uint64_t classes_dcbx_timeout_ns(const struct options *options)
{
	const struct negotiate_options *dcbx = options_get(options, &negotiate_group);

	return dcbx && dcbx->on ? dcbx->timeout_ns : 0;
}

static int await_dcbx(struct dcb_classes *classes, const struct options *options)
{
	for (const char *const *name = STRINGS("pfc", "priority", "ets", "strict", "schedule");
	     *name; name++) {
		if (options_given(options, *name))
			return fail(EXIT_USAGE, "--dcbx names the classes; leave out --%s", *name);
	}
	classes->tested = BIT(0);
	classes->pfc = BIT(0);
	return 0;
}

int classes_from_dcbx(struct dcb_classes *classes, const struct options *options,
		      const struct dcb_classes *negotiated)
{
	*classes = *negotiated;
	return (negotiated->pfc ? read_pfc(classes, options, negotiated->pfc) : 0)
		       ?: read_dscp(classes, options);
}

int classes_from_options(struct dcb_classes *classes, const struct options *options, uint8_t pfc)
{
	int err;

	*classes = (struct dcb_classes){};
	if (classes_dcbx_timeout_ns(options))
		err = await_dcbx(classes, options);
	else if (options_get(options, &ets_group))
		err = read_ets(classes, options);
	else
		err = read_pfc(classes, options, pfc);
	return err ?: read_dscp(classes, options);
}
