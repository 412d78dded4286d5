/* SPDX-License-Identifier: GPL-2.0 */
/* What there is to say about a peer, in room that no peer can enlarge. */
#ifndef DCB_LLDP_NOTES_H
#define DCB_LLDP_NOTES_H

#include <stddef.h>

#include "util/macros.h"

#define NOTES_MAX 16
#define NOTE_SIZE 200

struct notes {
	char texts[NOTES_MAX][NOTE_SIZE];
	size_t count;
};

/* A repeated text is kept once. The last place says that there were more. */
void notes_add(struct notes *notes, const char *fmt, ...) __printf(2, 3);
void notes_merge(struct notes *notes, const struct notes *more);

#endif
