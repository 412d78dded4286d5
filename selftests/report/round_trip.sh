#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# A stored result gives every output, and the exit status, that the test itself gave.
# shellcheck source=selftests/report/common.sh
source "$(dirname "$0")/common.sh"

two=(--ports 'm1,m2' --size '64,1518' --duration 1ms)
three=(--ports 'm1,m2,m3' --size 512)
four=(--ports 'm1,m2,m3,m4' --size 512 --duration 1ms)

# again FIGURES SETTINGS COMMAND OPTION...
again()
{
	local ending

	rm -f first.*
	save first.json "${@:2}" -o first.csv -o first.html -o first.xml
	expect_exit "$(<status)" "$DCTEST" report first.json -o again.json -o again.csv \
		-o again.html -o again.xml
	diff table stdout
	for ending in json csv html xml; do
		cmp "first.$ending" "again.$ending"
	done
	xmllint --noout again.xml again.html
	has again.html "$1" //figure

	# Nothing is worse than itself.
	"$DCTEST" compare first.json again.json --json >same.json || true
	assert_json same.json '.summary | .regressions == 0 and .improvements == 0 and
		.differences == null'
}

test_basics()
{
	again 0 '' ports
	again 4 'drop=1000' send "${four[@]}" --mesh full --rate 10%
	again 2 '' calibrate "${two[@]}"
}

test_rfc2544()
{
	again 8 'limit=1M buffer-frames=32' suite rfc2544 "${two[@]}"
	again 4 'limit=5M buffer-frames=32' throughput "${four[@]}" --mesh full --loss 0,1
	again 1 'outage=1ms outage-file=reset' reset --ports m1,m2 --size 64 --rate 100kpps \
		--duration 5ms --trigger 'touch reset'
}

test_rfc2889()
{
	again 7 'table=64 buffer-frames=32' suite rfc2889 "${four[@]}" --addresses 32
}

test_rfc3918()
{
	again 9 'groups=16 join-delay=1ms' suite rfc3918 "${four[@]}"
}

test_rfc8239()
{
	again 8 'buffer=32k' suite rfc8239 "${four[@]}" --ports m1,m2,m3,m4,m5,m6,m7,m8 --repeats 2
}

test_data_center_bridging()
{
	again 3 'pfc=3,4 pause-response=4us' pfc response --ports m1,m2 --pfc 3,4 --pauses 4
	again 1 'pfc=3' pfc lossless "${three[@]}" --duration 2ms
	again 1 'pfc=3' pfc headroom --ports m1,m2 --size 512
	again 4 'ets=10,30,60' qos "${three[@]}" --ets 0:10,1:30,2:60 --duration 2ms
	again 2 'ecn-min=20k' ecn "${three[@]}" --duration 2ms
	again 1 '' pause --ports m1 --schedule 1:200us:500us,2:150us:450us --duration 5ms
	again 0 'fcf=true' fcoe --ports m1
}

test_checks()
{
	again 0 '' check igmp --ports m1,m2,m3
	again 0 'leave-delay=1h' check igmp --ports m1,m2,m3
}

test_capacity()
{
	printf 'users,rps,ms\n2,65,28\n20,175,111\n50,190,249\n' >sweep.csv
	again 2 '' capacity --from sweep.csv --latency 200ms --target 5000
}

test_verdicts()
{
	again 2 'tester-limit=1M' throughput "${two[@]}" --expect 'throughput_percent >= 99'
	assert_eq "$(<status)" 3
	again 2 'limit=1M' throughput "${two[@]}" --expect 'throughput_percent >= 99'
	assert_eq "$(<status)" 1
}

run_cases
