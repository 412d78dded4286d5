#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# CPU time and peak memory for large inputs, beside those for a tenth of the size. A result near
# 10x or below is linear.
# shellcheck source=selftests/bench/common.sh
source "$(dirname "$0")/common.sh"

# cost STATUS COMMAND...: prints seconds and megabytes.
cost()
{
	expect_exit "$1" /usr/bin/time -q -f '%U %S %M' -o cost "${@:2}" 2>/dev/null
	awk '{ printf "%.2f %.0f\n", $1 + $2, $3 / 1000 }' cost
}

# scale LABEL N FUNCTION: the function takes a size, and prints its cost.
scale()
{
	local large small

	read -ra small <<<"$("$3" $(($2 / 10)))"
	read -ra large <<<"$("$3" "$2")"
	row "$2 $1" "${large[0]}s ${large[1]}M" "${small[0]}s ${small[1]}M" \
		"$(calc %.1fx "${large[0]} / (${small[0]} < 0.01 ? 0.01 : ${small[0]})")"
}

otg_flows()
{
	jq -n --argjson n "$1" '{ports: [{name: "a"}], flows: [range($n) | {
		name: "f\(.)", tx_rx: {port: {tx_name: "a"}},
		size: {weight_pairs: {predefined: "tcp_imix"}},
		packet: [{ethernet: {}}, {ipv4: {src: {values: [range(100) | "198.18.0.\(.)"]}}}, {udp: {}}]
	}]}' >otg.json
	cost 0 "$DCTEST" send --config otg.json --count 10 --write out.pcap
}

# No such lab is running, so the file is only read.
lab_hosts()
{
	seq "$1" | sed '1s/^/hosts:\n/; s/[0-9]\+/  h&: {cpus: 1}/' >lab.yaml
	echo "fabric: {spines: 4, leaves: 16, hosts: 'h[1-$1]'}" >>lab.yaml
	cost 2 "$DCTEST" lab apply lab.yaml
	grep -q 'no lab called' stderr || fail "$(<stderr)"
}

acl_rules()
{
	seq -f 'deny udp dport %g' "$1" >rules
	cost 0 "$DCTEST" check acl --rules rules --learning-rate 5000
}

captured_frames()
{
	"$DCTEST" send --count "$1" --size imix --write in.pcap &>/dev/null
	cost 0 "$DCTEST" send --pcap in.pcap --write out.pcap
}

sweep_steps()
{
	seq "$1" | sed 's/.*/& &0 &/' >sweep
	cost 0 "$DCTEST" capacity --from sweep
}

tracked_flows()
{
	cost 0 "$DCTEST_BUILD/dctest-model" send --ports m1,m2 --flows "$1" --count "$1" \
		--flow-stats flows.csv
}

mesh_paths()
{
	local ports

	ports=$(calc %.0f "sqrt($1)")
	DCTEST_MODEL=ports=$ports cost 0 "$DCTEST_BUILD/dctest-model" send --mesh full \
		--ports "$(seq -s , -f m%g "$ports")" --count "$ports" --rate 10% --json
}

bench_files()
{
	scale 'OTG flows, each a mix with 100 addresses' 1000 otg_flows
	scale 'hosts on a fabric, only read' 4000 lab_hosts
	scale 'rules, checked on the built-in switch' 4000 acl_rules
	scale 'frames of a capture, read and written' 1000000 captured_frames
	scale 'steps of a sweep' 1000 sweep_steps
}

bench_trials()
{
	scale 'flows on the model switch, with a row each' 1000000 tracked_flows
	scale 'paths of a full mesh on the model switch' 65536 mesh_paths
}

run_benches
