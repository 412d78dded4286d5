/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A Fibre Channel forwarder, as far as logins go: a state machine over frames and times. It grants
 * fabric-provided addresses and forwards nothing.
 */
#ifndef FCOE_FCF_H
#define FCOE_FCF_H

#include "fcoe/fip.h"

#define FCF_LOGINS_MAX 65535
#define FCF_FIRST_ID   0x010001

enum fcf_ending {
	FCF_LOGGED_OUT,
	FCF_REPLACED, /* by another login */
	FCF_ENODE_EXPIRED,
	FCF_PORT_EXPIRED,
	FCF_STOPPED, /* the forwarder has */
};

struct fcf_keep_alives {
	uint64_t count;
	uint64_t last_ns; /* or the time of the login */
	uint64_t longest_gap_ns;
};

struct fcf_enode {
	unsigned int port;
	uint64_t mac;
	struct fcf_keep_alives alive;
	struct fcf_login *logins;
	struct fcf_enode *next;
};

struct fcf_login {
	struct fip_port id;
	uint64_t node_name;
	bool by_fdisc;
	uint64_t start_ns;
	struct fcf_keep_alives alive;
	char symbolic_name[UINT8_MAX + 1]; /* any bytes that the peer chose */
	struct fcf_enode *enode;
	struct fcf_login *next;
};

struct fcf_config {
	struct fcoe_wire wire;
	const uint64_t *macs; /* one for each port; 0 where the forwarder is absent */
	unsigned int port_count;
	unsigned int vlan; /* 0: untagged */
	unsigned int priority;
	uint32_t map;
	uint64_t period_ns;
	unsigned int logins_max;
	/* Optional, and given the wire's context. */
	void (*ended)(void *context, const struct fcf_login *login, enum fcf_ending ending,
		      uint64_t now_ns);
};

struct fcf_counts {
	uint64_t vlan_requests;
	uint64_t solicitations;
	uint64_t advertisements;
	uint64_t logins;
	uint64_t rejects;
	uint64_t logouts;
	uint64_t keep_alives;
	uint64_t clears;
};

struct fcf {
	struct fcf_config config;
	uint64_t name;
	struct fcf_counts counts;
	struct complaints malformed;
	struct complaints ignored; /* sound frames that it could not serve */

	struct fcf_enode *enodes;
	void *enodes_by_address;
	void *logins_by_name;
	struct fcf_login **slots; /* by FCID */
	unsigned int slot_count;
	unsigned int next_slot;
	unsigned int active;

	uint64_t due_ns;
	uint64_t advertise_ns;
	uint64_t lenient_until_ns;
};

void fcf_init(struct fcf *fcf, const struct fcf_config *config);
/* Clears the links that are left, and frees everything. The counts stay. */
void fcf_stop(struct fcf *fcf, uint64_t now_ns);

void fcf_receive(struct fcf *fcf, const struct dctest_frame *frame);
/* Returns when it is next to be called. */
uint64_t fcf_tick(struct fcf *fcf, uint64_t now_ns);

/* fcf_logins.c: who is logged in. The look-ups give NULL for nobody. */
struct fcf_login *fcf_find_id(const struct fcf *fcf, uint32_t fcid);
struct fcf_login *fcf_find_name(const struct fcf *fcf, uint64_t name);
struct fcf_enode *fcf_find_enode(const struct fcf *fcf, unsigned int port, uint64_t mac);
/* Takes @fcid, which is free, or with 0 the next. There must be room. */
struct fcf_login *fcf_add_login(struct fcf *fcf, const struct dctest_frame *frame, uint64_t mac,
				uint64_t name, uint32_t fcid);
void fcf_end_login(struct fcf *fcf, struct fcf_login *login, enum fcf_ending ending,
		   uint64_t now_ns);
/* Forgets the ENodes that have no logins left. */
void fcf_sweep(struct fcf *fcf);

/* fcf_services.c: builds the answer to a frame for a well-known address, if it has one. */
bool fcf_serve(const struct fcf *fcf, struct fcf_login *login, const struct fcoe_link *back,
	       const struct fc_frame *request, struct packet_builder *answer);

#endif
