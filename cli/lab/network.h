/* SPDX-License-Identifier: GPL-2.0 */
/* A lab's networks in the kernel. Errors go through fail(). */
#ifndef LAB_NETWORK_H
#define LAB_NETWORK_H

#include "lab/lab.h"

#define LAB_BRIDGE_INDEX 100 /* above the devices that a new namespace may come with */

/*
 * Makes the networks of @lab, taking over from @old, unless that is NULL, whatever the two have in
 * common. After a failure the same call with the two swapped goes back.
 */
int network_build(struct lab *lab, struct lab *old);

/* Its first step, which may be done ahead: a namespace for each node. */
int network_add_nodes(struct lab *lab, const struct lab *old);

/* Closes the namespaces of @lab that @heir, which may be NULL, does not share. */
void network_release(struct lab *lab, const struct lab *heir);

/* Says what to raise if the hosts could not all talk to each other at once. */
void network_note_limits(const struct lab *lab);

/* Physical interfaces: takes those that @lab names, and hands back the others; all with NULL. */
int plugs_update(const struct lab *lab);

/* The steps of network_build(). */
int wiring_new_index(void);
int wiring_add_bridge(struct lab_node *node);
int wiring_add_link(struct lab_link *link);
void wiring_remove_link(struct lab_link *link);
int wiring_set_up(const struct lab_node *node, int index, bool up);
int wiring_wait(struct lab_port *port);
int wiring_set_vlans(const struct lab *lab, bool had_vlans);
bool wiring_has_vlans(const struct lab *lab);
int wiring_steer(struct lab_node *node, const char *port);
void wiring_mac(const struct lab_port *port, unsigned char mac[6]);

/* Of a switch's bridge. IFLA_BR_ attributes go into msg between these two calls. */
struct bridge_change {
	struct nl_msg *msg;
	struct nlattr *info, *data;
};

struct bridge_change wiring_begin_change(void);
/* Returns libnl's result, and records no failure. */
int wiring_commit_change(const struct lab_node *node, const struct bridge_change *change);

int forwarding_add_addresses(struct lab_port *port);
int forwarding_set_routes(struct lab_node *node, const struct lab_node *old);
int forwarding_set_nat(struct lab_node *node, const struct lab_node *old);
int forwarding_set_neighbours(const struct lab *lab, const struct lab *old);

#endif
