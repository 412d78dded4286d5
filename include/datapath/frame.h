/* SPDX-License-Identifier: GPL-2.0 */
/* Turning a stream's template into one frame. */
#ifndef DATAPATH_FRAME_H
#define DATAPATH_FRAME_H

#include <datapath/field.h>
#include <datapath/program.h>
#include <datapath/signature.h>

/* A stream with its references looked up: each index followed would delay every frame. */
struct dp_template {
	const __u8 *header;
	const __u8 *trailer;
	const struct dct_field *fields;
	const struct dct_checksum *checksums;
	__u64 key;
	struct dct_stream spec;
};

/* All that tells one frame from another, but for its time: it can be written again later. */
struct dp_frame {
	const struct dp_template *template;
	const struct dct_size *size;
	__u64 index; /* among the stream's frames */
	__u32 flow;  /* among the stream's flows */
	__u32 sequence;
};

static inline void dp_template_init(struct dp_template *template, const struct dp_program *program,
				    const struct dct_stream *spec)
{
	template->header = program->bytes + spec->header.first;
	template->trailer = program->bytes + spec->trailer.first;
	template->fields = program->fields + spec->fields.first;
	template->checksums = program->checksums + spec->checksums.first;
	template->key = program->params->key;
	template->spec = *spec;
}

static __always_inline void dp_sums_add(__u64 *sums, __u32 summed_in, __u64 sum)
{
	for (; summed_in; summed_in &= summed_in - 1)
		sums[__builtin_ctz(summed_in)] += sum;
}

/* A call to memcpy() costs more than a usual header takes to copy. @length is not 0. */
static __always_inline void dp_copy_short(__u8 *to, const __u8 *from, __u32 length)
{
	const __u8 *end = from + length;

	do {
		__builtin_memcpy(to, from, DP_COPY_SLACK);
		to += DP_COPY_SLACK;
		from += DP_COPY_SLACK;
		/* Or the compiler would make the call after all. */
		asm("" : "+r"(from));
	} while (from < end);
}

static __always_inline void dp_copy_long(__u8 *to, const __u8 *from, size_t length)
{
#if defined(CONFIG_X86_64) && !defined(CONFIG_KASAN)
	/* The kernel's memcpy() moves a word at a time unless short strings are fast too. */
	if (length > 512) {
		asm volatile("rep movsb" : "+D"(to), "+S"(from), "+c"(length) : : "memory");
		return;
	}
#endif
	__builtin_memcpy(to, from, length);
}

static __always_inline void dp_frame_vary(const struct dp_program *program,
					  const struct dp_frame *frame, __u8 *bytes, __u64 *sums)
{
	const struct dp_template *template = frame->template;
	const struct dct_field *field = template->fields;

	for (__u32 left = template->spec.fields.count; left; left--, field++) {
		__u64 index = field->per_frame
				      ? frame->index
				      : (__u64) template->spec.first_flow_index + frame->flow;
		__u64 value = dp_field_value(field, program->values, index, frame->size->length);

		dp_sums_add(sums, field->summed_in, dp_field_write(field, value, bytes));
	}
}

/* Writes payload and signature up to @end, and returns what the signature adds to a checksum. */
static __always_inline __u64 dp_frame_sign(const struct dp_program *program,
					   const struct dp_frame *frame, __u8 *bytes, __u32 end,
					   __u64 now_ns)
{
	const struct dp_template *template = frame->template;
	__u32 header_length = template->spec.header.count;
	__u32 payload_length = end - DCT_SIGNATURE_SIZE - header_length;
	struct dp_signature signature = {};
	__u64 sum;

	dp_signature_make(&signature, template->key, template->spec.first_flow_id + frame->flow,
			  frame->sequence, now_ns, payload_length);
	if (payload_length > 128)
		dp_copy_long(bytes + header_length, program->payload, payload_length);
	else if (payload_length)
		dp_copy_short(bytes + header_length, program->payload, payload_length);
	dp_signature_write(&signature, bytes + end - DCT_SIGNATURE_SIZE);

	sum = signature.flow_and_time + signature.sequence_and_check;
	return (dp_sum_shorten(sum) + (sum < signature.flow_and_time) + payload_length)
	       << (end & 1) * 8;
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
	if (frame->template->spec.flags & DCT_SIGNED) {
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

static __always_inline void dp_frame_checksum(const struct dp_frame *frame, __u8 *bytes,
					      __u64 *sums, __u64 end_sum)
{
	const struct dct_checksum *checksum = frame->template->checksums;

	for (__u32 i = 0, count = frame->template->spec.checksums.count; i < count;
	     i++, checksum++) {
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
					   const struct dp_frame *which, __u8 *bytes, __u64 now_ns)
{
	/* A copy is not read again after each byte written. */
	const struct dp_frame copy = *which, *frame = &copy;
	const struct dct_stream *stream = &frame->template->spec;
	__u32 end = frame->size->length - stream->trailer.count;
	__u64 sums[DCT_CHECKSUMS_MAX] = {};
	__u64 end_sum = 0;

	dp_copy_short(bytes, frame->template->header, stream->header.count);
	if (stream->fields.count)
		dp_frame_vary(program, frame, bytes, sums);

	if (dp_likely(stream->flags & DCT_SIGNED))
		end_sum = dp_frame_sign(program, frame, bytes, end, now_ns);
	else
		__builtin_memset(bytes + stream->header.count, 0, end - stream->header.count);

	if (dp_unlikely(stream->trailer.count)) {
		dp_copy_short(bytes + end, frame->template->trailer, stream->trailer.count);
		if (stream->flags & DCT_CRC)
			end_sum += dp_frame_crc(program, frame, bytes, end);
	}
	dp_frame_checksum(frame, bytes, sums, end_sum);
}

#endif
