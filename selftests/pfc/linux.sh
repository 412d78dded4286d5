#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# runs-on: uml
# Linux's own ets and red, on a bridge port that is shaped to 20 Mbit/s.
# shellcheck source=selftests/lib.sh
source "$(dirname "$0")/../lib.sh"

# Both queue only under a shaper.
make_egress()
{
	make_switch 3
	tc -n dut qdisc add dev s3 root handle 1: tbf rate 20mbit burst 4k limit 1m overhead 24
	tc -n dut qdisc add dev s3 parent 1:1 handle 2: "$@"
}

# band NUMBER PROTOCOL MATCH...: veth clears a frame's priority, so filters choose the band.
band()
{
	tc -n dut qdisc add dev s3 parent "2:$1" pfifo limit 300
	tc -n dut filter add dev s3 parent 2: protocol "$2" flower "${@:3}" classid "2:$1"
}

# A stall of the guest idles the shaper, which leaves reuse in doubt but changes no share.
qos()
{
	"$DCTEST" qos --ports p1,p2,p3 --speed 20M --size 256 --duration 600ms --json "$@" >stdout ||
		(($? == 3))
}

shares()
{
	assert_json stdout "[.results[] | select(.scenario == \"$1\") | .share_percent] | [., $2] |
		transpose[] | (.[0] - .[1] | fabs) <= 2"
}

test_ets_weights_by_dscp()
{
	make_egress ets bands 3 quanta 500 1500 3000
	band 1 ip ip_tos $((10 << 2))/0xfc
	band 2 ip ip_tos $((18 << 2))/0xfc
	band 3 ip ip_tos $((26 << 2))/0xfc
	qos --ets 1:10,2:30,3:60 --dscp-map 1:10,2:18,3:26
	shares 'all busy' '[10, 30, 60]'
	shares 'priority 3 idle' '[25, 75]'
	jq -c '[.results[].share_percent]' stdout
}

test_ets_weights_by_priority()
{
	make_egress ets bands 2 quanta 600 1400
	band 1 802.1q vlan_prio 1
	band 2 802.1q vlan_prio 5
	qos --ets 1:30,5:70 --vlan 10
	shares 'all busy' '[30, 70]'
}

test_red_marks()
{
	make_egress red limit 400000 min 30000 max 90000 avpkt 1000 burst 55 probability 0.5 \
		bandwidth 20mbit ecn
	expect_exit 0 "$DCTEST" ecn --ports p1,p2,p3 --speed 20M --load 20,180 --duration 700ms --json
	assert_json stdout '.results | .[0].marked_frames == 0 and .[1].marked_percent > 20'
	# red also counts those that it marks and then has no room for.
	assert_eq "$(jq '[.results[] | .marked_frames + .lost] | add' stdout)" \
		"$(tc -n dut -s -j qdisc show dev s3 | jq '.[] | select(.kind == "red") | .marked')"
	jq -c '.summary, [.results[].marked_percent]' stdout
}

test_bridge_is_not_lossless()
{
	make_egress pfifo limit 20
	expect_exit 1 "$DCTEST" pfc lossless --ports p1,p2,p3 --speed 20M --duration 300ms
	assert_match "$(<stdout)" 'never pauses its senders'
}

run_cases
