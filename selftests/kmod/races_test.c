// SPDX-License-Identifier: GPL-2.0
/*
 * Races that dctest_hold.ko makes certain, by holding one side half-way.
 *
 * runs-on: 6.1 6.12 uml
 */
#include <linux/ethtool_netlink.h>
#include <pthread.h>

#include "kmod/fixture.h"

#define HOLD "/sys/module/dctest_hold/parameters/"

static int hold(const char *parameter)
{
	int err = load_module("dctest_hold");

	set_sysctl(parameter, 1);
	return err == -EEXIST ? 0 : err;
}

static bool await_held(void)
{
	return eventually(file_has(HOLD "holding", "Y"));
}

static int let_go(const char *parameter, pthread_t held)
{
	set_sysctl(parameter, 0);
	return pthread_join(held, NULL) ?: unload_module("dctest_hold");
}

static void *run_command(void *line)
{
	sh("%s", (const char *)line);
	return NULL;
}

#define EXPECT_LATE_TRIAL_FAILS(err, parameter, line)                                            \
	do {                                                                                     \
		pthread_t held;                                                                  \
                                                                                                 \
		ASSERT_EQ(0, hold(parameter) ?: pthread_create(&held, NULL, run_command, line)); \
		EXPECT_TRUE(await_held());                                                       \
		EXPECT_EQ(0, arm(&self->client, self->program) ?: start(&self->client));         \
		ASSERT_EQ(0, let_go(parameter, held));                                           \
		EXPECT_EQ(err, command(&self->client, DCTEST_CMD_TRIAL_FINISH));                 \
	} while (0)

TEST_MODULE(a_trial_armed_while_its_port_goes_down_fails)
{
	EXPECT_LATE_TRIAL_FAILS(-ENETDOWN, HOLD "going_down", "ip link set dev b down");
}

TEST_MODULE(a_trial_armed_while_the_mtu_changes_fails)
{
	EXPECT_LATE_TRIAL_FAILS(-ECANCELED, HOLD "mtu", "ip link set dev a mtu 100");
}

/* A page that has to be read from the host is as uninterruptible as the RTNL, but not for long. */
static void await_blocked(pid_t child)
{
	for (int seen = 0; seen < 20; seen++) {
		eventually(is_in_state(child, 'D') || is_in_state(child, 'Z'));
		usleep(10000);
	}
}

static int exit_status(pid_t child)
{
	int status;

	return waitpid(child, &status, 0) < 0 || !WIFEXITED(status) ? -1 : WEXITSTATUS(status);
}

/* Both ends of a veth drop all as soon as the deletion begins, and they are told of in turn. */
TEST_MODULE(a_trial_finished_while_its_port_is_deleted_fails)
{
	struct client *client = &self->client;
	pid_t finishing;
	pthread_t held;

	client_close(client);
	self->program->schedules->count = 10;
	ASSERT_EQ(0, client_open(client) ?: open_port(client, 0, if_nametoindex("b"), -1) ?: arm_partly(client, self->program));
	ASSERT_EQ(0, hold(HOLD "going_down")
			     ?: pthread_create(&held, NULL, run_command, "ip link del dev a"));
	EXPECT_TRUE(await_held());
	EXPECT_EQ(1, start(client) ?: await_end(client, PATIENCE_MS));

	finishing = fork();
	if (!finishing)
		_exit(-command(client, DCTEST_CMD_TRIAL_FINISH));
	await_blocked(finishing);
	EXPECT_EQ(0, let_go(HOLD "going_down", held));
	EXPECT_EQ(ENETDOWN, exit_status(finishing));
}

static void *close_client(void *client)
{
	client_close(client);
	return NULL;
}

/* Gives @next the port ID of @closing, and a trial, before the module hears of the release. */
static bool take_over_port_id(struct client *closing, struct client *next,
			      const struct dp_program *program)
{
	uint32_t portid = client_portid(closing);
	pthread_t held;
	bool taken;

	if (hold(HOLD "release") || pthread_create(&held, NULL, close_client, closing))
		return false;
	taken = await_held() && !client_open(next) && client_portid(next) == portid &&
		!arm_partly(next, program);
	return !let_go(HOLD "release", held) && taken;
}

TEST_MODULE(a_late_release_spares_the_next_owner_of_the_port_id)
{
	struct client bystander;

	client_close(&self->client);
	ASSERT_EQ(0, client_open(&bystander));
	ASSERT_TRUE(take_over_port_id(&bystander, &self->client, self->program));
	EXPECT_EQ(0, start(&self->client));
}

TEST_MODULE(the_next_owner_of_a_port_id_hears_of_no_other_trial)
{
	struct client next;

	ASSERT_EQ(0, arm(&self->client, self->program) ?: start(&self->client));
	ASSERT_TRUE(take_over_port_id(&self->client, &next, self->program));
	EXPECT_EQ(0, await_end(&next, 0));
	client_close(&next);
}

/*
 * Two requests in one message are let in together. The first is for ethtool and waits for the
 * RTNL; the second is for the module. Returns the second's error.
 */
static int listen_after_ethtool(struct client *client, int ethtool, int ifindex)
{
	struct nlmsghdr *first = dct_genl_begin(client->netlink, ethtool,
						ETHTOOL_MSG_LINKSTATE_GET);
	struct nlattr *header = mnl_attr_nest_start(first, ETHTOOL_A_LINKSTATE_HEADER);
	char both[256];
	size_t size;

	mnl_attr_put_u32(first, ETHTOOL_A_HEADER_DEV_INDEX, ifindex);
	mnl_attr_nest_end(first, header);
	first->nlmsg_flags &= ~NLM_F_ACK;
	size = first->nlmsg_len;
	memcpy(both, first, size);
	first = begin(client, DCTEST_CMD_LISTEN);
	memcpy(both + size, first, first->nlmsg_len);
	if (mnl_socket_sendto(client->netlink->socket, both, size + first->nlmsg_len) < 0)
		return -errno;

	do {
		if (mnl_socket_recvfrom(client->netlink->socket, first, NETLINK_BUFFER_SIZE) < 0)
			return -errno;
	} while (first->nlmsg_seq != client->netlink->sequence);
	return ((struct nlmsgerr *)mnl_nlmsg_get_payload(first))->error;
}

TEST_MODULE(a_request_during_rmmod_is_refused)
{
	int ethtool, ifindex = (int)if_nametoindex("a");
	pid_t asking, removing;
	pthread_t held;

	client_close(&self->client);
	ASSERT_EQ(0, client_open(&self->client));
	ethtool = dct_genl_family(self->client.netlink, ETHTOOL_GENL_NAME);
	ASSERT_EQ(0, hold(HOLD "going_down")
			     ?: pthread_create(&held, NULL, run_command, "ip link set dev b down"));
	EXPECT_TRUE(await_held());

	asking = fork();
	if (!asking)
		_exit(-listen_after_ethtool(&self->client, ethtool, ifindex));
	await_blocked(asking);
	removing = fork();
	if (!removing)
		_exit(-unload_module("dctest"));
	EXPECT_TRUE(eventually(file_has("/sys/module/dctest/initstate", "going")));

	EXPECT_EQ(0, let_go(HOLD "going_down", held));
	EXPECT_EQ(ESHUTDOWN, exit_status(asking));
	EXPECT_EQ(0, exit_status(removing));
	EXPECT_EQ(0, load_module("dctest"));
}

TEST_HARNESS_MAIN
