// SPDX-License-Identifier: GPL-2.0
/* The same bytes as a reply and as a URL. */
#include <stdlib.h>
#include <string.h>

#include "fuzz.h"
#include "http/reply.h"
#include "http/url.h"
#include "util/alloc.h"
#include "util/error.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	char *text = must_alloc(strndup((const char *)data, size));
	struct reply reply;
	struct url url;

	reply_begin(&reply, false);
	reply_feed(&reply, (const char *)data, size);
	if (reply.body_bytes > size)
		abort();

	if (!url_parse(&url, text) &&
	    (strpbrk(url.path, " \r\n") || strpbrk(url.authority, " \r\n")))
		abort();
	url_release(&url);
	free(url_hide_secrets(text));

	failure_clear();
	free(text);
	return 0;
}
