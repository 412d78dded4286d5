/* SPDX-License-Identifier: GPL-2.0 */
#ifndef DCTEST_VALIDATE_H
#define DCTEST_VALIDATE_H

#include <datapath/program.h>

/*
 * Returns what is wrong with @program, or NULL. The datapath trusts one that passes: it checks no
 * index, length or divisor again.
 */
const char *dctest_validate(const struct dp_program *program);

#endif
