#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# The benchmarks of RFC 3918 return what the model switch is set to.
# shellcheck source=selftests/model/common.sh
source "$(dirname "$0")/common.sh"

# multicast STATUS SETTINGS BENCHMARK OPTION...: m1 sends, m2 and m3 receive, and m4 watches.
multicast()
{
	model "$1" "$2" multicast "$3" --ports m1,m2,m3,m4 --size 64 --duration 3ms "${@:4}"
}

test_throughput_counts_a_frame_once()
{
	multicast 0 'limit=3M buffer-frames=16 join-delay=30ms' throughput --groups 7
	rows '(.throughput_fps | within(3000000; 0.3)) and .limited_by == "dut" and .leaked == 0
		and .groups == 7 and .egress_ports == 2 and .duration_s == 0.003
		and (.trials[] | select(.accepted) | .rx_frames == 2 * .tx_frames)'
	assert_json stdout '.summary | .igmp_version == "IGMPv2" and .observers == ["m4"]'
}

test_the_slowest_receiver_sets_the_line_rate()
{
	multicast 0 'speed=10G,10G,1G,100M' throughput --ipv6 --size 105
	rows '(.line_fps | within(1000000; 0.001)) and .limited_by == "line"'
}

test_loss_is_judged_at_each_receiver()
{
	# m3 takes 1,488,095 frames a second. Half of the copies may not hide its loss.
	multicast 0 'speed=10G,10G,1G buffer-frames=16' throughput --speed 10G --loss 20
	rows '.throughput_fps | within(1488095 / 0.8; 1)'
}

test_a_leak_is_a_failure()
{
	local benchmark

	for benchmark in 'scaled --rounds=2' 'latency --rate=1Mpps' 'mixed --unicast=1' \
		'throughput --groups=3'; do
		multicast 1 'snooping=false limit=3M' "${benchmark% *}" "${benchmark#* }" --wait 10ms
		faults 'leaked to ports that did not join'
	done
	rows '.leaked == .tx_frames and .leaked > 0'
	multicast 0 'snooping=false limit=3M' throughput --observers 0
	rows '.leaked == null and .egress_ports == 3'
}

test_an_observer_must_be_reachable()
{
	local benchmark

	for benchmark in capacity throughput; do
		multicast 3 'snooping=false dead=1,4' "$benchmark" --wait 10ms
		assert_match "$(<stderr)" 'dead path: m4'
	done
	multicast 3 'dead=1,3' throughput --observers 2 --wait 10ms
	assert_match "$(<stderr)" 'dead path: m3'
	# Nothing goes to all hosts here, so the observer joins a group, which takes no room.
	multicast 0 'flood=false groups=20 leave-delay=300ms' capacity
	rows '.groups == 20 and .overflow == "drops new groups"'
}

test_stray_loss_is_no_capacity()
{
	local groups

	multicast 3 'groups=4096 drop=100' capacity
	doubts 'other groups are missing in each try'
	rows '.groups == null and .overflow == null'
	# With the frame to all hosts, each try is a multiple of the interval of the loss.
	multicast 3 'drop=50' capacity --groups 99 --max-groups 99 --wait 50ms
	rows '.groups == null'
	for groups in 20 30 40; do
		multicast 0 "groups=$groups drop=101" capacity --wait 500ms
		rows ".groups == $groups"
	done
	multicast 0 'drop=100' scaled --rounds 2 --groups 200 --add 200 --wait 100ms
	assert_json stdout '[.results[].groups] == [200, 400]'
}

test_mixed_keeps_its_ratio()
{
	multicast 0 'limit=4M buffer-frames=16' mixed --unicast 3
	rows '(.multicast_fps | within(1000000; 0.3)) and (.unicast_fps | within(3000000; 0.3))
		and (.unicast_tx_frames / .multicast_tx_frames | within(3; 0.1))'
	# A receiver gets all multicast and half of the unicast: 3/4 of the frames.
	multicast 0 'speed=10G,1G' mixed
	rows '(.line_fps | within(1488095 * 4 / 3; 0.01)) and .limited_by == "line"'
}

