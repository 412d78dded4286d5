# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# shellcheck source=selftests/lib.sh
source "${BASH_SOURCE[0]%/*}/../lib.sh"

engine=kmod
[[ $DCTEST_PLACE != host ]] || engine=packet

# measure COMMAND OPTION...: leaves the result in the file stdout.
measure()
{
	expect_exit 0 "$DCTEST" "$@" --engine "$engine" --json
}

# search OPTION...: logs a line for each trial and for the answer.
search()
{
	measure throughput "$@"
	jq -r '.results[] | (.trials[] | [.duration_s, .intended_fps, .offered_fps, .forwarding_fps,
		.lost, .tester_dropped, .sustained, .stalls, .limited_by] | @tsv),
		"\(.throughput_fps) frames/s, limited by \(.limited_by)"' stdout
}

# expect_throughput FPS OPTION...
# A machine too busy to offer the load gives a lower bound, which must say that it is one.
expect_throughput()
{
	local truth=$1

	shift
	search "$@"
	assert_json stdout ".results[] | .throughput_fps <= 1.02 * $truth"
	# The answer sets a stall aside, and so may reach the intended load, give or take a frame.
	assert_json stdout '.results[] | .throughput_fps <= (.trials[] |
		select(.accepted and .lost == 0) |
		if .stalls > 0 then .intended_fps + 2 / .duration_s else .offered_fps end)'
	if [[ $(jq -r '.results[0].limited_by' stdout) == dut ]]; then
		assert_json stdout ".results[] | .throughput_fps >= 0.98 * $truth"
	else
		assert_json stdout '.results[].trials |
			any(.stalls > 0 and .offered_fps < 0.99 * .intended_fps)'
	fi
}
