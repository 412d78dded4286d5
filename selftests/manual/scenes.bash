# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# shellcheck disable=SC2030,SC2031
#
# What the commands of the manual run against. A scene may add options, to bound a run, and never
# takes any away.
# shellcheck source=selftests/http/common.sh
source "$DCTEST_SOURCE/selftests/http/common.sh"
# shellcheck source=selftests/dcbx/common.bash
source "$DCTEST_SOURCE/selftests/dcbx/common.bash"
# shellcheck source=selftests/fcoe/frames.bash
source "$DCTEST_SOURCE/selftests/fcoe/frames.bash"

# scene WORD...: runs "dctest WORD...". The first pattern that matches decides.
scene()
{
	words=("$@")
	if [[ $* == *' ['* ]]; then
		check_synopsis
		return
	fi
	trap clear_scene EXIT
	make_inputs

	[[ ! $* =~ (--ports|--to|^ports)\ [^\ ]*: ]] || set -- remote
	case "$* " in
	# Only parsed: the model cannot be flushed by a command, and has no DCBX or tunnels.
	*' --flush '* | *' --dcbx '* | *' --vtep '*) parse_only ;;
	# Only parsed: they name a process or a service of the reader's machine.
	*' --monitor '* | 'monitor cgroup --path '*) parse_only ;;
	# Only checked: these plans need control groups, and selftests/plan runs their like.
	'run examples/'* | 'run vnf-'*) added=(--dry-run); run_words "$DCTEST" ;;

	help* | --version* | *' --help '*) "$DCTEST" "$@" ;;
	'remote ') remote_hosts; bound_live; live ;;
	*' --read '* | *' --from '* | *' --write '* | 'report '* | 'compare '*) live ;;
	'lab up '* | 'lab run '* | 'lab list '*) live ;;
	'lab '* | *' left/vm0 '*) in_lab; bound duration 100ms; live ;;
	*' --netns vm0 '*) in_lab; bound_tcp; live ;;
	*' --lab '* | *' --gateway '*) routed; bound_live; live ;;
	'goodput '* | 'connections '*) two_hosts; bound_tcp; live ;;
	'http '* | 'capacity '*) start_serve --workers 4 --service-time 5ms; bound_tcp; live ;;
	'serve '* | 'ports '* | 'capture '*) cables; bound duration 100ms; live ;;
	'monitor '*) cables; named_process nginx; bound every 50ms duration 200ms; live ;;
	'run '*'--dry-run '*) run_words "$DCTEST" ;;
	'dcbx '*) cables; dcbx_peers; live ;;
	'fcoe '*'--role fcf '*) bound duration 100ms; model ;;
	'fcoe converged '*'--role both '*) bound_model; model pfc=3 ;;
	'fcoe converged '*) bound_model; model 'fcf=true pfc=3' ;;
	'fcoe '*) model fcf=true ;;
	'multicast capacity '* | *' rfc3918 '*) bound_model; model groups=200 ;;
	'mac-'* | *' rfc2889 '*) bound_model; model 'table=8192 ageing=9s' ;;
	'pfc watchdog '*) model 'speed=1G pfc=3,4 watchdog=20ms watchdog-restore=20ms' ;;
	'pfc '* | *' --obey-pause '*) bound_model; model 'pfc=1,2,3,4 speed=10G' ;;
	'ecn '*) bound_model; model 'ecn-min=50k' ;;
	'reset ') added=(--trigger 'touch outage') ;&
	'reset '*) bound_model; model 'outage=5ms outage-file=outage' ;;
	'recovery '* | 'back-to-back '* | *' rfc2544 '*) bound_model; model 'limit=1M buffer=20k' ;;
	'pause '*) model speed=10G ;;
	*'Mpps '* | *'Gbps '*) bound duration 5ms; model speed=10G ;;
	*) bound_model; model ;;
	esac
}

takes()
{
	local help

	help=$("$DCTEST" help "${words[@]:0:2}")
	grep -qE -- "^  (-., )?--$1( |$)" <<<"$help"
}

# A line such as "dctest compare BASELINE RESULT [--keys KEY,...]" is no command to run.
check_synopsis()
{
	local option

	"$DCTEST" help "${words[@]:0:2}" >/dev/null
	while read -r option; do
		takes "$option" || fail "there is no --$option"
	done < <(grep -oP -- '--\K[-a-z0-9]+' <<<"${words[*]}")
}

# bound [OPTION VALUE]...: adds those that the command takes. The last use of an option counts.
bound()
{
	while (($#)); do
		! takes "$1" || added+=("--$1" "$2")
		shift 2
	done
}

bound_model()
{
	bound duration 10ms repeats 1 max-burst 5ms
}

bound_live()
{
	bound duration 100ms size 512 rate 1000pps
}

bound_tcp()
{
	bound duration 100ms warm-up 10ms window 50ms max-connections 200 count 100 threads 1
}

# The command with what was added, before any "--".
run_words()
{
	local end=0

	while [[ $end -lt ${#words[@]} && ${words[end]} != -- ]]; do
		end=$((end + 1))
	done
	timeout 120 "$1" "${words[@]:0:end}" "${added[@]}" "${words[@]:end}"
}

parse_only()
{
	added=(--help)
	run_words "$DCTEST" >/dev/null
}

# A test has to finish and report. Whether this device passes it, in so short a run, is not asked.
finishes()
{
	local status=0

	rm -f scene.json
	bound output scene.json
	run_words "$1" || status=$?
	[[ -e scene.json && $status == [013] ]] || return "$status"
	[[ ! ${DCTEST_VERBOSE-} ]] || echo "status $status at $SECONDS s: ${words[*]}" >&4
	assert_json scene.json '.incomplete == null'
}

live()
{
	finishes "$DCTEST"
}

# model [SETTINGS]: its ports also stand in for the built-in switch.
model()
{
	local ports=eth1,eth2,eth3,eth4

	case "${words[*]} " in
	'head-of-line '* | *' rfc8239 '*) ports+=,eth5,eth6,eth7,eth8 ;;
	*' --burden '*) ports+=,eth5,eth6 ;;
	'calibrate '*) ports=eth1,eth2 ;;
	'check vlan ') bound members 10t,10t,20t,20t ;;
	'check acl ') ports=eth1,eth2 && bound rule 'deny udp dport 53' ;;
	esac
	export DCTEST_PORTS=$ports DCTEST_MODEL="prefix=eth speed=1G ${1-}"
	finishes "$DCTEST_BUILD/dctest-model"
}

