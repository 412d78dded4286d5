#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# runs-on: uml
# shellcheck source=selftests/lib.sh
source "$(dirname "$0")/../lib.sh"
# shellcheck source=selftests/ovs.sh
source "$DCTEST_SOURCE/selftests/ovs.sh"

test_compares_a_bridge_with_open_vswitch()
{
	ovs_available || skip "Open vSwitch is missing; run 'selftests/packages test'"
	DURATION=50ms MAX_GROUPS=20 LAST_MEMBER_INTERVAL=10 \
		expect_exit 0 "$DCTEST_SOURCE/examples/bridge-vs-ovs.sh" results
	cat stdout
	assert_match "$(grep Throughput stdout)" '[0-9]+ +(>=)?[0-9]+$'
	assert_match "$(grep Groups stdout)" '>=20 +>=20$'
	# A bridge asks twice, an interval apart, before it stops.
	assert_json results/bridge-leave.json '.results[0].delay_ns > 190e6 - .results[0].clock_error_ns'
	assert_json results/ovs-leave.json '.results[0].delay_ns != null'
}

run_cases
