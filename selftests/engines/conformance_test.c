// SPDX-License-Identifier: GPL-2.0
/*
 * What every engine must do, through the public API, against devices with known answers.
 *
 * runs-on: host 6.1 6.12 uml
 */
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/socket.h>

#include "engines/fixture.h"
#include "kselftest_harness.h"

#define DRAIN_NS (200 * MSEC)

FIXTURE(engine)
{
	const char *name;
	struct dctest *tester;
	struct dctest_result *result;
	struct dctest_counters counters; /* of the first path */
	struct sample sample;
};

FIXTURE_VARIANT(engine)
{
	const char *name;
	bool remote;
};

FIXTURE_VARIANT_ADD(engine, kmod){ "kmod" };
FIXTURE_VARIANT_ADD(engine, xdp){ "xdp" };
FIXTURE_VARIANT_ADD(engine, packet){ "packet" };
FIXTURE_VARIANT_ADD(engine, remote_kmod){ "kmod", true };
FIXTURE_VARIANT_ADD(engine, remote_xdp){ "xdp", true };

/* The tester whose ports are all an agent's. */
static struct dctest *controller;

static int attach_agent(struct dctest *tester)
{
	int sockets[2];

	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, sockets))
		return -1;
	if (!fork()) {
		struct dctest *own = dctest_create();

		close(sockets[0]);
		dctest_agent_run(own, sockets[1], sockets[1], NULL, NULL);
		dctest_destroy(own);
		_exit(0);
	}
	close(sockets[1]);
	controller = tester;
	return dctest_host_attach(tester, "host", sockets[0]);
}

FIXTURE_SETUP(engine)
{
	ASSERT_EQ(0, isolate());
	self->name = variant->name;
	self->tester = dctest_create();
	sample_init(&self->sample, 1000);
	if (variant->remote)
		ASSERT_EQ(0, attach_agent(self->tester));
}

FIXTURE_TEARDOWN(engine)
{
	dctest_result_free(self->result);
	dctest_destroy(self->tester);
}

static int open_as(struct dctest *tester, const char *engine, const char *name,
		   enum dctest_port_role role)
{
	char full[DCTEST_NAME_SIZE];

	snprintf(full, sizeof(full), "%s%s", tester == controller ? "host:" : "", name);
	return dctest_port_open(tester, &(struct dctest_port_config){ full, engine, .role = role });
}

#define ASSERT_DONE(call) ASSERT_LE(0, call) TH_LOG("%s", dctest_error(self->tester))
#define OPEN(port)	  ASSERT_DONE(open_as(self->tester, self->name, port, DCTEST_PORT_TEST))

#define OPEN_CABLE(options)                        \
	do {                                       \
		ASSERT_EQ(0, make_cable(options)); \
		OPEN("a");                         \
		OPEN("b");                         \
	} while (0)

#define OPEN_HUB()                         \
	do {                               \
		ASSERT_EQ(0, make_hub(2)); \
		OPEN("p0");                \
		OPEN("p1");                \
	} while (0)

static int run(FIXTURE_DATA(engine) * self, uint64_t drain_ns)
{
	int err;

	dctest_result_free(self->result);
	self->result = NULL;
	err = run_trial(self->tester, &self->sample.trial, drain_ns, &self->result);
	if (!err && self->result->path_count)
		self->counters = self->result->paths[0].counters;
	return err;
}

