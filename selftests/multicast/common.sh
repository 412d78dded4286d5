# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# shellcheck source=selftests/lib.sh
source "${BASH_SOURCE[0]%/*}/../lib.sh"

# snoop VERSION SETTING...: br0 snoops on igmp2, igmp3 or mld2, with a querier, and $version holds
# dctest's option for that. Times are in hundredths of a second.
# shellcheck disable=SC2034
snoop()
{
	local igmp=2

	[[ $1 == mld2 ]] || igmp=${1#igmp}
	version=--igmp=$igmp
	ip -n dut link set br0 type bridge mcast_igmp_version "$igmp" mcast_mld_version 2 \
		mcast_query_response_interval 10 mcast_last_member_interval 5 "${@:2}"
	if [[ $1 == mld2 ]]; then
		version=--ipv6
		in_dut sysctl -q net.ipv6.conf.br0.{accept_dad,router_solicitations,disable_ipv6}=0
		wait_for groups_are 2
	fi
	ip -n dut link set br0 type bridge mcast_querier 1
}

# With IPv6, the bridge is itself a member of two.
groups_are()
{
	(($(bridge -n dut mdb show | awk '{ print $6 }' | sort -u | grep -c .) == $1))
}
