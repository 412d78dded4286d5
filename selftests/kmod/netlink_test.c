// SPDX-License-Identifier: GPL-2.0
/*
 * The module through its own interface, without the library's checks in front of it.
 *
 * runs-on: 6.1 6.12 uml
 */
#include "kmod/fixture.h"

TEST_MODULE(every_refusal_says_why)
{
	const __u32 huge[DCT_TABLE_COUNT] = { [DCT_TABLE_BYTES] = DCT_TABLE_BYTES_MAX + 1 };
	struct client *client = &self->client;

	EXPECT_REFUSED(-EINVAL, command(client, DCTEST_CMD_PORT_OPEN));
	EXPECT_REFUSED(-ERANGE, open_port(client, DCT_PORTS_MAX, 1, -1));
	EXPECT_REFUSED(-EEXIST, open_port(client, 0, 1, -1));
	EXPECT_REFUSED(-ENODEV, open_port(client, 2, 999, -1));
	EXPECT_REFUSED(-EINVAL, open_port(client, 2, if_nametoindex("lo"), -1));
	EXPECT_REFUSED(-EBUSY, open_port(client, 2, if_nametoindex("a"), -1));
	EXPECT_REFUSED(-EINVAL, open_port(client, 2, 1, STDIN_FILENO));
	EXPECT_REFUSED(-ENOENT, start(client));
	EXPECT_REFUSED(-ENOENT, get_counters(client, DCT_COUNTERS_LANE, 0, 0, 1, NULL));
	EXPECT_REFUSED(-E2BIG, new_trial(client, huge));
	((struct genlmsghdr *)mnl_nlmsg_get_payload(begin(client, DCTEST_CMD_LISTEN)))->version++;
	EXPECT_REFUSED(-EPROTONOSUPPORT, talk(client));

	ASSERT_EQ(0, new_trial(client, self->program->lengths));
	mnl_attr_put_u32(begin(client, DCTEST_CMD_TRIAL_ARM), DCTEST_A_PORT, 0);
	EXPECT_REFUSED(-EINVAL, talk(client));
	EXPECT_REFUSED(-ERANGE, write_table(client, DCT_TABLE_COUNT, 0, huge, 8));
	EXPECT_REFUSED(-EINVAL, write_table(client, DCT_TABLE_VALUES, 0, huge, 7));
	EXPECT_REFUSED(-ERANGE, write_table(client, DCT_TABLE_VALUES, 2, huge, 8));
	EXPECT_REFUSED(-ERANGE, write_table(client, DCT_TABLE_VALUES, UINT32_MAX, huge, 16));
	EXPECT_REFUSED(-EBUSY, start(client));
	EXPECT_REFUSED(-EINVAL, command(client, DCTEST_CMD_TRIAL_ARM));

	ASSERT_EQ(0, arm(client, self->program));
	EXPECT_REFUSED(-EBUSY, write_table(client, DCT_TABLE_VALUES, 0, huge, 8));
	EXPECT_EQ(0, get_counters(client, DCT_COUNTERS_FLOWS, 1, 0, 300, NULL));
	EXPECT_REFUSED(-ERANGE, get_counters(client, DCT_COUNTERS_FLOWS, 1, 1, 300, NULL));
	EXPECT_REFUSED(-ENOENT, get_counters(client, DCT_COUNTERS_FLOWS, 2, 0, 1, NULL));

	self->program->lanes->cpu = 4000;
	EXPECT_REFUSED(-EINVAL, arm(client, self->program));
	self->program->lanes->cpu = 0;
	self->program->sizes->length = 1519;
	EXPECT_REFUSED(-EMSGSIZE, arm(client, self->program));
	self->program->lanes->port = 9;
	EXPECT_REFUSED(-ENODEV, arm(client, self->program));
}

