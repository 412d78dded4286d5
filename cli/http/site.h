/* SPDX-License-Identifier: GPL-2.0 */
/* Where sockets are made: a network namespace, and an address in it. Errors use fail(). */
#ifndef HTTP_SITE_H
#define HTTP_SITE_H

#include <stdbool.h>
#include <stddef.h>
#include <sys/socket.h>

#define NETNS_HERE (-1)

struct site {
	int netns_fd; /* or NETNS_HERE; not owned */
	struct sockaddr_storage address;
	socklen_t length;
};

/* NULL gives NETNS_HERE. */
int site_open_netns(const char *name, int *netns_fd);
void site_close_netns(int netns_fd);

/* Calls @function in the namespace. Threads that it starts stay there. */
int site_call(const struct site *site, int (*function)(void *context), void *context);

/* Tries each address of @host, in the namespace, until @use returns 0. */
int site_try(struct site *site, const char *host, int port, int (*use)(void *context),
	     void *context);

/* "127.0.0.1:80" or "[::1]:80". The caller frees it. */
char *site_describe(const struct site *site);

/* Raises the limit on open files, and returns how many sockets it leaves room for. */
size_t sockets_allowed(void);

/* In the thread's namespace: a TCP socket that does not block and is connecting, or -errno. */
int socket_connect(const struct site *site);
/* How that went: 0 or -errno. */
int socket_error(int fd);
/* Closes with a reset, which leaves nothing to age in either kernel. */
void socket_abort(int fd);

/* The tester has run out of files, ports or memory. */
bool is_shortage(int err);

#endif
