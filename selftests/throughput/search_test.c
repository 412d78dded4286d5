// SPDX-License-Identifier: GPL-2.0
/* The search against simulated devices, in virtual time. Traffic is a fluid. */
#include <errno.h>
#include <math.h>
#include <stdlib.h>

#include "bench/search.h"
#include "kselftest_harness.h"

#define RESOLUTION 0.001
#define DECIDING_S 10.0
#define STEPS	   2000
#define DEVICES	   300

struct device {
	double rate; /* the truth */
	double buffer_s;
	double tokens_s;
	double collapse;      /* each frame too many costs this many more; with -1, half the rate */
	double loss_ratio;    /* at any load, */
	double lossy_from;    /* or from this one up */
	double tester_rate;   /* 0: no limit */
	double receiver_rate; /* of the tester; 0: no limit */

	/* Trials whose bit is set meet a stall, which costs frames or sending time. */
	uint64_t stalls;
	double stall_loss;
	double stall_share;
	bool stall_unrecorded;

	double seconds;
	unsigned int deciding_trials;
};

static double service_rate(const struct device *device, double offered, bool full)
{
	if (!full || offered <= device->rate)
		return device->rate;
	if (device->collapse < 0)
		return device->rate / 2;
	return fmax(device->rate - device->collapse * (offered - device->rate), device->rate / 50);
}

static void forward(const struct device *device, double seconds, struct search_outcome *outcome)
{
	double tokens = device->tokens_s * device->rate, buffer = device->buffer_s * device->rate;
	double loss_ratio = outcome->offered > device->lossy_from ? device->loss_ratio : 0;
	double step = seconds / STEPS, queue = 0, lost = 0, out = 0, out_early = 0, queue_early = 0;

	for (int i = 0; i < STEPS; i++) {
		double sent;

		tokens += step * service_rate(device, outcome->offered, queue >= buffer);
		queue += step * outcome->offered;
		sent = fmin(queue, tokens);
		queue -= sent;
		tokens = fmin(tokens - sent, device->tokens_s * device->rate);
		lost += fmax(queue - buffer, 0);
		queue = fmin(queue, buffer);
		out += sent * (1 - loss_ratio);
		if (i < STEPS / 2)
			out_early = out;
		if (i < STEPS * 3 / 4)
			queue_early = queue;
	}

	outcome->loss_ratio = floor(lost) / (outcome->offered * seconds) + loss_ratio;
	outcome->forwarded = out / seconds;
	outcome->settled = (floor(out) - floor(out_early)) / (seconds / 2);
	outcome->settled_error = 1 / (seconds / 2);
	outcome->queue_grew = queue - queue_early > 1 + 200e-6 * device->rate * seconds * 3 / 8;
}

static int measure(struct search_trial *trial, void *context)
{
	struct search_outcome *outcome = &trial->outcome;
	double seconds = (double)trial->duration_ns / 1e9;
	struct device *device = context;

	if (trial->index > 200)
		return -ELOOP;
	device->seconds += seconds;
	device->deciding_trials += seconds == DECIDING_S;

	outcome->offered = fmin(trial->load, device->tester_rate ?: INFINITY);
	outcome->stalled = outcome->offered < trial->load;
	forward(device, seconds, outcome);
	if (device->receiver_rate && outcome->settled > device->receiver_rate) {
		outcome->tester_dropped = true;
		outcome->settled = device->receiver_rate;
		outcome->forwarded = device->receiver_rate;
	}
	if (trial->index < 64 && device->stalls >> trial->index & 1) {
		outcome->stalled = !device->stall_unrecorded;
		outcome->loss_ratio += device->stall_loss;
		outcome->offered *= 1 - device->stall_share;
		outcome->settled *= trial->index % 3 ? 1 : 1 - device->stall_share;
		outcome->forwarded *= 1 - device->stall_share;
	}
	outcome->fell_short = outcome->offered < 0.99 * trial->load;
	return 0;
}

static struct search search_of(struct device *device, double max_load)
{
	return (struct search){ .config = {
					.min_load = 5,
					.max_load = max_load,
					.resolution = RESOLUTION,
					.duration_ns = DECIDING_S * 1e9,
					.measure = measure,
					.context = device,
				} };
}

struct found {
	double value;
	enum search_limit limit;
	size_t repeats;
};

/* NaN for a search that does not end, or that claims what no deciding trial offered. */
static struct found find(struct device *device, double max_load)
{
	struct search search = search_of(device, max_load);
	struct found found = { .value = NAN };
	struct search_answer answer;

	if (!search_run(&search, 0, &answer)) {
		found.limit = answer.limit;
		if (!answer.accepted ||
		    (answer.accepted->duration_ns == search.config.duration_ns &&
		     answer.value <= answer.accepted->outcome.offered))
			found.value = answer.value;
	}
	for (size_t i = 0; i < search.trial_count; i++)
		found.repeats += search.trials[i]->repeat;
	search_release(&search);
	return found;
}

