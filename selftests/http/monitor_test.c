// SPDX-License-Identifier: GPL-2.0
/* What "capacity --monitor" says of processes that each run out of one thing. */
#include <fcntl.h>
#include <linux/magic.h>
#include <sched.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/vfs.h>

#include "http/monitor.h"
#include "kselftest_harness.h"
#include "util/macros.h"

#define WINDOW_US 400000
/* A stall of the machine spoils a window. */
#define WINDOWS 40

FIXTURE(server)
{
	pid_t process;
	struct usage usage;
};

FIXTURE_SETUP(server)
{
	self->process = 0;
}

FIXTURE_TEARDOWN(server)
{
	if (self->process > 0) {
		kill(self->process, SIGKILL);
		waitpid(self->process, NULL, 0);
	}
}

/* Returns what was found exhausted: @expected as soon as it is, or else the last finding. */
static const char *watch(FIXTURE_DATA(server) * self, void (*work)(void), const char *expected)
{
	const char *found = "";

	self->process = fork();
	if (!self->process) {
		prctl(PR_SET_PDEATHSIG, SIGKILL);
		work();
		_exit(1);
	}
	for (int i = 0; i < WINDOWS && strcmp(found, expected); i++) {
		struct sample before, after;

		monitor_sample(&before, self->process);
		usleep(WINDOW_US);
		monitor_sample(&after, self->process);
		self->usage = monitor_usage(&before, &after);
		found = usage_exhausted(&self->usage);
		monitor_release(&before);
		monitor_release(&after);
	}
	return found;
}

static void idle(void)
{
	pause();
}

static void spin(void)
{
	for (;;)
		getppid();
}

static void spin_on_one_cpu(void)
{
	cpu_set_t one = {};

	CPU_SET(sched_getcpu(), &one);
	sched_setaffinity(0, sizeof(one), &one);
	spin();
}

/* The build folder, where the suite runs, is on a disk. */
static void thrash(void)
{
	int fd = open(".", O_TMPFILE | O_RDWR, 0600);
	char *page = mmap(NULL, 1, PROT_READ, MAP_SHARED, fd, 0);

	if (write(fd, "x", 1) != 1 || fsync(fd) || page == MAP_FAILED)
		return;
	while (__atomic_load_n(page, __ATOMIC_RELAXED)) {
		madvise(page, 1, MADV_DONTNEED);
		posix_fadvise(fd, 0, 0, POSIX_FADV_DONTNEED);
	}
}

static int outlive_nobody(void *unused)
{
	prctl(PR_SET_PDEATHSIG, SIGKILL);
	return pause();
}

/* Waiting for such a child is the state of waiting for a disk, and lasts as long as is wanted. */
static void block(void)
{
	static char stack[1 << 16] __attribute__((__aligned__(16)));

	clone(outlive_nobody, stack + sizeof(stack), CLONE_VFORK, NULL);
}

TEST_F(server, idle_lacks_nothing)
{
	EXPECT_STREQ("none", watch(self, idle, "none"));
	EXPECT_TRUE(self->usage.cpu_percent < 50 && self->usage.resident_bytes > 0);
}

TEST_F(server, all_its_cpus_are_busy)
{
	EXPECT_STREQ("cpu", watch(self, spin_on_one_cpu, "cpu"));
	EXPECT_TRUE(self->usage.cpu_percent < 110);
}

TEST_F(server, one_thread_is_busy)
{
	cpu_set_t cpus;

	if (sched_getaffinity(0, sizeof(cpus), &cpus) || CPU_COUNT(&cpus) < 2)
		SKIP(return, "needs two CPUs");
	EXPECT_STREQ("one-thread", watch(self, spin, "one-thread"));
}

TEST_F(server, its_pages_are_read_again_and_again)
{
	struct statfs folder;

	if (statfs(".", &folder) || folder.f_type == TMPFS_MAGIC)
		SKIP(return, "the build folder is in memory");
	EXPECT_STREQ("memory", watch(self, thrash, "memory"));
}

TEST_F(server, half_its_threads_are_blocked)
{
	EXPECT_STREQ("disk", watch(self, block, "disk"));
}

TEST(thresholds_and_their_order)
{
	static const struct {
		struct usage usage;
		const char *found;
	} cases[] = {
		{ { .files_percent = 89,
		    .faults_per_s = 99,
		    .demand_percent = 89,
		    .thread_percent = 89,
		    .disk_percent = 49 },
		  "none" },
		{ { .disk_percent = 50 }, "disk" },
		{ { .thread_percent = 90, .disk_percent = 100 }, "one-thread" },
		{ { .demand_percent = 90, .thread_percent = 100 }, "cpu" },
		{ { .faults_per_s = 100, .demand_percent = 100 }, "memory" },
		{ { .files_percent = 90, .faults_per_s = 1000 }, "open-files" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++)
		EXPECT_STREQ(cases[i].found, usage_exhausted(&cases[i].usage));
}

TEST_HARNESS_MAIN
