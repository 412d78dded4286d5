// SPDX-License-Identifier: GPL-2.0
/* RFC 2889 section 5.7. Loads are the learning port's addresses: the test port's is one more. */
#include <math.h>
#include <sys/param.h>

#include "bench/rfc2889/table.h"

#define FIRST_ADDRESSES	      1024
#define BUILTIN_MAX_ADDRESSES 4096
#define USUAL_ADDRESSES	      16384
#define USUAL_ROUNDS	      8

#define CAPACITY (COLUMN_SHOW | COLUMN_HIGHER_IS_BETTER | COLUMN_LOWER_BOUND)

static const struct column columns[] = { COLUMN("frame_size", "Size", UNIT_BYTES, 0),
					 COLUMN("addresses", "Addresses", UNIT_COUNT, CAPACITY),
					 COLUMN("intended_fps", "Taught at", UNIT_FPS, COLUMN_SHOW),
					 COLUMN("limited_by", "Limited by", UNIT_TEXT, COLUMN_SHOW),
					 COLUMN("remark", "Remark", UNIT_TEXT, COLUMN_SHOW_IF_SET),
					 COLUMN_SUB_ROWS("trials", round_columns),
					 {} };

const struct column table_summary_columns[] = { COLUMN_INCLUDE(bench_summary_columns),
						COLUMN("table_addresses", "Addresses in the table",
						       UNIT_COUNT, 0),
						{} };

struct bounds {
	struct table *table;
	uint32_t passed;
	uint32_t failed; /* 0 until some number has */
	struct round failure;
	uint32_t most_known; /* in any round that failed */
	bool forgets;	     /* before each number */
};

/* Each round teaches the same first addresses, so what an earlier one left seldom matters. */
static bool forgets_each_time(const struct subject *subject)
{
	return subject->bench->options->rfc || !table_forget_ns(subject) ||
	       options_given(subject->call->options, "ageing");
}

/* A switch that is only slow to learn knows more after each round; a full one does not. */
static int teach(struct bounds *bounds, uint32_t count, struct round *round)
{
	struct table *table = bounds->table;
	uint32_t missed_before = UINT32_MAX;
	int err = bounds->forgets && table->remembers ? table_forget(table) : 0;

	while (!err) {
		err = table_round(table, count, table->gentle_fps, round);
		if (err || (!round->missed && !round->tester_dropped) ||
		    round->missed >= missed_before)
			break;
		missed_before = round->missed;
	}
	return err;
}

static int try_count(struct bounds *bounds, uint32_t count)
{
	struct round round;
	int err;

	if (count <= bounds->passed || (bounds->failed && count >= bounds->failed))
		return 0;
	err = teach(bounds, count, &round);
	/* The table has held as many, so it may be full of later addresses. */
	if (!err && round.missed && !bounds->forgets && count <= bounds->most_known) {
		bounds->forgets = true;
		err = teach(bounds, count, &round);
	}
	if (err)
		return err;

	if (round.missed || round.tester_dropped) {
		bounds->failed = count;
		bounds->failure = round;
		bounds->most_known = MAX(bounds->most_known, count - round.missed);
	} else {
		bounds->passed = count;
	}
	return 0;
}

static int try_load(struct search_trial *trial, void *context)
{
	struct bounds *bounds = context;
	int err = try_count(bounds, (uint32_t)trial->load);

	trial->outcome.offered = trial->load;
	trial->outcome.loss_ratio = trial->load > bounds->passed;
	return err;
}

/* Most tables hold just the addresses that the first failure did not miss. */
static int find_bounds(struct bounds *bounds, uint32_t most)
{
	uint32_t guess;
	int err = 0;

	for (uint32_t count = FIRST_ADDRESSES; !err && !bounds->failed && bounds->passed < most;
	     count *= 2)
		err = try_count(bounds, MIN(count, most));
	if (err || !bounds->failed)
		return err;
	guess = bounds->failed - bounds->failure.missed;
	return try_count(bounds, guess) ?: try_count(bounds, guess + 1);
}

static int close_in(struct bounds *bounds)
{
	struct search search = { .config = {
					 .min_load = MAX(bounds->passed, 1),
					 .max_load = bounds->failed,
					 .whole = true,
					 .measure = try_load,
					 .context = bounds,
				 } };
	struct search_answer answer;
	int err = search_run(&search, 0, &answer);

	search_release(&search);
	return err;
}

/* A table that only ages too soon holds more addresses when they come faster. */
static int passes_faster(const struct bounds *bounds, bool *passes)
{
	struct table *table = bounds->table;
	struct round round;
	int err;

	table->gentle_fps *= 2;
	err = table_round(table, bounds->failed, table->gentle_fps, &round);
	table->gentle_fps /= 2;
	*passes = !err && !round.missed && !round.tester_dropped;
	return err;
}

