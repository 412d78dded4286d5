// SPDX-License-Identifier: GPL-2.0
#include <datapath/signature.h>
#include <stdlib.h>
#include <string.h>
#include <sys/random.h>

#include "compile/compile.h"

/* A count that is sent as fast as possible is taken to last this long a frame. */
#define UNPACED_GAP_NS 2000

static int table_reserve(struct compiled *compiled, enum dct_table table, size_t count)
{
	struct dp_program *program = &compiled->program;
	size_t wanted = program->lengths[table] + count, size = dp_entry_size(table);
	void *grown;

	compiled->table_bytes += count * size;
	if (compiled->table_bytes > DCT_TABLE_BYTES_MAX)
		return dct_fail(
			compiled->tester, -E2BIG,
			"the trial takes more than 1 GiB to describe; use fewer or shorter frames");
	if (program->tables[table] && wanted <= compiled->capacities[table])
		return 0;

	wanted += wanted / 2;
	grown = realloc(program->tables[table], wanted * size + DP_COPY_SLACK);
	if (!grown)
		return dct_no_memory(compiled->tester);
	program->tables[table] = grown;
	compiled->capacities[table] = wanted;
	return 0;
}

struct dct_range dct_append(struct compiled *compiled, enum dct_table table, const void *entries,
			    size_t count)
{
	struct dp_program *program = &compiled->program;
	struct dct_range range = { program->lengths[table], count };
	size_t size = dp_entry_size(table);
	char *end;

	if (!compiled->err)
		compiled->err = table_reserve(compiled, table, count);
	if (compiled->err)
		return (struct dct_range){};

	end = (char *)program->tables[table] + range.first * size;
	if (entries)
		memcpy(end, entries, count * size);
	else
		memset(end, 0, count * size);
	program->lengths[table] += count;
	return range;
}

static double schedule_span_ns(const struct dctest_trial *trial,
			       const struct dctest_schedule *schedule)
{
	double span_ns = (double)schedule->count *
			 (dct_mean_gap_ns(trial, schedule) ?: UNPACED_GAP_NS);

	if (schedule->duration_ns && (!schedule->count || (double)schedule->duration_ns < span_ns))
		span_ns = (double)schedule->duration_ns;
	return (double)schedule->delay_ns + span_ns;
}

static uint8_t bucket_shift(const struct dctest_trial *trial)
{
	double span_ns = (double)trial->span_ns;
	uint8_t shift = 0;

	for (size_t i = 0; !trial->span_ns && i < trial->schedule_count; i++) {
		double own_ns = schedule_span_ns(trial, &trial->schedules[i]);

		if (own_ns > span_ns)
			span_ns = own_ns;
	}
	while (shift < 55 && (double)((DCT_BUCKETS - 1ULL) << shift) < span_ns)
		shift++;
	return shift;
}

static int compile_params(struct compiled *compiled)
{
	const struct dctest_trial *trial = compiled->trial;
	struct dct_params params = {
		.key = dp_random(trial->seed, DP_NEVER - 1),
		.seed = trial->seed,
		.flags = (trial->verify ? DCT_VERIFY : 0) |
			 (trial->clock_per_frame ? DCT_CLOCK_PER_FRAME : 0) |
			 (trial->log_sent ? DCT_LOG_SENT : 0) |
			 (trial->log_received ? DCT_LOG_RECEIVED : 0),
		.log_size = trial->log_size,
		.mark_distance = trial->mark_distance,
		.mark_bits = trial->mark_bits,
		.stamp_log_size = compiled->live ? trial->stamp_log_size : 0,
		.bucket_shift = bucket_shift(trial),
	};

	/* Rendered frames repeat from run to run; those sent match no other trial's. */
	if (compiled->live && getrandom(&params.key, sizeof(params.key), GRND_INSECURE) < 0)
		return dct_fail(compiled->tester, -errno, "cannot make a key for the trial: %m");

	dp_payload_fill(compiled->program.payload, DCT_LENGTH_MAX, trial->seed);
	dct_append(compiled, DCT_TABLE_PARAMS, &params, 1);
	return compiled->err;
}

int dct_compile(struct dctest *tester, const struct dctest_trial *trial, bool live,
		struct compiled **result)
{
	struct compiled *compiled;
	int err;

	err = dct_check_trial(tester, trial, live);
	if (err)
		return err;
	compiled = calloc(1, sizeof(*compiled));
	if (!compiled)
		return dct_no_memory(tester);
	compiled->tester = tester;
	compiled->trial = trial;
	compiled->live = live;
	compiled->stream_count = trial->stream_count;
	compiled->schedule_count = trial->schedule_count;
	compiled->streams = calloc(trial->stream_count + 1, sizeof(*compiled->streams));

	err = compiled->streams ? compile_params(compiled) : dct_no_memory(tester);
	if (!err)
		err = dct_compile_receivers(compiled);
	if (!err)
		err = dct_compile_lanes(compiled);
	if (err) {
		dct_compiled_free(compiled);
		return err;
	}
	compiled->trial = NULL;
	*result = compiled;
	return 0;
}

void dct_compiled_free(struct compiled *compiled)
{
	if (!compiled)
		return;
	for (unsigned int i = 0; i < DCT_TABLE_COUNT; i++)
		free(compiled->program.tables[i]);
	free(compiled->stream_counts);
	free(compiled->schedule_origins);
	free(compiled->block_streams);
	free(compiled->paths);
	free(compiled->streams);
	free(compiled);
}
