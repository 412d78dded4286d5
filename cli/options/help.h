/* SPDX-License-Identifier: GPL-2.0 */
#ifndef OPTIONS_HELP_H
#define OPTIONS_HELP_H

#include <stdio.h>

#include "options/command.h"

void help_print_overview(FILE *stream);
void help_print_command(FILE *stream, const struct command *command);

#endif
