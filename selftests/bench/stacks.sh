#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# Each header stack, at the least size that holds it, beside plain UDP of that size. Both have the
# 64 flows of a benchmark, so that fields vary.
#
# runs-on: uml
# shellcheck source=selftests/bench/common.sh
source "$(dirname "$0")/common.sh"
# shellcheck source=selftests/traffic/stacks.bash
source "$(dirname "$suite")/../traffic/stacks.bash"

rounds=${DCTEST_ROUNDS:-3}

rate()
{
	checked_rate --engine kmod --ports a,b --flows 64 --duration 100ms "$@"
}

bench_stacks()
{
	local stack least options

	make_cable a b
	for stack in "${stacks[@]:1}"; do
		read -r least _ options <<<"$stack"
		compare "${options//--/}" 0.8 "rate --size $least $options" "rate --size $least"
	done
}

bench_imix()
{
	make_cable a b
	compare 'IMIX, beside its mean size' 0.8 'rate --size imix' 'rate --size 362'
}

run_benches
