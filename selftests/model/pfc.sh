#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# The PFC benchmarks return what the model was set to do, and name each of its faults.
# shellcheck disable=SC2016
# shellcheck source=selftests/model/common.sh
source "$(dirname "$0")/common.sh"

SCHEDULE=1:200us:500us,2:150us:450us,3:300us:700us

response()
{
	model "$1" "$2" pfc response --pauses 4 "${@:3}"
}

lossless()
{
	model "$1" "$2" pfc lossless --ports m1,m2,m3 --duration 5ms "${@:3}"
}

test_response_times_at_each_speed()
{
	local speed

	for speed in 10 100 400; do
		use_speed "$speed"
		response 0 'pfc=3,4 pause-response=4us' --pfc 3,4
		assert_json stdout '[.results[] | [.priority, .ended_by]] ==
			[[3, "quanta"], [4, "quanta"], [3, "xon"], [4, "xon"]]'
		rows '.clock_error_ns < 3000 and .pauses >= 3 and .missed_pauses == 0'
		rows "(65535 * 512 / $speed / (if .ended_by == \"xon\" then 2 else 1 end)) as \$truth |
			.clock_error_ns as \$error | .pause_ns | near(\$truth; \$error)"
		rows '(.xoff_response_ns | near(4000; 800)) and (.xon_response_ns | near(4000; 250))'
		rows '.others_percent | near(100; 4)'
	done
}

# 200,000 frames a second of priority 3 leave for 50 us more.
test_frames_after_the_pause()
{
	response 0 'pfc=3 pause-response=50us' --rate 400kpps --max-response 60us --quanta 20000
	rows '.frames_after_pause == 10'
}

test_schedule_with_mixed_sizes_on_many_ports()
{
	response 0 'pfc=1,2,3 pause-response=5us' --ports m1,m2,m3,m4,m5,m6,m7,m8 --size imix \
		--schedule $SCHEDULE --pauses 20
	assert_json stdout '.results | length == 12'
	rows '[0, 200000, 150000, 300000][.priority] as $truth | .pause_ns | near($truth; 2500)'
	rows '(.xoff_response_ns | near(5000; 2000)) and (.xon_response_ns | near(5000; 1500))'
	rows '.others_percent | near(100; 5)'
}

test_classes_by_dscp()
{
	response 0 'pfc=3 trust=dscp' --dscp 26 --quanta 5000
	rows '.dscp == 26'
	response 1 'pfc=3 trust=dscp' --quanta 5000
	faults 'priority 3 on m2 ignores'
}

test_ignored_priority_is_named()
{
	response 1 'pfc=3,4 pause-ignores=4' --pfc 3,4 --quanta 5000
	faults '^priority 4 on m2 ignores pause frames'
	rows '(.missed_pauses == .pauses) == (.priority == 4)'
	response 1 'pfc=1,2,3 pause-ignores=2' --schedule $SCHEDULE
	faults '^priority 2 on m2 ignores pause frames'
}

test_pausing_all_priorities_is_named()
{
	response 1 'pfc=3 pause-all=true' --quanta 5000
	faults 'pauses other priorities too.*priority 0 keeps 0%'
}

test_late_resumption_is_named()
{
	response 1 'pfc=3,4 pause-late=40us' --pfc 3,4 --quanta 5000
	faults 'resumes late'
	rows '(.xon_response_ns | near(40300; 250)) and (.pause_ns - .asked_ns | near(40000; 1000))'
}

# Quanta of a link that is faster than --speed says.
test_early_resumption_is_named()
{
	response 1 pfc=3 --quanta 5000 --speed 8G
	faults 'resumes early'
}

test_response_that_cannot_be_seen_is_no_pass()
{
	response 3 pfc=3 --quanta 20
	doubts 'too short'
	rows '.pause_ns == null'
	response 3 'pause-ignores=3 pfc=3 stall=1s stall-at=1ms stall-trial=3' --schedule 3:200us:500us
	doubts 'too few pauses'
}

# Frames of 9000 bytes make the error 51 us.
test_lateness_within_the_error_is_no_pass()
{
	response 3 'pfc=3 pause-response=40us' --size 9000
	doubts 'over the limit of 10 us by less than the error'
	response 0 pfc=3 --size 9000 --pauses 20
}

test_rate_that_congests_the_egress_is_refused()
{
	response 2 'pfc=3 speed=100G,10G' --rate 50%
	assert_match "$(<stderr)" '500% of what m2 carries'
	response 0 'pfc=3 speed=100G,10G' --rate 9% --size 1024
}

