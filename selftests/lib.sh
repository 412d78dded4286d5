# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
#
# A shell suite sources this file first, defines test_* functions and ends with run_cases.
#
# The suite is executed again in namespaces of its own, and then once more for each case. A case
# starts in an empty folder, with loopback as its only link, and fails at its first failed command.

suite=$(realpath "$0")
suite_stage=${KSFT_STAGE-}
# Kselftest's runner preloads stdbuf, which would change how the program under test buffers.
unset KSFT_STAGE LD_PRELOAD _STDBUF_O

if [[ ! $suite_stage ]]; then
	export DCTEST_SOURCE=${DCTEST_SOURCE:-$(realpath "${BASH_SOURCE[0]%/*}/..")}
	export DCTEST_BUILD=${DCTEST_BUILD:-$(cd "$DCTEST_SOURCE" && realpath -m "${BUILD:-build}")}
	export DCTEST=${DCTEST:-$DCTEST_BUILD/dctest} DCTEST_PLACE=${DCTEST_PLACE:-host}
	export PATH=$PATH:/usr/sbin:/sbin
	[[ -e $DCTEST_BUILD/kselftest/kselftest_harness.h ]] ||
		"$DCTEST_SOURCE/selftests/vm/kselftest" "$DCTEST_BUILD/kselftest" || exit

	# Root stays real root, which the module insists on.
	isolate=(unshare --net --mount)
	((EUID == 0)) || isolate+=(--map-root-user)
	KSFT_STAGE=suite exec "${isolate[@]}" "$BASH" "$suite"
fi

set -Eeuo pipefail
shopt -s inherit_errexit

# Named namespaces stay private, and end with this mount. An ordinary user cannot add to /run.
if [[ -d /run/netns ]] || mkdir /run/netns 2>/dev/null; then
	mount -n -t tmpfs netns /run/netns
else
	mount -n -t tmpfs run /run
fi

# shellcheck source=/dev/null
source "$DCTEST_BUILD/kselftest/kselftest/ktap_helpers.sh"

# Running cases

