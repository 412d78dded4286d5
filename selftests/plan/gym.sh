#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Gym's descriptors and results. yanglint checks what is written against Gym's own models.
# shellcheck disable=SC2016
# shellcheck source=selftests/lib.sh
source "$(dirname "$0")/../lib.sh"
# shellcheck source=selftests/plan/common.bash
source "$DCTEST_SOURCE/selftests/plan/common.bash"

gym=$DCTEST_SOURCE/../shared/data/gym
own=$DCTEST_SOURCE/selftests/plan/vnf-br.json
image='own/forwarder:1=test $inner$outer = eth0eth1 && ./forwarder $inner $outer'

need_gym()
{
	[[ -d $gym ]] || skip "Gym's own files are not in $gym"
}

assert_valid()
{
	expect_exit 0 yanglint -t config -p "$gym" "$gym/vnf-br.yang" "$1"
}

# assert_round_trip RESULT: its rows are the same after a journey through a VNF-BR.
assert_round_trip()
{
	local rows='[.results[] | select(.n > 0) | walk(if type == "number" then . * 1e3 | round else . end)] |
		sort_by(.probe, .case, .metric)'

	"$DCTEST" report "$1" -o again.vnfbr.json --json >first.json || (($? == 3))
	"$DCTEST" report again.vnfbr.json --json >second.json || (($? == 3))
	assert_json second.json '.results | length > 0'
	diff <(jq -S ".verdict, ($rows)" first.json) <(jq -S ".verdict, ($rows)" second.json)
}

test_gyms_result_gives_the_known_figures()
{
	need_gym
	expect_exit 0 "$DCTEST" report "$gym/result-vnfbr-001.json" --json
	assert_json stdout '[.results[] | select(.metric == "bits_per_second") |
		[.vnf_vcpu, .n, (.mean, .stddev | . * 10 | round)]] ==
		[[1, 4, 25819629790, 842557635], [2, 4, 24962780653, 609173808]]'
	assert_json stdout '.started == "2020-11-16T21:14:02.787446Z" and .environment.host == null'
	assert_round_trip "$gym/result-vnfbr-001.json"
	assert_valid again.vnfbr.json
	# As Gym wrote it, it does not follow its own models, so the check can fail.
	yanglint -t config -p "$gym" "$gym/vnf-br.yang" "$gym/result-vnfbr-001.json" 2>/dev/null &&
		fail 'yanglint accepts anything'
	expect_exit 0 "$DCTEST" run again.vnfbr.json --dry-run
}

test_gyms_descriptors_expand()
{
	local file

	need_gym
	for file in "$gym"/vnf-br-00[12].json; do
		expect_exit 0 "$DCTEST" run "$file" --dry-run --json
		assert_json stdout '.summary | .combinations == 2 and .trials_planned == 8 and .duration_s == 240'
		assert_json stdout '[.results[] | select(.on == "d2") | [.vnf_vcpu, .vnf_memory, .command]] ==
			[[1, 2048, "cpus 1, memory 2147483648 bytes"], [2, 2048, "cpus 2, memory 2147483648 bytes"]]'
		assert_json stdout '.results[].command | test("gym-|run.sh") | not'
	done
}

test_a_descriptor_runs_in_a_lab()
{
	need_limits
	build_forwarder
	expect_exit 0 "$DCTEST" run "$own" --image "$image" -o result.json
	assert_json result.json '[.results[] | select(.metric == "loss_percent") | [.share, .pings, .mean < 100]] ==
		[["0.5", 2, true], ["1.0", 2, true]]'
	assert_json result.json '[.results[] | select(.metric == "bits_per_second") | .mean > 1e5] == [true, true]'
	assert_json result.json '[.results[] | select(.metric == "memory_bytes").probe] == ["docker", "docker"]'
	assert_round_trip result.json
	assert_json again.vnfbr.json '[."vnf-br:outputs"[].vnfbd.scenario.nodes[1].resources.cpu.cpu_bw] ==
		["0.5", "1.0"]'
	[[ ! -d $gym ]] || assert_valid again.vnfbr.json
}

test_a_bare_descriptor_is_a_plan_too()
{
	jq '.inputs.vnfbd | .proceedings.agents.left.probers."2".name = "replay"' "$own" >vnf-bd.json
	expect_exit 0 "$DCTEST" run vnf-bd.json --dry-run --json --image 'sut=true' --image 'replay=x $target'
	assert_json stdout '.summary.combinations == 1 and
		.results[-1].command == "sh -c '"'"'target=198.18.0.4; x \"$target\"'"'"'"'
}

# refused_after FILTER MESSAGE
refused_after()
{
	jq "$1" "$own" >changed.json
	expect_exit 2 "$DCTEST" run changed.json --image "$image"
	assert_match "$(<stderr)" "changed.json:[0-9]+: .*$2"
}

test_refuses_what_it_cannot_honour()
{
	expect_exit 2 "$DCTEST" run "$own"
	assert_match "$(<stderr)" "--image 'own/forwarder:1=COMMAND"
	expect_exit 2 "$DCTEST" run "$own" --image "$image" --image typo=x
	expect_exit 2 "$DCTEST" report "$own"
	assert_match "$(<stderr)" 'holds no results'
	expect_exit 2 "$DCTEST" ports -o ports.vnfbr.json
	refused_after '.inputs.variables.share.path |= sub("sut"; "other")' 'leads to no value'
	refused_after '.inputs.variables.share.path |= sub("cpu_bw"; "pinning")' 'would change nothing'
	refused_after '.inputs.variables.share.values[1] = "7"' 'not a number from 0 to 1'
	refused_after '.inputs.vnfbd.scenario.links."1".connection_points[0] = "left:q"' 'no node has'
	refused_after '.inputs.vnfbd.proceedings.agents.right.uuid = "elsewhere"' "has no 'elsewhere'"
}

test_reads_repeats_series_and_errors()
{
	expect_exit 3 "$DCTEST" report "$DCTEST_SOURCE/selftests/plan/vnf-pp.json" --json
	assert_json stdout '[.results[] | [.probe, .n, .mean, .missing]] ==
		[["ping", 1, 2, 1], ["ping-2", 1, 0, 1], ["host", 1, 20, 1]]'
	assert_json stdout '.results[2] | .unit == "percent" and .samples[0].times_s == [0, 5]'
	assert_json stdout '[.summary.trials[].error] == [null, "ping: no route"]'

	mv stdout plain.json
	jq 'walk(if type == "object" then to_entries | reverse | from_entries else . end)' \
		"$DCTEST_SOURCE/selftests/plan/vnf-pp.json" >reversed.json
	expect_exit 3 "$DCTEST" report reversed.json --json
	diff plain.json stdout
}

test_any_plan_can_be_saved_as_a_vnf_br()
{
	run_plan 3 -o result.json <<-'END'
		vary: {a: [1, 'x "y"']}
		deployments: 2
		trials: 2
		probes:
		  rows: {command: 'true $a; echo "[{\"q\": 1, \"v\": 0}, {\"q\": 2, \"v\": $trial}]"', by: q,
		         metrics: {v: {better: lower, unit: ns}}, schedule: {repeat: 2, every: 5ms}}
		  flaky: {command: 'test $trial = 1 && echo 3'}
	END
	assert_round_trip result.json
	[[ ! -d $gym ]] || assert_valid again.vnfbr.json
}

run_cases
