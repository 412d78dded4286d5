/* SPDX-License-Identifier: GPL-2.0 */
/* --members: the VLANs that each port should be in. */
#ifndef BENCH_CHECK_VLAN_PLAN_H
#define BENCH_CHECK_VLAN_PLAN_H

#include "lab/builtin.h"
#include "options/option.h"

#define VLAN_IDS 4095 /* from 1 */

struct vlan_port {
	uint16_t untagged; /* 0: none */
	bool tagged[VLAN_IDS];
};

struct vlan_options {
	OPTION_LIST(struct vlan_port) ports;
	uint64_t wait_ns;
};

extern const struct option_group vlan_group;

static inline bool vlan_has(const struct vlan_port *port, unsigned int vlan)
{
	return vlan && (port->untagged == vlan || port->tagged[vlan]);
}

/* Makes the built-in switch follow the plan. */
int vlan_set_up_builtin(const struct builtin *builtin, const struct vlan_options *plan);

#endif
