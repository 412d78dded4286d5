/* SPDX-License-Identifier: GPL-2.0 */
/* Single marked frames, to learn where each one goes and in what shape it arrives. */
#ifndef BENCH_PROBE_H
#define BENCH_PROBE_H

#include "bench/rig.h"
#include "traffic/header.h"

/* Leaves room for a tunnel's headers to be taken off without padding being put on. */
#define PROBE_SIZE 128

/* One probe at one port. All but the count describe the latest copy. */
struct sighting {
	const char *tunnel; /* "none", "vxlan" and so on */
	uint32_t tunnel_id; /* differs between tunnels */
	uint32_t copies;
	int16_t added_bytes;
	uint16_t vlan; /* 0: untagged */
};

struct probe_set {
	size_t count;
	/* Builds probe @index, and returns the port that sends it. */
	unsigned int (*build)(void *context, size_t index, struct header *header);
	void *context;
	unsigned int size; /* raised to hold the mark */
	double fps;
	uint64_t wait_ns;	  /* after the last probe, */
	unsigned int fence_ports; /* or, if not 0, until the first so many have sent or seen it */
};

struct sightings {
	struct sighting *items;
	unsigned int port_count;
	unsigned int size; /* of the first probe */
};

/* Free @seen->items, even after a failure. */
int probes_run(struct rig *rig, const struct probe_set *set, struct sightings *seen);

static inline struct sighting *sighting_at(const struct sightings *seen, size_t probe,
					   unsigned int port)
{
	return &seen->items[probe * seen->port_count + port];
}

#endif
