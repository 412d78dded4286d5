// SPDX-License-Identifier: GPL-2.0
#include <fcntl.h>
#include <linux/ethtool_netlink.h>
#include <netlink/route/link.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/un.h>
#include <unistd.h>

#include "host/netns.h"

#define OWN_NETNS "/proc/thread-self/ns/net"

struct netns_path {
	char text[sizeof(NETNS_FOLDER) + NAME_MAX + 1];
};

static struct netns_path path_of(const char *name)
{
	struct netns_path path;

	snprintf(path.text, sizeof(path.text), NETNS_FOLDER "/%s", name);
	return path;
}

static ino_t inode_of(const char *path)
{
	struct stat status;

	return stat(path, &status) ? 0 : status.st_ino;
}

bool dct_netns_deleted(const struct netns *netns)
{
	return netns->name[0] && inode_of(path_of(netns->name).text) != netns->inode;
}

int dct_netns_call(const struct netns *netns, int (*function)(void *context), void *context)
{
	int own, result;

	/* Entering even one's own namespace needs a privilege. */
	if (inode_of(OWN_NETNS) == netns->inode)
		return function(context);

	own = open(OWN_NETNS, O_RDONLY | O_CLOEXEC);
	if (own < 0)
		return -errno;
	if (setns(netns->fd, CLONE_NEWNET)) {
		result = -errno;
	} else {
		result = function(context);
		if (setns(own, CLONE_NEWNET))
			result = -errno;
	}
	close(own);
	return result;
}

static int make_socket(void *context)
{
	const int *arguments = context;
	int fd = socket(arguments[0], arguments[1] | SOCK_CLOEXEC, arguments[2]);

	return fd < 0 ? -errno : fd;
}

int dct_netns_socket(const struct netns *netns, int domain, int type, int protocol)
{
	return dct_netns_call(netns, make_socket, (int[]){ domain, type, protocol });
}

void dct_socket_enlarge(int fd, int option)
{
	/* A frame is charged to its sender for as long as a software device holds it. */
	int size = option == SO_SNDBUF ? 1 << 29 : 1 << 23;

	if (setsockopt(fd, SOL_SOCKET, option == SO_SNDBUF ? SO_SNDBUFFORCE : SO_RCVBUFFORCE, &size,
		       sizeof(size)))
		setsockopt(fd, SOL_SOCKET, option, &size, sizeof(size));
}

/* An abstract name is freed however the process ends. */
bool dct_socket_claim(int fd, const char *kind, unsigned int number)
{
	struct sockaddr_un address = { .sun_family = AF_UNIX };

	snprintf(address.sun_path + 1, sizeof(address.sun_path) - 1, "dctest/%s/%u", kind, number);
	return !bind(fd, (struct sockaddr *)&address, sizeof(address));
}

static int netns_connect(void *context)
{
	struct netns *netns = context;

	netns->raw_route = dct_netlink_open(NETLINK_ROUTE);
	netns->generic = dct_netlink_open(NETLINK_GENERIC);
	if (!netns->raw_route || !netns->generic)
		return -errno;
	netns->diag = dct_netlink_open(NETLINK_SOCK_DIAG);
	netns->ethtool_family = dct_genl_family(netns->generic, ETHTOOL_GENL_NAME);

	netns->route = nl_socket_alloc();
	if (!netns->route || nl_connect(netns->route, NETLINK_ROUTE) ||
	    rtnl_link_alloc_cache(NULL, AF_UNSPEC, &netns->links))
		return -EIO;
	return 0;
}

static void netns_free(struct netns *netns)
{
	if (netns->packet_fd >= 0)
		close(netns->packet_fd);
	dct_netlink_close(netns->diag);
	dct_netlink_close(netns->generic);
	dct_netlink_close(netns->raw_route);
	free(netns->uses);
	nl_cache_free(netns->links);
	nl_socket_free(netns->route);
	close(netns->fd);
	free(netns);
}

void dct_netns_free_all(struct netns **list)
{
	while (*list) {
		struct netns *netns = *list;

		*list = netns->next;
		netns_free(netns);
	}
}

/* Takes over @fd. */
static int netns_add(struct dctest *tester, struct netns **list, const char *name, int fd,
		     ino_t inode)
{
	struct netns *netns = calloc(1, sizeof(*netns));
	int err;

	if (!netns) {
		close(fd);
		return dct_no_memory(tester);
	}
	netns->fd = fd;
	netns->inode = inode;
	netns->is_own = inode == inode_of(OWN_NETNS);
	netns->packet_fd = -1;
	snprintf(netns->name, sizeof(netns->name), "%s", name);

	err = dct_netns_call(netns, netns_connect, netns);
	if (err) {
		netns_free(netns);
		if (err == -EPERM)
			return dct_fail(tester, err,
					"entering the network namespace %s needs root; use sudo",
					name);
		return dct_fail(tester, err, "cannot use the network namespace %s: %s", name,
				strerror(-err));
	}
	netns->next = *list;
	*list = netns;
	return 0;
}

int dct_netns_get(struct dctest *tester, struct netns **list, const char *name, int fd,
		  struct netns **netns)
{
	struct stat status;
	int err;

	if (fd > 0)
		name = "";
	if (name[0])
		fd = open(path_of(name).text, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
	else
		fd = fd > 0 ? fcntl(fd, F_DUPFD_CLOEXEC, 0) : open(OWN_NETNS, O_RDONLY | O_CLOEXEC);
	if (fd < 0 && errno == ENOENT && name[0])
		return dct_fail(
			tester, -ENODEV,
			"there is no network namespace %s; \"dctest ports\" lists the ports", name);
	if (fd < 0 || fstat(fd, &status))
		return dct_fail(tester, -errno, "cannot open the network namespace %s: %m", name);

	for (*netns = *list; *netns; *netns = (*netns)->next) {
		if ((*netns)->inode == status.st_ino) {
			close(fd);
			return 0;
		}
	}
	err = netns_add(tester, list, name, fd, status.st_ino);
	*netns = *list;
	return err;
}
