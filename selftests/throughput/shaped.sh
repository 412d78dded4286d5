#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# runs-on: host uml
#
# The search against a Linux bridge whose egress is shaped to a known rate.
# shellcheck source=selftests/throughput/common.sh
source "$(dirname "$0")/common.sh"

# Slow enough that the sender sleeps between frames, and so keeps its pace on a busy machine.
fps=2000

# find_shaped_rate QUEUE_FRAMES
find_shaped_rate()
{
	local size slot

	make_switch 2
	for size in 64 512 1518; do
		slot=$((size + 20))
		shape s2 "$((fps * slot * 8))bit" "$(($1 * slot))" "$((20 * slot))"
		expect_throughput "$fps" --ports p1,p2 --direction one --size "$size" \
			--speed "$((2 * fps * slot * 8))" --duration 1s
	done
}

test_shallow_buffer()
{
	find_shaped_rate 20
}

test_buffer_of_300_ms()
{
	find_shaped_rate $((fps * 3 / 10))
}

run_cases
