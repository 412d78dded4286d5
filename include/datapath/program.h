/* SPDX-License-Identifier: GPL-2.0 */
/* A trial's tables in memory. */
#ifndef DATAPATH_PROGRAM_H
#define DATAPATH_PROGRAM_H

#include <datapath/base.h>

/* Headers are copied so many bytes at a time, so as many must be readable after DCT_TABLE_BYTES. */
#define DP_COPY_SLACK 16

struct dp_program {
	union {
		void *tables[DCT_TABLE_COUNT];
		struct {
			struct dct_params *params;
			struct dct_lane *lanes;
			struct dct_schedule *schedules;
			struct dct_step *steps;
			struct dct_stream *streams;
			struct dct_size *sizes;
			struct dct_field *fields;
			struct dct_checksum *checksums;
			struct dct_crc_term *crc_terms;
			struct dct_crc_table *crc_tables;
			__u64 *values;
			__u8 *bytes;
			struct dct_receiver *receivers;
			struct dct_block *blocks;
		};
	};
	__u32 lengths[DCT_TABLE_COUNT];
	__u8 payload[DCT_LENGTH_MAX + DP_COPY_SLACK]; /* from dp_payload_fill() */
};

static inline size_t dp_entry_size(enum dct_table table)
{
	static const __u16 sizes[DCT_TABLE_COUNT] = {
		[DCT_TABLE_PARAMS] = sizeof(struct dct_params),
		[DCT_TABLE_LANES] = sizeof(struct dct_lane),
		[DCT_TABLE_SCHEDULES] = sizeof(struct dct_schedule),
		[DCT_TABLE_STEPS] = sizeof(struct dct_step),
		[DCT_TABLE_STREAMS] = sizeof(struct dct_stream),
		[DCT_TABLE_SIZES] = sizeof(struct dct_size),
		[DCT_TABLE_FIELDS] = sizeof(struct dct_field),
		[DCT_TABLE_CHECKSUMS] = sizeof(struct dct_checksum),
		[DCT_TABLE_CRC_TERMS] = sizeof(struct dct_crc_term),
		[DCT_TABLE_CRC_TABLES] = sizeof(struct dct_crc_table),
		[DCT_TABLE_VALUES] = sizeof(__u64),
		[DCT_TABLE_BYTES] = sizeof(__u8),
		[DCT_TABLE_RECEIVERS] = sizeof(struct dct_receiver),
		[DCT_TABLE_BLOCKS] = sizeof(struct dct_block),
	};

	return sizes[table];
}

static inline size_t dp_counters_size(enum dct_counters counters)
{
	static const __u16 sizes[DCT_COUNTERS_COUNT] = {
		[DCT_COUNTERS_LANE] = sizeof(struct dct_lane_counts),
		[DCT_COUNTERS_SCHEDULES] = sizeof(struct dct_schedule_counts),
		[DCT_COUNTERS_STREAMS] = sizeof(struct dct_stream_counts),
		[DCT_COUNTERS_RECEIVER] = sizeof(struct dct_receiver_counts),
		[DCT_COUNTERS_FLOWS] = sizeof(struct dct_flow),
		[DCT_COUNTERS_GROUPS] = sizeof(struct dct_group),
		[DCT_COUNTERS_LOGGED] = sizeof(__u64),
		[DCT_COUNTERS_EVENTS] = sizeof(struct dct_event),
		[DCT_COUNTERS_STAMPED] = sizeof(__u64),
		[DCT_COUNTERS_STAMPS] = sizeof(struct dct_stamp),
	};

	return sizes[counters];
}

static inline bool dp_counters_of_lane(enum dct_counters counters)
{
	return counters <= DCT_COUNTERS_STREAMS;
}

#endif
