/* SPDX-License-Identifier: GPL-2.0 */
/* The state machines on a rig's ports, where every wait serves them. */
#ifndef FCOE_SESSION_H
#define FCOE_SESSION_H

#include "bench/rig.h"
#include "endpoint/dispatch.h"
#include "fcoe/enode.h"
#include "fcoe/fcf.h"
#include "traffic/stack.h"

enum fcoe_role {
	ROLE_ENODE,
	ROLE_FCF,
	ROLE_BOTH, /* the forwarder is on the last port */
};

struct fabric_options {
	enum fcoe_role role;
	uint64_t node_name;
	uint64_t port_name;
	uint64_t timeout_ns;
	uint64_t period_ns;
	unsigned int map;
	unsigned int logins_max;
};

extern const struct option_group fabric_group;

struct session_config {
	struct setting vlan; /* 0 is untagged; if not set, discovered or the usual one */
	unsigned int priority;
	unsigned int size; /* of the largest frame */
	unsigned int enodes;
	unsigned int fdiscs;
	unsigned int window;
	/* Optional: as in struct fcf_config, with the session as its context. */
	void (*ended)(void *context, const struct fcf_login *login, enum fcf_ending ending,
		      uint64_t now_ns);
};

struct session {
	struct rig *rig;
	struct fabric_options options;
	bool discovers_vlan;
	uint64_t *enode_macs;
	uint64_t *fcf_macs;
	struct enodes enodes;
	struct fcf fcf;
	struct subscriber subscriber;
};

/* Before the rig is opened: gives the role that @call asks for, and refuses what does not suit. */
int session_choose_role(const struct invocation *call, enum fcoe_role *role);

/* @session stays where it is until it is closed, which is to be done even after a failure. */
int session_open(struct session *session, struct rig *rig, const struct invocation *call,
		 const struct session_config *config);
/* Logs out whoever is left, and has the forwarder clear its links. */
void session_close(struct session *session);

/* As enodes_ask(), until the tally is complete. */
int session_ask(struct session *session, enum enode_request request, bool firsts);

/* Fails the test if a peer sent any. */
void session_check_malformed(const struct session *session);

#endif
