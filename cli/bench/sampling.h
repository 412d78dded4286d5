/* SPDX-License-Identifier: GPL-2.0 */
/* Making a trial take hardware timestamps of some of its frames. */
#ifndef BENCH_SAMPLING_H
#define BENCH_SAMPLING_H

#include "bench/rig.h"

struct sampling {
	struct dctest_trial trial;     /* the one to run */
	struct dctest_stream *streams; /* the original ones, and then any probe of each */
	struct dctest_schedule *schedules;
	struct probe *probes;
};

/* With DCTEST_STAMPS_NONE the trial stays as it is. @trial must outlive @sampling. */
void sampling_create(struct sampling *sampling, const struct rig *rig,
		     const struct dctest_trial *trial, enum dctest_stamps stamps);
void sampling_destroy(struct sampling *sampling);

/* Makes @raw the result of the original trial: a probe counts as the frame that it replaced. */
void sampling_fold(const struct sampling *sampling, struct dctest_result *raw);

#endif
