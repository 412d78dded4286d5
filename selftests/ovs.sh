# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
#
# A private Open vSwitch, with a database and sockets of its own, that no installed one notices.
# Source this file; it needs nothing of selftests/lib.sh. After ovs_start, ovs-vsctl, ovs-ofctl and
# ovs-appctl reach it from any network namespace.

# "selftests/packages test" unpacks it there. Failing that, an installed one's programs serve.
ovs_root=$(realpath -m "$(dirname "${BASH_SOURCE[0]}")/../build/openvswitch")
[[ -d $ovs_root ]] || ovs_root=
PATH=$ovs_root/usr/bin:$ovs_root/usr/lib/openvswitch-switch:$PATH:/usr/sbin:/sbin
ovs_pids=()

ovs_available()
{
	command -v ovs-vswitchd >/dev/null
}

# ovs_start NETNS: switches the links of that named namespace.
ovs_start()
{
	OVS_RUNDIR=$(mktemp -d) || return
	export OVS_RUNDIR OVS_DBDIR=$OVS_RUNDIR OVS_LOGDIR=$OVS_RUNDIR OVS_SYSCONFDIR=$OVS_RUNDIR

	ovsdb-tool create "$OVS_RUNDIR/conf.db" "$ovs_root/usr/share/openvswitch/vswitch.ovsschema" ||
		return
	ovsdb-server "$OVS_RUNDIR/conf.db" --remote="punix:$OVS_RUNDIR/db.sock" -vconsole:err &
	ovs_pids=($!)
	until [[ -S $OVS_RUNDIR/db.sock ]]; do
		kill -0 "${ovs_pids[0]}" && sleep 0.05 || return
	done
	ip netns exec "$1" ovs-vswitchd --pidfile -vconsole:err &
	ovs_pids+=($!)
}

# ovs_add_bridge NAME LINK...: a learning switch, which forwards on return. It runs in the kernel
# where the openvswitch module is loaded, and otherwise in user space, which needs /dev/net/tun.
ovs_add_bridge()
{
	local link type=netdev ports=()

	[[ ! -d /sys/module/openvswitch ]] || type=system
	for link in "${@:2}"; do
		ports+=(-- add-port "$1" "$link")
	done
	ovs-vsctl --timeout=60 add-br "$1" -- set bridge "$1" datapath_type="$type" "${ports[@]}"
}

ovs_stop()
{
	((${#ovs_pids[@]})) || return 0
	kill "${ovs_pids[@]}" 2>/dev/null || true
	wait "${ovs_pids[@]}" || true
	ovs_pids=()
	rm -r "$OVS_RUNDIR"
}
