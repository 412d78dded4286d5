#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# examples/gate.sh, on the model switch and on live routers in a lab.
# shellcheck source=selftests/report/common.sh
source "$(dirname "$0")/common.sh"

gate=$DCTEST_SOURCE/examples/gate.sh

# on_model STATUS SETTINGS ARGUMENT...
on_model()
{
	DCTEST=$DCTEST_BUILD/dctest-model DCTEST_MODEL="buffer-frames=16 $2" \
		expect_exit "$1" "$gate" "${@:3}" throughput --ports m1,m2 --size 64 --duration 1ms
}

test_exit_statuses()
{
	on_model 2 limit=10M baseline.json
	on_model 3 tester-limit=1M --record baseline.json
	[[ ! -e baseline.json ]] || fail "a lower bound became the baseline"
	on_model 0 limit=10M --record baseline.json
	cp baseline.json recorded.json

	on_model 0 limit=9.7M baseline.json
	has reports/comparison.xml 0 '//failure | //error'
	TOLERANCE=2% on_model 1 limit=9.7M baseline.json
	assert_eq "$(grep -c '^throughput on' stdout)" 1 "the runs of a regression"
	has reports/comparison.xml 5 //failure
	on_model 2 limit=1M reports/result.json
	on_model 3 tester-limit=1M baseline.json
	assert_eq "$(grep -c '^throughput on' stdout)" 3 "the inconclusive runs"

	on_model 3 dead=1,2 baseline.json
	assert_eq "$(ls reports)" "" "what is left of earlier runs"
	cmp baseline.json recorded.json
	expect_exit 2 "$gate" baseline.json throughput
	assert_match "$(<stderr)" 'needs named ports'
}

# on_routers STATUS SPEED ARGUMENT...
# The sender sleeps between frames, and where that is allowed goes first when it wakes. If it stalls
# all the same, the run is inconclusive and is repeated.
on_routers()
{
	local urgently=(chrt --fifo 1)

	"${urgently[@]}" true 2>/dev/null || urgently=()
	sed "s/speed: 4M/speed: $2/" "$DCTEST_SOURCE/examples/router.yaml" >router.yaml
	ATTEMPTS=20 expect_exit "$1" "${urgently[@]}" "$gate" "${@:3}" throughput --lab router.yaml \
		--direction one --size 256 --rate 2500pps --duration 1s --resolution 1%
}

test_a_router_that_is_10_percent_slower()
{
	on_routers 0 4M --record baseline.json
	on_routers 0 4M baseline.json
	on_routers 1 3.6M baseline.json
	assert_json reports/comparison.json '.results[] | select(.metric == "throughput_fps") |
		.outcome == "worse" and .change_percent > -15'
}

run_cases