TEST_F(engine, counts_every_frame_at_every_size)
{
	static const uint16_t sizes[] = { 64, 65, 71, 512, 1518, 2049, 4097, 9216 };
	const struct dctest_group *group;
	uint64_t bytes = 0, binned = 0, bucketed = 0;

	OPEN_CABLE("mtu 9198");
	memcpy(self->sample.sizes, sizes, sizeof(sizes));
	self->sample.stream.size_count = ARRAY_SIZE(sizes);
	self->sample.stream.flows = 3;
	self->sample.trial.verify = true;
	ASSERT_DONE(run(self, DRAIN_NS));

	for (size_t i = 0; i < ARRAY_SIZE(sizes); i++)
		bytes += sizes[i] * 1000 / ARRAY_SIZE(sizes);
	EXPECT_STREQ(self->name, dctest_port_info(self->tester, 0)->engine);
	EXPECT_EQ(1, dctest_port_info(self->tester, 0)->peer_port);
	EXPECT_EQ(1000, self->counters.sent);
	EXPECT_EQ(1000, self->counters.received);
	EXPECT_EQ(0, self->counters.duplicated + self->counters.reordered +
			     self->counters.corrupted + self->counters.too_late);
	EXPECT_EQ(bytes, self->result->schedules[0].bytes);
	EXPECT_EQ(bytes, self->result->ports[1].rx_bytes);
	EXPECT_EQ(0, self->result->ports[1].rx_dropped);
	/* The kernel's own count, which leaves out the FCS. */
	EXPECT_EQ(0, sh("test $(cat /sys/class/net/a/statistics/tx_bytes) = %lu", bytes - 4000));

	group = &self->result->groups[self->result->paths[0].group];
	for (size_t i = 0; i < DCTEST_HISTOGRAM_BINS; i++)
		binned += group->histogram[i];
	for (size_t i = 0; i < DCTEST_BUCKETS; i++)
		bucketed += group->buckets[i].frames;
	EXPECT_EQ(1000, binned);
	EXPECT_EQ(1000, bucketed);
	EXPECT_LT(0, self->counters.latency_min_ns);
	EXPECT_LE(self->counters.latency_min_ns, self->counters.latency_sum_ns / 1000);
	EXPECT_GE(self->counters.latency_max_ns, self->counters.latency_sum_ns / 1000);
	EXPECT_GT(SEC, self->counters.latency_max_ns);
}

static int check_share(uint32_t flow, const struct dctest_counters *counters, void *visited)
{
	uint64_t share = flow < 1 ? 3 : 2;

	return flow != (*(uint32_t *)visited)++ || counters->sent != share ||
	       counters->received != share;
}

TEST_F(engine, tracks_each_flow)
{
	uint32_t visited = 0;

	OPEN_CABLE("");
	self->sample.stream.flows = 5000;
	self->sample.schedule.count = 10001;
	ASSERT_DONE(run(self, DRAIN_NS));
	EXPECT_EQ(0, dctest_trial_flows(self->tester, 0, check_share, &visited));
	EXPECT_EQ(5000, visited);
	EXPECT_EQ(0, self->result->paths[0].flows_with_loss);
}

TEST_F(engine, duplicates_never_cancel_losses)
{
	OPEN_HUB();
	ASSERT_EQ(0, at_ingress("s0", "numgen inc mod 100 == 20 dup to s1"));
	ASSERT_EQ(0, at_ingress("s0", "numgen inc mod 100 == 70 drop"));
	ASSERT_DONE(run(self, DRAIN_NS));
	EXPECT_EQ(990, self->counters.received);
	EXPECT_EQ(10, self->counters.duplicated);
	EXPECT_EQ(0, self->counters.reordered);
	EXPECT_EQ(10, self->result->ports[1].sequence_gaps);
	EXPECT_EQ(1, self->result->paths[0].flows_with_loss);
}

TEST_F(engine, an_altered_payload_is_found_under_verify)
{
	OPEN_HUB();
	ASSERT_EQ(0, at_ingress("s0", "numgen inc mod 100 == 5 @th,1600,16 set 0xdead"));
	self->sample.sizes[0] = 512;
	ASSERT_DONE(run(self, DRAIN_NS));
	EXPECT_EQ(0, self->counters.corrupted);

	self->sample.trial.verify = true;
	ASSERT_DONE(run(self, DRAIN_NS));
	EXPECT_EQ(1000, self->counters.received);
	EXPECT_EQ(10, self->counters.corrupted);
}

TEST_F(engine, reordered_frames_are_not_lost)
{
	/* Every tenth frame takes a detour that lets one through in 200 ms, from the second on. */
	OPEN_HUB();
	ASSERT_EQ(0, make_cable(""));
	ASSERT_EQ(0, sh("tc qdisc add dev a root tbf rate 2400bit burst 61 limit 10k"));
	ASSERT_EQ(0, at_ingress("b", "fwd to s1"));
	ASSERT_EQ(0, at_ingress("s0", "numgen inc mod 10 == 0 fwd to a"));
	self->sample.schedule.count = 30;
	ASSERT_DONE(run(self, 5 * SEC));
	EXPECT_EQ(30, self->counters.received);
	EXPECT_LE(2, self->counters.reordered);
	EXPECT_GE(3, self->counters.reordered);
}

