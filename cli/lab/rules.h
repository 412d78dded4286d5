/* SPDX-License-Identifier: GPL-2.0 */
#ifndef LAB_RULES_H
#define LAB_RULES_H

#include "lab/netns.h"

/* Runs nftables @commands in @netns. A refusal fails with "cannot @action (why); @remedy". */
int rules_run(const struct netns *netns, const char *commands, const char *action,
	      const char *remedy);

#endif
