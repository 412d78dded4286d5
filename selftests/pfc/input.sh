#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# shellcheck source=selftests/lib.sh
source "$(dirname "$0")/../lib.sh"

# A VXLAN device with no remote has no speed, and sends nowhere.
test_unknown_speed_is_refused()
{
	local command

	ip link add name v up type vxlan id 1 dstport 4789
	ip link add name w up type vxlan id 2 dstport 4789
	for command in 'pfc response' 'pfc lossless' 'pfc headroom' 'pfc watchdog' ecn \
		'qos --ets 0:1,1:1' 'send --obey-pause'; do
		# shellcheck disable=SC2086
		expect_exit 2 "$DCTEST" $command --ports v,w --engine packet
		assert_match "$(<stderr)" 'speed of v is unknown; give --speed'
	done
}

test_built_in_switch_has_no_pfc()
{
	local command

	for command in headroom watchdog; do
		expect_exit 2 "$DCTEST" pfc $command
		assert_match "$(<stderr)" 'built-in switch has no PFC.*--ports'
	done
}

run_cases
