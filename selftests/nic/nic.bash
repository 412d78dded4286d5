# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
#
# For suites that use the simulated NIC. "modinfo dctest_nic.ko" lists its parameters.

# shellcheck disable=SC2034
nic_parameters=/sys/module/dctest_nic/parameters

# in_qemu_only_run CASE...: there a case takes ten times as long as in user-mode Linux.
in_qemu_only_run()
{
	local function

	[[ $DCTEST_PLACE == 6.* ]] || return 0
	for function in $(compgen -A function test_); do
		[[ " $* " == *" ${function#test_} "* ]] || unset -f "$function"
	done
}

remove_nic()
{
	[[ ! -d /sys/module/dctest_nic ]] || rmmod dctest_nic
}

# make_nic [PARAMETER=VALUE...]:  nic0 ------ nic1
make_nic()
{
	wait_for remove_nic
	insmod "$DCTEST_MODULES/dctest_nic.ko" "$@"
	# Having no link kind, the devices would outlive the case's namespace.
	trap 'remove_nic || true' EXIT
	raise_quietly nic0 nic1
}

# nic_statistic DEV NAME: from "ethtool -S".
nic_statistic()
{
	ethtool -S "$1" | awk -v name="$2:" '$1 == name { print $2 }'
}

# link_statistic DEV NAME
link_statistic()
{
	cat "/sys/class/net/$1/statistics/$2"
}

# nic_has_sent FRAMES
nic_has_sent()
{
	(($(link_statistic nic0 tx_packets) >= $1))
}
