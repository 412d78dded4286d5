#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# The model's own settings and faults, as the real datapath counts them.
# shellcheck source=selftests/model/common.sh
source "$(dirname "$0")/common.sh"

test_bad_settings()
{
	local settings

	for settings in bufer=1k ports=0 speed=fast latency dead=1 outage=1ms; do
		model 2 "$settings" ports
		assert_match "$(<stderr)" DCTEST_MODEL
	done
	model 2 ports=2 send --ports m1,m3
}

test_same_result_every_time()
{
	local run

	for run in 1 2; do
		bench 0 "limit=$limit drop=1001" send --mesh full --ports m1,m2,m3 --rate 30% --poisson
		jq .results stdout >"results$run"
	done
	cmp results1 results2
}

# Told of a faster line than it has, the tester fills its queue and sends a frame a slot.
test_frame_slots()
{
	local pair

	for pair in 1:672 10:67.2 25:26.88 40:16.8 100:6.72 400:1.68; do
		use_speed "${pair%:*}"
		bench 0 tx-queue=8 send --speed 800G --force --duration "$((4 * trial_ns))ns"
		rows "(1e9 / .offered_fps | within(${pair#*:}; 0.01)) and .limited_by == \"tester\""
	done
}

test_faults_are_counted_exactly()
{
	local send=(send --no-check --size 128 --count 100500 --rate 50%)

	model 0 drop=1000 "${send[@]}"
	rows '.lost == 100 and .duplicated == 0'
	model 0 "drop=1009 duplicate=1013" "${send[@]}"
	rows '.lost == 99 and .duplicated == 99'
	model 0 reorder=1000 "${send[@]}"
	rows '.reordered == 100 and .lost == 0'
	model 0 corrupt=1000 "${send[@]}"
	rows '.corrupted == 100 and .lost == 0'
}

test_dead_path_is_named()
{
	bench 3 dead=3,1 throughput --mesh full --ports m1,m2,m3
	assert_match "$(<stderr)" 'from m3 reached m1'
}

test_mtu()
{
	model 0 mtu=1500 send --size 1518 --count 10
	rows '.rx_frames == 10'
	model 3 mtu=1500 send --size 1519 --count 10
	rows '.rx_frames == 0'
}

# Ports 2 and 4 only receive, so the switch knows them from the learning frames alone.
test_address_table()
{
	local send=(send --ports "m1,m2,m3,m4" --macs 10 --count 1000 --rate 1%)

	model 0 table=40 "${send[@]}"
	rows '.misdelivered == 0 and .lost == 0'
	# The last address of each port has a tenth of its frames, flooded to two wrong ports.
	model 0 table=36 "${send[@]}"
	rows '.misdelivered == 400 and .lost == 0'
	model 0 "table=36 flood=false" "${send[@]}"
	rows '.misdelivered == 0 and .lost == 200'
	model 0 ageing=1ms "${send[@]}"
	rows '.misdelivered == 4000'
	model 0 learning-rate=1 "${send[@]}"
	rows '.misdelivered == 4000'
}

test_slow_tester_is_not_the_device()
{
	bench 0 tester-limit=5M throughput
	rows '.limited_by == "tester" and (.throughput_fps | within(5e6; 1))'
	bench 3 tester-limit=5M throughput --expect 'throughput_percent >= 99'
}

# It takes less than 1% of the deciding trial, which therefore stands.
test_short_stall_does_not_lower_the_answer()
{
	bench 0 "limit=$limit stall=60us stall-at=5ms" throughput
	rows ".throughput_fps / $limit | . >= 0.9985 and . <= 1.0003"
}

test_full_load_allows_for_clock_skew()
{
	bench 0 "skew=100 buffer-frames=2" throughput
	rows '.limited_by == "line"'
	bench 0 "skew=5000 buffer-frames=2" throughput
	rows '.limited_by == "dut" and (.throughput_percent | near(99.4; 0.11))'
}

test_ten_second_search_takes_at_most_twenty()
{
	model 0 "limit=60k buffer-frames=500" throughput --size 1518 --speed 1G --direction one
	rows '.throughput_fps | within(60000; 0.15)'
	rows '.trials | (map(.duration_s) | add <= 20) and any(.accepted and .duration_s >= 10)'
}

run_cases
