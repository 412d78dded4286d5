#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# The CPU time to convert and compare stored results, beside jq reading and writing the same file.
# shellcheck source=selftests/bench/common.sh
source "$(dirname "$0")/common.sh"

cpu_seconds()
{
	local TIMEFORMAT='%U + %S'

	calc %.3f "$({ time "$@" >/dev/null 2>stderr; } 2>&1)"
}

# timed LABEL ARGUMENT...
timed()
{
	local ours theirs

	ours=$(cpu_seconds "$DCTEST" "${@:2}")
	theirs=$(cpu_seconds jq . result.json)
	row "$1" "$ours s" "$theirs s" "$(calc %.2fx "$theirs / $ours")"
}

bench_meshes()
{
	local ports label

	for ports in 2 64; do
		DCTEST_MODEL='ports=64 limit=500M' "$DCTEST_BUILD/dctest-model" throughput --mesh full \
			--ports "$(seq -s, -f m%g "$ports")" --size 64,1518 --duration 200us \
			-o result.json >/dev/null 2>&1
		label="$ports ports, $(numfmt --to=si "$(stat -c %s result.json)")B"
		timed "$label: to HTML" report result.json -o result.html
		timed "$label: to JSON" report result.json -o again.json
		timed "$label: compare" compare result.json result.json
	done
}

run_benches
