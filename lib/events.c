// SPDX-License-Identifier: GPL-2.0
/* The engines' logs as one. */
#include <stdlib.h>

#include "compile/compile.h"
#include "engines/engine.h"
#include "result.h"

static struct dctest_event event_of(const struct compiled *trial, const struct dct_event *logged)
{
	struct dctest_event event = {
		.time_ns = logged->time_ns,
		.latency_ns = logged->latency_ns,
		.kind = (enum dctest_event_kind)logged->kind,
		.port = logged->port,
		.stream = logged->flow_id,
		.sequence = logged->sequence,
	};

	if (logged->is_signed) {
		event.stream = trial->block_streams[logged->flow_id >> DCT_BLOCK_SHIFT];
		event.flow = logged->flow_id - trial->streams[event.stream].first_flow_id;
	}
	return event;
}

static int read_log(struct engine *engine, struct dctest_result *result)
{
	const struct compiled *trial = engine->tester->trial;
	struct dctest_event *events;
	struct dct_event *logged;
	__u64 count, kept;
	int err;

	err = engine->ops->read(engine, DCT_COUNTERS_LOGGED, 0, 0, 1, &count);
	if (err)
		return err;
	kept = dp_min(count, trial->program.params->log_size);
	result->events_missed += count - kept;
	if (!kept)
		return 0;

	events = reallocarray(result->events, result->event_count + kept, sizeof(*events));
	if (!events)
		return dct_no_memory(engine->tester);
	result->events = events;
	logged = calloc(kept, sizeof(*logged));
	if (!logged)
		return dct_no_memory(engine->tester);

	err = engine->ops->read(engine, DCT_COUNTERS_EVENTS, 0, 0, kept, logged);
	for (size_t i = 0; !err && i < kept; i++)
		events[result->event_count++] = event_of(trial, &logged[i]);
	free(logged);
	return err;
}

static int by_time(const void *a, const void *b)
{
	const struct dctest_event *left = a, *right = b;

	return COMPARE(left->time_ns, right->time_ns) ?: COMPARE(left->kind, right->kind) ?:
		       COMPARE(left->sequence, right->sequence);
}

int dct_read_events(struct dctest *tester, struct dctest_result *result)
{
	struct engine *engine;

	for_each_engine(engine, tester) {
		int err = read_log(engine, result);

		if (err)
			return err;
	}
	if (result->event_count)
		qsort(result->events, result->event_count, sizeof(*result->events), by_time);
	return 0;
}