TEST_F(engine, floods_count_only_where_expected)
{
	ASSERT_EQ(0, make_hub(4));
	OPEN("p0");
	OPEN("p1");
	OPEN("p2");
	OPEN("p3");
	self->sample.stream.rx_port_count = 2;
	ASSERT_DONE(run(self, DRAIN_NS));
	ASSERT_EQ(2, self->result->path_count);
	EXPECT_EQ(1000, self->result->paths[0].counters.received);
	EXPECT_EQ(1000, self->result->paths[1].counters.received);
	EXPECT_EQ(0, self->result->ports[2].misdelivered);
	EXPECT_EQ(1000, self->result->ports[3].misdelivered);
	EXPECT_EQ(-1, dctest_port_info(self->tester, 0)->peer_port);
}

TEST_F(engine, a_slow_device_loses_nothing_and_spoils_no_later_trial)
{
	OPEN_HUB();
	ASSERT_EQ(0, sh("tc qdisc add dev s1 root tbf rate 1mbit burst 2k limit 1m"));
	ASSERT_DONE(run(self, 0));
	EXPECT_GT(1000, self->counters.received);

	ASSERT_DONE(run(self, 5 * SEC));
	EXPECT_EQ(1000, self->counters.received);
	EXPECT_EQ(0, self->counters.duplicated + self->counters.too_late);
	EXPECT_LT(400 * MSEC, self->counters.latency_max_ns);
}

TEST_F(engine, another_tester_changes_no_counter)
{
	struct dctest *other = dctest_create();
	struct sample noise;

	OPEN_CABLE("");
	EXPECT_EQ(-EBUSY, open_as(other, "packet", "a", DCTEST_PORT_TEST));
	ASSERT_EQ(0, open_as(other, self->name, "a", DCTEST_PORT_SEND));
	sample_init(&noise, 0);
	noise.stream.rx_port_count = 0;
	noise.schedule.fps = 2000;
	noise.schedule.duration_ns = 20 * SEC;
	ASSERT_EQ(0, dctest_trial_start(other, &noise.trial));

	self->sample.schedule.fps = 4000;
	ASSERT_DONE(run(self, DRAIN_NS));
	EXPECT_EQ(1000, self->counters.received);
	EXPECT_EQ(0, self->counters.duplicated + self->result->ports[1].misdelivered);
	EXPECT_EQ(0, self->result->ports[1].rx_dropped);
	EXPECT_LT(0, self->result->ports[1].other_frames);
	dctest_destroy(other);
}

struct heard {
	unsigned int count;
	struct dctest_frame frame;
	uint8_t data[64];
};

static void hear(const struct dctest_frame *frame, void *context)
{
	struct heard *heard = context;

	heard->count++;
	heard->frame = *frame;
	memcpy(heard->data, frame->data, frame->length < 64 ? frame->length : 64);
}

TEST_F(engine, passes_on_other_frames_with_their_tags)
{
	const uint8_t tagged[64] = { 2, 0, 0,	 0, 0,	  2, 2,	   0,	 0, 0,
				     0, 1, 0x81, 0, 0x60, 7, 0x88, 0xb5, 42 };
	struct heard heard = {};
	uint64_t sent_ns, heard_ns, error_ns;

	OPEN_CABLE("");
	ASSERT_DONE(dctest_set_frame_handler(self->tester, hear, &heard));
	ASSERT_DONE(dctest_trial_start(self->tester, &self->sample.trial));
	ASSERT_DONE(await_sent(self->tester));
	sent_ns = dctest_now(self->tester);
	ASSERT_DONE(dctest_port_send(self->tester, 0, tagged, sizeof(tagged)));
	ASSERT_EQ(DCTEST_WAKE_FRAME, dctest_wait(self->tester, sent_ns + 5 * SEC));

	EXPECT_EQ(1, heard.count);
	EXPECT_EQ(1, heard.frame.port);
	EXPECT_EQ(sizeof(tagged), heard.frame.length);
	EXPECT_EQ(0, memcmp(tagged, heard.data, sizeof(tagged)));
	heard_ns = dctest_now(self->tester);
	ASSERT_DONE(dctest_trial_finish(self->tester, &self->result));
	error_ns = self->result->ports[1].host_error_ns;
	EXPECT_EQ(variant->remote, error_ns > 0);
	EXPECT_LE(sent_ns - error_ns, heard.frame.time_ns);
	EXPECT_GE(heard_ns + error_ns, heard.frame.time_ns);
}

