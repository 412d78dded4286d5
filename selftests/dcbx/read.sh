#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# "dctest dcbx --read", on other people's captures and on frames written out here.
# shellcheck source=selftests/lib.sh
source "$(dirname "$0")/../lib.sh"
# shellcheck source=selftests/dcbx/common.bash
source "$(dirname "$0")/common.bash"

pfc_245=fe060080c20b0434
iscsi_4=fe080080c20c00840cbc

# decodes STATUS FRAME...
decodes()
{
	write_capture frames.pcap "${@:2}"
	expect_exit "$1" "$DCTEST" dcbx --read frames.pcap --json
}

says()
{
	# shellcheck disable=SC2016
	assert_json stdout 'any(.checks[]; .reason | test($text))' --arg text "$1"
}

test_captures_decode_as_in_tshark()
{
	local folder=$DCTEST_SOURCE/../shared/data/captures

	[[ -d $folder ]] || skip "there are no sample captures"
	# tshark is slow to start, so files that have no peer in common go together.
	mergecap -a -F pcap -w most.pcap "$folder"/tcpdump/{dcb_ets,LLDP_and_CDP}.pcap \
		"$folder"/wireshark-wiki/lldp.{minimal,detailed}.pcap
	same_as_tshark most.pcap
	assert_json expected 'length == 6'
	same_as_tshark "$folder/tcpdump/dcb_pfc.pcap"
}

test_known_tlvs()
{
	decodes 0 "$(from 1) $pfc_245 $iscsi_4 0000"
	assert_json stdout '.results | length == 1 and (.[0] | .outcome == "heard" and
		.pfc_willing == false and .pfc_max_classes == 4 and .pfc_priorities == [2,4,5] and
		.applications == ["port/3260:4"] and .ets_classes == null and .agree_ns == null)'
	expect_exit 0 "$DCTEST" dcbx --read frames.pcap --expect 'pfc_priorities == 2,4,5'
	expect_exit 1 "$DCTEST" dcbx --read frames.pcap --expect 'pfc_willing == true'
	expect_exit 3 "$DCTEST" dcbx --read frames.pcap --expect 'ets_willing == true'
}

test_agreement_is_timed_and_outlasts_a_withdrawal()
{
	local blank=fe060080c20b8800

	decodes 0 "$(from 1) $pfc_245" "$(from 2) $blank" "$(from 1) $pfc_245" \
		"$(from 2) fe060080c20b8834" "$(from 1 0)" "$(from 2) $blank"
	assert_json stdout '[.results[] | [.outcome, .agree_ns, .presence, .changes]] ==
		[["agreed", 2e9, "withdrawn", 0], ["agreed", 2e9, "present", 2]]'
}

test_mismatches_are_named()
{
	local ets=fe190080c209 recommended=fe190080c20a00
	local halves='00010000 3232000000000000 0202000000000000'
	local cee='fe18001b2102 020a0000 00000001'

	decodes 1 "$(from 1) $pfc_245" "$(from 2) fe060080c20b8808"
	says 'PFC priorities: .*:01 has 2,4,5 and .*:02 has 3, and the willing end has not'
	decodes 3 "$(from 1) fe060080c20b8834" "$(from 2) fe060080c20b8808"
	says 'both are willing'
	decodes 1 "$(from 1) $pfc_245 $iscsi_4" "$(from 2) fe080080c20c00a40cbc"
	says 'advertises no PFC'
	says 'application port/3260: .* has priority 4 and .* has 5'
	decodes 1 "$(from 1) $recommended $halves" "$(from 2) $ets 80 ${halves/3232/1e46}"
	says 'ETS bandwidths: .* is willing, but has 30,70,.* recommends 50,50,'
	decodes 0 "$(from 1) $ets 00 $halves" "$(from 2) $ets 00 ${halves/3232/1e46}"
	assert_json stdout '.results[].remarks[0] | test("ETS bandwidths")'
	decodes 1 "$(from 1) $pfc_245" "$(from 2) $cee 00000000 0606 00008000 3408"
	says 'speaks IEEE and .* speaks CEE'
	decodes 3 "$(from 1) $cee 00000001 0606 00008000 3408" \
		"$(from 2) $cee 00000000 0606 0000c000 0008"
	says 'has sent CEE sequence 1, and .*:02 acknowledges 0'
	decodes 1 "$(from 1) $cee 00000001 0606 00008000 3408" \
		"$(from 2) $cee 00000001 0606 0000e000 0008"
	says 'PFC: .*:02 sets the error flag'
}

test_bad_tlvs_are_named()
{
	decodes 1 "$(from 1) fe060080c20b04" "$(from 2) fe050080c20b04" \
		"$(from 3) $pfc_245 $pfc_245" "$(from 4) fe070080c20c00840c" '05 04020531' \
		"$(from 6) fe190080c20900 00000000 3231000000000000 0202000000000000" \
		"$(from 7) fe0c001b2102 0606 00008000 3408" "$(from 8) fe08001b2102 020a0000" \
		"$(from 9) fe020080" "$(from 10) 06020078 $pfc_245" "$(from 11) fe"
	says ':01: a TLV of type 127 is truncated to 5 of its 6 bytes'
	says ':02: the PFC TLV has 5 bytes, and needs 6'
	says ':03: the PFC TLV is repeated'
	says ':04: the application TLV ends within an entry'
	says ':05: a TLV of type 2 is where the chassis ID belongs'
	says ':06: .* total 99%'
	says ':07: the CEE control TLV is missing'
	says ':08: a CEE TLV of type 1 is truncated'
	says ":09: an organization's TLV has 2 bytes"
	says ':0a: the TTL TLV is repeated'
	says ':0b: a TLV is truncated in its header'
	assert_json stdout '.summary.faulty_frames == 11'
}

test_a_peers_text_is_escaped()
{
	decodes 0 "$(from 1) 0a0a 1b5b324a 00 0a c29b ff 41"
	assert_json stdout '.results[0] | .outcome == "no-dcbx" and
		.system_name == "\\x1b[2J\\x00\\x0a\\xc2\\x9b\\xffA"'
	expect_exit 0 "$DCTEST" dcbx --read frames.pcap
	assert_match "$(<stdout)" 'System name +\\x1b\[2J'
	assert_eq "$(cat stdout stderr | LC_ALL=C tr -d '[:print:]\n')" ''
}

test_bad_files()
{
	write_capture whole.pcap "$(from 1) $pfc_245"
	editcap -s 30 whole.pcap cut.pcap
	expect_exit 3 "$DCTEST" dcbx --read cut.pcap
	assert_match "$(<stdout)" 'cut 1 of its LLDP frames short'
	head -c -8 whole.pcap >torn.pcap
	expect_exit 2 "$DCTEST" dcbx --read torn.pcap
	expect_exit 2 "$DCTEST" dcbx --read missing.pcap
	"$DCTEST" send --count 1 --write other.pcap
	expect_exit 3 "$DCTEST" dcbx --read other.pcap
	assert_match "$(<stderr)" 'no LLDP frames'
}

run_cases
