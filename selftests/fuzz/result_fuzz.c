// SPDX-License-Identifier: GPL-2.0
/*
 * A stored result: whatever opens has every output, and can be judged and compared.
 *
 * runs: 20000
 * covers: cli/report/[a-z]*.c cli/report/html/[a-z]*.c
 */
#include "fuzz.h"
#include "report/compare.h"
#include "report/document.h"
#include "report/expect.h"
#include "report/load.h"

static void write_all(const struct result *result)
{
	static FILE *sink;

	sink = sink ?: fopen("/dev/null", "we");
	result_write_json(result, sink);
	result_write_csv(result, sink);
	result_write_table(result, sink);
	result_write_junit(result, sink);
	result_write_html(result, sink);
}

static void judge(struct result *result, const char *text)
{
	struct expectation *expectation;
	int err = expectation_create(&expectation, result, text);

	fuzz_check_refusal(err);
	if (err)
		return;
	expectation_judge(expectation, result);
	expectation_destroy(expectation);
}

static void compare(const struct result *result)
{
	struct result *comparison = result_create("compare", &comparison_layout,
						  (char *const[]){ NULL });

	if (results_compare(comparison, result, result, &(struct compare_options){}) ||
	    result_verdict(comparison) == VERDICT_FAILED)
		abort();
	write_all(comparison);
	result_destroy(comparison);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct result *result;
	int err = result_load(fuzz_file(data, size), &result);

	fuzz_check_refusal(err);
	if (err)
		return 0;
	compare(result);
	judge(result, "frame_size > 64");
	judge(result, "x == 1");
	write_all(result);
	result_destroy(result);
	return 0;
}
