// SPDX-License-Identifier: GPL-2.0
#include <linux/if_ether.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "bench/broadcast.h"
#include "util/alloc.h"

/* Of one schedule. */
struct broadcast_sender {
	uint8_t *header;
	struct dctest_field fields[DCTEST_FIELDS_MAX];
	uint32_t *order;
};

unsigned int broadcast_period(double percent)
{
	return percent ? lround(100 / percent) : 0;
}

static struct dctest_stream address_to_all(struct broadcast_sender *sender,
					   const struct dctest_stream *test)
{
	struct dctest_stream stream = *test;

	sender->header = xcalloc(1, test->header_length);
	memcpy(sender->header, test->header, test->header_length);
	memset(sender->header, 0xff, ETH_ALEN);
	stream.header = sender->header;
	stream.flows = 0;
	stream.rx_port_count = 0;

	stream.fields = sender->fields;
	stream.field_count = 0;
	for (size_t i = 0; i < test->field_count && i < DCTEST_FIELDS_MAX; i++) {
		if (test->fields[i].bit_offset >= 8 * ETH_ALEN)
			sender->fields[stream.field_count++] = test->fields[i];
	}
	return stream;
}

/* Long enough for a whole number of rounds, so that the streams keep equal shares. */
static void interleave(struct broadcast_sender *sender, struct dctest_schedule *schedule,
		       uint32_t stream, unsigned int period)
{
	size_t turns = schedule->stream_count, count = period * turns;

	sender->order = xcalloc(count, sizeof(*sender->order));
	for (size_t i = 0, next = 0; i < count; i++)
		sender->order[i] = (i + 1) % period ? schedule->streams[next++ % turns] : stream;
	schedule->streams = sender->order;
	schedule->stream_count = count;
}

void broadcast_mix(struct broadcast *broadcast, struct dctest_trial *trial, unsigned int period)
{
	size_t count = trial->schedule_count;

	if (!period)
		return;
	*broadcast = (struct broadcast){
		.streams = xcalloc(trial->stream_count + count, sizeof(*broadcast->streams)),
		.schedules = xcalloc(count, sizeof(*broadcast->schedules)),
		.senders = xcalloc(count, sizeof(*broadcast->senders)),
		.sender_count = count,
	};
	memcpy(broadcast->streams, trial->streams, trial->stream_count * sizeof(*trial->streams));

	for (size_t i = 0; i < count; i++) {
		struct dctest_schedule *schedule = &broadcast->schedules[i];

		*schedule = trial->schedules[i];
		broadcast->streams[trial->stream_count + i] =
			address_to_all(&broadcast->senders[i],
				       &trial->streams[schedule->streams[0]]);
		interleave(&broadcast->senders[i], schedule, trial->stream_count + i, period);
	}
	trial->streams = broadcast->streams;
	trial->stream_count += count;
	trial->schedules = broadcast->schedules;
}

void broadcast_release(struct broadcast *broadcast)
{
	for (size_t i = 0; i < broadcast->sender_count; i++) {
		free(broadcast->senders[i].header);
		free(broadcast->senders[i].order);
	}
	free(broadcast->senders);
	free(broadcast->schedules);
	free(broadcast->streams);
}
