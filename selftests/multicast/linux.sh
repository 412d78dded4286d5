#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Multicast through Linux's VXLAN devices, after Ctrl-C, and on the built-in switch.
# shellcheck source=selftests/multicast/common.sh
source "$(dirname "$0")/common.sh"

quick=(--rate 2kpps --duration 100ms --groups 4 --json)

# tunnel LINK OPTION...: a VXLAN device over LINK takes its place in the bridge.
tunnel()
{
	make_switch 2
	ip -n dut -batch - <<-END
		link set $1 nomaster
		address add 198.18.9.1/24 dev $1
		neighbour add 198.18.9.2 lladdr 02:00:00:00:09:02 dev $1
		link add name vx type vxlan id 42 dstport 4789 dev $1 ${*:2}
		link set vx master br0 up
	END
	in_dut sysctl -q net.ipv4.conf.{all,"$1"}.rp_filter=0
	wait_for switch_is_forwarding 2
}

test_encapsulation()
{
	tunnel s2 remote 198.18.9.2
	expect_exit 0 "$DCTEST" multicast throughput --ports p1,p2 --size 100 --speed 1G "${quick[@]}"
	assert_json stdout '.results[] | .encapsulation_in == "none" and .encapsulation_out == "vxlan"
		and .rx_frame_size == 150 and .tunnels == 1 and .groups_per_tunnel == 4
		and (.line_fps - 1e9 / 8 / 170 | fabs < 1) and .throughput_fps > 0'
}

test_decapsulation()
{
	tunnel s1 group 239.9.9.9
	ip -n dut route add 198.18.0.0/15 dev s1
	expect_exit 0 "$DCTEST" multicast throughput --ports p1,p2 --size 150 --vxlan 42 \
		--vtep 239.9.9.9 "${quick[@]}"
	assert_json stdout '.results[] | .encapsulation_in == "vxlan" and .encapsulation_out == "none"
		and .rx_frame_size == 100 and .throughput_fps > 0'
	expect_exit 3 "$DCTEST" multicast throughput --ports p1,p2 --vxlan 43 --vtep 239.9.9.9 \
		--wait 10ms
}

test_ctrl_c_leaves_the_groups()
{
	local status=0

	make_switch 3
	snoop igmp2
	env --default-signal=INT "$DCTEST" multicast scaled --ports p1,p2,p3 --rate 1kpps &
	wait_for groups_are 10
	kill -INT $!
	wait $! || status=$?
	assert_eq "$status" 130
	wait_for groups_are 0
}

test_builtin_switch_snoops()
{
	expect_exit 0 "$DCTEST" multicast join --rate 2kpps --burden 1kpps --ipv6 --json
	assert_json stdout '(.ports | length == 6) and (.results | length == 4)
		and (.results[] | .method == "A" and .delay_ns >= 0)'
}

run_cases
