/* SPDX-License-Identifier: GPL-2.0 */
/* Header fields that vary, and the arithmetic that keeps Internet checksums right over them. */
#ifndef DATAPATH_FIELD_H
#define DATAPATH_FIELD_H

#include <datapath/base.h>

/* Both keep the sum modulo 65535, and never turn another value into 0. */
static __always_inline __u64 dp_sum_shorten(__u64 sum)
{
	return (sum >> 32) + (__u32)sum;
}

static __always_inline __u16 dp_sum_fold(__u64 sum)
{
	__u32 low = sum, high = sum >> 32;

	low += high;
	low += low < high;
	return (low + (low >> 16 | low << 16)) >> 16;
}

/* What a number in network order adds to a checksum, if @end is the offset after its last byte. */
static __always_inline __u64 dp_sum_of(__u64 value, __u32 end)
{
	return dp_sum_shorten(value) << (end & 1) * 8;
}

static __always_inline __u64 dp_field_value(const struct dct_field *field, const __u64 *values,
					    __u64 index, __u32 frame_length)
{
	if (field->mode == DCT_FIELD_LENGTH)
		return frame_length - field->base;

	/* Most fields need neither division. */
	if (field->repeat > 1)
		index /= field->repeat;
	if (field->mode == DCT_FIELD_RANDOM)
		return field->base + ((dp_random(field->step, index) >> 32) * field->count >> 32);
	if (index >= field->count)
		index %= field->count;

	if (field->mode == DCT_FIELD_STEP)
		return field->base + field->step * index;
	if (field->mode == DCT_FIELD_SCATTER)
		return field->base + field->step * (index + 1) % field->count;
	return values[field->base + index];
}

/* Returns what the field adds to the checksums that cover it. */
static __always_inline __u64 dp_field_write(const struct dct_field *field, __u64 value, __u8 *frame)
{
	__u64 bits = (value & ((1ULL << field->bits) - 1)) << field->shift;
	__u32 end = field->offset + field->bytes;
	__u64 sum = dp_sum_of(bits, end);

	for (__u32 start = field->offset; end > start; bits >>= 8)
		frame[--end] |= bits;
	return sum;
}

#endif
