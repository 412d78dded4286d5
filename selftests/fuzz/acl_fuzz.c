// SPDX-License-Identifier: GPL-2.0
/*
 * A file of rules for "check acl". A packet at a rule's lower edges matches it or an earlier one.
 * runs: 10000
 */
#include "bench/check/acl_rules.h"
#include "fuzz.h"
#include "util/input_file.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct options *options = options_create(OPTION_GROUPS(&acl_group), NULL);
	struct acl acl = {};
	int err = options_set(options, "rules", fuzz_file(data, size))
			  ?: acl_read(&acl, &(struct invocation){ .options = options }, false);

	fuzz_check_refusal(err);
	for (size_t i = 0; !err && i < acl.count; i++) {
		if (acl_match(&acl, &acl.rules[i].low) > i ||
		    acl_match(&acl, &acl.rules[i].high) > i)
			abort();
	}
	acl_release(&acl);
	options_destroy(options);
	return 0;
}
