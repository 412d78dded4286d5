// SPDX-License-Identifier: GPL-2.0
/*
 * The module through its own interface, without the library's checks in front of it.
 *
 * runs-on: 6.1 6.12 uml
 */
#include <fcntl.h>
#include <linux/genetlink.h>
#include <net/if.h>
#include <poll.h>
#include <time.h>

#include "compile/compile.h"
#include "engines/fixture.h"
#include "host/netlink.h"
#include "kselftest_harness.h"

struct client {
	struct netlink *netlink;
	int family;
	int ended; /* 1, or the failure's -errno */
};

static void note_end(const struct nlmsghdr *message, void *context)
{
	const struct nlattr *error = dct_netlink_find(message, GENL_HDRLEN, DCTEST_A_ERROR);

	((struct client *)context)->ended = error ? -(int)mnl_attr_get_u32(error) : 1;
}

static int client_open(struct client *client)
{
	*client = (struct client){ .netlink = dct_netlink_open(NETLINK_GENERIC) };
	client->netlink->notified = note_end;
	client->netlink->context = client;
	client->family = dct_genl_family(client->netlink, DCTEST_GENL_NAME);
	return client->family < 0;
}

static struct nlmsghdr *begin(struct client *client, int command)
{
	return dct_genl_begin(client->netlink, client->family, command);
}

static int talk(struct client *client)
{
	return dct_netlink_talk(client->netlink, NULL, NULL);
}

static int command(struct client *client, int number)
{
	begin(client, number);
	return talk(client);
}

static int open_port(struct client *client, int number, unsigned int ifindex, int netns_fd)
{
	struct nlmsghdr *request = begin(client, DCTEST_CMD_PORT_OPEN);

	mnl_attr_put_u32(request, DCTEST_A_PORT, number);
	mnl_attr_put_u32(request, DCTEST_A_IFINDEX, ifindex);
	mnl_attr_put(request, DCTEST_A_ANALYSE, 0, "");
	if (netns_fd >= 0)
		mnl_attr_put_u32(request, DCTEST_A_NETNS_FD, netns_fd);
	return talk(client);
}

static int write_table(struct client *client, int table, uint32_t first, const void *data,
		       size_t size)
{
	struct nlmsghdr *request = begin(client, DCTEST_CMD_TRIAL_WRITE);

	mnl_attr_put_u32(request, DCTEST_A_TABLE, table);
	mnl_attr_put_u32(request, DCTEST_A_FIRST, first);
	mnl_attr_put(request, DCTEST_A_DATA, size, data ?: "");
	return talk(client);
}

static int new_trial(struct client *client, const __u32 *lengths)
{
	int err;

	mnl_attr_put(begin(client, DCTEST_CMD_TRIAL_NEW), DCTEST_A_LENGTHS,
		     DCT_TABLE_COUNT * sizeof(*lengths), lengths);
	err = talk(client);
	client->ended = 0;
	return err;
}

static int arm(struct client *client, const struct dp_program *program)
{
	int err = new_trial(client, program->lengths);

	for (int i = 0; !err && i < DCT_TABLE_COUNT; i++)
		err = write_table(client, i, 0, program->tables[i],
				  program->lengths[i] * dp_entry_size(i));
	return err ?: command(client, DCTEST_CMD_TRIAL_ARM);
}

static int start(struct client *client)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	mnl_attr_put_u64(begin(client, DCTEST_CMD_TRIAL_START), DCTEST_A_START_NS,
			 now.tv_sec * SEC + now.tv_nsec);
	return talk(client);
}

static int get_counters(struct client *client, int counters, int owner, int first, int count)
{
	struct nlmsghdr *request = begin(client, DCTEST_CMD_COUNTERS_GET);

	request->nlmsg_flags |= NLM_F_DUMP;
	mnl_attr_put_u32(request, DCTEST_A_COUNTERS, counters);
	mnl_attr_put_u32(request, DCTEST_A_OWNER, owner);
	mnl_attr_put_u32(request, DCTEST_A_FIRST, first);
	mnl_attr_put_u32(request, DCTEST_A_COUNT, count);
	return talk(client);
}

