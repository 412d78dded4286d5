/* SPDX-License-Identifier: GPL-2.0 */
/* The two halves of "pfc response": pfc_response.c runs trials, and pfc_verdict.c reads them. */
#ifndef DCB_PFC_RESPONSE_H
#define DCB_PFC_RESPONSE_H

#include "dcb/class_bench.h"
#include "dcb/pause_track.h"

/* A finished trial. Its tracks are in order of path, and then of priority. */
struct response {
	struct class_bench *own;
	struct track *tracks;
	bool by_xon;	 /* pauses end so, and not by their quanta */
	double limit_ns; /* of either response time */
};

extern const struct column response_columns[];

/* Adds a row and its checks for each class with PFC on each path. */
void response_report(const struct response *response, const struct stats *stats);

#endif