TEST_F(engine, a_tag_counts_in_the_size)
{
	const uint8_t header[] = { 2, 0, 0, 0, 0, 2, 2, 0, 0, 0, 0, 1, 0x81, 0, 0, 7, 0x88, 0xb5 };

	OPEN_HUB();
	self->sample.stream = (struct dctest_stream){
		.rx_ports = self->sample.rx_ports,
		.rx_port_count = 1,
		.flows = 1,
		.sizes = &(uint16_t){ 1522 },
		.size_count = 1,
		.header = header,
		.header_length = sizeof(header),
		.trailer = (const uint8_t *)"trailer",
		.trailer_length = 8,
	};
	self->sample.trial.verify = true;
	/* With the offload, the tag arrives beside the frame, as from a NIC that strips it. */
	for (int stripped = 1; stripped >= 0; stripped--) {
		ASSERT_EQ(0, sh("ethtool -K s1 txvlan %s", stripped ? "on" : "off"));
		ASSERT_DONE(run(self, DRAIN_NS));
		EXPECT_EQ(1522000, self->result->ports[1].rx_bytes);
		EXPECT_EQ(0, self->counters.corrupted);
	}
}

TEST_F(engine, keeps_its_pace_and_logs_it)
{
	const struct dctest_schedule_result *sent;
	uint64_t logged[2] = {};

	OPEN_CABLE("");
	self->sample.schedule.count = 0;
	self->sample.schedule.fps = 1000;
	self->sample.schedule.duration_ns = 300 * MSEC;
	self->sample.trial.clock_per_frame = true;
	self->sample.trial.log_sent = true;
	self->sample.trial.log_received = true;
	self->sample.trial.log_size = 50;
	ASSERT_DONE(run(self, DRAIN_NS));

	/* What a stall of the host costs is given up and accounted for, not sent later. */
	sent = &self->result->schedules[0];
	EXPECT_GE(300, sent->sent);
	EXPECT_LE(300, sent->sent + sent->stalled_ns / MSEC + 1);
	EXPECT_GE(301, sent->sent + sent->stalled_ns / MSEC);
	EXPECT_EQ(0, self->result->ports[0].tx_clock_error_ns);

	ASSERT_EQ(50, self->result->event_count);
	EXPECT_EQ(2 * sent->sent - 50, self->result->events_missed);
	for (size_t i = 0; i < 50; i++) {
		const struct dctest_event *event = &self->result->events[i];

		EXPECT_EQ(logged[event->kind]++, event->sequence);
		EXPECT_EQ(event->kind == DCTEST_EVENT_RECEIVED, event->port);
		EXPECT_LE(self->result->start_ns + event->sequence * MSEC, event->time_ns);
	}
}

TEST_F(engine, obeys_pause_frames_for_its_priority_only)
{
	/* 39,062 quanta for priority 3: 200 ms at 100 Mbit/s. */
	const uint8_t pfc[60] = { 1, 0x80, 0xc2, 0, 0, 1,	    2,	 [12] = 0x88,
				  8, 1,	   1,	 0, 8, [24] = 0x98, 0x96 };
	struct dctest_stream streams[3] = {
		self->sample.stream,
		self->sample.stream,
		{ .tx_port = 1,
		  .sizes = self->sample.sizes,
		  .size_count = 1,
		  .header = pfc,
		  .header_length = sizeof(pfc) },
	};
	struct dctest_schedule schedules[3];
	const struct dctest_schedule_result *sent;

	OPEN_CABLE("");
	for (uint32_t i = 0; i < 2; i++)
		schedules[i] = (struct dctest_schedule){
			.stream_count = 1,
			.fps = 1000,
			.priority = 3 + i,
			.duration_ns = 800 * MSEC,
			.pause_speed_bps = 100000000,
		};
	schedules[0].streams = &(const uint32_t){ 0 };
	schedules[1].streams = &(const uint32_t){ 1 };
	schedules[2] = (struct dctest_schedule){ &(const uint32_t){ 2 }, 1, .delay_ns = 100 * MSEC,
						 .count = 1 };
	self->sample.trial = (struct dctest_trial){ streams, 3, schedules, 3 };
	ASSERT_DONE(run(self, DRAIN_NS));

	sent = self->result->schedules;
	EXPECT_EQ(1, sent[0].pause_frames);
	EXPECT_EQ(39062 * 5120, sent[0].paused_ns);
	EXPECT_LE(sent[0].paused_ns, sent[0].longest_gap_ns);
	EXPECT_GE(602, sent[0].sent);
	EXPECT_LE(585, sent[0].sent + sent[0].stalled_ns / MSEC);
	EXPECT_EQ(0, sent[1].pause_frames + sent[1].paused_ns);
	EXPECT_LE(799, sent[1].sent + sent[1].stalled_ns / MSEC);
}

