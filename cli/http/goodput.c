// SPDX-License-Identifier: GPL-2.0
/* RFC 2647 section 3.17, and RFC 3511 sections 5.6 and 5.9. */
#include <errno.h>
#include <math.h>
#include <string.h>
#include <unistd.h>

#include "http/fragments.h"
#include "http/request.h"
#include "report/chart.h"
#include "util/error.h"
#include "util/progress.h"

#define PROGRESS_NS	  (200 * NSEC_PER_MSEC)
#define FRAGMENT_TICK_NS  NSEC_PER_MSEC
#define FRAGMENT_DRAIN_MS 500

enum transfer {
	UPLOAD,
	DOWNLOAD,
	OBJECTS,
	BESIDE_FRAGMENTS
};

static const char *const transfer_names[] = { "upload", "download", "http", NULL };

struct goodput_options {
	OPTION_LIST(enum transfer) transfers;
	unsigned int connections;
	uint64_t object_bytes;
	uint64_t duration_ns, warm_up_ns;
	double fragment_rate;
	uint64_t fragment_bytes;
};

#define FIELD(member) OPTION_FIELD(struct goodput_options, member)

static const struct option_spec specs[] = {
	{ .name = "transfer",
	  .type = &option_choice,
	  .choices = transfer_names,
	  .flags = OPTION_COMMAS,
	  .initial = "upload,download,http",
	  FIELD(transfers),
	  .help = "TCP streams to or from the far end, or HTTP objects from it" },
	{ .name = "connections",
	  .letter = 'c',
	  .type = &option_uint,
	  .initial = "1",
	  .min = 1,
	  .max = MAX_CONNECTIONS,
	  FIELD(connections),
	  .help = "Connections side by side" },
	{ .name = "object-size",
	  .type = &option_bytes,
	  .initial = "1MB",
	  .min = 1,
	  FIELD(object_bytes),
	  .help = "Size of each HTTP object" },
	{ .name = "duration",
	  .type = &option_duration,
	  .initial = "5s",
	  .min = NSEC_PER_MSEC,
	  FIELD(duration_ns),
	  .help = "Length of each transfer" },
	{ .name = "warm-up",
	  .type = &option_duration,
	  .initial = "1s",
	  FIELD(warm_up_ns),
	  .help = "Time before each transfer is measured, for TCP to find its pace" },
	{ .name = "fragments",
	  .type = &option_per_second,
	  FIELD(fragment_rate),
	  .help = "Also fetch objects beside this many fragmented UDP packets a second" },
	{ .name = "fragment-size",
	  .type = &option_bytes,
	  .initial = "4000",
	  .min = 69,
	  .max = 65535,
	  FIELD(fragment_bytes),
	  .help = "Size of each such IP packet, before it is cut up" },
	{}
};

static const struct option_group group = OPTION_GROUP("Transfers", struct goodput_options, specs);

#define RATE (COLUMN_HIGHER_IS_BETTER | COLUMN_LOWER_BOUND)

static const struct column columns[] = {
	COLUMN("transfer", "Transfer", UNIT_TEXT, COLUMN_SHOW),
	COLUMN("connections", "Connections", UNIT_COUNT, COLUMN_SHOW),
	COLUMN("duration_s", "Time", UNIT_SECONDS, 0),
	COLUMN("goodput_bps", "Goodput", UNIT_BPS, COLUMN_SHOW | RATE),
	COLUMN("rx_bytes", "Bytes", UNIT_BYTES, 0),
	COLUMN("object_bytes", "Object size", UNIT_BYTES, COLUMN_SHOW_IF_SET),
	COLUMN("objects", "Objects", UNIT_COUNT, COLUMN_SHOW_IF_SET),
	COLUMN("transfer_rate_bps", "In whole objects", UNIT_BPS, RATE),
	COLUMN("latency_mean_ns", "An object", UNIT_NS,
	       COLUMN_SHOW_IF_SET | COLUMN_LOWER_IS_BETTER),
	COLUMN("errors", "Errors", UNIT_COUNT, COLUMN_SHOW_IF_NONZERO | COLUMN_LOWER_IS_BETTER),
	COLUMN("mtu_bytes", "MTU", UNIT_BYTES, 0),
	COLUMN("tx_datagrams", "UDP sent", UNIT_COUNT, COLUMN_SHOW_IF_SET),
	COLUMN("rx_datagrams", "UDP whole", UNIT_COUNT, COLUMN_SHOW_IF_SET),
	COLUMN("limited_by", "Limited by", UNIT_TEXT, COLUMN_SHOW_IF_SET),
	{}
};

