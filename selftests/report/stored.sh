#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# dctest report: files of earlier and later releases, files as people save them, and bad ones.
# The files in format-1/ are never changed: every release has to open them.
# shellcheck source=selftests/report/common.sh
source "$(dirname "$0")/common.sh"

kept=$DCTEST_SOURCE/selftests/report/format-1
sample=$kept/throughput.json

# opens FILE STATUS LINE: with nothing lost, and with that line in its table.
opens()
{
	expect_exit "$2" "$DCTEST" report "$1" -o again.json -o again.html -o again.xml -o again.csv
	assert_match "$(<stdout)" "$3"
	diff <(jq . "$1") <(jq . again.json)
	xmllint --noout again.html again.xml
}

# refused REGEX [ARGUMENT...]: by default the file bad.json. An earlier output stays.
refused()
{
	local arguments=("${@:2}")

	echo earlier >out.html
	expect_exit 2 "$DCTEST" report "${arguments[@]:-bad.json}" -o out.html
	assert_match "$(<stderr)" "^dctest: .*$1"
	assert_eq "$(wc -l <stderr) $(<stdout)$(<out.html)" "1 earlier"
}

# spoiled REGEX FILTER
spoiled()
{
	jq "$2" "$sample" >bad.json
	refused "bad.json: $1"
}

test_format_1()
{
	opens "$sample" 0 '1518 +812.6k .* 99.98% +line.*passed: throughput_percent >= 10'
	opens "$kept/suite.json" 0 'latency:.*512 +2.349M +1.32 us.*back-to-back:'
	opens "$kept/igmp.json" 1 'failed: '
	opens "$kept/capacity.json" 0 'Highest concurrency: 39'
	opens "$kept/run.json" 0 '0.1 +fwd +forwarding_fps +6 +18.91k'
	has again.html 24 "//figure[starts-with(figcaption, 'Over time')]/svg/path[contains(@class, 'thin')]"
	expect_exit 0 "$DCTEST" compare "$kept/suite.json" "$kept/suite.json"
}

test_keys_and_tests_of_a_later_release()
{
	jq '.new = {a: [1]} | .results[].wander_ns = 1500 | .results[0].hops = [{via: "x"}] |
		.summary.score = 3 | del(.results[].expected_percent)' "$sample" >later.json
	opens later.json 0 'Frames/s'
	assert_match "$(<again.csv)" ',wander_ns.*,1500'
	expect_exit 1 "$DCTEST" report later.json --expect 'wander_ns < 1us'
	expect_exit 0 "$DCTEST" report later.json --expect 'wander_ns < 2us' --expect 'score == 3'
	jq '.results[0].limited_by = "tester"' later.json >bound.json
	expect_exit 3 "$DCTEST" report bound.json --expect 'wander_ns < 2us'

	jq '.test = "telepathy"' later.json >unknown.json
	opens unknown.json 0 'Wander.* 1.5 us.*Score: 3'
	assert_match "$(<stderr)" "no test 'telepathy'"
	jq '.results[0].test = "telepathy"' "$kept/suite.json" >part.json
	opens part.json 0 'telepathy .*latency:'
}

test_as_people_save_them()
{
	local file

	"$DCTEST" report "$sample" -o clean.json >expected
	{ printf '\xef\xbb\xbf\n' && sed 's/$/\r/' clean.json && printf '\r\n\r\n'; } >windows.json
	jq -S --tab . clean.json >sorted.JSON
	for file in windows.json sorted.JSON; do
		"$DCTEST" report "$file" | diff expected -
	done
	"$DCTEST" report - <clean.json | diff expected -

	echo '{"format": 1, "test": "reset", "results": [{"outage_ns": 2e9}]}' >least.json
	expect_exit 0 "$DCTEST" report least.json --expect 'outage_ns <= 2s' -o a.html -o a.xml
}

test_expectations_replace_the_stored_ones()
{
	expect_exit 1 "$DCTEST" report "$sample" --expect 'throughput_percent >= 99' -o failed.json
	assert_json failed.json '[.checks[].expect] == ["throughput_percent >= 99"]'
	assert_match "$(<stderr)" 'replaces the expectations'
	expect_exit 1 "$DCTEST" report failed.json
	expect_exit 0 "$DCTEST" report failed.json --expect 'reordered == 0' --label by=me -o failed.json
	assert_json failed.json '.verdict == "passed" and .environment.labels == {model: "X100", by: "me"}'

	expect_exit 1 "$DCTEST" report "$kept/igmp.json" --expect 'missing >= 0'
	refused "did you mean 'throughput_fps'" "$sample" --expect 'throughput_fsp > 1'
}

