/* SPDX-License-Identifier: GPL-2.0 */
/* The size of a full queue, from the level at which its delay stops growing. */
#ifndef BENCH_RFC8239_PLATEAU_H
#define BENCH_RFC8239_PLATEAU_H

#include "bench/stats.h"

/* At which @port sent in the trial's second half. */
double plateau_fps(const struct stats *stats, unsigned int port);

/* Frames that waited for @port in the trial's second half; NaN unless it was full throughout. */
double plateau_frames(const struct stats *stats, unsigned int port);

#endif
