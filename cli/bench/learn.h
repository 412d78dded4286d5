/* SPDX-License-Identifier: GPL-2.0 */
/* Showing a switch where each MAC address is, with frames that no trial counts. */
#ifndef BENCH_LEARN_H
#define BENCH_LEARN_H

#include "bench/rig.h"
#include "traffic/traffic.h"

struct learning_port;

struct learner {
	struct rig *rig;
	struct learning_port *ports;
	uint32_t macs;
	uint64_t gap_ns; /* between a port's frames */

	uint32_t next_mac;
	uint64_t next_ns;
	uint64_t taught_ns; /* when all ports last sent all their addresses; 0 for never */
};

int learner_create(struct learner *learner, struct rig *rig, const struct mesh *mesh,
		   const struct traffic_options *options, unsigned int fps);
/* Teaches only the destination of the first frame of @stream, at its one receiving port. */
int learner_create_for_stream(struct learner *learner, struct rig *rig,
			      const struct dctest_stream *stream, unsigned int fps);
void learner_destroy(struct learner *learner);

/* True when addresses may age out unless they are taught again. */
bool learner_due(const struct learner *learner);

/* Sends from every address of every port. */
int learner_teach(struct learner *learner);

/* A tick for struct trial_config: keeps the ports that only receive from ageing out. */
int learner_refresh(void *context, uint64_t *next_ns);

#endif
