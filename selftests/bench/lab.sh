#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# Hosts on one switch, beside Mininet with a Linux bridge: up, an answer from every host, and down.
#
# runs-on: host
# shellcheck source=selftests/bench/common.sh
source "$(dirname "$0")/common.sh"

# Prints a script for the first of $1 hosts. A refused connection is an answer.
roll_call()
{
	echo "for ((i = 2; i <= $1; i++)); do : </dev/tcp/10.0.\$((i / 256)).\$((i % 256))/9; done" \
		"2>&1 | grep -c 'connect: Connection refused'"
}

describe_lab()
{
	printf 'hosts: h[1-%s]\nswitches: {s: {hosts: "h[1-%s]"}}\n' "$1" "$1" >lab.yaml
}

with_dctest()
{
	describe_lab "$1"
	"$DCTEST" lab run lab.yaml -- bash roll_call.sh
}

# Mininet's own set-up would raise the whole machine's limits.
with_mininet()
{
	/usr/bin/python3 - "$1" <<-END
		import sys
		from mininet.net import Mininet
		from mininet.nodelib import LinuxBridge
		from mininet.topo import SingleSwitchTopo
		Mininet.inited = True
		net = Mininet(SingleSwitchTopo(int(sys.argv[1])), switch=LinuxBridge, controller=None)
		net.start()
		print(net['h1'].cmd('bash roll_call.sh').split()[-1])
		net.stop()
	END
}

# seconds FUNCTION HOSTS
seconds()
{
	local began answers

	roll_call "$2" >roll_call.sh
	began=$EPOCHREALTIME
	answers=$(LC_ALL=C "$1" "$2" 2>stderr) || fail "$(<stderr)"
	calc %.3f "$EPOCHREALTIME - $began"
	assert_eq "$answers" $(($2 - 1)) "the number of hosts that answered"
}

bench_up_and_down()
{
	local hosts ours theirs ratio target

	for hosts in 10 50 300; do
		ours=$(seconds with_dctest $hosts)
		theirs=$(seconds with_mininet $hosts)
		ratio=$(calc %.1f "$theirs / $ours")
		target=()
		((hosts < 50)) || target=(20x "$(verdict "$ratio >= 20")")
		row "$hosts hosts up and down, beside Mininet" "$ours s" "$theirs s" "${ratio}x" \
			"${target[@]}"
	done
}

free_kilobytes()
{
	awk '$1 == "MemAvailable:" { print $2 }' /proc/meminfo
}

# Without the roll call, in which each of a switch's hosts gets every other's ARP request.
bench_growth()
{
	local hosts began free used up

	for hosts in 100 300 1000; do
		describe_lab $hosts
		# The kernel frees the last lab's namespaces a little later.
		sleep 3
		free=$(free_kilobytes)
		began=$EPOCHREALTIME
		"$DCTEST" lab up lab.yaml &>stderr || fail "$(<stderr)"
		up=$EPOCHREALTIME
		used=$((free - $(free_kilobytes)))
		"$DCTEST" lab down lab &>stderr || fail "$(<stderr)"
		row "$hosts hosts: up; down; memory, for each" \
			"$(calc '%.2f ms' "($up - $began) * 1000 / $hosts")" \
			"$(calc '%.2f ms' "($EPOCHREALTIME - $up) * 1000 / $hosts")" \
			"$((used / hosts)) kB" '1 MB' "$(verdict "$used / $hosts < 1000")"
	done
}

run_benches
