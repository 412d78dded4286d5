// SPDX-License-Identifier: GPL-2.0
/* A host's CPU and memory limits, with either version of control groups. */
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "lab/host.h"
#include "util/error.h"
#include "util/text.h"

#define TOP	  "/sys/fs/cgroup"
#define PERIOD_US 100000

static bool has_word(const char *list, const char *word)
{
	for (size_t length; *list; list += length + !!list[length]) {
		length = strcspn(list, ", \n");
		if (length == strlen(word) && !strncmp(list, word, length))
			return true;
	}
	return false;
}

/* The keeper's own group. @unified stays true unless the controller has a hierarchy to itself. */
static char *own_group(const char *controller, bool *unified)
{
	FILE *file = fopen("/proc/self/cgroup", "re");
	char *line = NULL, *found = NULL;
	size_t size;

	while (file && *unified && getline(&line, &size, file) > 0) {
		char *path = text_trim(line), *controllers;

		strsep(&path, ":");
		controllers = strsep(&path, ":");
		if (!path || (*controllers && !has_word(controllers, controller)))
			continue;
		*unified = !*controllers;
		free(found);
		found = xasprintf(TOP "%s%s%s", *unified ? "" : "/", controllers, path);
	}
	free(line);
	if (file)
		fclose(file);
	return found ?: xstrdup(TOP);
}

static bool hands_down(const char *group, const char *controller)
{
	char *path = xasprintf("%s/cgroup.subtree_control", group), line[256];
	FILE *file = fopen(path, "re");
	bool found = file && fgets(line, sizeof(line), file) && has_word(line, controller);

	if (file)
		fclose(file);
	free(path);
	return found;
}

/* In version 2 a group with processes cannot limit others, so the nearest above it serves. */
static int make_group(const struct lab_node *node, const char *controller, char **group,
		      bool *unified)
{
	char *parent = own_group(controller, unified);
	int err;

	while (*unified && strlen(parent) > strlen(TOP) && !hands_down(parent, controller))
		*strrchr(parent, '/') = '\0';
	*group = xasprintf("%s/dctest-%s-XXXXXX", parent, node->name);
	err = mkdtemp(*group) ? 0 : -errno;
	if (err) {
		free(*group);
		*group = NULL;
	}
	free(parent);
	return err;
}

static int set_value(const char *group, const char *key, uint64_t value)
{
	char *path = xasprintf("%s/%s", group, key);
	int err = write_file(path, "%llu", (unsigned long long)value);

	free(path);
	return err;
}

static int set_memory(const char *group, bool unified, uint64_t bytes)
{
	int err = set_value(group, unified ? "memory.max" : "memory.limit_in_bytes", bytes);

	/* Only a kernel that counts swap has these. */
	set_value(group, unified ? "memory.swap.max" : "memory.memsw.limit_in_bytes",
		  unified ? 0 : bytes);
	return err;
}

static int set_cpus(const char *group, bool unified, double cpus)
{
	return set_value(group, unified ? "cpu.max" : "cpu.cfs_quota_us",
			 (uint64_t)(cpus * PERIOD_US));
}

int cgroup_create(const struct lab_node *node, struct lab_host *host)
{
	char **memory = &host->cgroups[0], **cpu = &host->cgroups[1];
	bool memory_unified = true, cpu_unified = true;
	int err = 0;

	if (node->memory_bytes)
		err = make_group(node, "memory", memory, &memory_unified)
			      ?: set_memory(*memory, memory_unified, node->memory_bytes);
	if (!err && node->cpus) {
		/* A process is in one group of a hierarchy. */
		if (*memory && memory_unified)
			cpu = memory;
		else
			err = make_group(node, "cpu", cpu, &cpu_unified);
		err = err ?: set_cpus(*cpu, cpu_unified, node->cpus);
	}
	if (err)
		return fail(
			EXIT_UNMEASURED,
			"cannot limit %s: no control group in " TOP
			" can be set up (%s); run as root or under 'systemd-run --user --scope -p Delegate=yes', or remove 'cpus' and 'memory'",
			node->name, strerror(-err));
	return 0;
}

int cgroup_join(const struct lab_host *host)
{
	int err = 0;

	for (int i = 0; !err && i < CGROUPS_MAX; i++)
		err = host->cgroups[i] ? set_value(host->cgroups[i], "cgroup.procs", 0) : 0;
	return err ? fail(EXIT_UNMEASURED, "cannot apply the host's limits: %s", strerror(-err))
		   : 0;
}

/* The processes that waited for the host's commands may take a moment to follow them. */
void cgroup_remove(struct lab_host *host)
{
	for (int i = 0; i < CGROUPS_MAX; i++) {
		for (int tries = 2000;
		     host->cgroups[i] && rmdir(host->cgroups[i]) && errno == EBUSY && tries;
		     tries--)
			usleep(1000);
		free(host->cgroups[i]);
	}
}
