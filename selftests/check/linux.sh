#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# runs-on: uml
# VLAN filtering, nftables and bonding, each set up well and then wrongly.
# shellcheck source=selftests/multicast/common.sh
source "$(dirname "$0")/../multicast/common.sh"

# check STATUS NAME OPTION...
check()
{
	expect_exit "$1" "$DCTEST" check "${@:2}" --json
}

# fails TEXT: just the rows whose evidence has TEXT failed, and there are some.
fails()
{
	assert_json stdout "[.results[] | select(.verdict == \"failed\")]
		| length > 0 and all(.evidence | test(\"$1\"))"
}

vlans()
{
	printf 'vlan %s\n' "$@" | bridge -n dut -batch -
}

test_vlan()
{
	local plan=(vlan --ports 'p1,p2,p3,p4' --members '10,20,10t+20T,10+20t' --drain 20ms)

	make_switch 4
	check 1 "${plan[@]}"
	ip -n dut link set br0 type bridge vlan_filtering 1 vlan_default_pvid 0
	vlans 'add dev s'{1,4}' vid 10 pvid untagged' 'add dev s2 vid 20 pvid untagged' \
		'add dev s3 vid '{10,20} 'add dev s4 vid 20'
	check 0 "${plan[@]}"
	assert_json stdout '.results[0].evidence == "reached p3 with tag 10, p4 untagged"'

	vlans 'add dev s1 vid 20'
	check 1 "${plan[@]}"
	fails 'leaked to'
	vlans 'del dev s1 vid 20' 'add dev s4 vid 20 untagged'
	check 1 "${plan[@]}"
	fails 'wrongly reached p4 untagged'
	vlans 'del dev s4 vid 20'
	check 1 "${plan[@]}"
	fails missed
	# Ports that hear nothing at all may be isolated, or unplugged.
	check 3 vlan --ports p1,p2 --members 10,20 --drain 20ms
}

# filter RULE...
filter()
{
	in_dut nft "flush ruleset; table bridge t { chain c { type filter hook forward priority 0;
		$(printf '%s; ' "$@") }; }"
}

test_acl()
{
	local acl=(acl --ports 'p1,p2' --drain 20ms --rule 'deny udp from 198.18.64.0/20 dport 53'
		--rule 'permit tcp dport 443' --rule 'deny tcp dport 1-1023')
	local dns='ip saddr 198.18.64.0/20 udp dport 53 drop' web='tcp dport 443 accept'
	local low='tcp dport 1-1023 drop'

	make_switch 2
	filter "$dns" "$web" "$low"
	check 0 "${acl[@]}"
	assert_json stdout '[.results[].forwarded > 0] == [false, true, false, true]'

	filter "${dns/20/21}" "$web" "$low"
	check 1 "${acl[@]}"
	fails 'udp from 198.18.72.0 .* port 53 was not dropped'
	filter "$dns" "$web" "${low/1023/1024}"
	check 1 "${acl[@]}"
	fails 'tcp .* port 1024 was not forwarded'
	filter "$dns" "$low" "$web"
	check 1 "${acl[@]}"
	fails 'port 443 was not forwarded'
	filter drop
	check 3 "${acl[@]}"
	assert_json stdout '.results[].verdict == "inconclusive"'

	filter 'ip6 daddr 2001:2:0:9::/64 accept' drop
	check 0 acl --ports p1,p2 --drain 20ms --ipv6 --rule 'permit to 2001:2:0:9::/64' --default deny
}

# bond OPTION...: of s2 and s3.
bond()
{
	ip -n dut link del bond0 2>/dev/null || true
	ip -n dut -batch - <<-END
		link add bond0 type bond $*
		link set s2 down nomaster
		link set s3 down nomaster
		link set s2 master bond0
		link set s3 master bond0
		link set bond0 master br0 up
	END
	wait_for links_are_up p2 p3
	wait_for switch_is_forwarding 2
}

test_lag()
{
	local lag=(lag --ports 'p1,p2,p3' --flows 400 --rate 10kpps --duration 10ms --drain 30ms)

	make_switch 3
	check 1 "${lag[@]}"
	fails 'uneven .p2 100'
	bond mode balance-xor xmit_hash_policy layer3+4
	check 0 "${lag[@]}"
	assert_json stdout '.results[] | .rx_frames == .tx_frames and .lost == 0'
	assert_json stdout '.results[0].members | all(.flows > 150) and (map(.flows) | add == 401)'

	tc -n dut qdisc add dev s3 root netem loss 100%
	check 1 "${lag[@]}"
	fails lost
	tc -n dut qdisc del dev s3 root
	tc -n dut qdisc add dev bond0 root netem delay 2ms reorder 50%
	check 1 "${lag[@]}"
	fails 'out of order'

	bond mode balance-xor xmit_hash_policy layer2
	check 1 "${lag[@]}"
	fails uneven
	bond mode balance-rr
	check 1 "${lag[@]}"
	fails 'on several members'
	bond mode broadcast
	check 1 "${lag[@]}"
	fails duplicated
}

test_igmp()
{
	make_switch 3
	check 1 igmp --ports p1,p2,p3 --wait 10ms
	fails leaked
	snoop igmp3
	check 0 igmp --ports p1,p2,p3 "$version"
}

run_cases
