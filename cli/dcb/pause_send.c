// SPDX-License-Identifier: GPL-2.0
/* Sending pause frames: a few, a storm, or cycles. Each port has its own deadlines. */
#include <errno.h>
#include <math.h>
#include <stdlib.h>

#include "dcb/pause.h"
#include "dcb/timeline.h"
#include "util/alloc.h"
#include "util/error.h"

struct pausing_port {
	uint16_t quanta;
	struct pause_frame frame;
	struct cycle_plan cycles[PRIORITY_COUNT];
	uint32_t first_stream;
	size_t first_schedule;
};

struct pausing {
	struct rig *rig;
	const struct pause_options *options;
	bool timed;
	uint8_t priorities;
	struct pausing_port *ports;
	struct dctest_stream *streams;
	struct dctest_schedule *schedules;
	struct dctest_trial trial;
};

/* Whether pauses are renewed, and so have to be ended. */
static bool holds(const struct pause_options *options)
{
	return options->storm || options->cycles.count;
}

static int choose_quanta(const struct pause_options *options, const struct rig_port *port,
			 uint16_t *quanta)
{
	uint64_t wanted = options->xon ? 0 : options->quanta;

	if (!port->speed_bps && (options->time_ns || holds(options)))
		return fail(
			EXIT_USAGE,
			"the speed of %s is unknown, and so is how long a quantum lasts; give --speed",
			port->info.name);
	if (options->time_ns)
		wanted = pause_quanta_for(options->time_ns, port->speed_bps);
	if (wanted > PAUSE_QUANTA_MAX)
		return fail(
			EXIT_USAGE,
			"one frame pauses %s for at most %s; for longer, use --storm with --duration",
			port->info.name,
			human(pause_quanta_ns(PAUSE_QUANTA_MAX, port->speed_bps), UNIT_NS).text);
	if (options->storm && wanted < PAUSE_QUANTA_HOLD_MIN)
		return fail(EXIT_USAGE, "a storm needs at least %d quanta a frame",
			    PAUSE_QUANTA_HOLD_MIN);
	*quanta = wanted;
	return 0;
}

static void plan_frames(struct pausing *pausing, unsigned int number)
{
	const struct pause_options *options = pausing->options;
	const struct rig_port *port = &pausing->rig->ports[number];
	struct pausing_port *own = &pausing->ports[number];
	struct pause pause = pause_of(pausing->priorities, own->quanta);
	double gap_ns = (double)options->interval_ns;
	struct dctest_schedule schedule = { .streams = &own->first_stream, .stream_count = 1 };

	if (options->storm) {
		gap_ns = gap_ns ?: pause_refresh_ns(own->quanta, port->speed_bps);
		schedule.lapse_ns = (uint64_t)ceil(pause_quanta_ns(own->quanta, port->speed_bps));
		schedule.credit_ns = (uint64_t)gap_ns;
		/* Ports that share a core would otherwise all be due at once. */
		schedule.delay_ns = (uint64_t)(gap_ns * number / pausing->rig->port_count);
	}
	schedule.fps = gap_ns ? NSEC_PER_SEC / gap_ns : 0;
	if (pausing->timed)
		schedule.duration_ns = options->duration_ns;
	else
		schedule.count = options->count ?: 1;

	own->frame = pause_frame_build(&pause, port->info.mac);
	pausing->streams[pausing->trial.stream_count++] = pause_frame_stream(&own->frame, number);
	pausing->schedules[pausing->trial.schedule_count++] = schedule;
}

static int plan_cycles(struct pausing *pausing, unsigned int number)
{
	const struct rig_port *port = &pausing->rig->ports[number];
	struct pausing_port *own = &pausing->ports[number];
	struct dctest_trial *trial = &pausing->trial;

	for (size_t i = 0; i < pausing->options->cycles.count; i++) {
		struct cycle_plan *plan = &own->cycles[i];
		int err = cycle_plan_create(plan, &pausing->options->cycles.items[i], own->quanta,
					    number, &port->info, port->speed_bps,
					    trial->stream_count);

		if (err)
			return err;
		plan->schedule.duration_ns = pausing->options->duration_ns;
		pausing->streams[trial->stream_count++] = plan->streams[0];
		pausing->streams[trial->stream_count++] = plan->streams[1];
		pausing->schedules[trial->schedule_count++] = plan->schedule;
	}
	return 0;
}

static int plan_port(struct pausing *pausing, unsigned int number)
{
	const struct rig_port *port = &pausing->rig->ports[number];
	struct pausing_port *own = &pausing->ports[number];
	int err;

	own->first_stream = pausing->trial.stream_count;
	own->first_schedule = pausing->trial.schedule_count;
	err = pause_check_sender(&port->info)
		      ?: choose_quanta(pausing->options, port, &own->quanta);
	if (err)
		return err;
	if (pausing->options->cycles.count)
		return plan_cycles(pausing, number);
	plan_frames(pausing, number);
	return 0;
}

static int await_end(struct rig *rig)
{
	struct dctest_progress progress;
	int err;

	do {
		err = library_failure(rig->tester, dctest_trial_progress(rig->tester, &progress));
		if (err || !progress.sending)
			return err;
		rig_set_status(rig, "sent %s pause frames",
			       human((double)progress.sent, UNIT_COUNT).text);
		err = rig_wait(rig, UINT64_MAX);
	} while (err >= 0);
	return err;
}

/* On every port that can still send, whatever became of the others. */
static int release_peers(const struct pausing *pausing)
{
	struct rig *rig = pausing->rig;
	int err = 0;

	for (unsigned int i = 0; i < rig->port_count; i++) {
		int own = pause_release(rig->tester, i, rig->ports[i].info.mac,
					pausing->priorities);

		err = err ?: library_failure(rig->tester, own);
	}
	return err;
}

