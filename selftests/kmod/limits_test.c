// SPDX-License-Identifier: GPL-2.0
/*
 * Each of the module's limits: at the most that it takes, and at one more.
 *
 * runs-on: uml
 */
#include <linux/if_ether.h>
#include <sys/mman.h>

#include "kmod/fixture.h"

/* The ports from here on are not open, so that a trial on them is only checked. */
#define CLOSED_PORT 2

/* A trial in which every list has a length of its own. */
struct shape {
	uint32_t lanes, schedules, fields, checksums, trailers, trailer, batch, length, flows;
	uint32_t receivers, slots, groups, window_words, log_size, stamp_log_size, port;
};

static const struct shape least = {
	.lanes = 1,
	.schedules = 1,
	.batch = 1,
	.length = 60,
	.flows = 1,
	.receivers = 1,
	.window_words = 1,
	.port = CLOSED_PORT,
};

#define LIMIT(member, ...)                                           \
	{                                                            \
#member, offsetof(struct shape, member), __VA_ARGS__ \
	}

static const struct limit {
	const char *name;
	size_t offset;
	uint32_t most;
	const char *refusal;
	bool too_large_to_try; /* at its most it takes half a gigabyte */
} limits[] = {
	LIMIT(lanes, DCT_LANES_MAX, "too many lanes"),
	LIMIT(schedules, DCT_SCHEDULES_MAX, "schedules are missing, too many"),
	LIMIT(fields, DCT_FIELDS_MAX, "fields are too many"),
	LIMIT(checksums, DCT_CHECKSUMS_MAX, "checksums are too many"),
	LIMIT(trailers, DCT_TRAILERS_MAX, "too many lengths of trailer"),
	LIMIT(trailer, DCT_TRAILER_MAX, "impossible length"),
	LIMIT(batch, DCT_BATCH_MAX, "batch is not from 1"),
	LIMIT(length, DCT_LENGTH_MAX, "frame is too long"),
	LIMIT(flows, DCT_FLOW_IDS, "IDs beyond 24 bits"),
	LIMIT(receivers, DCT_PORTS_MAX, "too many lanes or receivers"),
	LIMIT(slots, DCT_SLOTS_MAX, "too many flows"),
	LIMIT(groups, DCT_GROUPS_MAX, "too many flows or groups"),
	LIMIT(window_words, DCT_WINDOW_WORDS_MAX, "window is not a power of two up to"),
	LIMIT(log_size, DCT_LOG_MAX, "log is too large", true),
	LIMIT(stamp_log_size, DCT_LOG_MAX, "log is too large", true),
	LIMIT(port, DCT_PORTS_MAX - 1, "port or priority is out of range"),
};

/* Appends @count copies of an entry. */
#define REPEAT(table, count, ...) repeat(compiled, DCT_TABLE_##table, count, &(__VA_ARGS__))

static struct dct_range repeat(struct compiled *compiled, enum dct_table table, uint32_t count,
			       const void *entry)
{
	struct dct_range range = { compiled->program.lengths[table], count };

	while (count--)
		dct_append(compiled, table, entry, 1);
	return range;
}

static void add_lane(struct compiled *compiled, const struct shape *shape)
{
	const struct dct_stream stream = {
		.header = REPEAT(BYTES, ETH_HLEN, (__u8){ 0 }),
		.trailer = REPEAT(BYTES, shape->trailer, (__u8){ 0 }),
		.sizes = REPEAT(SIZES, 1, (struct dct_size){ .length = shape->length }),
		.fields = REPEAT(FIELDS, shape->fields,
				 (struct dct_field){ .count = 1, .bytes = 1, .bits = 1 }),
		.checksums = REPEAT(CHECKSUMS, shape->checksums, (struct dct_checksum){}),
		.flows = shape->flows,
		.network_offset = ETH_HLEN,
		.transport_offset = ETH_HLEN,
		.flags = DCT_SIGNED,
	};
	const struct dct_lane lane = {
		.schedules = { compiled->program.lengths[DCT_TABLE_SCHEDULES], shape->schedules },
		.streams = REPEAT(STREAMS, 1, stream),
		.port = shape->port,
		.batch = shape->batch,
	};

	for (uint32_t i = 0; i < shape->schedules; i++)
		REPEAT(SCHEDULES, 1,
		       (struct dct_schedule){ REPEAT(STEPS, 1, (struct dct_step){}), .count = 1 });
	REPEAT(LANES, 1, lane);
}

