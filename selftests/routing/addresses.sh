#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# Addresses that are refused, and waits that are long, in virtual time.
# shellcheck source=selftests/model/common.sh
source "$(dirname "$0")/../model/common.sh"

routed=(--address '198.18.1.2/24,198.19.1.2/24' --gateway '198.18.1.1,198.19.1.1')

test_unanswered_gateway_is_named()
{
	bench 3 '' throughput "${routed[@]}"
	assert_match "$(<stderr)" 'gateway 198.18.1.1 did not answer ARP on m1'
	model 3 '' send --address 2001:2::2/64,2001:2:0:1::2/64 --gateway fe80::1,fe80::1
	assert_match "$(<stderr)" 'gateway fe80::1 did not answer neighbour discovery on m1'
}

test_one_subnet_needs_no_gateway()
{
	model 0 '' send --address 198.18.1.2/31,198.18.1.3/31 --direction both --count 100
	rows '.rx_frames == 200'
}

test_frames_have_the_addresses()
{
	expect_exit 0 "$DCTEST" send --address 2001:2::a/64,2001:2::b/64 --count 1 --write out.pcap
	assert_match "$(tcpdump -nqr out.pcap)" 'IP6 2001:2::a\.[0-9]+ > 2001:2::b\.7'
}

test_bad_addresses_are_refused()
{
	local options pattern

	while IFS='|' read -r options pattern; do
		# shellcheck disable=SC2086
		model 2 '' send --count 1 $options
		assert_match "$(<stderr)" "$pattern"
	done <<-END
		--address 198.18.1.2,198.18.1.3|needs a prefix length
		--address 198.18.1.2/33,198.18.1.3/24|from 1 to 32
		--address 198.18.1/24|not an address
		--address 224.0.0.1/24|unicast
		--address 198.18.1.2/24|has 1 for 2 ports
		--address 198.18.1.0/24,198.18.1.3/24|that of its subnet
		--address 198.18.1.2/24,198.18.1.2/24|another port's
		--address 198.18.1.2/24,198.19.1.2/24|m1 has no route to 198.19.1.2
		--address 198.18.1.2/24,198.18.1.3/24 --flows 64513|need 2 addresses.*include 198.18.1.3
		--address 198.18.1.254/24,198.18.1.3/24 --flows 64513|its subnet does not have
		--gateway 198.18.1.1,198.19.1.1|--address has 0 and --gateway 2
		${routed[*]:0:3} 198.19.1.1,198.18.1.1|gateway of m1, 198.19.1.1, is outside
		${routed[*]:0:3} 198.18.1.2,198.19.1.1|also a gateway's
		${routed[*]} --ipv6|none for --ipv6
		${routed[*]} --ipv6-share 10%|for both
		${routed[*]} --random addresses|both choose
	END
}

run_cases
