/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Devices to test when the user names none. Each is a lab of networks alone, with no keeper: this
 * process's descriptors hold it, so it ends with the process however that ends.
 */
#ifndef LAB_BUILTIN_H
#define LAB_BUILTIN_H

#include <stdbool.h>
#include <stdint.h>

struct lab;
struct lab_node;

/* Slow enough that a full mesh of 64-byte frames, 59,524 a second, suits an emulated guest. */
#define BUILTIN_PORTS	     4
#define BUILTIN_SPEED_BPS    10000000ULL /* nominal: what percentages refer to */
#define BUILTIN_SHAPED_BPS   8000000ULL	 /* on the wire, preamble and gap included */
#define BUILTIN_BUFFER_BYTES 12288
#define BUILTIN_BURST_BYTES  4096
#define BUILTIN_MTU	     1500

struct builtin_config {
	unsigned int port_count;
	unsigned int mtu;
	unsigned int spare_mtu;	   /* by which the tester's ports exceed it */
	uint64_t shaped_bps;	   /* of each egress; 0 leaves it unshaped */
	unsigned int buffer_bytes; /* raised to hold four of the largest frames */
	unsigned int burst_bytes;  /* raised to hold two */
};

#define BUILTIN_CONFIG_DEFAULT                                                                     \
	{                                                                                          \
		.port_count = BUILTIN_PORTS, .mtu = BUILTIN_MTU, .shaped_bps = BUILTIN_SHAPED_BPS, \
		.buffer_bytes = BUILTIN_BUFFER_BYTES, .burst_bytes = BUILTIN_BURST_BYTES,          \
	}

struct builtin {
	struct lab *lab;
	struct lab_node *device; /* NULL for a cable */
	int tester_netns_fd;	 /* where the ports are */
	unsigned int port_count;
	char **port_names; /* "p1", "p2", ... */
};

/*
 * On return the links are silent and forwarding, and the thread is back in its own namespace.
 * A user other than root is moved into a new user namespace, from which there is no way back: the
 * process must have one thread, and is left in a private network namespace.
 * Errors go through fail().
 */
int builtin_switch_create(struct builtin *builtin, const struct builtin_config *config);

/* While it is off the switch forwards nothing, but its links stay up. */
int builtin_switch_power(const struct builtin *builtin, bool on);

/* Two ports on the ends of one veth pair. */
int builtin_cable_create(struct builtin *builtin, unsigned int mtu);

/* Only after a create that succeeded. */
void builtin_destroy(struct builtin *builtin);

#endif