# Ends the case as failed, naming the line of the suite that led here.
fail()
{
	local i

	for ((i = 1; i < ${#BASH_SOURCE[@]} - 1; i++)); do
		[[ ${BASH_SOURCE[i]} == "${BASH_SOURCE[0]}" ]] || break
	done
	echo "${BASH_SOURCE[i]##*/}:${BASH_LINENO[i - 1]}: $*" >&2
	exit 1
}

# A file carries the verdict: under errexit, any command could end a case with the skip code.
skip()
{
	echo "$*" >"$case_folder/skipped"
	exit 0
}

enter_case()
{
	case_folder=$1
	shift
	# sysfs shows the links of the namespace that mounted it.
	mkdir -p "$case_folder/sys"
	mount -n -t sysfs sysfs "$case_folder/sys"
	! mountpoint -q /sys/fs/cgroup || mount -n --rbind /sys/fs/cgroup "$case_folder/sys/fs/cgroup"
	mount -n --move "$case_folder/sys" /sys
	[[ $DCTEST_PLACE != debug ]] || mount -n -t debugfs debugfs /sys/kernel/debug
	ip link set lo up
	cd "$case_folder/scratch"
	trap 'fail "status $? from: $BASH_COMMAND"' ERR
	"$@"
}

# Each case is a session, so whatever it left running can be found.
end_case()
{
	[[ ! $case_pid ]] || pkill -KILL -s "$case_pid" || true
	case_pid=
}

run_case()
{
	local name=${1#test_}${2:+.$2} status=0

	case_folder=$suite_folder/$KTAP_TESTNO
	mkdir -p "$case_folder/scratch"
	# Bash makes a background command ignore SIGINT, which would be inherited.
	env --default-signal=INT,QUIT KSFT_STAGE=case setsid unshare --net --mount \
		"$BASH" "$suite" "$case_folder" "$@" </dev/null &>"$case_folder/log" &
	case_pid=$!
	wait "$case_pid" || status=$?
	end_case

	if ((status)) || [[ ${DCTEST_VERBOSE-} ]]; then
		awk '{ print "# " $0 }' "$case_folder/log"
	fi
	if ((status)); then
		ktap_test_fail "$name"
	elif [[ -e $case_folder/skipped ]]; then
		ktap_print_msg "$(<"$case_folder/skipped")"
		ktap_test_skip "$name"
	else
		ktap_test_pass "$name"
	fi
}

end_suite()
{
	# Only an interrupted suite has a case running; its output shows where it hung.
	[[ ! $case_pid ]] || awk '{ print "# " $0 }' "$case_folder/log"
	end_case
	rm -rf "$suite_folder"
}

# Prints the functions that start with $1, in the order of their definition.
list_cases()
(
	local function

	shopt -s extdebug
	for function in $(compgen -A function "$1"); do
		declare -F "$function"
	done | sort -k 2n | cut -d ' ' -f 1
)

suite_arguments=("$@")

# run_cases [VARIANT...]: runs every case, or every case once with each VARIANT as its $1.
# DCTEST_CASE is a pattern that chooses cases by name.
run_cases()
{
	local function variant name chosen=() filter=${DCTEST_CASE:-*}

	if [[ $suite_stage == case ]]; then
		enter_case "${suite_arguments[@]}"
		exit 0
	fi

	filter=${filter#test_}
	for function in $(list_cases test_); do
		for variant in "${@:-}"; do
			name=${function#test_}
			# shellcheck disable=SC2053
			[[ $name == $filter || $name.$variant == $filter ]] || continue
			chosen+=("$function $variant")
		done
	done

	ktap_print_header
	if [[ ${DCTEST_CASE-} ]] && ((${#chosen[@]} == 0)); then
		ktap_skip_all "no case matches DCTEST_CASE"
		exit "$KSFT_SKIP"
	fi
	ktap_set_plan "${#chosen[@]}"

	case_pid=
	suite_folder=$(mktemp -d)
	trap end_suite EXIT
	# timeout signals twice, and the second signal would cut the clean-up short.
	trap 'trap "" HUP INT TERM; exit 1' HUP INT TERM
	for name in "${chosen[@]}"; do
		run_case "${name%% *}" "${name#* }"
	done
	ktap_finished
}

# Assertions. WHAT names the value in the message.

# assert_eq VALUE EXPECTED [WHAT]
assert_eq()
{
	[[ $1 == "$2" ]] || fail "${3:-value} is '$1', expected '$2'"
}

# assert_near VALUE EXPECTED PERCENT [WHAT]
assert_near()
{
	assert_match "$1" '^-?[0-9]+(\.[0-9]+)?([eE][-+]?[0-9]+)?$' "${4-}"
	awk -v value="$1" -v expected="$2" -v percent="$3" \
		'BEGIN { exit ((value - expected) * 100) ^ 2 > (expected * percent) ^ 2 }' ||
		fail "${4:-value} is $1, expected $2 within $3%"
}

# assert_match TEXT REGEX [WHAT]
assert_match()
{
	[[ $1 =~ $2 ]] || fail "${3:-value} is '$1', expected a match for '$2'"
}

# assert_json FILE CONDITION [JQ-OPTION...]: the condition must give true, and nothing else.
assert_json()
{
	local verdict

	verdict=$(jq -c "${@:3}" "[$2] | unique" "$1") || verdict=
	[[ $verdict == '[true]' ]] && return
	head -c 8000 "$1" >&2
	fail "$1: '$2' gave ${verdict:-nothing}"
}

# expect_exit CODE COMMAND...: leaves the command's output in the files stdout and stderr.
expect_exit()
{
	local expected=$1 status=0

	shift
	echo "+ $*" >&2
	"$@" >stdout 2>stderr || status=$?
	((status == expected)) && return
	tail -n 60 stdout stderr >&2
	fail "status $status, expected $expected, from: $*"
}

# wait_for [SECONDS] COMMAND...: polls until the command succeeds, by default for 20 s.
wait_for()
{
	local limit=20 start=$SECONDS

	if [[ $1 =~ ^[0-9]+$ ]]; then
		limit=$1
		shift
	fi
	until "$@"; do
		((SECONDS - start <= limit)) || fail "waited $limit s for: $*"
		sleep 0.05
	done
}

# Topologies

# A guest has no control groups until this gives it version 2.
mount_groups()
{
	[[ $DCTEST_PLACE != host ]] || return 0
	mount -t cgroup2 cgroup2 /sys/fs/cgroup
	echo '+cpu +memory' >/sys/fs/cgroup/cgroup.subtree_control
}

in_dut()
{
	ip netns exec dut "$@"
}

# Until the kernel has noticed the carrier, a link drops what it is given.
links_are_up()
{
	local link

	for link; do
		[[ $(ip -br link show dev "$link") == *" UP "* ]] || return 1
	done
}

# Brings links up with nothing of their own to say.
raise_quietly()
{
	local link

	for link; do
		echo 1 >"/proc/sys/net/ipv6/conf/$link/disable_ipv6"
	done
	printf 'link set dev %s arp off up\n' "$@" | ip -batch -
	wait_for links_are_up "$@"
}

# make_cable A B:  A ------ B
make_cable()
{
	ip link add name "$1" type veth peer name "$2"
	raise_quietly "$1" "$2"
}

switch_is_forwarding()
{
	(($(bridge -n dut link show | grep -c 'state forwarding') == $1))
}

# make_switch N:   p1 ------ s1 --+
#                  ..        ..   +-- br0      s1..sN and br0 are in the namespace "dut"
#                  pN ------ sN --+
make_switch()
{
	local i ports=()

	ip netns add dut
	for ((i = 1; i <= $1; i++)); do
		ports+=("p$i")
	done

	# A bridge would announce itself by IGMP and MLD, and netfilter would drop bad checksums.
	in_dut sysctl -qe net.ipv6.conf.default.disable_ipv6=1 \
		net.ipv4.igmp_link_local_mcast_reports=0 \
		net.bridge.bridge-nf-call-{ip,ip6,arp}tables=0

	for ((i = 1; i <= $1; i++)); do
		echo "link add name p$i type veth peer name s$i netns dut"
	done | ip -batch -
	{
		echo "link add name br0 up type bridge stp_state 0"
		printf 'link set dev %s master br0 up\n' "${ports[@]/p/s}"
	} | ip -n dut -batch -

	raise_quietly "${ports[@]}"
	wait_for switch_is_forwarding "$1"
}

# shape DEV RATE LIMIT [BURST]: DEV sends as a wire of RATE would, and queues LIMIT bytes. DEV is
# a link of this namespace or of "dut". The overhead is the FCS, preamble and gap.
shape()
{
	local tc=(tc)

	[[ -e /sys/class/net/$1 ]] || tc+=(-n dut)
	"${tc[@]}" qdisc replace dev "$1" root tbf \
		rate "$2" limit "$3" burst "${4:-16k}" overhead 24
}