TEST_F(engine, counts_marked_frames)
{
	OPEN_HUB();
	ASSERT_EQ(0, at_ingress("s0", "ip protocol udp numgen inc mod 10 == 0 ip ecn set ce"));
	self->sample.sizes[0] = 100;
	self->sample.trial.mark_distance = sizeof(udp_header) - 15;
	self->sample.trial.mark_bits = 3;
	ASSERT_DONE(run(self, DRAIN_NS));
	EXPECT_EQ(1000, self->counters.received);
	EXPECT_EQ(100, self->result->groups[0].marked.frames);
}

TEST_F(engine, divides_flows_among_queues)
{
	unsigned int last = sysconf(_SC_NPROCESSORS_ONLN) - 1;

	OPEN_CABLE("numtxqueues 2 numrxqueues 2");
	ASSERT_DONE(dctest_set_cpus(self->tester, (unsigned int[]){ 0, last }, 2));
	self->sample.stream.flows = 7;
	self->sample.schedule.count = 5001;
	ASSERT_DONE(run(self, DRAIN_NS));
	EXPECT_EQ(2, self->result->ports[0].tx_threads);
	EXPECT_EQ(5001, self->counters.sent);
	EXPECT_EQ(5001, self->counters.received);
	EXPECT_EQ(0, self->counters.reordered);
	EXPECT_EQ(0, self->result->paths[0].flows_with_loss +
			     self->result->paths[0].flows_overcounted);
}

TEST_F(engine, counts_one_flow_on_two_cpus_exactly)
{
	const struct dctest_port_result *port;

	if (sysconf(_SC_NPROCESSORS_ONLN) < 2)
		SKIP(return, "needs two CPUs");
	/* A copy of each frame is steered to CPU 1, while CPU 0 receives the frame itself. */
	OPEN_HUB();
	ASSERT_EQ(0, make_cable(""));
	if (sh("echo 2 >/sys/class/net/b/queues/rx-0/rps_cpus"))
		SKIP(return, "needs RPS");
	ASSERT_EQ(0, at_ingress("b", "fwd to s1"));
	ASSERT_EQ(0, at_ingress("s0", "dup to a"));
	ASSERT_DONE(dctest_set_cpus(self->tester, (unsigned int[]){ 0 }, 1));
	self->sample.schedule.count = 10000;
	ASSERT_DONE(dctest_trial_start(self->tester, &self->sample.trial));
	ASSERT_DONE(await_sent(self->tester));
	dctest_wait(self->tester, dctest_now(self->tester) + SEC);
	ASSERT_DONE(dctest_trial_finish(self->tester, &self->result));

	self->counters = self->result->paths[0].counters;
	port = &self->result->ports[1];
	EXPECT_EQ(10000, self->counters.received);
	EXPECT_EQ(640000, port->rx_bytes);
	EXPECT_LT(0, self->counters.duplicated);
	EXPECT_EQ(0, sh("test $(cat /sys/class/net/p1/statistics/rx_packets) = %lu",
			10000 + self->counters.duplicated + self->counters.too_late));
}

TEST_F(engine, a_deep_buffer_does_not_hold_up_the_sender)
{
	OPEN_HUB();
	ASSERT_EQ(0, sh("tc qdisc add dev s1 root tbf rate 8kbit burst 2k limit 10m"));
	self->sample.schedule.count = 70000;
	ASSERT_DONE(run(self, 0));
	EXPECT_EQ(70000, self->counters.sent);
	EXPECT_GT(1000, self->counters.received);
	EXPECT_EQ(0, self->result->ports[0].tx_blocked);
	EXPECT_EQ(0, sh("test $(cat /sys/class/net/p0/statistics/tx_packets) = 70000"));
}

TEST_F(engine, a_frame_that_veth_refuses_is_lost_once)
{
	/* The far end takes only the short frames. */
	ASSERT_EQ(0, make_cable(""));
	ASSERT_EQ(0, sh("ip link set dev b mtu 500"));
	OPEN("a");
	OPEN("b");
	self->sample.sizes[1] = 1000;
	self->sample.stream.size_count = 2;
	ASSERT_DONE(run(self, 0));
	EXPECT_EQ(1000, self->counters.sent);
	EXPECT_EQ(0, self->result->streams[0].refused);
	EXPECT_EQ(0, sh("test $(cat /sys/class/net/a/statistics/tx_packets) = 500"));
	EXPECT_EQ(0, sh("test $(cat /sys/class/net/a/statistics/tx_dropped) = 500"));
}

