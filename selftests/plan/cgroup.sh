#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# runs-on: host 6.12
#
# The cgroup monitor: in the guest under version 2 of control groups.
# A guest that this machine holds up charges the delay to its process, so the bounds are wide.
# shellcheck disable=SC2016
# shellcheck source=selftests/lib.sh
source "$(dirname "$0")/../lib.sh"
# shellcheck source=selftests/plan/common.bash
source "$DCTEST_SOURCE/selftests/plan/common.bash"

test_a_cpu_limit_is_real()
{
	mount_groups
	need_limits
	run_plan 0 <<-'END'
		vary: {cpus: 0.05}
		lab: {hosts: {dut: {cpus: $cpus, memory: 200M, start: 'sh -c "while :; do :; done" &'}}}
		probes: {wait: {command: sleep 3; echo 1}}
		monitors:
		  group: {run: cgroup, node: dut, every: 250ms}
		  spinner: {run: process, node: dut, name: sh, every: 250ms}
	END
	assert_json stdout '.summary.variables[0].class == "resource"'
	assert_json stdout '[.results[] | select(.metric == "cpu_percent") | .mean > 0.5 and .mean < 25] == [true, true]'
	assert_json stdout '.results[] | select(.metric == "memory_bytes") | .mean > 0 and .mean < 2e8'
	assert_json stdout '.results[] | select(.metric == "throttled_percent") | .mean > 0 and
		(.samples[0] | (.values | length) > 1 and (.values | length) == (.times_s | length))'
}

test_a_group_is_watched_by_its_path()
{
	mount_groups
	need_limits
	echo "hosts: {spinner: {cpus: 0.05, memory: 200M, start: 'sh -c \"while :; do :; done\" &'}}" >lab.yaml
	"$DCTEST" lab up lab.yaml
	trap '"$DCTEST" lab down lab' EXIT
	# The line of version 1's controller, which comes first, or else that of version 2.
	"$DCTEST" lab exec spinner -- cat /proc/self/cgroup | grep -Em1 '[:,]cpu[:,]|^0::' >line
	expect_exit 0 "$DCTEST" monitor cgroup --path "$(cut -d: -f3 line)" --every 3s --duration 3s --json
	assert_json stdout '.results[0].throttled_percent > 0'
	if [[ $(<line) == 0::* ]]; then
		assert_json stdout '.results[0] | .cpu_percent > 0.5 and .cpu_percent < 25 and
			.memory_bytes > 0 and .memory_bytes < 2e8'
	fi
	expect_exit 3 "$DCTEST" monitor cgroup --path /absent --duration 10ms
}

run_cases
