#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Storage beside LAN traffic through the model switch, as a forwarder and as a bridge.
# shellcheck source=selftests/model/common.sh
source "$(dirname "$0")/../model/common.sh"

# converged STATUS SETTINGS OPTION...
converged()
{
	model "$1" "$2" fcoe converged --ports m1,m2,m3 --duration 20ms "${@:3}"
}

fails_for()
{
	assert_json stdout "any(.checks[]; .verdict == \"failed\" and (.reason | test(\"$1\")))"
}

# The model routes only frames from a granted address to a granted FCID.
test_passes_on_a_lossless_forwarder()
{
	converged 0 'fcf=true pfc=3' --flows 8 --verify
	rows 'select(.pfc) | .frame_size == 2180 and .priority == 3 and .rx_frames > 9000 and
		.lost + .reordered == 0 and .rx_pause_frames > 0 and .jitter_ns > 0'
	# Two senders each have between xon and xoff waiting, at some 8 Gbit/s.
	rows 'select(.pfc) | .latency_mean_ns > 64e3 and .latency_mean_ns < 140e3'
	rows 'select(.pfc | not) | .frame_size == 1518 and .priority == 0 and .rx_frames > 3000'
}

test_passes_on_a_lossless_bridge()
{
	converged 0 pfc=4 --role both --priority 4 --size imix,88 --lossy 0,5 --duration 4ms
	assert_json stdout '[.results[] | select(.pfc) | .frame_size * 12 | round] ==
		[7 * 88 + 4 * 596 + 1520, 12 * 88]'
}

test_fails_on_a_lossy_switch()
{
	converged 1 fcf=true
	fails_for 'loses frames, and the device never pauses'
	converged 1 'fcf=true pfc=3 headroom=0'
	fails_for 'headroom is too small'
}

test_fails_on_reordering()
{
	converged 1 'fcf=true pfc=3 reorder=501 reorder-delay=10us'
	rows 'select(.pfc) | .lost == 0 and .reordered > 0'
	fails_for 'storage frames out of order'
}

test_fails_on_link_pause()
{
	converged 1 pause=true --role both --duration 4ms
	faults 'pauses the whole link, not the priority'
}

test_fails_on_damage()
{
	converged 1 'pfc=3 corrupt=50 corrupt-offset=200' --role both --duration 4ms
	fails_for 'priority 3 on m3 has [1-9][0-9]* frames corrupted'
	converged 1 'pfc=3 duplicate=77' --role both --duration 4ms
	fails_for 'priority 3 on m3 has 0 frames corrupted and [1-9]'
}

# A tagged frame of 2,180 bytes has its payload at 56, its signature at 2150 and its CRC at 2168.
test_says_that_the_crc_is_not_checked()
{
	local offset

	for offset in 56 2149; do
		converged 1 "pfc=3 corrupt=50 corrupt-offset=$offset" --role both --duration 4ms
		fails_for 'priority 3 on m3 has [1-9][0-9]* frames corrupted'
	done
	converged 0 'pfc=3 corrupt=50 corrupt-offset=2168' --role both --duration 4ms
	assert_json stdout 'any(.departures[]; test("does not check the FC CRC"))'
}

test_passes_nothing_without_a_login()
{
	converged 3 pfc=3
	assert_match "$(<stderr)" 'cannot log in: .* no VLAN notification'
	converged 3 'fcf=true pfc=3 fcf-logins=2'
	assert_match "$(<stderr)" 'cannot log in: .*insufficient resources'
}

test_refuses_impossible_frames()
{
	converged 2 fcf=true --size 2184
	assert_match "$(<stderr)" 'multiple of 4, up to 2180'
	converged 2 fcf=true --size 1518
	assert_match "$(<stderr)" 'no frame of 1518 bytes'
	model 2 '' send --protocol fcoe --ipv6
	assert_match "$(<stderr)" 'FCoE has no IP header'
}

run_cases
