#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# "dctest dcbx" on cables, with another dctest or nobody at the far end.
# shellcheck source=selftests/lib.sh
source "$(dirname "$0")/../lib.sh"
# shellcheck source=selftests/dcbx/common.bash
source "$(dirname "$0")/common.bash"

tables=(--pfc '3,5' --classes '0,0,0,1,0,1,0,2' --bandwidth '30,70,strict' --app 'fcoe:3,iscsi:5')

has_sent()
{
	(($(<"/sys/class/net/$1/statistics/tx_packets") > 0))
}

# far_end OPTION...: on b, until the case ends.
far_end()
{
	"$DCTEST" dcbx --ports b --duration 100s --json "$@" >far &
	far=$!
	wait_for has_sent b
}

test_built_in_cable()
{
	expect_exit 0 "$DCTEST" dcbx
	assert_match "$(<stdout)" 'built-in cable.*PFC priorities +3 +3.*Outcome +agreed +agreed'
	expect_exit 0 "$DCTEST" dcbx --role willing --dialect cee --json
	assert_json stdout '[.results[] | [.dialect, .outcome, .pfc_willing, .local_pfc_priorities]] ==
		[["cee", "agreed", false, [3]], ["cee", "agreed", true, [3]]]'
}

has_withdrawn()
{
	tcpdump -vnr wire.pcap 2>&1 | grep 'TTL 0s' >/dev/null
}

# on_the_wire DIALECT CONDITION
on_the_wire()
{
	make_cable a b
	tcpdump -Z root -U --immediate-mode -i a -w wire.pcap 2>listening &
	wait_for grep -q listening listening
	far_end --role unwilling --dialect "$1" "${tables[@]}"
	expect_exit 0 "$DCTEST" dcbx --ports a --role willing --json --expect 'outcome == agreed'
	assert_json stdout ".results[0] | .dialect == \"$1\" and .local_pfc_priorities == [3,5] and
		.local_ets_bandwidth_percent == [30,70,0,0,0,0,0,0] and
		.local_applications == [\"ethertype/0x8906:3\", \"port/3260:5\"] and $2"

	wait_for has_withdrawn
	assert_eq "$(tshark -r wire.pcap -Y '_ws.malformed or _ws.expert or not lldp')" ''
	same_as_tshark wire.pcap
	assert_json decoded '[.results[] | [.outcome, .presence]] | sort ==
		[["agreed", "present"], ["agreed", "withdrawn"]]'
}

test_ieee_on_the_wire()
{
	on_the_wire ieee '.local_ets_classes == [0,0,0,1,0,1,0,2]'
}

test_a_willing_end_follows_into_cee()
{
	on_the_wire cee '.local_ets_classes == [0,0,0,1,0,1,0,15]'
}

test_two_unwilling_ends()
{
	make_cable a b
	far_end --role unwilling --dialect cee --pfc 4
	expect_exit 1 "$DCTEST" dcbx --ports a --role unwilling --dialect cee --json
	assert_json stdout '.results[0] | .outcome == "mismatch" and .agree_ns == null and
		.cee_errors == ["PFC"] and (.mismatches[0] | test("has 4 and dctest has 3"))'
}

test_listening_sends_nothing_and_works_on_any_port()
{
	local listener

	make_cable a b
	ip route add default dev a
	expect_exit 2 "$DCTEST" dcbx --ports a --role willing
	"$DCTEST" dcbx --ports a --json >heard &
	listener=$!
	wait_for grep -q '^0x.1..$' /sys/class/net/a/flags
	far_end --role unwilling "${tables[@]}"
	wait "$listener"
	assert_json heard '.results[0] | .outcome == "heard" and .pfc_priorities == [3,5] and
		.system_name == "dctest" and .local_pfc_priorities == null'
	assert_eq "$(</sys/class/net/a/statistics/tx_packets)" 0
}

test_ctrl_c_withdraws()
{
	make_cable a b
	tcpdump -Z root -U --immediate-mode -i a -w wire.pcap 2>listening &
	wait_for grep -q listening listening
	far_end --role willing
	kill -TERM "$far"
	wait_for has_withdrawn
}

test_a_silent_peer()
{
	make_cable a b
	expect_exit 3 "$DCTEST" dcbx --ports a --timeout 50ms
	assert_match "$(<stderr)" 'a: sent nothing, and awaited an LLDP frame for 50 ms'
	expect_exit 3 "$DCTEST" dcbx --ports a --timeout 300ms --role willing --dialect cee
	assert_match "$(<stderr)" "a: sent . LLDP frames? with CEE DCBX, and awaited the peer's"
}

refused()
{
	expect_exit 2 "$DCTEST" dcbx "${@:2}"
	assert_match "$(<stderr)" "$1"
}

test_bad_options()
{
	make_cable a b
	refused 'add --role' --ports a --pfc 3
	refused 'pfc.*7' --pfc 8
	refused 'eight --classes' --classes 0,1 --bandwidth 50,50
	refused 'class 1 has no' --classes 0,0,0,1,0,0,0,0 --bandwidth 100
	refused 'totals 90%' --classes 0,0,0,1,0,0,0,0 --bandwidth 50%,40%
	refused 'no protocol' --app nfs:3
	refused 'PROTOCOL:PRIORITY' --app fcoe
	refused 'DSCP' --dialect cee --app dscp/26:3
	refused 'at most 64' --app "$(seq -s , -f 'tcp/%g:1' 65)"
	refused 'does not go with --read' --read some.pcap --role willing
	refused 'does not go with --read' --read some.pcap --ports a
	refused 'named ports' --expect 'outcome == agreed'
	expect_exit 0 "$DCTEST" dcbx --dialect cee --app "$(seq -s , -f 'tcp/%g:1' 64)"
}

run_cases
