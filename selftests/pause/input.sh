#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# What "dctest pause" refuses.
# shellcheck source=selftests/lib.sh
source "$(dirname "$0")/../lib.sh"

refused()
{
	expect_exit 2 "$DCTEST" pause "${@:2}"
	assert_match "$(<stderr)" "$1"
}

test_bad_input_is_named_and_nothing_is_sent()
{
	make_cable a b
	refused ports --priority 3
	refused 'priority.*7' --ports a --priority 8
	refused 'quanta.*65' --ports a --quanta 65536
	refused 'XON is not before' --ports a --schedule 1:500us:500us
	refused 'not PRIORITY:' --ports a --schedule 1:500us
	refused 'schedule.*7' --ports a --schedule 9:1us:2us
	refused twice --ports a --schedule 1:1us:2us,1:3us:4us
	refused 'too few' --ports a --schedule 1:1ms:2ms --quanta 0
	refused 'at most 83.* us.*--storm' --ports a --time 84us --speed 400G
	refused 'at least 8 quanta' --ports a --storm --quanta 0
	refused 'does not go with' --ports a --storm --xon
	refused 'add --storm' --ports a --duration 1s
	assert_eq "$(</sys/class/net/a/statistics/tx_packets)" 0
}

test_a_time_needs_a_known_speed()
{
	ip link add name v up type vxlan id 1 dstport 4789
	refused 'speed of v is unknown.*--speed' --ports v --storm
	refused 'speed of v is unknown.*--speed' --ports v --time 1us
}

test_a_quiet_port_has_a_row_of_zeros()
{
	make_cable a b
	expect_exit 0 "$DCTEST" pause --ports b --watch --duration 50ms --expect 'rx_pause_fps == 0'
}

run_cases
