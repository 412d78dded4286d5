/* SPDX-License-Identifier: GPL-2.0 */
#ifndef LIB_HOST_CPUS_H
#define LIB_HOST_CPUS_H

#include <stdbool.h>

/* Also true for an isolated CPU, which no process's affinity includes until it asks. */
bool dct_cpu_usable(unsigned int cpu);

/* Number @rank, round and round, of the CPUs that this thread may use on @node, or on any if -1. */
unsigned int dct_cpu_pick(int node, unsigned int rank);

/* Takes the first such CPU that no other port has. Returns a descriptor that holds it, or -1. */
int dct_cpu_claim(int node, unsigned int *cpu);

#endif
