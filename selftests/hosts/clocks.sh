#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# Latency between hosts whose clocks disagree. Over a bridge the true least latency is a few
# microseconds, so whatever else is reported is the clocks' error.
#
# shellcheck source=selftests/lib.sh
source "$(dirname "$0")/../lib.sh"
# shellcheck source=selftests/hosts/common.bash
source "$(dirname "$0")/common.bash"

# skew_h2 OFFSET-NS PPM. Each host also gets a /run of its own, in run_HOST.
skew_h2()
{
	mkdir -p run_h1 run_h2
	cat >login <<-END
		mount --bind run_\$1 /run
		[ \$1 = h2 ] || exec "$DCTEST" agent
		exec "$DCTEST_BUILD/selftests/hosts/skewed_tool" $1 $2 agent
	END
	export DCTEST_RSH='ip netns exec %h sh login %h'
}

measure()
{
	expect_exit 0 "$DCTEST" send --ports h1:eth0,h2:eth0 --direction both --engine packet \
		--rate 1kpps --json "$@"
}

# The errors of the two directions have opposite signs, so one of them shows in the least latency.
assert_within_bound()
{
	jq -c '.results[0].paths[] | [.clock, .clock_error_ns, .latency_min_ns, .latency_p50_ns]' stdout
	# shellcheck disable=SC2016
	assert_json stdout '.results[0].paths[] | .lost == 0 and .clock == $clock and
		.latency_min_ns > -.clock_error_ns and .latency_min_ns < .clock_error_ns + 100e3' \
		--arg clock "$1"
}

# Left alone, the drift would add 3.6 ms, which is four times what counts as a growing queue.
test_latency_stays_within_its_bound()
{
	local ppm

	make_hosts 2
	for ppm in 900 -900; do
		skew_h2 123456789012345 $ppm
		measure --duration 4s
		assert_within_bound software-estimated
		assert_json stdout '.results[0] | .sustained and (.duration_s - 4 | fabs) < 0.1'
		assert_json stdout '.results[0].paths[] | .latency_p50_ns < 900e3'
	done
}

# Here it is the controller's clock that is off, so that the agent has every engine.
test_the_xdp_engine_follows_another_clock()
{
	make_hosts 2
	[[ $(</proc/self/uid_map) == *4294967295 ]] || skip "BPF needs real root"
	expect_exit 0 "$DCTEST_BUILD/selftests/hosts/skewed_tool" 123456789012345 900 \
		send --ports h1:eth0,h2/eth0 --direction both --rate 1kpps --duration 2s --json
	assert_json stdout '[.ports[].engine] == ["xdp", "packet"]'
	assert_within_bound software-estimated
}

test_a_growing_queue_is_still_seen()
{
	make_hosts 2
	skew_h2 5000000000 -900
	# Four times the link, so that no stall of the sender gives the queue time to empty.
	shape s2 500kbit 10m 2k
	measure --duration 1s --rate 3kpps --direction one
	assert_json stdout '.results[0] | .lost == 0 and (.sustained | not)'
}

# It runs free, and so never touches the machine's clock.
start_ptp4l()
{
	ip netns exec "$1" "$DCTEST_BUILD/linuxptp/usr/sbin/ptp4l" -2 -S -i eth0 -q --free_running 1 \
		--uds_address "$PWD/run_$1/ptp4l" --logAnnounceInterval -3 --logSyncInterval -4 \
		--logMinDelayReqInterval -4 --tx_timestamp_timeout 5000 --announceReceiptTimeout 16 \
		"${@:2}" &
}

knows_its_delay()
{
	ip netns exec h2 "$DCTEST_BUILD/linuxptp/usr/sbin/pmc" -u -b 0 -s "$PWD/run_h2/ptp4l" \
		-i "$PWD/pmc" 'GET CURRENT_DATA_SET' | grep -q 'meanPathDelay *[1-9]'
}

# A ptp4l that is stalled for 0.3 s counts as absent. The bound must hold then too.
measures_in_ptp_time()
{
	local clock

	measure --count 500
	clock=$(jq -r '.results[0].clock' stdout)
	assert_within_bound "$clock"
	[[ $clock == software-ptp ]]
}

test_ptp_time_is_used_where_all_have_it()
{
	[[ -x $DCTEST_BUILD/linuxptp/usr/sbin/ptp4l ]] || skip "needs 'selftests/packages test'"
	make_hosts 2
	skew_h2 987654321098 0
	start_ptp4l h1 --masterOnly 1
	measure --count 100
	assert_within_bound software-estimated

	start_ptp4l h2 --slaveOnly 1
	wait_for knows_its_delay
	wait_for measures_in_ptp_time
}

run_cases
