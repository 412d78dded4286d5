/* SPDX-License-Identifier: GPL-2.0 */
/* Reads one HTTP reply, and keeps none of it. */
#ifndef HTTP_REPLY_H
#define HTTP_REPLY_H

#include <llhttp.h>
#include <stdbool.h>
#include <stdint.h>

#define MAX_HEADER_BYTES 65536

struct reply {
	llhttp_t parser;
	uint64_t body_bytes;
	size_t header_bytes;
	unsigned int status;
	bool to_head;
	bool in_body;
	bool complete;
	bool keeps_alive;
};

void reply_begin(struct reply *reply, bool to_head);

/* Returns NULL, or what is wrong with the reply. */
const char *reply_feed(struct reply *reply, const char *bytes, size_t length);

/* The connection has ended, which completes a reply that gave no length. */
void reply_end(struct reply *reply);

#endif
