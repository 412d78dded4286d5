#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Plans with labs, other hosts, real tools and monitors.
# shellcheck disable=SC2016
# shellcheck source=selftests/lib.sh
source "$(dirname "$0")/../lib.sh"
# shellcheck source=selftests/plan/common.bash
source "$DCTEST_SOURCE/selftests/plan/common.bash"

test_ping_and_iperf3_cross_a_lab()
{
	mkdir plans
	cat >plans/lab.yaml <<-'END'
		hosts: [a, b]
		switches: {s: {hosts: [a, b], mtu: $mtu}}
	END
	cat >plans/plan.yaml <<-'END'
		lab: lab.yaml
		vary: {mtu: 9000}
		probes:
		  udp: {run: iperf3, node: a, server: b, protocol: udp, rate: 400kbps, duration: 1s, size: 1000,
		        metrics: [bytes, lost_percent]}
		  tcp: {run: iperf3, node: a, server: b, rate: 10Mbps, duration: 1s, schedule: {with: udp}}
		  near: {run: ping, node: a, target: b, count: 3, interval: 10ms, schedule: {with: udp}}
		  dead: {run: ping, node: a, target: 10.0.0.99, count: 1, schedule: {with: udp}}
		  link: {node: b, command: cat /sys/class/net/eth0/mtu}
		monitors:
		  in: {run: interface, node: b, name: eth0, every: 100ms}
	END
	expect_exit 0 "$DCTEST" run plans/plan.yaml --json
	jq '[.results[] | {key: "\(.probe).\(.metric)", value: .mean}] | from_entries' stdout >means
	assert_json means '."link.value" == 9000 and ."udp.lost_percent" < 60 and ."udp.bytes" > 10000'
	assert_json means '."tcp.bits_per_second" > 1e5 and ."in.rx_bps" > ."in.tx_bps"'
	assert_json means '."near.loss_percent" == 0 and ."near.rtt_min_ns" > 0'
	assert_json means '."dead.loss_percent" == 100 and has("dead.rtt_min_ns") and ."dead.rtt_min_ns" == null'
}

# iperf3's own summary of UDP has the rate that was sent, and misses what is lost at the end.
test_iperf3_reports_what_arrived()
{
	run_plan 0 <<-'END'
		lab: {hosts: [a, b], switches: {s: {hosts: [a, b]}}}
		vary: {dropped: [mod 2 == 0, mod 1000 > 19]}
		hooks:
		  deploy:
		    node: b
		    command: >
		      nft "add table t; add chain t c { type filter hook input priority 0; };
		      add rule t c udp length > 500 numgen inc $dropped drop"
		probes:
		  udp: {run: iperf3, node: a, server: b, protocol: udp, rate: 800kbps, duration: 1s,
		        size: 1000, metrics: [bits_per_second, sent_bps, lost_percent]}
	END
	assert_json stdout '[.results[].mean] | .[0] < 0.7 * .[1] and .[2] > 45 and .[2] < 80'
	assert_json stdout '[.results[].mean] | .[3] < 0.5 * .[4] and .[5] > 60 and .[5] < 90'
}

test_an_interface_monitor_adds_up_to_the_frames_sent()
{
	make_cable a b
	"$DCTEST" monitor interface --name b --every 20ms --json >monitor.json 2>log &
	wait_for grep -qs monitoring log
	expect_exit 0 "$DCTEST" send --ports a,b --count 500 --rate 5kpps --engine packet
	kill $!
	wait $! || true
	assert_json monitor.json '[.results[] | .rx_fps * .interval_s] | add | round == $sent' \
		--argjson sent "$(</sys/class/net/b/statistics/rx_packets)"
}

# Each child lives for less than an interval, and the shell's "times" has their total.
test_a_process_monitor_counts_short_children()
{
	mkfifo go end
	bash -c 'read -r <go; for i in {1..20}; do awk "BEGIN { while (i++ < 300000); }"; done
		times >spent; read -r <end' &
	"$DCTEST" monitor process --pid $! --every 50ms --json >monitor.json 2>log &
	wait_for grep -qs monitoring log
	echo >go
	wait_for has_lines spent 2
	kill $!
	wait $! || true
	assert_json monitor.json '[.results[] | .cpu_percent * .interval_s / 100] | add |
		. > 0.7 * $spent - 0.03 and . < 1.5 * $spent + 0.05' \
		--argjson spent "$(tr ms '  ' <spent | awk '{ sum += $2 + $4 } END { print sum }')"
}

test_a_process_monitor_takes_a_zombie_for_gone()
{
	sh -c 'sleep 300 & echo $! >pid; exec sleep 300' &
	wait_for grep -qx sleep "/proc/$!/comm"
	kill "$(<pid)"
	wait_for is_gone "$(<pid)"
	expect_exit 3 "$DCTEST" monitor process --pid "$(<pid)" --duration 10ms
	assert_match "$(<stderr)" 'there is no process'
}

