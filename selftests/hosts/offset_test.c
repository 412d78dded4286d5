// SPDX-License-Identifier: GPL-2.0
/* The estimate of another host's clock, in virtual time, and the packing of counters. */
#include <math.h>

#include "kselftest_harness.h"
#include "remote/offset.h"
#include "remote/wire.h"
#include <datapath/skew.h>

#define INTERVAL_NS 100000000

/* An agent's clock and the way to it. */
struct world {
	uint64_t seed, draws;
	int64_t now_ns; /* the agent's */
	int64_t base_ns;
	double drifted_ns, rate;
	int64_t out_ns, back_ns; /* the least delays */
	struct offset offset;
};

static uint64_t draw(struct world *world, uint64_t below)
{
	return dp_random(world->seed, world->draws++) % below;
}

/* Often close to the least, and now and then far from it. */
static int64_t delay(struct world *world, int64_t least_ns)
{
	return least_ns + draw(world, draw(world, 4) ? 20000 : 30000000);
}

static int64_t truth(const struct world *world)
{
	return world->base_ns + llround(world->drifted_ns);
}

static void pass_time(struct world *world)
{
	world->now_ns += INTERVAL_NS;
	world->drifted_ns += world->rate * INTERVAL_NS;
}

static void probe(struct world *world)
{
	dct_offset_add(&world->offset,
		       (struct offset_range){ world->now_ns,
					      truth(world) - delay(world, world->out_ns),
					      truth(world) + delay(world, world->back_ns) });
}

static void world_init(struct world *world, uint64_t seed)
{
	*world = (struct world){ .seed = seed };
	world->now_ns = draw(world, 1ULL << 56);
	world->base_ns = draw(world, 1ULL << 61) - (1LL << 56);
	world->rate = ((double)draw(world, 1900) - 950) / 1e6;
	world->out_ns = 1000 + draw(world, 100000);
	world->back_ns = 1000 + draw(world, 100000);
}

static uint64_t true_error(const struct world *world, uint64_t skew)
{
	return llabs(dp_signature_age(&(struct dp_signature){ .flow_and_time = truth(world) },
				      dp_skew_at(skew, world->now_ns)));
}

TEST(the_bound_holds_and_comes_down_to_the_round_trip)
{
	for (uint64_t seed = 0; seed < 200; seed++) {
		struct world world;
		uint64_t bound_ns = 0;

		world_init(&world, seed);
		probe(&world);
		for (int i = 0; i < 100; i++) {
			uint64_t skew = dct_offset_skew(&world.offset, world.now_ns);

			pass_time(&world);
			probe(&world);
			bound_ns = dct_offset_skew_error(&world.offset, world.now_ns, skew);
			ASSERT_LE(true_error(&world, skew), bound_ns) TH_LOG("seed %lu", seed);
		}
		ASSERT_LE(bound_ns, world.out_ns + world.back_ns + 50000) TH_LOG("seed %lu", seed);
	}
}

/* As when NTP begins to slew. Until a probe contradicts the old rate, nothing can show it. */
TEST(a_change_of_rate_is_followed)
{
	for (uint64_t seed = 0; seed < 50; seed++) {
		struct offset_range range;
		struct world world;

		world_init(&world, seed);
		for (int i = 0; i < 200; i++) {
			world.rate = i == 80 ? -world.rate : world.rate;
			pass_time(&world);
			probe(&world);
			range = dct_offset_at(&world.offset, world.now_ns);
			ASSERT_LE(range.low_ns, range.high_ns);
			if (i < 80 + OFFSET_READINGS && i >= 80)
				continue;
			ASSERT_LE(range.low_ns, truth(&world)) TH_LOG("seed %lu", seed);
			ASSERT_GE(range.high_ns, truth(&world)) TH_LOG("seed %lu", seed);
		}
	}
}

TEST(counters_survive_packing_and_nothing_shorter_passes)
{
	static uint64_t words[16 * 16], back[16 * 16];
	static uint8_t bytes[sizeof(words) * 3 / 2];
	struct world world = {};

	for (int round = 0; round < 200; round++) {
		size_t size;

		for (size_t i = 0; i < ARRAY_SIZE(words); i++)
			words[i] = draw(&world, UINT64_MAX) >> draw(&world, 1 + round % 64);
		size = dct_wire_pack(bytes, words, DCT_COUNTERS_FLOWS, 16);
		ASSERT_LE(size, sizeof(bytes));
		ASSERT_TRUE(dct_wire_unpack(back, bytes, size, DCT_COUNTERS_FLOWS, 16));
		ASSERT_EQ(0, memcmp(words, back, sizeof(words)));
		ASSERT_FALSE(
			dct_wire_unpack(back, bytes, draw(&world, size), DCT_COUNTERS_FLOWS, 16));
	}
}

TEST_HARNESS_MAIN
