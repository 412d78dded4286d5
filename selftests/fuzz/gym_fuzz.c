// SPDX-License-Identifier: GPL-2.0
/*
 * One of Gym's results, or a stored one of a plan, written as a VNF-BR and read again.
 * covers: cli/plan/analysis.c cli/plan/effects.c cli/plan/record.c cli/plan/fields.c cli/plan/tree.c
 * runs: 5000
 */
#include <string.h>

#include "fuzz.h"
#include "plan/gym.h"
#include "report/load.h"

static void read_again(char *text, size_t length, bool must_open)
{
	FILE *stream = must_alloc(fmemopen(text, length, "r"));
	struct result *result;
	int err = result_read(stream, "written", &result);

	if (err && must_open)
		abort();
	fuzz_check_refusal(err);
	if (!err)
		result_destroy(result);
	fclose(stream);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct result *result;
	int err = result_load(fuzz_file(data, size), &result);
	char *text = NULL;
	size_t length;
	FILE *stream;

	fuzz_check_refusal(err);
	if (err)
		return 0;
	stream = must_alloc(open_memstream(&text, &length));
	result_write_table(result, stream);
	rewind(stream);
	gym_write_result(result, stream);
	fclose(stream);
	read_again(text, length, !result->stored);
	free(text);
	result_destroy(result);
	return 0;
}
