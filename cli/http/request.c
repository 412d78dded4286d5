// SPDX-License-Identifier: GPL-2.0
#include <ctype.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "http/request.h"
#include "http/server.h"
#include "report/document.h"
#include "util/alloc.h"
#include "util/error.h"
#include "util/input_file.h"
#include "util/text.h"

#define MAX_BODY_BYTES (64 << 20)
#define TOKEN_CHARS    "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789!#$%&'*+-.^_`|~"

static int parse_per_second(const struct option_spec *spec, const char *text, void *value)
{
	double *rate = value;

	if (parse_real(text, UNIT_PER_SECOND, rate) || *rate < 1e-3 || *rate > 1e9)
		return fail(EXIT_USAGE, "'%s' is not %s, from 0.001 to 1G", text,
			    unit_describe(UNIT_PER_SECOND));
	return 0;
}

static int parse_bytes(const struct option_spec *spec, const char *text, void *value)
{
	unsigned long long max = spec->max ?: ENDLESS_BYTES;
	uint64_t *bytes = value;

	if (parse_whole(text, UNIT_BYTES, bytes) || *bytes < spec->min || *bytes > max)
		return fail(EXIT_USAGE, "'%s' is not %s, from %llu to %llu", text,
			    unit_describe(UNIT_BYTES), (unsigned long long)spec->min, max);
	return 0;
}

static int parse_method(const struct option_spec *spec, const char *text, void *value)
{
	if (text[strspn(text, TOKEN_CHARS)])
		return fail(EXIT_USAGE, "'%s' is not a method such as GET or POST", text);
	*(const char **)value = text;
	return 0;
}

static bool is_named(const char *header, const char *name)
{
	return !strncasecmp(header, name, strlen(name)) && header[strlen(name)] == ':';
}

static int parse_header(const struct option_spec *spec, const char *text, void *value)
{
	int name_length = strspn(text, TOKEN_CHARS);

	if (!name_length || text[name_length] != ':')
		return fail(EXIT_USAGE, "a header is 'Name: value', with no space in the name");
	for (const char *c = text; *c; c++)
		if (iscntrl((unsigned char)*c) && *c != '\t')
			return fail(
				EXIT_USAGE,
				"the value of %.*s has a line break or a control character; remove it",
				name_length, text);
	if (is_named(text, "Content-Length") || is_named(text, "Transfer-Encoding"))
		return fail(EXIT_USAGE, "%.*s follows from the body; leave it out", name_length,
			    text);
	*(const char **)value = text;
	return 0;
}

const struct option_type option_per_second = { sizeof(double), "N/s", parse_per_second, NULL };
const struct option_type option_bytes = { sizeof(uint64_t), "SIZE", parse_bytes, NULL };
static const struct option_type option_method = { sizeof(char *), "METHOD", parse_method, NULL };
static const struct option_type option_header = { sizeof(char *), "'NAME: VALUE'", parse_header,
						  NULL };

#define FIELD(member) OPTION_FIELD(struct request_options, member)

static const struct option_spec specs[] = {
	{ .name = "method",
	  .letter = 'X',
	  .type = &option_method,
	  FIELD(method),
	  .help = "The method; GET, or POST with a body, if not given" },
	{ .name = "header",
	  .letter = 'H',
	  .type = &option_header,
	  .flags = OPTION_REPEATS,
	  FIELD(headers),
	  .help = "Send this header" },
	{ .name = "body", .type = &option_string, FIELD(body), .help = "Send this body" },
	{ .name = "body-file",
	  .type = &option_string,
	  .placeholder = "FILE",
	  FIELD(body_file),
	  .help = "Send this file as the body" },
	{ .name = "keep-alive",
	  .type = &option_choice,
	  .choices = STRINGS("off", "on"),
	  .initial = "on",
	  FIELD(keep_alive),
	  .help = "Use a connection for many requests" },
	{ .name = "status",
	  .type = &option_uint,
	  .flags = OPTION_COMMAS,
	  .min = 200,
	  .max = 599,
	  FIELD(statuses),
	  .help = "The statuses of a good reply, in place of 200 to 399" },
	{ .name = "timeout",
	  .type = &option_duration,
	  .initial = "5s",
	  .min = NSEC_PER_MSEC,
	  .max = 3600 * NSEC_PER_SEC,
	  FIELD(timeout_ns),
	  .help = "Give up a request after this long" },
	{ .name = "ca",
	  .type = &option_string,
	  .placeholder = "FILE",
	  FIELD(ca_file),
	  .help = "Trust these PEM certificates in place of the system's" },
	{ .name = "insecure",
	  .type = &option_flag,
	  FIELD(insecure),
	  .help = "Accept any certificate" },
	{ .name = "netns",
	  .type = &option_string,
	  .placeholder = "NAME",
	  FIELD(netns),
	  .help = "Connect from this network namespace or lab host" },
	{ .name = "threads",
	  .type = &option_uint,
	  .min = 1,
	  .max = MAX_LOAD_THREADS,
	  FIELD(threads),
	  .help = "Threads that make requests; half the CPUs if not given" },
	{ .name = "io",
	  .type = &option_choice,
	  .choices = io_names,
	  .initial = "auto",
	  FIELD(io),
	  .help = "How the threads wait for their sockets" },
	{}
};

const struct option_group request_group = OPTION_GROUP("Requests", struct request_options, specs);

const struct column request_columns[] = {
	COLUMN("url", "URL", UNIT_TEXT, COLUMN_SHOW_IF_SET),
	COLUMN("method", "Method", UNIT_TEXT, 0),
	COLUMN("keep_alive", "Keep-alive", UNIT_BOOL, COLUMN_SHOW_IF_SET),
	COLUMN("certificate_verified", "Certificate verified", UNIT_BOOL, COLUMN_SHOW_IF_SET),
	COLUMN("shared_machine", "Generator and server share a machine", UNIT_BOOL,
	       COLUMN_SHOW_IF_NONZERO),
	{}
};

