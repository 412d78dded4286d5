#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# How selftests/run counts, and what selftests/lib.sh takes for a failure.
# shellcheck disable=SC2016
# shellcheck source=selftests/lib.sh
source "$(dirname "$0")/../lib.sh"

# expect_count CODE SUMMARY LINE...: runs a suite made of the lines.
expect_count()
{
	printf '%s\n' '#!/bin/bash' "${@:3}" >probe.sh
	chmod +x probe.sh
	DCTEST_CASE=${only-} expect_exit "$1" "$DCTEST_SOURCE/selftests/run" probe.sh
	assert_eq "$(tail -n 1 stdout)" "$2"
}

expect_cases()
{
	expect_count "$1" "$2" 'source "$DCTEST_SOURCE/selftests/lib.sh"' "${@:3}" run_cases
}

test_counts_each_case()
{
	expect_cases 1 '2 passed, 1 failed, 1 skipped' 'test_a() { echo not ok 9; }' \
		'test_b() { echo ok 9; false; true; }' 'test_c() { skip why; }' 'test_d() { true; }'
	assert_match "$(<stdout)" 'probe.sh:4: status 1 from: false'
}

test_skip_code_of_a_command_is_a_failure()
{
	expect_cases 1 '0 passed, 1 failed, 0 skipped' 'test_a() { sh -c "exit 4"; }'
}

test_filter_chooses_a_case()
{
	only=b expect_cases 0 '1 passed, 0 failed, 0 skipped' \
		'test_a() { false; }' 'test_b() { :; }'
}

test_suite_without_cases_fails()
{
	expect_cases 1 '0 passed, 1 failed, 0 skipped'
}

test_missing_plan_fails()
{
	expect_count 1 '1 passed, 1 failed, 0 skipped' 'echo ok 1 a'
}

test_crash_fails()
{
	expect_count 1 '1 passed, 1 failed, 0 skipped' 'echo 1..2' 'echo ok 1 a' 'kill -KILL $$'
}

test_bad_exit_status_fails()
{
	expect_count 1 '1 passed, 1 failed, 0 skipped' 'echo 1..1' 'echo ok 1 a' 'exit 3'
}

test_time_out_fails()
{
	expect_cases 1 '0 passed, 1 failed, 0 skipped' '# timeout: 1' 'test_a() { sleep 1000; }'
	assert_match "$(<stdout)" 'timed out'
}

test_false_assertions_fail()
{
	expect_cases 1 '0 passed, 9 failed, 0 skipped' \
		'test_a() { assert_eq 1 2; }' \
		'test_b() { assert_near 97.9 100 2; }' \
		'test_c() { assert_near null 0 2; }' \
		'test_d() { assert_match abc ^b; }' \
		'test_e() { expect_exit 1 true; }' \
		'test_f() { echo [0,1] >f; assert_json f ".[] == 1"; }' \
		'test_g() { echo [] >f; assert_json f ".[] == 1"; }' \
		'test_h() { : >f; assert_json f true; }' \
		'test_i() { wait_for 0 false; }'
}

test_true_assertions_pass()
{
	assert_near 102 100 2
	assert_near 0 0 1
	echo '[1, 1]' >file
	assert_json file '.[] == $n' --argjson n 1
}

run_cases
