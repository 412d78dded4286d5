#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# runs-on: host uml
#
# Bad input gets one line with cause and remedy, the right exit status, and leaves nothing behind.
# shellcheck source=selftests/throughput/common.sh
source "$(dirname "$0")/common.sh"

assert_clean()
{
	assert_json <(ip -d -j link) '.[].promiscuity == 0'
}

# refused STATUS CAUSE COMMAND OPTION...
refused()
{
	expect_exit "$1" "$DCTEST" "${@:3}" --engine "$engine"
	assert_match "$(grep '^dctest:' stderr)" "^[^"$'\n'"]*$2[^"$'\n'"]*; [^"$'\n'"]*$" message
}

# Refused before any frame is sent on the cable from a to b.
refused_at_once()
{
	refused "$@"
	assert_eq "$(wc -l <stderr)" 1 "lines on standard error"
	assert_eq "$(</sys/class/net/a/statistics/tx_packets)" 0 "frames sent"
	assert_clean
}

test_unknown_port()
{
	make_cable a b
	refused_at_once 2 nowhere throughput --ports a,nowhere
	expect_exit 2 "$DCTEST" ports nowhere
}

test_link_down()
{
	make_cable a b
	ip link set dev b down
	refused_at_once 3 "(down|carrier|link)" throughput --ports a,b
	expect_exit 0 "$DCTEST" ports --json
	assert_json stdout '[.results[] | [.name, .state, .driver]] | sort ==
		[["a", "no-carrier", "veth"], ["b", "down", "veth"]]'
}

test_size_beyond_the_mtu()
{
	make_cable a b
	refused_at_once 2 "MTU of 1500" throughput --ports a,b --size 64,1519
	measure send --ports a,b --size 1518 --count 1
}

# A bridge with no members has no speed.
test_percentage_without_a_speed()
{
	make_cable a b
	ip link add name slow type bridge
	ip link set slow up
	refused_at_once 2 "speed of slow is unknown" send --ports slow --rate 50%
}

test_missing_permission()
{
	make_cable a b
	expect_exit 3 setpriv --bounding-set=-all --inh-caps=-all \
		"$DCTEST" send --ports a,b --count 1 --engine "$engine"
	assert_match "$(<stderr)" "(root|CAP_NET)"
	assert_eq "$(wc -l <stderr)" 1 "lines on standard error"
}

is_sending()
{
	(($(</sys/class/net/a/statistics/tx_packets) > 20))
}

test_port_in_use()
{
	make_cable a b
	"$DCTEST" send --ports a,b --rate 200pps --engine "$engine" >first &
	wait_for is_sending
	refused 3 "in use" send --ports b,a --count 1
	kill -KILL $!
	wait $! || true
	assert_clean
	measure send --ports b,a --count 1
}

test_dead_path()
{
	make_switch 3
	bridge -n dut link set dev s2 isolated on
	bridge -n dut link set dev s3 isolated on
	refused 3 "dead path.* p2 reached p3 .2 of 6" throughput --ports p1,p2,p3 --mesh full \
		--drain 200ms
	assert_clean
}

test_default_route()
{
	make_cable a b
	ip address add 192.0.2.2/24 dev a
	ip route add default via 192.0.2.1
	refused_at_once 2 "default route" send --ports a,b --count 1

	ip link add link a name m type macvlan
	raise_quietly m
	refused 2 "default route" send --ports m --count 1
	ip netns add far
	ip netns exec far sysctl -q net.ipv6.conf.default.disable_ipv6=1
	ip link set dev m netns far up
	refused 2 "another namespace" send --ports far/m --count 1
	ip -n far link del dev m
	measure send --ports a,b --count 1 --force
}

test_options_that_do_not_fit()
{
	make_cable a b
	make_cable c d
	refused_at_once 2 pairs throughput --ports a,b,c
	refused_at_once 2 "one that receives" throughput --ports a
	refused_at_once 2 "partial mesh" throughput --ports a,b --mesh partial
	refused_at_once 2 "mesh partial" throughput --ports a --to b --mesh full
	refused_at_once 2 "frame size" send --ports a,b --size 63
	refused_at_once 2 "burst-gap" send --ports a,b --burst 8
	refused_at_once 2 "mean rate" send --ports a,b --poisson
	refused_at_once 2 resolution throughput --ports a,b --resolution 0
}

run_cases
