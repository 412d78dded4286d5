// SPDX-License-Identifier: GPL-2.0
/*
 * An Open Traffic Generator file, as far as its streams and schedules.
 * covers: cli/otg/packet.c cli/otg/pattern.c cli/otg/size.c cli/otg/timing.c
 * runs: 5000
 */
#include "fuzz.h"
#include "otg/config.h"
#include "util/document.h"

static int plan(const struct otg_flow *flow)
{
	struct dctest_schedule schedule = {};

	for (size_t i = 0; i < flow->size.count; i++) {
		if (flow->size.sizes[i] < flow->packet.length + DCTEST_FCS_SIZE)
			abort();
	}
	return otg_timing_plan(flow, 1e10, 1e10, &schedule);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct otg_config config = {};
	int err = otg_config_read(&config, fuzz_file(data, size), 1);

	for (size_t i = 0; !err && i < config.flow_count; i++)
		err = plan(&config.flows[i]);
	fuzz_check_refusal(err);
	otg_config_release(&config);
	return 0;
}
