#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# qos and ecn return the weights and thresholds that the model was given.
# shellcheck source=selftests/model/common.sh
source "$(dirname "$0")/common.sh"

qos()
{
	model "$1" "$2" qos --ports m1,m2,m3 --duration $((100000 / gbits))us "${@:3}"
}

ecn()
{
	model "$1" "$2" ecn --ports m1,m2,m3 --duration $((100000 / gbits))us "${@:3}"
}

# shares SCENARIO LIST: both the expected and the measured ones, in order of priority.
shares()
{
	assert_json stdout "[.results[] | select(.scenario == \"$1\")] | [., $2] | transpose[] |
		(.[0].share_percent - .[1] | fabs) < 0.1 and (.[0].expected_percent - .[1] | fabs) < 0.1"
}

test_weights_strict_priority_and_reuse()
{
	local speed

	for speed in 10 400; do
		use_speed "$speed"
		qos 0 'ets=10,30,60 strict=6,7' --ets 0:10,1:30,2:60 --strict 6,7
		shares 'all busy' '[8, 24, 48, 10, 10]'
		shares 'priority 6 greedy' '[1, 3, 6, 70, 20]'
		shares 'priority 7 greedy' '[0, 0, 0, 10, 90]'
		shares 'priority 6 saturating' '[0, 0, 0, 80, 20]'
		shares 'priority 7 saturating' '[0, 0, 0, 0, 100]'
		shares 'priority 2 idle' '[20, 60, 10, 10]'
		rows "select(.scenario == \"priority 2 idle\" and .priority == 1) |
			.forwarding_fps | within(0.6 * $speed * 1e9 / 8352; 0.1)"
		rows '(.offered_fps / .intended_fps | near(1; 0.002)) and .reordered == 0'
		rows 'select(.scenario == "all busy") | .loss_percent - .expected_loss_percent | near(0; 4)'
	done
}

test_classes_by_dscp()
{
	qos 0 'ets=0,25,75 trust=dscp' --ets 1:1,2:3 --dscp-map 1:10,2:18
	shares 'all busy' '[25, 75]'
	rows '.dscp == [0, 10, 18][.priority]'
}

test_class_that_is_paused_keeps_its_share()
{
	qos 0 'ets=30,70 pfc=1' --ets 0:30,1:70 --obey-pause
	shares 'all busy' '[30, 70]'
	rows 'select(.priority == 1) | .lost == 0 and .limited_by == "pause"'
}

test_link_pause_does_not_pass_for_wrong_weights()
{
	qos 3 'ets=30,70 pause=true' --ets 0:30,1:70 --obey-pause
	doubts 'held all classes back alike'
	qos 3 'ets=30,70 pause=true nic-pause=obeys' --ets 0:30,1:70
	doubts 'held all classes back alike'
}

test_loads_allow_for_the_tag_that_the_device_adds()
{
	local tagged=(--vlan 'none,none,1' --size 68 --duration 3ms)

	qos 0 'strict=1 trunk=3 trust=dscp' --ets 0:100 --strict 1 --dscp-map 0:0 "${tagged[@]}"
	shares 'priority 1 greedy' '[10, 90]'
	ecn 0 'ecn-min=20000 trunk=3' --load 99,150 "${tagged[@]}"
	rows '(.marked_frames > 0) == (.load_percent > 100)'
	assert_json stdout '.summary | (.marking_depth_bytes - 20000 | fabs) <= .depth_error_bytes'
	ecn 1 trunk=3 --load 150 "${tagged[@]}"
	faults 'marks no frame'
}

test_wrong_weights_are_named()
{
	qos 1 ets=35,65 --ets 0:30,1:70
	faults 'gets (35.0|65.0)% of the egress where its weight'
	qos 0 ets=35,65 --ets 0:30,1:70 --margin 6
}

test_one_queue_does_not_pass_for_equal_weights()
{
	qos 1 '' --ets 0:50,1:50
	faults 'all busy'
}

test_missing_strict_priority_is_named()
{
	qos 1 ets=30,70 --ets 0:100 --strict 1
	faults 'priority 1 (greedy|saturating)'
}

test_heavy_weight_does_not_pass_for_strict_priority()
{
	local weight

	for weight in 90 99; do
		qos 1 "ets=$((100 - weight)),0,0,0,0,0,$weight" --ets 0:100 --strict 6
		faults 'where strict priority gives it .*priority 6 saturating'
	done
	qos 0 'strict=6 pfc=6' --ets 0:100 --strict 6 --obey-pause
	qos 0 strict=6 --ets 0:100 --strict 6 --rate 56%
}

