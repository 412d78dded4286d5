// SPDX-License-Identifier: GPL-2.0
/* A trial's frames in virtual time, with no port. */
#include "compile/compile.h"
#include "engines/runtime.h"

static struct dp_lane *earliest_lane(const struct runtime *runtime)
{
	struct dp_lane *earliest = NULL;

	for (uint32_t i = 0; i < runtime->lane_count; i++) {
		struct dp_lane *lane = runtime->lanes[i];

		if (lane->due_ns < (earliest ? earliest->due_ns : DP_NEVER))
			earliest = lane;
	}
	return earliest;
}

static int render_batch(struct dp_lane *lane,
			int (*handler)(const struct dctest_frame *frame, void *context),
			void *context)
{
	uint8_t bytes[DCT_LENGTH_MAX + DP_COPY_SLACK];
	struct dctest_frame frame = { lane->spec->port, lane->due_ns, bytes, 0 };
	uint32_t count = dp_lane_fill(lane, frame.time_ns);
	int stop = 0;

	for (uint32_t i = 0; !stop && i < count; i++) {
		dp_frame_write(lane->program, &lane->pending[i].frame, bytes, frame.time_ns);
		frame.length = lane->pending[i].frame.size->length;
		stop = handler(&frame, context);
	}
	dp_lane_commit(lane, count, frame.time_ns, frame.time_ns);
	return stop;
}

int dctest_trial_render(struct dctest *tester, const struct dctest_trial *trial,
			int (*handler)(const struct dctest_frame *frame, void *context),
			void *context)
{
	struct runtime runtime = {};
	struct compiled *compiled;
	struct dp_lane *lane;
	int err;

	err = dct_compile(tester, trial, false, &compiled);
	if (err)
		return err;
	if (dct_runtime_load(&runtime, &compiled->program, NULL, false))
		err = dct_no_memory(tester);
	else
		dct_runtime_start(&runtime, 0);

	while (!err && (lane = earliest_lane(&runtime)))
		err = render_batch(lane, handler, context);

	dct_runtime_unload(&runtime);
	dct_compiled_free(compiled);
	return err;
}
