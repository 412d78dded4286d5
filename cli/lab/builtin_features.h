/* SPDX-License-Identifier: GPL-2.0 */
/* What the built-in switch does on request, beyond bridging. Errors go through fail(). */
#ifndef LAB_BUILTIN_FEATURES_H
#define LAB_BUILTIN_FEATURES_H

#include "lab/builtin.h"

#define BUILTIN_GROUPS	     512
#define BUILTIN_LEAVE_CENTIS 20 /* hundredths of a second */

/* IGMP snooping, or with @ipv6 MLD snooping, with a querier of its own. */
int builtin_switch_snoop(const struct builtin *builtin, bool ipv6, unsigned int igmp_version);

/* Gives the ingress or egress @hook of @port a chain of nftables @rules, one a line. */
int builtin_switch_filter(const struct builtin *builtin, unsigned int port, const char *hook,
			  const char *rules);

#endif
