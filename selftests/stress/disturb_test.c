// SPDX-License-Identifier: GPL-2.0
/*
 * Trials that something disturbs. In every other round the disturbance comes at a seeded moment,
 * and the trial must fail or count exactly. In the rest it comes while frames flow, and the trial
 * must fail. The guest runner fails on any warning, and the debug kernel on any leak.
 *
 * runs-on: 6.1 6.12 uml
 * timeout: 900
 */
#include <pthread.h>
#include <signal.h>

#include "stress/links.h"

#include "kselftest_harness.h"

#define SECOND_CPU "/sys/devices/system/cpu/cpu1/online"

struct round {
	struct dp_program *program;
	struct netlink *route;
	struct dice dice;
	struct client client;
	int cable;  /* the first end's index */
	int target; /* that of the end to disturb */
	int far_fd; /* another namespace, or -1 */
	uint32_t choice;
	uint64_t delay_ns;
	int (*disturb)(struct round *round);
	int disturb_err;
};

static int leave_alone(struct round *round)
{
	return 0;
}

static int take_down(struct round *round)
{
	return link_set_up(round->route, round->target, false);
}

static int delete_link(struct round *round)
{
	return link_delete(round->route, round->target);
}

static int move_link(struct round *round)
{
	return link_set(round->route, round->target, IFLA_NET_NS_FD, round->far_fd);
}

static int change_mtu(struct round *round)
{
	return link_set(round->route, round->target, IFLA_MTU, round->choice % 2 ? 1000 : 9000);
}

static int change_queues(struct round *round)
{
	return link_set_queues(round->route, round->target, 1 + round->choice % (CABLE_QUEUES - 1));
}

/* The descriptor stays open, as another one: its number must not become a socket's meanwhile. */
static int delete_namespace(struct round *round)
{
	return dup2(STDIN_FILENO, round->far_fd) < 0 ? -errno : 0;
}

static int take_cpu_away(struct round *round)
{
	set_sysctl(SECOND_CPU, 0);
	return !file_has(SECOND_CPU, "0");
}

static int reload_module(struct round *round)
{
	int err = unload_module("dctest");

	if (err)
		return err == -EWOULDBLOCK ? 0 : err;
	return load_module("dctest");
}

static int open_ends(struct round *round, struct client *client)
{
	int netns_fd = round->disturb == delete_namespace ? round->far_fd : -1;

	return client_open(client) ?: open_port(client, 0, round->cable, netns_fd) ?:
		open_port(client, 1, round->cable + 1, netns_fd);
}

/* Returns 0 also if it could not have the ports. */
static int run_rival(struct round *round)
{
	struct client rival;
	int err = open_ends(round, &rival);

	if (!err)
		err = arm(&rival, round->program) ?: start(&rival) ?: finish_exactly(&rival, round->program->schedules->count);
	else if (err == -EBUSY)
		err = 0;
	client_close(&rival);
	return err;
}

static void *disturber(void *context)
{
	struct round *round = context;

	usleep(round->delay_ns / 1000);
	round->disturb_err = round->disturb(round);
	return NULL;
}

static int run_whole(struct round *round)
{
	int err = open_ends(round, &round->client) ?: arm(&round->client, round->program) ?:
		start(&round->client) ?: finish_exactly(&round->client, round->program->schedules->count);

	client_close(&round->client);
	return err;
}

static int run_disturbed_any_time(struct round *round)
{
	pthread_t thread;
	int err;

	if (pthread_create(&thread, NULL, disturber, round))
		abort();
	err = run_whole(round);
	pthread_join(thread, NULL);
	return err;
}

static bool frames_flow(struct client *client)
{
	struct dct_receiver_counts counts = {};

	return !get_counters(client, DCT_COUNTERS_RECEIVER, 1, 0, 1, &counts) && counts.received;
}

static int start_endless(struct round *round)
{
	round->program->schedules->count = 0;
	return open_ends(round, &round->client) ?: arm(&round->client, round->program) ?:
		start(&round->client) ?: !eventually(frames_flow(&round->client));
}

/* Returns 0 if the trial fails, as it must. */
static int run_disturbed_midway(struct round *round)
{
	int err = start_endless(round);

	if (!err) {
		round->disturb_err = round->disturb(round);
		/* Nothing tells of a receiver's queues before the end. */
		if (round->disturb != change_queues)
			await_end(&round->client, PATIENCE_MS);
		if (!command(&round->client, DCTEST_CMD_TRIAL_FINISH) || round->client.ended >= 0)
			err = TRIAL_MISCOUNTED;
	}
	client_close(&round->client);
	return err;
}

/* Returns 0 if the module lets go of all, so that the next trial is exact. */
static int run_killed(struct round *round, bool midway)
{
	uint64_t count = round->program->schedules->count;
	int status, ready[2];
	pid_t child;
	char byte;

	if (pipe(ready))
		return -errno;
	child = fork();
	if (!child) {
		if (midway ? start_endless(round) : run_whole(round))
			_exit(1);
		close(ready[1]);
		pause();
	}
	close(ready[1]);
	if (!midway)
		usleep(round->delay_ns / 1000);
	else if (read(ready[0], &byte, 1))
		abort();
	close(ready[0]);
	kill(child, SIGKILL);
	if (waitpid(child, &status, 0) < 0 || !WIFSIGNALED(status) || WTERMSIG(status) != SIGKILL)
		return -ECHILD;
	round->program->schedules->count = count;
	return eventually(module_is_unused()) ? run_whole(round) : TRIAL_HUNG;
}

