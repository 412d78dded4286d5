#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# --read beside tshark, on others' captures and on dctest's own frames, and on broken ones.
# shellcheck source=selftests/lib.sh
source "$(dirname "$0")/../lib.sh"
# shellcheck source=selftests/fcoe/frames.bash
source "$(dirname "$suite")/frames.bash"

captures=$DCTEST_SOURCE/../shared/data/captures/wireshark-wiki
enode=020000000001
to_fcfs="011018010002 $enode 8914"

# Pairs of our key and tshark's field.
fields=(frame:frame.number vlan:vlan.id source_mac:eth.src destination_mac:eth.dst
	fip_flags:fip.flags fip_priority:fip.pri fip_mac:fip.mac fip_name:fip.name
	max_size_bytes:fip.fcoe_size fip_vlans:fip.vlan s_id:fc.s_id d_id:fc.d_id r_ctl:fc.r_ctl
	fc_type:fc.type f_ctl:fc.f_ctl seq_id:fc.seq_id seq_cnt:fc.seq_cnt ox_id:fc.ox_id
	rx_id:fc.rx_id sof:fcoe.sof eof:fcoe.eof crc:fcoe.crc crc_good:fcoe.crc.status)

# agrees FILE COUNT [KEY:FIELD...]: the result in stdout has COUNT frames, with tshark's values.
agrees()
{
	local pair pairs=("${fields[@]}" "${@:3}") options=()

	for pair in "${pairs[@]}"; do
		options+=(-e "${pair#*:}")
	done
	tshark -r "$1" -Y 'fip || fcoe' -T json "${options[@]}" -e _ws.malformed >tshark.json
	# shellcheck disable=SC2016
	jq --slurpfile theirs tshark.json --args '
		def hex: explode | reduce .[] as $c (0; . * 16 + $c - (if $c > 57 then 87 else 48 end));
		def plain: if type == "array" then .[0] | plain
			elif type == "boolean" then (if . then 1 else 0 end)
			elif type != "string" then .
			elif test("^0x|^..\\...\\...$") then ltrimstr("0x") | gsub("\\."; "") | hex
			elif test("^[0-9]+$") then tonumber
			else .[:23] end;
		[[.results, $theirs[0]] | transpose[] as [$ours, $frame] | $ARGS.positional[] |
			split(":") as [$key, $field] |
			{frame: $ours.frame, $key, ours: ($ours[$key] | plain),
			 theirs: ($frame._source.layers[$field] | plain)} |
			# For a frame that is cut short, tshark makes up a CRC of 0.
			select(($ours.cut_short and ($key | startswith("crc"))) | not) |
			select($key == "period_ns" and .ours != null).ours /= 1e6 |
			select(.ours != .theirs)]' "${pairs[@]}" <stdout >differences
	assert_json differences '. == []'
	assert_json stdout ".results | length == $2"
}

test_others_captures()
{
	[[ -d $captures ]] || skip "no captures in $captures"
	expect_exit 0 "$DCTEST" fcoe --read "$captures/fcoe-t11.cap" --json --expect 'good_crcs == 69'
	expect_exit 3 "$DCTEST" fcoe --read "$captures/fcoe-t11-short.cap" --json
	assert_json stdout '.summary | .good_crcs == 6 and .cut_frames == 14'

	# The FIP in there follows a draft, with a shorter fabric descriptor.
	mergecap -a -F pcap -w all.pcap "$captures"/f{coe-*,ip-adv}.cap
	expect_exit 1 "$DCTEST" fcoe --read all.pcap --json
	agrees all.pcap 187
	assert_json stdout '.summary | .good_crcs == 114 and .bad_crcs == 0 and .malformed_frames == 5'
}

# A stall may leave the timers in doubt, but changes the form of no frame.
talk_until_cleared()
{
	"$DCTEST" fcoe --role both --ports a,b --engine packet --period 100ms --max-logins 3 \
		--fdisc 3 --capacity --steps expiry >/dev/null || true
	"$DCTEST" fcoe --read frames.pcap &>so-far || true
	grep -q 'clear virtual links' so-far
}

