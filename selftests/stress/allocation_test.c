// SPDX-License-Identifier: GPL-2.0
/*
 * Fails each allocation of a trial in turn. It must end with an error or count exactly.
 *
 * runs-on: debug
 * timeout: 600
 */
#include "kmod/fixture.h"

#define FRAMES	 100
#define FAILSLAB "/sys/kernel/debug/failslab/"

static int inject_quietly(const char *kind)
{
	return sh("cd /sys/kernel/debug/%s && echo 0 >verbose && echo N >ignore-gfp-wait && %s",
		  kind, "{ test ! -e min-order || echo 0 >min-order; }");
}

static int enable_injection(void)
{
	return mount("debugfs", "/sys/kernel/debug", "debugfs", 0, NULL) ||
	       inject_quietly("failslab") || inject_quietly("fail_page_alloc");
}

/* Makes the task's allocation number @nth fail. Returns what disarm() needs. */
static int fail_nth(pid_t task, unsigned int nth)
{
	char path[64];
	int fd;

	snprintf(path, sizeof(path), "/proc/%d/fail-nth", task);
	fd = open(path, O_RDWR | O_CLOEXEC);
	dprintf(fd, "%u", nth);
	return fd;
}

/* True if the task made so many allocations. */
static bool disarm(int fd)
{
	char left = 0;
	bool reached = pread(fd, &left, 1, 0) == 1 && left == '0';

	dprintf(fd, "0");
	close(fd);
	return reached;
}

/* With every optional allocation, and the first counters that need one of their own. */
static int run_sample(struct client *client, struct dp_program *program, const int *ifindexes)
{
	program->params->log_size = program->params->stamp_log_size = 10;
	program->streams->stamp_one_in = 4;
	program->steps->gap = 0;
	return open_port(client, 0, ifindexes[0], -1) ?: open_port(client, 1, ifindexes[1], -1) ?:
		arm(client, program) ?: get_counters(client, DCT_COUNTERS_GROUPS, 1, 0, 1, NULL) ?:
		start(client) ?: finish_exactly(client, FRAMES);
}

/*
 * A large allocation that fails is tried again with vmalloc(), so to reach its error path the slab
 * allocation after it has to fail too. Returns the descriptor that takes how many do in all.
 */
static int open_failures_in_a_row(void)
{
	set_sysctl(FAILSLAB "times", 0);
	set_sysctl(FAILSLAB "task-filter", 1);
	set_sysctl(FAILSLAB "probability", 100);
	set_sysctl("/proc/self/make-it-fail", 1);
	return open(FAILSLAB "times", O_WRONLY | O_CLOEXEC);
}

TEST_F_TIMEOUT(module, any_allocation_of_a_request_may_fail, 500)
{
	const int ifindexes[] = { (int)if_nametoindex("a"), (int)if_nametoindex("b") };
	int times, err;

	ASSERT_EQ(0, enable_injection());
	times = open_failures_in_a_row();
	self->program->schedules->count = FRAMES;
	client_close(&self->client);

	for (int in_a_row = 1; in_a_row <= 2; in_a_row++) {
		unsigned int nth = 0, refused = 0;
		bool reached;

		do {
			int fd;

			ASSERT_EQ(0, client_open(&self->client));
			fd = fail_nth(getpid(), ++nth);
			dprintf(times, "%d", in_a_row);
			err = run_sample(&self->client, self->program, ifindexes);
			refused += err == -ENOMEM && explained(&self->client, err);
			client_close(&self->client);
			dprintf(times, "0");
			reached = disarm(fd);
			ASSERT_TRUE(!err || (reached && (err == -ENOMEM || err == -ENOBUFS)))
			TH_LOG("allocation %u: %d", nth, err);
		} while (reached);

		/* A session, two ports, the trial with each table, and ten parts of an armed one. */
		EXPECT_LE(4 + DCT_TABLE_COUNT + 10, refused);
		TH_LOG("%u rounds, of which the module refused %u", nth, refused);
	}
	set_sysctl(FAILSLAB "probability", 0);
	close(times);
	EXPECT_TRUE(eventually(module_is_unused()));
}

/* A frame for which there is no buffer is sent a little later. */
TEST_MODULE(any_allocation_of_a_sender_may_fail)
{
	uint64_t delayed = 0;

	ASSERT_EQ(0, enable_injection() ||
			     sh("ip link set dev a mtu 9000 && ip link set dev b mtu 9000"));
	self->program->steps->gap = 0;
	/* Buffers of more than a page are never used again. */
	self->program->sizes->length = 9000;
	for (unsigned int nth = 1; nth <= 2 * DCT_BATCH_MAX + 2; nth++) {
		struct dct_lane_counts counts = {};
		int fd;

		self->program->schedules->count = FRAMES;
		ASSERT_EQ(0, arm(&self->client, self->program));
		fd = fail_nth(find_sender(), nth);
		ASSERT_EQ(0, start(&self->client) ?: finish_exactly(&self->client, FRAMES));
		close(fd);
		ASSERT_EQ(0, get_counters(&self->client, DCT_COUNTERS_LANE, 0, 0, 1, &counts));
		delayed += counts.blocked;
	}
	/* The rest were the debugging tools' own, which have reserves. */
	EXPECT_LE(DCT_BATCH_MAX / 4, delayed);
}

TEST_HARNESS_MAIN
