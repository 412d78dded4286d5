#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# runs-on: host uml
# One dctest port pauses another over a veth pair, on each engine.
# shellcheck source=selftests/lib.sh
source "$(dirname "$0")/../lib.sh"

# A busy machine may leave too few pauses undisturbed. That is no verdict, so more are sent.
respond()
{
	local pauses status

	for pauses in 60 200 600 1800; do
		status=0
		"$DCTEST" pfc response --pauses $pauses --json "$@" >stdout 2>stderr || status=$?
		((status == 3)) || break
	done
	assert_eq "$status" 0 "the exit status, with $(<stderr) $(jq -c .checks stdout)"
}

# 20,000 quanta last 1.024 ms at the 10 Gbit/s that a veth claims.
test_pause_agrees_with_the_quanta()
{
	make_cable a b
	respond --ports a,b --engine "$1" --pfc 3,4 --quanta 20000
	assert_json stdout ".ports[] | .engine == \"$1\""
	assert_json stdout '.results | length == 4'
	assert_json stdout '.results[] |
		(.pause_ns / (if .ended_by == "xon" then 512000 else 1024000 end) - 1 | fabs) < 0.15 and
		.others_percent > 88 and .others_percent < 112'
}

test_built_in_cable_with_a_delay()
{
	respond --engine "$1" --schedule 3:1ms:3ms --obey-pause --pause-delay 300us
	assert_match "$(<stderr)" 'built-in cable'
	assert_json stdout '.results[] | (.xoff_response_ns - 300000 | fabs) < 100000 and
		(.xon_response_ns - 300000 | fabs) < 100000 and .frames_after_pause >= 10'
}

# At a nominal 10 Mbit/s one XOFF lasts 3.4 s, so the storm cannot lapse however busy the machine is.
test_send_obeys_a_storm()
{
	make_cable a b
	"$DCTEST" pause --ports b --engine packet --speed 10M --priority 3 --count 10000 \
		--interval 2ms >/dev/null 2>&1 &
	wait_for grep -qv '^0$' /sys/class/net/a/statistics/rx_packets
	expect_exit 0 "$DCTEST" send --ports a --engine "$1" --speed 10M --obey-pause --size 128 \
		--duration 400ms --flow priority=3,rate=2kpps --flow priority=0,rate=2kpps --json
	kill $!
	assert_json stdout '.results[0] | .limited_by == "pause" and .paused_ns > 2e8 and
		.offered_fps < .intended_fps / 2'
	assert_json stdout '.results[1] | .paused_ns == 0 and .limited_by != "pause"'
}

last_pause_is()
{
	[[ $(tail -c 60 pauses.pcap | od -An -j12 -N14 -tx1) == " 88 08 01 01 00 08 "*"$1" ]]
}

# The storm would last 100 s, and renews its XOFF every 0.8 s.
test_interrupted_storm_ends_with_xon()
{
	local tcpdump storm

	make_cable a b
	tcpdump -Z root -i a --immediate-mode -U -w pauses.pcap ether proto 0x8808 2>tcpdump.log &
	tcpdump=$!
	wait_for grep -q listening tcpdump.log
	"$DCTEST" pfc headroom --ports a,b --engine "$1" --speed 10M --rate 10pps --duration 100s &
	storm=$!
	wait_for last_pause_is 'ff ff'
	kill -INT "$storm"
	wait "$storm" || (($? == 130))
	wait_for last_pause_is '00 00'
	kill "$tcpdump"
}

if [[ $DCTEST_PLACE == host ]]; then
	run_cases xdp packet
else
	run_cases kmod
fi
