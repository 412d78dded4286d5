#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# runs-on: host uml
#
# Ports as IP hosts, judged by Linux's own ARP, neighbour discovery and ping.
# shellcheck source=selftests/routing/common.sh
source "$(dirname "$0")/common.sh"

answers()
{
	in_dut ping -qn -c 1 -W 1 "$@" >/dev/null
}

test_ports_answer_under_load()
{
	local address

	make_router
	"$DCTEST" send --engine "$engine" --ports p1,p2 "${ipv4[@]}" "${ipv6[@]}" --json \
		--flows 130000 --rate 5kpps --duration 60s >stdout &
	wait_for answers 198.19.1.2
	wait_for eval 'in_dut ip -s -j link show s2 | jq -e ".[0].stats64.tx.packets > 100"'
	ip -n dut neighbour delete 198.19.1.2 dev s2

	# 130,000 flows take three source addresses.
	for address in 198.18.1.{2,3,4} 198.19.1.2 2001:2:0:{1,2}::2; do
		wait_for answers -s 1001 "$address"
	done
	expect_exit 1 in_dut ping -qn -c 1 -W 0.1 198.18.1.5
	kill -INT $!
	wait $! || true
	assert_json stdout '.results[] | .rx_frames > 0 and .misdelivered == 0'
}

test_mix_of_versions_both_ways()
{
	make_router
	measure send --ports p1,p2 "${ipv4[@]}" "${ipv6[@]}" --ipv6-share 50% --direction both \
		--size 128 --count 200 --rate 4kpps --verify
	assert_json stdout '.results[] | .rx_frames == 400 and .corrupted == 0'
	measure send --ports p1,p2 "${ipv4[@]}" "${ipv6[@]}" --count 100 --rate 4kpps \
		--flow dscp=46 --flow ipv6,from=p2,to=p1 --flow protocol=tcp
	assert_json stdout '[.results[].rx_frames] == [100, 100, 100]'
}

test_link_local_gateway_and_tags()
{
	make_router
	ip -n dut -batch - <<-END
		address flush dev s2 scope global
		link add link s2 name v2 up type vlan id 20 egress-qos-map 0:5
		address add 198.19.1.1/24 dev v2
		address add 2001:2:0:2::1/64 dev v2 nodad
		address add fe80::1/64 dev v2 nodad
	END
	measure send --ports p1,p2 "${ipv4[@]}" --vlan none,20 --direction both --size 128 \
		--address 2001:2:0:1::2/64,2001:2:0:2::2/64 --gateway 2001:2:0:1::1,fe80::1 \
		--ipv6-share 50% --count 100 --rate 4kpps
	assert_json stdout '.results[].rx_frames == 200'
}

test_file_goes_to_the_gateway()
{
	make_router
	cat >flow.yml <<-END
		ports: [{name: a}, {name: b}]
		flows:
		- name: routed
		  tx_rx: {port: {tx_name: a, rx_name: b}}
		  duration: {fixed_packets: {packets: 50}}
		  packet:
		  - ethernet: {src: {value: "02:00:00:00:00:01"}}
		  - ipv4: {src: {value: 198.18.1.2}, dst: {value: 198.19.1.2}}
		  - udp:
	END
	measure send --ports p1,p2 "${ipv4[@]}" --config flow.yml
	assert_json stdout '.results[].rx_frames == 50'
}

test_return_through_nat_is_explained()
{
	make_router
	masquerade 'iifname s2 ct state new drop'
	expect_exit 3 "$DCTEST" throughput --ports p1,p2 "${ipv4[@]}" --size 64 --drain 200ms
	assert_match "$(<stderr)" 'p1 is behind NAT, as 198.19.1.1.*--direction one, with p1 before p2'
}

# A host's kernel need not have 802.1Q devices.
[[ $DCTEST_PLACE != host ]] || unset -f test_link_local_gateway_and_tags

run_cases