TEST_F(engine, tells_apart_ports_with_one_ifindex)
{
	ASSERT_EQ(0, sh("ip netns add far && %s && ip -n far link set dev b up",
			"ip link add name a index 7 up type veth peer name b index 7 netns far") ||
			     await_links());
	OPEN("a");
	OPEN("far/b");
	ASSERT_EQ(dctest_port_info(self->tester, 0)->ifindex,
		  dctest_port_info(self->tester, 1)->ifindex);
	for (unsigned int sender = 0; sender < 2; sender++) {
		self->sample.stream.tx_port = sender;
		self->sample.rx_ports[0] = !sender;
		ASSERT_DONE(run(self, DRAIN_NS));
		EXPECT_EQ(1000, self->counters.received);
	}
}

TEST_F(engine, lets_other_traffic_through)
{
	ASSERT_EQ(0, make_cable(""));
	ASSERT_EQ(0, sh("ip netns add far && ip link set dev b netns far up && %s && %s",
			"ip address add 192.0.2.1/24 dev a",
			"ip -n far address add 192.0.2.2/24 dev b") ||
			     await_links());
	OPEN("a");
	OPEN("far/b");
	ASSERT_DONE(dctest_trial_start(self->tester, &self->sample.trial));
	EXPECT_EQ(0, sh("ping -qc 1 -w 10 192.0.2.2 >/dev/null"));
}

TEST_F(engine, works_with_a_port_on_another_engine)
{
	ASSERT_EQ(0, make_cable(""));
	OPEN("a");
	ASSERT_DONE(open_as(self->tester, "packet", "b", DCTEST_PORT_TEST));
	for (unsigned int sender = 0; sender < 2; sender++) {
		self->sample.stream.tx_port = sender;
		self->sample.rx_ports[0] = !sender;
		ASSERT_DONE(run(self, DRAIN_NS));
		EXPECT_EQ(1000, self->counters.received);
		EXPECT_LT(0, self->counters.latency_min_ns);
		EXPECT_GT(SEC, self->counters.latency_max_ns);
	}
}

static int start_long_trial(FIXTURE_DATA(engine) * self)
{
	self->sample.schedule.count = 0;
	self->sample.schedule.fps = 5000;
	self->sample.schedule.duration_ns = 25 * SEC;
	return dctest_trial_start(self->tester, &self->sample.trial);
}

TEST_F(engine, stops_when_told)
{
	OPEN_CABLE("");
	ASSERT_DONE(start_long_trial(self));
	ASSERT_EQ(DCTEST_WAKE_TIME,
		  dctest_wait(self->tester, dctest_now(self->tester) + 200 * MSEC));
	ASSERT_DONE(dctest_trial_stop(self->tester));
	ASSERT_EQ(DCTEST_WAKE_SENT, dctest_wait(self->tester, 0));
	dctest_wait(self->tester, dctest_now(self->tester) + 50 * MSEC);
	ASSERT_DONE(dctest_trial_finish(self->tester, &self->result));
	EXPECT_LT(0, self->result->paths[0].counters.sent);
	EXPECT_EQ(self->result->paths[0].counters.sent, self->result->paths[0].counters.received);
	EXPECT_GT(self->result->start_ns + 10 * SEC, self->result->schedules[0].end_ns);
}

#define EXPECT_ENDED_BY(command)                                                          \
	do {                                                                              \
		ASSERT_DONE(start_long_trial(self));                                      \
		ASSERT_EQ(0, sh(command));                                                \
		EXPECT_EQ(-ENETDOWN,                                                      \
			  dctest_wait(self->tester, dctest_now(self->tester) + 2 * SEC)); \
		EXPECT_EQ(-ENETDOWN, dctest_trial_finish(self->tester, &self->result));   \
	} while (0)

TEST_F(engine, ends_when_a_port_goes_down_or_away)
{
	OPEN_CABLE("");
	EXPECT_ENDED_BY("ip link set dev b down");
	ASSERT_EQ(0, sh("ip link set dev b up") || await_links());
	EXPECT_ENDED_BY("ip link del dev a");
}

