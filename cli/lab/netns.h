/* SPDX-License-Identifier: GPL-2.0 */
/* Network namespaces with no name, which end with their last descriptor. Errors use fail(). */
#ifndef LAB_NETNS_H
#define LAB_NETNS_H

#include "util/macros.h"

struct nl_sock;

struct netns {
	int fd;
	struct nl_sock *rtnl; /* acts inside the namespace, wherever the thread is */
};

struct sysctl {
	const char *path; /* under /proc/sys/net; skipped if the kernel lacks it */
	const char *value;
};

/*
 * Make a namespace and apply @sysctls, which ends with {}. The thread stays where it is, except
 * that a user without the privilege is first moved into a user namespace and an empty network.
 */
int netns_create(struct netns *netns, const struct sysctl *sysctls);

/* A descriptor of the namespace that a port would name as @name/IFACE. */
int netns_open_named(const char *name);

/* Call @function inside the namespace @fd. */
int netns_call(int fd, int (*function)(void *context), void *context);

/* To the namespace that the thread is in. */
int netns_apply_sysctls(const struct sysctl *sysctl);

/*
 * A detached mount, with these MOUNT_ATTR_ flags, of the sysfs of the namespace that the thread is
 * in. All such mounts share one file system, so only a mount may be read-only.
 */
int netns_mount_sysfs(unsigned int attributes);

/* Become root of a new user namespace, for good. */
int netns_enter_user_namespace(void);

/* Open the namespace that the thread is in. */
int netns_adopt_current(struct netns *netns);

/* To a file of the kernel's. Returns -errno, and records no failure. */
int write_file(const char *path, const char *fmt, ...) __printf(2, 3);

/* Close the socket and return the descriptor, which is then the caller's. */
int netns_release(struct netns *netns);
void netns_destroy(struct netns *netns);

#endif