static int arm_shape(struct client *client, const struct shape *shape)
{
	struct compiled *compiled = calloc(1, sizeof(*compiled));
	int err;

	REPEAT(PARAMS, 1,
	       (struct dct_params){ .log_size = shape->log_size,
				    .window_words = shape->window_words,
				    .trailer_count = shape->trailers,
				    .stamp_log_size = shape->stamp_log_size });
	for (uint32_t i = 0; i < shape->lanes; i++)
		add_lane(compiled, shape);
	REPEAT(RECEIVERS, shape->receivers,
	       (struct dct_receiver){
		       .slots = shape->slots, .groups = shape->groups, .port = shape->port });
	err = arm_partly(client, &compiled->program);
	dct_compiled_free(compiled);
	return err;
}

TEST_MODULE(takes_the_most_of_each_list_and_no_more)
{
	for (const struct limit *limit = limits; limit < limits + ARRAY_SIZE(limits); limit++) {
		struct shape shape = least;
		uint32_t *member = (uint32_t *)((char *)&shape + limit->offset);
		const char *refusal = self->client.netlink->refusal;

		*member = limit->most;
		if (!limit->too_large_to_try) {
			EXPECT_EQ(0, arm_shape(&self->client, &shape))
			TH_LOG("%s: %s", limit->name, refusal);
		}
		++*member;
		EXPECT_EQ(-EINVAL, arm_shape(&self->client, &shape));
		EXPECT_NE(NULL, strstr(refusal, limit->refusal))
		TH_LOG("%s: %s", limit->name, refusal);
	}
}

/* Preparing timestamps takes time for each stream's flows, so their total needs a bound. */
TEST_MODULE(streams_together_have_no_more_flows_than_ids)
{
	struct shape shape = least;

	shape.lanes = 2;
	shape.flows = DCT_FLOW_IDS / 2;
	EXPECT_EQ(0, arm_shape(&self->client, &shape));
	shape.flows++;
	EXPECT_REFUSED(-EINVAL, arm_shape(&self->client, &shape));
}

TEST_MODULE(runs_the_most_lanes_on_one_thread)
{
	struct shape shape = least;

	shape.lanes = DCT_LANES_MAX;
	shape.port = 0;
	ASSERT_EQ(0, arm_shape(&self->client, &shape) ?: start(&self->client));
	EXPECT_EQ(1, await_end(&self->client, PATIENCE_MS));
	EXPECT_EQ(0, sh("test $(cat /sys/class/net/a/statistics/tx_packets) = %d", DCT_LANES_MAX));
}

static uint64_t available_bytes(void)
{
	FILE *file = fopen("/proc/meminfo", "re");
	uint64_t kilobytes = 0;
	char line[128];

	while (fgets(line, sizeof(line), file)) {
		if (!strncmp(line, "MemAvailable:", strlen("MemAvailable:")))
			kilobytes = strtoull(line + strlen("MemAvailable:"), NULL, 10);
	}
	fclose(file);
	return kilobytes * 1024;
}

/* One table of seven eighths of what is left, once this process has taken all over a gigabyte. */
TEST_MODULE(leaves_the_host_some_memory)
{
	uint64_t excess = dp_max(available_bytes(), DCT_TABLE_BYTES_MAX) - DCT_TABLE_BYTES_MAX;
	__u32 lengths[DCT_TABLE_COUNT] = {};
	int fd;

	fd = memfd_create("ballast", MFD_CLOEXEC);
	ASSERT_EQ(0, posix_fallocate(fd, 0, (off_t)excess + 1));
	lengths[DCT_TABLE_BYTES] = available_bytes() / 8 * 7;
	EXPECT_REFUSED(-ENOMEM, new_trial(&self->client, lengths));
	close(fd);
}

TEST_HARNESS_MAIN
