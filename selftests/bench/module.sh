#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# The module, which sends, receives and checks, beside pktgen, which only sends. User-mode Linux
# runs kernel code at native speed on one core, which the two therefore share.
#
# runs-on: uml
# shellcheck source=selftests/bench/common.sh
source "$(dirname "$0")/common.sh"

shopt -s extglob
pktgen=/proc/net/pktgen
[[ -d $pktgen ]] || modprobe pktgen

module_rate()
{
	checked_rate --engine kmod --ports a,b "$@"
}

# pktgen_add DEVICE SETTING...: as fast as it goes on veth, which refuses its clone and burst modes.
pktgen_add()
{
	local setting device=$1

	shift
	echo "add_device $device" >$pktgen/kpktgend_0
	for setting in 'count 2500000' 'delay 0' 'pkt_size 60' 'flag NO_TIMESTAMP' \
		'dst 198.19.0.1' 'dst_mac 02:00:00:00:00:ff' "$@"; do
		echo "$setting" >"$pktgen/$device"
		grep -q '^Result: OK' "$pktgen/$device" || fail "pktgen refused: $setting"
	done
}

pktgen_run()
{
	echo start >$pktgen/pgctrl
	awk '/^Result: OK/ { frames += $5; if ($3 + 0 > usec) usec = $3 + 0 }
	     END { print frames / usec * 1e6 }' $pktgen/@(a|p[0-9])
	echo rem_device_all >$pktgen/kpktgend_0
}

pktgen_rate()
{
	pktgen_add a "$@"
	pktgen_run
}

bench_sizes()
{
	make_cable a b
	compare '64 bytes, beside pktgen' 3 module_rate pktgen_rate
	compare '64 bytes, a clock reading for each frame' '' 'module_rate --clock-per-frame' \
		pktgen_rate
	compare '64 bytes, 64 flows' '' 'module_rate --flows 64' pktgen_rate
	compare '512 bytes' 2 'module_rate --size 512' 'pktgen_rate "pkt_size 508"'
	compare '1518 bytes' 2 'module_rate --size 1518' 'pktgen_rate "pkt_size 1514"'
	compare '1518 bytes, the whole payload verified' '' 'module_rate --size 1518 --verify' \
		'pktgen_rate "pkt_size 1514"'
	compare IMIX 2 'module_rate --size imix' 'pktgen_rate "imix_weights 60,7 590,4 1514,1"'
}

# Each port sends to the other three, whose addresses follow its own.
pktgen_mesh_rate()
{
	local i

	for i in 1 2 3 4; do
		pktgen_add "p$i" 'count 400000' "src_mac 02:00:00:00:01:0$i" \
			"dst_mac 02:00:00:00:00:0$((i + 1))" 'dst_mac_count 3'
	done
	pktgen_run
}

bench_mesh()
{
	local i

	make_switch 4
	for i in {1..7}; do
		bridge -n dut fdb add "02:00:00:00:00:0$i" dev "s$(((i - 1) % 4 + 1))" master static
	done
	compare 'four-port mesh, both through one bridge' 2 \
		'checked_rate --engine kmod --ports p1,p2,p3,p4 --mesh full' pktgen_mesh_rate
}

used_kib()
{
	awk '/^(VmallocUsed|Slab|Percpu|AnonPages):/ { total += $2 } END { print total }' /proc/meminfo
}

bench_million_flows()
{
	local began before bytes most=0 seconds

	make_cable a b
	compare '1,000,000 flows, beside one' 0.6 'module_rate --flows 1000000' module_rate

	began=$EPOCHREALTIME
	module_rate --flows 1000000 >/dev/null
	seconds=$(calc %.2f "$EPOCHREALTIME - $began - 0.5")
	row '  setting up and reading out' "$seconds s" '' '' '2 s' "$(verdict "$seconds < 2")"

	before=$(used_kib)
	module_rate --flows 1000000 --rate 1Mpps --duration 2s >/dev/null &
	while kill -0 $! 2>/dev/null; do
		bytes=$((($(used_kib) - before) * 1024 / 1000000))
		most=$((bytes > most ? bytes : most))
		sleep 0.05
	done
	wait $!
	row '  memory a flow, kernel and process' "$most B" '' '' '256 B' "$(verdict "$most <= 256")"
}

send_only()
{
	"$DCTEST" send --engine kmod --ports a --no-check --json "$@" >result.json 2>stderr
}

report_rate_error()
{
	local error

	error=$(calc %.4f "100 * ($2 / $1 - 1)")
	row "mean rate when asked for $1/s" "$(calc %.1f "$2")" '' "$error%" 0.1% \
		"$(verdict "$error ^ 2 <= 0.1 ^ 2")"
}

# The time that dctest reports as lost to stalls of the host is left out.
bench_rate_error()
{
	local rate sent span

	make_cable a b
	for rate in 10 1000 100000; do
		span=$(arrivals b $((rate + 1)) send_only --rate "${rate}pps" --count $((rate + 1)) |
			tail -n 1)
		span=$(jq "$span - .results[0].stalled_ns / 1e9" result.json)
		report_rate_error "$rate" "$(calc %f "$rate / $span")"
	done

	rate=$(calc %d "$(module_rate) / 2")
	sent=$(</sys/class/net/a/statistics/tx_packets)
	module_rate --no-check --rate "${rate}pps" --duration 1s >/dev/null
	sent=$(($(</sys/class/net/a/statistics/tx_packets) - sent))
	report_rate_error "$rate" "$(jq "$sent / (1 - .results[0].stalled_ns / 1e9)" result.json)"
}

# The standard deviation of the gaps, without the longest 0.1%, which are stalls of the host.
gap_spread()
{
	arrivals b 20001 "$@" | awk 'NR > 1 { print ($1 - last) * 1e9 } { last = $1 }' | sort -g |
		awk 'NR <= 19980 { squares += ($1 - 10000) ^ 2 } END { printf "%d", sqrt(squares / 19980) }'
}

bench_gaps()
{
	local i ours=() theirs=()

	make_cable a b
	for ((i = 0; i < rounds; i++)); do
		ours+=("$(gap_spread send_only --rate 100kpps --count 20001)")
		theirs+=("$(gap_spread pktgen_rate 'count 20001' 'delay 10000')")
	done
	set -- "$(median "${ours[@]}")" "$(median "${theirs[@]}")"
	row 'deviation of gaps at 100,000/s' "$1 ns" "$2 ns" '' 'no more' \
		"$(verdict "$1 <= $2")"
}

run_benches
