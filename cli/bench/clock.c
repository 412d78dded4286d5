// SPDX-License-Identifier: GPL-2.0
#include <inttypes.h>
#include <stdlib.h>

#include "bench/workload.h"
#include "util/alloc.h"
#include "util/error.h"

/* Some NICs restart their queues when stamping is turned on. */
#define SECOND_TRY_NS (300 * NSEC_PER_MSEC)

/* Of each port, each way. A stall bunches frames, and a NIC then stamps only the first. */
#define PROOF_STAMPS_MIN 3

/* Stamps that are off by more are not on the clock that the driver names. */
#define PLAUSIBLE_NS 100e3

struct clock_options {
	enum clock_choice clock;
};

static const struct option_spec specs[] = {
	{ .name = "clock",
	  .type = &option_choice,
	  OPTION_FIELD(struct clock_options, clock),
	  .initial = "auto",
	  .choices = STRINGS("auto", "hardware", "software"),
	  .help = "What times the frames; auto takes the NICs' timestamps once it has seen them arrive" },
	{}
};

const struct option_group clock_group = OPTION_GROUP("Trials", struct clock_options, specs);

/* Takes over @reason. */
static int give_up(struct rig *rig, char *reason)
{
	int err = 0;

	if (rig->clock == CLOCK_CHOICE_HARDWARE)
		err = fail(EXIT_UNMEASURED, "%s; use --clock software", reason);
	else
		note("%s; latency is from the software clock", reason);
	free(reason);

	rig->clock = CLOCK_CHOICE_SOFTWARE;
	for (unsigned int i = 0; i < rig->port_count; i++)
		dctest_port_set_stamps(rig->tester, i, false);
	return err;
}

/* @stamps is what all ports can do, and none after giving up. */
static int turn_on(struct rig *rig, enum dctest_stamps *stamps)
{
	enum dctest_stamps least = DCTEST_STAMPS_ALL;

	*stamps = DCTEST_STAMPS_NONE;
	for (unsigned int i = 0; i < rig->port_count; i++) {
		int own = dctest_port_set_stamps(rig->tester, i, true);

		if (own < 0)
			return give_up(rig, xstrdup(dctest_error(rig->tester)));
		if (!rig_wire_bps(rig, i))
			return give_up(rig, xasprintf("hardware timestamps need the speed of %s",
						      rig->ports[i].info.name));
		if (own == DCTEST_STAMPS_PTP)
			least = DCTEST_STAMPS_PTP;
	}
	*stamps = least;
	return 0;
}

int clock_open(struct rig *rig, const struct invocation *call)
{
	const struct clock_options *options = options_get(call->options, &clock_group);
	enum dctest_stamps stamps;

	rig->clock = options ? options->clock : CLOCK_CHOICE_SOFTWARE;
	return rig->clock == CLOCK_CHOICE_HARDWARE ? turn_on(rig, &stamps) : 0;
}

static char *complain_of_count(const char *port, const char *way, uint64_t asked, uint64_t obtained)
{
	if (!asked || obtained >= PROOF_STAMPS_MIN)
		return NULL;
	return xasprintf("%s promises hardware timestamps, but stamped %" PRIu64 " of %" PRIu64
			 " frames %s",
			 port, obtained, asked, way);
}

static char *complain_of_port(const struct rig *rig, const struct dctest_result *raw,
			      unsigned int port)
{
	const char *name = rig->ports[port].info.name;
	struct dctest_stamp_counts sum = {};

	for (const struct dctest_path *path = raw->paths; path < raw->paths + raw->path_count;
	     path++) {
		sum.tx_asked += path->tx_port == port ? path->stamps.tx_asked : 0;
		sum.tx_obtained += path->tx_port == port ? path->stamps.tx_obtained : 0;
		sum.rx_asked += path->rx_port == port ? path->stamps.rx_asked : 0;
		sum.rx_obtained += path->rx_port == port ? path->stamps.rx_obtained : 0;
	}
	return complain_of_count(name, "sent", sum.tx_asked, sum.tx_obtained)
		       ?: complain_of_count(name, "received", sum.rx_asked, sum.rx_obtained);
}

