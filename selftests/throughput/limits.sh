#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# runs-on: host uml
#
# A row says what limited it.
# shellcheck source=selftests/throughput/common.sh
source "$(dirname "$0")/common.sh"

test_bare_veth_is_the_tester()
{
	make_cable a b
	search --ports a,b --size 64 --speed 400G --duration 300ms
	assert_json stdout '.results[] | .limited_by == "tester" and .throughput_fps > 0 and
		(.line_fps | floor) == 1190476190'
	assert_json stdout '.ports[].speed_source == "option"'

	expect_exit 3 "$DCTEST" throughput --ports a,b --size 64 --speed 400G --duration 50ms \
		--expect 'throughput_percent >= 99'
}

# Counting the frame but not its time would give tens of millions.
test_a_single_frame_takes_its_time()
{
	make_cable a b
	measure send --ports a,b --count 1
	assert_json stdout '.results[] | .offered_fps < 1e7'
}

test_unshaped_bridge_shares_the_cpu()
{
	make_switch 2
	search --ports p1,p2 --size 64 --duration 300ms
	assert_json stdout '.results[] | .limited_by == "shared-cpu" and .throughput_fps > 0'
	assert_json stdout '.ports[].speed_source == "nominal"'
}

test_given_speed_is_the_line()
{
	make_switch 2
	search --ports p1,p2 --size 1518 --speed 10M,5M --duration 300ms
	assert_json stdout '.results[] | (.line_fps | floor) == 812 and
		if .limited_by == "line" then .throughput_percent >= 99 and .throughput_percent < 100.001
		else .limited_by == "tester" and .trials[-1].stalls > 0 end'
}

test_bursts_and_poisson_keep_their_mean()
{
	make_cable a b
	measure send --ports a,b --rate 10kpps --burst 10 --burst-gap 9ms --duration 200ms
	assert_json stdout '.results[] | (.intended_fps | round) == 1000 and .tx_frames <= 200 and
		(.tx_frames == 200 or .stalls > 0)'
	measure send --ports a,b --rate 2kpps --poisson --count 400 --clock-per-frame
	assert_json stdout '.results[] | .rx_frames == 400 and .offered_fps < 2400'
}

is_sending()
{
	(($(</sys/class/net/a/statistics/tx_packets) > 100))
}

test_interrupted_send_is_reported()
{
	local status=0

	make_cable a b
	env --default-signal=INT "$DCTEST" send --ports a,b --rate 2kpps --json >stdout &
	wait_for is_sending
	kill -INT $!
	wait $! || status=$?
	assert_eq "$status" 130 status
	assert_json stdout '.results[] | .tx_frames > 50 and .lost == 0 and .duration_s < 9'
}

run_cases
