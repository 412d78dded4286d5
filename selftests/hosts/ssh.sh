#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# Real ssh and sshd. The controller, in ctl, reaches h1..h3 over eth0; eth1 is under test.
#
# shellcheck source=selftests/lib.sh
source "$(dirname "$0")/../lib.sh"
# shellcheck source=selftests/hosts/common.bash
source "$(dirname "$0")/common.bash"

counter()
{
	in_host "$1" cat "/sys/class/net/eth1/statistics/$2"
}

test_a_full_mesh_has_exact_counts()
{
	local address host before bytes

	up_with_sshd 3
	address=$(in_host h3 ip -br -6 address show dev eth0 | grep -o '2001:[^/]*')
	from_ctl 0 send --ports "h1:eth1,root@h2:eth1,[$address]:eth1" --mesh full --count 6000 \
		--rate 20kpps --flows 600 --verify --json
	assert_json stdout '.results[0] | .tx_frames == 18000 and .rx_frames == 18000 and
		.lost + .duplicated + .corrupted + .misdelivered + .tester_dropped == 0 and
		(.paths | length) == 6 and .clock == "software-estimated"'
	assert_json stdout '.results[0].paths[] | .tx_frames == 3000 and .rx_frames == 3000 and
		.latency_min_ns > -.clock_error_ns'
	assert_json stdout '.ports[1].name == "root@h2:eth1"'

	# With the controller's own port, and against the kernel's count.
	before=$(counter h1 tx_bytes)
	from_ctl 0 send --ports h1:eth1,eth1 --count 5000 --size 1004 --rate 20kpps --json
	assert_json stdout '.results[0].rx_frames == 5000'
	bytes=$(($(counter h1 tx_bytes) - before))
	((bytes >= 5000000 && bytes < 5500000)) || fail "h1 sent $bytes bytes, learning included"
	for host in h1 h2 h3; do
		assert_match "$(in_host $host ss -Hltunx | grep -vc ':22 ' || true)" '^0$' "sockets on $host"
	done
}

test_a_lab_port_and_a_remote_one_mix()
{
	up_with_sshd 2
	# The controller is outside the lab, and so starts ssh from within it.
	expect_exit 0 "$DCTEST" send --ports h1/eth1,h2:eth1 --direction both --count 1000 --rate 10kpps \
		--rsh "$DCTEST lab exec --lab test ctl -- ssh -F $PWD/ssh_config" --json
	assert_json stdout '.results[0].rx_frames == 2000'
}

test_the_guard_holds_at_both_ends()
{
	up_with_sshd 3
	from_ctl 2 send --ports h1:eth0,h2:eth1 --count 10
	assert_match "$(<stderr)" 'h1: eth0 carries an SSH connection'
	from_ctl 2 send --ports h1:eth1,eth0 --count 10
	assert_match "$(<stderr)" ': eth0 carries an SSH connection'
	in_host h2 ip route add default dev eth1
	from_ctl 2 send --ports h1:eth1,h2:eth1 --count 10
	assert_match "$(<stderr)" 'h2: eth1 carries the default route'
	from_ctl 0 send --ports h1:eth1,h2:eth1 --count 10 --force
	from_ctl 0 ports h2: --json
	assert_json stdout '[.results[] | select(.carries) | .name] == ["h2:eth0", "h2:eth1"]'
}

# As under sudo, the agent itself does not get SSH_CONNECTION.
test_capture_leaves_out_its_own_connection()
{
	up_with_sshd 1
	echo 'env -u SSH_CONNECTION dctest "$@"; exit' >bare
	from_ctl 0 capture --ports h1:eth0 --duration 1s --agent "sh $PWD/bare" --json tcp
	assert_json stdout '.results[0].frames == 0'
}

has_sent()
{
	(($(counter "$1" tx_packets) > 200))
}

all_sent()
{
	echo "$(counter h1 tx_bytes) $(counter h2 tx_bytes) $(counter h3 tx_bytes)"
}

test_killing_an_agent_ends_all_traffic()
{
	local controller status=0 before

	up_with_sshd 3
	in_host 'h[1-3]' sysctl -q net.ipv6.conf.eth1.disable_ipv6=1
	# shellcheck disable=SC2016
	printf '%s\n' "echo \$\$ >$PWD/\$(hostname).pid" 'exec dctest "$@"' >noting
	"$DCTEST" lab exec --lab test ctl -- "$DCTEST" send --ports h1:eth1,h2:eth1,h3:eth1 --mesh full --rate 1kpps \
		--duration 60s --rsh "ssh -F $PWD/ssh_config" --agent "sh $PWD/noting" 2>log &
	controller=$!
	wait_for has_sent h2
	in_host h2 sh -c "kill -KILL $(<h2.pid)"
	sleep 2
	before=$(all_sent)
	wait $controller || status=$?
	assert_eq $status 3 status
	assert_match "$(<log)" 'lost host h2'
	sleep 0.2
	assert_eq "$(all_sent)" "$before" "bytes sent"
}

run_cases
