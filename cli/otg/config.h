/* SPDX-License-Identifier: GPL-2.0 */
/* An Open Traffic Generator file, read and checked. */
#ifndef OTG_CONFIG_H
#define OTG_CONFIG_H

#include <dctest/port.h>

#include "otg/flow.h"

#define OTG_FLOWS_MAX 1024

struct otg_config {
	struct node *root; /* which owns the texts */

	unsigned int port_count;
	const char *port_names[DCTEST_PORTS_MAX];
	const char *locations[DCTEST_PORTS_MAX]; /* "" where there is none */
	uint64_t speeds_bps[DCTEST_PORTS_MAX];	 /* from "layer1", or 0 */

	struct otg_flow *flows;
	size_t flow_count;
};

/* @config starts as zeros, and must be released even after a failure. */
int otg_config_read(struct otg_config *config, const char *path, uint64_t seed);
void otg_config_release(struct otg_config *config);

#endif
