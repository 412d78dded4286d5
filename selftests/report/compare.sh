#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# dctest compare, on results of the model switch and on made-up ones.
# shellcheck disable=SC2016
# shellcheck source=selftests/report/common.sh
source "$(dirname "$0")/common.sh"

# compares STATUS REGEX [OPTION...]: a.json with b.json. Some check's reason matches.
compares()
{
	expect_exit "$1" "$DCTEST" compare a.json b.json --json "${@:3}"
	assert_json stdout 'any(.checks[]; .reason | test($regex))' --arg regex "$2"
}

# made TEST ROWS_A ROWS_B: the rows are jq's, so keys need no quotes.
made()
{
	jq -n "{format: 1, test: \"$1\", results: [$2]}" >a.json
	jq -n "{format: 1, test: \"$1\", results: [$3]}" >b.json
}

# edited FILTER
edited()
{
	jq "$1" a.json >b.json
}

test_a_slower_device()
{
	search a.json limit=10M
	search b.json limit=9M --size 128,64
	compares 1 '^8 of 14 values regressed .throughput_fps of frame_size 64' -o junit.xml
	assert_json stdout '.results[] | .outcome == "worse" and (.change_percent + 10 | fabs) < 0.3'
	has junit.xml 1 "//testcase[@name = 'row frame_size 128, metric throughput_bps']/failure"
	compares 0 'none of 14' --tolerance 11%
	expect_exit 0 "$DCTEST" compare b.json a.json --json
	assert_json stdout '.summary.improvements == 8'
}

test_the_tolerance_is_relative()
{
	made throughput '{throughput_percent: 10}' '{throughput_percent: 9.8}'
	compares 0 none --tolerance 2%
	compares 1 'from 10% to 9.8%, -2%' --tolerance 1.9%
	made send '{lost: 0}' '{lost: 1}'
	compares 1 'lost .*from 0 to 1' --tolerance 100%
}

test_a_bound_never_passes()
{
	local bound='limited_by: "tester"'

	made throughput '{throughput_fps: 100}' "{throughput_fps: 200, $bound}"
	compares 3 'limits the current value'
	expect_exit 3 "$DCTEST" compare a.json b.json
	assert_match "$(<stdout)" ' 100 +>=200 '
	made throughput '{throughput_fps: 100}' "{throughput_fps: 50, $bound}"
	compares 3 'limits the current value'
	made throughput "{throughput_fps: 100, $bound}" '{throughput_fps: 100}'
	compares 3 'limits the baseline'
	made throughput "{throughput_fps: 100, $bound}" "{throughput_fps: 50, $bound}"
	compares 3 'limits both'
	made send '{lost: 0}' "{lost: 0, $bound}"
	compares 3 'limits the current value'
	made send "{lost: 0, $bound}" '{lost: 9}'
	compares 3 'limits the baseline'
}

test_a_bound_can_prove_a_regression()
{
	made throughput '{throughput_fps: 100, limited_by: "tester"}' '{throughput_fps: 90}'
	compares 1 regressed
	made send '{lost: 0}' '{lost: 9, limited_by: "tester"}'
	compares 1 regressed
}

# outages COUNT DEVIATION BEFORE NOW
outages()
{
	made reset "{repeats: $1, outage_stddev_ns: $2, outage_ns: $3}" \
		"{repeats: $1, outage_stddev_ns: $2, outage_ns: $4}"
}

# For 5 repeats a side, Welch's t has 8 degrees of freedom: 2.306 * 10 * sqrt(2 / 5) = 14.58.
test_the_spread()
{
	outages 5 10 100 114
	compares 0 none
	assert_json stdout '.results[0] | .outcome == "within spread" and
		(.margin_percent - 14.584 | fabs) < 0.01'
	outages 5 10 100 115
	compares 1 regressed
	outages 50 10 100 106
	compares 1 regressed
	outages 2 10 100 140
	compares 3 'too few repeats'
	outages 1 null 100 106
	compares 1 regressed
}

test_the_spread_of_trials()
{
	local trials='trials: [90, 100, 110, 95, 105] | map({latency_mean_ns: .})'

	made latency "{latency_mean_ns: 100, $trials}" '{latency_mean_ns: 112}'
	compares 0 none
	made latency "{latency_mean_ns: 100, $trials}" '{latency_mean_ns: 130}'
	compares 1 regressed
}

