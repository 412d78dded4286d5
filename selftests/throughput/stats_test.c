// SPDX-License-Identifier: GPL-2.0
/* The statistics of made-up trials: one second from port 0 to port 1, at 10,000 frames/s. */
#include <math.h>
#include <stdlib.h>

#include "bench/stats.h"
#include "kselftest_harness.h"
#include "util/error.h"

#define FPS	 10000
#define START_NS (7 * NSEC_PER_SEC)

/* A first-in, first-out queue and what surrounds it. */
struct scene {
	double sent_fps;    /* 0: as intended */
	double service_fps; /* 0: no limit */
	double buffer_s;
	double delay_s;
	double skew;
	double late_at_s, late_s;     /* the sender stops for a while, and catches up */
	double span_s;		      /* of the buckets; 0: all of the trial */
	double freeze_at_s, freeze_s; /* the device stops for a while */

	bool is_virtual, cable;
	uint64_t speed_bps;
	uint64_t stalls, refused, rx_dropped, pause_frames;
	uint32_t overcounted;
};

static void arrive(struct dctest_result *raw, double time_s, double latency_s)
{
	struct dctest_counters frame = { .received = 1 };
	int64_t latency_ns = llround(latency_s * 1e9);
	size_t index = fmin(time_s * 1e9 / (double)raw->bucket_ns, DCTEST_BUCKETS - 1);
	struct dctest_bucket *bucket = &raw->groups[0].buckets[index];
	unsigned int bin = 0;

	frame.first_ns = START_NS + (uint64_t)(time_s * 1e9);
	frame.last_ns = frame.first_ns;
	frame.latency_min_ns = latency_ns;
	frame.latency_max_ns = latency_ns;
	frame.latency_sum_ns = latency_ns;
	dctest_counters_add(&raw->paths[0].counters, &frame);

	if (!bucket->frames++ || latency_ns < bucket->latency_min_ns)
		bucket->latency_min_ns = latency_ns;
	while (dctest_bin_start_ns(bin + 1) <= (uint64_t)latency_ns)
		bin++;
	raw->groups[0].histogram[bin]++;
}

static void play(struct dctest_result *raw, const struct scene *scene, uint64_t sent)
{
	double free_s = 0;

	for (uint64_t i = 0; i < sent - scene->refused; i++) {
		double sent_s = (double)i / (double)(sent - scene->refused);
		double served_s;

		if (sent_s >= scene->late_at_s && sent_s < scene->late_at_s + scene->late_s)
			sent_s = scene->late_at_s + scene->late_s;
		served_s = fmax(sent_s, free_s);
		if (served_s >= scene->freeze_at_s &&
		    served_s < scene->freeze_at_s + scene->freeze_s)
			served_s = scene->freeze_at_s + scene->freeze_s;
		if (served_s - sent_s > scene->buffer_s)
			continue;
		free_s = served_s + (scene->service_fps ? 1 / scene->service_fps : 0);
		served_s += scene->delay_s + scene->skew * sent_s;
		arrive(raw, served_s, served_s - sent_s);
	}
}

static struct dctest_result *raw_result(const struct scene *scene)
{
	struct dctest_result *raw = calloc(1, sizeof(*raw));
	uint64_t sent = scene->sent_fps ?: FPS;

	*raw = (struct dctest_result){
		.start_ns = START_NS,
		.bucket_ns = (scene->span_s ?: 1 + scene->delay_s) * 1e9 / 200,
		.clock_resolution_ns = 1,
		.paths = calloc(1, sizeof(*raw->paths)),
		.path_count = 1,
		.groups = calloc(1, sizeof(*raw->groups)),
		.group_count = 1,
		.streams = calloc(1, sizeof(*raw->streams)),
		.stream_count = 1,
		.schedules = calloc(1, sizeof(*raw->schedules)),
		.schedule_count = 1,
		.ports = calloc(2, sizeof(*raw->ports)),
		.port_count = 2,
	};
	raw->paths[0] = (struct dctest_path){
		.rx_port = 1,
		.flows = 1,
		.flows_overcounted = scene->overcounted,
		.counters.sent = sent,
	};
	raw->streams[0] = (struct dctest_stream_result){ sent, scene->refused };
	raw->schedules[0] = (struct dctest_schedule_result){
		.sent = sent,
		.end_ns = START_NS + NSEC_PER_SEC,
		.stalls = scene->stalls,
		.stalled_ns = (FPS - sent) * NSEC_PER_SEC / FPS,
	};
	raw->ports[0].link.rx_pause_frames = scene->pause_frames;
	raw->ports[0].tx_clock_error_ns = 20;
	raw->ports[1].rx_clock_error_ns = 300;
	raw->ports[1].rx_dropped = scene->rx_dropped;
	play(raw, scene, sent);
	return raw;
}

