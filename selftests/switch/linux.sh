#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# The switch benchmarks on a Linux bridge. Only what no stall can change is asserted.
# shellcheck source=selftests/throughput/common.sh
source "$(dirname "$0")/../throughput/common.sh"

test_errored_frames_on_veth()
{
	local errored=("$DCTEST" errored --ports 'p1,p2' --rate 1000pps --duration 50ms --json)

	make_switch 2
	expect_exit 1 "${errored[@]}"
	assert_json stdout '[.results[].outcome][:3] == ["not testable", "fail", "not testable"]'

	ip link set p1 mtu 1505
	ip link set p2 mtu 1505
	in_dut nft -f - <<-EOF
		table netdev runts {
			chain ingress {
				type filter hook ingress device s1 priority 0
				meta length < 46 drop
			}
		}
	EOF
	expect_exit 0 "${errored[@]}"
	assert_json stdout '[.results[].outcome][:3] == ["pass", "pass", "not testable"]'
}

test_a_bridge_that_nothing_slows_is_not_congested()
{
	make_switch 4
	expect_exit 3 "$DCTEST" congestion --ports p1,p2,p3,p4 --speed 1M --size 64 \
		--duration 100ms --json
	assert_json stdout '.results[] | .head_of_line_blocking == null'
}

test_the_builtin_switch_has_enough_ports_and_forgets()
{
	measure mac-learning --addresses 100 --rate 1000pps
	assert_json stdout '(.ports | length) == 3 and all(.results[].trials[]; .passed)'
}

run_cases
