#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# runs-on: host uml
#
# The search through Linux routers and a tunnel, each with a link shaped to a known rate.
# Trials are short and bounds generous; DCTEST_PRECISE=1 takes minutes, and holds them to 2%.
# shellcheck source=selftests/routing/common.sh
source "$(dirname "$0")/common.sh"

fps=2000
size=128

# find_rate SHAPED_LINK ADDED_BYTES OPTION...
# The queue holds what a router releases once a neighbour has answered.
find_rate()
{
	local slot=$((size + $2 + 20))
	local options=(--ports 'p1,p2' --direction one --size "$size" --rate 3kpps "${@:3}")

	shape "$1" "$((fps * slot * 8))bit" "$((600 * slot))" "$((20 * slot))"
	if [[ ${DCTEST_PRECISE-} ]]; then
		expect_throughput "$fps" "${options[@]}" --duration 2s
		return
	fi
	search "${options[@]}" --duration 300ms --resolution 10% --loss 2%
	assert_json stdout ".results[] | .trials[0].rx_frames > 0 and (any(.trials[]; .stalls > 0) or
		(.throughput_fps / $fps | . >= 0.6 and . <= 1.25))"
}

test_ipv4_router_that_forgets_its_neighbours()
{
	make_router
	keep_forgetting 198.19.1.2
	find_rate s2 0 "${ipv4[@]}"
}

test_ipv6_router_that_forgets_its_neighbours()
{
	make_router
	keep_forgetting 2001:2:0:2::2
	find_rate s2 0 "${ipv6[@]}"
}

forwarded()
{
	in_dut cat /sys/class/net/s2/statistics/tx_packets
}

has_forwarded()
{
	(($(forwarded) >= $1))
}

# Frames go on after each flush only if the port answers the router under load.
test_router_whose_table_is_flushed_mid_trial()
{
	local sender status=0

	make_router
	env --default-signal=INT "$DCTEST" send --ports p1,p2 --engine "$engine" --rate 2kpps \
		--duration 200s --size 128 --ipv6-share 50% --json "${ipv4[@]}" "${ipv6[@]}" >stdout &
	sender=$!
	for _ in 1 2 3; do
		wait_for has_forwarded $(($(forwarded) + 400))
		assert_match "$(ip -n dut -s neighbour flush all)" 'deleting ([2-9]|[0-9]{2,}) entries'
	done
	wait_for has_forwarded $(($(forwarded) + 400))
	kill -INT $sender
	wait $sender || status=$?
	assert_eq $status 130 status
	assert_json stdout '.results[].paths | length == 2 and all(.rx_frames > 2 * .lost + 300)'
}

test_nat()
{
	make_router
	masquerade 'iifname s2 ct state new drop'
	find_rate s2 0 "${ipv4[@]}"
	assert_json stdout '.departures | any(test("p1 is behind NAT, as 198.19.1.1"))'
}

# p1 ------ s1 [dut] u1 ====== u2 [far] s2 ------ p2
test_vxlan_tunnel()
{
	local end netns near other

	for end in 'dut 1 2' 'far 2 1'; do
		read -r netns near other <<<"$end"
		ip netns add "$netns"
		ip netns exec "$netns" sysctl -qe net.ipv6.conf.default.disable_ipv6=1
		ip link add name "p$near" type veth peer name "s$near" netns "$netns"
		ip -n "$netns" -batch - <<-END
			link add name br0 up type bridge mcast_snooping 0
			link add name vx0 up master br0 type vxlan id 7 remote 198.18.9.$other dstport 4789
			link set dev s$near master br0 up
		END
	done
	ip -n dut link add name u1 up type veth peer name u2 netns far
	ip -n dut address add 198.18.9.1/24 dev u1
	ip -n far address add 198.18.9.2/24 dev u2
	ip -n far link set dev u2 up
	raise_quietly p1 p2
	wait_for "$DCTEST" send --ports p1,p2 --count 1 --drain 100ms
	find_rate u1 50 --address 198.18.1.2/24,198.18.1.3/24
}

run_cases
