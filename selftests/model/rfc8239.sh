#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# The benchmarks of RFC 8239 return what the model is set to, and nothing that they could not test.
# shellcheck disable=SC2016 # jq has variables of its own.
# shellcheck source=selftests/model/common.sh
source "$(dirname "$0")/common.sh"

# on PORTS STATUS SETTINGS COMMAND OPTION...
on()
{
	model "$2" "$3" "${@:4}" --ports "$(seq -s , -f m%g "$1")"
}

test_line_rate()
{
	on 4 0 latency=700ns line-rate --duration 500us
	assert_json stdout '[.results[] | select(.pattern == "full mesh").frame_size] ==
		[64, 128, 256, 512, 1024, 1518, 4096, 8000, 9216] and (.results | length) == 18'
	rows '(.offered_percent, .throughput_percent | near(99.98; 0.01)) and .lost == 0'
	rows '(700 + 1.6 * .frame_size) as $filo | .latency_min_ns, .latency_max_ns | near($filo; 2)'
	rows '.latency_definition == "FILO" and .pdv_max_ns <= 1'
	rows '([.histogram[].frames] | add) == .rx_frames'
}

test_line_rate_of_a_slow_device()
{
	on 3 0 "limit=$line buffer-frames=16" line-rate --size 64 --duration 1ms
	rows '(100 / .device_ports) as $share | .throughput_percent, .received_percent,
		100 - .lost_line_percent | near($share; 0.2)'
	assert_json stdout '[.results[].device_ports] == [2, 3]'
}

test_each_pair_has_its_own_line_rate()
{
	local short=(line-rate --size 1518 --duration 2ms) mixed=speed=100G,100G,10G,10G

	on 4 0 $mixed "${short[@]}"
	rows '(.throughput_percent | near(99.98; 0.05)) and .lost == 0'
	assert_json stdout 'any(.departures[]; test("not fill ports of 100 Gbit/s beside those of 10 Gbit/s"))'
	on 4 0 "$mixed limit=4M buffer-frames=16" "${short[@]}"
	rows 'select(.pattern == "pairs") | (.line_fps | within(220e9 / 8 / 1538; 0.01)) and
		(.throughput_percent | near(4e8 * 8 * 1538 / 220e9; 0.1))'
	on 2 0 trunk=2 line-rate --vlan none,1 --size 68 --duration 1ms
	rows '(.line_fps | within(1e10 / 8 / 92 + 1e10 / 8 / 88; 0.01)) and .lost == 0'
}

test_snake()
{
	on 2 0 '' line-rate --snake 32 --size 64 --duration 1ms
	rows ".pattern == \"snake\" and .device_ports == 32 and (.device_fps | within(32 * $line; 0.1))"
	rows '., .paths[] | .latency_mean_ns == null and .jitter_ns == null and .pdv_max_ns == null'
}

test_buffering()
{
	on 7 0 buffer=20000 buffering --size 64,1000,1518 --duration 20ms --repeats 1
	rows '.buffer_frames == (20000 / .frame_size | floor) and .limited_by == "dut"'
	assert_json stdout '.summary | .best_frame_size == 1000 and .port_buffer_bytes == 20000 and
		.device_buffer_bytes == 40000 and .oversubscription_percent == 1'
	assert_json stdout '[.results | group_by(.procedure)[] | length] == [3, 7, 7, 2]'
}

test_buffering_at_other_speeds()
{
	local speeds

	# Slow ports cannot overload a fast one, which leaves some rows open.
	for speeds in 1G:0 400G:0 100G,10G,100G:0 100G,25G,10G:3; do
		on 3 "${speeds#*:}" "speed=${speeds%:*} buffer-frames=500" buffering --size 256 \
			--oversubscription 10% --duration "$([[ $speeds == 1G* ]] && echo 30 || echo 3)ms"
		rows 'select(.procedure == "efficiency") | .buffer_frames == 500 and
			.variation_max_percent == 0'
	done
}

test_buffering_where_tags_change()
{
	on 3 0 'trunk=2 buffer-frames=100' buffering --vlan none,1,none --size 68 --duration 5ms \
		--repeats 1
	rows '.buffer_frames == 100'
}

# The queue is full to within one frame of 1518 bytes.
test_buffering_with_mixed_sizes()
{
	on 3 0 buffer=50000 buffering --size imix --oversubscription 50% --duration 20ms --repeats 1
	rows '.buffer_bytes | near(50000; 1518)'
}

test_buffering_that_proves_nothing()
{
	local short=(buffering --size 64 --duration 2ms --repeats 1)

	on 3 3 '' "${short[@]}"
	doubts 'could not fill'
	on 3 3 'buffer-frames=10 tester-limit=14M' "${short[@]}"
	doubts 'could not fill'
	on 3 3 drop=50 "${short[@]}"
	doubts 'not from a queue'
	on 3 3 drop=1000 "${short[@]}"
	doubts 'not from a queue'
	rows '.buffer_frames == null'
}