static const struct layout layout = {
	.title = "Goodput",
	.test = "goodput",
	.rows = columns,
	.summary = far_end_columns,
	.identity = STRINGS("transfer", "connections", "object_bytes"),
	.charts = CHARTS(BAR_CHART("Goodput", "goodput_bps")),
};

struct goodput {
	const struct goodput_options *options;
	struct result *result;
	struct far_end far;
	struct fragments fragments;

	/* Of the transfer under way. */
	enum transfer transfer;
	struct generator *generator;
	struct tally tally;
	uint64_t rx_bytes, opened;
};

static const char *name_of(enum transfer transfer)
{
	return transfer_names[transfer] ?: "fragments";
}

/* Bytes count where they leave TCP, so none that was lost or sent twice can. */
static int watch(struct goodput *test, uint64_t duration_ns, bool with_fragments)
{
	uint64_t before = test->transfer == UPLOAD ? server_received_bytes(test->far.server) : 0;
	double tick_ns = with_fragments ? FRAGMENT_TICK_NS : PROGRESS_NS;
	struct tally *tally = &test->tally;

	test->rx_bytes = 0;
	while (tally->duration_ns < duration_ns) {
		int ret = generator_wait(test->generator,
					 fmin(tick_ns, (double)(duration_ns - tally->duration_ns)));

		if (ret < 0)
			return ret;
		generator_take(test->generator, tally);
		test->rx_bytes = test->transfer == UPLOAD
					 ? server_received_bytes(test->far.server) - before
					 : tally->body_bytes;
		if (with_fragments)
			fragments_tick(&test->fragments, true);
		progress_update(tally->duration_ns, duration_ns, "%s: %s", name_of(test->transfer),
				human(8e9 * (double)test->rx_bytes / (double)tally->duration_ns,
				      UNIT_BPS)
					.text);
	}
	return 0;
}

static void report_fragments(struct goodput *test, struct row *row)
{
	struct fragments *fragments = &test->fragments;

	for (int i = 0; i < FRAGMENT_DRAIN_MS && fragments->received < fragments->sent; i++) {
		usleep(1000);
		fragments_tick(fragments, false);
	}
	row_set_u64(row, "mtu_bytes", fragments->mtu);
	row_set_u64(row, "tx_datagrams", fragments->sent);
	row_set_u64(row, "rx_datagrams", fragments->received);
	if ((double)fragments->sent < 0.95 * (double)fragments->due)
		result_add_check(
			test->result, VERDICT_INCONCLUSIVE,
			"the tester could not send fragments at that rate; lower --fragments");
}

static void report(struct goodput *test)
{
	struct row *row = result_add_row(test->result);
	const struct tally *tally = &test->tally;
	double seconds = (double)tally->duration_ns / 1e9;
	uint64_t size = test->options->object_bytes;

	row_set_text(row, "transfer", name_of(test->transfer));
	row_set_u64(row, "connections", test->options->connections);
	row_set_double(row, "duration_s", seconds);
	row_set_double(row, "goodput_bps", 8 * (double)test->rx_bytes / seconds);
	row_set_u64(row, "rx_bytes", test->rx_bytes);
	row_set_u64(row, "errors", tally_errors(tally));
	row_set_text(row, "limited_by", tally_saturated(tally) ? "tester" : NULL);
	if (test->transfer >= OBJECTS) {
		row_set_u64(row, "object_bytes", size);
		row_set_u64(row, "objects", tally->latency.count);
		row_set_double(row, "transfer_rate_bps", 8 * (double)size * tally_rate(tally));
		row_set_double(row, "latency_mean_ns", timing_mean_ns(&tally->latency));
	}
	if (test->transfer == BESIDE_FRAGMENTS)
		report_fragments(test, row);

	if (tally->errors[ERROR_STATUS] || (test->transfer < OBJECTS && tally->latency.count))
		result_add_check(test->result, VERDICT_INCONCLUSIVE,
				 "%s: the far end does not answer as 'dctest serve' does",
				 name_of(test->transfer));
	else if (tally_errors(tally))
		result_add_check(test->result, VERDICT_FAILED, "%s: connections broke (%s)",
				 name_of(test->transfer), tally->first_error);
	else if (test->opened < test->options->connections)
		result_add_check(test->result, VERDICT_FAILED, "%s: only %s connections opened",
				 name_of(test->transfer),
				 human((double)test->opened, UNIT_COUNT).text);
	else if (!test->rx_bytes)
		result_add_check(test->result, VERDICT_INCONCLUSIVE,
				 "%s: the path takes connections but no data; check its MTU",
				 name_of(test->transfer));
}

