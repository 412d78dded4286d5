/* SPDX-License-Identifier: GPL-2.0 */
/* A NIC's timestamp setting, which belongs to no descriptor and so has to be put back. */
#ifndef LIB_HOST_STAMPING_H
#define LIB_HOST_STAMPING_H

#include <linux/net_tstamp.h>
#include <sys/types.h>

#include "tester.h"

struct stamping {
	bool on;
	int clock_fd;
	struct hwtstamp_config before;
	struct hwtstamp_config granted;
	pid_t restorer; /* 0 if the setting was left alone */
	int restorer_fd;
};

/* Returns an enum dctest_stamps. @claim_fd stays open until the setting is back. */
int dct_stamping_start(struct stamping *stamping, struct port *port, int claim_fd);

/* In any state. */
void dct_stamping_stop(struct stamping *stamping, const struct port *port);

#endif
