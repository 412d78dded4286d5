/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What programs on a node see: processes, a name and files of their own. These run in the lab's
 * keeper. Errors go through fail().
 */
#ifndef LAB_HOST_H
#define LAB_HOST_H

#include "lab/lab.h"

/* The keeper mounts its own files here, where they hide nothing that a lab could need. */
#define STAGE	    "/proc/fs"
#define LAB_SOCKET  "/dev/dctest-lab" /* as hosts see it */
#define CGROUPS_MAX 2

struct lab_host {
	int pidfd; /* of its first process, with which all others end */
	void *stack;
	char *cgroups[CGROUPS_MAX];
};

struct job {
	char *const *argv;
	char *const *environment;
	const char *folder;
	const int *streams; /* input, output and error */
	bool terminal;
};

int hosts_prepare(void);
int host_start(struct lab_node *node);

/* In two steps, so that many hosts end at once. */
void host_kill(struct lab_host *host);
void host_free(struct lab_host *host);

/*
 * Starts @job and returns at once. Its exit status is the answer on @connection, which the caller
 * closes; when the other end hangs up first, the job is killed.
 */
int host_spawn(const struct lab_node *node, const struct job *job, int connection);

/* Once, in a private mount namespace. */
int root_prepare(void);
int root_write_hosts(const struct lab *lab);
/* In the host's first process. */
int root_enter(const struct lab_node *node);

int cgroup_create(const struct lab_node *node, struct lab_host *host);
int cgroup_join(const struct lab_host *host);
void cgroup_remove(struct lab_host *host);

#endif
