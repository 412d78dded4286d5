#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# ENodes and the forwarder as two programs, across a Linux bridge that may tamper with frames.
# shellcheck source=selftests/lib.sh
source "$(dirname "$0")/../lib.sh"
# shellcheck source=selftests/fcoe/frames.bash
source "$(dirname "$suite")/frames.bash"

enode()
{
	expect_exit "$1" "$DCTEST" fcoe --ports p1 --engine packet --size 1500 --timeout 30s \
		--json "${@:2}"
}

test_built_in_cable()
{
	expect_exit 0 "$DCTEST" fcoe --enodes 20 --fdisc 9 --steps static-wwn --period 60s \
		--timeout 30s --json
	assert_json stdout '.summary.logins == 200 and (.builtin | test("cable"))'
}

test_two_programs()
{
	make_switch 2
	forwarder p2 --size 1500 --period 60s --logouts 3
	enode 0 --steps static-wwn
	wait "$forwarder"
	assert_json forwarder.json '[.results[] | .login, .fcid, .ended_by] == ["FDISC", "0x010002",
		"logout", "FLOGI", "0x010001", "logout", "FLOGI", "0x010003", "logout"]'
}

test_rewritten_grant()
{
	make_switch 2
	# The FC-MAP in the last descriptor of an accept.
	in_dut nft -f - <<-EOF
		table netdev tamper {
			chain in {
				type filter hook ingress device s2 priority 0
				ether type 0x8914 @nh,16,32 0x00020002 @nh,1248,16 0x0efc @nh,1248,16 set 0x0efd
			}
		}
	EOF
	forwarder p2 --size 1500 --period 60s --vlan none
	enode 1 --vlan none --steps none
	assert_json stdout 'first(.results[] | select(.outcome != "passed")).detail ==
		"0x010001 was granted 0e:fd:00:01:00:01, where FC-MAP and FCID make 0e:fc:00:01:00:01"'
}

test_logs_out_when_interrupted()
{
	local tcpdump

	make_switch 2
	forwarder p2 --size 1500 --period 2s --vlan none --logouts 1
	capture p1 1 'ether proto 0x8914 and ether[16:4] = 0x00030001'
	tcpdump=$!
	"$DCTEST" fcoe --ports p1 --engine packet --size 1500 --vlan none --fdisc 0 --hold 5min \
		&>/dev/null &
	wait "$tcpdump"
	kill -TERM $!
	wait "$forwarder"
}

test_own_stall_is_no_fault()
{
	local tcpdump

	make_cable a b
	capture a 1 'ether proto 0x8914 and ether[16:4] = 0x00030001'
	tcpdump=$!
	"$DCTEST" fcoe --role both --ports a,b --engine packet --size 1500 --vlan none --period 200ms \
		--timeout 30s --steps keep-alive --json >result.json &
	wait "$tcpdump"
	# On a busy machine it may have ended by now.
	kill -STOP $! && sleep 0.7 && kill -CONT $!
	wait $! || (($? == 3))
	assert_json result.json '.results[] | .outcome == "passed" or (.detail | test("stalled"))'
}

# An initiator that sends a broken frame, logs in, names itself with escapes and falls silent.
test_bad_initiator()
{
	local enode=020000000001 fcf=020000000002 name='01000000 fc020000 02180000 00000000'

	make_cable a b
	ip link set dev b address 02:00:00:00:00:02
	write_pcap bad.pcap "$fcf $enode 8914 1000 0001 0001 00ff 8000 0202 $enode" \
		"$fcf $enode 8914 1000 0002 0001 0026 8000 07240000 22fffffe 00000000 01290000
		 00000000 0001ffff 00000000 04 $(zeros 19) 2000$enode 1000$enode $(zeros 80)
		 0202 $(zeros 6)" \
		"$(fcoe_frame $fcf 0efc00010001 "02fffffc 00010001 20290000 00000000 0002ffff
		 00000000 $name 00010001 ff 1b5b324a 07 ff 41")"
	forwarder b --size 1500 --period 500ms --vlan none
	capture a 1 'ether proto 0x8914 and ether[17] = 3'
	expect_exit 0 "$DCTEST" send --pcap bad.pcap --ports a --engine packet --no-check
	wait $!
	kill -TERM "$forwarder"
	wait "$forwarder" || (($? == 130))

	assert_json forwarder.json '.summary.malformed_frames == 1 and .results[0].ended_by == "expiry"'
	assert_json forwarder.json '[.checks[] | select(.verdict == "failed").reason] |
		(.[0] | test("malformed solicitation")) and (.[1] | test("no ENode keep-alive"))'
	grep -qF '\x1b[2J\x07' forwarder.txt
	expect_exit 1 grep -q '[[:cntrl:]]' forwarder.txt
}

run_cases
