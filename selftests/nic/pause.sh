#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# "dctest pause --watch" behind a NIC that consumes pause frames, and only counts them.
#
# runs-on: uml
# shellcheck source=selftests/lib.sh
source "$(dirname "$0")/../lib.sh"
# shellcheck source=selftests/nic/nic.bash
source "$(dirname "$0")/nic.bash"

# The port is promiscuous, and the watcher asleep.
is_watching()
{
	(($(<"/sys/class/net/nic1/flags") & 0x100)) && [[ $(<"/proc/$1/stat") == *") S "* ]]
}

# watch_for SECONDS: the rates are the frames sent, over that time.
watch_for()
{
	local watcher

	"$DCTEST" pause --ports nic1 --watch --duration "$1s" --json >watched &
	watcher=$!
	wait_for is_watching "$watcher"
	sleep 0.2
	"$DCTEST" pause --ports nic0 --priority 3,5 --count 60 --interval 1ms
	"$DCTEST" pause --ports nic0 --count 24 --interval 1ms
	wait "$watcher"
	jq -e --argjson seconds "$1" '[.results[] | [.frame, .priority, .source,
		(.rx_pause_fps * $seconds * 1000 | round) / 1000, .tx_pause_fps, .paused_ns]] ==
		[["PFC", 3, "nic", 60, 0, null], ["PFC", 5, "nic", 60, 0, null],
		 ["PAUSE", null, "nic", 24, 0, null]]' watched
}

test_the_counters_give_the_rate()
{
	make_nic dcb=1 consume_pause=1
	# What came before the watch is not part of it.
	"$DCTEST" pause --ports nic0 --priority 3 --count 7 --interval 1ms
	# A host that stalls the guest can push frames out of a short watch.
	watch_for 1.5 || watch_for 6 || watch_for 30 || fail "$(<watched)"
	assert_eq "$(link_statistic nic1 rx_packets)" 0
}

test_a_nic_that_neither_passes_nor_counts_is_not_called_quiet()
{
	make_nic
	expect_exit 3 "$DCTEST" pause --ports nic1 --watch --duration 50ms
	assert_match "$(<stdout)" 'not testable'
}

run_cases