test_starved_light_class_is_named()
{
	qos 1 strict=1 --ets 0:2,1:98
	faults 'priority 0 on m3 gets 0.0% of the egress where its weight gives it 2.0%'
	qos 0 ets=2,98 --ets 0:2,1:98
	qos 0 'ets=1,99 strict=6' --ets 0:1,1:99 --strict 6
	qos 3 'strict=1 buffer=20k' --ets 0:1,1:9999
	doubts 'too few frames'
}

test_share_that_is_not_reused_is_named()
{
	qos 1 'ets=30,70 ets-rigid=true' --ets 0:30,1:70
	faults 'is idle and its share is not reused'
	shares 'all busy' '[30, 70]'
}

test_qos_must_prove_congestion()
{
	qos 3 'ets=30,70 tester-limit=500k' --ets 0:30,1:70
	doubts 'congested'
	qos 3 'ets=30,70 buffer=1G' --ets 0:30,1:70 --duration 2ms
	doubts 'congested'
}

test_depth_where_marking_starts()
{
	local speed depth

	for speed in 10 400; do
		use_speed "$speed"
		for depth in 20000 150000; do
			ecn 0 "ecn-min=$depth"
			assert_json stdout ".summary | .depth_error_bytes < 2200 and
				(.marking_depth_bytes - $depth | fabs) <= .depth_error_bytes"
			rows '(.marked_frames > 0) == (.load_percent > 100 and
				(.load_percent > 101 or '$depth' < 1e5))'
		done
	done
}

# At 101% the queue gains 1% of 11,973 frames in 10 ms; it passes 50 frames after 5,000 have left.
test_share_marked_against_load()
{
	local ip

	for ip in --dscp=26 --ipv6 --priority=3 '--vlan=5 --outer-vlan=6'; do
		# shellcheck disable=SC2086 # It can be two options.
		ecn 0 ecn-min=51200 --load 90,101,150 $ip
		rows 'select(.load_percent == 90) | .marked_percent == 0'
		rows 'select(.load_percent == 101) | .marked_percent | near(100 - 5050 / 120.93; 1)'
		rows 'select(.load_percent == 150) | .marked_percent > 98'
	done
}

# The same queue meets a ramp from 20 to 100 frames: half of those between are marked.
test_marking_on_a_ramp()
{
	ecn 0 'ecn-min=20480 ecn-max=102400' --load 101
	rows '.marked_percent | near(100 - 6060 / 120.93; 1)'
}

test_no_marking_is_named()
{
	ecn 1 ''
	faults 'marks no frame'
}

test_marking_without_congestion_is_named()
{
	ecn 1 ecn-all=true
	faults 'without congestion'
	ecn 1 'ecn-all=true drop=1000' --load 50
	faults 'without congestion'
	ecn 3 ecn-all=true --load 150
	doubts 'add a --load below'
	ecn 0 ecn-min=1500
}

test_loss_does_not_prove_a_full_queue()
{
	ecn 3 'ecn-min=200k buffer=1M drop=1000' --duration 5ms --load 50,101
	doubts 'has no mark'
	ecn 3 'ecn-min=200k drop=1000' --load 50,100,100.1
	doubts 'congested'
	ecn 3 'ecn-min=100k limit=1100k'
	doubts 'has no mark'
	ecn 3 'ecn-min=100k limit=1190k'
	doubts 'has no mark'
	ecn 1 drop=1000
	faults 'marks no frame'
	ecn 1 pfc=3 --priority 3 --obey-pause
	faults 'marks no frame'
}

test_ecn_must_prove_congestion()
{
	ecn 3 ecn-min=50k --load 50,90
	doubts 'congested'
	ecn 3 'ecn-min=50k tester-limit=500k'
	doubts 'congested'
}

test_bad_input()
{
	refused 'two or more classes' qos
	refused 'ets.*7' qos --ets 8:50,1:50
	refused 'PRIORITY:WEIGHT' qos --ets 50,50
	refused 'given already' qos --ets 1:50,2:50 --strict 2
	refused 'dscp-map.*63' qos --ets 1:50,2:50 --dscp-map 1:64
	refused 'does not oversubscribe' qos --ets 1:50,2:50
	refused 'can offer 100%' ecn
	refused 'mpls hides' ecn --mpls 16
	refused 'can be marked' ecn --ecn not-ect
}

run_cases
