#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Multicast benchmarks against a Linux bridge's own settings, with each version of membership.
# shellcheck source=selftests/multicast/common.sh
source "$(dirname "$0")/common.sh"

export DCTEST_PORTS=p1,p2,p3

test_finds_hash_max()
{
	local own=0

	make_switch 3
	snoop "$1" mcast_hash_max 128
	[[ $1 != mld2 ]] || own=2
	expect_exit 0 "$DCTEST" multicast capacity "$version" --wait 800ms --json
	assert_json stdout ".results[] | .groups == 128 - $own and .overflow == \"floods all groups\"
		and .iterations[-1].leaked > 0"
}

# Also what tshark makes of the host's messages, and that no group is left behind.
test_finds_last_member_interval()
{
	local own=0 kinds

	make_switch 3
	snoop "$1" mcast_last_member_count 3 mcast_last_member_interval 10 \
		mcast_startup_query_interval 20 mcast_startup_query_count 1000
	[[ $1 != mld2 ]] || own=2
	in_dut tcpdump --immediate-mode -U -Z root -Q in -i s2 -w - 'igmp or ip6 proto 0' \
		>host.pcap 2>tcpdump.log &
	wait_for grep -q listening tcpdump.log

	expect_exit 0 "$DCTEST" multicast leave "$version" --groups 3 --rate 2kpps --json
	# The bridge's timers run late by up to a jiffy and an eighth, and by any stall of the host.
	assert_json stdout '.results[] | .rx_port == "p2" and .delay_ns > 285e6 - .clock_error_ns
		and .delay_ns < 550e6 + 3 * .clock_error_ns'
	wait_for groups_are "$own"
	kill $!
	wait $! || true

	# A line is the type of a message or of its records, the hop limit, and the checksum's status.
	tshark -r host.pcap -o ip.check_checksum:TRUE -T fields -E separator=' ' -E occurrence=f \
		-e igmp.type -e igmp.record_type -e icmpv6.mldr.mar.record_type -e ip.ttl -e ipv6.hlim \
		-e ip.checksum.status -e igmp.checksum.status -e icmpv6.checksum.status \
		-e ip.opt.ra -e ipv6.opt.router_alert -e _ws.expert -e _ws.malformed >decoded
	kinds=$(awk '{ $1 = $1; print }' decoded | sort -u | paste -sd ,)
	case $1 in
	igmp2) assert_eq "$kinds" '0x16 1 1 1 0,0x17 1 1 1 0' ;;
	igmp3) assert_eq "$kinds" '0x22 2 1 1 1 0,0x22 3 1 1 1 0,0x22 4 1 1 1 0' ;;
	mld2) assert_eq "$kinds" '2 1 1 0,3 1 1 0,4 1 1 0' ;;
	esac
}

run_cases igmp2 igmp3 mld2
