#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# Benchmarks through a lab's devices.
# shellcheck source=selftests/lab/common.bash
source "$(dirname "$0")/common.bash"

# Each leaf's two uplinks carry 2 x 2/3 of a host's load, so the hosts' own links are the limit.
test_full_mesh_across_a_fabric()
{
	expect_exit 0 "$DCTEST" throughput --lab "$examples/leaf-spine.yaml" --mesh full \
		--size 1518 --duration 500ms --json
	assert_json stdout '.results[0] | (.line_fps | floor) == 3250 and .throughput_fps > 0 and
		(.trials[-1].paths | length) == 12'
	assert_json stdout '.results[0] | .throughput_percent > 60 or .limited_by == "tester"'
}

search_router()
{
	expect_exit 0 "$DCTEST" throughput --lab test --size 64 --direction one --duration 300ms \
		--loss 1% --json
}

test_long_chain_slows_a_router_on_its_own_core()
{
	(($(nproc) > 1)) || skip 'needs two cores'
	up <<-END
		hosts: a,b
		routers: {gw: {a: routed, b: routed, cores: [1]}}
	END
	search_router
	mv stdout before

	{
		echo 'table ip t { chain c { type filter hook forward priority 0;'
		seq -f 'meta mark %.0f counter' 4000
		echo '}; }'
	} >rules
	on 0 gw nft -f rules
	search_router
	# A machine too busy to offer the load gives a lower bound, which must say that it is one.
	# shellcheck disable=SC2016
	assert_json stdout 'def stalled: .limited_by == "tester" and any(.trials[]; .stalls > 0);
		$before[0].results[0] as $bare | .results[0] | stalled or (.limited_by == "dut" and
		(.throughput_fps < $bare.throughput_fps / 2 or ($bare | stalled)))' \
		--slurpfile before before
}

run_cases
