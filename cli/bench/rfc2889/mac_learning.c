// SPDX-License-Identifier: GPL-2.0
/* RFC 2889 section 5.8. */
#include <math.h>

#include "bench/rfc2889/table.h"
#include "util/error.h"

/* RFC 2889, section 3. */
#define SLOWEST_FPS	  50
#define BUILTIN_ADDRESSES 1024
#define USUAL_ROUNDS	  15

struct mac_learning_options {
	unsigned int addresses;
};

static const struct option_spec specs[] = {
	{ .name = "addresses",
	  .type = &option_uint,
	  .min = 2,
	  .max = MACS_MAX,
	  OPTION_FIELD(struct mac_learning_options, addresses),
	  .help = "Addresses to learn in each trial; by default as many as the table holds" },
	{}
};

const struct option_group mac_learning_group = OPTION_GROUP("Address table",
							    struct mac_learning_options, specs);

static const struct column columns[] = { COLUMN("frame_size", "Size", UNIT_BYTES, 0),
					 COLUMN("addresses", "Addresses", UNIT_COUNT, COLUMN_SHOW),
					 COLUMN("learning_fps", "Learned a second", UNIT_FPS,
						COLUMN_SHOW | COLUMN_HIGHER_IS_BETTER |
							COLUMN_LOWER_BOUND),
					 COLUMN("line_fps", "Line rate", UNIT_FPS, COLUMN_SHOW),
					 COLUMN("limited_by", "Limited by", UNIT_TEXT, COLUMN_SHOW),
					 COLUMN_SUB_ROWS("trials", round_columns),
					 {} };

struct lesson {
	struct table table;
	uint32_t addresses;
};

static int prepare(const struct subject *subject)
{
	uint64_t forget_ns = table_forget_ns(subject);

	if (forget_ns && !options_given(subject->call->options, "ageing"))
		note("mac-learning waits %s before each of about %d trials; --ageing or --flush shortens that",
		     human((double)forget_ns, UNIT_NS).text, USUAL_ROUNDS);
	return scene_check_speeds(subject);
}

static uint64_t usual_ns(const struct subject *subject)
{
	return USUAL_ROUNDS * (table_forget_ns(subject) + NSEC_PER_SEC / 4);
}

static int try_rate(struct search_trial *trial, void *context)
{
	struct lesson *lesson = context;
	struct round round;
	int err;

	err = table_forget(&lesson->table)
		      ?: table_round(&lesson->table, lesson->addresses, trial->load, &round);
	if (err)
		return err;
	trial->outcome = (struct search_outcome){
		.offered = round.offered_fps,
		.loss_ratio = (double)round.missed / lesson->addresses,
		.fell_short = round.fell_short,
		.stalled = round.stalled,
		.tester_dropped = round.tester_dropped,
	};
	return 0;
}

/* Leaves 0 if the table's size could not be found, which has been said. */
static int choose_addresses(struct lesson *lesson)
{
	const struct subject *subject = lesson->table.subject;
	const struct mac_learning_options *options = options_get(subject->call->options,
								 &mac_learning_group);
	const struct row *summary = result_summary(subject->call->result);
	enum limited_by limited_by;
	double size;
	int err = 0;

	lesson->addresses = options->addresses
				    ?: subject->bench->rig.shaped_bps ? BUILTIN_ADDRESSES
								      : 0;
	if (lesson->addresses)
		return 0;
	if (isnan(row_get_number(summary, "table_addresses")))
		err = mac_capacity_find(&lesson->table, &limited_by);
	size = row_get_number(summary, "table_addresses");
	lesson->addresses = isnan(size) ? 0 : (uint32_t)size - 1;
	return err;
}

static enum limited_by find_limit(const struct search_answer *answer, bool at_line_rate)
{
	if (answer->limit == SEARCH_LIMIT_DEVICE)
		return LIMITED_BY_DUT;
	return answer->limit == SEARCH_LIMIT_MAX_LOAD && at_line_rate ? LIMITED_BY_LINE
								      : LIMITED_BY_TESTER;
}

