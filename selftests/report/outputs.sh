#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# What the HTML page and JUnit XML say, as libxml2 reads them.
# shellcheck disable=SC2016
# shellcheck source=selftests/report/common.sh
source "$(dirname "$0")/common.sh"

# figure TITLE: a path to it.
figure()
{
	echo "//figure[starts-with(figcaption, '$1')]"
}

# place TITLE LABEL AXIS: where the figure has that tick, or the mark with that tooltip.
place()
{
	xpath page.html "string($(figure "$1")/svg/text[. = '$2']/@$3 |
		$(figure "$1")/svg/g[title = '$2']/circle/@c$3)"
}

test_junit_has_a_case_for_each_verdict()
{
	search result.json 'tester-limit=1M' -o junit.xml --label model=X100 \
		--expect 'frame_size >= 64' --expect 'frame_size < 100' \
		--expect 'throughput_percent >= 99'
	assert_eq "$(xpath junit.xml 'concat(//testsuite/@tests, //testsuite/@failures,
		//testsuite/@errors, //testsuite/@skipped)')" 4110
	has junit.xml 4 //testcase
	has junit.xml 1 "//testcase[@name = 'frame_size < 100']/failure[contains(@message, 'got 128')]"
	has junit.xml 1 "//testcase[@name = 'throughput_percent >= 99']/error"
	has junit.xml 1 "//property[@name = 'label.model' and @value = 'X100']"
	assert_eq "$(xpath junit.xml 'string(//system-out)')" "$(<table)"

	jq '.checks = [] | .incomplete = "interrupted"' result.json >cut.json
	expect_exit 3 "$DCTEST" report cut.json -o junit.xml
	has junit.xml 1 "//testcase/error[@message = 'interrupted']"
}