/* NULL if the proof holds. */
static char *complain(const struct rig *rig, const struct stats *proof, enum dctest_stamps stamps)
{
	const struct samples *samples = &proof->total.hardware;
	const struct dctest_result *raw = proof->raw;
	double margin_ns = PLAUSIBLE_NS + samples->error_ns;
	char *complaint = NULL;

	for (const struct dctest_path *path = raw->paths; path < raw->paths + raw->path_count;
	     path++) {
		if (!path->stamps.rx_asked)
			return xasprintf("no %s from %s reached %s",
					 stamps == DCTEST_STAMPS_PTP ? "PTP probe"
								     : "stamped frame",
					 rig->ports[path->tx_port].info.name,
					 rig->ports[path->rx_port].info.name);
	}
	for (unsigned int i = 0; !complaint && i < rig->port_count; i++)
		complaint = complain_of_port(rig, raw, i);
	if (complaint)
		return complaint;

	/* Software reads its clock before the one stamp and after the other. */
	if (samples_percentile_ns(samples, 0) > -margin_ns &&
	    samples_percentile_ns(samples, 100) <
		    (double)proof->total.counters.latency_max_ns + margin_ns)
		return NULL;
	return xstrdup("the hardware timestamps do not agree with the ports' PTP clocks");
}

static int try_stamps(struct workload *workload, enum dctest_stamps stamps, char **complaint)
{
	struct stats proof;
	int err;

	*complaint = NULL;
	err = workload_run_proof(workload, stamps, &proof);
	if (err)
		return err;
	*complaint = complain(&workload->bench->rig, &proof, stamps);
	stats_release(&proof);
	return 0;
}

static int prove(struct workload *workload, enum dctest_stamps *stamps)
{
	struct rig *rig = &workload->bench->rig;
	char *complaint;
	int err;

	err = try_stamps(workload, *stamps, &complaint);
	if (complaint) {
		free(complaint);
		complaint = NULL;
		err = rig_sleep(rig, SECOND_TRY_NS) ?: try_stamps(workload, *stamps, &complaint);
	}
	if (complaint) {
		*stamps = DCTEST_STAMPS_NONE;
		return give_up(rig, complaint);
	}
	workload->stamps_proved = !err;
	return err;
}

/* A device may treat probes unlike the load, so unasked they go only where latency is the point. */
static bool auto_takes(enum dctest_stamps stamps, const struct load *load)
{
	return stamps == DCTEST_STAMPS_ALL ||
	       (stamps == DCTEST_STAMPS_PTP && load->clock_per_frame);
}

static enum dctest_stamps offered(const struct rig *rig)
{
	enum dctest_stamps least = DCTEST_STAMPS_ALL;

	for (unsigned int i = 0; i < rig->port_count; i++) {
		const struct dctest_port_info *info = &rig->ports[i].info;

		if (!info->stamps_tx || !info->stamps_rx_ptp || !info->engine_stamps)
			return DCTEST_STAMPS_NONE;
		if (!info->stamps_rx_all)
			least = DCTEST_STAMPS_PTP;
	}
	return least;
}

int clock_choose(struct workload *workload, const struct load *load, enum dctest_stamps *stamps)
{
	struct rig *rig = &workload->bench->rig;
	bool automatic = rig->clock == CLOCK_CHOICE_AUTO;
	int err;

	/* Where no path may be tried, no stamp may be either. */
	*stamps = DCTEST_STAMPS_NONE;
	if (rig->clock == CLOCK_CHOICE_SOFTWARE || load->software_clock ||
	    (automatic && (!workload->learning || !auto_takes(offered(rig), load))))
		return 0;

	err = turn_on(rig, stamps);
	if (automatic && !auto_takes(*stamps, load))
		*stamps = DCTEST_STAMPS_NONE;
	if (*stamps && workload->learning && !workload->stamps_proved)
		err = prove(workload, stamps);
	if (*stamps == DCTEST_STAMPS_PTP)
		result_add_departure(
			rig->result,
			"The ports stamp only PTP, so frames shaped like it replace some test frames");
	return err;
}

void clock_check(const struct rig *rig, const struct stats *stats)
{
	static const char none[] = "a trial got no hardware timestamps; use --clock software";
	const struct samples *samples = &stats->total.hardware;
	bool insisted = rig->clock == CLOCK_CHOICE_HARDWARE;

	if (samples->taken)
		result_add_departure(rig->result,
				     "Hardware timestamps time a sample of the frames");
	if (stats->raw->stamps_missed)
		result_add_departure(
			rig->result,
			"The log of hardware timestamps filled up before a trial's end");
	if (!stats->total.counters.received || samples->count)
		return;

	if (samples->taken && insisted)
		result_add_check(rig->result, VERDICT_INCONCLUSIVE, "%s", none);
	else if (samples->taken)
		note("%s", none);
	else if (insisted)
		result_add_departure(rig->result, "Some trials can only use the software clock");
}
