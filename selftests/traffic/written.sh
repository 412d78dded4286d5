#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# runs-on: host
#
# tshark, as an independent decoder, reads what "send --write" renders.
# shellcheck source=selftests/lib.sh
source "$(dirname "$0")/../lib.sh"
# shellcheck source=selftests/traffic/stacks.bash
source "$(dirname "$suite")/stacks.bash"

# write FILE OPTION...
write()
{
	expect_exit 0 "$DCTEST" send --json --write "$@"
}

# decode FILE FIELD...
decode()
{
	local fields=("${@:2}")

	tshark -n -r "$1" -o ip.check_checksum:TRUE -o udp.check_checksum:TRUE \
		-o tcp.check_checksum:TRUE -o tcp.analyze_sequence_numbers:FALSE \
		-T fields "${fields[@]/#/-e}"
}

# refused PATTERN OPTION...
refused()
{
	expect_exit 2 "$DCTEST" send --write refused.pcap --count 1 "${@:2}"
	assert_match "$(<stderr)" "$1"
	[[ ! -e refused.pcap ]] || fail "a file was written"
}

# A checksum's status is 1 when it is right, and 3 when UDP over IPv4 goes without.
test_every_stack_is_well_formed()
{
	local i least layers options

	for i in "${!stacks[@]}"; do
		read -r least layers options <<<"${stacks[i]}"
		# shellcheck disable=SC2086
		write "$((100 + i)).pcap" $options --flows 70000 --macs 7 --count 100 --seed "$i" \
			--size "$least+$((least + 1))+255+1518+9216"
		for _ in {1..100}; do
			echo "^($((least - 4))|$((least - 3))|251|1514|9212)\$ ^eth:$layers(:echo|:data)?\$"
		done >>expected
	done
	mergecap -a -w all.pcap 1??.pcap
	decode all.pcap frame.len frame.protocols _ws.malformed {ip,udp,tcp}.checksum.status \
		_ws.expert.severity | sed 's/:ethertype//g' | paste - expected >decoded

	assert_eq "$(wc -l <decoded)" $((100 * ${#stacks[@]})) frames
	assert_eq "$(awk -F '\t' '{ split($8, want, " ") }
		$1 !~ want[1] || $2 !~ want[2] || $3 || $7 ~ /8388608|6291456/ ||
		$4 $6 ~ /[^1,]/ || $5 ~ ($2 ~ /ip:udp:(vxlan|inf)/ ? "[^13,]" : "[^1,]")' decoded |
		head -n 5)" '' 'wrong frames'
}

test_least_sizes_are_exact()
{
	local stack least options

	for stack in "${stacks[@]}"; do
		read -r least _ options <<<"$stack"
		# shellcheck disable=SC2086
		refused "$((least - 1))' is not a frame size|give a --size of $least or more" \
			$options --size $((least - 1))
	done
	refused '64 bytes cannot hold Ethernet, IPv6, UDP and the signature' --ipv6 --size aaafg
}

test_fields_hold_what_was_asked()
{
	local options i=0

	while read -r options; do
		# shellcheck disable=SC2086
		write "$((i++)).pcap" --count 1 $options
	done <<-EOF
		--vlan 10,none --direction both --size 128
		--priority 3
		--priority 3 --dscp 26 --ecn ect0
		--vlan 7 --outer-vlan 4094 --priority 7 --ipv6 --dscp 63 --ecn ect1
		--mpls 16,1048575 --dscp 40 --destination-port 9
		--vxlan 16777215 --ecn ce
	EOF
	mergecap -a -w all.pcap ./?.pcap
	decode all.pcap ieee8021ad.{id,priority} vlan.{id,priority} mpls.{label,exp,bottom} \
		ip.dsfield.{dscp,ecn} ipv6.{tclass.dscp,tclass.ecn,src,dst} vxlan.vni udp.dstport |
		awk '{ $1 = $1 } 1' >decoded
	diff - decoded <<-EOF
		10 0 0 0 7
		0 0 7
		0 3 0 0 7
		26 2 7
		4094 7 7 7 63 1 2001:2:0:1::2 2001:2:0:8001::2 7
		16,1048575 5,5 0,1 40 0 9
		0,0 3,3 16777215 4789,7
	EOF
}

# distinct COLUMN: the number of values, the least and the greatest.
distinct()
{
	cut -f "$1" decoded | sort -nu | awk 'NR == 1 { low = $1 } END { print NR, low, $1 }'
}

test_random_parts_follow_rfc4814_and_the_seed()
{
	local count low high
	local options=(--mpls random --random 'addresses,ports' --flows 1000 --count 2000)

	write a.pcap "${options[@]}"
	decode a.pcap mpls.label udp.srcport udp.dstport ip.src >decoded
	read -r count low high < <(distinct 1)
	((count == 1000 && low >= 16 && high > 900000)) || fail "labels: $count, $low to $high"
	read -r count low high < <(distinct 2)
	((count == 1000 && low >= 1024 && high > 60000)) || fail "sources: $count, $low to $high"
	read -r count low high < <(distinct 3)
	((count == 1000 && low >= 1 && high < 49152)) || fail "targets: $count, $low to $high"
	assert_eq "$(cut -f 4 decoded | sort -uV | xargs)" "$(echo 198.18.1.{2..254})" hosts
	# Left to itself, tshark takes a random port for the protocol that owns it.
	assert_eq "$(tshark -n -r a.pcap -d udp.port==1-65535,echo -o udp.check_checksum:TRUE \
		-Y 'udp.checksum.status == 1 && !_ws.malformed' | wc -l)" 2000 'valid frames'

	write b.pcap "${options[@]}" --seed 2
	assert_json stdout '.summary.seed == 2'
	assert_eq "$(decode b.pcap mpls.label udp.srcport udp.dstport ip.src | grep -cFxf decoded)" 0
}

# Each frame starts when the one before, with its FCS, preamble and gap, has passed.
test_imix_meets_the_wire_rate()
{
	write a.pcap --size imix --speed 10G --rate 10% --count 1201
	decode a.pcap frame.len frame.time_epoch >decoded
	assert_eq "$(head -n 12 decoded | cut -f 1 | sort -n | uniq -c | xargs)" '7 60 4 590 1 1514'
	assert_eq "$(tail -n 1 decoded | cut -f 2)" 0.003665600 'time of 100 rounds'
}

test_sizes_go_in_order()
{
	write a.pcap --size 'aaafg,65x2+9000' --count 6
	assert_eq "$(decode a.pcap frame.len | xargs)" '60 60 60 1276 1514 60 61 61 8996 61 61 8996'
	refused 'genome of the letters a to j' --size aaz
	refused 'mix is too long' --size 64x16384+65
	refused 'not a mix' --size 64x0
}

test_flows_keep_their_own_rate_size_and_class()
{
	write a.pcap --duration 10ms --vlan 5 --flow rate=10kpps,size=128,priority=6 \
		--flow 'rate=1kpps, size=1000, vlan=8,9, from=2, to=1' \
		--flow rate=5kpps,size=200,ipv6-share=10,count=40
	decode a.pcap frame.len vlan.{id,priority,etype} | sort -n | uniq -c | xargs -L 1 >decoded
	diff - decoded <<-EOF
		100 124 5 6 0x0800
		36 196 5 0 0x0800
		4 196 5 0 0x86dd
		10 996 9 0 0x0800
	EOF
}

test_stuffing_lowers_the_speed()
{
	write a.pcap --speed 630M --stuffing bit --size 105 --count 1
	assert_near "$(jq '.results[0].intended_fps' stdout)" 620000 0.001
	refused 'give --speed' --stuffing byte
}

test_impossible_input_is_named()
{
	refused 'belong to IPv6' --extension routing
	refused 'second with --vlan' --outer-vlan 5
	refused 'esp hides' --ipv6 --extension esp --protocol tcp
	refused 'RoCEv2 has no' --ipv6 --extension chain --protocol rocev2
	refused 'port 4791' --protocol rocev2 --random ports
	refused 'add --vxlan' --inner ipv6
	refused 'give one of them' --ipv6 --ipv6-share 10
	refused 'whole percentage' --ipv6-share 12.5
	refused '3 values for 2 ports' --vlan 1,2,3
	refused 'too large' --vlan 4095
	refused 'at most 8' --mpls 1,2,3,4,5,6,7,8,9
	refused 'speed of port 1 is unknown' --flow rate=1%
	refused "flow 2: unknown key 'sise'; did you mean 'size'" --flow ipv6 --flow sise=64
	refused 'flow voice: 64 bytes cannot hold' --flow name=voice,size=64,ipv6
	refused 'flow 1: a flow has one size' --flow size=64,128
	refused "'3' is not a port" --flow from=1,to=3
	# shellcheck disable=SC2046
	refused 'at most 64' $(printf -- '--flow ipv6 %.0s' {0..64})
}

test_a_failure_leaves_the_old_file()
{
	echo old >a.pcap
	expect_exit 2 "$DCTEST" send --write a.pcap --rate 100Gbps --duration 1h
	assert_match "$(<stderr)" 'at most 2 GB'
	expect_exit 3 prlimit --fsize=10000 "$DCTEST" send --write a.pcap --count 10000
	assert_match "$(<stderr)" 'File too large'
	assert_eq "$(<a.pcap)" old
}

run_cases
