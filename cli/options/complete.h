/* SPDX-License-Identifier: GPL-2.0 */
#ifndef OPTIONS_COMPLETE_H
#define OPTIONS_COMPLETE_H

/*
 * For completion.bash. @words are those after "dctest", up to the one being typed. Prints the line
 * "files" if that names a file, or "words" and a line for each way to finish it.
 */
void complete_word(char *const *words);

#endif
