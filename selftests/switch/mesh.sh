#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# runs-on: host uml
# shellcheck source=selftests/throughput/common.sh
source "$(dirname "$0")/../throughput/common.sh"

# Of the 4,032 paths, one loses one frame.
test_full_mesh_of_64_ports()
{
	make_switch 64
	in_dut nft -f - <<-EOF
		table bridge faults {
			chain forward {
				type filter hook forward priority 0
				iifname s17 oifname s42 meta length > 100 numgen inc mod 10 == 5 drop
			}
		}
	EOF
	measure send --mesh full --ports "$(seq -s , -f p%g 64)" --size 256 --count 630 \
		--rate 1000pps
	assert_json stdout '.results[] | .tx_frames == 40320 and .lost == 1 and
		.misdelivered + .duplicated + .corrupted + .tester_dropped == 0'
	assert_json stdout '.results[].paths | (unique_by([.tx_port, .rx_port]) | length) == 4032'
	assert_json stdout '.results[].paths[] | .tx_frames == 10 and
		.rx_frames == if [.tx_port, .rx_port] == ["p17", "p42"] then 9 else 10 end'
}

run_cases
