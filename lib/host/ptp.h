/* SPDX-License-Identifier: GPL-2.0 */
/* The time that a running ptp4l keeps. It is only asked, and no clock is ever set. */
#ifndef LIB_HOST_PTP_H
#define LIB_HOST_PTP_H

#include <stdint.h>

struct ptp_reading {
	uint64_t grandmaster; /* 0 if there is no PTP time */
	int64_t offset_ns;    /* PTP time less dct_clock_now() */
	uint64_t error_ns;
};

/* Starts as all zeros. */
struct ptp {
	uint64_t due_ns;
	uint64_t grandmaster;
	uint64_t error_ns; /* of the disciplined clock against the grandmaster's */
	int clock_fd;	   /* of the NIC's clock; 0 if it is the system's that is disciplined */
};

/* Asks ptp4l how it is doing if that is due, which can take a few milliseconds. */
void dct_ptp_refresh(struct ptp *ptp);

struct ptp_reading dct_ptp_read(const struct ptp *ptp);
void dct_ptp_close(struct ptp *ptp);

#endif
