/* SPDX-License-Identifier: GPL-2.0 */
/* A network namespace that has ports, with the sockets that they share. */
#ifndef LIB_HOST_NETNS_H
#define LIB_HOST_NETNS_H

#include <limits.h>
#include <sys/stat.h>

#include "host/netlink.h"
#include "tester.h"

#define NETNS_FOLDER "/run/netns"

/* A device that the host's own traffic depends on. */
struct link_use {
	int ifindex;
	const char *purpose;
};

struct netns {
	struct netns *next;
	ino_t inode;
	int fd;
	bool is_own;		 /* the thread was in it when it was opened */
	char name[NAME_MAX + 1]; /* in NETNS_FOLDER, or empty */

	struct nl_sock *route;
	struct nl_cache *links;
	struct link_use *uses;
	size_t use_count;
	struct netlink *raw_route; /* for the requests that libnl lacks */
	struct netlink *generic;
	struct netlink *diag; /* NULL if the kernel has no sock_diag */
	int ethtool_family;
	int packet_fd; /* sends single frames and keeps ports promiscuous; -1 until one is open */
};

/* Finds or adds the namespace of @fd if above 0, of @name if it is not empty, or the thread's. */
int dct_netns_get(struct dctest *tester, struct netns **list, const char *name, int fd,
		  struct netns **netns);
void dct_netns_free_all(struct netns **list);

/* socket(), within @netns and closed on exec. Returns it, or -errno. */
int dct_netns_socket(const struct netns *netns, int domain, int type, int protocol);

/* Makes SO_SNDBUF or SO_RCVBUF as large as is useful, or as this user may. */
void dct_socket_enlarge(int fd, int option);

/* Takes a thing for a Unix socket's life, and returns false if another in its namespace has it. */
bool dct_socket_claim(int fd, const char *kind, unsigned int number);

/* Runs @function within @netns and returns what it does, or -errno. */
int dct_netns_call(const struct netns *netns, int (*function)(void *context), void *context);

/* True if the name no longer leads here. The sockets would keep the namespace itself alive. */
bool dct_netns_deleted(const struct netns *netns);

#endif
