#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# Hardware timestamps, on a cable whose delay is known to the nanosecond.
#
# runs-on: uml 6.1 6.12
# shellcheck source=selftests/lib.sh
source "$(dirname "$0")/../lib.sh"
# shellcheck source=selftests/nic/nic.bash
source "$(dirname "$0")/nic.bash"

# The clocks are 42 s apart and part by 150 us a second.
cable=(delay_ns=73000 "offset_ns=5000000000,-37000000000" "drift_ppb=90000,-60000")
send=("$DCTEST" send --ports "nic0,nic1" --json --rate 2kpps --direction both)

# assert_delay FILE BOUND: on every path, each sample is the cable's delay and the frame's time at
# 1 Gbit/s, to within a stated error that is less than BOUND.
assert_delay()
{
	jq -c '.results[] | [.latency_min_ns, .latency_max_ns, .clock_error_ns, .hardware_samples]' "$1"
	assert_json "$1" ".results[] | (73000 + 8 * .frame_size) as \$true | ., .paths[] |
		.clock == \"hardware\" and .latency_definition == \"FILO\" and
		.hardware_samples > 0 and .clock_error_ns < $2 and .lost == 0 and
		\$true - .latency_min_ns <= .clock_error_ns and
		.latency_max_ns - \$true <= .clock_error_ns"
}

# setting_is "TX-TYPE RX-FILTER"
setting_is()
{
	local port

	for port in nic0 nic1; do
		[[ "$(nic_statistic $port stamp_tx_type) $(nic_statistic $port stamp_rx_filter)" == "$1" ]] ||
			return 1
	done
}

# Leaves a long trial with hardware timestamps running as $pid.
start_sending()
{
	"${send[@]}" --clock hardware --duration 60s >result.json &
	pid=$!
	wait_for nic_has_sent 400
}

test_delay_from_stamps_on_all_frames()
{
	make_nic "${cable[@]}"
	expect_exit 0 "${send[@]}" --size 64,1518 --count 600 --flows 8
	assert_delay stdout 10000
	assert_json stdout '.results[] | .tx_frames == 1200 and .rx_frames == 1200 and
		.rx_stamps_obtained == .tx_stamps_asked and .hardware_samples == .tx_stamps_obtained'
	setting_is "0 0"
}

test_delay_from_probes()
{
	make_nic "${cable[@]}" stamps=ptp readout=precise
	expect_exit 0 "${send[@]}" --size 64,1518 --count 600 --clock-per-frame
	assert_delay stdout 200
	assert_json stdout '(.departures | any(test("PTP"))) and (.results[] |
		.tx_frames == 1200 and .rx_frames == 1200 and .flows == 2 and
		.rx_stamps_asked == 400 and (.paths | length) == 2)'
	setting_is "0 0"

	# Where latency is not the point, no frame is replaced unasked.
	expect_exit 0 "${send[@]}" --count 20
	assert_json stdout '.results[0].clock == "software"'
}

test_promised_stamps_are_not_trusted()
{
	make_nic "${cable[@]}" stamps=broken
	expect_exit 0 "${send[@]}" --count 50
	assert_match "$(<stderr)" 'nic0 promises hardware timestamps.*software clock'
	assert_json stdout '.results[0] | ., .paths[] | .clock == "software" and
		.hardware_samples == null and .latency_min_ns + .clock_error_ns >= 73512'

	expect_exit 3 "${send[@]}" --count 50 --clock hardware
	assert_match "$(<stderr)" 'nic0 promises hardware timestamps'
	expect_exit 3 "${send[@]}" --count 50 --clock hardware --no-check
	assert_json stdout '.results[0] | .latency_min_ns == null and .tx_stamps_asked == 100 and
		.tx_stamps_obtained == 0 and .rx_stamps_asked == 100 and .rx_stamps_obtained == 0'
	setting_is "0 0"
}

