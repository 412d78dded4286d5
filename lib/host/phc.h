/* SPDX-License-Identifier: GPL-2.0 */
/* Comparing a NIC's PTP hardware clock with the system's. Neither is ever set. */
#ifndef LIB_HOST_PHC_H
#define LIB_HOST_PHC_H

#include "drift.h"

/* Both return -errno if they fail. The reading gets all but its time_ns. */
int dct_phc_open(int index);
int dct_phc_read(int fd, struct clock_reading *reading);

#endif