TEST_F(engine, ends_when_a_namespace_is_deleted)
{
	ASSERT_EQ(0, make_cable(""));
	ASSERT_EQ(0, sh("ip netns add far && ip link set dev b netns far up") || await_links());
	OPEN("a");
	OPEN("far/b");
	EXPECT_EQ(0, dctest_port_info(self->tester, 1)->peer_port);
	EXPECT_ENDED_BY("ip netns del far");
}

TEST_F(engine, leaves_nothing_when_killed)
{
	pid_t child;
	int ends[2];

	ASSERT_EQ(0, make_cable(""));
	ASSERT_EQ(0, pipe2(ends, O_CLOEXEC));
	child = fork();
	if (!child) {
		self->tester = dctest_create();
		if ((variant->remote && attach_agent(self->tester)) ||
		    open_as(self->tester, self->name, "a", DCTEST_PORT_TEST) < 0 ||
		    open_as(self->tester, self->name, "b", DCTEST_PORT_TEST) < 0 ||
		    start_long_trial(self))
			_exit(1);
		dctest_wait(self->tester, dctest_now(self->tester) + 100 * MSEC);
		kill(getpid(), SIGKILL);
	}
	ASSERT_EQ(child, waitpid(child, NULL, 0));
	/* Its agent holds the pipe too. */
	close(ends[1]);
	ASSERT_EQ(0, read(ends[0], &(char){ 0 }, 1));

	EXPECT_EQ(0, sh("count() { cat /sys/class/net/a/statistics/tx_packets; }; %s",
			"n=$(count); sleep 0.1; test $n -gt 0 -a $n = $(count)"));
	EXPECT_NE(0, sh("ip -d link | grep -E 'promiscuity [1-9]|xdp'"));
	OPEN("a");
	OPEN("b");
	ASSERT_DONE(run(self, DRAIN_NS));
	EXPECT_EQ(1000, self->counters.received);
}

TEST_F(engine, refuses_a_size_beyond_the_mtu)
{
	OPEN_CABLE("");
	self->sample.sizes[0] = 1519;
	EXPECT_EQ(-EMSGSIZE, run(self, 0));
	self->sample.sizes[0] = 1518;
	ASSERT_DONE(run(self, DRAIN_NS));
	EXPECT_EQ(1000, self->counters.received);
}

/* Root of a user namespace may open packet sockets, but use neither the module nor BPF. */
TEST(auto_falls_back_quietly_without_privileges)
{
	struct dctest *tester;
	int messages[2];
	char byte;

	if (unshare(CLONE_NEWUSER))
		SKIP(return, "needs user namespaces");
	ASSERT_EQ(0, dprintf(open("/proc/self/uid_map", O_WRONLY), "0 0 1") < 0 || isolate() ||
			     make_cable(""));
	ASSERT_EQ(0, pipe2(messages, O_NONBLOCK));
	ASSERT_LE(0, dup2(messages[1], STDERR_FILENO));

	tester = dctest_create();
	EXPECT_EQ(-EPERM, open_as(tester, "xdp", "a", DCTEST_PORT_TEST));
	ASSERT_EQ(0, open_as(tester, "auto", "a", DCTEST_PORT_TEST));
	EXPECT_STREQ("packet", dctest_port_info(tester, 0)->engine);
	dctest_destroy(tester);
	EXPECT_EQ(-1, read(messages[0], &byte, 1));
}

/*
 * The module is tested where it is loaded. xdp has a hook of its own on 6.1; on 6.12 it has the
 * host's, and only needs to pass that kernel's verifier.
 */
int main(int argc, char **argv)
{
	const char *place = getenv("DCTEST_PLACE") ?: "host";
	char *host[] = { argv[0], "-V", "kmod", "-V", "remote_kmod", NULL };
	char *uml[] = { argv[0], "-v", "kmod", "-v", "remote_kmod", NULL };
	char *qemu[] = { argv[0], "-v", "kmod", "-v", "xdp", NULL };

	if (argc > 1)
		return test_harness_run(argc, argv);
	if (!strcmp(place, "6.12")) {
		qemu[3] = "-r";
		qemu[4] = "engine.xdp.counts_every_frame_at_every_size";
	}
	if (!strcmp(place, "host"))
		return test_harness_run(5, host);
	return test_harness_run(5, strncmp(place, "6.", 2) ? uml : qemu);
}
