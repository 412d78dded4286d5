// SPDX-License-Identifier: GPL-2.0
/* An agent takes tables from a stranger as the module does, so it runs the module's own checks. */
#include "remote/validate.h"

typedef __u32 u32;
typedef __u64 u64;

#define cond_resched()	     ((void)0)
#define is_power_of_2(value) (__builtin_popcount(value) == 1)
#define dctest_validate	     dct_program_fault

#pragma GCC diagnostic ignored "-Wsign-compare"
#include "../../kmod/validate.c" /* NOLINT(bugprone-suspicious-include) */
