#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# runs-on: host 6.12
#
# A host's CPU and memory limits: in the guest under version 2 of control groups.
# shellcheck source=selftests/lab/common.bash
source "$(dirname "$0")/common.bash"

test_limits_are_real()
{
	local share

	mount_groups
	up <<-END
		hosts: {limited-host: {cpus: 0.2, memory: 32M}, free: {}}
	END
	on 0 free dd if=/dev/zero of=/dev/null bs=64M count=1
	on 137 limited-host dd if=/dev/zero of=/dev/null bs=64M count=1

	# shellcheck disable=SC2016
	on 0 limited-host bash -c 'TIMEFORMAT=%P; time while ((SECONDS < 3)); do :; done'
	share=$(<stderr)
	((${share%[.,]*} < 30)) || fail "the host used $share% of a core"

	expect_exit 0 "$DCTEST" lab down test
	assert_eq "$(find /sys/fs/cgroup -name 'dctest-limited-host-*')" '' "what is left"
}

run_cases
