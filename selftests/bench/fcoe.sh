#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# FCoE, with a valid FC CRC in every frame, beside UDP of the same size and tag.
#
# runs-on: uml
# shellcheck source=selftests/bench/common.sh
source "$(dirname "$0")/common.sh"

rate()
{
	checked_rate --engine kmod --ports a,b --vlan 1002 --priority 3 --duration 200ms "$@"
}

bench_sizes()
{
	local size flows

	make_cable a b
	ip link set dev a mtu 2158
	ip link set dev b mtu 2158
	for size in 88 512 2180; do
		for flows in 1 64; do
			compare "$size bytes, flows: $flows" 0.7 \
				"rate --size $size --flows $flows --protocol fcoe" \
				"rate --size $size --flows $flows"
		done
	done
}

run_benches
