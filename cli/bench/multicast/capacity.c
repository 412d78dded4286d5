// SPDX-License-Identifier: GPL-2.0
/*
 * RFC 3918 section 7.1. The groups only ever grow, with no search from above, since a device may
 * stop snooping for good once its table has overflowed.
 */
#include <sys/param.h>

#include "bench/multicast/multicast.h"

/* A group gets so many times as long as the slowest before it, and at least so long. */
#define PATIENCE	8
#define PATIENCE_MIN_NS (2 * NSEC_PER_SEC)

struct capacity_options {
	unsigned int step;
	unsigned int max_groups;
};

static const struct option_spec specs[] = {
	{ .name = "step",
	  .type = &option_uint,
	  OPTION_FIELD(struct capacity_options, step),
	  .initial = "1",
	  .min = 1,
	  .max = GROUPS_MAX,
	  .help = "Groups that are joined together, and so how exact the capacity is" },
	{ .name = "max-groups",
	  .type = &option_uint,
	  OPTION_FIELD(struct capacity_options, max_groups),
	  .initial = "32768",
	  .min = 1,
	  .max = GROUPS_MAX,
	  .help = "The most groups that are tried" },
	{}
};

const struct option_group group_capacity_group = OPTION_GROUP("Multicast", struct capacity_options,
							      specs);

static const struct column iteration_columns[] = {
	COLUMN("groups", "Groups", UNIT_COUNT, COLUMN_SHOW),
	COLUMN("tx_frames", "Sent", UNIT_COUNT, COLUMN_SHOW),
	COLUMN("rx_frames", "Received", UNIT_COUNT, COLUMN_SHOW),
	COLUMN("leaked", "Leaked", UNIT_COUNT, COLUMN_SHOW),
	COLUMN("passed", "Passed", UNIT_BOOL, COLUMN_SHOW),
	{}
};

static const struct column columns[] = {
	COLUMN("frame_size", "Size", UNIT_BYTES, COLUMN_SHOW),
	COLUMN("groups", "Groups", UNIT_COUNT,
	       COLUMN_SHOW | COLUMN_HIGHER_IS_BETTER | COLUMN_LOWER_BOUND),
	COLUMN_INCLUDE(multicast_columns),
	COLUMN("step", "Step", UNIT_COUNT, 0),
	COLUMN("intended_fps", "Probes/s", UNIT_FPS, COLUMN_SHOW),
	COLUMN("overflow", "Past that, the device", UNIT_TEXT, COLUMN_SHOW_IF_SET),
	COLUMN("limited_by", "Limited by", UNIT_TEXT, COLUMN_SHOW),
	COLUMN_SUB_ROWS("iterations", iteration_columns),
	{}
};

struct climb {
	struct multicast *multicast;
	struct row *row;
	unsigned int size;
	uint32_t joined;
	uint32_t verified; /* all together */
	uint32_t capacity;
	const char *overflow;
	bool misses_move;
};

/* Probes all groups so far, since a new one may have pushed an old one out. */
static int verify(struct climb *climb, struct reach *reach)
{
	int err = multicast_verify(climb->multicast, (struct group_range){ 0, climb->joined },
				   climb->size, reach);
	struct row *row;

	if (err)
		return err;
	row = row_add_sub_row(climb->row, "iterations");
	row_set_u64(row, "groups", reach->groups);
	row_set_u64(row, "tx_frames", reach->groups);
	row_set_u64(row, "rx_frames", reach->delivered);
	row_set_u64(row, "leaked", reach->strays);
	row_set_bool(row, "passed", reach->sound == reach->groups && !reach->misses_move);
	climb->misses_move = reach->misses_move;
	row_set_u64(climb->row, "frame_size", reach->size);
	if (reach->sound == reach->groups)
		climb->verified = climb->joined;
	return 0;
}

/* @passed groups each worked when they were joined, and @all is how things stand now. */
static void conclude(struct climb *climb, uint32_t passed, const struct reach *all)
{
	climb->capacity = all->misses_move ? 0 : all->sound;
	if (all->misses_move)
		return;
	if (all->flooded == all->groups) {
		climb->overflow = "floods all groups";
		climb->capacity = passed < climb->joined ? passed : climb->verified;
	} else if (all->sound < passed) {
		climb->overflow = "forgets old groups";
	} else if (all->sound < all->groups) {
		climb->overflow = all->leaked ? "floods new groups" : "drops new groups";
	}
}

