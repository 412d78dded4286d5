#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# Compares a Linux bridge with Open vSwitch: unicast throughput, and multicast latency, join delay,
# leave delay and group capacity. Both live in namespaces that end with this script. Run it as root:
#
#	examples/bridge-vs-ovs.sh [FOLDER]
#
# FOLDER keeps the result documents. DURATION is that of a trial (1s), MAX_GROUPS the most groups
# that are tried (8192), and LAST_MEMBER_INTERVAL the bridge's, in hundredths of a second (100).
# It needs iproute2, jq and Open vSwitch's programs.
set -euo pipefail

top=$(realpath "$(dirname "$0")/..")
dctest=${DCTEST:-$top/build/dctest}
# shellcheck source=selftests/ovs.sh
source "$top/selftests/ovs.sh"

die()
{
	echo "${0##*/}: $*" >&2
	exit 3
}

if [[ ! ${BRIDGE_VS_OVS_INSIDE-} ]]; then
	((EUID == 0)) || die "network namespaces need root; run it with sudo"
	[[ -x $dctest ]] || die "$dctest is missing; run make"
	ovs_available || die "Open vSwitch is missing; run 'selftests/packages test'"
	BRIDGE_VS_OVS_INSIDE=1 exec unshare --net --mount "$BASH" "$0" "$@"
fi

mkdir -p /run/netns
mount -t tmpfs netns /run/netns
scratch=$(mktemp -d)
trap 'ovs_stop; rm -r "$scratch"' EXIT
folder=${1:-$scratch}
mkdir -p "$folder"

# cable NAME: the ports NAME1 to NAME3 lead to s1 to s3 in the namespace NAME.
cable()
{
	local i

	ip netns add "$1"
	sysctl -qe net.ipv6.conf.default.disable_ipv6=1
	ip netns exec "$1" sysctl -qe net.ipv6.conf.default.disable_ipv6=1 \
		net.ipv4.igmp_link_local_mcast_reports=0
	for i in 1 2 3; do
		ip link add name "$1$i" up type veth peer name "s$i" netns "$1"
		ip -n "$1" link set "s$i" up
	done
}

make_bridge()
{
	local i

	# A new querier floods for as long as it allows hosts to answer: here 0.2 s.
	ip -n bridge link add name br0 up type bridge mcast_query_response_interval 20 \
		mcast_last_member_interval "${LAST_MEMBER_INTERVAL:-100}"
	for i in 1 2 3; do
		ip -n bridge link set "s$i" master br0
	done
	until (($(bridge -n bridge link show | grep -c 'state forwarding') == 3)); do
		sleep 0.05
	done
	ip -n bridge link set br0 type bridge mcast_querier 1
}

make_ovs()
{
	ovs_start ovs
	ovs_add_bridge br0 s1 s2 s3
	ovs-vsctl set bridge br0 mcast_snooping_enable=true \
		other_config:mcast-snooping-disable-flood-unregistered=true
}

# measure SWITCH NAME ARGUMENT...: an inconclusive result is kept, and shows as a dash.
measure()
{
	echo "$1: $2" >&2
	"$dctest" "${@:3}" --size 64 --duration "${DURATION:-1s}" --label "switch=$1" \
		-o "$folder/$1-$2.json" >/dev/null || (($? == 3))
}

for switch in bridge ovs; do
	cable "$switch"
	"make_$switch"
	ports=(--ports "${switch}1,${switch}2,${switch}3")
	measure "$switch" throughput throughput --ports "${switch}1,${switch}2" --loss 0.5 \
		--resolution 5%
	for name in latency join leave; do
		measure "$switch" "$name" multicast "$name" "${ports[@]}" --rate 5kpps
	done
	# Last, since a Linux bridge stops snooping once its table has overflowed.
	measure "$switch" capacity multicast capacity "${ports[@]}" --max-groups "${MAX_GROUPS:-8192}"
done

# line TITLE NAME KEY DIVISOR
line()
{
	local switch

	printf '%-28s' "$1"
	for switch in bridge ovs; do
		printf '%14s' "$(jq -r --arg key "$3" --argjson divisor "$4" '.results[0]
			| if .[$key] == null then "-" else
				(if .limited_by == "tester" and $divisor == 1 then ">=" else "" end)
				+ (.[$key] / $divisor | round | tostring) end' "$folder/$switch-$2.json")"
	done
	echo
}

printf '%-28s%14s%14s\n' '' 'Linux bridge' 'Open vSwitch'
line 'Throughput, frames/s' throughput throughput_fps 1
line 'Multicast latency, us' latency latency_p50_ns 1000
line 'Join delay, us' join delay_ns 1000
line 'Leave delay, ms' leave delay_ns 1000000
line 'Groups' capacity groups 1
