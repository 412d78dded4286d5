// SPDX-License-Identifier: GPL-2.0
/* runs-on: host 6.1 */
#include <arpa/inet.h>
#include <fcntl.h>
#include <linux/capability.h>
#include <linux/if_ether.h>
#include <linux/if_packet.h>
#include <net/if.h>
#include <poll.h>
#include <sched.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/syscall.h>

#include "kselftest_harness.h"
#include "lab/builtin.h"
#include "lab/lab.h"
#include "util/clock.h"
#include "util/error.h"

#define NOBODY	  65534
#define JUMBO_MTU 9000
#define WAIT_MS	  5000

static ino_t namespace_id(const char *path)
{
	struct stat status = {};

	stat(path, &status);
	return status.st_ino;
}

/* Moves the thread to the tester's namespace. */
static int open_port(const struct builtin *builtin, unsigned int index)
{
	struct sockaddr_ll address = { .sll_family = AF_PACKET, .sll_protocol = htons(ETH_P_ALL) };
	int fd;

	if (setns(builtin->tester_netns_fd, CLONE_NEWNET))
		return -1;
	address.sll_ifindex = if_nametoindex(builtin->port_names[index]);
	fd = socket(AF_PACKET, SOCK_RAW, 0);
	return bind(fd, (struct sockaddr *)&address, sizeof(address)) ? -1 : fd;
}

/* Claims to be IPv4 and is not, which netfilter on a bridge would drop. */
static bool send_frame(int fd, size_t length)
{
	static const char frame[JUMBO_MTU + ETH_HLEN] = "\2\0\0\0\0\2\2\0\0\0\0\1\x08";

	return send(fd, frame, length, 0) == length;
}

static ssize_t receive_frame(int fd)
{
	struct pollfd waiter = { .fd = fd, .events = POLLIN };

	return poll(&waiter, 1, WAIT_MS) == 1 ? recv(fd, NULL, 0, MSG_TRUNC) : -1;
}

static bool forwards(const struct builtin *builtin, size_t length)
{
	int first = open_port(builtin, 0), last = open_port(builtin, builtin->port_count - 1);

	return send_frame(first, length) && receive_frame(last) == length;
}

/* Counters see what was sent before any socket could be opened. */
static long frames_received_here(void)
{
	FILE *devices = fopen("/proc/thread-self/net/dev", "r");
	char line[512], frames[32];
	long total = 0;

	if (!devices)
		return -1;
	while (fgets(line, sizeof(line), devices))
		if (sscanf(line, "%*[^:]:%*s %31s", frames) == 1)
			total += strtol(frames, NULL, 10);
	fclose(devices);
	return total;
}

TEST(switch_forwards_at_once_and_leaves_the_caller_alone)
{
	ino_t network = namespace_id("/proc/self/ns/net"),
	      user = namespace_id("/proc/self/ns/user");
	struct builtin_config config = BUILTIN_CONFIG_DEFAULT;
	bool is_root = !geteuid();
	struct builtin builtin;

	ASSERT_EQ(0, builtin_switch_create(&builtin, &config));
	if (is_root) {
		EXPECT_EQ(network, namespace_id("/proc/self/ns/net"));
		EXPECT_EQ(user, namespace_id("/proc/self/ns/user"));
	}
	EXPECT_STREQ("p4", builtin.port_names[3]);
	EXPECT_TRUE(forwards(&builtin, ETH_ZLEN));
	builtin_destroy(&builtin);
}

TEST(switch_is_silent)
{
	struct builtin_config config = BUILTIN_CONFIG_DEFAULT;
	struct builtin builtin;

	ASSERT_EQ(0, builtin_switch_create(&builtin, &config));
	/* IGMP and MLD reports and address detection all start within a second. */
	usleep(1200000);
	ASSERT_EQ(0, setns(builtin.tester_netns_fd, CLONE_NEWNET));
	EXPECT_EQ(0, frames_received_here());
	ASSERT_EQ(0, setns(builtin.device->netns->fd, CLONE_NEWNET));
	EXPECT_EQ(0, frames_received_here());
}

TEST(many_ports_with_jumbo_frames)
{
	struct builtin_config config = BUILTIN_CONFIG_DEFAULT;
	struct builtin builtin;

	config.port_count = 64;
	config.mtu = JUMBO_MTU;
	ASSERT_EQ(0, builtin_switch_create(&builtin, &config));
	EXPECT_TRUE(forwards(&builtin, JUMBO_MTU + ETH_HLEN));
}

