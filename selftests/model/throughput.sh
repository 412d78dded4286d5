#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# The search finds what the model is set to forward, at each speed in Gbit/s.
# shellcheck source=selftests/model/common.sh
source "$(dirname "$0")/common.sh"

# finds FPS LIMITED_BY: not above the truth, within the resolution, and in twice a deciding trial.
finds()
{
	rows "(.throughput_fps / $1 | . >= 0.9985 and . <= 1.0003) and .limited_by == \"$2\""
	rows ".trials | map(.duration_s) | add <= 2 * $trial_ns / 1e9"
}

test_line_rate_on_every_mesh()
{
	use_speed "$1"
	bench 0 "" throughput --direction both
	finds $((2 * line)) line
	bench 0 "" throughput --mesh full --ports m1,m2,m3,m4
	finds $((4 * line)) line
	bench 0 "" throughput --ports m1,m2,m3 --to m4
	finds "$line" line
	rows '.throughput_percent | near(99.98; 0.005)'
}

test_forwarding_limit_on_every_mesh()
{
	use_speed "$1"
	bench 0 "limit=$limit" throughput --direction both
	finds "$limit" dut
	bench 0 "limit=$((3 * limit))" throughput --mesh full --ports m1,m2,m3,m4
	finds $((3 * limit)) dut
	bench 0 "limit=$limit" throughput --ports m1,m2,m3 --to m4
	finds "$limit" dut
}

test_slower_egress()
{
	use_speed "$1"
	bench 0 "speed=$1G,$(($1 / 2))G" throughput --speed "$1G"
	finds $((line / 2)) dut
}

# A frame of 68 bytes leaves the trunk with 72, and so takes 92 on the wire.
test_tag_that_the_device_adds()
{
	local direction senders=0

	use_speed "$1"
	for direction in one both; do
		bench 0 trunk=2 throughput --vlan none,1 --size 68 --direction "$direction"
		rows ".line_fps | near($((++senders)) * $1 * 1e9 / 8 / 92; 1)"
		rows '.limited_by == "line" and (.throughput_percent | near(99.98; 0.01))'
	done
	bench 0 trunk=1 throughput --vlan 1,none --size 68
	rows ".limited_by == \"line\" and (.line_fps | near($1 * 1e9 / 8 / 88; 1))"
}

test_loss_goals()
{
	use_speed "$1"
	bench 0 "limit=$limit buffer-frames=16" throughput --loss 0,0.5,10
	rows ".throughput_fps * (1 - .loss_goal_percent / 100) | within($limit; 0.15)"
}

# It holds all that a deciding trial at full load leaves over.
test_deep_buffer()
{
	use_speed "$1"
	bench 0 "limit=$limit buffer-frames=100k" throughput
	finds "$limit" dut
}

# The first trial only proves the paths.
test_stall_in_any_trial()
{
	local trial stall

	use_speed "$1"
	stall="stall=$((trial_ns / 20 + 60000))ns stall-at=$((trial_ns / 40))ns"
	for trial in 2 3 4; do
		bench 0 "limit=$limit $stall stall-trial=$trial" \
			throughput --duration "$((2 * trial_ns))ns"
		rows "(.throughput_fps | within($limit; 0.15)) and .limited_by == \"dut\""
		rows 'any(.trials[]; .stalls > 0)'
	done
}

# Too short to make a trial fall short, and so to have it repeated.
test_a_short_stall_in_every_trial()
{
	use_speed "$1"
	bench 0 "stall=300us stall-at=20ms" throughput --duration 40ms --size 1518
	rows 'any(.trials[]; .accepted and .stalls == 1)'
	rows '(.throughput_percent | near(99.98; 0.01)) and .limited_by == "line"'
}

test_broadcasts_replace_test_frames()
{
	use_speed "$1"
	bench 0 "limit=$limit" throughput --broadcast 1%
	finds "$limit" dut
	rows '.trials[] | .broadcast_frames == ((.tx_frames + .broadcast_frames) / 100 | floor)'
	# Each port gets 99% from its partner, and 1% from each of three.
	bench 0 "" throughput --broadcast 1% --direction both --ports m1,m2,m3,m4
	finds $((400 * line / 102)) line
}

run_cases 10 100 400
