#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# runs-on: 6.12
# Linux's own initiator, and fipvlan, against the forwarder.
# shellcheck source=selftests/lib.sh
source "$(dirname "$0")/../lib.sh"
# shellcheck source=selftests/fcoe/frames.bash
source "$(dirname "$suite")/frames.bash"

fipvlan=$DCTEST_SOURCE/build/fcoe-utils/usr/sbin/fipvlan

# The initiator knows only the links of the first namespace.
outside()
{
	nsenter --target 1 --net --mount "$@"
}

take_down()
{
	outside sh -c 'echo san.200 >/sys/bus/fcoe/ctlr_destroy' 2>/dev/null || true
	outside ip link del san
}

host_has()
{
	[[ $(outside sh -c "cat /sys/class/fc_host/host*/$1") == "$2" ]]
}

discovers_vlan()
{
	outside "$fipvlan" san | grep -E '^san +\| 200 '
}

test_initiator_logs_in_and_out()
{
	modprobe -a fcoe 8021q
	ip link add fabric mtu 2500 up type veth peer name san mtu 2500 netns 1
	trap take_down EXIT
	outside ip link set san up
	forwarder fabric --vlan 200 --period 2s --logouts 1 --duration 120s

	# fipvlan polls its standard input if the link comes up while it runs.
	wait_for outside grep -q up /sys/class/net/san/operstate
	wait_for discovers_vlan
	outside ip link add link san name san.200 up type vlan id 200
	outside sh -c 'echo san.200 >/sys/bus/fcoe/ctlr_create'
	outside sh -c 'echo 1 | tee /sys/bus/fcoe/devices/ctlr_*/enabled'
	wait_for 60 host_has port_id 0x010001
	host_has port_state Online
	host_has port_type 'NPort (fabric via point-to-point)'
	outside sh -c 'cat /sys/class/fc_host/host*/port_name' >port_name
	# Only now, as it also sends a keep-alive before it logs in.
	capture fabric 1 'vlan and ether proto 0x8914 and ether[16:4] = 0x00030001'
	wait $!
	outside sh -c 'echo san.200 >/sys/bus/fcoe/ctlr_destroy'

	wait "$forwarder" || fail "$(<forwarder.txt)"
	assert_json forwarder.json "[.results[] | .fcid == \"0x010001\" and .keep_alives > 0 and
		.ended_by == \"logout\" and (.symbolic_name | test(\"over san.200\")) and
		\"0x\" + (.wwpn | gsub(\":\"; \"\")) == \"$(<port_name)\"] == [true]"
}

run_cases
