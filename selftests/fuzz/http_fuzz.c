// SPDX-License-Identifier: GPL-2.0
/* The same bytes as a reply, a URL and a table of a sweep. */
#include <stdlib.h>
#include <string.h>

#include "fuzz.h"
#include "http/curve.h"
#include "http/reply.h"
#include "http/sweep_file.h"
#include "http/url.h"
#include "util/alloc.h"
#include "util/error.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	char *text = must_alloc(strndup((const char *)data, size));
	struct curve curve = { .limit_ns = 2e8 };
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

	if (!sweep_file_parse(&curve, text, "mean")) {
		struct crossing crossing = curve_cross(&curve);

		if (crossing.above && crossing.concurrency > crossing.above->concurrency)
			abort();
		free(curve_ragged(&curve));
	}
	failure_clear();
	free(curve.steps);
	free(text);
	return 0;
}
