#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# Each benchmark returns what the model is set to, at each speed in Gbit/s.
# shellcheck source=selftests/model/common.sh
source "$(dirname "$0")/common.sh"

test_latency_by_each_definition()
{
	local pair frame_ns="(8 * 1518 / $1)"

	use_speed "$1"
	for pair in lifo:0 fifo:1 lilo:1 filo:2; do
		bench 0 latency=700ns latency --size 1518 --rate 50% --definition "${pair%:*}"
		rows ".latency_definition == (\"${pair%:*}\" | ascii_upcase)"
		rows ".clock_error_ns as \$error | .latency_min_ns, .latency_mean_ns, .latency_p50_ns,
			.latency_p999_ns, .latency_max_ns | near(700 + ${pair#*:} * $frame_ns; \$error)"
		rows '.clock_error_ns <= 2 and .jitter_ns <= 1 and .pdv_max_ns <= 1'
	done
	bench 0 "latency=20ns switching=cut-through" latency --size 1518 --rate 50% --definition lifo
	rows ".latency_mean_ns | near(20 - $frame_ns; 2)"
}

# At 1 Gbit/s the tag takes 32 ns to leave.
test_latency_with_a_tag_that_the_device_adds()
{
	use_speed 1
	bench 0 'latency=700ns trunk=2' latency --vlan none,1 --size 100 --rate 50% --definition lifo
	rows '.latency_mean_ns | near(700; 2)'
}

test_latency_at_the_throughput()
{
	use_speed "$1"
	bench 0 "limit=$limit latency=700ns" latency --repeats 3 --definition lifo
	rows "(.offered_fps | within($limit; 0.15)) and (.latency_mean_ns | near(700; 2))"
	rows '.repeats == 3 and .rx_frames == ([.trials[].rx_frames] | add) and .lost == 0'
}

# One frame in 25 is late by 300 ns: two changes of that size in 25, and a PDV of that size.
test_delay_variation()
{
	use_speed "$1"
	bench 0 "reorder=25 reorder-delay=300ns" latency --rate 1Mpps --duration 10ms --flows 1
	rows '(.jitter_ns | near(24; 1)) and (.pdv_mean_ns | near(12; 1))'
	rows '(.pdv_p99_ns | near(300; 5)) and (.pdv_max_ns | near(300; 1))'
	rows '.latency_p90_ns - .latency_min_ns | near(0; 5)'
}

test_loss()
{
	use_speed "$1"
	bench 0 "limit=$((line * 65 / 100)) buffer-frames=16" loss
	assert_json stdout '[.results[].load_percent * 100 | round] == [9998, 9000, 8000, 7000, 6000, 5000]'
	rows '.loss_percent - ([100 - 6500 / .load_percent, 0] | max) | near(0; 0.03)'
	bench 0 "" loss --step 2.5%
	assert_json stdout '[.results[] | .load_percent * 100 | round] == [9998, 9750]'
}

# 1,000 frames fill at 40% of the line rate.
test_back_to_back()
{
	use_speed "$1"
	bench 0 "limit=$limit buffer-frames=1000" back-to-back
	rows '(.burst_frames | near(2501; 4)) and .burst_stddev_frames <= 1 and .repeats == 3'
	rows "(.buffer_frames | near(1000; 3)) and (.buffer_time_ns | within(1e12 / $line; 0.3))"
	rows "(.implied_buffer_time_ns | within(2501e9 / $line; 0.2)) and .limited_by == \"dut\""
	bench 0 "limit=$((2 * limit)) buffer=64000" back-to-back --direction both --repeats 1
	rows '(.buffer_frames | near(1000; 4)) and .burst_frames == 2 * .burst_port_frames'
}

# The fast sender has ended when the other has sent a tenth of its burst.
test_back_to_back_from_senders_of_different_speeds()
{
	bench 0 'speed=100G,10G buffer-frames=500' back-to-back --to m3 --size 512 --duration 5ms
	rows '(.burst_port_frames | near(500; 2)) and (.buffer_frames | near(500; 2))'
}

test_recovery()
{
	local truth gap_ns

	use_speed "$1"
	truth=$((trial_ns / 4))
	gap_ns="(1e9 / (0.55 * $limit))"
	# The model loses one frame in seven, from the last overflow until it has recovered.
	bench 0 "limit=$limit buffer-frames=100 latency=0ns recovery=${truth}ns" recovery --repeats 2
	rows "(.recovery_ns | near($truth; 15 * $gap_ns)) and (.overload_fps | within(1.1 * $limit; 0.2))"
	bench 0 "limit=$limit" recovery
	rows '.recovery_ns <= .clock_error_ns and .limited_by == "dut"'
}

test_reset()
{
	use_speed "$1"
	bench 0 "limit=$limit outage=$((trial_ns * 3 / 2))ns outage-file=down" \
		reset --trigger 'echo resetting; touch down' --repeats 2
	rows ".clock_error_ns as \$error | .outage_ns, .outage_by_loss_ns |
		near($((trial_ns * 3 / 2)); \$error)"
	rows ".repeats == 2 and .clock_error_ns < 68e9 / $limit + 2 and .limited_by == null"
}

run_cases 10 100 400
