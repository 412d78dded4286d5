// SPDX-License-Identifier: GPL-2.0
/*
 * A stream's template. All that is the same in every frame is worked out here, so that an engine
 * spends time only on what varies.
 */
#include <datapath/field.h>
#include <string.h>

#include "compile/compile.h"

#define KNOWN_SIZES 16

_Static_assert((int)DCTEST_FIELD_LENGTH == (int)DCT_FIELD_LENGTH, "the modes are passed on");

struct template
{
	struct compiled *compiled;
	const struct dctest_stream *stream;
	struct dct_field fields[DCT_FIELDS_MAX];
	size_t field_count;
	struct dct_checksum checksums[DCT_CHECKSUMS_MAX];
	const struct dctest_checksum *checksum_specs[DCT_CHECKSUMS_MAX];
	size_t checksum_count;
	uint8_t varying[DCT_LENGTH_MAX]; /* the header's bits that fields set */
	uint8_t frame[DCT_LENGTH_MAX];	 /* with zeros in all that varies */
};

static bool field_is_constant(const struct dctest_stream *stream, const struct dctest_field *field)
{
	if (field->mode == DCTEST_FIELD_LENGTH)
		return stream->size_count == 1;
	return field->count == 1 || (!field->per_frame && stream->flows <= (field->repeat ?: 1));
}

static void add_field(struct template *template, const struct dctest_field *spec)
{
	const struct dctest_stream *stream = template->stream;
	unsigned int end = spec->bit_offset + spec->bits;
	struct dct_field field = {
		.base = spec->mode == DCTEST_FIELD_LIST ? 0 : spec->base,
		.step = spec->step,
		.count = spec->count ?: 1,
		.repeat = spec->repeat,
		.offset = spec->bit_offset / 8,
		.bytes = (end + 7) / 8 - spec->bit_offset / 8,
		.bits = spec->bits,
		.shift = -end % 8,
		.mode = spec->mode,
		.per_frame = spec->per_frame,
	};

	if (field.mode == DCT_FIELD_SCATTER)
		field.step %= field.count;
	for (unsigned int bit = spec->bit_offset; bit < end; bit++)
		template->frame[bit / 8] &= ~(0x80 >> bit % 8);

	if (field_is_constant(stream, spec)) {
		dp_field_write(&field,
			       dp_field_value(&field, (const __u64 *)spec->values, 0,
					      stream->sizes[0] - DCTEST_FCS_SIZE),
			       template->frame);
		return;
	}
	if (field.mode == DCT_FIELD_LIST)
		field.base = dct_append(template->compiled, DCT_TABLE_VALUES, spec->values,
					spec->count)
				     .first;
	dp_field_write(&field, DP_NEVER, template->varying);
	template->fields[template->field_count++] = field;
}

/* Completes the frame behind its header. */
static void fill_frame(struct template *template, size_t length)
{
	const struct dctest_stream *stream = template->stream;
	size_t end = length - stream->trailer_length, room = end - stream->header_length;
	uint8_t *payload = template->frame + stream->header_length;

	memset(payload, 0, room);
	if (stream->flows)
		memcpy(payload, template->compiled->program.payload, room - DCT_SIGNATURE_SIZE);
	if (stream->trailer_length)
		memcpy(template->frame + end, stream->trailer, stream->trailer_length);
	if (stream->crc)
		memset(template->frame + end, 0, 4);
}

static uint64_t sum_bytes(const uint8_t *bytes, size_t length)
{
	uint64_t sum = 0;

	for (size_t i = 0; i + 1 < length; i += 2)
		sum += bytes[i] << 8 | bytes[i + 1];
	return sum + (length % 2 ? bytes[length - 1] << 8 : 0);
}

static uint16_t constant_sum(const struct template *template, const struct dctest_checksum *spec,
			     size_t frame_length)
{
	size_t length = spec->length ?: frame_length - spec->start;
	uint64_t sum = sum_bytes(template->frame + spec->start, length);

	if (spec->addresses_length)
		sum += sum_bytes(template->frame + spec->addresses_start, spec->addresses_length) +
		       spec->protocol + length;
	return dp_sum_fold(sum);
}

static bool covers(const struct dctest_checksum *spec, unsigned int offset)
{
	return (offset >= spec->start && (!spec->length || offset < spec->start + spec->length)) ||
	       (offset >= spec->addresses_start &&
		offset < spec->addresses_start + spec->addresses_length);
}

