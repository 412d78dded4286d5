#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# Remote ports in each kind of test, and what happens when a host or its agent goes wrong.
#
# shellcheck source=selftests/lib.sh
source "$(dirname "$0")/../lib.sh"
# shellcheck source=selftests/hosts/common.bash
source "$(dirname "$0")/common.bash"

test_remote_and_local_ports_mix()
{
	local host

	make_switch 4
	move_to_host p1 h1
	move_to_host p2 h2
	move_to_host p3 inner
	for host in h1 h2 inner; do
		wait_for host_link_is_up $host
	done
	wait_for switch_is_forwarding 4
	expect_exit 0 "$DCTEST" send --ports h1:eth0,h2:eth0,h2:inner/eth0,p4 --mesh full \
		--count 30000 --rate 50kpps --flows 60000 --flow-stats flows.csv --json
	assert_json stdout '.results[0] | .rx_frames == 120000 and .lost + .misdelivered == 0'
	assert_eq "$(grep -c ',h2:inner/eth0,p4,' flows.csv)" 5000 "flows of one path"

	# Within one host there is one clock.
	expect_exit 0 "$DCTEST" send --ports h2:eth0,h2:inner/eth0 --count 100 --json
	assert_json stdout '.results[0] | .rx_frames == 100 and .clock == "software"'
}

test_a_router_resolves_remote_ports()
{
	local i

	make_hosts 2
	in_dut sysctl -q net.ipv4.ip_forward=1
	for i in 1 2; do
		ip -n dut link set dev s$i nomaster
		ip -n dut address add 198.18.$i.1/24 dev s$i
	done
	expect_exit 0 "$DCTEST" send --ports h1:eth0,h2:eth0 --direction both --count 1000 \
		--rate 20kpps --address 198.18.1.2/24,198.18.2.2/24 --gateway 198.18.1.1,198.18.2.1 --json
	assert_json stdout '.results[0].rx_frames == 2000'
}

test_pause_frames_leave_a_remote_port()
{
	make_hosts 1
	expect_exit 0 "$DCTEST" pause --ports h1:eth0 --priority 3 --quanta 100 --json
	assert_json stdout '.results[0] | .port == "h1:eth0" and .tx_frames == 1'
	assert_eq "$(frames_from h1)" 1 frames
}

test_capture_listens_on_a_remote_port()
{
	local capture

	make_hosts 2
	"$DCTEST" capture --ports h2:eth0,dut/s1 --count 6000 -w frames.pcap --json 'udp and greater 900' \
		>result.json 2>log &
	capture=$!
	wait_for grep -q listening log
	expect_exit 0 "$DCTEST" send --ports h1/eth0,h2/eth0 --engine packet --size 1000 --count 3000 \
		--rate 20kpps --no-check
	wait $capture
	assert_json result.json '.results[] | .frames == 3000 and .frame_bytes == 3000000'
	assert_eq "$(tcpdump -nqr frames.pcap 2>/dev/null | grep -c 'UDP, length 954')" 6000 frames
	expect_exit 2 "$DCTEST" capture --ports h2:eth0 'udp prot 7'
	assert_match "$(<stderr)" 'h2: bad filter'
}

test_capture_leaves_out_what_came_during_a_login()
{
	make_hosts 2
	cat >late <<-END
		until ip -n dut -d link show dev s1 | grep -q 'promiscuity 2'; do sleep 0.05; done
		sleep 0.2
		"$DCTEST" pause --ports h1/eth0 --count 20 >/dev/null 2>&1 </dev/null
		exec ip netns exec "\$@"
	END
	expect_exit 0 "$DCTEST" capture --ports dut/s1,h2:eth0 --rsh 'sh late' --duration 200ms --json
	assert_eq "$(frames_from h1)" 20 "frames sent"
	assert_json stdout '.results[].frames == 0'
}

test_capture_keeps_the_last_frames_of_a_port_that_vanishes()
{
	local capture status=0

	make_hosts 1
	"$DCTEST" capture --ports h1:eth0 --duration 60s -w frames.pcap 2>log &
	capture=$!
	wait_for grep -q listening log
	kill -STOP $capture
	expect_exit 0 "$DCTEST" pause --ports dut/s1 --count 20
	# The kernel holds frames back for 20 ms.
	sleep 0.5
	ip -n h1 link del eth0
	kill -CONT $capture
	wait $capture || status=$?
	assert_eq $status 3 status
	assert_match "$(<log)" 'h1: cannot go on listening on eth0'
	assert_eq "$(tcpdump -nqr frames.pcap 2>/dev/null | grep -c .)" 20 frames
}

