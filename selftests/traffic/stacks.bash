# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
#
# Every kind of frame: its least size, what tshark finds after Ethernet, and its options.
# shellcheck disable=SC2034
stacks=(
	'64 ip:udp'
	'64 ip:udp --dscp 46 --ecn ce --random addresses'
	'76 ip:tcp --protocol tcp'
	'68 vlan:ip:udp --vlan 100 --priority 5'
	'72 ieee8021ad:vlan:ip:udp --outer-vlan 200 --vlan 100'
	'72 mpls:ip:udp --mpls 1000,random'
	'84 ipv6:udp --ipv6'
	'96 ipv6:tcp --ipv6 --protocol tcp --random addresses'
	'84 ip(v6)?:udp --ipv6-share 50'
	'92 ipv6:ipv6.hopopts:udp --ipv6 --extension hop-by-hop'
	'108 ipv6:ipv6.routing:udp --ipv6 --extension routing'
	'92 ipv6:ipv6.dstopts:udp --ipv6 --extension destination'
	'92 ipv6:ipv6.fraghdr:udp --ipv6 --extension fragment'
	'108 ipv6:ah:udp --ipv6 --extension ah'
	'84 ipv6:esp --ipv6 --extension esp'
	'124 ipv6:ipv6.routing:ipv6.dstopts:ipv6.fraghdr:udp --ipv6 --extension chain'
	'114 ip:udp:vxlan:eth:ip:udp --vxlan 5000'
	'154 ipv6:udp:vxlan:eth:ipv6:udp --vxlan 5000 --ipv6'
	'146 ipv6:udp:vxlan:eth:ip:tcp --vxlan 5000 --ipv6 --inner ipv4 --protocol tcp'
	'80 ip:udp:infiniband --protocol rocev2'
	'104 vlan:ipv6:udp:infiniband --protocol rocev2 --ipv6 --priority 3 --ecn ect0'
	'130 ip:udp:vxlan:eth:ip:udp:infiniband --protocol rocev2 --vxlan 5000'
)
