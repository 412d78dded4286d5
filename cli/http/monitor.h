/* SPDX-License-Identifier: GPL-2.0 */
/* What a server on this machine, with its descendants, is running out of. */
#ifndef HTTP_MONITOR_H
#define HTTP_MONITOR_H

#include <stdint.h>
#include <sys/types.h>

#include "report/row.h"

struct thread_sample;

struct sample {
	uint64_t time_ns;
	struct thread_sample *threads;
	size_t thread_count;
	unsigned int cpus;
	uint64_t major_faults;
	uint64_t resident_bytes;
	double files_percent; /* of the process that is nearest to its limit */
};

/* Shares of what is available, from one sample to another. */
struct usage {
	double cpu_percent;    /* of one core, as top shows it */
	double demand_percent; /* of its cores, with the time spent waiting for them */
	double thread_percent; /* the same for the busiest thread */
	double files_percent;
	double disk_percent; /* of the time, or of the threads, blocked on I/O */
	double faults_per_s;
	uint64_t resident_bytes;
};

/* Fails if there is no such process. Release @sample in any case. */
int monitor_sample(struct sample *sample, pid_t process);
void monitor_release(struct sample *sample);

struct usage monitor_usage(const struct sample *before, const struct sample *after);
const char *usage_exhausted(const struct usage *usage);

extern const struct column usage_columns[];
void usage_report(const struct usage *usage, struct row *row);

#endif
