// SPDX-License-Identifier: GPL-2.0
/* From a file to a JSON tree, and to the reader that knows that tree. */
#include <errno.h>
#include <string.h>
#include <sys/stat.h>

#include "plan/gym.h"
#include "report/load.h"
#include "util/alloc.h"
#include "util/claims.h"
#include "util/error.h"
#include "util/input_file.h"

#define BYTES_MAX   ((size_t)RESULT_MIB_MAX << 20)
#define CHUNK_BYTES 65536
#define UTF8_MARK   "\xef\xbb\xbf"
#define JSON_SPACE  " \t\r\n"

static bool is_own(struct json_object *document)
{
	return json_object_object_get_ex(document, "format", NULL);
}

static const struct reader {
	bool (*knows)(struct json_object *document);
	/* Takes over the document. The file's name is put before the message of a failure. */
	int (*read)(struct json_object *document, struct result **result);
} readers[] = {
	{ is_own, result_from_document },
	{ gym_is_result, gym_read_result },
};

/* A large mesh makes a large file, which is parsed as it is read. */
struct parser {
	struct json_tokener *tokener;
	struct json_object *document;
	size_t bytes, line;
};

static int refuse_size(void)
{
	return fail(EXIT_USAGE, "it is too large; the most is %d MiB", RESULT_MIB_MAX);
}

static void count_lines(struct parser *parser, const char *text, size_t length)
{
	for (const char *end = text + length; (text = memchr(text, '\n', end - text)); text++)
		parser->line++;
}

static int check_start(const char *text, size_t length)
{
	char first = text[strspn(text, JSON_SPACE)];

	if (length > 1 && (!text[0] || !text[1] || (unsigned char)text[0] >= 0xfe))
		return fail(EXIT_USAGE, "it is binary or UTF-16; a result is JSON in UTF-8");
	if (first && first != '{')
		return fail(EXIT_USAGE,
			    "it does not begin with '{'; give a file that -o FILE.json wrote");
	return 0;
}

/* @text is followed by a NUL. */
static int feed(struct parser *parser, const char *text, size_t length)
{
	enum json_tokener_error error = json_tokener_success;
	size_t used = 0;

	if (!parser->document) {
		parser->document = json_tokener_parse_ex(parser->tokener, text, (int)length);
		error = json_tokener_get_error(parser->tokener);
		used = json_tokener_get_parse_end(parser->tokener);
	}
	if (parser->document)
		used += strspn(text + used, JSON_SPACE);
	count_lines(parser, text, used);

	if (parser->document && used < length)
		return fail(EXIT_USAGE, "line %zu: more follows the result; keep one in each file",
			    parser->line);
	if (!parser->document && (error != json_tokener_continue || used < length))
		return fail(EXIT_USAGE, "line %zu: this is not JSON: %s", parser->line,
			    json_tokener_error_desc(error));
	return 0;
}

static int parse_stream(struct parser *parser, FILE *stream)
{
	char chunk[CHUNK_BYTES + 1];
	size_t length;
	int err = 0;

	while (!err && (length = fread(chunk, 1, CHUNK_BYTES, stream))) {
		size_t skipped = 0;

		chunk[length] = '\0';
		if (!parser->bytes) {
			skipped = strncmp(chunk, UTF8_MARK, strlen(UTF8_MARK)) ? 0
									       : strlen(UTF8_MARK);
			err = check_start(chunk + skipped, length - skipped);
		}
		parser->bytes += length;
		if (!err && parser->bytes > BYTES_MAX)
			err = refuse_size();
		err = err ?: feed(parser, chunk + skipped, length - skipped);
	}
	if (err || parser->document)
		return err;
	if (ferror(stream))
		return fail(EXIT_USAGE, "cannot read it: %s", strerror(errno));
	if (!parser->bytes)
		return fail(EXIT_USAGE, "it is empty");
	return fail(EXIT_USAGE, "line %zu: it is cut short", parser->line);
}

static int parse(FILE *stream, struct json_object **document)
{
	struct parser parser = { .line = 1 };
	struct stat status;
	int err;

	if (!fstat(fileno(stream), &status) && (size_t)status.st_size > BYTES_MAX)
		return refuse_size();
	parser.tokener = must_alloc(json_tokener_new_ex(RESULT_DEPTH_MAX));
	json_tokener_set_flags(parser.tokener,
			       JSON_TOKENER_STRICT | JSON_TOKENER_ALLOW_TRAILING_CHARS);
	err = parse_stream(&parser, stream);
	json_tokener_free(parser.tokener);
	if (err)
		json_object_put(parser.document);
	else
		*document = parser.document;
	return err;
}

static int interpret(struct json_object *document, struct result **result)
{
	for (size_t i = 0; i < ARRAY_SIZE(readers); i++)
		if (readers[i].knows(document))
			return readers[i].read(document, result);
	json_object_put(document);
	return fail(EXIT_USAGE, "it is JSON, but no result: it has no \"format\"");
}

int result_read(FILE *stream, const char *name, struct result **result)
{
	struct json_object *document = NULL;
	int err = parse(stream, &document) ?: interpret(document, result);

	if (err)
		failure_add_context("%s", name);
	return err;
}

int result_load(const char *path, struct result **result)
{
	FILE *stream;
	int err;

	if (!strcmp(path, "-"))
		return claim_input("/dev/stdin") ?: result_read(stdin, "standard input", result);
	err = open_input_file(path, &stream);
	if (err)
		return err;
	err = result_read(stream, path, result);
	fclose(stream);
	return err;
}
