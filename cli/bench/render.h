/* SPDX-License-Identifier: GPL-2.0 */
/* --write: the frames of trials as a capture file, with no port opened. */
#ifndef BENCH_RENDER_H
#define BENCH_RENDER_H

#include "bench/rig.h"
#include "util/atomic_file.h"

struct pcap_dumper;

/* It starts as zeros. */
struct render {
	struct atomic_file file;
	struct pcap_dumper *dumper;
	double foreseen_bytes;
	uint64_t start_ns; /* of the next trial */
};

int render_open(struct render *render, const char *path);

/* Call it for every trial before any is written: fails once the file would be too large. */
int render_foresee(struct render *render, const struct rig *rig, const struct dctest_trial *trial);

/* Appends the frames of @trial, and describes them in a new row with keys of trial_columns. */
int render_trial(struct render *render, struct rig *rig, const struct dctest_trial *trial);

/* Without the commit, closing leaves the old file as it was. */
int render_commit(struct render *render);
void render_close(struct render *render);

#endif
