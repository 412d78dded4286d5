// SPDX-License-Identifier: GPL-2.0
/* Usage: count FROM TO: sends 10,000 frames in a second, and says what became of them. */
#include <dctest/dctest.h>
#include <inttypes.h>
#include <stdio.h>

static const uint8_t header[] = { 2, 0, 0, 0, 0, 2, 2, 0, 0, 0, 0, 1, 0x88, 0xb5 };

static const struct dctest_stream stream = {
	.tx_port = 0,
	.rx_ports = (const unsigned int[]){ 1 },
	.rx_port_count = 1,
	.flows = 4,
	.sizes = (const uint16_t[]){ 64 },
	.size_count = 1,
	.header = header,
	.header_length = sizeof(header),
};

static const struct dctest_schedule schedule = {
	.streams = (const uint32_t[]){ 0 },
	.stream_count = 1,
	.fps = 10000,
	.count = 10000,
};

static const struct dctest_trial trial = {
	.streams = &stream,
	.stream_count = 1,
	.schedules = &schedule,
	.schedule_count = 1,
};

static bool run(struct dctest *tester, char **ports, struct dctest_result **result)
{
	const uint64_t drain_ns = 200000000;

	return dctest_port_open(tester, &(struct dctest_port_config){ .name = ports[0] }) == 0 &&
	       dctest_port_open(tester, &(struct dctest_port_config){ .name = ports[1] }) == 1 &&
	       !dctest_trial_start(tester, &trial) &&
	       dctest_wait(tester, UINT64_MAX) == DCTEST_WAKE_SENT &&
	       dctest_wait(tester, dctest_now(tester) + drain_ns) == DCTEST_WAKE_TIME &&
	       !dctest_trial_finish(tester, result);
}

int main(int argc, char **argv)
{
	struct dctest *tester = argc == 3 ? dctest_create() : NULL;
	struct dctest_result *result = NULL;
	bool measured;

	if (!tester) {
		fprintf(stderr, "usage: count FROM TO\n");
		return 2;
	}
	measured = run(tester, argv + 1, &result);
	if (measured)
		printf("sent %" PRIu64 ", received %" PRIu64 "\n", result->paths[0].counters.sent,
		       result->paths[0].counters.received);
	else
		fprintf(stderr, "%s\n", dctest_error(tester));

	dctest_result_free(result);
	dctest_destroy(tester);
	return !measured;
}
