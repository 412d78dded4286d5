#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# How the module scales over queues. It needs two CPUs, and so the emulated guest.
#
# runs-on: 6.12
# shellcheck source=selftests/bench/common.sh
source "$(dirname "$0")/common.sh"

rate_on()
{
	checked_rate --engine kmod --ports a,b --flows 64 --duration 1s --cpus "$1"
}

bench_two_threads()
{
	ip link add name a numtxqueues 2 numrxqueues 2 type veth peer name b numtxqueues 2 \
		numrxqueues 2
	raise_quietly a b
	compare 'two threads on two queues, beside one' 1.7 'rate_on 0,1' 'rate_on 1'
}

run_benches