static const char *find_header(const struct request_options *options, const char *name)
{
	for (size_t i = 0; i < options->headers.count; i++)
		if (is_named(options->headers.items[i], name))
			return options->headers.items[i];
	return NULL;
}

static const char *method_of(const struct request_options *options)
{
	return options->method ?: options->body || options->body_file ? "POST" : "GET";
}

static int read_body(const struct request_options *options, char **body, size_t *length)
{
	if (options->body && options->body_file)
		return fail(EXIT_USAGE, "a request has one body; give --body or --body-file");
	if (options->body_file)
		return read_whole_file(options->body_file, MAX_BODY_BYTES, body, length);
	*body = xstrdup(options->body ?: "");
	*length = strlen(*body);
	return 0;
}

static void write_login(FILE *stream, const char *login)
{
	char *pair = xasprintf("%s%s", login, strchr(login, ':') ? "" : ":");
	gnutls_datum_t plain = { (void *)pair, strlen(pair) }, encoded = {};

	gnutls_base64_encode2(&plain, &encoded);
	fprintf(stream, "Authorization: Basic %.*s\r\n", (int)encoded.size,
		(char *)must_alloc(encoded.data));
	gnutls_free(encoded.data);
	free(pair);
}

static int build_request(struct target *target, const struct request_options *options)
{
	const char *method = method_of(options), *connection = find_header(options, "Connection");
	struct request *request = &target->request;
	size_t body_length = 0;
	char *body = NULL;
	FILE *stream;
	int err;

	err = read_body(options, &body, &body_length);
	if (err)
		return err;
	request->is_head = !strcmp(method, "HEAD");
	request->closes = !options->keep_alive || (connection && strcasestr(connection, "close"));

	stream = must_alloc(open_memstream(&request->bytes, &request->length));
	fprintf(stream, "%s %s HTTP/1.1\r\n", method, target->url.path);
	if (!find_header(options, "Host"))
		fprintf(stream, "Host: %s\r\n", target->url.authority);
	if (target->url.login && !find_header(options, "Authorization"))
		write_login(stream, target->url.login);
	if (request->closes && !connection)
		fputs("Connection: close\r\n", stream);
	for (size_t i = 0; i < options->headers.count; i++)
		fprintf(stream, "%s\r\n", options->headers.items[i]);
	/* POST, PUT and PATCH state even an empty body's length. */
	if (body_length || *method == 'P')
		fprintf(stream, "Content-Length: %zu\r\n", body_length);
	fputs("\r\n", stream);
	fwrite(body, 1, body_length, stream);
	must_alloc(fclose(stream) ? NULL : request->bytes);
	free(body);
	return 0;
}

static void describe(const struct invocation *call, const struct target *target,
		     const struct request_options *options)
{
	struct row *summary = result_summary(call->result);
	char *url = url_hide_secrets(call->arguments[0]);

	row_set_text(summary, "url", url);
	row_set_text(summary, "method", method_of(options));
	row_set_bool(summary, "keep_alive", !target->request.closes);
	if (target->url.tls)
		row_set_bool(summary, "certificate_verified", !target->insecure);
	/* An address that is not ours may yet be that of a namespace or guest here. */
	if (target->is_local)
		row_set_bool(summary, "shared_machine", true);
	free(url);
}

int request_open(struct target *target, struct generator_config *config,
		 const struct invocation *call)
{
	const struct request_options *options = options_get(call->options, &request_group);
	int err;

	*target = (struct target){
		.site.netns_fd = NETNS_HERE,
		.timeout_ns = options->timeout_ns,
		.ca_file = options->ca_file,
		.insecure = options->insecure,
	};
	*config = (struct generator_config){
		.target = target,
		.threads = options->threads,
		.io = options->io,
		.timeout_ns = options->timeout_ns,
		.statuses = options->statuses.items,
		.status_count = options->statuses.count,
	};
	request_hide_secrets(call->result);
	err = url_parse(&target->url, call->arguments[0]) ?: build_request(target, options);
	if (!err)
		err = site_open_netns(options->netns, &target->site.netns_fd)
			      ?: target_reach(target);
	if (!err)
		describe(call, target, options);
	return err;
}

void request_close(struct target *target)
{
	site_close_netns(target->site.netns_fd);
	target_release(target);
}

static bool starts_with(const char *text, const char *start)
{
	return !strncmp(text, start, strlen(start));
}

char *request_hide_word(const char *word, const char *before)
{
	if (!strcmp(before, "--body"))
		return xstrdup(HIDDEN);
	if (starts_with(word, "--body="))
		return xstrdup("--body=" HIDDEN);
	if (strchr(word, ':') && (!strcmp(before, "-H") || !strcmp(before, "--header") ||
				  starts_with(word, "-H") || starts_with(word, "--header=")))
		return xasprintf("%.*s: " HIDDEN, (int)strcspn(word, ":"), word);
	return strstr(word, "://") ? url_hide_secrets(word) : xstrdup(word);
}

void request_hide_secrets(struct result *result)
{
	struct json_object *words = result_member(result, "command");

	/* Backwards, so that the word before is still as it was typed. */
	for (size_t i = json_object_array_length(words); i-- > 1;) {
		char *word = request_hide_word(json_object_get_string(
						       json_object_array_get_idx(words, i)),
					       json_object_get_string(
						       json_object_array_get_idx(words, i - 1)));

		json_object_array_put_idx(words, i, value_from_text(word));
		free(word);
	}
}
