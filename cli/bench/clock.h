/* SPDX-License-Identifier: GPL-2.0 */
/* --clock: whether a trial is timed by the NICs or by software. All of its paths are alike. */
#ifndef BENCH_CLOCK_H
#define BENCH_CLOCK_H

#include <dctest/dctest.h>

#include "options/command.h"

struct load;
struct rig;
struct stats;
struct workload;

enum clock_choice {
	CLOCK_CHOICE_AUTO,
	CLOCK_CHOICE_HARDWARE,
	CLOCK_CHOICE_SOFTWARE,
};

extern const struct option_group clock_group;

/* Fails if the user insists on hardware timestamps and a port has none. */
int clock_open(struct rig *rig, const struct invocation *call);

/* The stamps to run @load with. The first time, it proves that they arrive. */
int clock_choose(struct workload *workload, const struct load *load, enum dctest_stamps *stamps);

/* For a trial that is reported: notes where its clock is not all that was asked for. */
void clock_check(const struct rig *rig, const struct stats *stats);

#endif