static void report_frame(const struct pausing *pausing, unsigned int number, struct row *row)
{
	const struct rig_port *port = &pausing->rig->ports[number];
	uint16_t quanta = pausing->ports[number].quanta;
	uint64_t priorities[PRIORITY_COUNT];
	size_t count = 0;

	for (unsigned int i = 0; i < PRIORITY_COUNT; i++) {
		if (pausing->priorities & BIT(i))
			priorities[count++] = i;
	}
	row_set_text(row, "port", port->info.name);
	row_set_text(row, "frame", count ? "PFC" : "PAUSE");
	if (count)
		row_set_u64_list(row, "priorities", priorities, count);
	row_set_u64(row, "quanta", quanta);
	row_set_double(row, "pause_ns", pause_quanta_ns(quanta, port->speed_bps));
}

/* Every cycle over the same time, in which the quickest comes round TIMELINE_PAUSES_MAX times. */
static void report_cycles(const struct pause_options *options, struct row *row)
{
	const struct pause_cycle *cycles = options->cycles.items;
	double end_ns = (double)options->duration_ns;

	for (size_t i = 0; i < options->cycles.count; i++)
		end_ns = fmin(end_ns, (double)cycles[i].period_ns * TIMELINE_PAUSES_MAX);
	for (size_t i = 0; i < options->cycles.count; i++) {
		char *name = xasprintf("priority %u as scheduled", cycles[i].priority);
		struct lane lane = { .row = row, .name = name };

		for (uint64_t at_ns = 0; (double)at_ns < end_ns; at_ns += cycles[i].period_ns)
			lane_add(&lane, (double)at_ns,
				 fmin((double)(at_ns + cycles[i].xon_ns), end_ns));
		lane_add(&lane, end_ns, 0);
		free(name);
	}
}

static void report_port(const struct pausing *pausing, unsigned int number,
			const struct dctest_result *raw)
{
	const struct dctest_schedule_result *first =
		&raw->schedules[pausing->ports[number].first_schedule];
	uint64_t sent = holds(pausing->options), refused = 0, stalled_ns = 0;
	struct row *row = result_add_row(pausing->rig->result);

	for (size_t i = 0; i < raw->stream_count; i++) {
		if (pausing->streams[i].tx_port == number) {
			sent += raw->streams[i].sent - raw->streams[i].refused;
			refused += raw->streams[i].refused;
		}
	}
	for (size_t i = 0; i < (pausing->options->cycles.count ?: 1); i++)
		stalled_ns = first[i].stalled_ns > stalled_ns ? first[i].stalled_ns : stalled_ns;

	report_frame(pausing, number, row);
	report_cycles(pausing->options, row);
	row_set_u64(row, "tx_frames", sent);
	row_set_u64(row, "stalled_ns", stalled_ns);
	if (first->sent > 1 && !pausing->options->cycles.count)
		row_set_u64(row, "longest_gap_ns", first->longest_gap_ns);
	if (pausing->options->storm && !refused && first->sent) {
		row_set_u64(row, "lapses", first->lapses);
		row_set_u64(row, "lapsed_ns", first->lapsed_ns);
	}
	if (refused || !first->sent)
		result_add_check(pausing->rig->result, VERDICT_INCONCLUSIVE,
				 "%s did not send all of its pause frames; check its link",
				 pausing->rig->ports[number].info.name);
}

/* After Ctrl-C too the peers are released, and what was sent is reported. */
static int run(struct pausing *pausing)
{
	struct rig *rig = pausing->rig;
	struct dctest_result *raw = NULL;
	int err, end_err;

	err = dctest_trial_start(rig->tester, &pausing->trial);
	if (err)
		return library_failure(rig->tester, err);
	err = await_end(rig);
	end_err = library_failure(rig->tester, dctest_trial_stop(rig->tester));
	if (holds(pausing->options))
		end_err = release_peers(pausing) ?: end_err;
	if (!end_err && (!err || err == -EINTR))
		end_err = library_failure(rig->tester, dctest_trial_finish(rig->tester, &raw));

	for (unsigned int i = 0; raw && i < rig->port_count; i++)
		report_port(pausing, i, raw);
	if (raw)
		rig_count_links(rig, raw);
	dctest_result_free(raw);
	return end_err ?: err;
}

int pause_send(struct rig *rig, const struct pause_options *options, bool timed)
{
	size_t most = (size_t)rig->port_count * PRIORITY_COUNT;
	struct pausing pausing = {
		.rig = rig,
		.options = options,
		.timed = timed,
		.ports = xcalloc(rig->port_count, sizeof(*pausing.ports)),
		.streams = xcalloc(2 * most, sizeof(*pausing.streams)),
		.schedules = xcalloc(most, sizeof(*pausing.schedules)),
	};
	int err = 0;

	pausing.trial.streams = pausing.streams;
	pausing.trial.schedules = pausing.schedules;
	for (size_t i = 0; i < options->priorities.count; i++)
		pausing.priorities |= BIT(options->priorities.items[i]);
	for (size_t i = 0; i < options->cycles.count; i++)
		pausing.priorities |= BIT(options->cycles.items[i].priority);

	for (unsigned int i = 0; !err && i < rig->port_count; i++)
		err = plan_port(&pausing, i);
	if (!err)
		err = run(&pausing);

	for (size_t i = 0; i < most; i++)
		cycle_plan_destroy(&pausing.ports[i / PRIORITY_COUNT].cycles[i % PRIORITY_COUNT]);
	free(pausing.schedules);
	free(pausing.streams);
	free(pausing.ports);
	return err;
}
