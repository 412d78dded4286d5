#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# "send --pcap" and "capture", with files that Wireshark's tools write and read.
# shellcheck source=selftests/lib.sh
source "$(dirname "$0")/../lib.sh"

# make_file FILE [OPTION...] <<< "SECONDS LENGTH" lines: pcapng, unless an option says otherwise.
make_file()
{
	awk '{
		printf "%s\n000000 02 00 00 00 00 02 02 00 00 00 00 01 88 b5", $1
		for (i = 14; i < $2; i++)
			printf " %02x", (i + NR) % 256
		print ""
	}' >frames.txt
	text2pcap -q -t '%s.%f' "${@:2}" frames.txt "$1" >/dev/null
}

make_sample()
{
	printf '%s\n' '10.000 42' '10.001 1514' '10.004 60' '10.003 596' | make_file "$@"
}

times_and_lengths()
{
	tcpdump -r "$1" -tt -nq -e | sed -n 's/^0\.\([0-9]*\) .*length \([0-9]*\):.*/\1 \2/p' |
		paste -s -d ,
}

bytes_of()
{
	tcpdump -r "$1" -t -nq -xx
}

# listen OPTION...: in the background, until "finish".
listen()
{
	env --default-signal=INT "$DCTEST" capture "$@" >heard 2>notes &
	listener=$!
	wait_for grep -qs listening notes
}

# finish STATUS
finish()
{
	local status=0

	wait "$listener" || status=$?
	assert_eq "$status" "$1" "the status of capture"
}

# refused PATTERN OPTION...
refused()
{
	expect_exit 2 "$DCTEST" send --pcap "${@:2}"
	assert_match "$(<stderr)" "$1"
}

test_recorded_and_set_rates()
{
	local format

	for format in pcap pcapng; do
		make_sample in.cap -F "$format"
		expect_exit 0 "$DCTEST" send --pcap in.cap --write out.pcap --json
		assert_eq "$(times_and_lengths out.pcap)" '000000 60,001000 1514,004000 60,004000 596'
		assert_json stdout '.departures | any(test("timed before"))'
	done

	# At 8 Mbit/s a byte takes a microsecond, and a frame 24 bytes besides its own.
	expect_exit 0 "$DCTEST" send --pcap in.cap --write out.pcap --rate 8Mbps --count 5
	assert_eq "$(times_and_lengths out.pcap)" \
		'000000 60,000084 1514,001622 60,001706 596,002326 60'
}

# A PAUSE frame with its true FCS, and the same with other bytes in that place.
test_an_fcs_that_the_file_does_not_declare()
{
	local format pause

	pause="000000 01 80 c2 00 00 01 00 0f 5d 30 41 50 88 08 00 01$(printf ' 00%.0s' {1..44})"
	printf '%s\n' 1.0 "$pause bb c0 25 12" 1.5 "$pause bb c0 25 13" >frames.txt
	for format in pcap nsecpcap pcapng; do
		text2pcap -q -t '%s.%f' -F "$format" frames.txt in.cap >/dev/null
		expect_exit 0 "$DCTEST" send --pcap in.cap --write out.pcap
		assert_eq "$(tshark -r out.pcap -T fields -e frame.len | paste -s -d ,)" 60,64
	done
}

test_replay_arrives_byte_for_byte()
{
	make_cable p1 p2
	printf '%s\n' '1.000 60' '1.001 1514' '1.002 333' | make_file in.pcapng
	listen --ports p2 --count 3 --duration 20s -w out.pcap --json
	expect_exit 0 "$DCTEST" send --ports p1 --pcap in.pcapng --json
	assert_json stdout '.results[] | .tx_frames == 3 and .lost == null'
	finish 0
	assert_json heard '.results[] | .frames == 3 and .frame_bytes == 1919 and .tester_dropped == 0'
	diff <(bytes_of in.pcapng) <(bytes_of out.pcap)
}

test_a_million_frames()
{
	expect_exit 0 "$DCTEST" send --write in.pcap --count 1M --rate 1Mpps --flows 1000
	expect_exit 0 "$DCTEST" send --pcap in.pcap --write out.pcap
	cmp in.pcap out.pcap
	tail -c $((50000 * 76)) out.pcap >>in.pcap
	refused 'more than 1048576 frames' in.pcap --write out.pcap
}

test_files_that_cannot_be_sent()
{
	make_cable p1 p2
	make_sample in.pcap -F pcap
	editcap -s 100 in.pcap short.pcap
	refused 'frame 2 is truncated to 100 of its 1514 bytes' short.pcap --ports p1
	editcap -T linux-sll in.pcap cooked.pcap
	refused "link type 'Linux cooked" cooked.pcap --ports p1
	head -c 1000 in.pcap >cut.pcap
	refused 'frame 2: truncated' cut.pcap --ports p1
	head -c 24 in.pcap >empty.pcap
	refused 'no frames' empty.pcap --ports p1
	refused 'pcap or pcapng' frames.txt --ports p1
	refused 'leave out --size' in.pcap --ports p1 --size 128
	ip link set p1 mtu 1499
	refused 'frame 2 needs an MTU of 1500, and p1 has 1499' in.pcap --ports p1
	printf '%s\n' '1.0 60' '200.0 60' | make_file slow.pcap
	refused 'frame 2 follows a silence' slow.pcap --ports p1
	assert_eq "$(</sys/class/net/p1/statistics/tx_packets)" 0 "frames sent"
}

test_lines_from_another_namespace()
{
	make_switch 2
	ip -n dut address add 198.18.0.1/24 dev br0
	ip -n dut route add default dev br0
	listen --ports dut/s1 --count 2 --duration 20s vlan 10 and udp
	expect_exit 0 "$DCTEST" send --ports p1 --count 2 --vlan 11 --size 128
	expect_exit 0 "$DCTEST" send --ports p1 --count 5 --vlan 10 --priority 3 --size 128
	finish 0
	assert_eq "$(grep -Ec '^[0-9.]+ dut/s1 128 .* vlan 10 priority 3 198.18.1.2 > 198.19.1.2 UDP [0-9]+ > 7$' heard)" 2
}

test_sends_nothing_and_stops_by_itself()
{
	make_cable p1 p2
	expect_exit 0 "$DCTEST" capture --ports p1,p2 --duration 100ms --json
	assert_json stdout '[.results[] | .frames, .duration_s] == [0, 0.1, 0, 0.1]'
	expect_exit 2 "$DCTEST" capture --ports p1 -w out.pcap --filter 'udp prot 7'
	assert_match "$(<stderr)" "bad filter"
	expect_exit 2 "$DCTEST" capture --ports p3
	[[ ! -e out.pcap ]] || fail "a file was written"
}

test_own_drops_are_counted_and_ctrl_c_keeps_the_file()
{
	make_cable p1 p2
	ip link set p1 mtu 9000
	ip link set p2 mtu 9000
	listen --ports p2 --duration 60s -w out.pcap --json
	kill -STOP "$listener"
	expect_exit 0 "$DCTEST" send --ports p1 --count 6000 --size 9000
	kill -CONT "$listener"
	kill -INT "$listener"
	finish 130
	assert_json heard '.results[] | .tester_dropped > 0 and .frames + .tester_dropped == 6000'
	assert_match "$(<notes)" 'came too fast'
	assert_eq "$(stat -c %s out.pcap)" "$(jq '24 + .results[0].frames * (16 + 8996)' heard)"
}

run_cases
