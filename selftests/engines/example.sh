#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# The example of the library, built as its manual says.
# shellcheck source=selftests/lib.sh
source "$(dirname "$0")/../lib.sh"

test_count()
{
	cc -Wall -Wextra -Werror -I"$DCTEST_SOURCE/include" "$DCTEST_SOURCE/examples/count.c" \
		-L"$DCTEST_BUILD" -ldctest -o count
	export LD_LIBRARY_PATH=$DCTEST_BUILD
	make_cable a b
	assert_eq "$(./count a b)" 'sent 10000, received 10000'
	expect_exit 1 ./count a c
	assert_match "$(<stderr)" 'no port c'
}

run_cases
