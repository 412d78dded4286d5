/* SPDX-License-Identifier: GPL-2.0 */
/* Stands in for the kernel's header where remote/validate.c compiles a file of the module. */
#ifndef LIB_LINUX_LOG2_H
#define LIB_LINUX_LOG2_H

#include <stdbool.h>

static inline bool is_power_of_2(unsigned long value)
{
	return __builtin_popcountl(value) == 1;
}

#endif
