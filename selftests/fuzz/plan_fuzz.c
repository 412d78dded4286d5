// SPDX-License-Identifier: GPL-2.0
/*
 * A plan or one of Gym's descriptors, as far as a dry run. Nothing is started.
 * covers: cli/plan/[detp]*.c cli/plan/s[cet]*.c cli/plan/gym_[mps]*.c cli/plan/judge.c
 * runs: 1500
 */
#include <string.h>

#include "fuzz.h"
#include "plan/execute.h"
#include "plan/layout.h"

#define COMBINATIONS_MAX 16

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct plan plan;
	int err;

	/* A lab file that is a device could block. */
	if (memmem(data, size, "/dev", strlen("/dev")))
		return 0;
	err = plan_load(&plan, fuzz_file(data, size), &(struct plan_options){});
	if (!err && plan.design.combinations.count <= COMBINATIONS_MAX)
		err = plan_check(&plan);
	fuzz_check_refusal(err);
	if (!err && plan.fingerprint) {
		struct result *result = plan_result_create("dry-run", &dry_run_layout, &plan.design,
							   (char *[]){ NULL });

		/* What passed the check can be built, and has a probe in each combination. */
		if (plan_rehearse(&plan, result) ||
		    result_row_count(result) < plan.design.combinations.count)
			abort();
		result_destroy(result);
	}
	plan_release(&plan);
	return 0;
}
