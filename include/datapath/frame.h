/* SPDX-License-Identifier: GPL-2.0 */
/* Turning a stream's template into one frame. */
#ifndef DATAPATH_FRAME_H
#define DATAPATH_FRAME_H

#include <datapath/field.h>
#include <datapath/program.h>
#include <datapath/signature.h>

/* All that tells one frame from another, but for its time: it can be written again later. */
struct dp_frame {
	const struct dct_stream *stream;
	const struct dct_size *size;
	__u64 index; /* among the stream's frames */
	__u32 flow; /* among the stream's flows */
	__u32 sequence;
};

static __always_inline void dp_sums_add(__u64 *sums, __u32 summed_in, __u64 sum)
{
	for (; summed_in; summed_in &= summed_in - 1)
		sums[__builtin_ctz(summed_in)] += sum;
}

/* A call to memcpy() costs more than a usual header takes to copy. */
static __always_inline void dp_copy_words(__u8 *to, const __u8 *from, __u32 length)
{
	for (__u32 offset = 0; offset < length; offset += 8) {
		__u64 word;

		__builtin_memcpy(&word, from + offset, sizeof(word));
		asm("" : "+r"(word));
		__builtin_memcpy(to + offset, &word, sizeof(word));
	}
}

static __always_inline void dp_frame_vary(const struct dp_program *program,
					  const struct dp_frame *frame, __u8 *bytes, __u64 *sums)
{
	const struct dct_stream *stream = frame->stream;

	for (__u32 i = 0; i < stream->fields.count; i++) {
		const struct dct_field *field = &program->fields[stream->fields.first + i];
		__u64 index = field->per_frame ? frame->index :
						 (__u64)stream->first_flow_index + frame->flow;
		__u64 value = dp_field_value(field, program->values, index, frame->size->length);

		dp_sums_add(sums, field->summed_in, dp_field_write(field, value, bytes));
	}
}

/* Writes payload and signature up to @end, and returns what the signature adds to a checksum. */
static __always_inline __u64 dp_frame_sign(const struct dp_program *program,
					   const struct dp_frame *frame, __u8 *bytes, __u32 end,
					   __u64 now_ns)
{
	const struct dct_stream *stream = frame->stream;
	__u32 payload_length = end - DCT_SIGNATURE_SIZE - stream->header.count;
	struct dp_signature signature;

	if (payload_length > 64)
		__builtin_memcpy(bytes + stream->header.count, program->payload, payload_length);
	else
		dp_copy_words(bytes + stream->header.count, program->payload, payload_length);

	dp_signature_make(&signature, program->params->key, stream->first_flow_id + frame->flow,
			  frame->sequence, now_ns, payload_length);
	dp_signature_write(&signature, bytes + end - DCT_SIGNATURE_SIZE);

	return dp_sum_of(dp_sum_shorten(signature.flow_and_time) +
				 dp_sum_shorten(signature.sequence_and_check) + payload_length,
			 end);
}

/* Writes the CRC at @end, and returns what it adds to a checksum. */
static __always_inline __u64 dp_frame_crc(const struct dp_program *program,
					  const struct dp_frame *frame, __u8 *bytes, __u32 end)
{
	const struct dct_crc_table *tables = program->crc_tables;
	const struct dct_size *size = frame->size;
	__u32 crc = size->crc;

	for (__u32 i = 0; i < size->crc_terms.count; i++) {
		const struct dct_crc_term *term = &program->crc_terms[size->crc_terms.first + i];

		crc ^= tables[term->table].entries[bytes[term->offset] & term->mask];
	}
	if (frame->stream->flags & DCT_SIGNED) {
		const __u8 *signature = bytes + end - DCT_SIGNATURE_SIZE;

#pragma GCC unroll 18
		for (__u32 i = 0; i < DCT_SIGNATURE_SIZE; i++)
			crc ^= tables[i].entries[signature[i]];
	}

	crc = __builtin_bswap32(crc);
	dp_store16(bytes + end, crc >> 16);
	dp_store16(bytes + end + 2, crc);
	return dp_sum_of(crc, end);
}

static __always_inline void dp_frame_checksum(const struct dp_program *program,
					      const struct dp_frame *frame, __u8 *bytes,
					      __u64 *sums, __u64 end_sum)
{
	const struct dct_range *range = &frame->stream->checksums;

	for (__u32 i = 0; i < range->count; i++) {
		const struct dct_checksum *checksum = &program->checksums[range->first + i];
		__u16 value = ~dp_sum_fold(frame->size->sums[i] + sums[i] +
					   (checksum->covers_end ? end_sum : 0));

		if (dp_unlikely(!value) && checksum->never_zero)
			value = 0xffff;
		dp_store16(bytes + checksum->offset, value);
		dp_sums_add(sums, checksum->summed_in, value);
	}
}

/* Writes every byte of the frame, and may scribble on DP_COPY_SLACK more. */
static __always_inline void dp_frame_write(const struct dp_program *program,
					   const struct dp_frame *frame, __u8 *bytes, __u64 now_ns)
{
	const struct dct_stream *stream = frame->stream;
	__u32 end = frame->size->length - stream->trailer.count;
	__u64 sums[DCT_CHECKSUMS_MAX] = {};
	__u64 end_sum = 0;

	dp_copy_words(bytes, program->bytes + stream->header.first, stream->header.count);
	dp_frame_vary(program, frame, bytes, sums);

	if (dp_likely(stream->flags & DCT_SIGNED))
		end_sum = dp_frame_sign(program, frame, bytes, end, now_ns);
	else
		__builtin_memset(bytes + stream->header.count, 0, end - stream->header.count);

	if (stream->trailer.count) {
		dp_copy_words(bytes + end, program->bytes + stream->trailer.first,
			      stream->trailer.count);
		if (stream->flags & DCT_CRC)
			end_sum += dp_frame_crc(program, frame, bytes, end);
	}
	dp_frame_checksum(program, frame, bytes, sums, end_sum);
}

#endif
