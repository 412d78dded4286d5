#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# Parsing, outputs and exit codes, through the made-up commands of sample_tool.c.
# shellcheck source=selftests/lib.sh
source "$(dirname "$0")/../lib.sh"

tool=$DCTEST_BUILD/selftests/cli/sample_tool
unset DCTEST_PORTS

# refused REGEX ARGUMENT...: one line, exit 2, and no result.
refused()
{
	expect_exit 2 "$tool" "${@:2}"
	assert_match "$(<stderr)" "^dctest: .*$1"
	assert_eq "$(wc -l <stderr)" 1 "the number of lines"
	assert_eq "$(<stdout)" ""
}

test_help()
{
	expect_exit 0 "$tool" help
	assert_match "$(<stdout)" "mock suite +Report two made-up tests"
	expect_exit 0 "$tool" sample --help
	assert_match "$(<stdout)" "--size N,\.\.\. +Frame sizes \(default: 64,1518\)"
	assert_match "$(<stdout)" "rate_fps lost.*dctest sample --size 64"
	expect_exit 0 "$tool" help mock suite
	assert_match "$(<stdout)" "\(default: 512\)"
	expect_exit 0 "$tool" --version
	assert_match "$(<stdout)" "^dctest [0-9]+\.[0-9]+"
	expect_exit 2 "$tool"
}

test_bad_commands()
{
	refused "did you mean 'sample'" smaple
	refused "did you mean 'mock suite'" mock siute
	refused "one of: echo, suite" mock
	refused "dctest help" zzzzzz
	refused "options follow the command" --sample --size 64
	refused 'x1b\[2J' $'\e[2J\n'
}

test_bad_options()
{
	refused "did you mean '--size'" sample --siz 64
	refused "unknown option '-size'" sample -size 64
	refused "--size needs a value" sample --size
	refused "--ports needs a value" sample --ports --json
	refused "--output needs a value" sample -o
	refused "--json takes no value" sample --json=yes
	refused "the least is 64" sample --size=63
}

test_arguments()
{
	assert_eq "$("$tool" mock echo -- --word)" --word
	refused "WORD is missing" mock echo
	refused "unexpected argument 'two'" mock echo one two
}

test_ports()
{
	DCTEST_PORTS=a,b "$tool" sample --json >variable.json
	assert_json variable.json '[.ports[].name] == ["a", "b"]'
	DCTEST_PORTS=a,b "$tool" sample --json --ports c >option.json
	assert_json option.json '[.ports[].name] == ["c"]'
	DCTEST_PORTS=a,,b refused "DCTEST_PORTS" sample
	refused "named twice" sample --ports a,b --to a
	refused "whole switch" sample --ports a,builtin
	refused "needs ports" mock suite
}

test_table()
{
	"$tool" sample --ports a,b | sed 's/ *$//' >table
	diff - table <<-EOF
		sample on a, b at 10 Gbit/s, engine packet

		Size  Frames/s  Limit
		  64    14.88M  dut
		1518    812.7k  dut

		Sizes tried: 2

		Departures from the standard procedure:
		  - no frames were sent
	EOF
}

test_table_shows_bounds_faults_and_the_built_in_switch()
{
	expect_exit 0 "$tool" sample --limited-by tester --lost 3 --remark $'\e[31m'
	assert_match "$(<stdout)" '^sample \(built-in switch\).*Lost.* >=14.88M +3 +tester +\\x1b\[31m'
}

test_json()
{
	"$tool" sample --json --size 64 --label model=X --remark $'\xff"\n' >result.json
	iconv -f utf-8 -t utf-8 result.json >/dev/null
	assert_json result.json '.format == 1 and .test == "sample" and .command[1] == "sample"'
	assert_json result.json '(.started | fromdate) > 0 and .environment.labels == {model: "X"}'
	assert_json result.json '.builtin != null and .verdict == null and .summary == {sizes: 1}'
	assert_json result.json '.results == [{frame_size: 64, rate_fps: 14880952.381, lost: 0,
		skew_ns: -5, limited_by: "dut", remark: "\ufffd\"\n", trials: [{lost: 7}]}]'
}

test_csv()
{
	"$tool" sample --size 64 --remark '=SUM("a",1)' -o result.csv -o result.json
	printf '%s\r\n' frame_size,rate_fps,lost,skew_ns,limited_by,remark \
		"64,14880952.381,0,-5,dut,\"'=SUM(\"\"a\"\",1)\"" | cmp - result.csv
	assert_json result.json '.results | length == 1'
}

