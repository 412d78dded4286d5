/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The files that this run reads and writes, so that no output takes the place of an input or of
 * another output. Whichever comes second fails with EXIT_USAGE.
 */
#ifndef UTIL_CLAIMS_H
#define UTIL_CLAIMS_H

int claim_input(const char *path);

/* The file need not exist yet. */
int claim_output(const char *path);

/* For a command that may write its input back. */
void claims_forget(void);

#endif
