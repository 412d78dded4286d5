#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# runs-on: 6.12
#
# What needs a module: Open vSwitch, and an interface that is not virtual.
# shellcheck source=selftests/lab/common.bash
source "$(dirname "$0")/common.bash"
# shellcheck source=selftests/nic/nic.bash
source "$(dirname "$0")/../nic/nic.bash"
# shellcheck source=selftests/ovs.sh
source "$(dirname "$0")/../ovs.sh"

test_open_vswitch_with_vlans()
{
	ovs_available || skip 'no Open vSwitch; run selftests/packages test'
	modprobe openvswitch
	cat >lab.yaml <<-END
		hosts: a,b,c
		switches:
		  s: {kind: openvswitch, hosts: {a: {vlan: 10}, b: {vlan: 10}, c: {vlan: 20}}}
	END
	expect_exit 0 env OVS_PKGDATADIR="$ovs_root/usr/share/openvswitch" \
		"$DCTEST" lab run lab.yaml -- sh -c 'ping -c1 b && ! ping -c1 -W0.5 c'
	assert_match "$(<stdout)" ' 0 received'
}

test_nic_is_plugged_in_and_handed_back()
{
	make_nic
	ip link set nic1 arp on
	ip link set nic0 down mtu 1400
	ip address add 10.1.0.2/24 dev nic1
	cat >lab.yaml <<-END
		hosts: a
		switches: {s: {net: 10.1.0.0/24, plug: nic0, hosts: {a: {address: 10.1.0.1}}}}
	END
	expect_exit 0 "$DCTEST" lab run lab.yaml -- ping -c1 -w10 10.1.0.2
	ip -j link show nic0 >link.json
	assert_json link.json '.[0] | .mtu == 1400 and (.flags | index("UP")) == null and .master == null'
}

run_cases
