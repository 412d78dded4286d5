#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# runs-on: host uml
#
# Every kind of frame is counted where it arrives.
# shellcheck source=selftests/lib.sh
source "$(dirname "$0")/../lib.sh"
# shellcheck source=selftests/traffic/stacks.bash
source "$(dirname "$suite")/stacks.bash"

engine=packet
[[ ! -d /sys/module/dctest ]] || engine=kmod

# run STATUS COMMAND OPTION...
run()
{
	expect_exit "$1" "$DCTEST" "$2" --engine $engine --json "${@:3}"
}

test_every_stack_is_counted_up_to_9216_bytes()
{
	local stack least options flows=()

	make_cable a b
	ip link set dev a mtu 9198
	ip link set dev b mtu 9198
	for stack in "${stacks[@]}"; do
		read -r least _ options <<<"$stack"
		options=$(sed -E 's/--([a-z6-]+) ([^-])/--\1=\2/g; s/ ?--/,/g' <<<"$options")
		flows+=(--flow "size=$least+$((least + 1))+1518+2049+9216$options")
	done
	run 0 send --ports a,b --flows 10 --count 50 --rate 500pps --verify "${flows[@]}"
	assert_json stdout ".results | length == ${#stacks[@]}"
	assert_json stdout '.results[] | .tx_frames == 50 and .rx_frames == 50 and .corrupted == 0'
}

test_a_tag_may_exceed_the_mtu()
{
	make_cable a b
	run 0 send --ports a,b --vlan 5 --size 1522 --count 5 --rate 1kpps
	assert_json stdout '.results[0].rx_frames == 5'
	run 2 send --ports a,b --vlan 5 --size 1523 --count 5
	assert_match "$(<stderr)" 'needs 1501'
	run 0 send --ports a,b --outer-vlan 4 --vlan 5 --size 1518 --count 5 --rate 1kpps
	assert_json stdout '.results[0].rx_frames == 5'
}

# The switch has p1 and p3 as trunks of VLAN 10, and p2 as an access port.
make_vlan_switch()
{
	make_switch 3
	ip -n dut link set dev br0 type bridge vlan_filtering 1 ||
		skip "this kernel's bridge knows no VLANs"
	bridge -n dut -batch - <<-EOF
		vlan add dev s1 vid 10
		vlan add dev s2 vid 10 pvid untagged
		vlan add dev s3 vid 10
	EOF
}

# Untagged learning frames would leave the third port flooded.
test_addresses_are_learned_in_each_ports_vlan()
{
	make_vlan_switch
	run 0 send --ports p1,p2 --to p3 --direction both --vlan 10,none,10 --size 128 --count 40 \
		--rate 2kpps --verify
	assert_json stdout '.results[0] | .rx_frames == 120 and .misdelivered + .corrupted == 0'
	assert_eq "$(bridge -n dut fdb show dynamic | grep -c 'vlan 10 ')" 3 'learned addresses'
}

test_each_flow_has_its_own_row()
{
	make_switch 3
	in_dut nft -f - <<-EOF
		table bridge test {
			chain forward {
				type filter hook forward priority 0
				ip dscp 8 drop
			}
		}
	EOF
	run 3 send --ports p1,p2,p3 --rate 1kpps --drain 200ms --flow-stats flows.csv \
		--flow name=voice,from=p1,to=p2,size=128,dscp=46,count=30 \
		--flow name=bulk,from=p1,to=p2,size=1000,dscp=8,count=20,rate=500pps \
		--flow mesh=full,ipv6,count=10
	assert_json stdout '[.results[] | [.flow, .frame_size, .intended_fps, .rx_frames, .lost]] ==
		[["voice", 128, 1000, 30, 0], ["bulk", 1000, 500, 0, 20], ["3", 84, 3000, 30, 0]]'
	assert_json stdout '[.results[] | .misdelivered, .latency_p99_ns != null] ==
		[0, true, 0, false, 0, true]'
	assert_match "$(cat stdout stderr)" 'no frame of flow bulk from p1 reached p2'
	assert_eq "$(tail -n +2 flows.csv | cut -d , -f 1 | uniq -c | xargs)" '1 128 1 1000 6 84'
}

run_cases