test_clocks()
{
	local before='{latency_mean_ns: 1000, clock: "software", clock_error_ns: 100}'

	made latency "$before" "$before + {latency_mean_ns: 1190}"
	compares 3 "within the clocks' error"
	made latency "$before" "$before + {latency_mean_ns: 1210}"
	compares 1 regressed
	made latency "$before" "$before + {latency_mean_ns: 5000, clock: \"hardware\"}"
	compares 3 'the clock has changed'
	made latency "$before + {latency_definition: \"FILO\"}" "$before + {latency_definition: \"LIFO\"}"
	compares 3 'definition'
}

test_what_is_missing()
{
	search a.json limit=10M
	edited 'del(.results[1])'
	compares 3 'frame_size 128: the current result lacks'
	edited '.results[0].throughput_fps /= 2 | del(.results[1])'
	compares 1 regressed
	edited '.results += [.results[0]]'
	compares 3 'the baseline lacks'
	edited '.results[0].throughput_fps = null'
	compares 3 'no longer measured'
	edited '.incomplete = "interrupted"'
	compares 3 'did not finish'
	edited '.checks = [{verdict: "inconclusive", reason: "unsure"}]'
	compares 3 'was inconclusive'
	made throughput '' ''
	compares 3 'no value'
}

test_set_ups()
{
	search a.json limit=10M --label firmware=1
	search b.json limit=10M --label firmware=2 --flows=32 --expect 'frame_size > 0'
	jq '.ports[1].mtu = 1500 | .environment.kernel = "9.9"' b.json >c.json
	mv c.json b.json
	compares 0 none
	assert_json stdout '.summary.differences | map([.setting, .current]) == [["port mtu", "16366,1500"],
		["kernel", "9.9"], ["labels.firmware", "2"], ["options", "--flows 32"]]'

	edited '.ports[0].engine = "packet" | .results[0].throughput_fps /= 2'
	compares 3 'the engine has changed'
	edited '.builtin = "built-in switch"'
	compares 3 "built-in"
}

test_checks_that_now_fail()
{
	save a.json '' check igmp --ports m1,m2,m3
	save b.json leave-delay=1h check igmp --ports m1,m2,m3
	compares 1 regressed
	assert_json stdout '[.results[] | select(.outcome == "worse").metric] | unique ==
		["failed_checks", "passed"]'
	expect_exit 0 "$DCTEST" compare b.json a.json
}

test_a_sweep_is_compared_by_its_answer()
{
	printf 'users,rps,ms\n2,65,28\n20,175,111\n50,190,249\n' >a.csv
	printf 'users,rps,ms\n4,65,56\n10,120,111\n30,150,249\n' >b.csv
	save a.json '' capacity --from a.csv --latency 200ms
	save b.json '' capacity --from b.csv --latency 200ms
	compares 1 '2 of 2 values regressed .max_concurrency of summary'
}

# planned FILE GAIN: 1000, 1100, ... 1400 frames a second times GAIN percent, at each of two sizes.
planned()
{
	cat >plan.yaml <<-END
		vary: {size: [64, 128]}
		trials: 5
		probes:
		  p:
		    command: 'test \$size -gt 0 && echo "{\"rate_fps\": \$(((9 + trial) * $2))}"'
		    metrics: {rate_fps: {better: higher}}
	END
	expect_exit 0 "$DCTEST" run plan.yaml -o "$1" -o page.html
}

test_plans_by_their_intervals()
{
	planned a.json 100
	has page.html 2 "//figure//path[contains(@class, 'error')]"
	has page.html 10 "//figure//circle[@class = 'sample']"
	planned b.json 90
	compares 0 'none of 2'
	assert_json stdout '.results[] | .outcome == "within spread" and .metric == "rate_fps"'
	assert_json stdout '.summary.differences | any(.setting == "plan.probes.p.command")'
	planned b.json 80
	compares 1 '2 of 2 values regressed .rate_fps of size 64, probe p: from 1.2k to 960'
	edited '.results[0].bound = "lower"'
	compares 3 'limits the current value'
}

