// SPDX-License-Identifier: GPL-2.0
/* An agent takes tables from a stranger as the module does, so it runs the module's own checks. */
#include <errno.h>
#include <linux/log2.h>

#include "remote/validate.h"

typedef __u32 u32;
typedef __u64 u64;

struct netlink_ext_ack {
	const char *_msg;
};

#define cond_resched()	((void)0)
#define dctest_validate dct_validate

#pragma GCC diagnostic ignored "-Wsign-compare"
#include "../../kmod/validate.c" /* NOLINT(bugprone-suspicious-include) */

const char *dct_program_fault(const struct dp_program *program)
{
#ifdef DCT_LANES_MAX
	return dct_validate(program);
#else
	struct netlink_ext_ack ack;

	dct_validate(program, &ack);
	return ack._msg;
#endif
}
