# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash

PATH=$PATH:$DCTEST_SOURCE/build/iperf3/usr/bin

# run_plan CODE [OPTION...]: the plan is on standard input, and the result goes to "stdout".
run_plan()
{
	cat >plan.yaml
	expect_exit "$1" "$DCTEST" run plan.yaml --json "${@:2}"
}

# refused PLAN MESSAGE [OPTION...]
refused()
{
	printf '%b\n' "$1" | run_plan 2 "${@:3}"
	assert_match "$(<stderr)" "$2" 'the message'
	[[ ! -s stdout && ! -e ran && ! -e plan.yaml.journal ]] || fail "it ran: $1"
}

need_limits()
{
	echo 'hosts: {a: {cpus: 1, memory: 1G}}' >limits.yaml
	"$DCTEST" lab run limits.yaml -- true 2>stderr || skip "$(<stderr)"
}

# Compiles the example's forwarder as ./forwarder.
build_forwarder()
{
	cc -O2 -o forwarder "$DCTEST_SOURCE/examples/forwarder.c"
}

is_gone()
{
	[[ ! -e /proc/$1 || $(<"/proc/$1/stat") == *') Z '* ]]
}

has_lines()
{
	[[ -e $1 ]] && (($(wc -l <"$1") >= $2))
}
