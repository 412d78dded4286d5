#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# The engines that need no module, which send, receive and check, beside trafgen and DPDK's testpmd,
# which only send. Each sends from one CPU.
#
# runs-on: host
# shellcheck source=selftests/bench/common.sh
source "$(dirname "$0")/common.sh"

cpu=$(($(nproc) - 1))

engine_rate()
{
	checked_rate --ports a,b --cpus "$cpu" --duration 1s --engine "$@"
}

# Prints the time in seconds, and the frames that port a has sent.
sample()
{
	awk -v now="$EPOCHREALTIME" '$1 == "a:" { print now, $11 }' /proc/net/dev
}

sent_more_than()
{
	local sent

	read -r _ sent < <(sample)
	((sent > $1))
}

# peer_rate COMMAND...: what the command sends in a second, once it is under way.
peer_rate()
{
	local peer began ended before after

	read -r _ before < <(sample)
	timeout --signal INT --kill-after 5 20 "$@" &>peer.log </dev/null &
	peer=$!
	wait_for 15 sent_more_than $((before + 10000))
	read -r began before < <(sample)
	sleep 1
	read -r ended after < <(sample)
	kill -INT "$peer" || fail "$1 ended by itself: $(<peer.log)"
	wait "$peer" || true
	calc %.0f "($after - $before) / ($ended - $began)"
}

# Left to itself, trafgen would change the machine's socket limits and interrupt affinities.
trafgen_rate()
{
	peer_rate trafgen --dev a --cpus 1 --no-sock-mem --notouch-irq --no-cpu-stats \
		'{ eth(da=02:00:00:00:00:ff), ipv4(da=198.19.0.1), udp(dp=9), fill(0, 18) }'
}

testpmd_rate()
{
	RUNTIME_DIRECTORY=$PWD peer_rate dpdk-testpmd --no-pci --no-huge --no-telemetry \
		--no-shconf -m 256 --lcores "0@0,1@$cpu" --vdev net_af_packet0,iface=a -- \
		--forward-mode txonly --txpkts 60 --total-num-mbufs 8192 --stats-period 60
}

best_peer_rate()
{
	{
		trafgen_rate && echo
		testpmd_rate && echo
	} | sort -g | tail -n 1
}

bench_peers()
{
	make_cable a b
	compare 'xdp, 64 bytes, beside the better peer' 1.5 'engine_rate xdp' best_peer_rate
	compare 'packet, 64 bytes, beside the better peer' 1 'engine_rate packet' best_peer_rate
}

bench_million_flows()
{
	make_cable a b
	compare 'xdp, a million flows, beside one' 0.6 \
		'engine_rate xdp --flows 1000000 --duration 3s' 'engine_rate xdp'
}

bench_two_threads()
{
	((cpu)) || return 0
	ip link add name a numtxqueues 2 numrxqueues 2 type veth peer name b numtxqueues 2 \
		numrxqueues 2
	raise_quietly a b
	compare 'xdp, two threads on two queues, beside one' 1.7 \
		"engine_rate xdp --flows 64 --cpus 0,$cpu" 'engine_rate xdp --flows 64'
}

run_benches
