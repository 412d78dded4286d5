// SPDX-License-Identifier: GPL-2.0
/* The CPU time of a set of processes that come and go. */
#include <dirent.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "http/task.h"
#include "plan/monitor.h"

#define NAME_BYTES 15 /* that the kernel keeps */

/* Words of /proc/PID/stat, from the one after the name. */
enum {
	STAT_PARENT = 1,
	STAT_REAPED_USER_TICKS = 13,
	STAT_REAPED_SYSTEM_TICKS = 14,
	STAT_THREADS = 17,
	STAT_START = 19,
	STAT_RESIDENT_PAGES = 21,
};

struct candidate {
	struct process process;
	double resident_bytes, threads;
	bool is_zombie;
};

struct candidates {
	struct candidate *items;
	size_t count;
};

static bool is_in(pid_t id, const struct stat *netns)
{
	char path[sizeof("/proc//ns/net") + 16];
	struct stat own;

	snprintf(path, sizeof(path), "/proc/%d/ns/net", id);
	return !stat(path, &own) && own.st_ino == netns->st_ino && own.st_dev == netns->st_dev;
}

static void add_candidate(struct candidates *all, pid_t id, const char *wanted_name)
{
	char text[1024], *name, *rest;

	proc_read(text, sizeof(text), "/proc/%d/stat", id);
	name = strchr(text, '(');
	rest = strrchr(text, ')');
	if (!name || !rest || !rest[1])
		return;
	*rest = '\0';
	rest += 2;
	list_push(*all,
		  (struct candidate){
			  .process = { .id = id,
				       .parent = (pid_t)proc_number(rest, STAT_PARENT),
				       .born = proc_number(rest, STAT_START),
				       .reaped_ns =
					       (double)(proc_number(rest, STAT_REAPED_USER_TICKS) +
							proc_number(rest,
								    STAT_REAPED_SYSTEM_TICKS)) *
					       NSEC_PER_SEC / (double)sysconf(_SC_CLK_TCK),
				       .chosen = wanted_name &&
						 !strncmp(name + 1, wanted_name, NAME_BYTES) },
			  .resident_bytes = (double)proc_number(rest, STAT_RESIDENT_PAGES) *
					    getpagesize(),
			  .threads = (double)proc_number(rest, STAT_THREADS),
			  .is_zombie = *rest == 'Z' });
}

/* In the order of their numbers, as /proc lists them. */
static struct candidates list_candidates(const struct watch *watch, const char *name)
{
	DIR *folder = opendir("/proc");
	struct candidates all = {};
	const struct dirent *entry;
	struct stat netns = {};

	if (watch->netns >= 0)
		fstat(watch->netns, &netns);
	while (folder && (entry = readdir(folder))) {
		pid_t id = (pid_t)strtol(entry->d_name, NULL, 10);

		if (id > 0 && id != getpid() && (watch->netns < 0 || is_in(id, &netns)))
			add_candidate(&all, id, name);
	}
	if (folder)
		closedir(folder);
	return all;
}

/* Both a process and a candidate begin with their number. */
static int compare_ids(const void *a, const void *b)
{
	return *(const pid_t *)a - *(const pid_t *)b;
}

static void choose_descendants(struct candidates *all)
{
	for (bool grew = true; grew;) {
		grew = false;
		for (size_t i = 0; i < all->count; i++) {
			struct process *process = &all->items[i].process;
			const struct candidate *parent = bsearch(&process->parent, all->items,
								 all->count, sizeof(*parent),
								 compare_ids);

			if (!process->chosen && parent && parent->process.chosen)
				grew = process->chosen = true;
		}
	}
}

/* To the nanosecond, where /proc has ticks. */
static bool read_cpu(struct process *process)
{
	struct timespec time;
	clockid_t clock;

	if (clock_getcpuclockid(process->id, &clock) || clock_gettime(clock, &time))
		return false;
	process->cpu_ns = (double)time.tv_sec * NSEC_PER_SEC + (double)time.tv_nsec;
	return true;
}

/* A parent is credited with all the time of a child that ends, of which part was counted before. */
static double cpu_since(struct process_list *before, const struct process_list *now)
{
	double own_ns = 0, reaped_ns = 0;

	for (size_t i = 0; i < now->count; i++) {
		const struct process *process = &now->items[i];
		struct process *was = before->count ? bsearch(process, before->items, before->count,
							      sizeof(*was), compare_ids)
						    : NULL;

		own_ns += process->cpu_ns;
		reaped_ns += process->reaped_ns;
		if (was && was->born == process->born) {
			own_ns -= was->cpu_ns;
			reaped_ns -= was->reaped_ns;
			was->chosen = false;
		}
	}
	for (size_t i = 0; i < before->count; i++) {
		if (before->items[i].chosen)
			reaped_ns -= before->items[i].cpu_ns + before->items[i].reaped_ns;
	}
	return own_ns + fmax(reaped_ns, 0);
}

struct process_totals watch_processes(struct watch *watch, bool by_name)
{
	const struct monitor_options *options = watch->options;
	struct candidates all = list_candidates(watch, by_name ? options->name : NULL);
	struct process_totals totals = {};
	struct process_list chosen = {};

	for (size_t i = 0; i < all.count; i++)
		all.items[i].process.chosen |= !by_name ||
					       all.items[i].process.id == (pid_t)options->pid;
	choose_descendants(&all);
	for (size_t i = 0; i < all.count; i++) {
		struct process *process = &all.items[i].process;

		if (!process->chosen || !read_cpu(process))
			continue;
		list_push(chosen, *process);
		/* Other threads may outlive the first. */
		if (all.items[i].is_zombie && all.items[i].threads <= 1)
			continue;
		totals.any_alive = true;
		totals.resident_bytes += all.items[i].resident_bytes;
		totals.threads += all.items[i].threads;
	}
	watch->cpu_ns += cpu_since(&watch->processes, &chosen);
	free(watch->processes.items);
	watch->processes = chosen;
	free(all.items);
	return totals;
}
