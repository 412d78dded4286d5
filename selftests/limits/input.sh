#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# Files and lists at their limits and past them, with little memory and CPU time to spend.
# shellcheck source=selftests/lib.sh
source "$(dirname "$0")/../lib.sh"

# Each takes a file as its last word.
readers=(
	'send --write out.pcap --config' 'send --write out.pcap --pcap' 'lab run' 'check acl --rules'
	'capacity --from' 'dcbx --read' 'fcoe --read' 'http http://127.0.0.1:8080/ --body-file'
	'http https://127.0.0.1:8443/ --ca'
)

# capped STATUS WORD...: ASan reserves terabytes of addresses, so it goes without the cap on them.
capped()
{
	local caps=(--cpu=20)

	grep -q __asan_init "$DCTEST" || caps+=(--as=$((300 << 20)))
	expect_exit "$1" prlimit "${caps[@]}" "$DCTEST" "${@:2}"
}

# refused REGEX WORD...
refused()
{
	capped 2 "${@:2}"
	assert_match "$(tail -n 1 stderr)" "$1"
}

# all_refuse REGEX FILE
all_refuse()
{
	local reader words

	for reader in "${readers[@]}"; do
		read -ra words <<<"$reader"
		refused "$1" "${words[@]}" "$2"
	done
}

# repeated N TEXT: with commas between.
repeated()
{
	seq "$1" | sed "s/.*/$2/" | paste -s -d ,
}

test_files_that_are_none()
{
	all_refuse 'larger than [0-9]+ MiB|pcapng file' /dev/zero
	truncate -s 100G sparse
	all_refuse 'larger than [0-9]+ MiB|pcapng file' sparse
	all_refuse 'Is a directory' .
	all_refuse 'No such file' absent
}

test_pipes()
{
	local table='1 100 10\n10 500 20\n50 600 300\n'

	mkfifo unwritten late
	"$DCTEST" capacity --from <(sleep 4 && printf %b "$table") --json >slow.json &
	refused "nothing writes to the pipe 'unwritten'" capacity --from unwritten
	wait $!
	assert_json slow.json '.results | length == 3'

	printf %b "$table" >late &
	capped 0 capacity --from late
	refused 'larger than 4 MiB' check acl --rules <(yes '# comment')
}

test_documents()
{
	local file i

	head -c 1000000 /dev/zero | tr '\0' '[' >nesting.yml
	echo 'a: &a [*a]' >anchor.yml
	echo 'a0: &a0 [x]' >values.yml
	for i in {1..12}; do
		echo "a$i: &a$i [$(repeated 9 "*a$((i - 1))")]"
	done >>values.yml
	printf 'a: &a %0100000d\nb: [%s]\n' 0 "$(repeated 1000 '*a')" >MiB.yml
	for file in *.yml; do
		refused "^dctest: $file:[0-9]+: .* ${file%.yml}" send --write out.pcap --config "$file"
		refused "^dctest: $file:[0-9]+: .* ${file%.yml}" lab run "$file"
	done

	seq -f 'key%.0f: &a 1' 200000 >keys
	echo 'KEY_7: 2' >>keys
	refused 'keys:200001: .*already given on line 7;' lab run keys
}

# The last line shows that all before it was taken, and keeps the lab from starting.
test_labs()
{
	{
		echo hosts:
		seq 4096 | sed 's/.*/  h&: \&h& {cpus: 1}/'
		echo 'cables: [[h1, h4096, h2]]'
	} >lab.yaml
	refused 'lab.yaml:4098: .*two ends' lab run lab.yaml

	while IFS='|' read -r pattern text; do
		printf %b "$text" >lab.yaml
		refused "$pattern" lab run lab.yaml
	done <<-END
		at most 4096|hosts: vm[0-4096]
		more than 1023 ports|hosts: vm[0-1023]\nswitches: {s: {hosts: "vm[0-1023]"}}
		at most 16384 links|hosts: vm[0-999]\nswitches: {"s[0-16]": {hosts: "vm[0-999]"}}
		more than 65536 names|hosts: [$(repeated 1000 '"vm[0-99]"')]
		more than 500000 mounts|hosts: {"vm[0-4000]": {start: [$(repeated 50000 true)]}}
		at most 4000000|hosts: vm[0-999]\nfabric: {spines: 64, leaves: 64, hosts: "vm[0-999]"}
	END
}

# otg PORTS FLOWS [KEYS]
otg()
{
	printf 'ports: [%s]\nflows: [%s]\n' "$(repeated "$1" '{name: p&}')" \
		"$(repeated "$2" "{name: f&, tx_rx: {port: {tx_name: p1}}, ${3-}}")" >otg.yml
}

test_traffic_files()
{
	local write=(send --write out.pcap --count 1 --json --config otg.yml)

	otg 256 1024
	capped 0 "${write[@]}"
	assert_json stdout '.results[].tx_frames == 1024'
	otg 257 1
	refused 'ports: there are more than 256' "${write[@]}"
	otg 1 1025
	refused 'flows: there are more than 1024' "${write[@]}"
	otg 1 1 "packet: [ethernet: {}, $(repeated 15 'vlan: {}')]"
	capped 0 "${write[@]}"
	otg 1 1 "packet: [ethernet: {}, $(repeated 16 'vlan: {}')]"
	refused 'at most 16 headers' "${write[@]}"
	otg 1 1 "size: {weight_pairs: {custom: [$(repeated 256 '{size: 99}')]}}"
	capped 0 "${write[@]}"
	otg 1 1 "size: {weight_pairs: {custom: [$(repeated 257 '{size: 99}')]}}"
	refused '1 to 256 sizes' "${write[@]}"
}

test_tables()
{
	seq 1000 | sed 's/.*/& &0 &/' >sweep
	capped 0 capacity --from sweep
	echo '1001 10010 1001' >>sweep
	refused 'sweep:1001: .*more than 1000 steps' capacity --from sweep
}

test_lists_of_options()
{
	local write=(send --write out.pcap --count 1) flows

	mapfile -t flows < <(seq -f '--flow=name=%g' 65)
	capped 0 "${write[@]}" "${flows[@]:1}"
	refused 'at most 64' "${write[@]}" "${flows[@]}"
	capped 0 "${write[@]}" --size 200 --mpls "$(seq -s , 101 108)"
	refused 'at most 8' "${write[@]}" --size 200 --mpls "$(seq -s , 101 109)"
	capped 0 "${write[@]}" --size 16384,64x16383+65
	refused 16384 "${write[@]}" --size 16385
	refused 16384 "${write[@]}" --size 64x16384+65
	capped 0 "${write[@]}" --flows 8388608 --macs 16777216
	refused 8388608 "${write[@]}" --flows 8388609
	refused 16777216 "${write[@]}" --macs 16777217
	refused 256 send --ports "$(repeated 257 'p&')"
	refused 'at most 2 GB' send --write out.pcap --count 1G
}

run_cases
