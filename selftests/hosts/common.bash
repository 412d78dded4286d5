# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
#
# Hosts that are only network namespaces, reached with no ssh, for any suite or benchmark.

# make_hosts N: hosts h1..hN, each with an eth0 on one bridge.
make_hosts()
{
	local i

	make_switch "$1"
	for ((i = 1; i <= $1; i++)); do
		move_to_host "p$i" "h$i"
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
	wait_for host_link_is_up "$2"
	export DCTEST_RSH='ip netns exec %h' DCTEST_AGENT=$DCTEST
}

# frames_from HOST [COMMAND...]: how many have left eth0.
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
