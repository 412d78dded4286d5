/* SPDX-License-Identifier: GPL-2.0 */
/* What the names above a table of a sweep say of its columns. */
#ifndef HTTP_SWEEP_FILE_HEADER_H
#define HTTP_SWEEP_FILE_HEADER_H

#include <stdbool.h>

#define MAX_CELLS 256

enum field {
	CONCURRENCY,
	RATE,
	LATENCY,
	ERRORS,
	FIELDS
};

struct sweep_header {
	int width; /* 0 until a line has been a header */
	int column[ERRORS];
	int rival[ERRORS];	    /* another column that is as likely, or -1 */
	double scale[ERRORS];	    /* to requests a second and nanoseconds */
	double split_scale[ERRORS]; /* the same, if the names were cut apart at their spaces */
	bool counts_errors[MAX_CELLS];
};

/* @names may as well be a title. Fails if they have latencies, but not @statistic. */
int sweep_header_read(struct sweep_header *header, char *const *names, int count,
		      const char *statistic);

#endif
