// SPDX-License-Identifier: GPL-2.0
#include <math.h>
#include <stdlib.h>
#include <sys/param.h>

#include "bench/rfc2889/table.h"
#include "bench/trial.h"
#include "bench/trigger.h"
#include "traffic/mac.h"
#include "util/error.h"

#define LEARNING_PORT 0
#define TEST_PORT     1

/* For a switch that learns in software, and for stragglers. */
#define SETTLE_NS (100 * NSEC_PER_MSEC)
#define POLL_NS	  (10 * NSEC_PER_MSEC)
/* A switch that sweeps its table once a period keeps an address for up to two. */
#define AGEING_PERIODS 2
#define AGEING_MARGIN  1.1
/* Of the line rate: what the built-in switch is taught at, and any other at most. */
#define GENTLE_LOAD 0.5

static const struct option_spec specs[] = {
	{ .name = "ageing",
	  .type = &option_duration,
	  .initial = "300s",
	  .min = NSEC_PER_MSEC,
	  .max = 86400 * NSEC_PER_SEC,
	  OPTION_FIELD(struct table_options, ageing_ns),
	  .help = "The device's ageing time, which is waited out to empty its table" },
	{ .name = "flush",
	  .type = &option_string,
	  .placeholder = "COMMAND",
	  OPTION_FIELD(struct table_options, flush),
	  .help = "A shell command that empties the table, in place of that wait" },
	{ .name = "max-addresses",
	  .type = &option_uint,
	  .initial = "262144",
	  .min = 2,
	  .max = MACS_MAX,
	  OPTION_FIELD(struct table_options, max_addresses),
	  .help = "The largest table to look for; by default 4096 on the built-in switch" },
	{}
};

const struct option_group table_group = OPTION_GROUP("Address table", struct table_options, specs);

const struct column round_columns[] = {
	COLUMN("addresses", "Addresses", UNIT_COUNT, COLUMN_SHOW),
	COLUMN("intended_fps", "Intended", UNIT_FPS, COLUMN_SHOW),
	COLUMN("offered_fps", "Offered", UNIT_FPS, COLUMN_SHOW),
	COLUMN("tx_frames", "Test frames", UNIT_COUNT, COLUMN_SHOW),
	COLUMN("rx_frames", "Received", UNIT_COUNT, COLUMN_SHOW),
	COLUMN("test_port_floods", "Floods on test port", UNIT_COUNT, COLUMN_SHOW),
	COLUMN("learning_port_floods", "On learning port", UNIT_COUNT, COLUMN_SHOW),
	COLUMN("monitor_floods", "On monitor", UNIT_COUNT, COLUMN_SHOW),
	COLUMN("tester_dropped", "Tester dropped", UNIT_COUNT, COLUMN_SHOW_IF_NONZERO),
	COLUMN("passed", "Passed", UNIT_BOOL, COLUMN_SHOW),
	{}
};

/* Frames between the test port's one address and those of the learning port, in turn. */
struct volley {
	const char *label;
	unsigned int tx_port;
	bool broadcast;
	uint32_t addresses;
	uint32_t frames;
	double fps;
};

static void build_header(struct header *header, const struct bench *bench,
			 const struct volley *volley, const struct mesh_path *path)
{
	struct mac_range range = address_macs(bench->traffic->seed, TEST_PORT);
	struct traffic_options options = *bench->traffic;
	uint8_t mac[6];

	options.macs = volley->addresses;
	traffic_build_header(header, &options, path, 1);
	address_mac(&range, 0, mac);
	header_set_mac(header, path->tx_port == TEST_PORT ? HEADER_SOURCE : HEADER_DESTINATION,
		       mac);
	if (volley->broadcast)
		header_set_mac(header, HEADER_DESTINATION, header_broadcast);
}

