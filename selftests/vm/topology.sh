#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# The topologies of selftests/lib.sh, and the kernel features that suites build devices from.
#
# runs-on: host 6.1 uml
# shellcheck source=selftests/lib.sh
source "$(dirname "$0")/../lib.sh"

test_new_links_are_silent()
{
	make_switch 2
	make_cable a b
	sleep 1.5
	assert_eq "$(cat /sys/class/net/{p1,p2,a,b}/statistics/?x_packets | sort -u)" 0 frames
}

test_switch_forwards_shapes_and_filters()
{
	assert_eq "$(ls /sys/class/net/*/ifindex)$(ip netns list)" /sys/class/net/lo/ifindex

	make_switch 2
	shape s2 20mbit 30k
	assert_match "$(tc -n dut qdisc show dev s2)" 'tbf .*rate 20Mbit .*overhead 24'
	in_dut nft 'add table netdev t
		add chain netdev t c { type filter hook ingress device s1 priority 0; }
		add rule netdev t c numgen inc mod 2 == 0 drop'

	ip address add 198.18.0.1/24 dev p1
	ip neighbour add 198.18.0.2 lladdr 02:00:00:00:00:02 dev p1
	for _ in {1..10}; do
		echo >/dev/udp/198.18.0.2/9
	done
	# The shaper is idle, so each frame has arrived by the time its write returns.
	assert_eq "$(</sys/class/net/p2/statistics/rx_packets)" 5 frames
}

run_cases
