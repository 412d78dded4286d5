#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# How late the frames of a pause storm are, by tcpdump at the far end of the last port. They are due
# every 84 us, which is how dctest holds a 100 Gbit/s port.
# shellcheck source=selftests/bench/common.sh
source "$(dirname "$0")/common.sh"

gap_ns=83885
frames=10000

by_dctest()
{
	local IFS=,

	"$DCTEST" pause --ports "$*" --priority 3 --storm --speed 100G \
		--duration $((gap_ns * frames * 3 / 2))ns
}

# One process a port, since it takes only one.
by_trafgen()
{
	local port pids=()

	for port; do
		trafgen --dev "$port" --cpus 1 --no-sock-mem --notouch-irq --num $((frames + 1)) \
			--gap "${gap_ns}ns" '{ pfc(prio(3)=1, time(3)=65535), fill(0, 26) }' &
		pids+=($!)
	done
	wait "${pids[@]}"
}

by_loop()
{
	"$DCTEST_BUILD/selftests/bench/loop_tool" $gap_ns $((frames + 1)) "$@"
}

# lateness SENDER PORT...: the 99.9th percentile and the most by which gaps are too long, in us.
lateness()
{
	local last=${*: -1}

	arrivals "b${last#a}" $((frames + 1)) "$@" |
		awk -v gap=$gap_ns 'NR > 1 { print ($1 - last) * 1e6 - gap / 1e3 } { last = $1 }' |
		sort -g | awk '{ all[NR] = $1 } END { print all[int(NR * 0.999)], all[NR] }'
}

compare_storms()
{
	local i sender late worst
	local -A percentiles longest

	for ((i = 0; i < rounds; i++)); do
		for sender in dctest trafgen loop; do
			lateness "by_$sender" "$@" >figures
			read -r late worst <figures
			percentiles[$sender]+=" $late" longest[$sender]+=" $worst"
		done
	done
	for sender in dctest trafgen loop; do
		# shellcheck disable=SC2086
		percentiles[$sender]=$(median ${percentiles[$sender]}) \
			longest[$sender]=$(median ${longest[$sender]})
	done

	for sender in trafgen loop; do
		late=$(calc %.2f "${percentiles[dctest]} / ${percentiles[$sender]}")
		row "$# port(s), 99.9th percentile, beside $sender" \
			"$(calc '%.0f us' "${percentiles[dctest]}")" \
			"$(calc '%.0f us' "${percentiles[$sender]}")" "${late}x" '0.5x' \
			"$(verdict "$late <= 0.5")"
		row '  longest' "$(calc '%.0f us' "${longest[dctest]}")" \
			"$(calc '%.0f us' "${longest[$sender]}")" ''
	done
}

bench_storm()
{
	local i

	for i in {1..8}; do
		make_cable "a$i" "b$i"
	done
	compare_storms a1
	compare_storms a{1..8}
}

run_benches
