#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# What a plan costs beyond its probes, beside a shell loop that only runs them.
#
# runs-on: host
# shellcheck disable=SC2016
# shellcheck source=selftests/bench/common.sh
source "$(dirname "$0")/common.sh"

trials=100

# milliseconds COUNT COMMAND...: for each of COUNT things that the command does.
milliseconds()
{
	local began=$EPOCHREALTIME

	"${@:2}" >/dev/null 2>stderr || fail "$(<stderr)"
	calc %.2f "($EPOCHREALTIME - $began) * 1000 / $1"
}

shell_loop()
{
	for ((i = 0; i < trials; i++)); do
		/bin/echo 1
	done
}

# cost LABEL PLAN
cost()
{
	local ours bare beyond

	echo "$2" >plan.yaml
	ours=$(milliseconds $trials "$DCTEST" run plan.yaml -o result.json)
	assert_json result.json ".summary | .trials_finished == $trials and .trials_failed == 0"
	bare=$(milliseconds $trials shell_loop)
	beyond=$(calc %.2f "$ours - $bare")
	row "$1" "$ours ms" "$bare ms" "$beyond ms" '50 ms' "$(verdict "$beyond < 50")"
}

bench_trial()
{
	local lab='lab: {hosts: [a, b], cables: [[a, b]]}' probe='command: [/bin/echo, 1]'

	cost 'A trial, beside its probe alone' "{trials: $trials, probes: {p: {$probe}}}"
	cost '  on a node, with two hooks and a monitor' "{trials: $trials, $lab,
		hooks: {before: 'true', after: 'true'}, probes: {p: {node: a, $probe}},
		monitors: {m: {run: cgroup, node: b}}}"
	cost '  in a new lab each time' "{deployments: $trials, $lab, probes: {p: {node: a, $probe}}}"
}

bench_largest()
{
	echo "{vary: {size: [$(seq -s, 64 163)], flows: [$(seq -s, 100)]},
		lab: {hosts: [a, b], cables: [[a, b]]},
		probes: {p: {run: throughput, size: \$size, flows: \$flows}}}" >plan.yaml
	row 'Check and list 10,000 combinations' \
		"$(milliseconds 1 "$DCTEST" run plan.yaml --dry-run) ms" '' ''
}

run_benches
