#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# The benchmarks of RFC 2889 return what the model is set to, and nothing that they could not test.
# shellcheck source=selftests/model/common.sh
source "$(dirname "$0")/common.sh"

three=(--ports 'm1,m2,m3')
four=(--ports 'm1,m2,m3,m4' --size 64 --duration 2ms)

test_forwarding_rates()
{
	model 0 'limit=30M buffer-frames=64' forwarding "${four[@]}"
	rows '.throughput_fps, .mfr_fps, .frmol_fps | within(30e6; 0.3)'
	rows "(.mol_fps | within(4 * $line * 0.9998; 0.01)) and (.loss_percent | near(49.6; 0.2))"
	rows '.misdelivered == 0 and .forward_pressure == "not testable" and .limited_by == "dut"'
	rows '.mfr_fps == ([.loads[].forwarding_fps] | max) and (.loads | length) == 6'
	rows '.loads[0].paths | length == 12'
}

test_mfr_of_a_device_that_suffers_under_overload()
{
	model 0 'limit=30M buffer-frames=64 recovery=1ms' forwarding "${four[@]}"
	rows '(.frmol_fps | within(30e6 * 6 / 7; 0.5)) and (.mfr_fps | within(30e6; 0.3))'
	rows '.mfr_offered_fps < 0.51 * .mol_fps'
}

test_forwarding_patterns()
{
	local pattern ports to direction paths lines

	for pattern in 'm1 m2,m3,m4 one 3 1' 'm1,m2,m3 m4 one 3 1' 'm1,m2 m3,m4 one 4 2' \
		'm1,m2 m3,m4 both 8 4'; do
		read -r ports to direction paths lines <<<"$pattern"
		model 0 '' forwarding --ports "$ports" --to "$to" --direction "$direction" \
			--size 64 --duration 1ms
		rows "(.mfr_fps | within($lines * $line; 0.1)) and .limited_by == \"line\""
		rows "(.loads[0].paths | length) == $paths"
	done
}

# Of 900 frames at the line rate, a device half as fast must hold 450.
test_forwarding_bursts()
{
	local half="limit=$((line / 2))" load=(--rate 25% --burst 900)

	bench 0 "$half buffer-frames=460" forwarding --mesh pairs "${load[@]}"
	rows '.loss_percent == 0 and .burst_frames == 900'
	bench 0 "$half buffer-frames=360" forwarding --mesh pairs "${load[@]}"
	rows '.loss_percent | near(10; 0.5)'
}

test_forwarding_counts_floods_of_addresses_beyond_the_table()
{
	model 0 table=64 forwarding "${four[@]}" --macs 16 --rate 10%
	rows '.port_addresses == 16 and .misdelivered == 0'
	model 0 table=48 forwarding "${four[@]}" --macs 16 --rate 10%
	rows '.misdelivered / .loads[0].tx_frames | within(2 / 4; 2)'
}

test_congestion_without_blocking()
{
	model 0 buffer-frames=32 congestion "${four[@]}"
	rows '.head_of_line_blocking == false and .back_pressure == false'
	rows '.uncongested_loss_percent == 0 and (.congested_loss_percent | near(33.3; 0.2))'
	rows "(.uncongested_forwarding_fps | within($line / 2; 0.1)) and
		(.congested_forwarding_fps | within($line; 0.1))"
}

test_congestion_with_blocking()
{
	model 0 'buffer-frames=32 queues=input' congestion "${four[@]}"
	rows '.head_of_line_blocking and .uncongested_loss_percent > 10'
}

test_back_pressure()
{
	local nic

	for nic in passes obeys; do
		model 0 "pause=true nic-pause=$nic" congestion "${four[@]}"
		rows '.back_pressure and .congested_loss_percent == 0 and .limited_by == "pause"'
	done
}

test_congestion_that_proves_nothing()
{
	model 3 tester-limit=5M congestion "${four[@]}"
	doubts 'could not congest'
	rows '.head_of_line_blocking == null and .back_pressure == null'
	model 3 buffer=100M congestion "${four[@]}"
	doubts 'still filling'
	model 3 'limit=24M buffer-frames=32' congestion "${four[@]}"
	doubts 'even with no port oversubscribed'
	rows '.uncongested_loss_percent > 0 and .head_of_line_blocking == null'
}

test_stray_loss_is_no_congestion()
{
	local settings

	for settings in 'drop=1000 tester-limit=4M' 'drop=20 tester-limit=4M' 'drop=1000 buffer=100M'; do
		model 3 "queues=input $settings" congestion "${four[@]}"
		doubts 'could not congest'
		rows '.congested_loss_percent + .uncongested_loss_percent > 0 and
			.head_of_line_blocking == null'
	done
	# The congested port is slower than it is said to be, which its queue shows.
	model 0 'speed=10G,10G,10G,1G buffer-frames=32' congestion "${four[@]}" --speed 10G --rate 20%
	rows '.head_of_line_blocking == false'
	model 3 'pause=true nic-pause=discards' congestion "${four[@]}"
	doubts 'pause frames'
}

test_no_expectation_passes_on_what_was_not_tested()
{
	local untested=('queues=input buffer=100M' congestion "${four[@]}")

	model 3 "${untested[@]}" --expect 'uncongested_loss_percent == 0'
	assert_json stdout '[.checks[] | select(.expect).verdict] == ["inconclusive"]'
	model 1 "${untested[@]}" --expect 'uncongested_loss_percent > 0'
}

