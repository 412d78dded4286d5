#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# The module follows the controller's clock, which is off by days and drifts.
#
# runs-on: uml
# shellcheck source=selftests/lib.sh
source "$(dirname "$0")/../lib.sh"
# shellcheck source=selftests/hosts/common.bash
source "$(dirname "$0")/common.bash"

test_latency_stays_within_its_bound()
{
	make_switch 2
	move_to_host p1 h1
	wait_for host_link_is_up h1
	wait_for switch_is_forwarding 2
	expect_exit 0 "$DCTEST_BUILD/selftests/hosts/skewed_tool" 123456789012345 900 \
		send --ports h1:eth0,p2 --direction both --rate 500pps --duration 4s --json
	jq -c '.results[0].paths[] | [.clock_error_ns, .latency_min_ns, .latency_p50_ns]' stdout
	assert_json stdout '[.ports[].engine] == ["kmod", "packet"]'
	assert_json stdout '.results[0].paths[] | .lost == 0 and .latency_p50_ns < 1.2e6 and
		.latency_min_ns > -.clock_error_ns and .latency_min_ns < .clock_error_ns + 200e3'
}

# Each agent's module is given the lanes and receivers of two other hosts too.
test_a_full_mesh_has_exact_counts()
{
	make_hosts 3
	expect_exit 0 "$DCTEST_BUILD/selftests/hosts/skewed_tool" 123456789012345 -900 \
		send --ports h1:eth0,h2:eth0,h3:eth0 --mesh full --rate 2kpps --count 1000 --json
	assert_json stdout '.ports[].engine == "kmod"'
	assert_json stdout '.results[0].paths[] | .tx_frames == 500 and .rx_frames == 500 and
		.latency_min_ns > -.clock_error_ns and .latency_min_ns < .clock_error_ns + 200e3'
}

run_cases
