/* SPDX-License-Identifier: GPL-2.0 */
#ifndef TRAFFIC_SIZES_H
#define TRAFFIC_SIZES_H

#include "options/option.h"

#define FRAME_SIZE_MIN 64

/* What one row is measured with: sizes, FCS included, that frames take in turn. */
struct frame_size {
	uint16_t *sizes;
	size_t count;
	bool is_imix; /* and so may be raised to hold its headers */
};

extern const struct option_type option_frame_size;

struct dctest_stream;

/* Points to the sizes of @stream. */
struct frame_size frame_size_of(const struct dctest_stream *stream);

double frame_size_mean(const struct frame_size *size);
unsigned int frame_size_largest(const struct frame_size *size);

/* The frame rate that fills a wire of @speed_bps. */
double frame_size_fps(const struct frame_size *size, double speed_bps);

#endif
