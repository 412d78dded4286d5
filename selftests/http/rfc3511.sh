#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# goodput and connections through a router, and TCP in incast.
#
#	near: n0 ------ r0 (dut) r1 ------ f0 :far
# shellcheck source=selftests/lib.sh
source "$(dirname "$0")/../lib.sh"
# shellcheck source=selftests/http/common.sh
source "$(dirname "$0")/common.sh"

iperf3=$DCTEST_SOURCE/build/iperf3/usr/bin/iperf3

make_router()
{
	local name

	for name in near dut far; do
		ip netns add "$name"
	done
	ip -n dut -batch - <<-END
		link add r0 up type veth peer name n0 netns near
		link add r1 up type veth peer name f0 netns far
		address add 198.18.0.1/24 dev r0
		address add 198.18.1.1/24 dev r1
	END
	printf '%s\n' 'link set n0 up' 'address add 198.18.0.2/24 dev n0' \
		'route add default via 198.18.0.1' | ip -n near -batch -
	printf '%s\n' 'link set f0 up' 'address add 198.18.1.2/24 dev f0' \
		'route add default via 198.18.1.1' | ip -n far -batch -
	in_dut sysctl -qw net.ipv4.ip_forward=1
	wait_for ip netns exec near ping -qc 1 -W 0.2 198.18.1.2
}

through()
{
	expect_exit "$1" "$DCTEST" "$2" --netns near --far-netns far --json "${@:3}"
}

filter()
{
	in_dut nft "table ip f { chain c { type filter hook forward priority 0; $1; }; }" ||
		skip "this kernel's nftables lacks: $1"
}

iperf3_bps()
{
	ip netns exec far "$iperf3" -s -1 -B 198.18.1.2 --forceflush >iperf3.log &
	wait_for grep -q listening iperf3.log
	ip netns exec near "$iperf3" -c 198.18.1.2 -t 2 -J | jq .end.sum_received.bits_per_second
}

# A stall of the machine idles the shaper, so a comparison may be repeated.
test_goodput_agrees_with_iperf3()
{
	local ours theirs

	[[ -x $iperf3 ]] || skip "iperf3 is missing; run selftests/packages test"
	make_router
	shape r1 20mbit 60k
	for _ in 1 2 3 4 5; do
		theirs=$(iperf3_bps)
		through 0 goodput --transfer upload --warm-up 300ms --duration 1500ms
		ours=$(jq '.results[0].goodput_bps' stdout)
		echo "dctest $ours, iperf3 $theirs"
		(assert_near "$ours" "$theirs" 3) && break
	done
	assert_near "$ours" "$theirs" 3 goodput
}

test_downloads_and_fragments()
{
	make_router
	shape r0 20mbit 60k
	through 0 goodput --transfer download,http --object-size 20k --fragments 50 \
		--warm-up 100ms --duration 500ms
	assert_json stdout '[.results[].transfer] == ["download", "http", "fragments"]'
	assert_json stdout '.results[] | .goodput_bps > 0 and .goodput_bps < 30e6'
	assert_json stdout '.results[2] | .tx_datagrams > 0 and .rx_datagrams == .tx_datagrams'
	filter 'ip frag-off & 0x1fff != 0 drop'
	through 0 goodput --transfer http --fragments 50 --warm-up 100ms --duration 500ms
	assert_json stdout '.results[1] | .tx_datagrams > 0 and .rx_datagrams == 0'
}

test_finds_a_limit_on_connections()
{
	make_router
	filter 'ct state new ct count over 150 reject with tcp reset'
	through 0 connections --measure capacity --timeout 10s
	assert_json stdout '.results[0] | .max_connections == 150 and .limited_by == "dut"'
}

test_finds_a_limit_on_the_set_up_rate()
{
	make_router
	filter 'tcp flags syn limit rate over 200/second burst 20 packets reject with tcp reset'
	through 0 connections --measure set-up --count 60 --ageing 110ms --timeout 10s
	# The burst of 20 lets 60 through in the time of 40.
	assert_json stdout '.results[0] | .connections_per_s <= 320 and .connections_per_s > 20'
}

test_an_open_path_gives_lower_bounds()
{
	start_serve
	expect_exit 0 "$DCTEST" connections 127.0.0.1 --max-connections 100 --ageing 0 --json \
		--timeout 10s
	assert_json stdout '.results[0] | .max_connections == 100 and .limited_by == "tester"'
	assert_json stdout '.results[1:][] | .connections_per_s > 0 and .time_mean_ns > 0'
}

test_bad_ends()
{
	expect_exit 3 "$DCTEST" goodput 127.0.0.1
	assert_match "$(<stderr)" 'Connection refused'
	expect_exit 2 "$DCTEST" goodput --expect 'goodput_bps > 1'
	expect_exit 2 "$DCTEST" goodput --fragments 10
	assert_match "$(<stderr)" MTU
	ip netns add far
	expect_exit 2 "$DCTEST" connections --far-netns far
	assert_match "$(<stderr)" 'no address'
}

# The built-in switch forwards 8 Mbit/s. A stalled tester makes the verdict inconclusive.
test_incast_has_tcp_beside_udp()
{
	[[ -w /dev/net/tun ]] || skip "no /dev/net/tun"
	make_switch 3
	shape s3 8mbit 30k
	"$DCTEST" incast --ports p1,p2,p3 --speed 8M --duration 500ms --repeats 1 --burst 16 \
		--json >result.json || (($? == 3))
	assert_json result.json '[.results[] | [.stateless_ports, .stateful_ports]] == [[2, 0], [1, 1]]'
	assert_json result.json '.results[1] | .goodput_bps > 0 and .goodput_bps < 8e6 and
		.latency_mean_ns > 0'
}

run_cases