test_scaled_stops_at_the_capacity()
{
	multicast 3 'limit=3M groups=35' scaled --wait 10ms
	doubts '40 groups are more'
	assert_json stdout '[.results[].groups] == [10, 20, 30]'
	rows '.forwarding_fps | within(2 * 3000000; 0.5)'
}

test_latency_of_each_receiver()
{
	# 64 bytes take 51.2 ns at 10G and 512 ns at 1G.
	multicast 0 'speed=10G,10G,1G latency=2us' latency --rate 1Mpps
	rows '(.paths[0].latency_mean_ns | near(2102.4; 2))
		and (.paths[1].latency_mean_ns | near(2563.2; 2))
		and (.latency_spread_ns | near(460.8; 2)) and (.latency_range_ns | near(460.8; 2))'
	multicast 0 'latency=2us' latency --rate 1Mpps --definition lifo
	rows '.latency_min_ns | near(2000; 2)'
	multicast 3 'limit=500k buffer-frames=16' latency --rate 1Mpps
	doubts invalid
}

test_burden_is_kept_apart()
{
	local burden=(--ports 'm1,m2,m3,m4,m5,m6,m7' --burden-ports 3 --burden 300kpps --rate 1Mpps)

	multicast 0 'limit=2M' latency "${burden[@]}"
	assert_json stdout '.results | map(.burden_ports) == [0, 3] and .[0].tx_frames == .[1].tx_frames
		and .[1].latency_max_ns > .[0].latency_max_ns + 400 and (.[1].paths | length == 2)
		and (.[1].burden_fps - 900000 | fabs < 2000) and .[1].burden_lost == 0'
	multicast 0 'join-delay=1ms' join "${burden[@]}"
	rows '.delay_ns | within(1000000; 0.2)'
	assert_json stdout '.results | map(.burden_ports) == [0, 0, 3, 3]'
	multicast 3 'dead=5,6' latency "${burden[@]}"
	doubts 'burdening ports'
}

# shellcheck disable=SC2016
test_join_and_leave_delay()
{
	local version

	for version in --igmp=2 --igmp=3 --ipv6; do
		# The switch's latency passes before it acts on a message.
		multicast 0 'join-delay=250us' join --rate 2Mpps --size 128 "$version"
		rows '.method == "A" and .clock_error_ns < 510
			and (.clock_error_ns as $error | .delay_ns | near(250500; $error))'
		multicast 0 'leave-delay=3ms' leave --rate 2Mpps --size 128 --drain 1ms "$version"
		rows '.clock_error_ns as $error | .delay_ns | near(3000500; $error)'
		assert_json stdout '[.results[].rx_port] == ["m2", "m3"]'
	done
	multicast 0 'join-delay=1.5s' join --rate 10kpps
	rows '.delay_ns | within(1500000000; 0.01)'
}

test_a_device_that_floods_unknown_groups()
{
	local floods='flood-unknown-groups=true join-delay=1ms leave-delay=2ms'

	multicast 0 "$floods" join --rate 1Mpps
	rows '.method == "B" and (.delay_ns | within(1000000; 0.2))'
	multicast 3 "$floods" join --rate 1Mpps --method a
	rows '.delay_ns == null'
	multicast 0 "$floods" leave --rate 1Mpps --drain 1ms
	rows '.delay_ns | within(2000000; 0.1)'
}

test_a_delay_that_was_not_seen_is_null()
{
	multicast 3 'leave-delay=1s' leave --rate 100kpps --wait 50ms
	doubts 'still gets'
	rows '.delay_ns == null'
	multicast 3 'groups=1' join --rate 100kpps --wait 50ms
	doubts 'no frame after joining'
	multicast 3 'snooping=false' leave --rate 100kpps --wait 10ms
	doubts floods
}

