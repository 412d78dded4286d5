#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# runs-on: 6.12
# shellcheck source=selftests/lib.sh
source "$(dirname "$0")/../lib.sh"
# shellcheck source=selftests/ovs.sh
source "$(dirname "$0")/../ovs.sh"

test_finds_the_mac_table_size()
{
	ovs_available || skip 'no Open vSwitch; run selftests/packages test'
	modprobe openvswitch
	make_switch 3
	ip -n dut link del br0
	ovs_start dut
	ovs_add_bridge br0 s1 s2 s3
	# A cached flow outlives the table's entry for as long as a busy guest takes to notice.
	ovs-vsctl set bridge br0 other-config:mac-table-size=50 -- \
		set Open_vSwitch . other-config:flow-limit=0

	expect_exit 0 "$DCTEST" mac-capacity --ports p1,p2,p3 --learning-rate 250 \
		--max-addresses 80 --flush 'ovs-appctl fdb/flush' --json
	assert_json stdout '.results[] | .addresses == 50 and .limited_by == "dut"'
	ovs_stop
}

run_cases
