// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <fcntl.h>
#include <netlink/netlink.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mount.h>
#include <unistd.h>

#include "lab/netns.h"
#include "util/alloc.h"
#include "util/error.h"

int write_file(const char *path, const char *fmt, ...)
{
	int fd = open(path, O_WRONLY | O_CLOEXEC);
	va_list args;
	int err;

	if (fd < 0)
		return -errno;
	va_start(args, fmt);
	err = vdprintf(fd, fmt, args) < 0 ? -errno : 0;
	va_end(args);
	close(fd);
	return err;
}

/* With a network of its own: the thread could not return to the machine's after leaving it. */
int netns_enter_user_namespace(void)
{
	unsigned int uid = geteuid(), gid = getegid();
	int err;

	if (unshare(CLONE_NEWUSER | CLONE_NEWNET))
		err = -errno;
	else
		err = write_file("/proc/self/setgroups", "deny")	      ?:
			      write_file("/proc/self/uid_map", "0 %u 1", uid) ?:
			      write_file("/proc/self/gid_map", "0 %u 1", gid);
	if (err)
		return fail(EXIT_UNMEASURED,
			    "cannot make a user namespace (%s); allow them, or run as root",
			    err == -ENOSPC ? "their limit is reached" : strerror(-err));
	return 0;
}

static int open_current(void)
{
	int fd = open("/proc/thread-self/ns/net", O_RDONLY | O_CLOEXEC);

	if (fd < 0)
		return fail(EXIT_UNMEASURED, "cannot open the network namespace: %s; mount /proc",
			    strerror(errno));
	return fd;
}

static int refuse_unshare(int cause)
{
	const char *remedy = "the kernel needs CONFIG_NET_NS";

	if (cause == EPERM)
		remedy = "root needs CAP_SYS_ADMIN and CAP_NET_ADMIN, so grant both";
	else if (cause == ENOSPC)
		remedy = "raise the sysctl user.max_net_namespaces";
	return fail(EXIT_UNMEASURED, "cannot make a network namespace: %s; %s", strerror(cause),
		    remedy);
}

/* Returns a descriptor for the way back. */
static int enter_new(void)
{
	int home = open_current();
	int cause;

	if (home < 0 || !unshare(CLONE_NEWNET))
		return home;
	cause = errno;
	close(home);

	/* Never as root, whose trials the module would then refuse. */
	if (cause == EPERM && geteuid())
		return netns_enter_user_namespace() ?: enter_new();
	return refuse_unshare(cause);
}

int netns_apply_sysctls(const struct sysctl *sysctl)
{
	for (; sysctl->path; sysctl++) {
		char *path = xasprintf("/proc/sys/net/%s", sysctl->path);
		int err = write_file(path, "%s", sysctl->value);

		free(path);
		if (err && err != -ENOENT)
			return fail(EXIT_UNMEASURED,
				    "cannot set net/%s: %s; /proc/sys must be writable",
				    sysctl->path, strerror(-err));
	}
	return 0;
}

int netns_mount_sysfs(unsigned int attributes)
{
	int setup = fsopen("sysfs", FSOPEN_CLOEXEC), fd = -1;

	if (setup >= 0 && !fsconfig(setup, FSCONFIG_CMD_CREATE, NULL, NULL, 0))
		fd = fsmount(setup, FSMOUNT_CLOEXEC, attributes);
	if (fd < 0)
		fd = fail(EXIT_UNMEASURED, "cannot mount sysfs: %s; run as root", strerror(errno));
	if (setup >= 0)
		close(setup);
	return fd;
}

int netns_adopt_current(struct netns *netns)
{
	int err;

	netns->fd = open_current();
	if (netns->fd < 0)
		return netns->fd;
	netns->rtnl = must_alloc(nl_socket_alloc());
	err = nl_connect(netns->rtnl, NETLINK_ROUTE);
	if (err)
		return fail(EXIT_UNMEASURED, "cannot open a netlink socket: %s", nl_geterror(err));
	return 0;
}

static int go_home(int home)
{
	int err = 0;

	/* Root of a user namespace may make a network, yet not return to one that it inherited. */
	if (setns(home, CLONE_NEWNET) && errno != EPERM)
		err = fail(EXIT_UNMEASURED, "cannot leave a network namespace: %s",
			   strerror(errno));
	close(home);
	return err;
}

int netns_open_named(const char *name)
{
	char *path = xasprintf("/run/netns/%s", name);
	int fd = strchr(name, '/') || *name == '.' ? -1 : open(path, O_RDONLY | O_CLOEXEC);

	free(path);
	if (fd < 0)
		return fail(
			EXIT_USAGE,
			"no network namespace '%s', and no such lab host; see 'ip netns' and 'dctest lab list'",
			name);
	return fd;
}

int netns_call(int fd, int (*function)(void *context), void *context)
{
	int home = open_current(), err;

	if (home < 0)
		return home;
	if (setns(fd, CLONE_NEWNET))
		err = fail(EXIT_UNMEASURED, "cannot enter a network namespace: %s",
			   strerror(errno));
	else
		err = function(context);
	return go_home(home) ?: err;
}

int netns_create(struct netns *netns, const struct sysctl *sysctls)
{
	int home, err;

	*netns = (struct netns){ .fd = -1 };
	home = enter_new();
	if (home < 0)
		return home;

	err = netns_apply_sysctls(sysctls) ?: netns_adopt_current(netns);
	err = go_home(home) ?: err;
	if (err)
		netns_destroy(netns);
	return err;
}

int netns_release(struct netns *netns)
{
	int fd = netns->fd;

	nl_socket_free(netns->rtnl);
	*netns = (struct netns){ .fd = -1 };
	return fd;
}

void netns_destroy(struct netns *netns)
{
	int fd = netns_release(netns);

	if (fd >= 0)
		close(fd);
}
