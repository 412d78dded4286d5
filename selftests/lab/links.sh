#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# runs-on: uml
#
# Link settings that need netem or a bridge with VLANs, which the host's kernel may lack.
# shellcheck source=selftests/lib.sh
source "$(dirname "$0")/../lib.sh"

# across SETTINGS COMMAND...: runs on a, which has a cable to b.
across()
{
	printf 'neighbours: static\nhosts: a,b\ncables: [{ends: [a, b], %s}]\n' "$1" >lab.yaml
	expect_exit 0 env LC_ALL=C "$DCTEST" lab run lab.yaml -- "${@:2}"
}

test_vlans_divide_a_switch()
{
	cat >lab.yaml <<-END
		hosts: a,b,c
		switches: {s: {hosts: {a: {vlan: 10}, b: {vlan: 10}, c: {vlan: 20}}}}
	END
	expect_exit 0 "$DCTEST" lab run lab.yaml -- sh -c 'ping -c1 b && ! ping -c1 -W0.2 c'
	assert_match "$(<stdout)" ' 0 received'
}

test_delay_is_in_each_direction()
{
	local least

	across 'delay: 20ms' ping -qc2 -i0.05 b
	least=$(sed -n 's/^rtt .* = \([0-9]*\).*/\1/p' stdout)
	((least >= 40)) || fail "the round trip took $least ms"
}

# 75 of 300 come back on average, and 150 if only one direction lost any. Sigma is 7.5.
test_loss_is_in_each_direction()
{
	local back

	across 'loss: 50%' ping -qc300 -l50 -i0.002 -W0.2 b
	back=$(sed -n 's/.* \([0-9]*\) received.*/\1/p' stdout)
	((back > 20 && back < 125)) || fail "$back of 300 came back"
}

run_cases
