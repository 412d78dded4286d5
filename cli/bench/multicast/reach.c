// SPDX-License-Identifier: GPL-2.0
/* Membership as it can be seen from outside: by where frames go. */
#include <math.h>
#include <stdlib.h>
#include <sys/param.h>

#include "bench/multicast/multicast.h"

#define PROBE_FPS_MAX 10000
#define PROBE_LOAD    0.25
/* For a device that does not pass on the frame to all hosts, such as a router. */
#define PROBE_WAIT_NS  (50 * NSEC_PER_MSEC)
#define FIRST_RETRY_NS (100 * NSEC_PER_USEC)
#define RETRY_MAX_NS   (100 * NSEC_PER_MSEC)
/* A report may be lost (RFC 3376, section 8.11). */
#define REPORT_AGAIN_NS NSEC_PER_SEC
#define VERIFY_TRIES	3

struct probing {
	const struct multicast *multicast;
	struct group_range groups;
};

static unsigned int build_probe(void *context, size_t index, struct header *header)
{
	const struct probing *probing = context;
	struct group_range group = { probing->groups.first + index, 1 };
	struct group_plan plan = probing->multicast->plan;

	/* It follows the others to every port, and so shows that no more of them will come. */
	if (index == probing->groups.count) {
		plan.first = igmp_all_hosts(probing->multicast->membership.version);
		group.first = 0;
	}
	groups_build_header(header, probing->multicast->bench.traffic, &plan, group, 1);
	return 0;
}

double multicast_probe_fps(const struct multicast *multicast, unsigned int size)
{
	struct frame_size frames = { .sizes = &(uint16_t){ size }, .count = 1 };
	const struct bench *bench = &multicast->bench;

	return fmin(fmin(PROBE_FPS_MAX, bench_max_fps(bench, &frames)),
		    PROBE_LOAD * bench_line_fps(bench, &frames));
}

int multicast_probe(struct multicast *multicast, struct group_range groups, unsigned int size,
		    struct sightings *seen)
{
	struct probe_set set = {
		.count = groups.count + 1,
		.build = build_probe,
		.context = &(struct probing){ multicast, groups },
		.size = size,
		.fps = multicast_probe_fps(multicast, size),
		.wait_ns = multicast->bench.options->drain_ns ?: PROBE_WAIT_NS,
		.fence_ports = multicast->burdening.first,
	};

	return probes_run(&multicast->bench.rig, &set, seen);
}

static void judge_group(const struct multicast *multicast, const struct sightings *seen,
			size_t probe, uint32_t group, struct reach *reach)
{
	unsigned int ports = multicast->burdening.first, missing = 0, strays = 0, members = 0;

	for (unsigned int port = 1; port < ports; port++) {
		bool member = membership_has(&multicast->membership, port, group);
		bool arrived = sighting_at(seen, probe, port)->copies;

		if (member && !arrived && !missing++ && !reach->missing) {
			reach->first_missing = group;
			reach->missing_port = port;
		}
		members += member;
		strays += !member && arrived;
	}
	reach->missing += missing > 0;
	reach->leaked += strays > 0;
	reach->flooded += strays && !missing && members + strays == ports - 1;
	reach->sound += !missing && !strays;
	reach->delivered += members - missing;
	reach->strays += strays;
}

static void judge_groups(const struct multicast *multicast, const struct sightings *seen,
			 struct group_range groups, struct reach *reach)
{
	*reach = (struct reach){ .groups = groups.count, .size = seen->size };
	for (uint32_t i = 0; i < groups.count; i++)
		judge_group(multicast, seen, i, groups.first + i, reach);
	for (unsigned int port = 1; port < seen->port_count; port++)
		reach->reached_a_host |= sighting_at(seen, groups.count, port)->copies > 0;
}

int multicast_reach(struct multicast *multicast, struct group_range groups, unsigned int size,
		    struct reach *reach)
{
	struct sightings seen;
	int err = multicast_probe(multicast, groups, size, &seen);

	judge_groups(multicast, &seen, groups, reach);
	free(seen.items);
	return err;
}

