#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# dctest and lldpad agree, whichever is willing. "dcb" shows what lldpad has told its NIC.
#
#   dctest  nic0 ------ nic1  lldpad, in the namespace "dut"
#
# runs-on: uml
# shellcheck source=selftests/lib.sh
source "$(dirname "$0")/../lib.sh"
# shellcheck source=selftests/nic/nic.bash
source "$(dirname "$0")/../nic/nic.bash"

# "selftests/packages test" unpacks it there, with a C library of its own.
root=$DCTEST_SOURCE/build/lldpad

# lldp PROGRAM ARGUMENT...
lldp()
{
	local libraries=$root/usr/lib/x86_64-linux-gnu

	in_dut "$libraries/ld-linux-x86-64.so.2" --library-path "$libraries" \
		"$root/usr/sbin/$1" "${@:2}"
}

far_end_is_up()
{
	[[ $(ip -n dut -br link show dev nic1) == *" UP "* ]]
}

start_lldpad()
{
	[[ -x $root/usr/sbin/lldpad ]] || skip "lldpad is missing"
	make_nic dcb=1
	ip netns add dut
	ip link set nic1 netns dut up
	wait_for links_are_up nic0
	wait_for far_end_is_up
	mount -n -t tmpfs state /dev/shm
	lldp lldpad -p -f "$PWD/lldpad.conf" &
	wait_for lldp lldptool set-lldp -i nic1 adminStatus=rxtx
}

set_tlv()
{
	lldp lldptool set-tlv -i nic1 -V "$@"
}

set_cee()
{
	lldp dcbtool sc nic1 "$@"
}

# nic_has TABLE CONDITION
nic_has()
{
	in_dut dcb -N -j "$1" show dev nic1 >nic.json && jq -e "$2" nic.json
}

nic_has_pfc()
{
	nic_has pfc "[.prio_pfc | indices(true)[]] == $1"
}

lldpad_sees()
{
	[[ $(lldp lldptool get-tlv -n -i nic1) == *"$1"* ]]
}

lldpad_is_alone()
{
	! lldpad_sees dctest
}

# negotiate OPTION...: the withdrawal is dropped, so that lldpad can be asked afterwards.
negotiate()
{
	in_dut nft "table netdev cable { chain arriving {
		type filter hook ingress device nic1 priority 0; @ll,272,16 0 drop; }; }"
	expect_exit 0 "$DCTEST" dcbx --ports nic0 --json "$@"
	assert_json stdout '.results | length == 1 and (.[0] |
		.outcome == "agreed" and .agree_ns > 0 and .mismatches == [])'
	grep agree_ns stdout
}

offer=(--role unwilling --pfc '3,5' --classes '0,0,0,1,0,1,0,2' --app 'fcoe:3,iscsi:5')

test_ieee_lldpad_is_willing()
{
	start_lldpad
	set_tlv PFC enableTx=yes willing=yes
	set_tlv ETS-CFG enableTx=yes willing=yes
	negotiate --dialect ieee "${offer[@]}" --bandwidth 30,70,strict
	wait_for nic_has_pfc '[3,5]'
	wait_for nic_has ets '.prio_tc == [0,0,0,1,0,1,0,2] and .tc_bw[:3] == [30,70,0] and
		.tc_tsa[:3] == ["ets","ets","strict"]'
	wait_for nic_has app '.ethtype_prio == [[35078,3]] and .port_prio == [[3260,5]]'
	assert_json stdout '.results[0] |
		.dialect == "ieee" and .pfc_willing and .pfc_priorities == [3,5] and
		.ets_willing and .ets_bandwidth_percent == [30,70,0,0,0,0,0,0]'
}

test_ieee_dctest_is_willing()
{
	local ets=('up2tc=0:0,1:0,2:1,3:0,4:1,5:0,6:0,7:2' 'tsa=0:ets,1:ets,2:strict')

	start_lldpad
	set_tlv PFC enableTx=yes willing=no enabled=2,4
	set_tlv ETS-CFG enableTx=yes willing=no "${ets[@]}" tcbw=45,55,0,0,0,0,0,0
	set_tlv ETS-REC enableTx=yes "${ets[@]}" tcbw=20,80,0,0,0,0,0,0
	set_tlv APP enableTx=yes app=4,4,3260
	negotiate --role willing
	wait_for lldpad_sees 'PFC enabled: 2 4'
	assert_json stdout '.results[0] |
		.dialect == "ieee" and (.pfc_willing | not) and .pfc_priorities == [2,4] and
		.local_pfc_priorities == [2,4] and .ets_bandwidth_percent[:2] == [45,55] and
		.local_ets_bandwidth_percent[:2] == [20,80] and
		.local_ets_classes == [0,0,1,0,1,0,0,2] and .local_applications == ["port/3260:4"]'

	# But for a withdrawal, lldpad would remember dctest for two minutes.
	in_dut nft flush ruleset
	"$DCTEST" dcbx --ports nic0 --role willing --duration 100ms >/dev/null || true
	wait_for lldpad_is_alone
}

cee_operates()
{
	local feature state

	for feature; do
		state=$(lldp dcbtool go nic1 "$feature")
		[[ $state =~ Oper\ Mode:[[:space:]]+true && $state =~ Errors:[[:space:]]+0x00 ]] ||
			return
	done
}

test_cee_lldpad_is_willing()
{
	start_lldpad
	set_cee dcb on
	set_tlv CEE-DCBX enableTx=yes
	set_cee pfc e:1 a:1 w:1
	set_cee pg e:1 a:1 w:1
	set_cee app:fcoe e:1 a:1 w:1
	negotiate --dialect cee "${offer[@]}" --bandwidth 30,60,10
	wait_for cee_operates pfc pg app:fcoe
	wait_for nic_has_pfc '[3,5]'
	wait_for nic_has ets '.prio_tc == [0,0,0,1,0,1,0,2] and .tc_bw[:3] == [30,60,10]'
	assert_json stdout '.results[0] |
		.dialect == "cee" and .pfc_willing and .ets_willing and .cee_errors == [] and
		.local_pfc_priorities == [3,5]'
}

test_cee_dctest_is_willing()
{
	start_lldpad
	set_cee dcb on
	set_tlv CEE-DCBX enableTx=yes
	set_cee pfc e:1 a:1 w:0 pfcup:00101000
	set_cee pg e:1 a:1 w:0 pgid:00101000 pgpct:25,75,0,0,0,0,0,0
	set_cee app:fcoe e:1 a:1 w:0 appcfg:10
	negotiate --dialect cee --role willing
	wait_for cee_operates pfc pg app:fcoe
	assert_json stdout '.results[0] |
		.dialect == "cee" and (.pfc_willing | not) and .local_pfc_priorities == [2,4] and
		.local_ets_classes == [0,0,1,0,1,0,0,0] and
		.local_ets_bandwidth_percent[:2] == [25,75] and
		(.local_applications | index("ethertype/0x8906:4"))'
}

run_cases
