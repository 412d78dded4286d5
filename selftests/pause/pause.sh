#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# "dctest pause" over a veth pair, with tshark as the judge.
#
# runs-on: host uml
# shellcheck source=selftests/lib.sh
source "$(dirname "$0")/../lib.sh"

# capture COMMAND...: what reaches b while the command runs goes to frames.pcap.
capture()
{
	local tcpdump sent

	tcpdump -Z root -i b -B 16384 -s 64 --nano --immediate-mode -U -w frames.pcap 2>tcpdump.log &
	tcpdump=$!
	wait_for grep -q listening tcpdump.log
	# Its ring holds them all, and it would take the CPU from the sender.
	kill -STOP "$tcpdump"
	"$@"
	kill -CONT "$tcpdump"
	sent=$(</sys/class/net/b/statistics/rx_packets)
	wait_for captured "$sent"
	kill -INT "$tcpdump"
	wait "$tcpdump"
}

captured()
{
	(($(stat -c %s frames.pcap) >= 24 + $1 * 76))
}

fields()
{
	tshark -n -r frames.pcap -T fields -E separator=' ' "${@/#/-e}" 2>/dev/null
}

pause()
{
	expect_exit 0 "$DCTEST" pause --json --ports a "$@"
}

send_each_kind()
{
	pause --engine "$1" --priority 3 --quanta 65535
	assert_json stdout '.results[] | .tx_frames == 1 and .priorities == [3] and .pause_ns == 3355392'
	pause --engine "$1" --quanta 7 --count 2
	pause --engine "$1" --priority 0,7 --time 10us --speed 100G
	pause --engine "$1" --priority 3 --xon
}

test_tshark_confirms_the_frames()
{
	make_cable a b
	ip link set dev a address 02:00:00:00:00:01
	capture send_each_kind "$1"

	# The first is a frame whose FCS, which gzip also computes, is known.
	assert_eq "$(tail -c +41 frames.pcap | head -c 60 | gzip | tail -c 8 | od -An -N4 -tx1)" \
		' b0 b2 29 c3' FCS
	[[ $DCTEST_PLACE == host ]] || return 0
	assert_eq "$(fields macc.opcode macc.pause_time macc.cbfc.enbv macc.cbfc.pause_time.c{0,3,7} \
		_ws.expert | tr -s ' \n' ' ')" \
		'0x0101 0x0008 0 65535 0 0x0001 7 0x0001 7 0x0101 0x0081 1954 0 1954 0x0101 0x0008 0 0 0 '
}

# The median time from a priority's XOFF to its next frame of the kind $2, in microseconds.
median_after_xoff()
{
	awk -v bit="$(printf 0x%04x $((1 << $1)))" -v to="$2" '$2 == bit {
			kind = $3 + $4 + $5 ? "xoff" : "xon"
			if (xoff && kind == to) print ($1 - xoff) * 1e6
			if (kind == "xoff") xoff = $1
		}' frames.txt | sort -g | awk '{ all[NR] = $1 } END { print all[int(NR / 2)] }'
}

assert_within_10us()
{
	assert_near "$1" "$2" "$((1000000 / $2))e-3"
}

test_a_schedule_keeps_its_times()
{
	local cycle priority xon period

	make_cable a b
	capture pause --engine "$1" --duration 400ms \
		--schedule 1:200us:500us,2:150us:450us,3:300us:700us
	tcpdump -r frames.pcap --nano -ttttt -xx 2>/dev/null |
		awk '/^ *00:/ { sub(/.*:/, "", $1); time = $1 }
		     /0x0010:/ { print time, "0x" $2, $4 != "0000", $5 != "0000", $6 != "0000" }' >frames.txt

	for cycle in 1:200:500 2:150:450 3:300:700; do
		IFS=: read -r priority xon period <<<"$cycle"
		assert_within_10us "$(median_after_xoff "$priority" xon)" "$xon"
		assert_within_10us "$(median_after_xoff "$priority" xoff)" "$period"
	done
	assert_match "$(tail -n 1 frames.txt)" ' 0x000e 0 0 0$' 'the last frame'
}

test_a_storm_is_watched_beside_a_running_test()
{
	local test watch

	make_cable a b
	"$DCTEST" send --engine "$1" --ports a,b --direction both --rate 200pps --duration 100s \
		--json >test.json 2>/dev/null &
	test=$!
	wait_for grep -qv '^0$' /sys/class/net/a/statistics/tx_packets
	"$DCTEST" pause --ports b --watch --speed 100M --duration 100s --json >watch.json 2>watch.log &
	watch=$!
	wait_for grep -q seen watch.log

	# Each frame lasts 336 ms, and one is sent every 84 ms.
	pause --engine "$1" --priority 3,4 --storm --speed 100M --duration 500ms
	kill -INT "$watch" "$test"
	wait "$watch" "$test" || (($? == 130))

	assert_json stdout '.results[] | .tx_frames == 7 and .lapses == 0 or .stalled_ns > 0'
	assert_json watch.json '.results | map(.priority) == [3, 4]'
	# shellcheck disable=SC2016
	assert_json watch.json '.results[] | .source == "frames" and .quanta == 65535 and
		.rx_xon_frames == 1 and .rx_xoff_frames == $storm[0].results[0].tx_frames - 1 and
		.paused_ns > 300e6 and .paused_ns < 900e6' --slurpfile storm stdout
	assert_json watch.json '.results[] | .paused_ns ==
		([.timeline[] | select(.paused) | .to_ns - .from_ns] | add)'
	assert_json test.json '.results[] | .lost == 0 and .rx_frames > 0'
}

test_each_port_counts_its_lapses()
{
	make_cable a b
	make_cable c d
	expect_exit 1 "$DCTEST" pause --engine "$1" --ports a,c --storm --speed 10G,10M --json \
		--interval 20ms --duration 300ms --expect 'lapses == 0'
	assert_json stdout '.results[0] | .lapses >= .tx_frames / 2 and .lapsed_ns > 100e6'
	assert_json stdout '.results[1] | .lapses == 0 and .longest_gap_ns >= 20e6'
}

sent_by_a()
{
	cat /sys/class/net/a/statistics/tx_packets
}

sent_more_than()
{
	(($(sent_by_a) > $1))
}

storm_until()
{
	local storm before

	before=$(sent_by_a)
	"$DCTEST" pause --engine "$1" --ports a --priority 1 --storm --speed 1G --duration 100s &
	storm=$!
	wait_for sent_more_than $((before + 2))
	kill "-$2" "$storm"
	wait "$storm" || true
}

test_a_storm_ends_with_its_process()
{
	local sent

	make_cable a b
	capture storm_until "$1" INT
	assert_match "$(tail -c 60 frames.pcap | od -An -j14 -N8 -tx1)" '01 01 00 02 00 00 00 00' XON

	storm_until "$1" KILL
	sent=$(sent_by_a)
	sleep 0.1
	assert_eq "$(sent_by_a)" "$sent"
}

if [[ $DCTEST_PLACE == host ]]; then
	run_cases packet
else
	run_cases kmod
fi
