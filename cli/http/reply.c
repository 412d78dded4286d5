// SPDX-License-Identifier: GPL-2.0
#include <stddef.h>

#include "http/reply.h"
#include "util/macros.h"

enum {
	HAS_BODY,
	HAS_NO_BODY
};

static struct reply *reply_of(llhttp_t *parser)
{
	return container_of(parser, struct reply, parser);
}

static bool is_interim(unsigned int status)
{
	return status / 100 == 1 && status != 101;
}

static int on_message_begin(llhttp_t *parser)
{
	return reply_of(parser)->complete ? -1 : 0;
}

static int on_headers_complete(llhttp_t *parser)
{
	struct reply *reply = reply_of(parser);
	unsigned int status = parser->status_code;

	reply->status = status;
	reply->in_body = !is_interim(status);
	/* These may state the length of a body that they do not carry. */
	if (reply->to_head || status < 200 || status == 204 || status == 304)
		return HAS_NO_BODY;
	return HAS_BODY;
}

static int on_body(llhttp_t *parser, const char *bytes, size_t length)
{
	reply_of(parser)->body_bytes += length;
	return 0;
}

static int on_message_complete(llhttp_t *parser)
{
	struct reply *reply = reply_of(parser);

	reply->complete = reply->in_body;
	reply->keeps_alive = llhttp_should_keep_alive(parser);
	return 0;
}

static const llhttp_settings_t settings = {
	.on_message_begin = on_message_begin,
	.on_headers_complete = on_headers_complete,
	.on_body = on_body,
	.on_message_complete = on_message_complete,
};

void reply_begin(struct reply *reply, bool to_head)
{
	*reply = (struct reply){ .to_head = to_head };
	llhttp_init(&reply->parser, HTTP_RESPONSE, &settings);
}

const char *reply_feed(struct reply *reply, const char *bytes, size_t length)
{
	if (llhttp_execute(&reply->parser, bytes, length) != HPE_OK)
		return reply->complete ? "more data followed the reply" :
					 llhttp_get_error_reason(&reply->parser) ?: "not HTTP";
	if (!reply->in_body)
		reply->header_bytes += length;
	return reply->header_bytes > MAX_HEADER_BYTES ? "the headers exceed 64 KiB" : NULL;
}

void reply_end(struct reply *reply)
{
	llhttp_finish(&reply->parser);
}