FIXTURE(shaper){};
FIXTURE_VARIANT(shaper)
{
	size_t length;
};
FIXTURE_VARIANT_ADD(shaper, smallest){ ETH_ZLEN };
FIXTURE_VARIANT_ADD(shaper, largest){ ETH_FRAME_LEN };
FIXTURE_SETUP(shaper)
{
}
FIXTURE_TEARDOWN(shaper)
{
}

/* The burst covers a stall of a fifth of a second, so only a stall at the very end counts. */
TEST_F(shaper, sends_at_the_wire_rate)
{
	const struct builtin_config config = {
		.port_count = 2,
		.mtu = BUILTIN_MTU,
		.shaped_bps = 160000,
		.burst_bytes = 4000,
		.buffer_bytes = 100000,
	};
	size_t wire_bytes = variant->length + WIRE_OVERHEAD_BYTES, count = 22000 / wire_bytes;
	/* The kernel adds the overhead to the burst as well. */
	uint64_t shaped_bits = (count * wire_bytes - config.burst_bytes - WIRE_OVERHEAD_BYTES) * 8;
	uint64_t expected_ns = shaped_bits * NSEC_PER_SEC / config.shaped_bps;
	struct builtin builtin;
	size_t sent = 0;
	uint64_t start_ns;
	int from, to;

	ASSERT_EQ(0, builtin_switch_create(&builtin, &config));
	from = open_port(&builtin, 0);
	to = open_port(&builtin, 1);
	start_ns = monotonic_ns();
	for (size_t received = 0; received < count; received++) {
		/* Enough to keep the queue busy, and too few to fill a socket. */
		for (; sent < count && sent < received + 64; sent++)
			ASSERT_TRUE(send_frame(from, variant->length));
		ASSERT_EQ(variant->length, receive_frame(to));
	}
	EXPECT_GE(monotonic_ns() - start_ns, expected_ns);
	EXPECT_LT(monotonic_ns() - start_ns, expected_ns * 6 / 5);
}

TEST(cable)
{
	struct builtin builtin;

	ASSERT_EQ(0, builtin_cable_create(&builtin, JUMBO_MTU));
	EXPECT_EQ(2, builtin.port_count);
	EXPECT_TRUE(forwards(&builtin, JUMBO_MTU + ETH_HLEN));
	builtin_destroy(&builtin);
}

TEST(works_without_root)
{
	struct builtin_config config = BUILTIN_CONFIG_DEFAULT;
	struct builtin first, second;

	if (!geteuid()) {
		if (setgid(NOBODY) || setuid(NOBODY))
			SKIP(return, "there is no other user to become");
		/* As after an exec; else /proc/self stays root's. */
		prctl(PR_SET_DUMPABLE, 1);
	}
	if (builtin_switch_create(&first, &config) && strstr(failure_message(), "user namespace"))
		SKIP(return, "%s", failure_message());
	ASSERT_STREQ("", failure_message());
	ASSERT_EQ(0, builtin_cable_create(&second, BUILTIN_MTU));
	EXPECT_TRUE(forwards(&first, ETH_ZLEN));
	EXPECT_TRUE(forwards(&second, ETH_ZLEN));
}

TEST(root_without_capabilities_is_told_which)
{
	struct __user_cap_header_struct header = { .version = _LINUX_CAPABILITY_VERSION_3 };
	struct __user_cap_data_struct none[_LINUX_CAPABILITY_U32S_3] = {};
	struct builtin builtin;

	if (geteuid())
		SKIP(return, "needs root");
	ASSERT_EQ(0, syscall(SYS_capset, &header, none));
	EXPECT_GT(0, builtin_cable_create(&builtin, BUILTIN_MTU));
	EXPECT_EQ(EXIT_UNMEASURED, failure_status());
	EXPECT_NE(NULL, strstr(failure_message(), "CAP_SYS_ADMIN"));
}

TEST(impossible_switches_are_refused)
{
	struct builtin_config config = BUILTIN_CONFIG_DEFAULT;
	struct builtin builtin;

	config.port_count = LAB_SWITCH_PORTS_MAX + 1;
	EXPECT_EQ(-EINVAL, builtin_switch_create(&builtin, &config));
	EXPECT_EQ(-EINVAL, builtin_cable_create(&builtin, ETH_MAX_MTU + 1));
}

TEST_HARNESS_MAIN
