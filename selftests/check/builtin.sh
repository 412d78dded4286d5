#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# The checks with no ports, and what they refuse.
# shellcheck source=selftests/lib.sh
source "$(dirname "$0")/../lib.sh"

test_each_passes()
{
	local check

	for check in vlan acl igmp 'lag --flows 400 --duration 10ms --rate 2kpps'; do
		# shellcheck disable=SC2086
		expect_exit 0 "$DCTEST" check $check --json
		assert_json stdout '.verdict == "passed" and .results[].verdict == "passed"'
	done
}

test_rules_as_people_save_them()
{
	printf 'deny udp from 198.18.64.0/20\npermit tcp dport 80\n' >clean
	printf '\xef\xbb\xbfDeny UDP\tfrom 198.18.64.0/20 # guests\r\n\r\n PERMIT tcp to any dport 80' >saved
	expect_exit 0 "$DCTEST" check acl --rules clean --default deny --json
	jq -c '[.results[] | del(.rule)]' stdout >expected
	printf '# %0600d\rdeny\xc2\xa0udp from 198.18.64.0/20\rpermit tcp dport 80\r' 0 >pasted
	for file in saved pasted; do
		expect_exit 0 "$DCTEST" check acl --rules "$file" --default deny --json
		assert_eq "$(jq -c '[.results[] | del(.rule)]' stdout)" "$(<expected)"
	done
}

test_a_hidden_rule_does_not_pass()
{
	expect_exit 3 "$DCTEST" check acl --rule 'deny udp' --rule 'deny udp dport 53' --json
	assert_json stdout '[.results[].verdict] == ["passed", "inconclusive", "passed"]'
}

# refuses TEXT NAME OPTION...
refuses()
{
	expect_exit 2 "$DCTEST" check "${@:2}"
	assert_match "$(tail -n 1 stderr)" "$1"
}

test_bad_input()
{
	make_cable a b
	refuses 'needs 3 ports and has 2.*members of the group' lag --ports a,b
	refuses 'needs 2 ports' acl --ports a
	refuses 'no rule' acl --ports a,b
	refuses 'permit or deny' acl --rule 'block udp'
	refuses 'icmp. is unknown' acl --rule 'deny icmp'
	refuses 'needs a value' acl --rule 'deny dport'
	refuses '0 to 65535' acl --rule 'deny dport 9-1'
	refuses 'prefix length' acl --rule 'deny to 198.18.0.0/33'
	refuses 'add --ipv6' acl --rule 'deny to 2001:2::/48'
	refuses 'cannot read' acl --rules missing
	printf 'deny udp\n' | iconv -t UTF-16 >wide
	refuses 'wide:1: .*UTF-8' acl --rules wide
	printf 'deny udp dport %s\n' {1..4097} >long
	refuses 'long:4097: .*at most 4096' acl --rules long
	refuses 'give each port' vlan --ports a,b
	refuses 'has 3 entries' vlan --ports a,b --members 1,2,3
	refuses '1 to 4094' vlan --members 1,4095
	refuses 'one untagged' vlan --members 1+2,3
	refuses 'neither adds nor removes' vlan --members 1,1t
}

run_cases