test_own_frames()
{
	make_cable a b
	ip link set dev a mtu 2158
	ip link set dev b mtu 2158
	tcpdump -Z root -i a --immediate-mode -U -w frames.pcap 2>tcpdump.log &
	wait_for grep -qs listening tcpdump.log
	wait_for 60 talk_until_cleared
	kill -INT $!
	wait
	"$DCTEST" send --protocol fcoe --vlan 5 --size 88+1000+2180 --flows 7 --count 21 --rate 1kpps \
		--write data.pcap >/dev/null
	mergecap -a -F pcap -w all.pcap frames.pcap data.pcap

	expect_exit 0 "$DCTEST" fcoe --read all.pcap --json
	agrees all.pcap "$(jq '.summary.fip_frames + 21' stdout)" fc_map:fip.fab.map \
		fabric_name:fip.fab.name period_ns:fip.fka
	assert_json tshark.json 'all(.[]._source.layers; has("_ws.malformed") | not)'
	assert_json stdout '.summary.good_crcs == 21 and
		([.results[] | select(.protocol == "FCoE").ox_id] | unique == [range(7)])'
	assert_json stdout '["VLAN request", "VLAN notification", "solicitation", "advertisement",
		"FLOGI", "FLOGI accept", "FDISC", "FDISC reject", "LOGO", "LOGO accept", "keep-alive",
		"clear virtual links"] - [.results[].message] == []'
}

test_names_what_is_malformed()
{
	local fc frames=() problems=() frame problem

	fc="04010002 00010001 ff380000 00000000 0001ffff 00000000 11223344"
	while IFS='|' read -r frame problem; do
		frames+=("$frame")
		problems+=("$problem")
	done <<-EOF
		$to_fcfs 1000 0004 0001 0002|header is cut short
		$to_fcfs 2000 0004 0001 0002 0000 0202 $enode|version is 2
		$to_fcfs 1000 0004 0001 0003 0000 0202 $enode|lists 12 bytes of descriptors and has 8
		$to_fcfs 1000 0004 0001 0002 0000 0200 $enode|descriptor 2 claims 0 bytes
		$to_fcfs 1000 0004 0001 0002 0000 0203 $enode|claims 12 bytes, with 8 left
		$to_fcfs 1000 0004 0001 0001 0000 0201 0000|MAC descriptor has 1 words
		$to_fcfs 1000 0004 0001 0004 0000 0202 $enode 0202 $enode|second MAC
		$to_fcfs 1000 0004 0001 0003 0000 0202 $enode 7f010000|critical descriptor 127
		$to_fcfs 1000 0004 0001 0003 0000 0202 $enode 80010000|^$
		$to_fcfs 1000 0001 0001 0002 0000 0202 $enode|no name descriptor
		$to_fcfs 1000 0002 0001 0002 0000 0202 $enode|no link service
		$to_fcfs 1000 0002 0001 0008 0000 07080000 22fffffe 00000000 01 $(zeros 15) 04000000|too short
		$to_fcfs 1000 0002 0001 0008 0000 07080000 23fffffe 00000000 01 $(zeros 15) 04000000|R_CTL is 0x23
		$(fcoe_frame $enode $enode "$fc")|^$
		$(fcoe_frame $enode $enode "$fc") $(crc "$(fcoe_frame $enode $enode "$fc")")|^$
		$(fcoe_frame $enode $enode "$fc" | sed s/11223344/11223345/)|CRC is wrong
		$(fcoe_frame $enode $enode "$fc 55")|whole number of words
		$enode $enode 8906 $(zeros 20)|too short
	EOF
	write_pcap broken.pcap "${frames[@]}"
	expect_exit 1 "$DCTEST" fcoe --read broken.pcap --json
	# shellcheck disable=SC2016
	assert_json stdout '[.results, $problems] | transpose[] as [$row, $wanted] |
		$row.problem // "" | test($wanted)' --argjson problems \
		"$(jq -n '$ARGS.positional' --args "${problems[@]}")"
}

test_refuses_other_files()
{
	echo text >text.pcap
	expect_exit 2 "$DCTEST" fcoe --read text.pcap
	write_pcap arp.pcap "ffffffffffff $enode 0806 $(zeros 46)"
	expect_exit 3 "$DCTEST" fcoe --read arp.pcap
	assert_match "$(<stderr)" 'holds no FIP or FCoE frame'
}

run_cases
