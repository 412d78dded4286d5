#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# runs-on: uml
#
# A device that adds half a second loses nothing, and none of its frames counts in the next trial.
# shellcheck source=selftests/throughput/common.sh
source "$(dirname "$0")/common.sh"

test_half_a_second()
{
	make_switch 2
	tc -n dut qdisc add dev s2 root netem delay 500ms
	measure send --ports p1,p2 --size 64,64 --count 100 --rate 2kpps
	assert_json stdout '.results[] | [.tx_frames, .rx_frames, .duplicated] == [100, 100, 0] and
		.latency_min_ns >= 500e6 and .latency_min_ns < 600e6'
}

run_cases