static int measure(struct goodput *test, enum transfer transfer)
{
	const struct goodput_options *options = test->options;
	struct generator_config config = { .target = &test->far.target,
					   .connections = options->connections,
					   .io = IO_EPOLL };
	int err;

	if (transfer == UPLOAD)
		target_set_upload(&test->far.target);
	else
		target_set_get(&test->far.target,
			       transfer == DOWNLOAD ? ENDLESS_BYTES : options->object_bytes);
	test->transfer = transfer;
	err = generator_start(&test->generator, &config);
	if (err)
		return err;
	memset(&test->tally, 0, sizeof(test->tally));
	err = watch(test, options->warm_up_ns, false);
	test->opened = test->tally.connect.count;
	memset(&test->tally, 0, sizeof(test->tally));
	if (!err)
		err = watch(test, options->duration_ns, transfer == BESIDE_FRAGMENTS);
	test->opened += test->tally.connect.count;
	generator_destroy(test->generator);
	if (!err)
		report(test);
	return err;
}

static int measure_all(struct goodput *test, const struct invocation *call)
{
	const struct goodput_options *options = test->options;
	int err = 0;

	for (size_t i = 0; !err && i < options->transfers.count; i++) {
		if (options->transfers.items[i] != UPLOAD || test->far.server)
			err = measure(test, options->transfers.items[i]);
		else if (options_given(call->options, "transfer"))
			err = fail(
				EXIT_USAGE,
				"an upload is counted at the far end; give --far-netns, or swap the ends");
	}
	if (!err && options->fragment_rate)
		err = measure(test, BESIDE_FRAGMENTS);
	return err;
}

static int measure_with_fragments(struct goodput *test, const struct invocation *call)
{
	int err;

	if (!test->far.server)
		return fail(EXIT_USAGE, "fragments are counted at the far end; give --far-netns");
	result_add_departure(
		call->result,
		"fragments are cut to the path's MTU, and their load is a packet rate");
	err = fragments_open(&test->fragments, &test->far, test->options->fragment_bytes,
			     test->options->fragment_rate)
		      ?: measure_all(test, call);
	fragments_close(&test->fragments);
	return err;
}

static int run_goodput(const struct invocation *call)
{
	struct goodput test = { .options = options_get(call->options, &group),
				.result = call->result };
	int err = far_end_open(&test.far, call);

	result_add_departure(call->result,
			     "one client and one server address, and connections that stay open");
	if (!err)
		err = test.options->fragment_rate ? measure_with_fragments(&test, call)
						  : measure_all(&test, call);
	far_end_close(&test.far);
	return err;
}

static const struct command goodput_command = {
	.name = "goodput",
	.group = GROUP_APPLICATION,
	.summary = "Measure what TCP and HTTP deliver through a device",
	.description =
		"Counts the bytes that reach the receiving program, so headers, losses and retransmissions are left out.\n" FAR_END_HELP,
	.examples = STRINGS("dctest goodput --netns client --far-netns server",
			    "dctest goodput --netns client --far-netns server --fragments 1000"),
	.options = OPTION_GROUPS(&far_end_group, &group),
	.arguments = FAR_END_ARGUMENTS,
	.max_arguments = 1,
	.layout = &layout,
	.run = run_goodput,
};
COMMAND_REGISTER(goodput_command);
