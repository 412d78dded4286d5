#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# What a NIC has and a veth lacks: rings that fill, a line rate, RSS and a cable.
#
# runs-on: uml 6.12
# shellcheck source=selftests/lib.sh
source "$(dirname "$0")/../lib.sh"
# shellcheck source=selftests/nic/nic.bash
source "$(dirname "$0")/nic.bash"

# send ENGINE OPTION...
send()
{
	expect_exit 0 "$DCTEST" send --ports nic0,nic1 --json --no-check --engine "$@"
}

# The port is said to be a hundred times faster than it is. The ring is no multiple of a batch.
test_full_ring_loses_nothing()
{
	make_nic stamps=none speed=10 tx_ring=50
	send "$1" --speed 1G --force --size 1518 --count 203
	assert_json stdout '.results[0] | .tx_frames == 203 and .rx_frames == 203 and
		.tester_dropped == 0 and .duplicated == 0 and .reordered == 0 and
		.offered_fps < 2000 and .limited_by == "tester"'
	assert_eq "$(link_statistic nic0 tx_packets)" 203 "frames on the wire"
	(($(nic_statistic nic0 tx_stops) > 0)) || fail "the ring never filled"
	assert_eq "$(nic_statistic nic0 tx_busy)" 0 "frames offered to a stopped queue"
}

test_overruns_are_the_testers()
{
	local missed

	make_nic stamps=none rx_ring=16 rx_usecs=10000
	send "$1" --rate 20kpps --count 2000 --drain 200ms
	missed=$(link_statistic nic1 rx_missed_errors)
	((missed > 0)) || fail "the ring never overflowed"
	assert_json stdout ".ports[1].rx_overruns == $missed and (.results[0] | .lost == 0 and
		.tester_dropped == $missed and .rx_frames == 2000 - $missed and
		.limited_by == \"tester\")"
}

test_drops_beneath_a_vlan_device_are_the_testers()
{
	make_nic stamps=none
	ip link add link nic0 name v5 type vlan id 5
	raise_quietly v5
	tc qdisc add dev nic0 root netem loss 10%
	send "$1" --ports v5,nic1 --rate 5kpps --count 500 --drain 200ms
	assert_json stdout '.results[0] | .lost == 0 and .tester_dropped == 500 - .rx_frames and
		.tester_dropped > 0 and .limited_by == "tester"'
}

test_a_vlan_device_hides_no_frames()
{
	make_nic stamps=none
	ip link add link nic1 name v5 up type vlan id 5
	send "${1/kmod/auto}" --vlan 5 --rate 5kpps --count 100
	assert_json stdout '.results[0].rx_frames == 100 and .ports[1].engine != "kmod"'
}

test_pulled_cable_is_accounted_for()
{
	local pid

	make_nic stamps=none
	"$DCTEST" send --ports nic0,nic1 --json --no-check --engine "$1" --rate 1kpps \
		--duration 60s --drain 200ms >result.json &
	pid=$!
	wait_for nic_has_sent 20
	# After one link's event, the kernel takes a second to announce that another has gone down.
	ip link add name spare up type dummy
	echo 0 >/sys/class/net/spare/carrier
	sleep 0.05
	echo 0 >/sys/class/net/nic0/carrier
	sleep 0.3
	ip link set nic0 carrier on
	wait_for nic_has_sent $(($(link_statistic nic0 tx_packets) + 20))
	kill -INT "$pid"
	expect_exit 130 wait "$pid"

	# Only a frame that was in the ring when the link went can look lost. The kernel counts a
	# drop for each attempt, and only one that the link's return overtakes is made again.
	assert_json result.json ".ports[0].link_flaps == 1 and (.results[0] |
		.rx_frames == $(link_statistic nic1 rx_packets) and .tester_dropped > 0 and
		.tester_dropped + 1 >= $(link_statistic nic0 tx_dropped) and
		.lost == $(link_statistic nic0 tx_carrier_errors) and .limited_by == \"tester\")"
}

# Each queue gets a thread, and so they overtake each other.
test_flows_keep_their_order_under_rss()
{
	local queue

	make_nic stamps=none queues=4
	echo 1 >/sys/class/net/nic1/threaded
	send "$1" --count 4000 --flows 64 --cpus "0-$(($(nproc) - 1))"
	assert_json stdout '.results[0] | .rx_frames == 4000 and .reordered == 0 and
		.duplicated == 0 and .too_late == 0'
	for queue in 0 1 2 3; do
		(($(nic_statistic nic1 "rx_queue_${queue}_frames") > 0)) ||
			fail "queue $queue got nothing"
	done
}

# A host that stalls the guest makes the tester the limit, which is then the true answer.
reaches_line_rate()
{
	expect_exit 0 "$DCTEST" throughput --ports nic0,nic1 --json --engine "$1" --size 1518 \
		--duration 300ms
	assert_json stdout '.results[0] | .throughput_percent < 99.981 and .limited_by != "dut"'
	jq -e '.results[0] | .limited_by == "line" and .throughput_percent > 99.979' stdout
}

test_throughput_of_a_cable_is_the_line()
{
	make_nic stamps=none speed=10
	wait_for 60 reaches_line_rate "$1"
	assert_json stdout '.ports[0] | .speed_bps == 1e7 and .speed_source == "link" and
		.virtual == false'
}

in_qemu_only_run flows_keep_their_order_under_rss
run_cases kmod packet
