/* SPDX-License-Identifier: GPL-2.0 */
/* Following a NIC's clock through a trial, so that its stamps can be put on the system's. */
#ifndef LIB_DRIFT_H
#define LIB_DRIFT_H

#include <stddef.h>
#include <stdint.h>

/* No driver tells its clock's tick. This is the 82576's; later NICs have shorter ones. */
#define STAMP_ERROR_NS 16

/* More than a free oscillator and a system clock that NTP slews can differ by. */
#define RATE_ERROR_MAX 1e-3

struct clock_reading {
	uint64_t time_ns;  /* about when, on the tester's clock */
	int64_t system_ns; /* on a clock that all ports are compared with */
	int64_t offset_ns; /* the NIC's clock less that one */
	uint64_t error_ns;
};

/* Starts as all zeros. */
struct drift {
	struct clock_reading *readings;
	size_t count;
	uint64_t interval_ns;
};

/* When the next reading is wanted. */
uint64_t dct_drift_due_ns(const struct drift *drift);

/* Returns 0 or -ENOMEM. */
int dct_drift_add(struct drift *drift, const struct clock_reading *reading);
void dct_drift_clear(struct drift *drift);

/*
 * The system's time of a stamp that was taken near @time_ns, between the first reading and the
 * last. Adds the uncertainty to @error_ns.
 */
int64_t dct_drift_convert(const struct drift *drift, uint64_t stamp_ns, uint64_t time_ns,
			  uint64_t *error_ns);

#endif