static int add_checksum(struct template *template, const struct dctest_checksum *spec)
{
	const struct dctest_stream *stream = template->stream;
	const uint8_t bit = 1 << template->checksum_count;
	bool covers_end = !spec->length && (stream->flows || stream->crc);
	bool varies = covers_end || (!spec->length && stream->size_count > 1);
	uint16_t value;

	for (size_t i = 0; i < template->field_count; i++) {
		struct dct_field *field = &template->fields[i];

		if (covers(spec, field->offset) != covers(spec, field->offset + field->bytes - 1))
			return dct_fail(template->compiled->tester, -EINVAL,
					"a checksum covers only a part of a field");
		field->summed_in |= covers(spec, field->offset) ? bit : 0;
		varies |= covers(spec, field->offset);
	}
	for (size_t i = 0; i < template->checksum_count; i++) {
		struct dct_checksum *inner = &template->checksums[i];

		inner->summed_in |= covers(spec, inner->offset) ? bit : 0;
		varies |= covers(spec, inner->offset);
	}

	dp_store16(template->frame + spec->offset, 0);
	if (varies) {
		template->checksum_specs[template->checksum_count] = spec;
		template->checksums[template->checksum_count++] = (struct dct_checksum){
			.offset = spec->offset,
			.covers_end = covers_end,
			.never_zero = spec->never_zero,
		};
		return 0;
	}
	fill_frame(template, stream->sizes[0] - DCTEST_FCS_SIZE);
	value = ~constant_sum(template, spec, stream->sizes[0] - DCTEST_FCS_SIZE);
	dp_store16(template->frame + spec->offset, !value && spec->never_zero ? 0xffff : value);
	return 0;
}

/* A checksum that varies is written after the CRC, and so cannot be a part of it. */
static int check_crc(const struct template *template)
{
	const struct dctest_crc *crc = template->stream->crc;

	for (size_t i = 0; crc && i < template->checksum_count; i++) {
		unsigned int offset = template->checksums[i].offset;

		if (offset + 2 > crc->start &&
		    (!crc->ones || (crc->ones[offset] & crc->ones[offset + 1]) != 0xff))
			return dct_fail(template->compiled->tester, -EINVAL,
					"a CRC covers a checksum that varies, without masking it");
	}
	return 0;
}

static struct dct_size compile_size(struct template *template, size_t length)
{
	struct dct_size size = { .length = length };

	if (template->checksum_count || template->stream->crc)
		fill_frame(template, length);
	for (size_t i = 0; i < template->checksum_count; i++)
		size.sums[i] = constant_sum(template, template->checksum_specs[i], length);
	if (template->stream->crc)
		dct_compile_crc(template->compiled, template->stream, template->frame,
				template->varying, &size);
	return size;
}

/* A mix repeats a few sizes thousands of times, so the first ones are remembered. */
static struct dct_range add_sizes(struct template *template)
{
	const struct dctest_stream *stream = template->stream;
	struct compiled *compiled = template->compiled;
	struct dct_range range = { compiled->program.lengths[DCT_TABLE_SIZES], stream->size_count };
	struct dct_size known[KNOWN_SIZES + 1];
	size_t known_count = 0;

	for (size_t i = 0; i < stream->size_count; i++) {
		size_t length = stream->sizes[i] - DCTEST_FCS_SIZE, at = 0;

		while (at < known_count && known[at].length != length)
			at++;
		if (at == known_count) {
			known[at] = compile_size(template, length);
			known_count += known_count < KNOWN_SIZES;
		}
		dct_append(compiled, DCT_TABLE_SIZES, &known[at], 1);
	}
	return range;
}

int dct_compile_frames(struct compiled *compiled, const struct dctest_stream *stream,
		       struct dct_stream *out)
{
	/* Not zeroed whole: a capture is a million streams. */
	struct template template;
	int err = 0;

	template.compiled = compiled;
	template.stream = stream;
	template.field_count = 0;
	template.checksum_count = 0;
	memcpy(template.frame, stream->header, stream->header_length);
	memset(template.varying, 0, stream->header_length);

	for (size_t i = 0; i < stream->field_count; i++)
		add_field(&template, &stream->fields[i]);
	for (size_t i = 0; !err && i < stream->checksum_count; i++)
		err = add_checksum(&template, &stream->checksums[i]);
	if (!err)
		err = check_crc(&template);
	if (err)
		return err;

	out->flags = (stream->flows ? DCT_SIGNED : 0) | (stream->crc ? DCT_CRC : 0);
	out->network_offset = dp_max(stream->network_offset, DP_ETHERNET_SIZE);
	out->transport_offset = dp_max(stream->transport_offset, out->network_offset);
	out->header = dct_append(compiled, DCT_TABLE_BYTES, template.frame, stream->header_length);
	out->trailer = dct_append(compiled, DCT_TABLE_BYTES, stream->trailer,
				  stream->trailer_length);
	out->fields = dct_append(compiled, DCT_TABLE_FIELDS, template.fields, template.field_count);
	out->checksums = dct_append(compiled, DCT_TABLE_CHECKSUMS, template.checksums,
				    template.checksum_count);
	out->sizes = add_sizes(&template);
	return compiled->err;
}