test_capacity_however_the_table_overflows()
{
	local case

	for case in 'ignore:drops new' 'evict:forgets old' 'flood:floods all' \
		'ignore flood-unknown-groups=true:floods new' 'evict flood-unknown-groups=true:forgets old'; do
		multicast 0 "groups=300 join-delay=2ms groups-full=${case%:*}" capacity
		rows ".groups == 300 and .limited_by == \"dut\" and .overflow == \"${case#*:} groups\""
	done
	multicast 0 'groups=256 groups-full=flood' capacity --igmp 3
	rows '.groups == 256'
	multicast 0 'groups=300 groups-full=flood' capacity --step 64
	rows '.groups == 257'
	multicast 0 'groups=300' capacity --max-groups 100
	rows '.groups == 100 and .limited_by == "tester"'
	multicast 3 'snooping=false' capacity --wait 10ms
	rows '.groups == null'
}

test_hosts_answer_queries_under_load()
{
	local version

	# A membership lasts 1.2 s unless it is confirmed.
	for version in --igmp=2 --igmp=3 --ipv6; do
		multicast 0 'query-interval=100ms' scaled --rounds 1 --groups 500 --rate 20kpps \
			--duration 5s --size 128 "$version"
		rows '.lost == 0 and .tx_frames == 100000'
		assert_json stdout '.summary.queries >= 200'
	done
}

test_suite()
{
	model 0 'limit=1M groups=150 join-delay=1ms leave-delay=20ms' suite rfc3918 \
		--ports m1,m2,m3,m4 --size 64,512 --duration 3ms --rounds 3 --drain 10ms
	assert_json stdout '[.results[].test] == ["throughput", "throughput", "mixed", "mixed",
		"scaled", "scaled", "scaled", "latency", "latency", "join", "join", "leave", "leave",
		"capacity"] and .results[-1].groups == 150'
}

test_check_igmp()
{
	model 0 'join-delay=5ms leave-delay=2s' check igmp --ports m1,m2,m3,m4
	rows '.verdict == "passed"'
	model 1 'snooping=false' check igmp --ports m1,m2,m3
	assert_json stdout '[.results[].leaked] == [1, 1, 0, 1, 0]'
	model 1 'leave-delay=1h' check igmp --ports m1,m2,m3
	assert_json stdout '[.results[] | select(.verdict == "failed").step] == ["one leaves"]'
	model 1 'flood=false' check igmp --ports m1,m2,m3
	assert_json stdout '[.results[] | select(.verdict == "failed").step] == ["link-local"]'
	model 3 'drop=1' check igmp --ports m1,m2,m3
}

# refuses STATUS TEXT ARGUMENT...
refuses()
{
	DCTEST_MODEL='groups=5' expect_exit "$1" "$DCTEST_BUILD/dctest-model" "${@:3}"
	assert_match "$(tail -n 1 stderr)" "$2"
}

test_bad_input()
{
	local two=(multicast throughput --ports 'm1,m2')

	refuses 2 'needs 2 ports and has 1.*1 that sends' multicast throughput --ports m1
	refuses 2 'needs 3 ports.*watches for leaks' multicast capacity --ports m1,m2
	refuses 2 'needs 4 ports.*2 that burden' multicast latency --ports m1,m2,m3 --burden 1%
	refuses 2 'needs 3 ports.*join and leave' check igmp --ports m1,m2
	refuses 2 'method b needs 3 ports' multicast join --ports m1,m2 --method b
	refuses 2 'not a multicast address' "${two[@]}" --group 10.0.0.1
	refuses 2 'link-local' "${two[@]}" --group 224.0.0.5
	refuses 2 'source-specific' "${two[@]}" --group 232.1.1.1
	refuses 2 'no room' "${two[@]}" --group 239.255.255.250
	refuses 2 'add --ipv6' "${two[@]}" --group ff15::1
	refuses 2 'leave out --igmp' "${two[@]}" --ipv6 --igmp 3
	refuses 2 'leave out --mesh' "${two[@]}" --mesh full
	refuses 2 'give both' "${two[@]}" --vxlan 1
	refuses 3 'dead path: m2 joined 239.1.0.6 .*5 of 10' "${two[@]}"
}

run_cases