static int cable_add_far(struct round *round)
{
	int home = open("/proc/thread-self/ns/net", O_RDONLY | O_CLOEXEC), err;
	struct netlink *route;

	if (setns(round->far_fd, CLONE_NEWNET))
		abort();
	route = dct_netlink_open(NETLINK_ROUTE);
	err = setns(home, CLONE_NEWNET) ?: cable_add(route, round->cable);
	dct_netlink_close(route);
	close(home);
	return err;
}

/* A new cable, and a trial of another length, pace, batch and CPU. */
static int round_begin(struct round *round, uint64_t usual_ns)
{
	struct dp_program *program = round->program;
	struct dice *dice = &round->dice;

	round->cable += 2;
	round->target = round->cable + (int)roll(dice, 2);
	round->choice = roll(dice, 1000);
	round->delay_ns = usual_ns * roll(dice, 1200) / 1000;
	round->disturb_err = 0;
	program->schedules->count = 1 + roll(dice, 500);
	program->steps->gap = (uint64_t)roll(dice, 2) * 50000 << DCT_GAP_SHIFT;
	program->params->flags = roll(dice, DCT_TRIAL_FLAGS + 1);
	program->params->log_size = 100;
	program->params->stamp_log_size = roll(dice, 2) * 100;
	program->streams->stamp_one_in = 16;
	program->lanes->batch = roll(dice, 2) ? DCT_BATCH_MAX : 1;
	program->lanes->queue = roll(dice, CABLE_QUEUES);
	program->lanes->cpu = roll(dice, sysconf(_SC_NPROCESSORS_ONLN));
	if (round->disturb == take_cpu_away)
		program->lanes->cpu = 1;

	round->far_fd = round->disturb == move_link || round->disturb == delete_namespace
				? make_namespace()
				: -1;
	return round->disturb == delete_namespace ? cable_add_far(round)
						  : cable_add(round->route, round->cable);
}

static void round_end(struct round *round)
{
	link_delete(round->route, round->cable);
	link_delete(round->route, round->cable + 1);
	if (round->far_fd >= 0)
		close(round->far_fd);
	if (round->disturb == take_cpu_away)
		set_sysctl(SECOND_CPU, 1);
}

FIXTURE(stress)
{
	struct compiled *compiled;
	struct round round;
};

FIXTURE_VARIANT(stress)
{
	int (*disturb)(struct round * round);
	bool ends_trial;
};

FIXTURE_VARIANT_ADD(stress, link_down){ take_down, true };
FIXTURE_VARIANT_ADD(stress, link_deleted){ delete_link, true };
FIXTURE_VARIANT_ADD(stress, link_moved){ move_link, true };
FIXTURE_VARIANT_ADD(stress, namespace_deleted){ delete_namespace, true };
FIXTURE_VARIANT_ADD(stress, mtu_changed){ change_mtu, true };
FIXTURE_VARIANT_ADD(stress, queues_changed){ change_queues, true };
FIXTURE_VARIANT_ADD(stress, cpu_offline){ take_cpu_away, true };
FIXTURE_VARIANT_ADD(stress, reloaded){ reload_module };
FIXTURE_VARIANT_ADD(stress, two_clients){ run_rival };
FIXTURE_VARIANT_ADD(stress, killed){ leave_alone };

FIXTURE_SETUP(stress)
{
	ASSERT_EQ(0, isolate() || make_cable("") || compile_sample(&self->compiled));
	self->round = (struct round){
		.program = &self->compiled->program,
		.route = dct_netlink_open(NETLINK_ROUTE),
		.dice = { setting("DCTEST_SEED", 1) },
		.cable = 100,
		.disturb = variant->disturb,
	};
}

FIXTURE_TEARDOWN(stress)
{
	if (variant->disturb == take_cpu_away)
		set_sysctl(SECOND_CPU, 1);
	dct_netlink_close(self->round.route);
	dct_compiled_free(self->compiled);
}

TEST_F_TIMEOUT(stress, fails_or_counts_exactly, 600)
{
	unsigned int rounds = setting("DCTEST_STRESS_ROUNDS", 6), failed = 0;
	struct round *round = &self->round;
	uint64_t usual_ns;

	/* An undisturbed trial shows over what time to spread the disturbances. */
	ASSERT_EQ(0, round_begin(round, 0));
	usual_ns = dct_clock_now();
	ASSERT_EQ(0, run_whole(round));
	usual_ns = dp_min(dct_clock_now() - usual_ns, 200 * MSEC);
	round_end(round);

	for (unsigned int i = 0; i < rounds; i++) {
		int err;

		ASSERT_EQ(0, round_begin(round, usual_ns));
		if (variant->disturb == leave_alone) {
			err = run_killed(round, i % 2);
		} else if (variant->ends_trial && i % 2) {
			err = run_disturbed_midway(round);
			failed++;
		} else {
			/* With the module, only the first request has to be met. */
			if (variant->disturb == reload_module && i % 2)
				round->delay_ns = 0;
			err = run_disturbed_any_time(round);
			failed += err < 0;
			err = err < 0 ? 0 : err;
		}
		ASSERT_TRUE(!err && !round->disturb_err)
		TH_LOG("round %u: trial %d, disturbance %d", i, err, round->disturb_err);
		round_end(round);
	}
	EXPECT_TRUE(eventually(module_is_unused()));
	TH_LOG("%u rounds, of which %u ended with an error", rounds, failed);
}

/* User-mode Linux has one CPU. */
int main(int argc, char **argv)
{
	char *chosen[] = { argv[0], "-V", "cpu_offline", NULL };

	if (argc > 1 || !strncmp(getenv("DCTEST_PLACE") ?: "", "6.", 2))
		return test_harness_run(argc, argv);
	return test_harness_run(3, chosen);
}
