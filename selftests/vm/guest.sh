#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# The guest runner, with one kernel for each hypervisor.
#
# boots: uml 6.12
# timeout: 400
# shellcheck source=selftests/lib.sh
source "$(dirname "$0")/../lib.sh"

guest()
{
	BUILD=$DCTEST_BUILD "$DCTEST_SOURCE/selftests/vm/run" --kernel "$@"
}

# Many claims share a boot, since each boot costs seconds.
# shellcheck disable=SC2016
test_acts_like_a_local_command()
{
	local words=('a b' '' "\"q\" '\$x\\" $'two\nlines' '*')

	mkdir 'odd, folder' && cd 'odd, folder'
	DCTEST_PROBE='x y' expect_exit 42 guest "$1" bash -ec '
		printf "[%s]" "$@" "$DCTEST_PROBE" "$PWD" "$UID"
		test -d /sys/module/dctest -a -f "$DCTEST_MODULES/dctest.ko" -a ! -w /etc
		ip link add name a1 type veth peer name a2
		seq 50000 >made
		cat made >/dev/stderr
		sleep 1000 &
		exit 42' - "${words[@]}"
	assert_eq "$(<stdout)" "$(printf '[%s]' "${words[@]}" 'x y' "$(pwd -P)" 0)"
	seq 50000 | cmp - made
	cmp made stderr
}

test_kernel_warning_fails()
{
	expect_exit 125 guest "$1" sh -c 'echo "<4>WARNING: CPU: 0 PID: 1 at probe" >/dev/kmsg'
	assert_match "$(<stderr)" 'the kernel reported: .*WARNING.*probe'
}

test_time_out_fails()
{
	expect_exit 124 guest "$1" --timeout 1 sleep 1000
	assert_match "$(<stderr)" 'timed out after 1 s'
}

run_cases uml 6.12
