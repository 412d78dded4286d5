#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# What the tester does wrong is never put down to the device, and never passes for a result.
# shellcheck source=selftests/model/common.sh
source "$(dirname "$0")/common.sh"

test_its_own_queue_is_not_latency()
{
	local stall='stall=40us stall-at=1ms'

	bench 0 "$stall" latency --size 1518 --duration 50ms --expect 'latency_p99_ns < 5us'
	bench 3 "$stall" send --size 1518 --duration 50ms --expect 'latency_p99_ns < 5us'
	rows '.latency_p99_ns > 30000 and .latency_p99_ns - .clock_error_ns < 3000'
}

test_slow_bursts_fall_short()
{
	local device='limit=2M buffer-frames=100'
	local bursts=(send --burst 1000 --burst-gap 100ms --duration 1s --expect 'lost == 0')

	bench 1 "$device" "${bursts[@]}"
	bench 3 "$device tester-limit=1M" "${bursts[@]}"
	rows '.limited_by == "tester"'
}

test_a_paused_load_was_not_reached()
{
	bench 3 'pause=true nic-pause=obeys speed=10G,1G' send --size 1518 --duration 50ms \
		--expect 'lost == 0'
	rows '.limited_by == "pause"'
}

test_a_storm_can_lapse_at_either_end()
{
	local at

	for at in 0ms 60ms; do
		model 1 "stall=50ms stall-at=$at" pause --ports m1 --storm --duration 100ms \
			--expect 'lapses == 0'
		rows '.lapses == 1 and .lapsed_ns > 35e6'
	done
}

test_a_load_just_short_of_the_line_is_a_bound()
{
	bench 3 tester-limit=805k throughput --size 1518 --duration 200ms \
		--expect 'throughput_percent > 99.5'
	rows '.limited_by == "tester"'
}

test_bursts_fill_the_buffer_of_a_slower_or_shared_port()
{
	bench 0 'speed=100G,10G buffer-frames=1000' back-to-back --size 1518 --repeats 1
	rows '.buffer_frames | near(1000; 5)'
	bench 0 buffer-frames=1000 back-to-back --size 1518 --repeats 1 --ports m1,m2 --to m3 \
		--max-burst 5ms
	rows '.buffer_frames | near(1000; 5)'
}

test_a_loss_goal_does_not_shrink_the_buffer()
{
	bench 0 'limit=400k buffer-frames=1000' back-to-back --size 1518 --duration 500ms \
		--max-burst 10ms --repeats 1 --loss 10
	rows '.buffer_frames | within(1000; 2)'
}

test_loads_that_the_ports_cannot_carry_are_refused()
{
	refused 'm1 runs at 10 Gbit/s' throughput --speed 100G
	refused 'tightest port carries only 55' latency --ports m1,m2 --to m3 --direction one --rate 90%
	refused 'tightest port' loss --ports m1,m2 --to m3 --direction one --rate 90%
}

test_damage_and_copies_show()
{
	bench 1 'corrupt=100 corrupt-offset=100' send --size 512 --verify --expect 'sustained == true'
	bench 1 duplicate=10 throughput --size 1518 --speed 5G --expect 'duplicated == 0'
}

run_cases
