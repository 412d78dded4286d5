# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# shellcheck source=selftests/lib.sh
source "${BASH_SOURCE[0]%/*}/../lib.sh"

# use_speed GBITS: sets what scales with the speed, so that a trial has about 150,000 frames a port.
# shellcheck disable=SC2034
use_speed()
{
	gbits=$1
	line=$((gbits * 1000000000 / 672)) # 64-byte frames a second
	limit=$((line * 6 / 10))
	trial_ns=$((100000000 / gbits))
}
use_speed 10

# model STATUS SETTINGS COMMAND OPTION...: leaves the result in the file stdout.
model()
{
	DCTEST_MODEL="speed=${gbits}G $2" DCTEST_PORTS=m1,m2 \
		expect_exit "$1" "$DCTEST_BUILD/dctest-model" "${@:3}" --json
}

# bench STATUS SETTINGS COMMAND OPTION...: with short trials of 64-byte frames, in one direction.
bench()
{
	local words

	read -ra words <<<"$3"
	model "$1" "$2" "${words[@]}" --size 64 --direction one --duration "${trial_ns}ns" "${@:4}"
}

# rows CONDITION: it holds on every row. near(TRUTH; ERROR) is at hand, and so is within(TRUTH; %).
rows()
{
	assert_json stdout "
		def near(truth; error): . != null and (. - truth | fabs) <= error;
		def within(truth; percent): near(truth; truth * percent / 100);
		.results[] | $1"
}

# doubts TEXT: the result is inconclusive, for a reason that has TEXT.
doubts()
{
	assert_json stdout ".verdict == \"inconclusive\" and any(.checks[]; .reason | test(\"$1\"))"
}

# faults REGEX: a check has failed, and each that has is for a reason that matches.
faults()
{
	assert_json stdout ".checks[] | select(.verdict == \"failed\") | .reason | test(\"$1\")"
}

# refused REGEX COMMAND OPTION...
refused()
{
	model 2 '' "${@:2}"
	assert_match "$(<stderr)" "$1"
}
