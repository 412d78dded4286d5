// SPDX-License-Identifier: GPL-2.0
/* The library compiles this file too, so it asks little of the kernel. */
#include <linux/if_ether.h>
#include <linux/sched.h>

#include "validate.h"

#define TIME_MAX_NS (1ULL << 60)

struct validation {
	const struct dp_program *program;
	u32 used[DCT_TABLE_COUNT];
	u64 signed_flows;
};

/* Each check returns what is wrong, or NULL. */

static bool within(const struct validation *v, enum dct_table table, u64 first, u64 count)
{
	u32 length = v->program->lengths[table];

	return first <= length && count <= length - first;
}

/* Ranges that follow one another cannot be shared, which keeps the work linear. */
static bool claim(struct validation *v, enum dct_table table, struct dct_range range)
{
	if (!range.count)
		return true;
	if (range.first < v->used[table] || !within(v, table, range.first, range.count))
		return false;
	v->used[table] = range.first + range.count;
	return true;
}

static const char *check_params(const struct validation *v)
{
	const struct dct_params *params = v->program->params;

	if (v->program->lengths[DCT_TABLE_PARAMS] != 1)
		return "a trial has exactly one entry of parameters";
	if (params->flags & ~DCT_TRIAL_FLAGS)
		return "the trial has an unknown flag";
	if (params->log_size > DCT_LOG_MAX || params->stamp_log_size > DCT_LOG_MAX)
		return "a log is too large";
	if (!is_power_of_2(params->window_words) || params->window_words > DCT_WINDOW_WORDS_MAX)
		return "the window is not a power of two up to 256 words";
	if (params->bucket_shift > 60)
		return "buckets are too long";
	if (params->trailer_count > DCT_TRAILERS_MAX)
		return "there are too many lengths of trailer";
	if (v->program->lengths[DCT_TABLE_LANES] > DCT_LANES_MAX ||
	    v->program->lengths[DCT_TABLE_RECEIVERS] > DCT_PORTS_MAX)
		return "there are too many lanes or receivers";
	return NULL;
}

static const char *check_field(const struct validation *v, const struct dct_stream *stream,
			       const struct dct_field *field)
{
	if (field->mode >= DCT_FIELD_MODES)
		return "a field has an unknown mode";
	if (field->bytes > 7 || !field->bits || field->bits + field->shift > 8 * field->bytes)
		return "a field's bits do not fit its bytes";
	if (field->offset + field->bytes > stream->header.count)
		return "a field is outside the header";
	if (!field->count)
		return "a field has no values";
	if (field->mode == DCT_FIELD_LIST &&
	    !within(v, DCT_TABLE_VALUES, field->base, field->count))
		return "a field's list is outside the table of values";
	if (field->summed_in >> stream->checksums.count)
		return "a field is summed in a checksum that is not there";
	return NULL;
}

static const char *check_size(struct validation *v, const struct dct_stream *stream,
			      const struct dct_size *size)
{
	u32 fixed = stream->header.count + stream->trailer.count +
		    (stream->flags & DCT_SIGNED ? DCT_SIGNATURE_SIZE : 0);

	if (size->length < fixed || size->length > DCT_LENGTH_MAX)
		return "a frame is too long, or too short for its header, signature and trailer";
	if (!claim(v, DCT_TABLE_CRC_TERMS, size->crc_terms) ||
	    size->crc_terms.count > stream->header.count)
		return "a size's CRC terms are out of range or of order";

	for (u32 i = 0; i < size->crc_terms.count; i++) {
		const struct dct_crc_term *term = &v->program->crc_terms[size->crc_terms.first + i];

		if (term->offset >= stream->header.count ||
		    !within(v, DCT_TABLE_CRC_TABLES, term->table, 1))
			return "a CRC term is outside the header or has no table";
	}
	return NULL;
}

static const char *check_layout(struct validation *v, const struct dct_stream *stream)
{
	if (stream->flags & ~DCT_STREAM_FLAGS)
		return "a stream has an unknown flag";
	if (!within(v, DCT_TABLE_BYTES, stream->header.first, stream->header.count) ||
	    !within(v, DCT_TABLE_BYTES, stream->trailer.first, stream->trailer.count))
		return "a header or trailer is outside the table of bytes";
	if (stream->header.count < ETH_HLEN || stream->header.count > DCT_LENGTH_MAX ||
	    stream->trailer.count > DCT_TRAILER_MAX)
		return "a header or trailer has an impossible length";
	if (stream->network_offset < ETH_HLEN ||
	    stream->network_offset > stream->transport_offset ||
	    stream->transport_offset > stream->header.count)
		return "the network and transport offsets are not in order within the header";
	if (!stream->flows || (u64)stream->first_flow_id + stream->flows > DCT_FLOW_IDS)
		return "a stream has no flows, or IDs beyond 24 bits";
	v->signed_flows += stream->flags & DCT_SIGNED ? stream->flows : 0;
	if (v->signed_flows > DCT_FLOW_IDS)
		return "the signed streams have more flows than there are IDs";
	if (stream->stamp_one_in &&
	    (!is_power_of_2(stream->stamp_one_in) || !(stream->flags & DCT_SIGNED)))
		return "a stream's stamps are not one in a power of two, or it is not signed";
	if (!claim(v, DCT_TABLE_SIZES, stream->sizes) || !stream->sizes.count)
		return "a stream's sizes are missing, or out of range or of order";
	if (!claim(v, DCT_TABLE_FIELDS, stream->fields) || stream->fields.count > DCT_FIELDS_MAX)
		return "a stream's fields are too many, or out of range or of order";
	if (!claim(v, DCT_TABLE_CHECKSUMS, stream->checksums) ||
	    stream->checksums.count > DCT_CHECKSUMS_MAX)
		return "a stream's checksums are too many, or out of range or of order";
	if (stream->flags & DCT_CRC &&
	    (stream->trailer.count < 4 || !within(v, DCT_TABLE_CRC_TABLES, 0, DCT_SIGNATURE_SIZE)))
		return "a CRC lacks its place in the trailer or its tables";
	return NULL;
}