static double between(double low, double high)
{
	return low * pow(high / low, drand48());
}

/* Draws devices up to the buffer, tokens and collapse of @variant. */
static void check_steady(struct __test_metadata *_metadata, const struct device *variant,
			 double low_by)
{
	double longest_s = 0, worst = 1;

	srand48(2544);
	for (int i = 0; i < DEVICES; i++) {
		struct device device = {
			.rate = between(1e4, 5e8),
			.buffer_s = variant->buffer_s * between(0.01, 1),
			.tokens_s = variant->tokens_s * between(0.01, 1),
			.collapse = variant->collapse * between(0.01, 1),
		};
		double max_load = device.rate * (1 + between(0.05, 100));
		struct found found = find(&device, max_load);
		double ratio = found.value / device.rate;

		ASSERT_TRUE(ratio >= 1 - low_by && ratio <= 1 + RESOLUTION &&
			    device.seconds <= 2 * DECIDING_S && found.limit == SEARCH_LIMIT_DEVICE)
		TH_LOG("device %d: %g of the truth in %g s; rate %g of %g, buffer %g, tokens %g, collapse %g",
		       i, ratio, device.seconds, device.rate, max_load, device.buffer_s,
		       device.tokens_s, device.collapse);
		longest_s = fmax(longest_s, device.seconds);
		worst = fmin(worst, ratio);
	}
	TH_LOG("at most %.1f s, at least %.5f of the truth", longest_s, worst);
}

TEST(steady_with_no_buffer)
{
	check_steady(_metadata, &(struct device){}, 0.0015);
}

TEST(steady_with_deep_buffer)
{
	check_steady(_metadata, &(struct device){ .buffer_s = 0.8 }, 0.0015);
}

TEST(steady_with_policer)
{
	check_steady(_metadata, &(struct device){ .tokens_s = 0.05 }, 0.0015);
}

TEST(steady_with_shaper)
{
	check_steady(_metadata, &(struct device){ .buffer_s = 0.5, .tokens_s = 0.05 }, 0.0015);
}

TEST(steady_with_livelock)
{
	check_steady(_metadata, &(struct device){ .collapse = 3 }, 0.003);
}

TEST(steady_with_cliff)
{
	check_steady(_metadata, &(struct device){ .collapse = -1 }, 0.003);
}

TEST(steady_with_buffered_cliff)
{
	check_steady(_metadata, &(struct device){ .buffer_s = 0.01, .collapse = -1 }, 0.003);
}

TEST(perfect_device_reaches_full_load)
{
	struct device device = { .rate = 2e6 };
	struct found found = find(&device, 1e6);

	EXPECT_TRUE(fabs(found.value - 1e6) < 1e-3);
	EXPECT_EQ(SEARCH_LIMIT_MAX_LOAD, found.limit);
	EXPECT_EQ(1, device.deciding_trials);
}

TEST(slow_tester_gives_a_lower_bound_quickly)
{
	const double max_loads[] = { 1.2e6, 6e8, INFINITY };

	for (int i = 0; i < 3; i++) {
		struct device device = { .rate = 1e9, .tester_rate = 1e6 };
		struct found found = find(&device, max_loads[i]);

		EXPECT_TRUE(fabs(found.value - 1e6) < 1e-3);
		EXPECT_EQ(SEARCH_LIMIT_TESTER, found.limit);
		EXPECT_EQ(1, device.deciding_trials);
		EXPECT_TRUE(device.seconds <= 2 * DECIDING_S);
	}
}

TEST(slow_tester_still_finds_a_slower_device)
{
	struct device device = { .rate = 3e4, .tester_rate = 1e6, .buffer_s = 0.3 };
	struct found found = find(&device, INFINITY);

	EXPECT_TRUE(fabs(found.value / 3e4 - 1) < RESOLUTION);
	EXPECT_EQ(SEARCH_LIMIT_DEVICE, found.limit);
	EXPECT_EQ(0, found.repeats);
}

TEST(drops_in_the_tester_are_not_the_device)
{
	struct device device = { .rate = 1e9, .receiver_rate = 1e6 };
	struct found found = find(&device, 1e7);

	EXPECT_TRUE(found.value > 0.94e6 && found.value <= 1e6);
	EXPECT_EQ(SEARCH_LIMIT_TESTER, found.limit);
	EXPECT_EQ(1, device.deciding_trials);
}

TEST(one_stall_does_not_drag_the_answer_down)
{
	for (int i = 0; i < 4 * 16; i++) {
		struct device device = {
			.rate = 1e6,
			.collapse = i & 1 ? -1 : 0,
			.stall_loss = i & 2 ? 0.001 : 0,
			.stall_share = i & 2 ? 0 : 0.05,
			.stalls = 1ULL << i / 4,
		};
		struct found found = find(&device, 3e6);

		ASSERT_TRUE(fabs(found.value / 1e6 - 1) < 2 * RESOLUTION)
		TH_LOG("case %d found %g", i, found.value);
		EXPECT_EQ(SEARCH_LIMIT_DEVICE, found.limit);
		EXPECT_LE(found.repeats, 1);
	}
}

