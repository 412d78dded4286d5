/* SPDX-License-Identifier: GPL-2.0 */
/* A recorded table of concurrency, requests a second and latency. */
#ifndef HTTP_SWEEP_FILE_H
#define HTTP_SWEEP_FILE_H

#include "http/curve.h"

/*
 * Where a header names several latencies, the one whose name has @statistic ("mean", "p99") is
 * taken. Fails with EXIT_USAGE.
 */
int sweep_file_read(struct curve *curve, const char *path, const char *statistic);

#endif
