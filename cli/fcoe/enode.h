/* SPDX-License-Identifier: GPL-2.0 */
/* Any number of ENodes and their VN_Ports: a state machine over frames and times. */
#ifndef FCOE_ENODE_H
#define FCOE_ENODE_H

#include "fcoe/fip.h"
#include "util/series.h"

#define ENODE_TRIES 3
/* Outside these, an advertised keep-alive period is taken for a mistake. */
#define ENODE_PERIOD_MIN_NS (100 * NSEC_PER_MSEC)
#define ENODE_PERIOD_MAX_NS (600 * NSEC_PER_SEC)

enum enode_request {
	ASK_VLAN,
	ASK_FORWARDER,
	ASK_FLOGI,
	ASK_FDISC,
	ASK_LOGO,
};

/* The forwarder that an ENode has chosen. */
struct enode_choice {
	uint64_t mac; /* 0 while there is none */
	uint64_t data_mac;
	uint64_t name;
	uint64_t fabric;
	uint16_t virtual_fabric;
	uint32_t map;
	uint8_t priority;
	uint64_t period_ns; /* 0: it wants no keep-alives */
};

struct enode {
	unsigned int port;
	uint64_t mac;
	uint64_t name;
	unsigned int vlan;
	struct enode_choice fcf;
	bool may_fdisc;

	/* Unsolicited advertisements, which only the first ENode of a port watches. */
	uint64_t first_advertised_ns;
	uint64_t advertised_ns;
	struct series advertisement_gaps;
};

struct vn_port {
	struct enode *enode;
	struct fip_port id;
	bool logged_in;
	uint64_t cleared_ns; /* by the forwarder */
};

/* What came of a request to each ENode or port. */
struct enode_tally {
	unsigned int asked;
	unsigned int retries;
	unsigned int refused; /* by a reject */
	unsigned int silent;
	struct complaints faults; /* those two, and bad answers */
	struct series times;	  /* of the good answers, from the first try */
	uint64_t first_ns;
	uint64_t last_ns; /* of a good answer */
};

struct enode_exchange {
	struct vn_port *port; /* NULL while it is not in use */
	uint16_t id;
	unsigned int tries;
	uint64_t first_ns;
	uint64_t due_ns;
	const char *objection; /* to an answer that a better one may yet follow */
};

/* Something done for each of several in turn, once a period. */
struct enode_round {
	size_t next;
	uint64_t due_ns;
	bool muted;
};

struct enodes_config {
	struct fcoe_wire wire;
	const uint64_t *macs; /* of each port that has ENodes; these come first */
	unsigned int port_count;
	unsigned int per_port;
	unsigned int fdiscs; /* of each */
	unsigned int vlan;   /* until one is discovered */
	unsigned int priority;
	unsigned int size; /* of the largest FCoE PDU */
	unsigned int window;
	uint64_t timeout_ns; /* of one try */
};

struct enodes {
	struct enodes_config config;
	struct enode *enodes; /* the first of every port, then the second, and so on */
	size_t count;
	struct vn_port *ports; /* that of every ENode's FLOGI, then of its first FDISC, and so on */
	size_t port_count;

	enum enode_request request;
	size_t next, end;
	struct enode_exchange *exchanges;
	unsigned int open;
	uint16_t exchange_id;
	struct enode_tally tally;

	uint64_t period_ns; /* the shortest that any forwarder wants; 0 for none */
	struct enode_round enode_round;
	struct enode_round port_round;
	uint64_t due_ns;
	uint64_t stalled_ns; /* the most that a tick came late */

	struct complaints malformed;
	struct complaints cleared;
	int error; /* of sending */
	unsigned int error_port;
};

/* The names come from the MAC addresses. */
void enodes_init(struct enodes *enodes, const struct enodes_config *config);
void enodes_release(struct enodes *enodes);

/* Count up from these. Either may be 0, for names that come from the MAC addresses. */
void enodes_set_names(struct enodes *enodes, uint64_t node_name, uint64_t port_name);

/*
 * Asks for each ENode or port that can, beginning with the next tick, and fills in the tally. With
 * @firsts, only for the first of each port. A request that stays unanswered ends the asking.
 */
void enodes_ask(struct enodes *enodes, enum enode_request request, bool firsts);
bool enodes_busy(const struct enodes *enodes);

void enodes_receive(struct enodes *enodes, const struct dctest_frame *frame);
/* Call it after each frame too. Returns when it is next to be called. */
uint64_t enodes_tick(struct enodes *enodes, uint64_t now_ns);

/* enode_links.c */
struct fcoe_link enode_link(const struct enodes *enodes, const struct enode *enode, uint64_t to);
void enode_send(struct enodes *enodes, const struct enode *enode, struct fip_builder *builder);
/* Of the ENode of @port or, with @own, of the port itself. */
void enode_keep_alive(struct enodes *enodes, const struct vn_port *port, bool own);
/* Sends those that are due, and returns when to look again. */
uint64_t enodes_keep_alive(struct enodes *enodes, uint64_t now_ns);
void enode_watch_advertisement(struct enode *enode, uint64_t now_ns);
void enode_clear_links(struct enodes *enodes, const struct enode *enode,
		       const struct fip_message *message, uint64_t now_ns);

#endif
