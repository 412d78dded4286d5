// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>

#include <dctest/trial.h>

#include "traffic/sizes.h"
#include "util/alloc.h"
#include "util/error.h"
#include "util/units.h"

static int parse_frame_size(const struct option_spec *spec, const char *text, void *value)
{
	struct frame_size *size = value;
	uint64_t bytes;

	if (parse_whole(text, UNIT_BYTES, &bytes) || bytes < FRAME_SIZE_MIN ||
	    bytes > DCTEST_SIZE_MAX)
		return fail(EXIT_USAGE,
			    "'%s' is not a frame size; give %d to %d bytes, with the FCS", text,
			    FRAME_SIZE_MIN, DCTEST_SIZE_MAX);

	size->sizes = xcalloc(1, sizeof(*size->sizes));
	size->sizes[0] = bytes;
	size->count = 1;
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