/* Returns 1, having said why, if something other than a full table may explain the failure. */
static int check_failure(const struct bounds *bounds)
{
	struct table *table = bounds->table;
	bool loses = false, ages = false;
	int err = 0;

	if (!bounds->passed) {
		subject_doubt(table->subject, "the device did not learn even one address");
		return 1;
	}
	if (!table_outlives(table, bounds->failed, table->gentle_fps))
		return 1;
	if (!bounds->failure.flooded)
		err = table_loses_frames(table, 4 * bounds->failed, &loses);
	if (!err && !loses)
		err = passes_faster(bounds, &ages);

	if (loses)
		subject_doubt(table->subject, "the device loses frames even to a known address");
	if (ages)
		subject_doubt(
			table->subject,
			"more addresses fit when taught faster, so they age too soon; raise --learning-rate, or the ageing time");
	return err ?: loses || ages;
}

int mac_capacity_find(struct table *table, enum limited_by *limited_by)
{
	const struct subject *subject = table->subject;
	uint32_t most = table->options->max_addresses;
	struct bounds bounds = { .table = table, .forgets = forgets_each_time(subject) };
	int err = 0;

	if (subject->bench->rig.shaped_bps &&
	    !options_given(subject->call->options, "max-addresses"))
		most = BUILTIN_MAX_ADDRESSES;
	if (forgets_each_time(subject) || subject->bench->trials_run)
		err = table_forget(table);
	else
		result_add_departure(
			subject->call->result,
			"The table is not aged first, so other stations' addresses lower the capacity; give --ageing or --flush");

	err = err ?: find_bounds(&bounds, most - 1);
	if (!err && bounds.failed)
		err = close_in(&bounds) ?: check_failure(&bounds);
	if (err)
		return MIN(err, 0);

	*limited_by = bounds.failed && !bounds.failure.tester_dropped ? LIMITED_BY_DUT
								      : LIMITED_BY_TESTER;
	row_set_u64(result_summary(subject->call->result), "table_addresses", bounds.passed + 1);
	return 0;
}

static int prepare(const struct subject *subject)
{
	result_add_departure(
		subject->call->result,
		"Addresses that were missed are taught again, for as long as that adds to the table");
	if (!forgets_each_time(subject))
		result_add_departure(
			subject->call->result,
			"Between iterations the table is aged only if it is full of other addresses");
	return 0;
}

static uint64_t usual_ns(const struct subject *subject)
{
	uint64_t round_ns = 2 * NSEC_PER_SEC * USUAL_ADDRESSES /
			    subject->bench->options->learning_fps;

	if (subject->bench->rig.shaped_bps)
		return USUAL_ROUNDS * NSEC_PER_SEC / 2;
	return USUAL_ROUNDS * (round_ns + forgets_each_time(subject) * table_forget_ns(subject));
}

static int measure(struct subject *subject)
{
	struct row *summary = result_summary(subject->call->result);
	enum limited_by limited_by = LIMITED_BY_NOTHING;
	struct row *row = subject_add_row(subject);
	struct table table;
	int err;

	row_set_double(summary, "table_addresses", NAN);
	err = table_open(&table, subject, row) ?: mac_capacity_find(&table, &limited_by);
	if (err) {
		result_discard_row(subject->call->result, row);
		return err;
	}
	if (limited_by)
		row_set_u64(row, "addresses", (uint64_t)row_get_number(summary, "table_addresses"));
	row_set_double(row, "intended_fps", table.gentle_fps);
	row_set_text(row, "limited_by", limited_by_name(limited_by));
	if (limited_by == LIMITED_BY_TESTER)
		row_set_text(row, "remark", "not seen to fill; see --max-addresses");
	return 0;
}

const struct layout mac_capacity_layout = {
	.title = "Address caching capacity",
	.test = "mac-capacity",
	.rows = columns,
	.summary = table_summary_columns,
};

const struct procedure mac_capacity_procedure = {
	.layout = &mac_capacity_layout,
	.smallest_size_in_suite = true,
	.own_paths = true,
	.prepare = prepare,
	.usual_ns = usual_ns,
	.measure = measure,
};

static int run_mac_capacity(const struct invocation *call)
{
	static const struct cast cast = {
		.ports = TABLE_PORTS,
		.roles = TABLE_ROLES,
		.bridged = true,
	};

	return cast_run(call, &cast, PROCEDURES(&mac_capacity_procedure));
}

static const struct command mac_capacity_command = {
	.name = "mac-capacity",
	.group = GROUP_RFC2889,
	.summary = "Find how many addresses a switch's table holds",
	.description =
		"The first port teaches addresses at --learning-rate, the second sends a frame to each, and the others watch for floods. The answer includes the second port's own address. The table is emptied before each trial only with --ageing, --flush or --rfc.",
	.examples = STRINGS("dctest mac-capacity",
			    "dctest mac-capacity --ports eth1,eth2,eth3 --learning-rate 5000",
			    "dctest mac-capacity --ports eth1,eth2,eth3 --ageing 60s"),
	.flags = COMMAND_USES_PORTS,
	.options = OPTION_GROUPS(BENCH_GROUPS, &table_group),
	.defaults = STRINGS("size=64"),
	.layout = &mac_capacity_layout,
	.run = run_mac_capacity,
};
COMMAND_REGISTER(mac_capacity_command);
