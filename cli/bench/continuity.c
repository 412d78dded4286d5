// SPDX-License-Identifier: GPL-2.0
#include <math.h>
#include <sys/param.h>

#include "bench/continuity.h"

struct visit {
	struct continuity *continuity;
	double period_ns;
};

static int visit_flow(uint32_t flow, const struct dctest_counters *counters, void *context)
{
	const struct visit *visit = context;
	struct continuity *all = visit->continuity;

	all->alive_until_ns = MIN(all->alive_until_ns, counters->last_ns);
	if (counters->received == counters->sent)
		return 0;
	all->gap_ns = fmax(all->gap_ns, (double)counters->longest_gap_ns - visit->period_ns);
	/* The tracker has the time of the frame after the hole. */
	if (counters->last_loss_ns)
		all->last_loss_ns = fmax(all->last_loss_ns,
					 (double)counters->last_loss_ns - visit->period_ns);
	return 0;
}

int continuity_read(struct continuity *continuity, const struct workload *workload,
		    const struct stats *stats, double fps)
{
	struct dctest *tester = workload->bench->rig.tester;
	const struct dctest_result *raw = stats->raw;
	double sent = 0;
	int err = 0;

	for (size_t i = 0; i < raw->schedule_count; i++)
		sent += (double)raw->schedules[i].sent;

	*continuity = (struct continuity){ .alive_until_ns = UINT64_MAX };
	for (size_t i = 0; !err && i < raw->path_count; i++) {
		const struct dctest_path *path = &raw->paths[i];
		double path_fps = fps * (double)path->counters.sent / sent;
		struct visit visit = { continuity, path->flows / path_fps * NSEC_PER_SEC };

		continuity->period_ns = fmax(continuity->period_ns, visit.period_ns);
		err = dctest_trial_flows(tester, i, visit_flow, &visit);
	}
	return library_failure(tester, err);
}

double continuity_sender_gap_ns(const struct stats *stats, size_t first)
{
	uint64_t longest_ns = 0;

	for (size_t i = first; i < stats->raw->schedule_count; i++)
		longest_ns = MAX(longest_ns, stats->raw->schedules[i].longest_gap_ns);
	return (double)longest_ns;
}