static int send_volley(const struct table *table, const struct volley *volley, struct stats *stats)
{
	const struct frame_size *size = table->subject->workload.size;
	struct bench *bench = table->subject->bench;
	struct mesh_path path = { volley->tx_port,
				  volley->tx_port == TEST_PORT ? LEARNING_PORT : TEST_PORT };
	unsigned int rx_ports[DCTEST_PORTS_MAX] = { path.rx_port };
	struct dctest_stream stream = {
		.tx_port = path.tx_port,
		.rx_ports = rx_ports,
		.rx_port_count = 1,
		.flows = 1,
		.sizes = size->sizes,
		.size_count = size->count,
	};
	struct dctest_schedule schedule = {
		.streams = &(uint32_t){ 0 },
		.stream_count = 1,
		.fps = volley->fps,
		.count = volley->frames,
	};
	struct dctest_trial trial = {
		.streams = &stream,
		.stream_count = 1,
		.schedules = &schedule,
		.schedule_count = 1,
		.seed = bench->traffic->seed,
	};
	/* A flood may arrive after the frame that ends the trial. */
	struct trial_config config = {
		.label = volley->label,
		.quiet_ns = table->quiet_ns,
		.min_drain_ns = table->quiet_ns / 4,
	};
	struct header header;
	int err;

	for (unsigned int i = TEST_PORT + 1; volley->broadcast && i < bench->rig.port_count; i++)
		rx_ports[stream.rx_port_count++] = i;
	build_header(&header, bench, volley, &path);
	header_attach(&header, &stream);
	err = trial_run(&bench->rig, &trial, &config, stats);
	header_release(&header);
	return err;
}

/* A monitor that hears nothing would pass any number of addresses. */
static int announce(struct table *table)
{
	const struct volley volley = { "announcing the test port", TEST_PORT, true, 1, 4,
				       table->gentle_fps };
	const struct rig_port *ports = table->subject->bench->rig.ports;
	struct stats stats;
	int err = send_volley(table, &volley, &stats);

	if (err)
		return err;
	for (size_t i = 0; !err && i < stats.raw->path_count; i++) {
		if (!stats.paths[i].counters.received)
			err = fail(
				EXIT_UNMEASURED,
				"dead path: no broadcast from %s reached %s; check the cabling, and that all ports are in one VLAN",
				ports[TEST_PORT].info.name,
				ports[stats.raw->paths[i].rx_port].info.name);
	}
	table->quiet_ns = table->subject->bench->options->drain_ns
				  ?: SETTLE_NS + 2 * MAX(stats.total.counters.latency_max_ns, 0);
	stats_release(&stats);
	return err;
}

int table_open(struct table *table, struct subject *subject, struct row *row)
{
	const struct bench *bench = subject->bench;
	double line_fps = bench_line_fps(bench, subject->workload.size) /
			  (double)bench->mesh.sender_count;

	*table = (struct table){
		.subject = subject,
		.options = options_get(subject->call->options, &table_group),
		.row = row,
		.gentle_fps = fmin(bench->options->learning_fps, line_fps * GENTLE_LOAD),
		.quiet_ns = bench->options->drain_ns ?: RFC_DRAIN_NS,
	};
	if (bench->rig.shaped_bps && !options_given(subject->call->options, "learning-rate"))
		table->gentle_fps = line_fps * GENTLE_LOAD;
	return announce(table);
}

static uint64_t monitor_floods(const struct dctest_result *raw)
{
	uint64_t most = 0;

	for (size_t i = TEST_PORT + 1; i < raw->port_count; i++)
		most = MAX(most, raw->ports[i].misdelivered);
	return most;
}

static void judge(const struct stats *stats, struct round *round)
{
	const struct dctest_result *raw = stats->raw;

	round->flooded = monitor_floods(raw);
	round->missed = MIN(round->flooded + stats->total.lost, stats->tx_frames);
	round->tester_dropped |= stats->total.tester_dropped > 0;
	/* What a monitor dropped may have been floods. */
	for (size_t i = TEST_PORT + 1; i < raw->port_count; i++)
		round->tester_dropped |= raw->ports[i].rx_dropped && !round->missed;
}

static int ask(const struct table *table, uint32_t addresses, uint32_t frames, struct stats *stats)
{
	const struct volley volley = {
		"sending to the addresses", TEST_PORT, false, addresses, frames, table->gentle_fps
	};

	return send_volley(table, &volley, stats);
}