/* Probes again and again, at least twice, until @settled or @end_ns. Returns 1 if settled. */
static int settle(struct multicast *multicast, struct group_range groups, uint64_t end_ns,
		  bool (*settled)(const struct multicast *multicast, const struct reach *reach),
		  struct reach *reach)
{
	struct rig *rig = &multicast->bench.rig;

	for (uint64_t retry_ns = FIRST_RETRY_NS;; retry_ns = MIN(2 * retry_ns, RETRY_MAX_NS)) {
		bool last = retry_ns > FIRST_RETRY_NS && rig_now(rig) >= end_ns;
		int err = multicast_reach(multicast, groups, PROBE_SIZE, reach);

		if (err || last || settled(multicast, reach))
			return err ?: settled(multicast, reach);
		err = rig_sleep(rig, retry_ns);
		if (err)
			return err;
	}
}

static bool has_joined(const struct multicast *multicast, const struct reach *reach)
{
	return !reach->missing && (!reach->leaked || multicast->floods);
}

int multicast_join(struct multicast *multicast, struct port_range ports, struct group_range groups,
		   uint64_t patience_ns, struct reach *reach)
{
	struct rig *rig = &multicast->bench.rig;
	uint64_t again_ns = MIN(REPORT_AGAIN_NS, patience_ns / 2), end_ns = 0;
	int done;

	rig_set_status(rig, "joining group %u", groups.first + groups.count);
	do {
		done = membership_change(&multicast->membership, IGMP_JOIN, ports, groups);
		end_ns = end_ns ?: rig_now(rig) + patience_ns;
		done = done
			       ?: settle(multicast, groups, MIN(end_ns, rig_now(rig) + again_ns),
					 has_joined, reach);
	} while (!done && rig_now(rig) < end_ns);
	if (!done && reach->missing)
		return multicast_verify(multicast, groups, PROBE_SIZE, reach);
	return MIN(done, 0);
}

/* Only an observer tells a device that floods unknown groups from one that has yet to notice. */
static bool has_left(const struct multicast *multicast, const struct reach *reach)
{
	return reach->leaked == (multicast->observers.count ? reach->flooded : 0);
}

int multicast_leave(struct multicast *multicast, struct port_range ports, struct group_range groups)
{
	struct rig *rig = &multicast->bench.rig;
	struct reach reach;
	int done;

	rig_set_status(rig, "leaving groups");
	done = membership_change(&multicast->membership, IGMP_LEAVE, ports, groups);
	done = done
		       ?: settle(multicast, groups, rig_now(rig) + multicast->options->wait_ns,
				 has_left, &reach);
	return MIN(done, 0);
}

int multicast_leave_all(struct multicast *multicast, struct group_range groups)
{
	return multicast_leave(multicast, (struct port_range){ 1, multicast->burdening.first - 1 },
			       groups);
}

/* Takes over @seen. */
static void add_sightings(struct sightings *all, struct sightings *seen, size_t probes)
{
	for (size_t i = 0; all->items && i < probes * seen->port_count; i++)
		seen->items[i].copies += all->items[i].copies;
	free(all->items);
	*all = *seen;
}

int multicast_verify(struct multicast *multicast, struct group_range groups, unsigned int size,
		     struct reach *reach)
{
	uint32_t fewest_missing = groups.count;
	struct sightings all = {}, seen;
	int err = 0;

	for (unsigned int try = 1; !err && try <= VERIFY_TRIES; try++) {
		/* One frame more, lest a loss that comes at even intervals hit the same group. */
		if (try == VERIFY_TRIES)
			err = multicast_reach(multicast, (struct group_range){}, size, reach);
		if (err)
			break;
		err = multicast_probe(multicast, groups, size, &seen);
		judge_groups(multicast, &seen, groups, reach);
		add_sightings(&all, &seen, groups.count + 1);
		if (has_joined(multicast, reach))
			break;
		fewest_missing = MIN(fewest_missing, reach->missing);
		judge_groups(multicast, &all, groups, reach);
		reach->misses_move = reach->missing < fewest_missing;
	}
	free(all.items);
	return err;
}
