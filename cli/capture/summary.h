/* SPDX-License-Identifier: GPL-2.0 */
#ifndef CAPTURE_SUMMARY_H
#define CAPTURE_SUMMARY_H

#include <stdint.h>
#include <stdio.h>

/* Prints the addresses, tags and protocol of a frame. None of its bytes is printed as text. */
void summary_print(FILE *out, const uint8_t *frame, size_t length);

#endif
