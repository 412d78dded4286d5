// SPDX-License-Identifier: GPL-2.0
#include <dirent.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

#include "http/monitor.h"
#include "http/task.h"
#include "util/alloc.h"
#include "util/clock.h"
#include "util/error.h"

#define EXHAUSTED_PERCENT 90
#define BLOCKED_PERCENT	  50
#define THRASHING_PER_S	  100

/* Words of /proc/PID/stat, from the one after the name. */
enum {
	STAT_PARENT = 1,
	STAT_MAJOR_FAULTS = 9,
	STAT_USER_TICKS = 11,
	STAT_SYSTEM_TICKS = 12,
	STAT_RESIDENT_PAGES = 21,
	STAT_DISK_TICKS = 39,
};

struct thread_sample {
	pid_t id;
	double cpu_ns, queued_ns, disk_ns;
	bool blocked;
};

struct numbers {
	int *items;
	size_t count;
};

static void numbers_add(struct numbers *numbers, int number)
{
	numbers->items = xreallocarray(numbers->items, numbers->count + 1, sizeof(int));
	numbers->items[numbers->count++] = number;
}

/* The entries with numbers for names. Takes over @path. */
static struct numbers list_folder(char *path)
{
	struct numbers numbers = {};
	DIR *folder = opendir(path);
	const struct dirent *entry;

	free(path);
	while (folder && (entry = readdir(folder)))
		if (*entry->d_name >= '0' && *entry->d_name <= '9')
			numbers_add(&numbers, (int)proc_number(entry->d_name, 0));
	if (folder)
		closedir(folder);
	return numbers;
}

/* A name may hold anything, brackets included. */
static const char *after_name(const char *stat)
{
	const char *end = strrchr(stat, ')');

	return end && end[1] ? end + 2 : "";
}

static void add_thread(struct sample *sample, pid_t process, pid_t id)
{
	double tick_ns = 1e9 / (double)sysconf(_SC_CLK_TCK);
	const char *stat;
	char text[1024];

	if (!proc_read(text, sizeof(text), "/proc/%d/task/%d/stat", process, id))
		return;
	stat = after_name(text);
	sample->threads = xreallocarray(sample->threads, sample->thread_count + 1,
					sizeof(*sample->threads));
	sample->threads[sample->thread_count++] = (struct thread_sample){
		.id = id,
		.cpu_ns = tick_ns * (double)(proc_number(stat, STAT_USER_TICKS) +
					     proc_number(stat, STAT_SYSTEM_TICKS)),
		.queued_ns = (double)task_queued_ns(process, id),
		.disk_ns = tick_ns * (double)proc_number(stat, STAT_DISK_TICKS),
		.blocked = *stat == 'D',
	};
}

static void add_process(struct sample *sample, pid_t process)
{
	struct numbers threads = list_folder(xasprintf("/proc/%d/task", process));
	struct numbers files = list_folder(xasprintf("/proc/%d/fd", process));
	struct rlimit limit;
	char text[1024];

	proc_read(text, sizeof(text), "/proc/%d/stat", process);
	sample->major_faults += proc_number(after_name(text), STAT_MAJOR_FAULTS);
	sample->resident_bytes += proc_number(after_name(text), STAT_RESIDENT_PAGES) *
				  getpagesize();
	if (files.count && !prlimit(process, RLIMIT_NOFILE, NULL, &limit))
		sample->files_percent = fmax(sample->files_percent,
					     100 * (double)files.count / (double)limit.rlim_cur);
	for (size_t i = 0; i < threads.count; i++)
		add_thread(sample, process, threads.items[i]);
	free(threads.items);
	free(files.items);
}

