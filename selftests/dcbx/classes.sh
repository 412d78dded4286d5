#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# --dcbx: pfc and qos take their classes from a switch, for which another dctest speaks.
# shellcheck source=selftests/lib.sh
source "$(dirname "$0")/../lib.sh"

# advertise PORTS OPTION...
advertise()
{
	"$DCTEST" dcbx --ports "$1" --role unwilling --duration 100s --json "${@:2}" >switch &
	switch=$!
}

# The bridge knows nothing of these classes, so any verdict on it will do.
measure()
{
	"$DCTEST" "$@" --dcbx --duration 20ms --json >stdout 2>stderr || true
	cat stderr
}

test_qos_takes_the_classes_of_its_egress()
{
	make_switch 3
	advertise dut/s1,dut/s2,dut/s3 --dialect cee --classes 0,0,0,1,1,0,2,3 \
		--bandwidth 30,70,strict,0
	measure qos --ports p1,p2,p3 --speed 10M
	assert_json stdout '[.results[] | [.priority, .strict, .weight_percent]] | unique ==
		[[0, false, 30], [3, false, 70], [6, true, null]]'
	assert_json stdout '(.departures | any(test("Class 3 of DCBX is not tested"))) and
		(.checks | all(.reason | test("DCBX") | not))'
}

test_pfc_takes_the_priorities()
{
	make_switch 3
	advertise dut/s1,dut/s2,dut/s3 --pfc 4
	measure pfc lossless --ports p1,p2,p3 --speed 10M --lossy 3
	assert_json stdout '[.results[] | [.priority, .pfc]] | unique == [[3, false], [4, true]]'
	kill "$switch"
	wait "$switch" || true
	assert_json switch '[.results[] | [.outcome, .pfc_priorities]] == [range(3) | ["agreed", [4]]]'
}

test_refusals()
{
	make_switch 2
	expect_exit 2 "$DCTEST" pfc response --ports p1,p2 --dcbx --pfc 3
	assert_match "$(<stderr)" 'leave out --pfc'
	expect_exit 2 "$DCTEST" pfc response --dcbx
	assert_match "$(<stderr)" 'nothing built in speaks DCBX'
	expect_exit 3 "$DCTEST" pfc headroom --ports p1,p2 --dcbx --dcbx-timeout 50ms
	assert_match "$(<stderr)" 'p1: sent .*awaited'
}

run_cases
