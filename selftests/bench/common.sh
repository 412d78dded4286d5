# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
#
# A benchmark sources this file, defines bench_* functions and ends with run_benches. Each function
# runs in a network of its own, with the topologies of selftests/lib.sh, and prints rows.

# shellcheck source=selftests/lib.sh
source "$(dirname "${BASH_SOURCE[0]}")/../lib.sh"

rounds=${DCTEST_ROUNDS:-5}

# row LABEL OURS THEIRS RESULT [TARGET VERDICT]
row()
{
	printf '  %-50s %11s %11s %9s  %-8s %s\n' "$1" "$2" "$3" "$4" "${5-}" "${6-}"
}

median()
{
	printf '%s\n' "$@" | sort -g | awk '{ value[NR] = $1 } END { print value[int((NR + 1) / 2)] }'
}

# calc FORMAT EXPRESSION
calc()
{
	awk "BEGIN { printf \"$1\", ($2) }"
}

# verdict CONDITION
verdict()
{
	calc %s "$1 ? \"met\" : \"MISSED\""
}

# compare LABEL TARGET OURS THEIRS: the two commands each print a rate. They take turns, so that
# both meet the same noise, and the result is the median of the rounds' ratios. TARGET may be empty.
compare()
{
	local i ratio ours=() theirs=() ratios=()

	for ((i = 0; i < rounds; i++)); do
		ours+=("$(eval "$3")")
		theirs+=("$(eval "$4")")
		ratios+=("$(calc %f "${ours[i]} / ${theirs[i]}")")
	done
	ratio=$(median "${ratios[@]}")
	row "$1" "$(calc %.2fM/s "$(median "${ours[@]}") / 1e6")" \
		"$(calc %.2fM/s "$(median "${theirs[@]}") / 1e6")" "$(calc %.2fx "$ratio")" \
		"${2:+$2x}" "${2:+$(verdict "$ratio >= $2")}"
}

# checked_rate OPTION...: frames a second that "dctest send" sent, received and checked. A run with
# a single frame missing or wrong has no rate.
checked_rate()
{
	"$DCTEST" send --duration 500ms --json "$@" 2>stderr >result.json || fail "$(<stderr)"
	assert_json result.json \
		'.results[] | .rx_frames == .tx_frames and .corrupted + .duplicated == 0'
	jq '.results[0] | .rx_frames / .duration_s' result.json
}

# arrivals LINK COUNT COMMAND...: when, by tcpdump, the first frames of the command reach the link.
arrivals()
{
	local tcpdump

	tcpdump -Z root -i "$1" -B 65536 -s 16 -c "$2" --nano -w frames.pcap 2>tcpdump.log &
	tcpdump=$!
	wait_for grep -qs listening tcpdump.log
	# Its ring holds them all, and it would take a CPU from the sender.
	kill -STOP $tcpdump
	"${@:3}" >/dev/null 2>stderr || fail "$(<stderr)"
	kill -CONT $tcpdump
	wait $tcpdump
	rm tcpdump.log
	tcpdump -r frames.pcap --nano -ttttt -q 2>/dev/null | awk '/^ *00:/ { sub(/.*:/, "", $1); print $1 }'
}

run_benches()
{
	local function

	if [[ $suite_stage == case ]]; then
		enter_case "${suite_arguments[@]}"
		exit 0
	fi
	suite_folder=$(mktemp -d)
	trap 'rm -rf "$suite_folder"' EXIT
	mkdir "$suite_folder/scratch"
	row '' dctest beside result target
	for function in $(list_cases bench_); do
		# shellcheck disable=SC2053
		[[ ${function#bench_} == ${DCTEST_CASE:-*} ]] || continue
		KSFT_STAGE=case unshare --net --mount "$BASH" "$suite" "$suite_folder" "$function"
	done
}