/* Tries all, on root's socket if that is @given. Returns 0 if nothing worked or made a session. */
static int refusals_as(int (*become)(void), struct client *given, const struct dp_program *program)
{
	struct client own, *client = given ?: &own;
	int status;

	if (!fork()) {
		if (become() || (!given && client_open(&own)))
			_exit(1);
		for (int i = DCTEST_CMD_PORT_OPEN; i <= DCTEST_CMD_LISTEN; i++) {
			if (i != DCTEST_CMD_COUNTERS_GET && command(client, i) != -EPERM)
				_exit(2);
		}
		_exit(get_counters(client, DCT_COUNTERS_LANE, 0, 0, 1, NULL) != -EPERM ||
		      open_port(client, 2, 1, -1) != -EPERM || arm(client, program) != -EPERM ||
		      listen_to_frames(client, client) != -EPERM ||
		      !file_has("/sys/module/dctest/refcnt", "1\n"));
	}
	return wait(&status) < 0 ? -1 : status;
}

static int become_nobody(void)
{
	return setuid(65534);
}

static int become_root_of_a_user_namespace(void)
{
	return unshare(CLONE_NEWUSER | CLONE_NEWNET) ||
	       dprintf(open("/proc/self/uid_map", O_WRONLY), "0 0 1") < 0;
}

TEST_MODULE(only_real_root_may_do_anything)
{
	struct client *client = &self->client;

	self->program->schedules->count = 100;
	ASSERT_EQ(0, arm(client, self->program));
	EXPECT_EQ(0, refusals_as(become_nobody, NULL, self->program));
	EXPECT_EQ(0, refusals_as(become_root_of_a_user_namespace, NULL, self->program));
	EXPECT_EQ(0, refusals_as(become_nobody, client, self->program));
	EXPECT_EQ(0, refusals_as(become_root_of_a_user_namespace, client, self->program));
	EXPECT_EQ(0, start(client) ?: finish_exactly(client, 100));
}

TEST_MODULE(a_port_id_of_another_namespace_ends_nothing)
{
	int status;

	self->program->schedules->count = 100;
	ASSERT_EQ(0, arm(&self->client, self->program));
	if (!fork())
		_exit(become_root_of_a_user_namespace() ||
		      mnl_socket_bind(mnl_socket_open(NETLINK_GENERIC), 0,
				      client_portid(&self->client)));
	ASSERT_EQ(0, wait(&status) < 0 || status);
	EXPECT_EQ(0, start(&self->client) ?: finish_exactly(&self->client, 100));
}

/* Such a thread would raise the load average, and after two minutes be reported as hung. */
TEST_MODULE(a_waiting_sender_is_not_uninterruptible)
{
	ASSERT_EQ(0, arm(&self->client, self->program));
	EXPECT_TRUE(is_in_state(find_sender(), 'P'));
}

TEST_MODULE(a_trial_that_is_stopped_at_once_still_ends)
{
	struct dct_schedule_counts counts = {};

	/* So that the stop comes before the sender has had the CPU. */
	ASSERT_EQ(0, sched_setscheduler(0, SCHED_FIFO, &(struct sched_param){ 1 }));
	ASSERT_EQ(0, arm(&self->client, self->program) ?: start(&self->client) ?:
		command(&self->client, DCTEST_CMD_TRIAL_STOP));
	EXPECT_EQ(1, await_end(&self->client, 0));
	ASSERT_EQ(0, get_counters(&self->client, DCT_COUNTERS_SCHEDULES, 0, 0, 1, &counts));
	EXPECT_NE(0, counts.end_ns);
}

TEST_MODULE(says_when_a_trial_ends)
{
	self->program->schedules->count = 10;
	ASSERT_EQ(0, arm(&self->client, self->program) ?: start(&self->client));
	EXPECT_EQ(1, await_end(&self->client, PATIENCE_MS));
	EXPECT_EQ(0, sh("test $(cat /sys/class/net/a/statistics/tx_packets) = 10"));
}

TEST_MODULE(closing_the_socket_ends_everything)
{
	ASSERT_EQ(0, arm(&self->client, self->program) ?: start(&self->client));
	EXPECT_NE(0, find_sender());
	EXPECT_NE(0, sh("test $(cat /sys/module/dctest/refcnt) = 0"));
	client_close(&self->client);
	EXPECT_TRUE(eventually(module_is_unused()));
}

