#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# runs-on: uml
#
# A bond as a test port. It changes and passes on the buffers that it is given, so a sender that
# gave it one buffer twice would corrupt frames or the kernel.
# shellcheck source=selftests/throughput/common.sh
source "$(dirname "$0")/common.sh"

test_every_frame_crosses_once()
{
	local end

	make_cable a1 b1
	make_cable a2 b2
	for end in a b; do
		ip -batch - <<-END
			link add name $end type bond mode balance-rr
			link set dev ${end}1 down
			link set dev ${end}2 down
			link set dev ${end}1 master $end
			link set dev ${end}2 master $end
		END
	done
	raise_quietly a b
	wait_for links_are_up a1 a2
	measure send --ports a,b --count 20000 --rate 50kpps --size imix --flows 16 --verify
	assert_json stdout '.results[] | [.tx_frames, .rx_frames, .duplicated, .corrupted] ==
		[20000, 20000, 0, 0]'
	for end in a1 a2; do
		assert_near "$(<"/sys/class/net/$end/statistics/tx_packets")" 10000 5 "frames on $end"
	done
}

run_cases
