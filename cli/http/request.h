/* SPDX-License-Identifier: GPL-2.0 */
/* The options that say what to ask of which server. */
#ifndef HTTP_REQUEST_H
#define HTTP_REQUEST_H

#include "http/generator.h"
#include "options/command.h"

struct request_options {
	OPTION_LIST(const char *) headers;
	OPTION_LIST(unsigned int) statuses;
	const char *method;
	const char *body;
	const char *body_file;
	unsigned int keep_alive; /* 0 or 1 */
	uint64_t timeout_ns;
	const char *ca_file;
	bool insecure;
	const char *netns;
	unsigned int threads;
	enum io_choice io;
};

extern const struct option_group request_group;

/* For a layout's summary: what request_open() records. */
extern const struct column request_columns[];

/*
 * Reaches the URL that is the argument of @call, and fills in @config but for the amount of load.
 * Close @target even after a failure.
 */
int request_open(struct target *target, struct generator_config *config,
		 const struct invocation *call);
void request_close(struct target *target);

/* Takes header values, bodies and the private parts of URLs out of the recorded command. */
void request_hide_secrets(struct result *result);
/* The same for one word of a command. The caller frees it. */
char *request_hide_word(const char *word, const char *before);

extern const struct option_type option_per_second; /* double, above 0 */
extern const struct option_type option_bytes;	   /* uint64_t */

#endif
