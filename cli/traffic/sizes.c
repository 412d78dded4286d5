// SPDX-License-Identifier: GPL-2.0
#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include <dctest/trial.h>

#include "traffic/sizes.h"
#include "util/alloc.h"
#include "util/error.h"
#include "util/units.h"

/* 7:4:1, in an order that keeps the load even. */
static const uint16_t imix[] = { 64, 594, 64, 64, 594, 64, 1518, 64, 594, 64, 64, 594 };

/* RFC 6985, section 4: the sizes of the letters from a on. */
static const uint16_t genes[] = { 64, 128, 256, 512, 1024, 1280, 1518, 2112, 9000, 16000 };

static int add_sizes(struct frame_size *size, uint16_t bytes, uint64_t times)
{
	if (times > DCTEST_SIZES_MAX - size->count)
		return fail(EXIT_USAGE, "the mix is too long; give at most %d frames",
			    DCTEST_SIZES_MAX);

	size->sizes = xreallocarray(size->sizes, size->count + times, sizeof(*size->sizes));
	while (times--)
		size->sizes[size->count++] = bytes;
	return 0;
}

static int parse_genome(struct frame_size *size, const char *text)
{
	int err = 0;

	for (const char *letter = text; !err && *letter; letter++) {
		size_t gene = (size_t)(*letter - 'a');

		if (gene >= ARRAY_SIZE(genes))
			return fail(
				EXIT_USAGE,
				"'%s' is not imix or a genome of the letters a to j; write other mixes as 64x7+594x4+1518",
				text);
		err = add_sizes(size, genes[gene], 1);
	}
	return err;
}

/* BYTES or BYTESxTIMES. */
static int parse_run(struct frame_size *size, char *run, const char *text)
{
	char *times_text = strchr(run + (strncmp(run, "0x", 2) ? 0 : 2), 'x');
	uint64_t bytes, times = 1;

	if (times_text)
		*times_text++ = '\0';
	if (parse_whole(run, UNIT_BYTES, &bytes) || bytes < FRAME_SIZE_MIN ||
	    bytes > DCTEST_SIZE_MAX)
		return fail(EXIT_USAGE,
			    "'%s' is not a frame size; give %d to %d bytes, with the FCS", run,
			    FRAME_SIZE_MIN, DCTEST_SIZE_MAX);
	if (times_text && (parse_whole(times_text, UNIT_COUNT, &times) || !times))
		return fail(EXIT_USAGE, "'%s' is not a mix such as 64x7+594x4+1518", text);
	return add_sizes(size, bytes, times);
}

static int parse_runs(struct frame_size *size, const char *text)
{
	char *copy = xstrdup(text), *rest = copy;
	int err = 0;

	while (rest && !err)
		err = parse_run(size, strsep(&rest, "+"), text);
	free(copy);
	return err;
}

static int parse_frame_size(const struct option_spec *spec, const char *text, void *value)
{
	struct frame_size *size = value;

	size->is_imix = !strcasecmp(text, "imix");
	if (!size->is_imix)
		return (isalpha((unsigned char)*text) ? parse_genome : parse_runs)(size, text);

	for (size_t i = 0; i < ARRAY_SIZE(imix); i++)
		add_sizes(size, imix[i], 1);
	return 0;
}

static void release_frame_size(void *value)
{
	struct frame_size *size = value;

	free(size->sizes);
}

const struct option_type option_frame_size = {
	.size = sizeof(struct frame_size),
	.placeholder = "BYTES",
	.parse = parse_frame_size,
	.release = release_frame_size,
};

struct frame_size frame_size_of(const struct dctest_stream *stream)
{
	return (struct frame_size){ .sizes = (uint16_t *)stream->sizes,
				    .count = stream->size_count };
}

double frame_size_mean(const struct frame_size *size)
{
	double sum = 0;

	for (size_t i = 0; i < size->count; i++)
		sum += size->sizes[i];
	return sum / (double)size->count;
}

unsigned int frame_size_largest(const struct frame_size *size)
{
	unsigned int largest = 0;

	for (size_t i = 0; i < size->count; i++) {
		if (size->sizes[i] > largest)
			largest = size->sizes[i];
	}
	return largest;
}

double frame_size_fps(const struct frame_size *size, double speed_bps)
{
	return speed_bps / (8 * (frame_size_mean(size) + DCTEST_WIRE_OVERHEAD));
}
