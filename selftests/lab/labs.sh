#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# shellcheck source=selftests/lab/common.bash
source "$(dirname "$0")/common.bash"

lab_count_is()
{
	(($("$DCTEST" lab list --json | jq '.results | length') == $1))
}

test_nat_clusters_cannot_reach_each_other()
{
	up_from "$examples/nat.yaml"
	on 0 vm0 ping -c1 vm1
	on 0 gw ping -c1 vm3
	on 1 vm0 ping -c1 -W0.2 vm3
	assert_eq "$(ip -o link | wc -l)" 1 "links outside the lab"
}

test_prefix_per_host()
{
	up_from "$examples/prefix.yaml"
	on 0 vm0 test -x /usr/local/openmpi/bin/env
	on 0 vm1 test -x /opt/openmpi/bin/env
	on 1 vm0 test -e /opt/openmpi/bin/env
}

test_dual_stack()
{
	up_from "$examples/dual-stack.yaml"
	on 0 vm0 ping -4 -c1 vm2
	on 0 vm0 ping -6 -c1 vm1
	on 2 vm0 ping -4 -c1 vm1
}

test_open_mpi_stripes_over_both_switches()
{
	local switch

	cat >ring.c <<-END
		#include <mpi.h>
		static char data[8 << 20];
		int main(void)
		{
			int rank, size;

			MPI_Init(0, 0);
			MPI_Comm_rank(MPI_COMM_WORLD, &rank);
			MPI_Comm_size(MPI_COMM_WORLD, &size);
			MPI_Sendrecv_replace(data, sizeof(data), MPI_CHAR, (rank + 1) % size, 0,
				(rank + size - 1) % size, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
			return MPI_Finalize();
		}
	END
	mpicc -o ring ring.c
	up_from "$examples/striping.yaml"
	on 0 vm0 timeout 20 mpirun --allow-run-as-root --bind-to none --mca pml ob1 \
		--mca btl tcp,self --host vm0,vm1 ./ring
	for switch in first second; do
		on 0 $switch cat /sys/class/net/vm0/statistics/rx_bytes
		(($(<stdout) > 1000000)) || fail "$switch carried $(<stdout) bytes"
	done
}

test_exec_keeps_writes_inside()
{
	up_from "$examples/striping.yaml"
	on 7 vm0 sh -c 'touch written && exit 7'
	on 1 vm1 test -e written
	[[ ! -e written ]] || fail "a host wrote to the machine"
	on 0 all hostname
	assert_eq "$(sort stdout | xargs)" "vm0: vm0 vm1: vm1"
	expect_exit 124 "$DCTEST" lab exec vm0 --timeout 100ms -- sleep 10
	expect_exit 0 "$DCTEST" lab exec vm0 --terminal -- tty
}

test_apply_rewires_running_hosts()
{
	up_from "$examples/striping.yaml"
	on 0 vm0 touch kept
	printf 'hosts: vm[0-2]\ncables: [[vm0, vm2]]\n' >next.yaml
	expect_exit 0 "$DCTEST" lab apply next.yaml --name test
	on 0 vm0 sh -c 'test -e kept && ping -c1 vm2'
	on 1 vm1 test -e /sys/class/net/eth0
}

test_killed_run_hands_its_interface_back()
{
	make_cable a b
	printf 'hosts: vm0\nswitches: {lan: {hosts: vm0, plug: a}}\n' >lab.yaml
	"$DCTEST" lab run lab.yaml -- sh -c 'echo ready; sleep 30' >log &
	wait_for grep -q ready log
	expect_exit 1 ip link show dev a
	kill -KILL $!
	wait_for lab_count_is 0
	links_are_up a b || wait_for links_are_up a b
}

count_is()
{
	(($(pgrep -cxf "$2") == $1))
}

# The sleeps differ only in where they run.
test_a_crash_ends_its_own_processes_and_no_others()
{
	local nap=(sleep "30.$$") run bystander

	"${nap[@]}" &
	bystander=$!
	up other <<<'hosts: vm0'
	echo 'hosts: vm0' >lab.yaml
	"$DCTEST" lab run lab.yaml -- "${nap[@]}" &
	run=$!
	wait_for count_is 2 "${nap[*]}"
	kill -KILL $run
	wait_for count_is 1 "${nap[*]}"
	kill -0 $bystander
	expect_exit 0 "$DCTEST" lab exec --lab other vm0 -- true
	wait_for lab_count_is 1
	expect_exit 0 "$DCTEST" lab run lab.yaml -- true
}

test_ports_across_a_fabric()
{
	expect_exit 0 "$DCTEST" send --lab "$examples/leaf-spine.yaml" --mesh full --count 30 \
		--rate 1kpps --json
	assert_json stdout '.results[0] | .tx_frames > 0 and .rx_frames == .tx_frames'
	lab_count_is 0
}

test_ports_are_listed()
{
	expect_exit 0 "$DCTEST" ports --lab "$examples/leaf-spine.yaml" --json
	assert_json stdout '[.results[] | select(.state == "up" and .speed_bps == 1e7) | .name] |
		length == 16 and contains(["vm3/eth0", "spine1/eth1"])'
	lab_count_is 0

	up_from "$examples/striping.yaml"
	expect_exit 0 "$DCTEST" ports first/vm0 --json
	assert_json stdout '[.results[].name] == ["first/vm0"]'
	expect_exit 0 "$DCTEST" ports
	assert_match "$(<stderr)" 'ports --lab test'
}

ping_until_captured()
{
	on 0 vm0 ping -c1 vm1-eth0
	! kill -0 "$1" 2>/dev/null
}

test_capture_on_a_link()
{
	up_from "$examples/striping.yaml"
	"$DCTEST" capture --ports first/vm0 --count 1 --filter icmp --write seen.pcap &>log &
	wait_for ping_until_captured $!
	wait $!
	assert_eq "$(tshark -r seen.pcap -T fields -e icmp.type)" 8 "the ICMP type"
}

test_works_without_root()
{
	cp "$DCTEST" "$examples/nat.yaml" .
	chmod a+rx . dctest
	expect_exit 0 setpriv --reuid nobody --regid nogroup --clear-groups \
		./dctest lab run nat.yaml --on vm0 -- sh -c 'touch /etc/written && ping -c1 vm1'
	[[ ! -e /etc/written ]] || fail "a host wrote to the machine"
}

# A refused connection is an answer.
test_250_hosts_reach_each_other()
{
	printf 'neighbours: static\nhosts: h[1-250]\nswitches: {s: {hosts: "h[1-250]"}}\n' >lab.yaml
	cat >roll_call <<-'END'
		for i in {1..250}; do : </dev/tcp/10.0.0.$i/9; done 2>&1 | grep -c 'connect: .*refused'
	END
	expect_exit 0 env LC_ALL=C "$DCTEST" lab run lab.yaml --on all -- bash roll_call
	assert_eq "$(grep -c ': 250$' stdout)" 250 "hosts that reached all"
}

# refused TEXT MESSAGE
refused()
{
	printf '%b\n' "$1" >bad.yaml
	expect_exit 2 "$DCTEST" lab run bad.yaml -- true
	assert_match "$(<stderr)" "$2"
}

test_bad_files()
{
	refused 'hosts: a\nswiches: s' "bad.yaml:2: .*did you mean 'switches'"
	refused 'hosts: web\nswitches: {s: {hosts: webb}}' "bad.yaml:2: .*did you mean 'web'"
	refused 'switches:\n  s: {net: 10.0.0.0/8}\n  t: {net: 10.1.0.0/16}' 'bad.yaml:3: .*overlaps'
	refused 'hosts: a,b,c\nswitches: {s: {net: 10.0.0.0/30, hosts: [a, b, c]}}' 'too small'
	refused 'hosts: vm[0-99999999]' 'at most 4096'
}

run_cases