# slow_login SECONDS: what an agent says is held so long, 64 KiB at a time.
slow_login()
{
	cat >slow <<-END
		ip netns exec "\$@" | while dd bs=64k count=1 of=\$1.held status=none && [ -s \$1.held ]; do
			sleep $1
			cat \$1.held
		done
	END
	export DCTEST_RSH='sh slow'
}

test_a_slow_connection_is_no_filter()
{
	make_hosts 2
	slow_login 0.3
	expect_exit 0 "$DCTEST" check acl --ports h1/eth0,h2:eth0 --rule 'permit udp dport 7' --drain 50ms
}

test_a_watch_counts_the_frames_that_are_still_on_their_way()
{
	local watch status=0

	make_hosts 1
	slow_login 0.2
	env --default-signal=INT "$DCTEST" pause --ports h1:eth0 --watch --duration 60s --json \
		>result.json 2>log &
	watch=$!
	wait_for 60 grep -q 'seen 0' log
	expect_exit 0 "$DCTEST" pause --ports dut/s1 --count 5000 --interval 20us
	# The delay is all one way, which makes the frames seem 0.1 s late.
	sleep 0.5
	kill -INT $watch
	wait $watch || status=$?
	assert_eq $status 130 status
	assert_json result.json '.results[0].rx_xoff_frames == 5000'
}

test_a_watch_that_cannot_keep_up_says_so()
{
	make_hosts 1
	slow_login 0.05
	"$DCTEST" pause --ports dut/s1 --storm --interval 20us --duration 60s &>storm.log &
	expect_exit 3 "$DCTEST" pause --ports h1:eth0 --watch --duration 500ms
	assert_match "$(cat stdout stderr)" 'more pause frames than could be decoded'
}

has_spoken()
{
	(($(frames_from "$1") > 0))
}

test_dcbx_between_two_hosts()
{
	make_cable a b
	move_to_host a h1
	move_to_host b h2
	wait_for host_link_is_up h1
	wait_for host_link_is_up h2
	"$DCTEST" dcbx --ports h1:eth0 --role unwilling --duration 100s &>peer.log &
	wait_for has_spoken h1
	expect_exit 0 "$DCTEST" dcbx --ports h2:eth0 --role willing --json
	assert_json stdout '.results[0] | .pfc_priorities == [3] and .outcome == "agreed"'
}

# The host is in the same lab, since nothing else is open to such a user.
test_a_user_without_root_mixes_lab_and_remote_ports()
{
	local as_user=(setpriv --reuid nobody --regid nogroup --clear-groups)

	[[ $(</proc/self/uid_map) == *4294967295 ]] || skip "needs real root"
	cp "$DCTEST" .
	printf '%s\n' 'hosts: h[1-2]' 'switches: {s: {hosts: "h[1-2]"}}' >mixed.yaml
	chmod a+rx . .. ../.. dctest mixed.yaml
	trap 'setpriv --reuid nobody --regid nogroup --clear-groups ./dctest lab down mixed' EXIT
	expect_exit 0 "${as_user[@]}" ./dctest lab up mixed.yaml
	expect_exit 0 "${as_user[@]}" ./dctest send --ports h1/eth0,h2:eth0 --direction both --count 100 \
		--rate 5kpps --rsh './dctest lab exec --lab mixed %h --' --agent "$PWD/dctest" --json
	assert_json stdout '.results[0].rx_frames == 200'
	expect_exit 0 "${as_user[@]}" ./dctest ports h2:eth0 h1/eth0 \
		--rsh './dctest lab exec --lab mixed %h --' --agent "$PWD/dctest" --json
	assert_json stdout '[.results[].name] == ["h1/eth0", "h2:eth0"]'
}

test_ports_lists_other_hosts()
{
	make_hosts 2
	expect_exit 0 "$DCTEST" ports h1: h2:eth0 --json
	assert_json stdout '[.results[] | select(.driver == "veth") | .name] |
		index("h1:eth0") == 0 and .[-1] == "h2:eth0"'
	expect_exit 2 "$DCTEST" send --ports h1:eth0,h2:eth9
	assert_match "$(<stderr)" 'h2: there is no port eth9'
	expect_exit 2 "$DCTEST" send --ports h1:eth0,h2:eth0 --cpus 1000
	assert_match "$(<stderr)" 'h1: CPU 1000 is not online'
}