test_response_needs_no_received_pause_frame()
{
	response 0 'pfc=3 nic-pause=obeys pause-response=4us' --pauses 3
	rows '.xon_response_ns | near(4000; 250)'
}

test_lossless_classes_are_paused_and_lose_nothing()
{
	lossless 0 pfc=3,4 --pfc 3,4
	assert_json stdout '[.results[] | select(.pfc)] | length == 4'
	rows 'select(.pfc) | .lost == 0 and .rx_pause_frames > 0 and .limited_by == "pause" and
		((1 - .offered_fps / .intended_fps) * 5e6 - .paused_ns | near(0; 1e5))'
	rows 'select(.pfc | not) | .offered_fps / .intended_fps | near(1; 0.01)'
}

test_two_ports_congest_by_pausing()
{
	lossless 0 pfc=3 --ports m1,m2
	rows '.congestion == "paused egress" and .lost == 0'
	lossless 3 'pfc=3 pause-ignores=3' --ports m1,m2
	doubts 'does not hold its frames'
}

test_lossless_faults_are_named()
{
	lossless 1 'pfc=3 pause-mute=true'
	faults 'never pauses its senders'
	lossless 1 pfc=4
	faults 'never pauses its senders'
	lossless 0 'pfc=3 headroom=20k' --pause-delay 5us
	lossless 1 'pfc=3 headroom=20k' --pause-delay 100us
	faults 'headroom is too small'
}

test_link_pause_does_not_pass_for_pfc()
{
	local nic

	for nic in passes obeys discards; do
		lossless 1 "pause=true nic-pause=$nic" --pfc 3,4
		faults 'pauses the whole link, not the priority'
		rows 'select(.pfc) | .rx_pause_frames == 0 and .rx_link_pause_frames > 0'
		assert_json stdout 'all(.checks[]; .verdict == "failed")'
	done
}

test_damaged_frames_are_named()
{
	lossless 1 'pfc=3 corrupt=100 corrupt-offset=200' --verify
	faults 'has [1-9][0-9]* frames corrupted and 0 duplicated'
	lossless 1 'pfc=3 duplicate=77'
	faults 'has 0 frames corrupted and [1-9][0-9]* duplicated'
	DCTEST_MODEL='pfc=3 corrupt=100 corrupt-offset=200 duplicate=77' \
		expect_exit 1 "$DCTEST_BUILD/dctest-model" \
		pfc lossless --ports m1,m2,m3 --duration 5ms --verify
	assert_match "$(<stdout)" 'Duplicated +Corrupted'
}

test_own_storm_that_trips_the_watchdog_is_no_fault()
{
	local restore

	for restore in 200ms 1ms; do
		lossless 3 "pfc=3 watchdog=2ms watchdog-restore=$restore" --ports m1,m2 --duration 12ms
		doubts 'watchdog'
	done
	model 3 'pfc=3 watchdog=1ms' pfc headroom --duration 2ms
	doubts 'watchdog'
	lossless 1 'pfc=3 watchdog=10ms headroom=0' --ports m1,m2
	faults 'one possible cause is that the headroom'
}

test_lossless_must_prove_congestion()
{
	lossless 3 'pfc=3 xoff=100M'
	doubts 'no pause frame proves'
}

test_nic_that_keeps_pause_frames()
{
	lossless 0 'pfc=3 nic-pause=obeys'
	rows 'select(.pfc) | .rx_pause_frames > 0 and .paused_ns == null and .limited_by == "pause"'
	lossless 1 'pfc=3 nic-pause=obeys headroom=0'
	faults 'headroom is too small'
	lossless 3 'pfc=3 nic-pause=discards'
	doubts 'not testable'
	model 3 'pfc=3 nic-pause=obeys' pfc headroom --duration 1ms
	doubts 'not testable'
}

# The sender fills 95% of the line, and the switch's latency and the XOFF take their part.
test_headroom()
{
	local speed bytes

	for speed in 10 400; do
		use_speed "$speed"
		for bytes in 50000 200000; do
			model 0 "pfc=3 headroom=$bytes" pfc headroom --size 1000 \
				--duration $((4000 / speed))us
			rows ".buffered_bytes + .headroom_bytes | near(64000 + $bytes; 1000)"
			rows "(8160 / $speed / 0.95) as \$gap | .clock_error_ns as \$error |
				.max_delay_ns | near($bytes / 1000 * \$gap - 500 - 8512 / $speed; \$error)"
		done
	done
}

