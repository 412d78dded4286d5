/* SPDX-License-Identifier: GPL-2.0 */
/* Turning a trial's description into the tables that engines run. */
#ifndef LIB_COMPILE_COMPILE_H
#define LIB_COMPILE_COMPILE_H

#include <datapath/program.h>

#include "tester.h"

/* A stream's flows are divided among @lanes lanes that follow one another. */
struct stream_plan {
	uint32_t flows; /* 0 if it is not signed */
	uint32_t first_flow_id;
	uint32_t fanout;
	uint32_t first_lane;
	uint32_t lanes; /* 0 if no schedule uses it */
	uint32_t index_in_lane;
};

struct path_plan {
	uint32_t stream;
	uint32_t tx_port;
	uint32_t receiver;
	uint32_t first_slot;
	uint32_t group; /* counted over all receivers, in their order */
};

struct compiled {
	struct dctest *tester;
	struct stream_plan *streams;
	size_t stream_count;
	size_t schedule_count;
	struct path_plan *paths;
	size_t path_count;
	size_t group_count;
	uint32_t *block_streams; /* the stream that each block of flow IDs belongs to */
	uint32_t block_count;
	uint32_t *schedule_origins;		 /* the user's schedule for each of the program's */
	struct dct_stream_counts *stream_counts; /* of the program's streams, once it is finished */

	/* Only while compiling. */
	const struct dctest_trial *trial;
	bool live; /* for open ports, and not to be rendered */
	int err;   /* the first failure of dct_append() */
	size_t table_bytes;
	uint32_t capacities[DCT_TABLE_COUNT];
	uint16_t crc_tables[DCT_LENGTH_MAX]; /* by distance from the CRC: 1 + the table's index */

	struct dp_program program;
};

int dct_compile(struct dctest *tester, const struct dctest_trial *trial, bool live,
		struct compiled **result);
void dct_compiled_free(struct compiled *compiled);

/* The first of a stream's flows that lane @lane of @lanes sends; also right for lane == lanes. */
static inline uint32_t dct_slice_start(uint32_t flows, uint32_t lane, uint32_t lanes)
{
	return (uint64_t)flows * lane / lanes;
}

/* The parts of dct_compile(). */

/* Copies @count entries, or zeros for NULL. After a failure, kept in err, it does nothing. */
struct dct_range dct_append(struct compiled *compiled, enum dct_table table, const void *entries,
			    size_t count);

int dct_check_trial(struct dctest *tester, const struct dctest_trial *trial, bool live);
int dct_compile_receivers(struct compiled *compiled);
int dct_compile_lanes(struct compiled *compiled);

/* Appends all that @stream's frames need, and describes them in @out, but for flows and IDs. */
int dct_compile_frames(struct compiled *compiled, const struct dctest_stream *stream,
		       struct dct_stream *out);

/* Gives @size its CRC and terms. @frame has zeros in each bit that is set in @varying. */
void dct_compile_crc(struct compiled *compiled, const struct dctest_stream *stream,
		     const uint8_t *frame, const uint8_t *varying, struct dct_size *size);

/* The mean time from one of a schedule's frames to the next; 0 if it is unpaced. */
double dct_mean_gap_ns(const struct dctest_trial *trial, const struct dctest_schedule *schedule);

#endif
