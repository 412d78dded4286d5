// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>

#include "bench/check/check.h"
#include "util/alloc.h"

const struct column check_columns[] = { COLUMN("verdict", "Verdict", UNIT_TEXT, COLUMN_SHOW),
					COLUMN("evidence", "Evidence", UNIT_TEXT, COLUMN_SHOW),
					{} };

void check_judge(struct result *result, struct row *row, const char *subject, enum verdict verdict,
		 const char *fmt, ...)
{
	char *evidence;
	va_list args;

	va_start(args, fmt);
	evidence = xvasprintf(fmt, args);
	va_end(args);
	row_set_text(row, "verdict", verdict_names[verdict]);
	row_set_text(row, "evidence", evidence);
	if (verdict != VERDICT_PASSED)
		result_add_check(result, verdict, "%s: %s", subject, evidence);
	free(evidence);
}

void check_conclude(struct result *result, const char *claim)
{
	if (result_verdict(result) == VERDICT_PASSED)
		result_add_check(result, VERDICT_PASSED, "%s", claim);
}
