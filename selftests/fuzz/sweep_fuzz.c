// SPDX-License-Identifier: GPL-2.0
/*
 * A table for "capacity --from", and what is concluded from it.
 * runs: 10000
 */
#include "fuzz.h"
#include "http/curve.h"
#include "http/sweep_file.h"
#include "util/input_file.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct curve curve = { .limit_ns = 2e8 };
	int err = sweep_file_read(&curve, fuzz_file(data, size), "mean");

	fuzz_check_refusal(err);
	if (!err) {
		struct crossing crossing = curve_cross(&curve);

		if (crossing.above && crossing.concurrency > crossing.above->concurrency)
			abort();
		free(curve_ragged(&curve));
		free(curve_flat(&curve));
		free(curve_collapsed(&curve));
	}
	free(curve.steps);
	return 0;
}
