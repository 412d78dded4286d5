// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <netdb.h>
#include <netinet/tcp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

#include "http/site.h"
#include "lab/netns.h"
#include "lab/ports.h"
#include "util/alloc.h"
#include "util/error.h"

#define SPARE_FILES 256

struct attempt {
	struct site *site;
	const char *host;
	int port;
	int (*use)(void *context);
	void *context;
};

int site_open_netns(const char *name, int *netns_fd)
{
	int fd = name ? lab_open_netns(name) : NETNS_HERE;

	*netns_fd = fd < 0 ? NETNS_HERE : fd;
	return name && fd < 0 ? fd : 0;
}

void site_close_netns(int netns_fd)
{
	if (netns_fd != NETNS_HERE)
		close(netns_fd);
}

int site_call(const struct site *site, int (*function)(void *context), void *context)
{
	if (site->netns_fd == NETNS_HERE)
		return function(context);
	return netns_call(site->netns_fd, function, context);
}

static int try_addresses(void *context)
{
	const struct addrinfo hints = { .ai_socktype = SOCK_STREAM, .ai_flags = AI_NUMERICSERV };
	const struct attempt *attempt = context;
	struct addrinfo *addresses;
	char port[16];
	int err;

	snprintf(port, sizeof(port), "%d", attempt->port);
	err = getaddrinfo(attempt->host, port, &hints, &addresses);
	if (err)
		return fail(EXIT_UNMEASURED, "cannot resolve '%s': %s; check the name",
			    attempt->host, gai_strerror(err));
	for (const struct addrinfo *each = addresses; each; each = each->ai_next) {
		memcpy(&attempt->site->address, each->ai_addr, each->ai_addrlen);
		attempt->site->length = each->ai_addrlen;
		failure_clear();
		err = attempt->use(attempt->context);
		/* A server that was reached has the last word. */
		if (!err || err == -EPROTO)
			break;
	}
	freeaddrinfo(addresses);
	return err;
}

int site_try(struct site *site, const char *host, int port, int (*use)(void *context),
	     void *context)
{
	struct attempt attempt = { site, host, port, use, context };

	return site_call(site, try_addresses, &attempt);
}

char *site_describe(const struct site *site)
{
	char host[NI_MAXHOST] = "", port[NI_MAXSERV] = "";

	getnameinfo((const struct sockaddr *)&site->address, site->length, host, sizeof(host), port,
		    sizeof(port), NI_NUMERICHOST | NI_NUMERICSERV);
	return xasprintf(site->address.ss_family == AF_INET6 ? "[%s]:%s" : "%s:%s", host, port);
}

size_t sockets_allowed(void)
{
	struct rlimit limit = {};

	getrlimit(RLIMIT_NOFILE, &limit);
	limit.rlim_cur = limit.rlim_max;
	setrlimit(RLIMIT_NOFILE, &limit);
	return limit.rlim_cur > SPARE_FILES ? limit.rlim_cur - SPARE_FILES : 0;
}

int socket_connect(const struct site *site)
{
	int fd = socket(site->address.ss_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
	int on = 1, err;

	if (fd < 0)
		return -errno;
	setsockopt(fd, IPPROTO_TCP, TCP_NODELAY, &on, sizeof(on));
	if (!connect(fd, (const struct sockaddr *)&site->address, site->length) ||
	    errno == EINPROGRESS)
		return fd;
	err = -errno;
	close(fd);
	return err;
}

int socket_error(int fd)
{
	socklen_t length = sizeof(int);
	int cause = 0;

	return getsockopt(fd, SOL_SOCKET, SO_ERROR, &cause, &length) ? -errno : -cause;
}

void socket_abort(int fd)
{
	const struct linger at_once = { .l_onoff = 1 };

	setsockopt(fd, SOL_SOCKET, SO_LINGER, &at_once, sizeof(at_once));
	close(fd);
}

bool is_shortage(int err)
{
	return err == -EMFILE || err == -ENFILE || err == -EADDRNOTAVAIL || err == -ENOBUFS ||
	       err == -ENOMEM;
}
