/* SPDX-License-Identifier: GPL-2.0 */
/* Testing a forwarder, step by step. Each step is a row and a check. */
#ifndef FCOE_STEPS_H
#define FCOE_STEPS_H

#include "fcoe/session.h"

/* Those that are a matter of choice. In a set, bit n is step n. */
enum step {
	STEP_KEEP_ALIVE,
	STEP_STATIC_WWN,
	STEP_EXPIRY,
	STEP_PORT_EXPIRY,
};

struct steps {
	struct session *session;
	unsigned int chosen;
	bool capacity;	  /* a login that is refused is the measurement, and no fault */
	uint64_t hold_ns; /* 0: three periods */

	unsigned int logins;
	uint64_t login_ns;
	double slowest_ns;
	bool refused;
};

extern const struct layout steps_layout;

int steps_run(struct steps *steps);

/* Only discovery and FLOGI. Fails unless every ENode has logged in. */
int steps_log_in(struct session *session);

/*
 * Adds the row of a step and its check, and returns the row. @times may be NULL, and @detail is
 * freed.
 */
struct row *step_report(struct steps *steps, const char *step, enum verdict verdict,
			const struct series *times, char *detail);

/* steps_timers.c: each needs the first ENode of every port to be logged in. */
int step_keep_alive(struct steps *steps);
int step_expiry(struct steps *steps, bool of_port);

#endif
