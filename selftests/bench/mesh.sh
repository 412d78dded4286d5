#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# A full mesh of 64 ports, 4,032 paths, beside one of four. Both go through the same bridge, which
# shares the one core with the module.
#
# runs-on: uml
# shellcheck source=selftests/bench/common.sh
source "$(dirname "$0")/common.sh"

# mesh_rate PORTS
mesh_rate()
{
	checked_rate --engine kmod --mesh full --ports "$(seq -s , -f p%g "$1")"
}

# overhead PORTS OPTION...: of a command that sends one frame on each path.
overhead()
{
	local start=$EPOCHREALTIME

	"$DCTEST" send --engine kmod --mesh full --ports "$(seq -s , -f p%g "$1")" \
		--count $(($1 - 1)) "${@:2}" >/dev/null 2>&1
	calc %.2fs "$EPOCHREALTIME - $start"
}

bench_ports()
{
	make_switch 64
	compare 'mesh of 64 ports, beside one of four' 0.7 'mesh_rate 64' 'mesh_rate 4'
	row 'set-up, learning, proof and read-out' "$(overhead 64)" "$(overhead 4)" ''
	row 'set-up and read-out alone, as JSON' "$(overhead 64 --no-check --json)" \
		"$(overhead 4 --no-check --json)" ''
}

run_benches
