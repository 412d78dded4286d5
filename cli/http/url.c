// SPDX-License-Identifier: GPL-2.0
#include <arpa/inet.h>
#include <ctype.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "http/url.h"
#include "util/alloc.h"
#include "util/error.h"
#include "util/text.h"

#define DIGITS	   "0123456789"
#define NAME_CHARS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ-._" DIGITS

static char *decode(const char *text, size_t length)
{
	char *decoded = xcalloc(length + 1, 1), *out = decoded;

	for (size_t i = 0; i < length; i++) {
		if (text[i] == '%' && i + 2 < length && isxdigit((unsigned char)text[i + 1]) &&
		    isxdigit((unsigned char)text[i + 2])) {
			char digits[] = { text[i + 1], text[i + 2], 0 };

			*out++ = strtol(digits, NULL, 16);
			i += 2;
		} else {
			*out++ = text[i];
		}
	}
	return decoded;
}

static int parse_port(struct url *url, const char *rest)
{
	long port;

	url->port = -1;
	if (!*rest)
		return 0;
	if (*rest != ':')
		return fail(EXIT_USAGE, "the host has a character that no name or address has");
	port = strtol(++rest, NULL, 10);
	if (!*rest || rest[strspn(rest, DIGITS)] || port > UINT16_MAX)
		return fail(EXIT_USAGE, "the port is not a number up to 65535");
	url->port = port;
	return 0;
}

int url_parse_authority(struct url *url, const char *text)
{
	const char *bracket = *text == '[' ? strchr(text, ']') : NULL;
	size_t length = strspn(text, NAME_CHARS);
	struct in6_addr address;

	if (inet_pton(AF_INET6, text, &address) == 1) {
		url->authority = xasprintf("[%s]", text);
		url->host = xstrdup(text);
		return parse_port(url, "");
	}
	url->authority = xstrdup(text);
	if (bracket) {
		url->host = must_alloc(strndup(text + 1, bracket - text - 1));
		if (inet_pton(AF_INET6, url->host, &address) != 1)
			return fail(EXIT_USAGE, "the host in brackets is not an IPv6 address");
		return parse_port(url, bracket + 1);
	}
	if (!length)
		return fail(EXIT_USAGE, "the host is missing; give one, such as 127.0.0.1");
	url->host = must_alloc(strndup(text, length));
	return parse_port(url, text + length);
}

static char *encode_path(const char *text)
{
	char *path = xcalloc(3 * strlen(text) + 2, 1), *out = path;

	if (*text != '/')
		*out++ = '/';
	for (; *text && *text != '#'; text++) {
		if (isascii(*text))
			*out++ = *text;
		else
			out += sprintf(out, "%%%02X", (unsigned char)*text);
	}
	return path;
}

int url_parse(struct url *url, const char *text)
{
	const char *at, *end;
	char *authority;
	int err;

	*url = (struct url){ .tls = !strncasecmp(text, "https://", strlen("https://")) };
	if (!url->tls && strncasecmp(text, "http://", strlen("http://")))
		return fail(EXIT_USAGE, "the URL must start with http:// or https://");
	for (const char *c = text; *c; c++)
		if (*c == ' ' || iscntrl((unsigned char)*c))
			return fail(
				EXIT_USAGE,
				"the URL has a space or a control character; encode it, as in %%20");

	text = strstr(text, "//") + 2;
	end = text + strcspn(text, "/?#");
	at = memrchr(text, '@', end - text);
	if (at) {
		url->login = decode(text, at - text);
		text = at + 1;
	}
	url->path = encode_path(end);
	authority = must_alloc(strndup(text, end - text));
	err = url_parse_authority(url, authority);
	free(authority);
	if (!err && !url->port)
		err = fail(EXIT_USAGE, "no server has port 0");
	if (err)
		failure_add_context("bad URL");
	else if (url->port < 0)
		url->port = url->tls ? 443 : 80;
	return err;
}

void url_release(struct url *url)
{
	free(url->login);
	free(url->authority);
	free(url->host);
	free(url->path);
}

char *url_hide_secrets(const char *text)
{
	const char *scheme_end = strstr(text, "://");
	const char *rest = scheme_end ? scheme_end + strlen("://") : text;
	const char *at = memrchr(rest, '@', strcspn(rest, "/?#"));
	char *hidden = must_alloc(strndup(text, rest - text));
	int length;

	if (at) {
		text_append(&hidden, "", HIDDEN);
		rest = at;
	}
	length = strcspn(rest, "?#;");
	text_append(&hidden, "", "%.*s%s", length + !!rest[length], rest,
		    rest[length] ? HIDDEN : "");
	return hidden;
}
