/* SPDX-License-Identifier: GPL-2.0 */
/* Finding and opening ports, and exchanging single frames on them. */
#ifndef DCTEST_PORT_H
#define DCTEST_PORT_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define DCTEST_PORTS_MAX 256
#define DCTEST_NAME_SIZE 288

struct dctest;

/* The frames that a port takes hardware timestamps of, both sent and received. */
enum dctest_stamps {
	DCTEST_STAMPS_NONE,
	DCTEST_STAMPS_PTP, /* Sync messages of PTP version 2 over Ethernet */
	DCTEST_STAMPS_ALL,
};

struct dctest_port_info {
	char name[DCTEST_NAME_SIZE];
	char driver[32];
	const char *engine; /* in use, or else the one "auto" would try first; NULL if none */
	uint8_t mac[6];
	int ifindex;
	unsigned int mtu;
	unsigned int tx_queues;
	unsigned int rx_queues;
	uint64_t speed_bps; /* 0 if unknown; only nominal on a virtual port */
	int numa_node;	    /* -1 if unknown */
	int ptp_clock;	    /* N of /dev/ptpN, or -1 */
	int peer_port;	    /* the open port at the other end of this veth pair, or -1 */
	bool is_virtual;    /* no wire: whatever is behind it runs on the sender's core */
	bool up;
	bool carrier;
	bool stamps_tx;		   /* the driver offers hardware timestamps on sent frames, */
	bool stamps_rx_all;	   /* on every received frame, */
	bool stamps_rx_ptp;	   /* or on received PTP frames */
	bool engine_stamps;	   /* the port is open, on an engine that can collect them */
	enum dctest_stamps stamps; /* as dctest_port_set_stamps() left it */
	const char *carries;	   /* such as "the default route" or "an SSH connection"; or NULL */
};

/* The device's own counters. One that it does not keep reads 0. */
struct dctest_link_counters {
	uint64_t rx_overruns; /* no room in the NIC or its ring */
	uint64_t rx_dropped;  /* by the driver or the kernel, for any reason */
	uint64_t tx_dropped;  /* on a physical port: by its driver, or beneath a bond or VLAN */
	uint64_t fcs_errors;
	uint64_t rx_pause_frames;
	uint64_t tx_pause_frames;
	uint64_t rx_pfc_frames[8]; /* by priority */
	uint64_t tx_pfc_frames[8];
	uint64_t link_flaps;
	bool counts_pause; /* it does keep those of PAUSE frames, */
	bool counts_pfc;   /* or of PFC frames */
};

enum dctest_port_role {
	DCTEST_PORT_TEST,   /* sends and analyses; one user at a time */
	DCTEST_PORT_SEND,   /* only sends, also beside another user's test */
	DCTEST_PORT_LISTEN, /* only analyses, and so is allowed on any port */
};

struct dctest_port_config {
	const char *name;   /* [HOST:][NETNS/]IFACE, for a namespace in /run/netns */
	const char *engine; /* "kmod", "xdp" or "packet"; NULL or "auto" for the first that works */
	int netns_fd;	    /* if above 0, the namespace of IFACE, whatever NETNS says */
	enum dctest_port_role role;
	/* If not 0, a listener gets frames of this type only, and shares the port with any user. */
	uint16_t only_ethertype;
	bool force; /* send although the port carries the host's own traffic */
};

/* Lists the Ethernet ports of this namespace and of those in /run/netns. Free @ports with free(). */
int dctest_port_list(struct dctest *tester, struct dctest_port_info **ports, size_t *count);

/* Describes a port without opening it. */
int dctest_port_describe(struct dctest *tester, const struct dctest_port_config *config,
			 struct dctest_port_info *info);

/* Returns the port's number: 0 for the first, then 1, and so on. */
int dctest_port_open(struct dctest *tester, const struct dctest_port_config *config);

/*
 * Opens ports in order, with their hosts working at the same time, and returns 0. After a failure,
 * no more can be opened on those hosts.
 */
int dctest_ports_open(struct dctest *tester, const struct dctest_port_config *configs,
		      size_t count);

const struct dctest_port_info *dctest_port_info(const struct dctest *tester, unsigned int port);

/*
 * Turns hardware timestamps on or off, and returns the enum dctest_stamps that the driver promises;
 * only a trial shows whether it delivers. A NIC that already stamps PTP or more is left alone, and
 * no clock is ever set. Otherwise the setting is put back when they are turned off or the tester
 * is destroyed; a child process waits to do so if this one is killed.
 */
int dctest_port_set_stamps(struct dctest *tester, unsigned int port, bool on);

/* Sends one frame, given without its FCS, at once and outside any trial's counters. */
int dctest_port_send(struct dctest *tester, unsigned int port, const void *frame, size_t length);

/* The same with a wrong FCS. Fails with -EOPNOTSUPP unless the driver lets one be chosen. */
int dctest_port_send_damaged(struct dctest *tester, unsigned int port, const void *frame,
			     size_t length);

/* A frame that is not part of the running trial, with its VLAN tag in place and no FCS. */
struct dctest_frame {
	unsigned int port;
	uint64_t time_ns;
	const uint8_t *data;
	size_t length;
};

/*
 * From now on dctest_wait() calls @handler, which may send, for each such frame on any analysed
 * port. Frames that arrive faster than they are handled are dropped. NULL turns this off.
 */
int dctest_set_frame_handler(struct dctest *tester,
			     void (*handler)(const struct dctest_frame *frame, void *context),
			     void *context);

#endif