/* Only the totals can be used. All zeros if the trial is void. */
static struct stats stats_of(struct scene scene)
{
	struct rig_port ports[2] = {};
	struct rig rig = { .ports = ports, .port_count = 2 };
	struct dctest_stream stream = {
		.rx_ports = &(unsigned int){ 1 },
		.rx_port_count = 1,
		.flows = 1,
		.sizes = &(uint16_t){ 105 },
		.size_count = 1, /* 1,000 bits on the wire */
	};
	struct dctest_schedule schedule = {
		.streams = &(uint32_t){ 0 },
		.stream_count = 1,
		.wire_bps = FPS * 1000,
	};
	struct dctest_trial trial = { &stream, 1, &schedule, 1 };
	struct stats stats = {};

	for (int i = 0; i < 2; i++) {
		port_init(&ports[i], &(struct dctest_port_info){
					     .is_virtual = scene.is_virtual,
					     .peer_port = scene.cable ? !i : -1,
					     .speed_bps = scene.speed_bps,
				     });
	}
	if (!stats_compute(&stats, &rig, &trial, raw_result(&scene)))
		stats_release(&stats);
	return stats;
}

#define STATS(...) stats_of((struct scene){ __VA_ARGS__ })
#define EXPECT_WITHIN(expected, value, ratio) \
	EXPECT_TRUE(fabs((value) / (expected)-1) <= (ratio)) TH_LOG("it is %g", (double)(value))

TEST(clean_trial)
{
	struct stats stats = STATS(.delay_s = 0.5, .speed_bps = 1e9);

	EXPECT_WITHIN(FPS, stats.intended_fps, 1e-12);
	EXPECT_TRUE(stats.offered_fps == FPS && stats.forwarding_fps == FPS);
	EXPECT_WITHIN(FPS, stats.settled_fps, 0.001);
	EXPECT_EQ(0, stats.total.lost);
	EXPECT_WITHIN(0.5e9, stats.total.latency_p99_ns, 1e-8);
	EXPECT_WITHIN(321, stats.total.clock_error_ns, 0);
	EXPECT_EQ(LIMITED_BY_NOTHING, stats.limited_by);
	EXPECT_EQ(LIMITED_BY_LINE, STATS(.speed_bps = FPS * 1000).limited_by);
	EXPECT_EQ(LIMITED_BY_NOTHING,
		  STATS(.speed_bps = FPS * 1000, .is_virtual = true).limited_by);
}

TEST(draining_buffer_is_not_forwarding)
{
	struct stats stats = STATS(.service_fps = 5000, .buffer_s = 0.3, .delay_s = 0.1);

	EXPECT_WITHIN(3500.0, stats.total.lost, 0.001);
	EXPECT_WITHIN(5000, stats.forwarding_fps, 0.001);
	EXPECT_WITHIN(5000, stats.settled_fps, 0.001);
	EXPECT_EQ(LIMITED_BY_DUT, stats.limited_by);
}

TEST(growing_delay_is_not_sustained)
{
	struct stats stats = STATS(.service_fps = 0.998 * FPS, .buffer_s = 1);

	EXPECT_EQ(0, stats.total.lost);
	EXPECT_TRUE(stats.queue_grew);
	EXPECT_EQ(LIMITED_BY_DUT, stats.limited_by);
	EXPECT_WITHIN(0.998 * FPS, stats.forwarding_fps, 0.0003);
	EXPECT_WITHIN(1e6, stats.total.latency_p50_ns, 1 / 64.0);
	EXPECT_WITHIN(1.98e6, stats.total.latency_p99_ns, 1 / 64.0);
}

TEST(late_sender_does_not_hide_growth)
{
	struct stats stats = STATS(.service_fps = 0.98 * FPS, .buffer_s = 1, .late_at_s = 0.95,
				   .late_s = 0.008);

	EXPECT_TRUE(stats.queue_grew);
}

