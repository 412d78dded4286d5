// SPDX-License-Identifier: GPL-2.0
/* The kernel's counters behind each monitor, from either version of control groups. */
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "http/task.h"
#include "plan/monitor.h"
#include "util/error.h"
#include "util/text.h"

#define CGROUP_TOP	 "/sys/fs/cgroup"
#define PERCENT_S_PER_NS (100.0 / NSEC_PER_SEC)

/* Words of the first line of /proc/stat. */
enum {
	CPU_USER = 1,
	CPU_NICE,
	CPU_SYSTEM,
	CPU_IRQ = 6,
	CPU_SOFTIRQ,
	CPU_STEAL,
};

/* Words of a line of /proc/net/dev, after the name. */
enum {
	DEV_BYTES,
	DEV_PACKETS,
	DEV_DROPPED = 3,
	DEV_TX = 8,
};

/* The number after @key at the start of a line; with "" the first in the file. NaN without. */
static double read_value(const char *folder, const char *file, const char *key)
{
	char text[4096];

	if (!folder || !proc_read(text, sizeof(text), "%s/%s", folder, file))
		return NAN;
	for (char *rest = text, *line; (line = strsep(&rest, "\n"));) {
		if (!strncmp(line, key, strlen(key)))
			return strtod(line + strlen(key), NULL);
	}
	return NAN;
}

static void read_words(const char *line, double *words, size_t count)
{
	char *end;

	for (size_t i = 0; i < count; i++, line = end)
		words[i] = strtod(line, &end);
}

int watch_host(struct watch *watch, double *values)
{
	double scale = 100.0 / (double)(sysconf(_SC_CLK_TCK) * sysconf(_SC_NPROCESSORS_ONLN));
	double ticks[CPU_STEAL + 1];
	char text[256];

	if (!proc_read(text, sizeof(text), "/proc/stat"))
		return fail(EXIT_UNMEASURED, "cannot read /proc/stat");
	read_words(text + strlen("cpu"), ticks + CPU_USER, CPU_STEAL);
	/* Held against a finer clock, whole ticks could come to over 100%. */
	watch->counted_s = 0;
	for (int word = CPU_USER; word <= CPU_STEAL; word++)
		watch->counted_s += scale * ticks[word] / 100;
	values[0] = scale * (ticks[CPU_USER] + ticks[CPU_NICE] + ticks[CPU_SYSTEM] +
			     ticks[CPU_IRQ] + ticks[CPU_SOFTIRQ]);
	values[1] = scale * ticks[CPU_SOFTIRQ];
	values[2] = scale * ticks[CPU_STEAL];
	values[3] = 1024 * (read_value("/proc", "meminfo", "MemTotal:") -
			    read_value("/proc", "meminfo", "MemAvailable:"));
	return 0;
}

int watch_process(struct watch *watch, double *values)
{
	const struct monitor_options *options = watch->options;
	struct process_totals totals = watch_processes(watch, true);

	if (!totals.any_alive && options->name)
		return fail(EXIT_UNMEASURED, "no process is called '%s'", options->name);
	if (!totals.any_alive)
		return fail(EXIT_UNMEASURED, "there is no process %u", options->pid);
	values[0] = PERCENT_S_PER_NS * watch->cpu_ns;
	values[1] = totals.resident_bytes;
	values[2] = totals.threads;
	return 0;
}

/* The folder of the group @path that has @file, in version 2 or in @controller's own hierarchy. */
static char *find_group(const char *path, const char *controller, const char *file)
{
	for (const char *const *top = STRINGS(controller, ""); *top; top++) {
		char *folder = xasprintf(CGROUP_TOP "/%s/%s", *top, path);

		if (!isnan(read_value(folder, file, "")))
			return folder;
		free(folder);
	}
	return NULL;
}

static void look_in(struct watch *watch, const char *path)
{
	watch->cpu_group = watch->cpu_group ?: find_group(path, "cpu", "cpu.stat");
	watch->memory_group = watch->memory_group ?: find_group(path, "memory", "memory.current");
	watch->memory_group = watch->memory_group
				      ?: find_group(path, "memory", "memory.usage_in_bytes");
}