static void report(const struct table *table, uint32_t count, double fps, const struct round *round,
		   const struct stats *stats)
{
	struct row *row = row_add_sub_row(table->row, "trials");

	row_set_u64(row, "addresses", count);
	row_set_double(row, "intended_fps", fps);
	row_set_double(row, "offered_fps", round->offered_fps);
	row_set_u64(row, "tx_frames", stats->tx_frames);
	row_set_u64(row, "rx_frames", stats->total.counters.received);
	row_set_u64(row, "test_port_floods", stats->raw->ports[TEST_PORT].misdelivered);
	row_set_u64(row, "learning_port_floods", stats->raw->ports[LEARNING_PORT].misdelivered);
	row_set_u64(row, "monitor_floods", round->flooded);
	row_set_u64(row, "tester_dropped", stats->total.tester_dropped);
	row_set_bool(row, "passed", !round->missed && !round->tester_dropped);
}

int table_round(struct table *table, uint32_t count, double fps, struct round *round)
{
	const struct volley volley = {
		"teaching addresses", LEARNING_PORT, false, count, count, fps
	};
	struct stats stats;
	int err = announce(table) ?: send_volley(table, &volley, &stats);

	if (err)
		return err;
	table->remembers = MAX(table->remembers, count);
	*round = (struct round){
		.tester_dropped = stats.raw->streams[0].refused,
		.offered_fps = stats.offered_fps,
		.fell_short = stats.fell_short,
		.stalled = stats.stalls,
	};
	stats_release(&stats);

	err = ask(table, count, count, &stats);
	if (err)
		return err;
	judge(&stats, round);
	report(table, count, fps, round, &stats);
	stats_release(&stats);
	return 0;
}

int table_loses_frames(struct table *table, uint32_t count, bool *loses)
{
	struct stats stats;
	int err = ask(table, 1, count, &stats);

	if (err)
		return err;
	*loses = stats.total.lost;
	stats_release(&stats);
	return 0;
}

bool table_outlives(const struct table *table, uint32_t count, double fps)
{
	double age_ns = count / fmin(fps, table->gentle_fps) * NSEC_PER_SEC +
			(double)table->quiet_ns;

	if (age_ns < (double)table->options->ageing_ns)
		return true;
	subject_doubt(
		table->subject,
		"%u addresses take %s, by when the first have aged; raise --learning-rate, or the ageing time",
		count, human(age_ns, UNIT_NS).text);
	return false;
}

uint64_t table_forget_ns(const struct subject *subject)
{
	const struct table_options *options = options_get(subject->call->options, &table_group);

	if (options->flush || subject->bench->rig.shaped_bps)
		return 0;
	return (uint64_t)((double)options->ageing_ns * AGEING_MARGIN);
}

static int run_flush(struct rig *rig, const char *command)
{
	struct trigger trigger = { .option = "flush" };
	int err = trigger_start(&trigger, command);

	while (!err && trigger.pid)
		err = rig_sleep(rig, POLL_NS) ?: trigger_poll(&trigger);
	trigger_cancel(&trigger);
	return err;
}

static int empty(const struct table *table)
{
	struct rig *rig = &table->subject->bench->rig;

	rig_set_status(rig, "waiting for the device to forget its addresses");
	if (table->options->flush)
		return run_flush(rig, table->options->flush) ?: rig_sleep(rig, SETTLE_NS);
	if (rig->shaped_bps)
		return builtin_switch_power(&rig->builtin, false)
			       ?: builtin_switch_power(&rig->builtin, true);
	return rig_sleep(rig, table_forget_ns(table->subject));
}

int table_forget(struct table *table)
{
	for (int i = 0; i < AGEING_PERIODS; i++) {
		struct round round = {};
		struct stats stats;
		int err = empty(table);

		if (err || !table->remembers)
			return err;
		err = ask(table, table->remembers, table->remembers, &stats);
		if (err)
			return err;
		judge(&stats, &round);
		stats_release(&stats);
		if (round.missed == table->remembers) {
			table->remembers = 0;
			return 0;
		}
	}
	return fail(EXIT_UNMEASURED,
		    "the device still knows addresses that it should have forgotten; %s",
		    table->options->flush ? "check the --flush command"
					  : "give its ageing time with --ageing");
}