static int await_end(struct client *client, int milliseconds)
{
	struct pollfd readable = { mnl_socket_get_fd(client->netlink->socket), POLLIN };

	if (!client->ended && poll(&readable, 1, milliseconds) > 0)
		dct_netlink_drain(client->netlink, 1);
	return client->ended;
}

FIXTURE(module)
{
	struct client client;
	struct compiled *compiled;
	struct dp_program *program; /* 25 s from port 0 to port 1, with something in every table */
};

static int compile_sample(struct compiled **compiled)
{
	const struct dctest_field fields[] = {
		udp_fields[1],
		udp_fields[2],
		{ 8, 8, DCTEST_FIELD_LIST, true, .count = 2, .values = (uint64_t[]){ 1, 2 } },
	};
	struct dctest *tester = dctest_create();
	uint8_t ones[sizeof(udp_header)] = { [24] = 0xff, 0xff, [40] = 0xff, 0xff };
	struct sample sample;
	int err;

	sample_init(&sample, 0);
	sample.sizes[0] = 100;
	sample.sizes[1] = 333;
	sample.stream.size_count = 2;
	sample.stream.flows = 300;
	sample.stream.fields = fields;
	sample.stream.field_count = ARRAY_SIZE(fields);
	sample.stream.trailer_length = 4;
	sample.stream.trailer = ones;
	sample.stream.crc = &(struct dctest_crc){ 14, 8, ones };
	sample.schedule.fps = 10000;
	sample.schedule.duration_ns = 25 * SEC;
	err = dctest_port_open(tester, &(struct dctest_port_config){ "a", "kmod" }) != 0 ||
	      dctest_port_open(tester, &(struct dctest_port_config){ "b", "kmod" }) != 1 ||
	      dct_compile(tester, &sample.trial, true, compiled);
	dctest_destroy(tester);
	return err;
}

FIXTURE_SETUP(module)
{
	ASSERT_EQ(0, isolate() || make_cable("") || compile_sample(&self->compiled));
	self->program = &self->compiled->program;
	ASSERT_EQ(0, client_open(&self->client));
	ASSERT_EQ(0, open_port(&self->client, 0, if_nametoindex("a"), -1));
	ASSERT_EQ(0, open_port(&self->client, 1, if_nametoindex("b"), -1));
}

FIXTURE_TEARDOWN(module)
{
	dct_netlink_close(self->client.netlink);
	dct_compiled_free(self->compiled);
}

static bool explained(const struct client *client, int err)
{
	return strcmp(client->netlink->refusal, strerror(-err));
}

#define EXPECT_REFUSED(err, call)                           \
	do {                                                \
		EXPECT_EQ(err, call);                       \
		EXPECT_TRUE(explained(&self->client, err)); \
	} while (0)

TEST_F(module, every_refusal_says_why)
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
	EXPECT_REFUSED(-ENOENT, get_counters(client, DCT_COUNTERS_LANE, 0, 0, 1));
	EXPECT_REFUSED(-E2BIG, new_trial(client, huge));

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
	EXPECT_EQ(0, get_counters(client, DCT_COUNTERS_FLOWS, 1, 0, 300));
	EXPECT_REFUSED(-ERANGE, get_counters(client, DCT_COUNTERS_FLOWS, 1, 1, 300));
	EXPECT_REFUSED(-ENOENT, get_counters(client, DCT_COUNTERS_FLOWS, 2, 0, 1));

	self->program->lanes->cpu = 4000;
	EXPECT_REFUSED(-EINVAL, arm(client, self->program));
	self->program->lanes->cpu = 0;
	self->program->sizes->length = 1519;
	EXPECT_REFUSED(-EMSGSIZE, arm(client, self->program));
	self->program->lanes->port = 9;
	EXPECT_REFUSED(-ENODEV, arm(client, self->program));
}

