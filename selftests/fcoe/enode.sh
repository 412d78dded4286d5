#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# ENodes against the model switch as a forwarder, sound and faulty, in virtual time.
# shellcheck source=selftests/model/common.sh
source "$(dirname "$0")/../model/common.sh"

# fcoe STATUS SETTINGS OPTION...
fcoe()
{
	model "$1" "fcf=true $2" fcoe "${@:3}"
}

# step NAME CONDITION
step()
{
	rows "select(.step == \"$1\") | $2"
}

# faulty FAULT STEP REASON: that is the first step to fail.
faulty()
{
	fcoe 1 "fcf-fault=$1"
	assert_json stdout "first(.results[] | select(.outcome != \"passed\")) |
		.step == \"$2\" and .outcome == \"failed\" and (.detail | test(\"$3\"))"
}

test_passes_every_step()
{
	fcoe 0 '' --enodes 3 --fdisc 2
	assert_json stdout '[.results[].step] == ["vlan", "solicit", "flogi", "fdisc", "mac", "fcid",
		"keep-alive", "advertisement", "logo", "static-wwn", "expiry"]'
	rows '.outcome == "passed"'
	assert_json stdout '.summary | .logins == 18 and .fcoe_vlan == 100 and
		.fabric_map == "0x0efc00" and .keep_alive_period_ns == 8e9'
	step fdisc '.granted | length == 12 and
		all(.mac | gsub(":"; "") | test("^0efc000100")) and (map(.fcid) | unique | length) == 12'
	step advertisement '.time_mean_ns | within(8e9; 0.01)'
	step expiry '.time_min_ns >= 20e9 and .time_max_ns <= 20.8e9'
}

test_times_the_answers()
{
	fcoe 0 latency=1ms --ports m1 --fdisc 99 --window 1 --steps none \
		--expect 'login_time_max_ns < 1.01ms'
	step flogi '.time_mean_ns | within(1e6; 0.1)'
	assert_json stdout '.summary.logins_per_s | . > 999 and . < 1000'
	fcoe 0 latency=1ms --ports m1 --enodes 100 --fdisc 0 --window 10 --steps none
	assert_json stdout '.summary.logins_per_s | . > 9900 and . < 10000'
}

test_keeps_ports_alive_past_their_own_timer()
{
	fcoe 0 '' --hold 10min --steps port-expiry
	step keep-alive '.time_mean_ns == 600e9'
	step port-expiry '.time_mean_ns | near(225.4e9; 0.4e9)'
}

test_uses_static_names()
{
	fcoe 0 '' --wwpn 20:00:00:25:B5:00:00:ff --wwnn 0x20000025b5010000 --steps none
	assert_json stdout '[.results[].granted[]?.wwpn[-5:]] == ["00:ff", "01:00", "01:01", "01:02"]'
}

test_finds_the_capacity()
{
	fcoe 0 fcf-logins=300 --enodes 2 --capacity
	assert_json stdout '.summary | .login_capacity == 300 and .limited_by == "dut"'
	fcoe 0 fcf-logins=3 --enodes 4 --capacity
	assert_json stdout '.summary.login_capacity == 3'
	fcoe 3 '' --capacity --expect 'login_capacity >= 600'
	assert_json stdout '.summary | .login_capacity == 512 and .limited_by == "tester"'
	fcoe 1 fcf-logins=3
	step fdisc '.refused == 1 and (.detail | test("insufficient resources"))'
}

test_names_faults_of_discovery()
{
	faulty unpadded solicit 'not padded'
	faulty unavailable solicit 'not available'
	faulty no-advertisements advertisement 'none came to m1 for 24 s'
}

test_names_faults_of_login()
{
	faulty wrong-mac mac 'granted 0e:fc:01:01:00:01, where FC-MAP and FCID make 0e:fc:00:01:00:01'
	faulty same-fcid fcid '0x010001 was granted to both'
	faulty no-static-names static-wwn 'rejected.*invalid port name'
	faulty no-logo logo 'sent 3 LOGOs, and no accept'
	faulty truncated flogi 'sent 3 FLOGIs'
	assert_json stdout 'any(.checks[].reason; test("malformed FLOGI accept.*lists 152 bytes"))'
}

test_names_faults_of_timers()
{
	faulty deaf keep-alive 'cleared the link'
	faulty early-expiry expiry 'cleared after 20.* s, where 2.5 periods are 40 s'
	faulty no-expiry expiry 'no clear virtual links came'
}

test_passes_nothing_untested()
{
	fcoe 3 fcf-fault=no-npiv
	doubts 'does not offer NPIV'
	fcoe 3 fcf-fault=no-keep-alives
	doubts 'turned keep-alives off'
}

test_asks_again()
{
	fcoe 0 fcf-fault=loses-first-reply --ports m1
	step flogi '.retries == 1 and .time_max_ns > 2e9 and .granted[0].fcid == "0x010001"'
}

test_says_what_a_silent_peer_owes()
{
	model 3 '' fcoe
	assert_match "$(<stderr)" 'sent 3 VLAN requests, and no VLAN notification came within 2 s'
	fcoe 3 '' --vlan 7 --timeout 1s
	assert_match "$(<stderr)" 'sent 3 solicitations, and no solicited advertisement came within 1 s'
	model 3 '' fcoe --role fcf --duration 20s
	doubts 'sent 6 advertisements in 20 s, and awaited a solicitation'
}

test_crosses_a_bridge_to_its_own_forwarder()
{
	model 0 '' fcoe --role both --ports m1,m2,m3 --fc-map 0x0efc2a --vlan none
	step flogi '[.granted[].mac] == ["0e:fc:2a:01:00:01", "0e:fc:2a:01:00:02"]'
	model 1 mtu=1500 fcoe --role both
	step solicit '.unanswered == 1'
}

test_refuses_bad_options()
{
	local words

	while IFS='|' read -r words message; do
		# shellcheck disable=SC2086
		fcoe 2 '' $words
		assert_match "$(<stderr)" "$message"
	done <<-EOF
		--wwpn 20:00:00|is not a WWN
		--wwpn 20:00:00:25:b5:00:00:01:02|is not a WWN
		--enodes 300 --fdisc 255|logins are more than 65535
		--period 1s|belongs to the forwarder
		--role fcf --enodes 2|does not apply to a forwarder
		--role both --ports m1|the last for the forwarder
		--role fcf --ports builtin|needs a peer
		--size 2184|2180
	EOF
}

run_cases