test_capacity()
{
	local size

	for size in 2 300 1024 1025 1026 16384; do
		model 0 "table=$size" mac-capacity "${three[@]}"
		rows ".addresses == $size and .limited_by == \"dut\""
	done
	rows '.trials[] | .tx_frames == .addresses and .rx_frames == .addresses and
		.monitor_floods == ([.addresses - 16383, 0] | max)'
}

test_capacity_whatever_else_the_device_does()
{
	local setting

	for setting in flood=false learning-rate=200 latency=300ms; do
		model 0 "table=700 $setting" mac-capacity "${three[@]}"
		rows '.addresses == 700'
	done
	model 0 'table=700 ageing=20s' mac-capacity "${three[@]}" --ageing 10s --vlan 7
	rows '.addresses == 700'
	model 0 '' mac-capacity "${three[@]}" --max-addresses 100
	rows '.addresses == 100 and .limited_by == "tester"'
}

test_capacity_is_not_mistaken()
{
	model 3 drop=100 mac-capacity "${three[@]}"
	doubts 'even to a known address'
	model 3 ageing=1s mac-capacity "${three[@]}"
	doubts 'age too soon'
	model 3 table=0 mac-capacity "${three[@]}"
	doubts 'not learn even one'
	rows '.addresses == null'
	model 3 'table=100 dead=2,3' mac-capacity "${three[@]}"
	assert_match "$(<stderr)" 'no broadcast from m2 reached m3'
}

test_learning_rate()
{
	local rate

	for rate in 700 20000 3000000; do
		model 0 "table=2000 learning-rate=$rate" mac-learning "${three[@]}"
		rows "(.learning_fps | within($rate; 1.1)) and .addresses == 1999"
	done
	model 0 '' mac-learning "${three[@]}" --addresses 500
	rows '.limited_by == "line" and .addresses == 500'
}

test_learning_rate_is_not_mistaken()
{
	model 3 learning-rate=700 mac-learning "${three[@]}" --addresses 500 --ageing 10s
	assert_match "$(<stderr)" 'still knows addresses.*--ageing'
	model 3 learning-rate=700 mac-learning "${three[@]}" --addresses 500 --flush true
	assert_match "$(<stderr)" 'still knows addresses.*--flush'
	model 3 '' mac-learning "${three[@]}" --addresses 500 --flush 'exit 7'
	assert_match "$(<stderr)" 'the --flush command failed with status 7'
	model 3 table=100 mac-learning "${three[@]}" --addresses 500
	doubts 'lower --addresses'
	model 0 tester-limit=10000 mac-learning "${three[@]}" --addresses 500
	rows '.limited_by == "tester" and (.learning_fps | within(10000; 10))'
}

# outcomes OVERSIZE UNDERSIZE CRC
outcomes()
{
	assert_eq "$(jq -r '[.results[].outcome] | join(",")' stdout)" \
		"$1,$2,$3,not testable,not testable"
}

test_errored()
{
	model 0 'mtu=1500 nic-fcs=true' errored --duration 1ms
	outcomes pass 'not testable' pass
	model 1 'forward-errors=true nic-fcs=true nic-pads=false' errored --duration 1ms
	outcomes fail fail fail
	rows '.rx_frames == .tx_frames'
	model 0 mtu=9000 errored --duration 1ms --max-frame 9018 --vlan 5
	outcomes pass 'not testable' 'not testable'
}

test_errored_never_passes_what_the_nic_hides()
{
	model 0 'mtu=1500 nic-pads=false' errored --duration 1ms
	outcomes pass 'not testable' 'not testable'
	model 3 dead=1,2 errored --duration 1ms
	assert_match "$(<stderr)" 'dead path'
}

test_broadcast()
{
	model 0 'limit=5M buffer-frames=16 latency=700ns' broadcast "${four[@]}"
	rows '(.throughput_fps | within(5e6; 0.3)) and (.receivers | length) == 3'
	rows '.receivers[] | (.forwarding_fps | within(5e6; 0.3)) and
		(.loss_percent | near(66.4; 0.2)) and (.latency_ns | near(700 + 2 * 51.2; 2))'
	model 0 'speed=10G,10G,1G,10G buffer-frames=16' broadcast "${four[@]}" --speed 10G
	rows "(.throughput_fps | within($line / 10; 1)) and [.receivers[].loss_percent > 0] ==
		[false, true, false]"
	model 3 broadcast=false broadcast "${four[@]}"
	assert_match "$(<stderr)" 'dead path'
}

test_suite()
{
	model 0 'mtu=1500 table=500 learning-rate=5000 buffer-frames=32' suite rfc2889 "${four[@]}"
	assert_json stdout '[.results[].test] | unique == ["broadcast", "congestion", "errored",
		"forwarding", "mac-capacity", "mac-learning"]'
	rows 'select(.test == "mac-capacity") | .addresses == 500'
	rows 'select(.test == "mac-learning") | .learning_fps | within(5000; 0.2)'
}

test_refusals()
{
	refused 'needs 4 ports and has 2.*uncongested receiver' congestion
	refused 'needs 3 ports and has 2.*watches for floods' mac-capacity
	refused 'needs 3 ports' mac-learning
	refused 'needs 4 ports' suite rfc2889
	refused 'needs 2 ports and has 1' broadcast --ports m1
	refused 'leave out --mesh' errored --mesh full
	refused 'single --loss' forwarding --loss 0,1
	refused 'too fine' forwarding --step 0
	refused 'one speed' congestion "${four[@]}" --speed 10G,10G,1G,10G
}

run_cases
