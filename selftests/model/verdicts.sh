#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# What the benchmarks say when there is no number to give, and the suite of them.
# shellcheck source=selftests/model/common.sh
source "$(dirname "$0")/common.sh"

test_nothing_to_find_at_line_rate()
{
	local command

	for command in back-to-back recovery; do
		bench 0 "" "$command"
		rows '.limited_by == "line" and (.remark | test("line rate"))'
		rows '.burst_frames == null and .recovery_ns == null'
	done
	bench 3 "" back-to-back --expect 'burst_frames > 0'
}

test_slow_tester_proves_nothing()
{
	bench 3 tester-limit=5M back-to-back
	doubts 'cannot offer more'
	bench 3 tester-limit=5M recovery
	doubts 'cannot offer more'
	bench 3 tester-limit=5M latency --expect 'latency_max_ns < 1s'
	bench 3 tester-limit=5M loss --expect 'lost == 0'
	rows '(.limited_by == "tester") == (.load_percent > 35)'
	assert_json stdout '.results[-1].load_percent | round == 20'
	bench 3 tester-limit=1M loss --expect 'lost == 0'
	assert_json stdout '.results | length == 2'
}

# Slow bursts are longer than those at line rate, but the buffer is the same.
test_slow_bursts()
{
	bench 3 "limit=5M tester-limit=10M buffer-frames=3000" back-to-back --repeats 1 \
		--expect 'burst_frames > 5000'
	rows '.limited_by == "tester" and (.buffer_frames | within(3000; 2))'
}

test_buffer_deeper_than_the_trials()
{
	bench 3 "limit=$limit buffer-frames=20k" back-to-back
	doubts 'raise --max-burst'
	rows '.burst_frames == null'
	bench 0 "limit=$limit buffer-frames=20k" back-to-back --max-burst 5ms --repeats 1
	rows '.buffer_frames | within(20000; 0.3)'
	bench 3 "limit=$limit buffer-frames=20k" recovery
	doubts 'lost no frame'
}

test_device_that_does_not_recover()
{
	bench 3 "limit=$limit recovery=1s" recovery --rate "${limit}pps"
	doubts 'still lost'
	rows '.recovery_ns == null'
	bench 3 "outage=1s outage-file=down" reset --rate 10% --trigger 'touch down' --timeout 50ms
	doubts 'did not forward'
	rows '.outage_ns == null'
}

test_device_that_always_loses()
{
	bench 3 drop=7 latency
	doubts 'at any load'
	bench 3 drop=7 reset --rate 10% --trigger true --timeout 50ms
	doubts 'no single outage'
}

test_reset_without_an_outage()
{
	bench 0 "" reset --rate 10% --trigger true --timeout 20ms
	rows '.outage_ns == 0 and .remark == "no loss"'
	bench 3 "" reset --rate 10% --timeout 20ms
	assert_match "$(<stderr)" 'reset the device now'
	doubts 'no reset was seen'
	bench 3 "" reset --rate 10% --trigger 'exit 7'
	assert_match "$(<stderr)" 'failed with status 7'
}

test_stall_is_no_outage()
{
	bench 3 "outage=1ms outage-file=down stall=5ms stall-at=2ms" \
		reset --rate 10% --trigger 'touch down'
	doubts 'tester paused'
}

test_bad_options()
{
	bench 2 "" loss --step 0
	bench 2 "" throughput --broadcast 0.001%
	bench 2 speed=10G,100G latency --definition fifo --direction both
	bench 0 speed=10G,100G latency --definition lifo --direction both --rate 1Mpps
	rows '.latency_mean_ns | near(500; 2)'
}

test_suite()
{
	bench 0 "limit=$limit buffer-frames=1000 outage=3ms outage-file=down" "suite rfc2544" \
		--size 1518,64 --trigger 'touch down'
	assert_json stdout '[.results[] | select(.frame_size == 64).test] | unique ==
		["back-to-back", "latency", "loss", "recovery", "reset", "throughput"]'
	assert_json stdout '[.results[] | select(.frame_size == 64).throughput_fps // empty] |
		length == 3 and (unique | length) == 1'
	rows 'select(.test == "reset") | .frame_size == 64 and (.outage_ns | within(3e6; 1))'
	rows 'select(.test == "back-to-back" and .frame_size == 64).buffer_frames | near(1000; 3)'

	bench 0 "" "suite rfc2544"
	rows '.test != "reset"'
	assert_json stdout 'any(.departures[]; test("--trigger"))'
}

# At 100 kbit/s, hours of trials have few frames.
test_standard_timing()
{
	model 0 "speed=100k limit=100 buffer-frames=20" suite rfc2544 --size 64 --direction one \
		--flows 1 --rfc
	assert_match "$(head -n 1 stderr)" 'takes about [0-9.]+ hours'
	rows 'select(.test == "latency") | .repeats == 20 and (.duration_s | near(2400; 1))'
	rows 'select(.test == "loss").duration_s | near(60; 0.1)'
	rows 'select(.test == "back-to-back") | .repeats == 50 and (.buffer_frames | near(20; 1.5))'
	assert_json stdout 'all(.departures[]; test("last|repeats|waits") | not)'
}

run_cases
