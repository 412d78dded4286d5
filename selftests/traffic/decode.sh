#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# runs-on: host
#
# tshark, as an independent decoder, reads what "send" puts on a link.
# shellcheck source=selftests/lib.sh
source "$(dirname "$0")/../lib.sh"

# After 10 learning frames, each size has 4 that try the path and the 200 asked for.
test_frames_are_well_formed()
{
	local fields=(frame.len ip.src ip.dst ip.checksum.status udp.checksum.status udp.length
		_ws.malformed)

	make_cable a b
	dumpcap -i b -f 'src host 198.18.1.2' -c 418 -a duration:30 -w frames.pcap 2>log &
	wait_for grep -q '^File:' log
	expect_exit 0 "$DCTEST" send --ports a,b --size 64,1517 --count 200 --rate 2kpps \
		--flows 50 --macs 10 --engine packet
	wait $!

	tshark -r frames.pcap -o ip.check_checksum:TRUE -o udp.check_checksum:TRUE -T fields \
		-E separator=/s "${fields[@]/#/-e}" -e udp.srcport -e eth.src >decoded
	assert_eq "$(cut -d ' ' -f 1-7 decoded | uniq -c | xargs)" \
		"214 60 198.18.1.2 198.19.1.2 1 1 26 204 1513 198.18.1.2 198.19.1.2 1 1 1479"
	assert_eq "$(cut -d ' ' -f 8 decoded | sort -u | wc -l)" 50 "source ports"
	assert_eq "$(cut -d ' ' -f 9 decoded | sort -u | wc -l)" 10 "source MACs"
}

run_cases
