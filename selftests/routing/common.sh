# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# shellcheck source=selftests/throughput/common.sh
source "${BASH_SOURCE[0]%/*}/../throughput/common.sh"

# shellcheck disable=SC2034
{
	ipv4=(--address '198.18.1.2/24,198.19.1.2/24' --gateway '198.18.1.1,198.19.1.1')
	ipv6=(--address '2001:2:0:1::2/64,2001:2:0:2::2/64' --gateway '2001:2:0:1::1,2001:2:0:2::1')
}

# make_router:  p1 ------ s1 [dut] s2 ------ p2
make_router()
{
	ip netns add dut
	in_dut sysctl -qw net.ipv4.ip_forward=1 net.ipv6.conf.all.forwarding=1 \
		net.ipv6.conf.default.accept_dad=0
	printf 'link add name p%s type veth peer name s%s netns dut\n' 1 1 2 2 | ip -batch -
	ip -n dut -batch - <<-END
		link set dev s1 up
		link set dev s2 up
		address add 198.18.1.1/24 dev s1
		address add 198.19.1.1/24 dev s2
		address add 2001:2:0:1::1/64 dev s1 nodad
		address add 2001:2:0:2::1/64 dev s2 nodad
	END
	raise_quietly p1 p2
}

# masquerade [RULE]: p1 is inside. RULE filters what is forwarded.
masquerade()
{
	in_dut nft -f - <<-END
		table ip gateway {
			chain out {
				type nat hook postrouting priority srcnat
				oifname s2 masquerade
			}
			chain through {
				type filter hook forward priority 0
				${1-}
			}
		}
	END
}

# keep_forgetting ADDRESS: five times a second until the case ends. "ip neighbour flush" repeats
# itself, and so can take the frames that wait for the new entry: a true loss, but not a known one.
keep_forgetting()
{
	while sleep 0.2; do
		echo "neighbour delete $1 dev s2"
	done | ip -n dut -force -batch - 2>/dev/null &
}