test_suite()
{
	expect_exit 0 "$tool" mock suite --ports a -o suite.json -o suite.csv \
		--expect 'outage_ns < 1ms' --expect 'rate.frame_size == 512' --expect 'sizes == 1'
	assert_match "$(<stdout)" "rate:.Size +Frames/s.*outage:. Outage +Size.12.3 us +128"
	assert_json suite.json '[.results[].test] == ["rate", "outage"]'
	assert_match "$(<suite.csv)" "^test,frame_size,.*outage,128,,,,,,12345.6"
	expect_exit 1 "$tool" mock suite --ports a --expect 'frame_size == 512'
	assert_match "$(<stdout)" "outage, frame_size 128"
}

test_expectations_set_the_exit_code()
{
	local gate=("$tool" sample --ports builtin --expect 'lost == 0')

	expect_exit 0 "${gate[@]}"
	assert_match "$(<stdout)" "passed: lost == 0"
	expect_exit 3 "${gate[@]}" --limited-by tester
	assert_match "$(<stdout)" "inconclusive: .*the tester did not reach"
	expect_exit 1 "${gate[@]}" --ending check
	expect_exit 1 "${gate[@]}" --lost 2 --json
	assert_json stdout '.verdict == "failed" and .checks[0].expect == "lost == 0"'
	assert_match "$(<stderr)" "failed: lost == 0 \(frame_size 64: got 2; 2 rows in all\)"
}

# With this ending, a test that started would exit 3.
test_refusals_come_before_the_test()
{
	mkdir folder.json
	refused "named ports" sample --ending early --expect 'lost == 0'
	refused "did you mean 'lost'" sample --ending early --ports a --expect 'lots == 0'
	refused ".json, .csv" sample --ending early -o good.json -o result.txt
	refused "No such file" sample --ending early -o missing/result.json
	refused "not a regular file" sample --ending early -o folder.json
	[[ ! -e good.json ]]
}

test_a_broken_test_keeps_the_old_file()
{
	echo old >old.json
	expect_exit 3 "$tool" sample --ending early --json -o old.json -o new.json
	assert_eq "$(<stdout)$(<stderr)" "dctest: the link is down"
	[[ ! -e new.json ]]
	expect_exit 3 "$tool" sample --ending late -o old.json -o new.json
	assert_match "$(<stdout)" "14.88M.*did not finish"
	assert_eq "$(<old.json)" old
	assert_json new.json '.incomplete == "the link went down" and .verdict == "inconclusive"'
}

test_replacing_keeps_links_and_modes()
{
	install -m 600 /dev/null target
	ln -s target link.json
	"$tool" sample -o link.json
	assert_json target '.format == 1'
	assert_eq "$(stat -c %a target)" 600
	assert_eq "$(find . -name '.dctest*')" ""
}

test_write_errors()
{
	local status=0

	"$tool" sample >/dev/full 2>stderr || status=$?
	assert_match "$status $(<stderr)" "^3 .*standard output: No space"

	mkdir small
	mount -n -t tmpfs -o size=4k small small
	echo old >small/result.json
	expect_exit 3 "$tool" sample -o small/result.json
	assert_match "$(<stderr)" "result.json.*No space"
	assert_eq "$(cat small/*)$(ls -A small)" oldresult.json
}

# signal_sample ENDING SIGNAL...: sets status.
signal_sample()
{
	local signal

	rm -f stderr
	"$tool" sample --ending "$1" -o result.json >stdout 2>stderr &
	wait_for test -s stderr
	for signal in "${@:2}"; do
		kill "-$signal" $!
	done
	status=0
	wait $! || status=$?
}

test_an_interrupt_keeps_the_rows()
{
	signal_sample wait INT
	assert_eq "$status" 130
	assert_match "$(<stdout)" "14.88M"
	assert_match "$(<stderr)" "^ 25% 0:03 left  waiting.*dctest: interrupted$"
	assert_json result.json '.incomplete == "interrupted" and (.results | length) == 2'
}

test_a_second_signal_kills()
{
	signal_sample hang INT TERM
	assert_match "$status" '^(130|143)$'
	assert_eq "$(<stdout)" ""
	[[ ! -e result.json ]]
}

run_cases