test_keys()
{
	made send '{lost: 0, latency_mean_ns: 5, latency_max_ns: 9}' \
		'{lost: 0, latency_mean_ns: 5, latency_max_ns: 90}'
	compares 0 'none of 2'
	compares 1 '1 of 2' --keys lost,latency_max_ns
	expect_exit 2 "$DCTEST" compare a.json b.json --keys lots
	assert_match "$(<stderr)" "did you mean 'lost'"
	expect_exit 2 "$DCTEST" compare a.json b.json --keys tx_frames
}

test_bad_input()
{
	made send '' ''
	edited '.test = "loss"'
	expect_exit 2 "$DCTEST" compare a.json b.json
	assert_match "$(<stderr)" "of 'send' and the other of 'loss'"
	expect_exit 2 "$DCTEST" compare a.json none.json
	expect_exit 2 "$DCTEST" compare a.json
	expect_exit 2 "$DCTEST" compare a.json a.json --tolerance -1
	expect_exit 2 "$DCTEST" compare a.json a.json -o none/page.html
}

# sampled FILE VALUE...: a plan with a trial for each value.
sampled()
{
	printf '{"v": %s, "other": 1}\n' "${@:2}" >values
	cat >plan.yaml <<-END
		trials: $(($# - 1))
		probes: {p: {command: [sed, -n, '\${trial}p', values], metrics: {v: {better: higher}, other: {}}}}
	END
	expect_exit 0 "$DCTEST" run plan.yaml -o "$1"
}

test_a_device_that_fails_now_and_then()
{
	sampled a.json 100 101 99
	sampled b.json 100 100 0
	compares 3 'too few repeats'
	sampled b.json 100 null null
	compares 3 'some trials gave no value'
	sampled b.json 50 50 null
	compares 1 regressed
}

# timed FILE DEFINITION
timed()
{
	cat >plan.yaml <<-END
		probes:
		  p: {run: latency, ports: [m1, m2], size: 64, rate: 10%, duration: 1ms, definition: $2}
	END
	save "$1.vnfbr.json" '' run plan.yaml -o "$1.json"
}

test_a_plan_whose_timing_has_changed()
{
	timed a filo
	timed b lifo
	assert_json b.json '[.results[].timed_by] | unique == [null, "software LIFO"]'
	compares 3 'the definition of latency has changed'
	expect_exit 3 "$DCTEST" compare a.vnfbr.json b.vnfbr.json
	expect_exit 0 "$DCTEST" compare a.json a.json
}

test_no_output_replaces_an_input()
{
	local line

	echo '{"probes": {"p": {"command": "echo 1"}}}' >plan.json
	expect_exit 0 "$DCTEST" run plan.json -o a.json -o b.json -o gym.vnfbr.json
	mkdir plans
	echo '{"hosts": "h"}' >lab.json
	echo '{lab: ../lab.json, probes: {p: {command: echo 1}}}' >plans/plan.yaml
	printf 'concurrency,requests/s,ms\n1,10,100\n9,30,300\n' >sweep.csv
	expect_exit 0 "$DCTEST" send --count 1 --rate 1pps --write sent.pcap
	ln -s sweep.csv link.csv
	sha256sum ./*.{json,csv,pcap} >sums
	for line in 'compare a.json b.json -o ./a.json' 'compare a.json b.json -o b.json' \
		'run plan.json -o plan.json' 'report gym.vnfbr.json -o gym.vnfbr.json' \
		'run plans/plan.yaml -o lab.json' 'compare - b.json -o a.json' \
		'capacity --from sweep.csv --latency 200ms -o link.csv' 'ports --lab lab.json -o lab.json' \
		'send --pcap sent.pcap --write sent.pcap'; do
		# shellcheck disable=SC2086
		expect_exit 2 "$DCTEST" $line <a.json
		assert_match "$(<stderr)" 'would replace the input'
	done
	expect_exit 2 "$DCTEST" send --count 1 --flow-stats new.csv -o ./new.csv
	assert_match "$(<stderr)" 'two outputs'
	sha256sum --quiet --check sums
	expect_exit 0 "$DCTEST" report a.json --label model=X -o a.json
}

run_cases
