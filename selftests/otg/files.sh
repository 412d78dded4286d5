#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# Open Traffic Generator files, rendered and read back by tshark, sent, and refused.
# shellcheck source=selftests/lib.sh
source "$(dirname "$0")/../lib.sh"

own=$DCTEST_SOURCE/selftests/otg/flows.yml
examples=$DCTEST_SOURCE/../shared/data/otg

# render FILE OPTION...: to out.pcap
render()
{
	expect_exit 0 "$DCTEST" send --json --write out.pcap --config "$@"
}

# decode FILTER FIELD...
decode()
{
	local fields=("${@:2}")

	tshark -n -r out.pcap -o{ip,udp,tcp}.check_checksum:TRUE -Y "$1" \
		-T fields -E separator=/s "${fields[@]/#/-e}"
}

# refused PATTERN FILE OPTION...
refused()
{
	expect_exit 2 "$DCTEST" send --write refused.pcap --config "${@:2}"
	assert_match "$(<stderr)" "$1"
	[[ ! -e refused.pcap ]] || fail "a file was written"
}

# flow KEYS: writes flow.yml with one flow, whose KEYS are on line 5.
flow()
{
	printf '%s\n' 'ports: [{name: a, location: p1}, {name: b, location: p2}]' 'flows:' \
		'- {name: f,' '   tx_rx: {port: {tx_name: a, rx_name: b}},' "   $1}" >flow.yml
}

test_headers_sizes_and_times()
{
	render "$own"
	decode vlan frame.{time_epoch,len} ieee8021ad.id vlan.{id,priority} \
		ip.{src,dsfield,id,ttl,len,checksum.status} udp.{length,checksum.status} >got
	diff - got <<-END
		0.000000000 96 100 10 3 198.18.1.1 0xba 0xfffe 64 74 1 54 1
		0.000500000 106 100 20 3 198.18.1.0 0xba 0xffff 64 84 1 64 1
		0.001000000 116 100 10 3 198.18.0.255 0xba 0x0000 64 94 1 74 1
		0.001500000 96 100 20 3 198.18.1.1 0xba 0x0001 64 74 1 54 1
		0.002000000 106 100 10 3 198.18.1.0 0xba 0xfffe 64 84 1 64 1
		0.002500000 116 100 20 3 198.18.0.255 0xba 0xffff 64 94 1 74 1
	END

	# At 1 Mbit/s, 220 bytes take 1.76 ms and 340 take 2.72 ms.
	decode vxlan frame.{time_epoch,len} ipv6.{src,dst} vxlan.vni tcp.flags \
		{ip,udp,tcp}.checksum.status >got
	assert_eq "$(wc -l <got)" 8
	diff - <(head -n 4 got) <<-END
		0.010000000 196 2001:2:0:ffff::1 2001:2::ffff:ffff:ffff 4242 0x0002 1 1 1
		0.011760000 196 2001:2:1::1 2001:2:0:0:1:: 4242 0x0002 1 1 1
		0.013520000 316 2001:2:0:ffff::1 2001:2::ffff:ffff:ffff 4242 0x0002 1 1 1
		0.016240000 196 2001:2:1::1 2001:2:0:0:1:: 4242 0x0002 1 1 1
	END

	decode macc frame.{time_epoch,len} eth.dst macc.{opcode,cbfc.enbv,cbfc.pause_time.c3} >got
	diff - got <<-END
		0.000000000 60 01:80:c2:00:00:01 0x0101 0x0008 65535
		0.000100000 60 01:80:c2:00:00:01 0x0101 0x0008 0
		0.050200000 60 01:80:c2:00:00:01 0x0101 0x0008 65535
		0.050300000 60 01:80:c2:00:00:01 0x0101 0x0008 0
	END
}

test_defaults_and_checksums()
{
	flow 'packet: [ethernet: {}, ipv4: {header_checksum: {generated: bad}},
		tcp: {checksum: {generated: bad}}, custom: {bytes: "0xCAFE"}]'
	render flow.yml --duration 2ms
	assert_json stdout '.departures | any(test("raised to 78"))'
	assert_eq "$(decode ip frame.{time_epoch,len} eth.dst ip.{src,checksum.status} \
		tcp.{hdr_len,checksum.status} | paste -s -d ,)" \
		"$(printf '0.00%d000000 74 00:00:00:00:00:00 0.0.0.0 0 20 0\n' 0 1 | paste -s -d ,)"

	flow 'size: {weight_pairs: {predefined: imix}}'
	render flow.yml --count 120
	assert_json stdout '.results[].frame_size * 12 | round == 7 * 64 + 4 * 570 + 1518'
}

test_as_other_editors_save_it()
{
	render "$own"
	mv out.pcap clean.pcap
	{
		printf '\xef\xbb\xbf---\r\n\r\n'
		sed 's/tx_rx/txRx/; s/speed_1_gbps/SPEED_1_GBPS/; s/$/\r/' "$own"
	} >windows.yml
	iconv -t UTF-16 "$own" >wide.yml
	for file in windows.yml wide.yml; do
		render "$file"
		cmp clean.pcap out.pcap
	done

	sed 's/^  /\t/' "$own" >tabs.yml
	refused 'tabs.yml:9: .*not tabs' tabs.yml
	sed '9s/: /:\xc2\xa0/' "$own" >pasted.yml
	refused 'no-break space' pasted.yml
}

