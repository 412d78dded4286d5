#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# Benchmarks with other headers and sizes, against the model switch.
# shellcheck source=selftests/model/common.sh
source "$(dirname "$0")/../model/common.sh"

test_default_sizes_are_raised_to_hold_the_headers()
{
	model 0 "" throughput --vxlan 1 --ipv6 --duration 2ms
	assert_json stdout '[.results[].frame_size] == [154, 256, 512, 1024, 1280, 1518]'
	assert_json stdout '[.departures[] | select(test("(64|128) bytes are raised to 154"))] |
		length == 2'
	rows '.throughput_percent | near(99.98; 0.005)'
}

test_imix_fills_the_line()
{
	bench 0 "" throughput --size imix
	rows '.throughput_fps | within(0.9998 * 10e9 / 8 / (4342 / 12 + 20); 0.01)'
}

test_a_mix_of_ip_versions_finds_the_limit()
{
	bench 0 "limit=3000000" throughput --size 128 --ipv6-share 10 --vlan 5
	rows '(.throughput_fps | within(3000000; 0.2)) and .limited_by == "dut"'
}

test_flows_must_fit_the_line_together()
{
	model 2 "" send --flow rate=60% --flow rate=50% --duration 1ms
	assert_match "$(<stderr)" 'ask for 110% of m1'

	model 0 "" send --flow rate=60% --flow rate=50%,size=1230,delay=5ms --duration 5ms
	assert_json stdout '[.results[].offered_fps / 1e4 | round] == [893, 50]'
	rows '.lost == 0 and .sustained and .forwarding_fps / .offered_fps > 0.99'
}

run_cases
