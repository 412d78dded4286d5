#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# runs-on: uml
#
# Latency through a Linux bridge whose egress is delayed by netem.
# shellcheck source=selftests/lib.sh
source "$(dirname "$0")/../lib.sh"

# A busy host only ever adds delay, and to few frames, so the mean and the maximum are not judged.
test_delay()
{
	make_switch 2
	tc -n dut qdisc add dev s2 root netem delay 50ms
	expect_exit 0 "$DCTEST" latency --ports p1,p2 --direction one --size 64 --rate 1000pps \
		--duration 1s --engine "$1" --json
	assert_near "$(jq '.results[0].latency_min_ns' stdout)" 50000000 5 'least latency'
	assert_near "$(jq '.results[0].latency_p50_ns' stdout)" 50000000 5 'median latency'
	assert_json stdout '.results[] | .lost == 0 and .latency_min_ns >= 50e6 - .clock_error_ns'
	jq -c '.results[] | {latency_min_ns, latency_p50_ns, latency_mean_ns}' stdout
}

run_cases kmod packet