test_json_with_every_character_escaped()
{
	cat >flow.json <<-'END'
		{"ports": [{"name": "a"}], "flows": [{"name": "\u00e9 \ud83d\udc69 \\ud83d \/",
			"tx_rx": {"port": {"tx_name": "a"}}}]}
	END
	make_cable a b
	expect_exit 0 "$DCTEST" send --config flow.json --ports a --count 1 --json
	assert_eq "$(jq '.results[0].flow' stdout)" "$(jq '.flows[0].name' flow.json)"
}

test_a_row_for_each_flow()
{
	make_switch 2
	expect_exit 0 "$DCTEST" send --config "$own" --ports p1,p2 --verify --json
	assert_json stdout '[.results[].flow] == ["tagged", "tunnel", "pause"]'
	assert_json stdout '.results[0] | .rx_frames == 6 and .flows == 6 and .corrupted == 0'
	assert_json stdout '.results[1] | .rx_frames == .tx_frames'
	assert_json stdout '.results[2] | .tx_frames == 4 and .rx_frames == null'
	expect_exit 2 "$DCTEST" send --config "$own" --ports p1
}

test_only_local_locations_are_used()
{
	make_cable p1 p2
	flow 'duration: {fixed_packets: {packets: 3}}'
	expect_exit 0 "$DCTEST" send --config flow.yml --json
	assert_match "$(<stderr)" "locations, p1, p2"
	assert_json stdout '.results[].paths[] | .tx_port == "p1" and .rx_frames == 3'

	expect_exit 0 "$DCTEST" send --config "$own"
	assert_match "$(<stderr)" "locations are not used.*built-in switch"
}

test_faults_are_named_with_their_line()
{
	local keys pattern

	while IFS='|' read -r keys pattern; do
		flow "$keys"
		refused "flow.yml:5: flows\[0\]$pattern" flow.yml
	done <<-'END'
		packet: [ethernet: {dst: {value: DutMac}}]|.packet\[0\].ethernet.dst.value: 'DutMac' is not a MAC
		packet: [ethernet: {dst: {choice: value}}]|.*dst: the address is missing
		packet: [ethernet: {}, gre: {}]|.packet\[1\].gre: .*not supported
		packet: [ethernet: {}, {choice: mpls}]|.*'mpls' is not supported
		packet: [ethernet: {}, tcp: {}]|.*tcp cannot follow ethernet
		packet: [ethernet: {}, vlan: {id: {value: 4096}}]|.*from 0 to 4095
		packet: [ethernet: {}, vlan: {id: {random: {max: 3}}}]|.*id.random: not supported
		packet: [ethernet: {}, vlan: {id: 3}]|.*write \{value: 3\}
		packet: [custom: {bytes: abc}]|.*hexadecimal
		packet: [ethernet: {}, ipv6: {}, udp: {}], size: {fixed: 64}|.size.fixed: .*need 84 bytes
		size: {random: {min: 200, max: 100}}|.size.random: 'min' is above
		rate: {pps: 1, mbps: 1}|.rate.mbps: 'pps' is given too
		rate: {percentage: 50}|.rate.percentage: .*--speed
		rate: {pps: null}|.rate.pps: expected a single value
		rate: {pps: 0}|.rate.pps: a rate of 0
		duratoin: {fixed_packets: {}}|.duratoin: not supported
		name: g|.name: already given on line 3
	END
	echo 'devices: [{name: d, bgp: {router_id: 198.18.0.1}}]' >>flow.yml
	sed -i 's/name: g//' flow.yml
	refused 'flow.yml:6: devices: .*bgp' flow.yml
	refused 'leave out --rate' "$own" --rate 1pps
	refused 'leave out --vlan' "$own" --vlan 5
	refused 'No such file' absent.yml
	refused 'not an Open Traffic Generator file' /dev/null
}

test_published_examples()
{
	[[ -d $examples ]] || skip "no examples in $examples"

	render "$examples/b2b.yml"
	decode tcp frame.{time_epoch,len} eth.{src,dst} ip.{src,dst,ttl,len,checksum.status} \
		tcp.{srcport,dstport,hdr_len,checksum.status} >got
	awk 'BEGIN {
		for (i = 0; i < 1000; i++) {
			a = 16843009 + i % 100 * 66051
			printf "%.9f 508 00:00:00:00:00:aa 00:00:00:00:00:bb ", i / 100
			printf "%d.%d.%d.%d ", a / 2^24, a / 2^16 % 256, a / 256 % 256, a % 256
			print "192.0.2.1 64 494 1", 23250 + i % 100 * 7, "80 20 1"
		}
	}' | diff - got

	render "$examples/three-pairs.yml"
	assert_json stdout '[.results[].tx_frames] | add == 3000'
	refused ':12: devices: .*bgp' "$examples/with-bgp.json"
	refused ':55: .*ethernet.dst.value: .Agent2Eth1MacAddress' "$examples/placeholders.json"
}

run_cases