static int search_rate(struct lesson *lesson, struct row *row)
{
	const struct subject *subject = lesson->table.subject;
	const struct search_options *options = options_get(subject->call->options, &search_group);
	double max_fps = scene_full_fps(subject->bench, 0, subject->workload.size);
	/* Any slower, and the first address would age before the last is taught. */
	double ageing_fps = 2e9 * lesson->addresses / (double)lesson->table.options->ageing_ns;
	double line_fps = frame_size_fps(subject->workload.size,
					 (double)subject->bench->rig.ports[0].speed_bps);
	struct search search = { .config = {
					 .min_load = fmin(fmax(SLOWEST_FPS, ageing_fps), max_fps),
					 .max_load = max_fps,
					 .resolution = options->resolution_percent / 100,
					 .measure = try_rate,
					 .context = lesson,
				 } };
	struct search_answer answer;
	int err;

	row_set_u64(row, "addresses", lesson->addresses);
	row_set_double(row, "line_fps", line_fps);
	if (!table_outlives(&lesson->table, lesson->addresses, max_fps))
		return 0;

	err = search_run(&search, 0, &answer);
	if (!err && answer.accepted) {
		row_set_double(row, "learning_fps", answer.value);
		row_set_text(row, "limited_by",
			     limited_by_name(
				     find_limit(&answer,
						max_fps >= line_fps * (1 - SHORTFALL_MAX))));
	} else if (!err) {
		subject_doubt(subject,
			      "addresses were missed even at %.0f a second; lower --addresses",
			      search.config.min_load);
	}
	search_release(&search);
	return err;
}

static int measure(struct subject *subject)
{
	struct row *row = subject_add_row(subject);
	struct lesson lesson;
	int err = table_open(&lesson.table, subject, row) ?: choose_addresses(&lesson);

	/* An earlier run may have taught the same addresses. */
	if (!err && lesson.addresses) {
		lesson.table.remembers = lesson.addresses;
		err = search_rate(&lesson, row);
	}
	if (err)
		result_discard_row(subject->call->result, row);
	return err;
}

const struct layout mac_learning_layout = {
	.title = "Address learning rate",
	.test = "mac-learning",
	.rows = columns,
	.summary = table_summary_columns,
};

const struct procedure mac_learning_procedure = {
	.layout = &mac_learning_layout,
	.smallest_size_in_suite = true,
	.own_paths = true,
	.prepare = prepare,
	.usual_ns = usual_ns,
	.measure = measure,
};

static int run_mac_learning(const struct invocation *call)
{
	static const struct cast cast = {
		.ports = TABLE_PORTS,
		.roles = TABLE_ROLES,
		.bridged = true,
	};

	return cast_run(call, &cast, PROCEDURES(&mac_learning_procedure));
}

static const struct command mac_learning_command = {
	.name = "mac-learning",
	.group = GROUP_RFC2889,
	.summary = "Find how fast a switch learns addresses",
	.description =
		"Searches for the highest rate at which the first port can teach a table full of new addresses. The second port then sends a frame to each at --learning-rate, and the others watch for floods. Before each trial the table must be empty: give the device's --ageing, or a --flush command.",
	.examples = STRINGS(
		"dctest mac-learning",
		"dctest mac-learning --ports eth1,eth2,eth3 --addresses 8000 --ageing 30s",
		"dctest mac-learning --ports eth1,eth2,eth3 --flush 'ssh switch clear mac address-table'"),
	.flags = COMMAND_USES_PORTS,
	.options = OPTION_GROUPS(BENCH_GROUPS, &search_group, &table_group, &mac_learning_group),
	.defaults = STRINGS("size=64", "resolution=1%"),
	.layout = &mac_learning_layout,
	.run = run_mac_learning,
};
COMMAND_REGISTER(mac_learning_command);
