/* SPDX-License-Identifier: GPL-2.0 */
/* A lab's interfaces as test ports. */
#ifndef LAB_PORTS_H
#define LAB_PORTS_H

#include "options/option.h"

/*
 * Before a command opens ports: starts or finds the lab that --lab or the ports' names point to,
 * and fills in the ports, speeds, addresses and gateways that the user left out. A user other than
 * root joins the lab's user namespace for good. Errors go through fail().
 */
int lab_ports_begin(struct options *options);

/* Of a port that lab_ports_visit() found. Both are 0 if it is in no lab. */
struct lab_port_place {
	int netns_fd;
	uint64_t speed_bps; /* if the lab gives it one */
};

/*
 * In place of lab_ports_begin(), for a command that opens no port: passes @visit each of @names,
 * which ends with NULL, or without any, every interface of @lab. @lab may be NULL.
 */
int lab_ports_visit(const char *lab, char *const *names,
		    int (*visit)(const char *name, const struct lab_port_place *place,
				 void *context),
		    void *context);

/* After any begin. Ends a lab that was started for the command. */
void lab_ports_end(void);

/* The namespace of the port @name, which stays open until the end; 0 if it is not in a lab. */
int lab_port_netns(const char *name);

/* A new descriptor of the named namespace @name, or else of that node of a running lab. */
int lab_open_netns(const char *name);

#endif