static int refusals_as(int (*become)(void))
{
	struct client client;
	int status;

	if (!fork()) {
		if (become() || client_open(&client))
			_exit(1);
		for (int i = DCTEST_CMD_PORT_OPEN; i <= DCTEST_CMD_LISTEN; i++) {
			int err = i == DCTEST_CMD_COUNTERS_GET ? get_counters(&client, 0, 0, 0, 0)
							       : command(&client, i);

			if (err != -EPERM)
				_exit(2);
		}
		_exit(0);
	}
	return wait(&status) < 0 ? -1 : status;
}

static int become_nobody(void)
{
	return setuid(65534);
}

static int become_root_of_a_user_namespace(void)
{
	return unshare(CLONE_NEWUSER | CLONE_NEWNET);
}

TEST_F(module, only_real_root_may_do_anything)
{
	EXPECT_EQ(0, refusals_as(become_nobody));
	EXPECT_EQ(0, refusals_as(become_root_of_a_user_namespace));
}

TEST_F(module, says_when_a_trial_ends)
{
	self->program->schedules->count = 10;
	ASSERT_EQ(0, arm(&self->client, self->program) ?: start(&self->client));
	EXPECT_EQ(1, await_end(&self->client, 5000));
	EXPECT_EQ(0, sh("test $(cat /sys/class/net/a/statistics/tx_packets) = 10"));
}

TEST_F(module, closing_the_socket_ends_everything)
{
	ASSERT_EQ(0, arm(&self->client, self->program) ?: start(&self->client));
	EXPECT_EQ(0, sh("grep -q '^dctest/' /proc/[0-9]*/comm"));
	EXPECT_NE(0, sh("test $(cat /sys/module/dctest/refcnt) = 0"));
	dct_netlink_close(self->client.netlink);
	self->client.netlink = NULL;
	EXPECT_NE(0, sh("grep -qs '^dctest/' /proc/[0-9]*/comm"));
	EXPECT_EQ(0, sh("test $(cat /sys/module/dctest/refcnt) = 0"));
}

TEST_F(module, a_new_mtu_ends_the_trial)
{
	ASSERT_EQ(0, arm(&self->client, self->program) ?: start(&self->client));
	ASSERT_EQ(0, sh("ip link set dev a mtu 100"));
	EXPECT_EQ(-ECANCELED, await_end(&self->client, 0));
	EXPECT_REFUSED(-ECANCELED, command(&self->client, DCTEST_CMD_TRIAL_FINISH));
}

TEST_F(module, does_not_keep_a_namespace_alive)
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
	EXPECT_EQ(-ENETDOWN, await_end(&other, 10000));
	EXPECT_EQ(-ENETDOWN, arm(&other, self->program));
	dct_netlink_close(other.netlink);

	/* The other user's trial goes on. */
	EXPECT_EQ(0, await_end(&self->client, 0));
	EXPECT_EQ(0, command(&self->client, DCTEST_CMD_TRIAL_FINISH));
}

/* The guest runner fails on any warning or crash, and the debug kernel on any stray access. */
TEST_F_TIMEOUT(module, no_damaged_table_does_harm, 200)
{
	static const uint8_t damage[] = { 0, 1, 2, 7, 8, 0x40, 0x7f, 0x80, 0xff };
	unsigned int accepted = 0, rounds = strcmp(getenv("DCTEST_PLACE") ?: "", "uml") ? 150 : 600;

	self->program->schedules->count = 100;
	self->program->steps->gap = 0;
	for (unsigned int round = 0; round < rounds; round++) {
		__u64 random = dp_random(1, round);
		int table = (int)(random % DCT_TABLE_COUNT), err;
		size_t size = self->program->lengths[table] * dp_entry_size(table);
		uint8_t *byte = (uint8_t *)self->program->tables[table] + (random >> 16) % size;
		uint8_t intact = *byte;

		*byte = damage[(random >> 48) % ARRAY_SIZE(damage)];
		err = arm(&self->client, self->program);
		*byte = intact;
		ASSERT_TRUE(!err || explained(&self->client, err));
		if (err)
			continue;
		accepted++;
		ASSERT_EQ(0, start(&self->client));
		await_end(&self->client, 20);
	}
	EXPECT_LT(rounds / 4, accepted);
	EXPECT_GT(rounds - rounds / 20, accepted);
}

TEST_HARNESS_MAIN