TEST(loss_without_a_stall_is_not_repeated)
{
	struct device device = {
		.rate = 1e6,
		.stalls = 1 << 2,
		.stall_loss = 0.001,
		.stall_unrecorded = true,
	};
	struct found found = find(&device, 3e6);

	EXPECT_EQ(0, found.repeats);
	EXPECT_EQ(2, device.deciding_trials);
}

TEST(endless_stalls_end_in_a_lower_bound)
{
	struct device device = { .rate = 1e6, .stalls = ~0ULL, .stall_share = 0.05 };
	struct found found = find(&device, 3e6);

	EXPECT_TRUE(found.value > 0.9e6 && found.value < 1e6);
	EXPECT_EQ(SEARCH_LIMIT_TESTER, found.limit);
	EXPECT_TRUE(device.seconds <= 5 * DECIDING_S);
}

/* However the stalls fall, an answer that is called the device's is near the truth. */
TEST(noise_gives_no_wrong_verdict)
{
	srand48(2889);
	for (int i = 0; i < 3 * DEVICES; i++) {
		struct device device = {
			.rate = between(50, 1e6),
			.buffer_s = between(0.01, 0.5),
			.tokens_s = between(0.001, 0.1),
			.stalls = lrand48() | (i % 2 ? lrand48() : 0),
			.stall_share = between(0.005, 0.7),
		};
		struct found found = find(&device, device.rate * between(1.2, 10));
		double ratio = found.value / device.rate;

		ASSERT_TRUE(ratio < 1.02 && (ratio > 0.98 || found.limit == SEARCH_LIMIT_TESTER))
		TH_LOG("device %d: %g of the truth", i, ratio);
	}
}

TEST(device_that_always_loses_has_no_throughput)
{
	const double ratios[] = { 1e-6, 1e-3, 0.01, 0.5, 1 };

	for (int i = 0; i < 5; i++) {
		struct device device = { .rate = 1e9, .loss_ratio = ratios[i] };
		struct found found = find(&device, 1e7);

		EXPECT_TRUE(found.value == 0);
		EXPECT_EQ(SEARCH_LIMIT_DEVICE, found.limit);
		EXPECT_LE(device.deciding_trials, 10);
	}
}

TEST(slight_loss_above_a_threshold_is_found)
{
	srand48(1242);
	for (int i = 0; i < DEVICES; i++) {
		struct device device = {
			.rate = 1e9,
			.loss_ratio = between(1e-6, 0.05),
			.lossy_from = between(1e6, 1e7),
		};
		double ratio = find(&device, 1e7).value / device.lossy_from;

		ASSERT_TRUE(ratio <= 1 && ratio > 1 - device.loss_ratio - 2 * RESOLUTION &&
			    device.seconds <= 2 * DECIDING_S)
		TH_LOG("device %d: %g of the truth in %g s, loss %g", i, ratio, device.seconds,
		       device.loss_ratio);
	}
}

TEST(goals_share_trials)
{
	struct device device = { .rate = 1e6, .buffer_s = 0.3 };
	struct search search = search_of(&device, 1e7);
	struct search_answer answer;

	ASSERT_EQ(0, search_run(&search, 0, &answer));
	ASSERT_EQ(0, search_run(&search, 0.05, &answer));
	EXPECT_TRUE(fabs(answer.value * 0.95 / 1e6 - 1) < RESOLUTION);
	EXPECT_EQ(2, device.deciding_trials);

	ASSERT_EQ(0, search_run(&search, 0, &answer));
	EXPECT_TRUE(fabs(answer.value / 1e6 - 1) < RESOLUTION);
	EXPECT_EQ(2, device.deciding_trials);
	search_release(&search);
}

static int measure_table(struct search_trial *trial, void *context)
{
	trial->outcome.offered = trial->load;
	trial->outcome.loss_ratio = trial->load > *(double *)context;
	return trial->load == floor(trial->load) && trial->index < 40 ? 0 : -ELOOP;
}

TEST(whole_numbers_are_found_exactly)
{
	for (int i = 0; i <= 5000; i += i < 20 ? 1 : 83) {
		double capacity = i;
		struct search search = { .config = {
						 .min_load = 1,
						 .max_load = 4096,
						 .whole = true,
						 .measure = measure_table,
						 .context = &capacity,
					 } };
		struct search_answer answer;

		ASSERT_EQ(0, search_run(&search, 0, &answer));
		EXPECT_EQ((long)fmin(capacity, 4096), (long)answer.value);
		search_release(&search);
	}
}

TEST_HARNESS_MAIN
