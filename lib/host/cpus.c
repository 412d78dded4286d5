// SPDX-License-Identifier: GPL-2.0
#include <sched.h>
#include <stdio.h>
#include <sys/socket.h>
#include <unistd.h>

#include "host/cpus.h"
#include "host/netns.h"

bool dct_cpu_usable(unsigned int cpu)
{
	cpu_set_t own, wanted;

	if (cpu >= CPU_SETSIZE || sched_getaffinity(0, sizeof(own), &own))
		return false;
	if (CPU_ISSET(cpu, &own))
		return true;

	CPU_ZERO(&wanted);
	CPU_SET(cpu, &wanted);
	if (sched_setaffinity(0, sizeof(wanted), &wanted))
		return false;
	sched_setaffinity(0, sizeof(own), &own);
	return true;
}

static bool on_node(unsigned int cpu, int node)
{
	char path[64];

	snprintf(path, sizeof(path), "/sys/devices/system/node/node%d/cpu%u", node, cpu);
	return !access(path, F_OK);
}

unsigned int dct_cpu_pick(int node, unsigned int rank)
{
	cpu_set_t own, near;

	if (sched_getaffinity(0, sizeof(own), &own))
		return 0;
	CPU_ZERO(&near);
	for (unsigned int cpu = 0; node >= 0 && cpu < CPU_SETSIZE; cpu++) {
		if (CPU_ISSET(cpu, &own) && on_node(cpu, node))
			CPU_SET(cpu, &near);
	}
	if (!CPU_COUNT(&near))
		near = own;

	/* From the top, since interrupts and housekeeping favour CPU 0. */
	rank %= CPU_COUNT(&near);
	for (unsigned int cpu = CPU_SETSIZE; cpu--;) {
		if (CPU_ISSET(cpu, &near) && !rank--)
			return cpu;
	}
	return 0;
}

int dct_cpu_claim(int node, unsigned int *cpu)
{
	int fd = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
	unsigned int first = dct_cpu_pick(node, 0), rank = 0;

	if (fd < 0)
		return -1;
	*cpu = first;
	while (!dct_socket_claim(fd, "cpu", *cpu)) {
		*cpu = dct_cpu_pick(node, ++rank);
		if (*cpu == first) {
			close(fd);
			return -1;
		}
	}
	return fd;
}
