#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# runs-on: host uml 6.1 6.12
#
# With no ports named, a full mesh on the built-in switch finds its known answer.
# shellcheck source=selftests/throughput/common.sh
source "$(dirname "$0")/common.sh"

test_full_mesh()
{
	expect_throughput $((4 * 8000000 / 8 / 1538)) --mesh full --size 1518
	assert_json stdout '.results[] | (.expected_percent | round) == 80 and
		(.trials[].paths | length) == 12'
	assert_json stdout ".ports[].engine == \"$engine\""
	assert_json stdout '.departures | any(test("60 s"))'
	assert_match "$(<stderr)" "built-in switch"
}

test_jumbo_frames()
{
	measure send --size 9216 --rate 50% --count 10 --verify
	assert_json stdout '.results[] | .rx_frames == 20 and .corrupted == 0'
}

run_cases