TEST(trial_that_outlasts_its_buckets)
{
	struct stats stats = STATS(.service_fps = 5000, .buffer_s = 9, .span_s = 0.1);

	EXPECT_TRUE(stats.queue_grew);
	EXPECT_WITHIN(5000, stats.forwarding_fps, 0.001);
	EXPECT_FALSE(STATS(.span_s = 0.1).queue_grew);
}

TEST(skew_and_stalls_are_not_growth)
{
	EXPECT_FALSE(STATS(.skew = 200e-6).queue_grew);
	for (int i = 1; i < 50; i++) {
		struct stats stats = STATS(.service_fps = 1.005 * FPS, .buffer_s = 1,
					   .freeze_at_s = i / 50.0, .freeze_s = 0.01);

		EXPECT_FALSE(stats.queue_grew) TH_LOG("stall at %d%%", 2 * i);
	}
}

TEST(standing_queue_is_not_forwarded)
{
	struct stats stats = STATS(.service_fps = FPS, .buffer_s = 1, .freeze_at_s = 0.2,
				   .freeze_s = 0.1);

	EXPECT_FALSE(stats.queue_grew);
	EXPECT_WITHIN(FPS / 1.1, stats.forwarding_fps, 0.001);
}

TEST(stall_does_not_lower_the_settled_rate)
{
	struct stats stats = STATS(.service_fps = 8000, .buffer_s = 0.001, .freeze_at_s = 0.7,
				   .freeze_s = 0.03);

	EXPECT_WITHIN(8000, stats.settled_fps, 0.001);
}

TEST(drops_in_the_tester_are_not_lost)
{
	struct stats stats = STATS(.refused = 10, .rx_dropped = 30, .freeze_at_s = 0.5,
				   .freeze_s = 0.01);

	EXPECT_EQ(FPS - 10, stats.tx_frames);
	EXPECT_EQ(40, stats.total.tester_dropped);
	EXPECT_EQ(70, stats.total.lost);
	EXPECT_EQ(LIMITED_BY_TESTER, stats.limited_by);

	/* These were someone else's frames. */
	stats = STATS(.rx_dropped = 30);
	EXPECT_EQ(0, stats.total.tester_dropped + stats.total.lost);
	EXPECT_EQ(LIMITED_BY_NOTHING, stats.limited_by);
}

TEST(shortfall_is_blamed_rightly)
{
	EXPECT_EQ(LIMITED_BY_NOTHING, STATS(.sent_fps = 9910).limited_by);
	EXPECT_EQ(LIMITED_BY_TESTER, STATS(.sent_fps = 9890).limited_by);
	EXPECT_EQ(LIMITED_BY_PAUSE, STATS(.sent_fps = 5000, .pause_frames = 1).limited_by);
	EXPECT_EQ(LIMITED_BY_SHARED_CPU,
		  STATS(.sent_fps = 5000, .stalls = 2000, .is_virtual = true).limited_by);
	EXPECT_EQ(LIMITED_BY_TESTER,
		  STATS(.sent_fps = 5000, .stalls = 20, .is_virtual = true).limited_by);
	EXPECT_EQ(LIMITED_BY_TESTER,
		  STATS(.sent_fps = 500, .is_virtual = true, .cable = true).limited_by);
}

TEST(no_samples_give_no_latency)
{
	struct stats stats = STATS(.freeze_s = 2);

	EXPECT_EQ(FPS, stats.total.lost);
	EXPECT_TRUE(stats.forwarding_fps == 0);
	EXPECT_TRUE(isnan(stats.total.latency_p50_ns));
}

TEST(a_sum_that_overflowed_gives_no_mean)
{
	struct delivery day = {
		.counters = { .received = 9e12, .latency_max_ns = 2e7, .latency_sum_ns = 9e16 },
		.latency_p99_ns = 2e4,
	};

	EXPECT_EQ(10000, stats_mean_latency_ns(&day));
	day.latency_p99_ns = 2e6;
	EXPECT_TRUE(isnan(stats_mean_latency_ns(&day)));
}

TEST(impossible_count_voids_the_trial)
{
	EXPECT_EQ(0, STATS(.overcounted = 1).tx_frames);
	EXPECT_EQ(EXIT_UNMEASURED, failure_status());
}

TEST_HARNESS_MAIN