test_junit_names_are_the_same_whatever_the_outcome()
{
	save good.json '' check igmp --ports m1,m2,m3 -o good.xml
	save bad.json leave-delay=1h check igmp --ports m1,m2,m3 -o bad.xml
	has good.xml 0 '//failure | //error'
	has bad.xml "$(jq '[.results[] | select(.verdict == "failed")] | length + 1' bad.json)" //failure
	diff <(xpath good.xml //testcase/@name) <(xpath bad.xml //testcase/@name)
}

test_points_lie_where_the_axes_say()
{
	local title='Loss against load'

	# Half of the line rate, so that half of the full load is lost, and none of half of it.
	save result.json 'limit=7440476 buffer-frames=4' loss --ports m1,m2 --direction one \
		--size 64 --duration 1ms -o page.html
	assert_near "$(xpath page.html "string(($(figure "$title")//circle)[last()]/@cy)")" \
		"$(place "$title" 50% y)" 5
	assert_near "$(xpath page.html "string(($(figure "$title")//circle)[last()]/@cx)")" \
		"$(place "$title" 100% x)" 0.1
	assert_eq "$(xpath page.html "string(($(figure "$title")//circle)[1]/@cy)")" 258
	has page.html "$(jq '.results | length' result.json)" "$(figure "$title")//circle"
}

# Between 64 and 1518 bytes, a straight line would be five times too high in the middle.
test_the_theoretical_curve_is_a_curve()
{
	local title='Throughput by frame size'

	search result.json '' --size 64,1518 --direction one -o page.html
	xpath page.html "string($(figure "$title")/svg/path[contains(@class, 'reference')]/@d)" |
		tr ML '\n' | awk -v left="$(place "$title" 64 x)" -v right="$(place "$title" 1518 x)" \
		-v top="$(place "$title" 15M y)" -v bottom="$(place "$title" 0 y)" 'NF {
			size = 64 + ($1 - left) / (right - left) * (1518 - 64)
			y = bottom + (top - bottom) * 10e9 / (8 * (size + 20)) / 15e6
			if (($2 - y) ^ 2 > 1) exit 1
			points++
		} END { exit points < 20 }'
}

test_a_bound_is_not_drawn_as_a_measurement()
{
	search result.json tester-limit=1M --size 64,1518 -o page.html
	has page.html 1 "$(figure 'Throughput by')//g[title = 'Measured: at least 2M']/path[@class = 'open']"
	has page.html 1 "$(figure 'Throughput by')//circle"
	has page.html 1 "//section/div//td[. = '≥2M']"
}

test_the_heat_map_shows_the_slow_port()
{
	save result.json 'speed=10G,10G,1G,10G buffer-frames=8' send --ports m1,m2,m3,m4 --mesh full \
		--rate 2Mpps --force --speed 10G --duration 1ms -o page.html
	has page.html 12 "$(figure 'Loss by path')//rect[title]"
	has page.html 3 "$(figure 'Loss by path')//rect[title and @class != 'h0']"
	has page.html 3 "$(figure 'Loss by path')//rect[contains(title, 'to m3:') and @class != 'h0']"
}

# One frame in 50 is held back by 100 us.
test_the_distribution_shows_the_tail()
{
	save result.json 'reorder=50 reorder-delay=100us' send --ports m1,m2 --rate 1Mpps --count 5000 \
		-o page.html
	assert_json result.json '.results[0] | . as $row | .percentiles |
		map(.percent) == [0, 10, 25, 50, 75, 90, 95, 98, 99, 99.5, 99.9, 99.95, 100] and
		.[0].latency_ns == $row.latency_min_ns and .[-1].latency_ns == $row.latency_max_ns and
		all(.[:7][]; .latency_ns < 1000) and all(.[8:][]; .latency_ns > 99000)'
	has page.html 13 "$(figure 'Latency distribution')//circle"
}

test_timelines()
{
	save result.json 'pfc=3 pause-late=500us' pfc response --ports m1,m2 --pauses 4 -o page.html
	assert_json result.json '.results[] | .asked_ns as $asked | [.timeline[] | select(.paused)] |
		length == 8 and all(.[]; .to_ns - .from_ns - $asked -
			(if .lane == "as asked" then 0 else 500000 end) | fabs < 5000)'
	has page.html 16 "$(figure 'Pauses and')//rect[starts-with(title, 'Paused')]"

	save result.json '' pause --ports m1 --schedule 3:200us:500us --duration 1100us
	assert_json result.json '[.results[0].timeline[] | select(.paused) | .from_ns, .to_ns] ==
		[0, 200000, 500000, 700000, 1000000, 1100000]'
}

test_error_bars_are_the_interval()
{
	local bar ends

	# With 4 repeats, t is 3.1824: the interval of 10 us is 2 us either way.
	echo '{"format": 1, "test": "reset", "results": [
		{"frame_size": 64, "outage_ns": 10000, "outage_stddev_ns": 1256.8, "repeats": 4}]}' >r.json
	expect_exit 0 "$DCTEST" report r.json -o page.html
	bar=$(xpath page.html "string(//path[contains(@class, 'error')]/@d)")
	[[ $bar =~ ^M([0-9.]+).*H([0-9.]+) ]] || fail "no bar in '$bar'"
	ends=("${BASH_REMATCH[@]:1}")
	assert_near "${ends[0]}" "$(place Outage '8 us' x)" 0.1
	assert_near "${ends[1]}" "$(place Outage '12 us' x)" 0.1
}

test_a_plan_is_named_on_its_page()
{
	echo '{name: a<b, description: Why, probes: {p: {command: echo 1}}}' >plan.yaml
	expect_exit 0 "$DCTEST" run plan.yaml -o page.html
	assert_eq "$(xpath page.html 'concat(//header//div[dt = "Plan"]/dd, "/",
		//header//div[dt = "Description"]/dd)')" 'a<b/Why'
}

test_names_stay_text()
{
	local text=$'=1+1</td></title></style><script>x()</script>]]>&amp;"\' onload="x %s%n é'

	save result.json '' send --ports m1,m2,m3 --mesh full --count 9 --label "a=$text" \
		--label $'odd=\x01\xff\xef\xbf\xbf'
	jq --arg text "$text" '(.. | strings) |= $text | .test = "send" | .results[0][$text] = $text |
		.checks = [{expect: $text, verdict: "failed", reason: $text}] | .incomplete = $text |
		.builtin = $text | .environment.labels[$text] = $text' result.json >all.json
	expect_exit 0 "$DCTEST" report result.json -o plain.html -o plain.xml
	xmllint --noout plain.html plain.xml

	expect_exit 1 "$DCTEST" report all.json -o page.html -o junit.xml -o table.csv
	expect_exit 3 "$DCTEST" compare result.json all.json -o compared.html -o compared.xml
	for page in page.html compared.html; do
		has "$page" 0 '//script | //@onload | //@href | //@src | //link | //img'
		has "$page" 1 //style
	done
	assert_eq "$(xpath page.html 'string(//td/code)')" "$text"
	assert_eq "$(xpath page.html 'string(//header//dd[../dt = .])')" "$text"
	assert_eq "$(xpath junit.xml 'string(//failure/@message)')" "$text"
	has compared.xml 0 '//script | //@onload'
	assert_eq "$(grep -cE '(^|,)"?=' table.csv || true)" 0 "the lines with a formula"
	assert_eq "$(grep -c "\"'=1+1" table.csv)" 2 "the lines with the text"
}

run_cases
