/* SPDX-License-Identifier: GPL-2.0 */
#ifndef LIB_REMOTE_VALIDATE_H
#define LIB_REMOTE_VALIDATE_H

#include <datapath/program.h>

/* What the module would find wrong with @program, or NULL if the datapath may trust it. */
const char *dct_program_fault(const struct dp_program *program);

#endif