test_what_was_in_doubt_stays_so()
{
	jq '.results[0].limited_by = "tester"' "$sample" >bound.json
	expect_exit 3 "$DCTEST" report bound.json --expect 'throughput_percent >= 99'
	jq '.incomplete = "the link went down"' "$sample" >cut.json
	expect_exit 3 "$DCTEST" report cut.json --expect 'throughput_percent >= 1'
	assert_match "$(<stderr)" 'the link went down'

	jq '.checks = [{test: "latency", verdict: "inconclusive", reason: "unsure"}]' \
		"$kept/suite.json" >unsure.json
	expect_exit 3 "$DCTEST" report unsure.json --json --expect 'latency.lost == 0' \
		--expect 'loss.lost == 0'
	assert_json stdout '[.checks[1:][].verdict] == ["inconclusive", "passed"]'

	jq '.verdict = "passed"' "$kept/igmp.json" >claims.json
	expect_exit 1 "$DCTEST" report claims.json
}

test_no_gate_passes_on_the_builtin_switch_by_accident()
{
	local tool=$DCTEST_BUILD/selftests/cli/sample_tool

	expect_exit 2 "$tool" sample -o junit.xml
	assert_match "$(<stderr)" 'JUnit output needs named ports'
	expect_exit 0 "$tool" sample -o unnamed.json -o page.html
	expect_exit 2 "$tool" report unnamed.json -o junit.xml
	expect_exit 2 "$tool" report unnamed.json --expect 'lost == 0'
	expect_exit 2 "$tool" compare unnamed.json unnamed.json -o junit.xml
	[[ ! -e junit.xml ]] || fail "a refused file was written"

	DCTEST_PORTS=builtin expect_exit 0 "$tool" sample -o named.json
	expect_exit 0 "$tool" report named.json --expect 'lost == 0' -o junit.xml
}

test_files_that_are_no_result()
{
	refused "cannot read 'bad.json'"
	refused 'Is a directory' .
	refused 'binary' /dev/zero
	: >bad.json
	refused 'is empty'
	jq . "$sample" | iconv -t UTF-16 >bad.json
	refused 'UTF-16'
	jq . "$sample" | sed '21,$d' >bad.json
	refused 'line 21: it is cut short'
	jq . "$sample" | sed '3s/,$//' >bad.json
	refused 'line 4: this is not JSON'
	cat "$sample" "$sample" >bad.json
	refused 'line 2: more follows'
	"$DCTEST" report "$sample" -o table.csv >/dev/null
	refused "does not begin with '\\{'" table.csv
	echo '{"a": 1}' >bad.json
	refused 'no result'
}

test_values_of_the_wrong_kind()
{
	spoiled 'it has format 2.*upgrade' '.format = 2'
	spoiled '"results" is missing' 'del(.results)'
	spoiled '"ports" is not a list' '.ports = {}'
	spoiled 'results\[1\] is not an object' '.results[1] = null'
	spoiled 'results\[1\].throughput_fps is not a number' '.results[1].throughput_fps = "5"'
	spoiled 'results\[0\].trials\[0\].paths\[0\].rx_port is not text' \
		'.results[0].trials[0].paths[0].rx_port = 2'
	spoiled 'checks\[0\].verdict is not' '.checks[0].verdict = "fine"'
	spoiled 'departures\[0\] is not text' '.departures[0] = null'
	echo '{"format": 1, "test": "reset", "results": [{"outage_ns": 1e999}]}' >bad.json
	refused 'outage_ns is not a finite number'
}

test_limits()
{
	truncate -s 2049M bad.json
	refused 'the most is 2048 MiB'
	printf '{"a":%.0s' {1..40} >bad.json
	refused 'nesting too deep'
	spoiled 'summary has too many unknown keys' \
		'.summary = ([range(1001) | {key: "k\(.)", value: 1}] | from_entries)'
}

run_cases