int monitor_sample(struct sample *sample, pid_t process)
{
	struct numbers all = list_folder(xstrdup("/proc")), parents = {}, family = {};

	*sample = (struct sample){ .time_ns = monotonic_ns(),
				   .cpus = task_cpu_count(process),
				   .files_percent = NAN };
	for (size_t i = 0; i < all.count; i++) {
		char text[1024];

		proc_read(text, sizeof(text), "/proc/%d/stat", all.items[i]);
		numbers_add(&parents, (int)proc_number(after_name(text), STAT_PARENT));
	}
	numbers_add(&family, process);
	for (size_t member = 0; member < family.count && member <= all.count; member++) {
		add_process(sample, family.items[member]);
		for (size_t i = 0; i < all.count; i++)
			if (parents.items[i] == family.items[member] && all.items[i] != getpid())
				numbers_add(&family, all.items[i]);
	}
	free(all.items);
	free(parents.items);
	free(family.items);
	if (!sample->thread_count)
		return fail(EXIT_USAGE, "--monitor: there is no process %d; give the server's",
			    process);
	return 0;
}

void monitor_release(struct sample *sample)
{
	free(sample->threads);
	*sample = (struct sample){};
}

static struct thread_sample find_thread(const struct sample *sample, pid_t id)
{
	for (size_t i = 0; i < sample->thread_count; i++)
		if (sample->threads[i].id == id)
			return sample->threads[i];
	return (struct thread_sample){};
}

struct usage monitor_usage(const struct sample *before, const struct sample *after)
{
	double elapsed_ns = (double)(after->time_ns - before->time_ns), blocked = 0;
	struct usage usage = {
		.files_percent = after->files_percent,
		.resident_bytes = after->resident_bytes,
		.faults_per_s = 1e9 * ((double)after->major_faults - (double)before->major_faults) /
				elapsed_ns,
	};

	for (size_t i = 0; i < after->thread_count; i++) {
		const struct thread_sample *now = &after->threads[i];
		struct thread_sample then = find_thread(before, now->id);
		double cpu = 100 * (now->cpu_ns - then.cpu_ns) / elapsed_ns;
		double demand = cpu + 100 * (now->queued_ns - then.queued_ns) / elapsed_ns;

		usage.cpu_percent += cpu;
		usage.demand_percent += demand / after->cpus;
		usage.thread_percent = fmax(usage.thread_percent, demand);
		usage.disk_percent = fmax(usage.disk_percent,
					  100 * (now->disk_ns - then.disk_ns) / elapsed_ns);
		blocked += now->blocked && then.blocked;
	}
	usage.disk_percent = fmax(usage.disk_percent, 100 * blocked / (double)after->thread_count);
	return usage;
}

const char *usage_exhausted(const struct usage *usage)
{
	if (usage->files_percent >= EXHAUSTED_PERCENT)
		return "open-files";
	if (usage->faults_per_s >= THRASHING_PER_S)
		return "memory";
	if (usage->demand_percent >= EXHAUSTED_PERCENT)
		return "cpu";
	if (usage->thread_percent >= EXHAUSTED_PERCENT)
		return "one-thread";
	return usage->disk_percent >= BLOCKED_PERCENT ? "disk" : "none";
}

const struct column usage_columns[] = {
	COLUMN("server_cpu_percent", "Server CPU", UNIT_PERCENT, COLUMN_SHOW_IF_SET),
	COLUMN("server_thread_percent", "Busiest thread", UNIT_PERCENT, 0),
	COLUMN("server_files_percent", "Server files", UNIT_PERCENT, 0),
	COLUMN("server_resident_bytes", "Server memory", UNIT_BYTES, 0),
	COLUMN("exhausted", "Exhausted", UNIT_TEXT, COLUMN_SHOW_IF_SET),
	{}
};

void usage_report(const struct usage *usage, struct row *row)
{
	row_set_double(row, "server_cpu_percent", usage->cpu_percent);
	row_set_double(row, "server_thread_percent", usage->thread_percent);
	row_set_double(row, "server_files_percent", usage->files_percent);
	row_set_u64(row, "server_resident_bytes", usage->resident_bytes);
	row_set_text(row, "exhausted", usage_exhausted(usage));
}