/* A node has groups only if it has limits, and they show only once something runs in them. */
static void find_node_groups(struct watch *watch)
{
	char *stem = xasprintf("/dctest-%s-", watch->options->node), text[4096];

	for (size_t i = 0; i < watch->processes.count && !watch->cpu_group && !watch->memory_group;
	     i++) {
		proc_read(text, sizeof(text), "/proc/%d/cgroup", watch->processes.items[i].id);
		for (char *rest = text, *line; (line = strsep(&rest, "\n"));) {
			const char *path = strchr(line, '/');

			if (path && !strncasecmp(strrchr(path, '/'), stem, strlen(stem)))
				look_in(watch, path);
		}
	}
	free(stem);
}

static double group_cpu_ns(const struct watch *watch)
{
	char *folder = xasprintf(CGROUP_TOP "/cpuacct/%s", watch->options->name);
	double cpu_ns =
		fmax(read_value(folder, "cpuacct.usage", ""),
		     NSEC_PER_USEC * read_value(watch->cpu_group, "cpu.stat", "usage_usec "));

	free(folder);
	return cpu_ns;
}

int watch_cgroup(struct watch *watch, double *values)
{
	const char *path = watch->options->name;

	if (path) {
		look_in(watch, path);
		watch->cpu_ns = group_cpu_ns(watch);
	} else {
		watch_processes(watch, false);
		find_node_groups(watch);
	}
	values[0] = PERCENT_S_PER_NS * watch->cpu_ns;
	values[1] =
		PERCENT_S_PER_NS *
		fmax(read_value(watch->cpu_group, "cpu.stat", "throttled_time "),
		     NSEC_PER_USEC * read_value(watch->cpu_group, "cpu.stat", "throttled_usec "));
	values[2] = fmax(read_value(watch->memory_group, "memory.current", ""),
			 read_value(watch->memory_group, "memory.usage_in_bytes", ""));
	if (path && isnan(values[0]) && isnan(values[1]) && isnan(values[2]))
		return fail(EXIT_UNMEASURED, "there is no control group '%s' in " CGROUP_TOP, path);
	if (!path && !watch->processes.count)
		return fail(EXIT_UNMEASURED, "%s has gone", watch->options->node);
	return 0;
}

/* A node's oldest process is its first, which lasts as long as the node. */
static FILE *open_devices(struct watch *watch)
{
	const struct process *oldest = NULL;
	FILE *file;
	char *path;

	if (watch->netns >= 0 && !watch->processes.count)
		watch_processes(watch, false);
	for (size_t i = 0; i < watch->processes.count; i++) {
		if (!oldest || watch->processes.items[i].born < oldest->born)
			oldest = &watch->processes.items[i];
	}
	if (watch->netns >= 0 && !oldest)
		return NULL;
	path = xasprintf("/proc/%d/net/dev", oldest ? oldest->id : getpid());
	file = fopen(path, "re");
	free(path);
	return file;
}

int watch_interface(struct watch *watch, double *values)
{
	FILE *file = open_devices(watch);
	double words[2 * DEV_TX];
	char line[512];
	bool found = false;

	while (file && !found && fgets(line, sizeof(line), file)) {
		char *rest = line, *name = text_trim(strsep(&rest, ":"));

		found = rest && !strcmp(name, watch->options->name);
		if (found)
			read_words(rest, words, ARRAY_SIZE(words));
	}
	if (file)
		fclose(file);
	if (!found)
		return fail(EXIT_UNMEASURED, "there is no interface '%s'", watch->options->name);
	for (const double *side = words; side <= words + DEV_TX; side += DEV_TX) {
		*values++ = side[DEV_PACKETS];
		*values++ = 8 * side[DEV_BYTES];
		*values++ = side[DEV_DROPPED];
	}
	return 0;
}