static const char *check_stream(struct validation *v, const struct dct_stream *stream)
{
	const struct dp_program *program = v->program;
	const char *fault = check_layout(v, stream);

	for (u32 i = 0; !fault && i < stream->sizes.count; i++)
		fault = check_size(v, stream, &program->sizes[stream->sizes.first + i]);
	for (u32 i = 0; !fault && i < stream->fields.count; i++)
		fault = check_field(v, stream, &program->fields[stream->fields.first + i]);
	for (u32 i = 0; !fault && i < stream->checksums.count; i++) {
		const struct dct_checksum *sum = &program->checksums[stream->checksums.first + i];

		if (sum->offset + 2 > stream->header.count ||
		    sum->summed_in >> stream->checksums.count)
			fault = "a checksum is outside the header, or summed in one that is not there";
	}
	cond_resched();
	return fault;
}

static const char *check_schedule(struct validation *v, const struct dct_lane *lane,
				  const struct dct_schedule *schedule)
{
	u64 gap_max = schedule->flags & DCT_POISSON ? DCT_POISSON_GAP_MAX : DCT_GAP_MAX;

	if (schedule->flags & ~DCT_SCHEDULE_FLAGS)
		return "a schedule has an unknown flag";
	if (!schedule->duration_ns && !schedule->count)
		return "a schedule has neither a duration nor a count";
	if (schedule->delay_ns > TIME_MAX_NS || schedule->duration_ns > TIME_MAX_NS ||
	    schedule->byte_gap > gap_max / DCT_LENGTH_MAX || schedule->burst_gap > DCT_GAP_MAX)
		return "a schedule's times are too long";
	if (!claim(v, DCT_TABLE_STEPS, schedule->steps) || !schedule->steps.count)
		return "a schedule's steps are missing, or out of range or of order";

	for (u32 i = 0; i < schedule->steps.count; i++) {
		const struct dct_step *step = &v->program->steps[schedule->steps.first + i];

		if (step->stream >= lane->streams.count || step->gap > gap_max)
			return "a step has too long a gap, or a stream that is not its lane's";
	}
	cond_resched();
	return NULL;
}

static const char *check_lane(struct validation *v, const struct dct_lane *lane)
{
	const struct dp_program *program = v->program;
	const char *fault = NULL;

	if (lane->port >= DCT_PORTS_MAX || lane->priority > 7)
		return "a lane's port or priority is out of range";
	if (lane->pause_delay_ns > TIME_MAX_NS)
		return "a lane's delay in pausing is too long";
	if (!lane->batch || lane->batch > DCT_BATCH_MAX)
		return "a lane's batch is not from 1 to 64";
	if (!claim(v, DCT_TABLE_STREAMS, lane->streams) ||
	    !claim(v, DCT_TABLE_SCHEDULES, lane->schedules) || !lane->schedules.count ||
	    lane->schedules.count > DCT_SCHEDULES_MAX)
		return "a lane's streams or schedules are missing, too many, or out of range or order";

	for (u32 i = 0; !fault && i < lane->streams.count; i++)
		fault = check_stream(v, &program->streams[lane->streams.first + i]);
	for (u32 i = 0; !fault && i < lane->schedules.count; i++)
		fault = check_schedule(v, lane, &program->schedules[lane->schedules.first + i]);
	return fault;
}

static const char *check_receiver(struct validation *v, const struct dct_receiver *receiver)
{
	if (receiver->port >= DCT_PORTS_MAX)
		return "a receiver's port is out of range";
	if (receiver->slots > DCT_SLOTS_MAX || receiver->groups > DCT_GROUPS_MAX ||
	    (u64)receiver->slots * v->program->params->window_words * 8 > DCT_TABLE_BYTES_MAX)
		return "a receiver has too many flows or groups, or too large windows";
	if (!claim(v, DCT_TABLE_BLOCKS, receiver->blocks))
		return "a receiver's blocks are out of range or of order";

	for (u32 i = 0; i < receiver->blocks.count; i++) {
		const struct dct_block *block = &v->program->blocks[receiver->blocks.first + i];

		if (block->flows && ((u64)block->first_slot + block->flows > receiver->slots ||
				     block->group >= receiver->groups))
			return "a block has slots or a group that its receiver has not";
	}
	cond_resched();
	return NULL;
}

const char *dctest_validate(const struct dp_program *program)
{
	struct validation v = { .program = program };
	const char *fault = check_params(&v);

	for (u32 i = 0; !fault && i < program->lengths[DCT_TABLE_LANES]; i++)
		fault = check_lane(&v, &program->lanes[i]);
	for (u32 i = 0; !fault && i < program->lengths[DCT_TABLE_RECEIVERS]; i++)
		fault = check_receiver(&v, &program->receivers[i]);
	return fault;
}