TEST_MODULE(a_new_mtu_ends_the_trial)
{
	ASSERT_EQ(0, arm(&self->client, self->program) ?: start(&self->client));
	ASSERT_EQ(0, sh("ip link set dev a mtu 100"));
	EXPECT_EQ(-ECANCELED, await_end(&self->client, 0));
	EXPECT_REFUSED(-ECANCELED, command(&self->client, DCTEST_CMD_TRIAL_FINISH));
}

TEST_MODULE(a_new_number_of_queues_ends_the_trial)
{
	ASSERT_EQ(0, arm(&self->client, self->program) ?: start(&self->client));
	ASSERT_EQ(0, sh("ethtool -L a tx 1"));
	EXPECT_EQ(-ECANCELED, await_end(&self->client, PATIENCE_MS));

	ASSERT_EQ(0, arm(&self->client, self->program) ?: start(&self->client));
	ASSERT_EQ(0, sh("ethtool -L b rx 1"));
	EXPECT_REFUSED(-ECANCELED, command(&self->client, DCTEST_CMD_TRIAL_FINISH));
	EXPECT_EQ(0, run_exactly(&self->client, self->program, 100));
}

TEST_MODULE(a_new_vlan_device_ends_the_trial)
{
	ASSERT_EQ(0, arm(&self->client, self->program) ?: start(&self->client));
	ASSERT_EQ(0, sh("ip link add link b name v5 type vlan id 5"));
	EXPECT_EQ(-ECANCELED, await_end(&self->client, 0));
	EXPECT_REFUSED(-EBUSY, arm(&self->client, self->program));
	ASSERT_EQ(0, sh("ip link del v5"));
	EXPECT_EQ(0, run_exactly(&self->client, self->program, 100));
}

TEST_MODULE(frames_that_gro_merged_are_not_called_lost)
{
	struct dctest *tester = dctest_create();
	struct dctest_result *result = NULL;
	uint8_t header[sizeof(udp_header)];
	struct sample sample;

	client_close(&self->client);
	ASSERT_EQ(
		0,
		sh("ethtool -K a tso off >/dev/null && ethtool -K b gro on rx-udp-gro-forwarding on"));
	ASSERT_EQ(0, dctest_port_open(tester, &(struct dctest_port_config){ "a", "kmod" }));
	ASSERT_EQ(1, dctest_port_open(tester, &(struct dctest_port_config){ "b", "kmod" }));
	sample_init(&sample, 200);
	/* Packets with one ID are merged only if they may not be fragmented. */
	sample.stream.header = memcpy(header, udp_header, sizeof(header));
	header[20] = 0x40;
	EXPECT_EQ(-EMSGSIZE, run_trial(tester, &sample.trial, 100 * MSEC, &result));
	EXPECT_NE(NULL, strstr(dctest_error(tester), "b merged received frames"));
	dctest_result_free(result);
	dctest_destroy(tester);
}

TEST_MODULE(does_not_keep_a_namespace_alive)
{
	struct client other;
	int netns_fd;

	ASSERT_EQ(
		0,
		sh("ip netns add far && printf '%%s\\n' '%s' 'link set dev d up' | ip -n far -b -",
		   "link add name c up index 50 type veth peer name d index 51"));
	netns_fd = open("/run/netns/far", O_RDONLY | O_CLOEXEC);
	ASSERT_EQ(0, client_open(&other));
	ASSERT_EQ(0, open_port(&other, 0, 50, netns_fd) ?: open_port(&other, 1, 51, netns_fd));
	close(netns_fd);
	ASSERT_EQ(0, arm(&other, self->program) ?: start(&other));
	ASSERT_EQ(0, arm(&self->client, self->program) ?: start(&self->client));

	ASSERT_EQ(0, sh("ip netns del far"));
	EXPECT_EQ(-ENETDOWN, await_end(&other, PATIENCE_MS));
	EXPECT_EQ(-ENETDOWN, arm(&other, self->program));
	client_close(&other);

	/* The other user's trial goes on. */
	EXPECT_EQ(0, await_end(&self->client, 0));
	EXPECT_EQ(0, command(&self->client, DCTEST_CMD_TRIAL_FINISH));
}

TEST_HARNESS_MAIN
