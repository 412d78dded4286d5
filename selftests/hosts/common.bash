# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
#
# Hosts for suites and benchmarks: bare network namespaces, or those of a lab with sshd.

# make_hosts N: hosts h1..hN, each with an eth0 on one bridge.
make_hosts()
{
	local i

	make_switch "$1"
	for ((i = 1; i <= $1; i++)); do
		move_to_host "p$i" "h$i"
	done
	for ((i = 1; i <= $1; i++)); do
		wait_for host_link_is_up "h$i"
	done
	wait_for switch_is_forwarding "$1"
}

host_link_is_up()
{
	[[ $(ip -n "$1" -br link show dev eth0) == *" UP "* ]]
}

# move_to_host LINK HOST
move_to_host()
{
	ip netns add "$2"
	ip netns exec "$2" sysctl -qe net.ipv6.conf.default.disable_ipv6=1
	ip link set dev "$1" netns "$2" name eth0 arp off
	ip -n "$2" link set dev eth0 up
	export DCTEST_RSH='ip netns exec %h' DCTEST_AGENT=$DCTEST
}

# frames_from HOST: how many have left eth0.
frames_from()
{
	ip -n "$1" -s -j link show dev eth0 | jq '.[0].stats64.tx.packets'
}

is_sending()
{
	(($(frames_from "$1") > 200))
}

# write_sshd_files: keys and settings, in this folder, for logging in as root with "ssh -F ssh_config".
write_sshd_files()
{
	[[ -x $DCTEST_BUILD/openssh/usr/sbin/sshd ]] || skip "needs 'selftests/packages test'"
	[[ $(</proc/self/uid_map) == *4294967295 ]] || skip "sshd needs real root"
	rm -f host_key user_key
	ssh-keygen -q -t ed25519 -N '' -f host_key
	ssh-keygen -q -t ed25519 -N '' -f user_key
	echo "* $(<host_key.pub)" >known_hosts
	cat >sshd_config <<-END
		HostKey $PWD/host_key
		AuthorizedKeysFile $PWD/user_key.pub
		StrictModes no
		PidFile none
		MaxStartups 100
		SetEnv PATH=$DCTEST_BUILD:/usr/bin:/bin HOME=$PWD
	END
	cat >ssh_config <<-END
		IdentityFile $PWD/user_key
		UserKnownHostsFile $PWD/known_hosts
		KexAlgorithms curve25519-sha256
		BatchMode yes
	END
	# A lab host's own files are in memory, so its users can be changed.
	cat >start_sshd <<-END
		set -e
		sed -i -e '/^sshd:/d' -e 's,^root:.*,root::0:0::$PWD:/bin/sh,' /etc/passwd
		echo 'sshd:*:9999:65534::/run/sshd:/bin/false' >>/etc/passwd
		mkdir -p /run/sshd
		$(realpath "$DCTEST_BUILD/openssh/usr/sbin/sshd") -f $PWD/sshd_config
	END
}

# up_with_sshd N: a lab in which ctl reaches h1..hN over eth0, and eth1 is under test.
up_with_sshd()
{
	write_sshd_files
	cat >test.yaml <<-END
		hosts:
		  ctl: {mount: {$PWD: .}}
		  "h[1-$1]": {mount: {$PWD: .}, start: sh $PWD/start_sshd}
		switches:
		  office: {net: [192.0.2.0/24, "2001:db8::/64"], hosts: "ctl,h[1-$1]"}
		  rack: {net: none, hosts: "ctl,h[1-$1]"}
	END
	trap '"$DCTEST" lab down test &>/dev/null' EXIT
	expect_exit 0 "$DCTEST" lab up test.yaml
}

# from_ctl STATUS ARGUMENT...
from_ctl()
{
	expect_exit "$1" in_host ctl "$DCTEST" "${@:2}" --rsh "ssh -F $PWD/ssh_config"
}

in_host()
{
	"$DCTEST" lab exec --lab test "$1" -- "${@:2}"
}