test_one_stamp_proves_nothing()
{
	make_nic stamps=stuck
	expect_exit 0 "${send[@]}" --count 20
	assert_match "$(<stderr)" 'stamped 0 of 24 frames received'
	assert_json stdout '.results[0].clock == "software"'
}

test_hardware_that_cannot_be_had()
{
	make_nic
	expect_exit 3 "${send[@]}" --count 1 --clock hardware --engine packet
	assert_match "$(<stderr)" 'only kmod has hardware timestamps'
	assert_eq "$(link_statistic nic0 tx_packets)" 0 "frames sent"

	expect_exit 0 "${send[@]}" --count 20 --clock software
	assert_json stdout '.results[0].clock == "software"'
	assert_eq "$(nic_statistic nic0 stamp_settings)" 0 "changes of the setting"

	make_cable a b
	expect_exit 3 "$DCTEST" send --ports a,b --count 1 --clock hardware
	assert_match "$(<stderr)" 'a offers no hardware timestamps'
}

# Of a cable, FIFO is the delay alone. Repeats pool their samples.
test_latency_definition_and_repeats()
{
	make_nic "${cable[@]}" stamps=ptp readout=precise
	expect_exit 0 "$DCTEST" latency --ports nic0,nic1 --json --size 1518 --rate 2kpps \
		--duration 100ms --repeats 2 --definition fifo --broadcast 10
	assert_json stdout '.results[0] | .clock == "hardware" and .latency_definition == "FIFO" and
		.hardware_samples == ([.trials[].hardware_samples] | add) and .lost == 0 and
		.pdv_max_ns <= 2 * .clock_error_ns and .clock_error_ns < 200 and
		([.latency_min_ns, .latency_p90_ns, .latency_max_ns | . - 73000 | fabs] | max) <=
		.clock_error_ns'
}

test_one_stamp_at_a_time()
{
	make_nic "${cable[@]}" readout=basic
	expect_exit 0 "$DCTEST" send --ports nic0,nic1 --json --count 100 --size 1518 --no-check \
		--clock hardware
	assert_delay stdout 20000
	assert_json stdout ".results[0] | .tx_stamps_asked == 100 and .tx_stamps_obtained < 100 and
		.tx_stamps_obtained == 100 - $(nic_statistic nic0 tx_stamps_skipped)"
}

test_negative_samples_are_kept()
{
	make_nic shared_clock=1 rx_bias_ns=-2000
	expect_exit 0 "${send[@]}" --count 50
	assert_json stdout '.results[0] | .latency_min_ns == -1488 and .latency_max_ns == -1488 and
		.negative_latencies == .hardware_samples and .clock_error_ns == 32'
}

test_stamps_on_another_clock_are_refused()
{
	make_nic rx_bias_ns=-1000000000
	expect_exit 3 "${send[@]}" --count 50 --clock hardware
	assert_match "$(<stderr)" 'do not agree'
}

test_stepped_clock_widens_the_bound()
{
	make_nic "${cable[@]}"
	start_sending
	echo 5000000000,-36999700000 >"$nic_parameters/offset_ns"
	wait_for nic_has_sent $(($(link_statistic nic0 tx_packets) + 400))
	kill -INT "$pid"
	expect_exit 130 wait "$pid"

	assert_delay result.json 10000000
	assert_json result.json '.results[0].clock_error_ns > 250000'
	setting_is "0 0"
}

test_setting_is_restored_after_a_kill()
{
	make_nic
	start_sending
	setting_is "1 1"
	kill -KILL "$pid"
	wait_for setting_is "0 0"
}

test_ptp_daemons_setting_is_left_alone()
{
	make_nic "${cable[@]}" ptp_running=1
	expect_exit 0 "${send[@]}" --count 100 --clock hardware
	assert_delay stdout 10000
	assert_eq "$(nic_statistic nic0 stamp_settings)" 0 "changes of the setting"
}

in_qemu_only_run delay_from_stamps_on_all_frames delay_from_probes
run_cases
