#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# shellcheck source=selftests/lab/common.bash
source "$(dirname "$0")/common.bash"

up_with_two_hosts()
{
	up "$@" <<-END
		hosts: a,b
		switches: {s: {net: 10.1.0.0/24, hosts: {a: {address: 10.1.0.1}, b: {address: 10.1.0.2}}}}
	END
}

test_start_commands()
{
	up <<-END
		hosts:
		  a: {start: ["echo one >log", "ping -c1 b && echo two >>log", "sleep 60 &"]}
		  b:
		switches: {s: {hosts: "a,b", start: "touch started"}}
	END
	on 0 a cat log
	assert_eq "$(xargs <stdout)" "one two"
	wait_for "$DCTEST" lab exec a -- pgrep -x sleep
	on 0 s test -e started

	echo 'hosts: {a: {start: "echo no luck; false"}}' >bad.yaml
	expect_exit 3 "$DCTEST" lab run bad.yaml -- true
	assert_match "$(<stderr)" 'starting a failed: no luck'
}

test_stated_addresses_and_routes()
{
	up <<-END
		hosts:
		  a: {routes: {default: 10.1.0.9}}
		  b: {routes: {10.1.0.0/24: 10.2.0.9}}
		switches:
		  left: {net: [10.1.0.0/24, "fd00:1::/64"], hosts: {a: {address: [10.1.0.77, "fd00:1::77"]}}}
		  right: {net: 10.2.0.0/24, hosts: {b: {address: 10.2.0.88}}}
		routers:
		  first: {left: routed}
		  second: {left: {address: 10.1.0.9}, right: {address: 10.2.0.9}}
	END
	on 0 a ip -br address show dev eth0
	assert_match "$(<stdout)" ' 10\.1\.0\.77/24 .*fd00:1::77/64'
	on 0 a ip route show default
	assert_match "$(<stdout)" '^default via 10\.1\.0\.9 '
	on 0 b ip route show 10.1.0.0/24
	assert_match "$(<stdout)" ' via 10\.2\.0\.9 '
	on 0 a ping -c1 10.2.0.88
}

test_joined_switches_are_one_network()
{
	up <<-END
		hosts: a,b
		switches: {left: {hosts: a}, middle: {}, right: {net: 10.7.0.0/24, hosts: b}}
		cables: [[left, middle], [middle, right]]
	END
	on 0 a ping -c1 -t1 b
	assert_match "$(<stdout)" '\(10\.7\.0\.'
	on 0 middle ip link set dev right down
	on 1 a ping -c1 -W0.2 b

	printf 'switches: {s: {}, t: {}}\ncables: [[s, t], [t, s]]\n' >loop.yaml
	expect_exit 2 "$DCTEST" lab run loop.yaml -- true
	assert_match "$(<stderr)" 'a loop'
}

test_nat_translates()
{
	up <<-END
		hosts: a,b
		switches:
		  inside: {net: 10.1.0.0/24, hosts: {a: {address: 10.1.0.5}}}
		  outside: {net: 10.2.0.0/24, hosts: b}
		routers:
		  gw: {inside: nat, outside: {address: 10.2.0.9}}
	END
	on 0 b nft 'add table ip t; add chain ip t c { type filter hook input priority 0; };
		add rule ip t c ip saddr 10.2.0.9 icmp type echo-request counter'
	on 0 a ping -c1 b
	on 0 b nft list chain ip t c
	assert_match "$(<stdout)" 'counter packets 1 ' "requests from the router's address"
	on 0 b ip route replace 10.1.0.0/24 via 10.2.0.9
	on 1 b ping -c1 -W0.2 10.1.0.5
}

test_two_labs_at_once()
{
	up_with_two_hosts test
	up_with_two_hosts other
	expect_exit 2 "$DCTEST" lab up test.yaml
	expect_exit 2 "$DCTEST" lab exec a -- true
	expect_exit 2 "$DCTEST" serve --netns a --duration 1s
	assert_match "$(<stderr)" '2 labs have a'
	on 0 b ip link set dev eth0 down
	expect_exit 0 "$DCTEST" lab exec --lab other a -- ping -c1 b
	expect_exit 0 "$DCTEST" lab down other
	on 0 a true
}

test_two_runs_of_one_file()
{
	local first

	printf 'hosts: a,b\ncables: [[a, b]]\n' >lab.yaml
	mkfifo gate
	"$DCTEST" lab run lab.yaml -- sh -c 'echo ready; read -r _; ping -c1 b' <>gate >log &
	first=$!
	wait_for grep -q ready log
	expect_exit 0 "$DCTEST" lab run lab.yaml -- ping -c1 b
	echo >gate
	wait "$first"
}

# Hosts and their interfaces, addresses and routes.
describe()
{
	on 0 all sh -c 'ls /sys/class/net; ip -4 -br address | sed "s/@[^ ]*//" | xargs; ip route'
	sort stdout
}

test_failed_apply_changes_nothing()
{
	local before

	up_with_two_hosts
	on 0 b touch kept
	before=$(describe)

	echo 'hosts: {a: {start: "true"}}' >refused.yaml
	expect_exit 2 "$DCTEST" lab apply refused.yaml --name test
	# This one fails only after the lab has been rewired.
	printf 'hosts: {a: {}, c: {start: "false"}}\ncables: [[a, c]]\n' >late.yaml
	expect_exit 3 "$DCTEST" lab apply late.yaml --name test

	assert_eq "$(describe)" "$before"
	on 0 a ping -c1 b
	on 0 b test -e kept
}

test_apply_gives_a_running_router_cores()
{
	up <<<'{hosts: a, routers: {gw: {a: routed}}}'
	echo '{hosts: a, routers: {gw: {a: routed, cores: [0]}}}' >next.yaml
	expect_exit 0 "$DCTEST" lab apply next.yaml --name test
	on 0 gw cat /sys/class/net/eth0/queues/rx-0/rps_cpus
	assert_match "$(<stdout)" '^[0,]*1$'
	on 1 gw test -w /sys/class/net/eth0/mtu
}

test_http_between_hosts()
{
	up_with_two_hosts
	"$DCTEST" serve 10.1.0.2:8080 --netns b --threads 1 --duration 60s &>log &
	wait_for grep -q http:// log
	expect_exit 0 "$DCTEST" http http://10.1.0.2:8080/ --netns a --count 20 --json
	assert_json stdout '.results[0] | .requests == 20 and .errors == 0'
	expect_exit 2 "$DCTEST" http http://10.1.0.2:8080/ --netns c --count 1
	assert_match "$(<stderr)" 'no such lab host'
}

test_goodput_between_hosts()
{
	up <<-END
		hosts: a,b
		cables: [{ends: [a, b], speed: 50Mbps}]
	END
	expect_exit 0 "$DCTEST" goodput --netns a --far-netns b --transfer download \
		--warm-up 100ms --duration 1s --json
	assert_json stdout '.results[0].goodput_bps > 0'
	on 0 b cat /sys/class/net/eth0/statistics/tx_bytes
	(($(<stdout) > 10000)) || fail "the cable carried $(<stdout) bytes"
}

run_cases