# Each egress holds what it gets beyond one sender's burst.
test_microburst()
{
	on 6 0 buffer-frames=600 microburst --duration 2ms
	assert_json stdout '[.results[] | [.ingress_count, .egress_count]] == [[5, 1], [4, 2]]'
	rows '(600 / (.ingress_count / .egress_count - 1)) as $truth | .burst_port_frames |
		near($truth; 1)'
	rows '.burst_frames == .burst_port_frames * .ingress_count and .variation_mean_percent == 0'
	on 3 3 buffer=100M microburst --duration 2ms
	doubts 'lost nothing'
}

test_head_of_line()
{
	local short=(head-of-line --duration 100us)

	on 8 0 buffer-frames=32 "${short[@]}"
	rows '.head_of_line_blocking == false and .uncongested_loss_percent == 0'
	assert_json stdout '(.results | length) == 32 and
		([.results[].groups[].uncongested_port] | unique | length) == 8'
	on 12 0 'ports=12 buffer-frames=32 queues=input' "${short[@]}" --repeats 1
	rows '.head_of_line_blocking and all(.groups[]; .uncongested_loss_percent > 10)'
	rows '(.groups | length) == if .split_percent == 25 then 3 else 2 end'
	on 8 3 tester-limit=5M "${short[@]}" --repeats 1
	doubts 'could not congest'
}

# The last frame waits for the bursts of all other senders.
test_incast()
{
	on 5 0 '' incast --burst 100 --duration 200us
	assert_json stdout '[.results[].stateless_ports] == [2, 3, 4] and
		any(.departures[]; test("no TCP"))'
	rows '((.stateless_ports - 1) * 100 * 67.2) as $wait | .pdv_max_ns | within($wait; 2)'
	rows '.lost == 0 and .goodput_bps == null and .repeats == 2'
	on 3 3 tester-limit=5M incast --duration 200us
	doubts 'nothing proves'
}

test_incast_from_mixed_speeds_in_either_order()
{
	local speeds

	for speeds in 100G,1G,10G 1G,100G,10G; do
		on 3 0 speed=$speeds incast --duration 2ms
	done
}

test_overflow_is_incast_although_the_tester_stalls()
{
	on 3 0 'buffer-frames=50 stall=200us stall-at=1ms' incast --duration 2ms
	rows '.loss_percent > 40 and .limited_by == "tester"'
	on 3 3 'tester-limit=5M drop=2' incast --duration 2ms
	doubts 'nothing proves.*the tester fell behind'
}

# A full queue drops mostly large frames, and so far fewer than the excess.
test_mixed_sizes_congest()
{
	on 3 0 buffer=20k incast --size imix --duration 5ms
	rows '.loss_percent > 20'
	on 4 0 buffer=20k congestion --size imix --duration 5ms
	rows '.head_of_line_blocking == false and .congested_loss_percent < 15'
}

test_stray_loss_is_no_incast()
{
	local short=(incast --duration 2ms --repeats 1 --size 1518)

	on 3 3 'speed=10G,10G,100G drop=1000' "${short[@]}"
	doubts 'nothing proves'
	on 3 3 drop=20 "${short[@]}" --rate 10%
	doubts 'nothing proves'
	on 3 0 buffer-frames=2 "${short[@]}"
	rows '.loss_percent > 40'
}

test_loss_after_a_pause_is_not_the_devices()
{
	local short=(--duration 10ms --repeats 2 --size 1518)

	on 3 0 pause=true incast "${short[@]}" --expect 'lost == 0'
	rows '.paused_ns > 0 and .limited_by != "dut"'
	on 3 3 'pause=true nic-pause=discards' incast "${short[@]}" --expect 'lost == 0'
	doubts 'could not obey'
	on 3 3 pause=true microburst "${short[@]}"
	doubts 'pause frames and loses nothing'
	rows '.burst_frames == null and .limited_by == "pause"'
	on 3 3 'pause=true nic-pause=discards' microburst "${short[@]}"
	doubts 'could not obey'
	rows '.burst_frames == null'
}

test_a_doubt_stays_within_its_test()
{
	on 8 3 buffer=100M suite rfc8239 --size 1518 --duration 200us --repeats 1 \
		--expect 'line-rate.lost == 0' --expect 'head-of-line.uncongested_loss_percent == 0'
	assert_json stdout '[.checks[] | select(.expect).verdict] == ["passed", "inconclusive"]'
}

test_suite()
{
	on 8 0 buffer-frames=20 suite rfc8239 --size 1518 --duration 10ms --repeats 1
	assert_json stdout '[.results[].test] | unique ==
		["buffering", "head-of-line", "incast", "line-rate", "microburst"]'
	assert_json stdout '.summary.port_buffer_bytes == 20 * 1518'
}

test_refusals()
{
	refused 'needs 8 ports and has 2.*two groups' head-of-line
	refused 'needs 8 ports' suite rfc8239
	refused 'needs 3 ports.*adds 1%' buffering
	refused 'needs 3 ports' microburst
	refused 'needs 3 ports' incast
	refused 'even number' line-rate --snake 7
	refused 'two ends' line-rate --snake 8 --ports m1,m2,m3,m4
	refused 'give 0.1% or more' buffering --ports m1,m2,m3 --oversubscription 0
}

run_cases