# The kernel's ticks are about as long as these intervals.
test_a_host_is_never_over_fully_busy()
{
	for _ in 1 2; do
		timeout 1 sh -c 'while :; do :; done' &
	done
	expect_exit 0 "$DCTEST" monitor host --every 13ms --duration 500ms --json
	assert_json stdout '[.results[].cpu_percent] | max | . > 0 and . < 100.001'
}

# No machine sends this much, and each load is stopped before its end.
test_a_load_on_a_node_tells_that_it_fell_short()
{
	local load

	for load in 'iperf3, server: b, protocol: udp, rate: 1000Gbps, size: 100' \
		'send, ports: [eth1, eth2], speed: 400G, rate: 100%, engine: packet'; do
		run_plan 0 <<-END
			lab:
			  hosts: [a, b]
			  switches: {s: {hosts: [a, b]}}
			hooks:
			  deploy:
			    node: a
			    command: ip link add eth1 up type veth peer eth2 && ip link set eth2 up
			probes:
			  load: {run: $load, node: a, duration: 100s, schedule: {background: true}}
			  p:
			    node: a
			    command: >
			      until grep -qE '.{5}' /sys/class/net/eth[01]/statistics/tx_packets;
			      do sleep 0.01; done; echo 1
		END
		assert_json stdout '.results[0].bound == "unknown"'
	done
}

# A host is a lab's node, reached as ssh would reach it.
test_probes_and_monitors_run_on_other_hosts()
{
	echo '{name: far, hosts: [h1, h2]}' >lab.yaml
	"$DCTEST" lab up lab.yaml
	trap '"$DCTEST" lab down far' EXIT
	run_plan 3 --agent "$DCTEST" --rsh "$DCTEST lab exec --lab far --shell %h --" <<-'END'
		vary: {host: [h1, h2, lost]}
		probes: {p: {host: $host, command: hostname | tr -d h}}
		monitors: {m: {run: interface, host: $host, name: lo, metrics: rx_fps}}
	END
	assert_json stdout '[.results[] | [.host, .probe, .mean]] ==
		[["h1", "p", 1], ["h1", "m", 0], ["h2", "p", 2], ["h2", "m", 0]]'
	assert_json stdout '.summary | .trials_failed == 1 and (.trials[2].error | test("lost"))'

	# A probe that runs here gets both options for its ports there.
	make_cable a b
	printf '#!/bin/sh\nshift\nexec sh -c "$*"\n' >rsh
	printf '#!/bin/sh\ntouch used\nexec "%s" "$@"\n' "$DCTEST" >agent
	chmod +x rsh agent
	run_plan 0 --agent ./agent --rsh ./rsh <<-'END'
		probes: {p: {run: send, ports: [a, 'far:b'], count: 20, rate: 1kpps, metrics: rx_frames}}
	END
	assert_json stdout '.results[0].mean == 20'
	[[ -e used ]]
}

# Like sshd, the far end is no child of dctest's and gets no signal; only its input ends.
test_a_remote_probe_ends_with_its_connection()
{
	mkfifo wire
	sh <wire &
	printf '#!/bin/sh\nexec cat >wire\n' >rsh
	chmod +x rsh
	echo 'probes: {p: {host: far, command: "sleep 300 & echo $! >pid; wait"}}' >plan.yaml
	"$DCTEST" run plan.yaml --rsh ./rsh &
	wait_for test -s pid
	kill -KILL $!
	wait_for is_gone "$(<pid)"
}

labs_are_down()
{
	[[ $("$DCTEST" lab list --json | jq '.results | length') == 0 ]]
}

test_the_example_survives_kill_and_shows_the_difference()
{
	need_limits
	cp "$DCTEST_SOURCE"/examples/forwarder.c .
	sed 's/^deployments: 2/deployments: 1/; s/^trials: 3/trials: 2/' \
		"$DCTEST_SOURCE/examples/forwarder.yaml" >plan.yaml
	"$DCTEST" run plan.yaml -o result.json >/dev/null &
	wait_for 100 has_lines result.json.journal 2
	kill -KILL $!
	wait_for labs_are_down
	expect_exit 0 "$DCTEST" run plan.yaml -o result.json
	assert_json result.json '.summary | .trials_resumed > 0 and
		[.trials[] | [.combination, .trial]] == [[1, 1], [1, 2], [2, 1], [2, 2]]'
	assert_json result.json '[.results[] | select(.metric == "forwarding_fps")] |
		.[1].mean > .[0].mean and .[0].ci95_low <= .[0].mean'
}

run_cases