test_bad_names_start_nothing()
{
	local ports

	export DCTEST_RSH='touch started'
	for ports in -oProxyCommand=x:eth0 'a b:eth0' me@-x:eth0 :eth0 h1: '[::1:eth0' \
		"h1:$(printf %300s '' | tr ' ' x)"; do
		expect_exit 2 "$DCTEST" send --ports="h0:eth0,$ports"
	done
	expect_exit 2 "$DCTEST" send --ports h1:eth0,h2:eth0 --rsh "ssh 'x"
	assert_eq "$(echo started*)" 'started*' "what was started"
}

test_a_failed_login_is_named()
{
	make_hosts 1
	expect_exit 3 "$DCTEST" ports h1:eth0 --rsh false
	assert_match "$(<stderr)" 'no agent started on h1'
	expect_exit 3 "$DCTEST" ports h1:eth0 --rsh ./absent
	assert_match "$(<stderr)" 'cannot run ./absent'
	expect_exit 3 "$DCTEST" ports h1:eth0 --rsh yes
	assert_match "$(<stderr)" 'host h1: its agent is not dctest'

	printf '%s\n' 'printf "\001dctest agent 9.9 (protocol 7)\n"' 'cat >/dev/null' >other
	expect_exit 3 "$DCTEST" ports h1:eth0 --rsh 'sh other'
	assert_match "$(<stderr)" 'its agent is version 9.9 .* use the same on all hosts'

	printf '%s\n' 'echo Welcome; exec ip netns exec "$@"' >chatty
	expect_exit 0 "$DCTEST" ports h1:eth0 --rsh 'sh chatty'
}

# Leaves the controller's process in $controller, and each agent's in HOST.pid.
start_long_test()
{
	make_hosts 3
	# shellcheck disable=SC2016
	printf '%s\n' 'echo $$ >$1.pid; exec ip netns exec "$@"' >noting
	env --default-signal=INT "$DCTEST" send --ports h1:eth0,h2:eth0,h3:eth0 --mesh full \
		--rate 1kpps --duration 60s --rsh 'sh noting' --json >result.json 2>log &
	controller=$!
	wait_for is_sending h3
}

all_frames()
{
	echo "$(frames_from h1) $(frames_from h2) $(frames_from h3)"
}

is_quiet()
{
	local before

	before=$(all_frames)
	sleep 0.3
	[[ $(all_frames) == "$before" ]]
}

assert_controller_exits()
{
	local status=0

	wait "$controller" || status=$?
	assert_eq $status "$1" "the status, after: $(<log)"
}

test_a_silent_agent_is_lost()
{
	start_long_test
	kill -STOP "$(<h2.pid)"
	assert_controller_exits 3
	assert_match "$(<log)" 'lost host h2: its agent has been silent for 1.5 s'
	is_quiet
}

test_agents_stop_without_their_controller()
{
	start_long_test
	kill -STOP "$controller"
	wait_for 8 is_quiet
	wait_for grep -q 'the controller has been silent' log
	kill -CONT "$controller"
	assert_controller_exits 3
}

test_a_remote_port_that_goes_down_is_named()
{
	start_long_test
	ip -n h3 link set dev eth0 down
	assert_controller_exits 3
	assert_match "$(<log)" 'h3: eth0 was taken down'
	is_quiet
}

# A terminal signals the whole group.
test_ctrl_c_keeps_the_counts()
{
	start_long_test
	kill -INT "$controller" "$(<h1.pid)" "$(<h2.pid)" "$(<h3.pid)"
	assert_controller_exits 130
	assert_json result.json '.results[0] | .tx_frames > 200 and .rx_frames == .tx_frames'
}

test_capacity_monitors_a_process_on_another_host()
{
	local server sweep=(http://127.0.0.1:8080/ --latency 1s --steps '1,2' --warm-up 0s --window 100ms)

	make_hosts 1
	"$DCTEST" serve --duration 60s &>served &
	server=$!
	wait_for grep -q http:// served
	"$DCTEST" capacity "${sweep[@]}" --monitor "h1:$server" --json >result.json || (($? == 3))
	assert_json result.json '(.results | length) >= 2 and
		all(.results[]; .server_resident_bytes > 100000 and .exhausted != null)'
	expect_exit 2 "$DCTEST" capacity "${sweep[@]}" --monitor h1:2147483647
	assert_match "$(<stderr)" 'h1: --monitor: there is no process 2147483647'
	expect_exit 2 "$DCTEST" capacity "${sweep[@]}" --monitor=-x:1
}

run_cases