static int climb_up(struct climb *climb, const struct capacity_options *options)
{
	struct multicast *multicast = climb->multicast;
	struct rig *rig = &multicast->bench.rig;
	uint64_t slowest_ns = multicast->joining_ns;
	struct reach reach;
	int err = verify(climb, &reach);

	if (!err)
		conclude(climb, climb->joined, &reach);
	while (!err && !climb->overflow && !climb->misses_move &&
	       climb->joined < options->max_groups) {
		struct group_range more = {
			climb->joined, MIN(options->step, options->max_groups - climb->joined)
		};
		uint64_t start_ns = rig_now(rig);
		bool worked;

		climb->joined += more.count;
		err = multicast_join(multicast, multicast->receivers, more,
				     MIN(PATIENCE_MIN_NS + PATIENCE * slowest_ns,
					 multicast->options->wait_ns),
				     &reach);
		worked = reach.sound == more.count;
		slowest_ns = MAX(slowest_ns, rig_now(rig) - start_ns);
		if (err ||
		    (worked && climb->joined < MIN(2 * climb->verified, options->max_groups)))
			continue;
		err = verify(climb, &reach);
		if (!err)
			conclude(climb, worked ? climb->joined : more.first, &reach);
	}
	return err;
}

static int measure(struct subject *subject)
{
	const struct capacity_options *options = options_get(subject->call->options,
							     &group_capacity_group);
	struct multicast *multicast = multicast_of(subject);
	uint32_t first = multicast->groups.count;
	struct climb climb = {
		.multicast = multicast,
		.row = subject_add_row(subject),
		.size = frame_size_largest(subject->workload.size),
		.joined = first,
	};
	int err = climb_up(&climb, options);

	if (err) {
		result_discard_row(subject->call->result, climb.row);
		return err;
	}
	row_set_u64(climb.row, "step", options->step);
	row_set_double(climb.row, "intended_fps", multicast_probe_fps(multicast, climb.size));
	row_set_text(climb.row, "overflow", climb.overflow);
	if (!climb.misses_move)
		row_set_text(climb.row, "limited_by",
			     limited_by_name(climb.overflow ? LIMITED_BY_DUT : LIMITED_BY_TESTER));
	if (climb.capacity)
		multicast_report(multicast, climb.row, climb.capacity);
	else if (climb.misses_move)
		subject_doubt(
			subject,
			"other groups are missing in each try of %u, so the device loses frames; find that loss first",
			climb.joined);
	else
		subject_doubt(
			subject,
			"the device floods even the first groups; turn on snooping and a querier, or lower --groups");
	return multicast_leave_all(multicast, (struct group_range){ first, climb.joined - first });
}

static int prepare(const struct subject *subject)
{
	result_add_departure(subject->call->result,
			     "A group that reaches a port that did not join counts as failed");
	result_add_departure(
		subject->call->result,
		"Each new group is probed alone, and all of them whenever they have doubled and at the end");
	return 0;
}

static uint64_t usual_ns(const struct subject *subject)
{
	return 10 * NSEC_PER_SEC;
}

const struct layout group_capacity_layout = {
	.title = "Multicast group capacity",
	.test = "capacity",
	.rows = columns,
	.summary = multicast_summary_columns,
};

const struct procedure group_capacity_procedure = {
	.layout = &group_capacity_layout,
	.smallest_size_in_suite = true,
	.own_paths = true,
	.prepare = prepare,
	.usual_ns = usual_ns,
	.measure = measure,
};

static int run_capacity(const struct invocation *call)
{
	return multicast_run(call, MULTICAST_OBSERVER, PROCEDURES(&group_capacity_procedure));
}

static const struct command capacity_command = {
	.name = "multicast capacity",
	.group = GROUP_RFC3918,
	.summary = "Find how many groups a device forwards to just their members",
	.description =
		"The receivers join one group after another until one is not forwarded, or leaks to the last port, which joins none. This overflows the device's table, after which a Linux bridge floods until snooping is turned on again.",
	.examples = STRINGS("dctest multicast capacity",
			    "dctest multicast capacity --ports eth1,eth2,eth3 --igmp 3 --step 100"),
	.flags = COMMAND_USES_PORTS,
	.options = OPTION_GROUPS(&group_capacity_group, MULTICAST_GROUPS),
	.defaults = STRINGS("size=64", "groups=1"),
	.layout = &group_capacity_layout,
	.run = run_capacity,
};
COMMAND_REGISTER(capacity_command);
