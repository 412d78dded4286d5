#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# Benchmarks against Linux devices whose answers are known.
# shellcheck source=selftests/lib.sh
source "$(dirname "$0")/../lib.sh"

# On a busy machine the tester may stall. It must then say so, and gets another try.
# measure UNDISTURBED COMMAND OPTION...
measure()
{
	local status

	for _ in 1 2 3; do
		status=0
		"$DCTEST" "${@:2}" --json >stdout || status=$?
		((status == 0 || status == 3)) || fail "status $status"
		assert_json stdout '.incomplete == null'
		((status)) || ! jq -e ".results[0] | $1" stdout >/dev/null || return 0
		assert_json stdout 'any(.results[0].limited_by, .checks[].reason; . // "" | test("tester|cpu"))'
	done
	skip "the machine is too busy"
}

# tbf queues 60 frames, which have no FCS there, and has tokens for 4 more.
# At so slow a rate the pacer makes up for most of a busy machine's stalls.
test_tbf_queue()
{
	make_switch 2
	shape s2 2mbit $((60 * 1020)) $((4 * 1044))
	measure '.limited_by == "dut"' back-to-back --ports p1,p2 --direction one --size 1024 \
		--speed 10M --duration 500ms --repeats 1 --resolution 1%
	assert_near "$(jq '.results[0].buffer_frames' stdout)" 64 5 'frames buffered'
	jq -c '.results[] | {burst_frames, buffer_frames, buffer_time_ns}' stdout
}

# The kernel ends the outage, by the element's time-out, so that no late command can stretch it.
test_nftables_outage()
{
	make_switch 2
	in_dut nft -f - <<-'EOF'
		table netdev reset_test {
			set down { type ifname; flags timeout; }
			chain entry {
				type filter hook ingress device s1 priority 0;
				iifname @down drop
			}
		}
	EOF
	measure true reset --ports p1,p2 --direction one --rate 5000pps --flows 1 --duration 400ms \
		--timeout 20s --trigger \
		'ip netns exec dut nft "add element netdev reset_test down { s1 timeout 300ms }"; sleep 0.5'
	assert_json stdout '.results[].outage_ns - 300e6 | fabs <= 10e6'
	jq -c '.results[] | {outage_ns, outage_by_loss_ns}' stdout
}

# Ports that are cabled to a device lose their link with it.
test_link_that_goes_down()
{
	make_switch 2
	measure true reset --ports p1,p2 --direction one --rate 5000pps --flows 1 --duration 300ms \
		--timeout 20s --trigger 'ip -n dut link set s1 down; sleep 0.3; ip -n dut link set s1 up'
	assert_json stdout '(.results[].outage_ns | . > 280e6) and .ports[0].link_flaps == 1'
}

has_ended()
{
	! grep -qs '^State:.[RSD]' "/proc/$1/status"
}

test_trigger_that_hangs()
{
	make_switch 2
	expect_exit 3 "$DCTEST" reset --ports p1,p2 --rate 1000pps --duration 100ms --timeout 300ms \
		--trigger 'echo $$ >pid; exec sleep 60'
	assert_match "$(<stderr)" 'did not end in time'
	wait_for 5 has_ended "$(<pid)"
}

test_builtin_switch_resets_itself()
{
	measure true reset --rate 10% --flows 1 --duration 300ms
	assert_json stdout '.results[].outage_ns | . > 280e6 and . < 600e6'
}

run_cases
