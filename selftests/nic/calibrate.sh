#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# dctest calibrate, on the built-in cable and on a NIC whose speed and delay are known.
#
# runs-on: host uml
# shellcheck source=selftests/lib.sh
source "$(dirname "$0")/../lib.sh"
# shellcheck source=selftests/nic/nic.bash
source "$(dirname "$0")/nic.bash"

test_built_in_cable()
{
	expect_exit 0 "$DCTEST" calibrate --size 512 --duration 100ms --json
	assert_match "$(<stderr)" 'built-in cable'
	assert_json stdout '.results[0] | .limited_by == "tester" and .clock == "software" and
		(.lossless_fps - 2 * .lossless_port_fps | fabs) < 1 and
		any(.trials[]; .accepted and .lost == 0 and .tester_dropped == 0) and
		.fills_line_bps <= .lossless_port_fps * 8 * 532 / 0.9998 and
		.clock_resolution_ns > 0 and .rate_error_percent >= 0 and
		0 <= .latency_floor_ns and .latency_floor_ns <= .latency_p99_ns and
		0 <= .gap_error_p50_ns and .gap_error_p50_ns <= .gap_error_p99_ns and
		.gap_error_p99_ns <= .gap_error_max_ns and
		.paces_line_bps <= 8e9 * 532 / .gap_error_p99_ns'
}

test_a_switch_is_no_cable()
{
	make_switch 2
	expect_exit 0 "$DCTEST" calibrate --ports p1,p2 --size 64 --rate 2kpps --duration 50ms --json
	assert_json stdout '.departures | any(test("not the ends of one cable"))'
}

# A host that stalls the guest makes the tester the limit, which is then the true answer.
fills_the_line()
{
	expect_exit 0 "$DCTEST" calibrate --ports nic0,nic1 --size 1518 --duration 200ms --json
	jq -e '.results[0].limited_by == "line"' stdout
}

test_known_nic()
{
	[[ ${DCTEST_MODULES-} ]] || skip "the simulated NIC needs a guest"
	make_nic speed=10 delay_ns=500 shared_clock=1
	wait_for 60 fills_the_line
	assert_json stdout '.results[0] | .fills_line_bps == 1e7 and .clock == "hardware" and
		(.latency_floor_ns - 500 - 1518 * 800 | fabs) <= .clock_error_ns and
		.gap_error_p50_ns < 1e9 / .paced_port_fps / 2'
}

run_cases
