// SPDX-License-Identifier: GPL-2.0
/*
 * A lab file, as far as its addresses and routes. Nothing is built.
 * covers: cli/lab/file*.c cli/lab/addressing.c cli/lab/routes.c cli/lab/names.c cli/lab/ip.c
 * runs: 3000
 */
#include "fuzz.h"
#include "lab/lab.h"
#include "util/document.h"

/* Every address is in its network's subnet, and differs from the one before. */
static void check_addresses(const struct segment *segment, enum ip_family family)
{
	const struct ip *before = NULL;

	list_each(port, segment->members) {
		const struct ip *address = &port->addresses[family];

		if (!address->set)
			continue;
		if (!ip_contains(&segment->nets[family], address) ||
		    (before && before->value == address->value))
			abort();
		before = address;
	}
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct lab *lab;

	fuzz_check_refusal(lab_load(fuzz_file(data, size), &lab));
	if (!lab)
		return 0;
	list_each(segment, lab->segments) {
		check_addresses(segment, IP_V4);
		check_addresses(segment, IP_V6);
	}
	lab_free(lab);
	return 0;
}
