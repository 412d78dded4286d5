#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# runs-on: host uml
#
# What "send" counts when a bridge drops, duplicates, alters, floods or holds back known frames.
# shellcheck source=selftests/throughput/common.sh
source "$(dirname "$0")/common.sh"

# tamper RULE...: applies to test frames that enter the bridge from p1.
tamper()
{
	in_dut nft -f - <<-END
		table netdev faults {
			chain ingress {
				type filter hook ingress device s1 priority 0
				$(printf 'udp dport 7 %s\n' "$@")
			}
		}
	END
}

send_10000()
{
	measure send --ports p1,p2 --count 10000 --rate 40kpps "$@"
}

test_duplicates_do_not_cancel_losses()
{
	make_switch 2
	tamper 'numgen inc mod 1000 == 500 drop' 'numgen inc mod 999 == 700 dup to s2'
	send_10000 --flows 7 --flow-stats flows.csv
	assert_json stdout '.results[] | ., .paths[] |
		[.tx_frames, .rx_frames, .lost, .duplicated, .corrupted, .loss_percent] ==
		[10000, 9990, 10, 10, 0, 0.1]'
	assert_eq "$(awk -F, 'NR > 1 { n++; tx += $5; lost += $7; twice += $8 }
		END { print n, tx, lost, twice }' flows.csv)" "7 10000 10 10" "sum of flows"
}

test_verify_finds_altered_payloads()
{
	make_switch 2
	tamper 'numgen inc mod 1000 == 500 @th,128,32 set 0xdeadbeef'
	send_10000 --size 128 --verify
	assert_json stdout '.results[] | [.rx_frames, .lost, .corrupted] == [10000, 0, 10]'
}

test_corruption_is_no_throughput()
{
	make_switch 2
	tamper '@th,128,32 set 0xdeadbeef'
	measure throughput --ports p1,p2 --size 128 --speed 10M --duration 100ms --verify
	assert_json stdout '.results[] | .throughput_fps == 0 and .limited_by == "dut"'
}

test_full_mesh_is_exact_and_unflooded()
{
	make_switch 4
	measure send --ports p1,p2,p3,p4 --mesh full --count 3000 --rate 10kpps --macs 16 --flows 100
	assert_json stdout '.results[] | .flows == 100 and .misdelivered == 0 and
		(.paths | length) == 12 and (.paths[] | .tx_frames == 1000 and .rx_frames == 1000)'
	assert_eq "$(bridge -n dut fdb show br br0 | grep -vc permanent)" 64 "addresses learned"
}

test_ports_that_only_receive_are_learned()
{
	make_switch 3
	measure send --ports p1 --to p2,p3 --count 2000 --rate 20kpps --macs 4
	assert_json stdout '.results[] | .rx_frames == 2000 and .misdelivered == 0'
}

test_floods_are_counted_apart()
{
	make_switch 3
	bridge -n dut link set dev s2 learning off
	measure send --ports p1 --to p2,p3 --count 2000 --rate 20kpps
	assert_json stdout '.results[] | [.rx_frames, .lost, .misdelivered] == [2000, 0, 1000]'
}

# Sent in a tenth of a second, the frames need 0.6 s to come out.
test_buffered_frames_are_not_lost()
{
	make_switch 2
	shape s2 2mbit 500k 2k
	measure send --ports p1,p2 --size 105,105 --count 1200 --rate 12kpps
	assert_json stdout '.results[] | .rx_frames == 1200 and .lost == 0 and
		.forwarding_fps < 2400 and (.sustained == false or .offered_fps < 2400)'
}

test_send_goes_on_into_a_black_hole()
{
	make_switch 2
	tamper drop
	measure send --ports p1,p2 --count 100 --rate 10kpps --no-check --drain 50ms
	assert_json stdout '.results[] | .lost == 100 and .latency_mean_ns == null'

	expect_exit 3 "$DCTEST" send --ports p1,p2 --count 100 --rate 10kpps --drain 50ms --json
	assert_json stdout '.results[].lost == 100'
	assert_match "$(<stderr)" "dead path.* p1 reached p2.*--no-check"
}

test_one_port_only_sends()
{
	make_cable a b
	measure send --ports a --count 500 --rate 10kpps
	assert_json stdout '.results[] | .tx_frames == 500 and .lost == null'
	assert_eq "$(</sys/class/net/a/statistics/tx_packets)" 500 "frames on the link"
}

run_cases
