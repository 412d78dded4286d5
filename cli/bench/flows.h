/* SPDX-License-Identifier: GPL-2.0 */
/* --flow: several kinds of traffic in one trial, each with its own rate, size and headers. */
#ifndef BENCH_FLOWS_H
#define BENCH_FLOWS_H

#include "bench/source.h"

extern const struct option_group flow_list_group;
extern const struct source flow_source;

#endif
