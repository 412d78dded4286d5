// SPDX-License-Identifier: GPL-2.0
#include "bench/obey.h"
#include "util/alloc.h"
#include "util/error.h"

/* Frames that make up for lateness wait in the ring, where no pause reaches them. */
#define IN_FLIGHT_MAX_NS (20 * NSEC_PER_USEC)

static const struct option_spec specs[] = {
	{ .name = "obey-pause",
	  .type = &option_flag,
	  OPTION_FIELD(struct obey_options, on),
	  .help = "Senders stop for the PAUSE frames, and their priority's PFC frames, that reach them" },
	{ .name = "pause-delay",
	  .type = &option_duration,
	  OPTION_FIELD(struct obey_options, delay_ns),
	  .max = NSEC_PER_SEC,
	  .help = "How long after a pause frame they obey it" },
	{}
};

const struct option_group obey_group = OPTION_GROUP("Flow control", struct obey_options, specs);

struct obey_options obey_options_of(const struct invocation *call)
{
	const struct obey_options *options = options_get(call->options, &obey_group);

	return options ? *options : (struct obey_options){};
}

int obey_check_options(const struct invocation *call)
{
	if (obey_options_of(call).delay_ns && !obey_options_of(call).on)
		return fail(EXIT_USAGE, "--pause-delay is for senders that obey; add --obey-pause");
	return 0;
}

int obey_check_speeds(const struct rig *rig)
{
	for (unsigned int i = 0; i < rig->port_count; i++) {
		if (!rig->ports[i].speed_bps)
			return fail(EXIT_USAGE, "the speed of %s is unknown; give --speed",
				    rig->ports[i].info.name);
	}
	return 0;
}

int obey_check(const struct invocation *call, const struct rig *rig)
{
	return obey_options_of(call).on ? obey_check_speeds(rig) : obey_check_options(call);
}

void obey_pauses(struct dctest_schedule *schedule, const struct rig *rig, unsigned int port,
		 uint64_t delay_ns)
{
	schedule->pause_speed_bps = rig->ports[port].speed_bps;
	schedule->pause_delay_ns = delay_ns;
	if (!rig->ports[port].info.is_virtual && !schedule->credit_ns)
		schedule->credit_ns = IN_FLIGHT_MAX_NS;
}

struct dctest_schedule *obey_throughout(struct dctest_trial *trial, const struct rig *rig,
					struct obey_options obey)
{
	struct dctest_schedule *copies = xcalloc(trial->schedule_count, sizeof(*copies));

	for (size_t i = 0; i < trial->schedule_count; i++) {
		copies[i] = trial->schedules[i];
		if (obey.on)
			obey_pauses(&copies[i], rig, trial->streams[copies[i].streams[0]].tx_port,
				    obey.delay_ns);
	}
	trial->schedules = copies;
	return copies;
}