test_headroom_that_cannot_be_measured()
{
	model 3 'pfc=3 pause-ignores=3' pfc headroom --duration 1ms
	doubts 'does not hold its frames'
	model 3 'pfc=3 headroom=100M' pfc headroom --duration 1ms
	doubts 'raise --duration'
	model 3 'pfc=3 tester-limit=500k' pfc headroom --duration 2ms
	doubts 'flatters'
}

test_watchdog_times()
{
	local action

	for action in drop forward; do
		model 0 "pfc=3,4 watchdog=130ms watchdog-restore=410ms watchdog-action=$action" \
			pfc watchdog --pfc 3,4
		assert_json stdout '.results | length == 2'
		rows ".action == \"$action\" and .clock_error_ns < 2e6"
		rows '(.detection_ns | within(130e6; 0.3)) and (.restoration_ns | within(410e6; 0.3))'
	done
}

test_watchdog_behind_a_slow_path()
{
	model 0 'pfc=3 latency=2ms watchdog=100ms watchdog-action=forward' pfc watchdog
	rows '(.detection_ns | within(100e6; 0.3)) and (.restoration_ns | within(200e6; 1.5))'
	model 3 'pfc=4 latency=2ms watchdog=100ms' pfc watchdog
	doubts 'does not hold its frames'
}

# At 100 Mbit/s a storm has an XOFF every 84 ms.
test_watchdog_that_recovers_within_the_storm()
{
	model 0 'pfc=3 speed=100M watchdog=100ms watchdog-restore=30ms' pfc watchdog
	rows '.clock_error_ns as $error | (.restoration_ns | near(30e6; $error)) and
		(.detection_ns | within(100e6; 0.3))'
}

test_watchdog_faults_are_named()
{
	model 1 pfc=3 pfc watchdog
	faults 'has no watchdog'
	model 1 'pfc=3 watchdog=100ms watchdog-restore=1000s' pfc watchdog
	faults 'is not restored'
	model 3 'pfc=4 watchdog=100ms' pfc watchdog
	doubts 'not testable'
}

test_storm_with_a_lapse_is_repeated()
{
	model 0 'pfc=3 watchdog=100ms stall=10ms stall-at=50ms stall-trial=7' pfc watchdog
	rows '.detection_ns | within(100e6; 0.3)'
	model 3 'pfc=3 watchdog=100ms stall=10ms stall-at=50ms' pfc watchdog
	assert_match "$(<stderr)" 'too late to keep the device paused'
}

# Two senders at 70% and 10% leave priority 3 four fifths of the egress, so each waits 3/7 of the time.
test_send_reports_each_class_paused()
{
	model 0 pfc=3 send --to m3 --obey-pause --size 512 --duration 20ms \
		--flow priority=3,rate=70% --flow priority=0,rate=10%
	rows '.lost == 0 and .stalls == 0'
	rows 'select(.flow == "1") | .limited_by == "pause" and (.paused_ns | within(20e6 * 3 / 7; 2)) and
		(.offered_fps / .intended_fps | within(4 / 7; 2))'
	rows 'select(.flow == "2") | .limited_by == null and (.paused_ns // 0) == 0'
}

test_send_obeys_pause_after_its_delay()
{
	local send=(send --to m3 --size 512 --duration 5ms)

	model 0 pause=true "${send[@]}" --obey-pause --pause-delay 20us
	rows '.lost == 0 and .limited_by == "pause" and .obeyed_pause_frames > 0'
	model 0 pause=true "${send[@]}" --obey-pause --pause-delay 500us
	rows '.lost > 0'
	model 0 pause=true "${send[@]}"
	rows '.lost > 0 and .paused_ns == null'
}

test_bad_input()
{
	refused 'pfc.*7' pfc response --pfc 8
	refused 'priority.*7' pfc lossless --priority 8
	refused 'quanta.*65' pfc response --quanta 65536
	refused 'XON is not before' pfc response --schedule 3:600us:500us
	refused 'twice' pfc response --schedule 3:1us:5us,3:2us:5us
	refused 'given already' pfc response --pfc 3 --lossy 3
	refused 'leave out --pfc' pfc response --pfc 3 --schedule 3:1us:5us
	refused 'too many' pfc response --rate 50% --duration 100s
	refused 'in pairs' pfc headroom --ports m1,m2,m3
	refused 'no mix' pfc headroom --size imix
	refused 'does not apply' pfc watchdog --mesh full
	refused 'DSCP 0' pfc lossless --dscp 0
	refused 'add --obey-pause' send --pause-delay 1us
}

run_cases