make_result()
(
	local test=throughput

	[[ ${words[*]} != *latency_* ]] || test=latency
	words=("$test" --ports 'eth1,eth2' --size 64 --duration 10ms -o "$1")
	model
)

# Captures and results are made, and the OTG file is the manual's own.
# shellcheck disable=SC2016
make_inputs()
{
	local word plans=$DCTEST_SOURCE/selftests/plan

	for word in "${words[@]}"; do
		case $word in
		frames.pcap*) [[ -e $word ]] || "$DCTEST" send --count 100 --write frames.pcap ;;&
		frames.pcapng) editcap frames.pcap frames.pcapng ;;
		vnf-br.json) sed 's,own/forwarder:1,vnf/bypass:0.1,' "$plans/vnf-br.json" >"$word" ;;
		gym-result.json) cp "$plans/vnf-pp.json" "$word" ;;
		baseline.json) [[ ! -e result.json ]] || cp result.json "$word" ;;&
		*.json) [[ -e $word || ${words[0]} != @(report|compare) ]] || make_result "$word" ;;
		switch.pcap) write_capture "$word" "$(from 1) fe060080c20b0808 0000" ;;
		flows*.yml) sed -n '/^```yaml/,/^```/{/```/!p}' "$DCTEST_SOURCE/Documentation/otg.md" >"$word" ;;
		fabric.pcap)
			write_pcap "$word" '011018010002 020000000001 8914 1000 0004 0001 0002 0000
				0202 020000000001'
			;;
		esac
	done
}

clear_scene()
{
	local job link

	for job in $(jobs -p); do
		kill "$job" && wait "$job"
	done || true
	# One by one, since a namespace takes its cables with it only some time after its end.
	for link in /sys/class/net/*; do
		[[ $link == */lo ]] || ip link delete dev "${link##*/}" 2>/dev/null || true
	done
	ip -all netns delete
	end_labs
}

# eth1 and eth2 lead to far1 and far2. The namespaces dut and lab have an eth0 each.
cables()
{
	local name

	make_cable eth1 far1
	make_cable eth2 far2
	for name in dut lab; do
		ip netns add "$name"
		ip -n "$name" link add eth0 up type veth peer name eth1
		ip -n "$name" link set eth1 up
	done
}

named_process()
{
	ln -sf "$(command -v sleep)" "$1"
	"./$1" 100 &
}

dcbx_peers()
{
	local role=unwilling

	[[ ${words[*]} != *unwilling* ]] || role=willing
	"$DCTEST" dcbx --ports far1,far2 --role "$role" --duration 100s >/dev/null &
}

routed()
{
	local i

	make_router
	for i in 1 2; do
		ip -batch - <<<"link set p$i down"$'\n'"link set p$i name eth$i"
		ip -n dut address add fe80::1/64 dev "s$i" nodad
	done
	raise_quietly eth1 eth2
}

two_hosts()
{
	ip netns add client
	ip netns add server
	ip -n client link add eth0 up type veth peer name eth0 netns server
	ip -n server link set eth0 up
	ip -n client address add 198.18.0.1/24 dev eth0
	ip -n server address add 198.18.0.2/24 dev eth0
}

# Each port, here or at a HOST:IFACE, is cabled to one switch. files/bin/ssh reaches the hosts.
remote_hosts()
{
	local ports port host n=0

	# HOST: alone stands for all of its ports.
	ports=$(grep -oP '(--ports|--to|^ports)\K( [^- ]\S*)+' <<<"${words[*]}" | tr , ' ' | xargs -n 1 |
		sed 's/:$/:eth1/')
	make_switch "$(wc -l <<<"$ports")"
	for port in $ports; do
		n=$((n + 1))
		ip link set dev "p$n" down
		if [[ $port == *:* ]]; then
			host=${port%:*} host=${host#*@} host=${host//[][]/}
			[[ -e /run/netns/$host ]] || ip netns add "$host"
			ip link set dev "p$n" netns "$host"
			ip -n "$host" link set dev "p$n" name "${port##*:}" up
		else
			ip link set dev "p$n" name "$port" up
		fi
	done
	wait_for switch_is_forwarding "$n"
}

in_lab()
{
	export OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1
	"$DCTEST" lab up cluster.yaml
}

# A lab outlives its session, but only those of this network namespace are seen.
end_labs()
{
	local name

	for name in $("$DCTEST" lab list --json | jq -r '.results[].name'); do
		"$DCTEST" lab down "$name"
	done
}
