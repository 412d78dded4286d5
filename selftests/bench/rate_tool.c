// SPDX-License-Identifier: GPL-2.0
/* Usage: rate_tool ENGINE SIZE FLOWS MILLISECONDS: the library's rate over a veth pair. */
#include "engines/fixture.h"

int main(int argc, char **argv)
{
	struct dctest *tester = dctest_create();
	struct dctest_result *result;
	struct sample sample;
	uint64_t began_ns;

	if (argc != 5 || isolate() || make_cable(""))
		return 2;
	sample_init(&sample, 0);
	sample.sizes[0] = strtoul(argv[2], NULL, 10);
	sample.stream.flows = strtoul(argv[3], NULL, 10);
	sample.schedule.duration_ns = strtoul(argv[4], NULL, 10) * MSEC;
	if (dctest_port_open(tester, &(struct dctest_port_config){ "a", argv[1] }) < 0 ||
	    dctest_port_open(tester, &(struct dctest_port_config){ "b", argv[1] }) < 0)
		goto failed;
	began_ns = dctest_now(tester);
	if (run_trial(tester, &sample.trial, SEC, &result))
		goto failed;

	printf("%.0f frames/s, %lu lost, %.3f s to set up and read\n",
	       1e9 * (double)result->paths[0].counters.received /
		       (double)sample.schedule.duration_ns,
	       result->paths[0].counters.sent - result->paths[0].counters.received,
	       (double)(dctest_now(tester) - began_ns - sample.schedule.duration_ns) / 1e9);
	dctest_result_free(result);
	dctest_destroy(tester);
	return 0;

failed:
	fprintf(stderr, "%s\n", dctest_error(tester));
	return 1;
}
