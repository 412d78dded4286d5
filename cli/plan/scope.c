// SPDX-License-Identifier: GPL-2.0
#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "agent/rsh.h"
#include "plan/scope.h"
#include "plan/tree.h"
#include "util/suggest.h"
#include "util/text.h"

#define FILLED_MAX  65536
#define NESTING_MAX 32

struct reference {
	const char *name;
	size_t name_length;
	size_t length; /* with the dollar and braces; 0 if this is no reference */
};

static size_t name_length(const char *text)
{
	size_t length = 0;

	while (isalnum((unsigned char)text[length]) || text[length] == '_')
		length++;
	return isdigit((unsigned char)*text) ? 0 : length;
}

bool is_shell_name(const char *text)
{
	return *text && !text[name_length(text)];
}

static struct reference read_reference(const char *dollar)
{
	bool braced = dollar[1] == '{';
	struct reference reference = { .name = dollar + 1 + braced };

	reference.name_length = name_length(reference.name);
	if (reference.name_length && (!braced || reference.name[reference.name_length] == '}'))
		reference.length = reference.name_length + (braced ? 3 : 1);
	return reference;
}

static struct binding *find(struct scope *scope, const char *name, size_t length)
{
	for (size_t i = 0; length && i < scope->count; i++) {
		if (!strncmp(scope->items[i].name, name, length) && !scope->items[i].name[length])
			return &scope->items[i];
	}
	return NULL;
}

static int refuse_name(const struct scope *scope, const struct node *node,
		       const struct reference *reference)
{
	char *name = must_alloc(strndup(reference->name, reference->name_length));
	struct suggestion near = { .typed = name };
	int err;

	for (size_t i = 0; i < scope->count; i++)
		suggestion_offer(&near, scope->items[i].name);
	if (!strcmp(name, "trial"))
		err = node_fail(node, "a deployment serves many trials, so it has no $trial");
	else if (near.best)
		err = node_fail(node, "unknown variable $%.60s; did you mean $%s?", name,
				near.best);
	else
		err = node_fail(
			node, "unknown variable $%.60s; add it to 'vary', or write $$ for a dollar",
			name);
	free(name);
	return err;
}

int scope_fill_text(struct scope *scope, struct node *node)
{
	char *filled = NULL;
	size_t size;
	FILE *stream = must_alloc(open_memstream(&filled, &size));
	int err = 0;

	for (const char *at = node->text; !err && *at;) {
		struct reference reference = *at == '$' ? read_reference(at) : (struct reference){};
		struct binding *binding = find(scope, reference.name, reference.name_length);

		if (!reference.length) {
			fputc(*at, stream);
			at += strncmp(at, "$$", 2) ? 1 : 2;
		} else if (!binding) {
			err = refuse_name(scope, node, &reference);
		} else {
			binding->used = true;
			fputs(binding->value, stream);
			at += reference.length;
		}
		if (ftell(stream) > FILLED_MAX)
			err = node_fail(node, "longer than %d bytes; shorten it", FILLED_MAX);
	}
	fclose(stream);
	tree_set_text(node, filled);
	return err;
}

/* Just enough of the shell's grammar to know where quotes may be added. */
struct script {
	struct scope *scope;
	const char *start, *at;
	FILE *stream;
	char closers[NESTING_MAX]; /* of what is open: a quote, a bracket, or '+' for arithmetic */
	size_t depth;
	bool lost; /* in a here-document or too deep, after which nothing is changed */
};

static char innermost(const struct script *script)
{
	return (char)(script->depth ? script->closers[script->depth - 1] : ')');
}

static void open_nest(struct script *script, char closer)
{
	if (script->depth < NESTING_MAX)
		script->closers[script->depth++] = closer;
	else
		script->lost = true;
}

static void copy(struct script *script, size_t length)
{
	length = strnlen(script->at, length);
	fwrite(script->at, 1, length, script->stream);
	script->at += length;
}

static void mention(struct script *script, const char *name, size_t length)
{
	struct binding *binding = find(script->scope, name, length);

	if (binding)
		binding->used = true;
}

static void take_dollar(struct script *script)
{
	struct reference reference = read_reference(script->at);
	bool bare = innermost(script) == ')' && !script->lost;

	mention(script, reference.name, reference.name_length);
	if (!strncmp(script->at, "$((", 3)) {
		open_nest(script, '+');
		open_nest(script, '+');
		copy(script, 3);
	} else if (script->at[1] == '(') {
		open_nest(script, ')');
		copy(script, 2);
	} else if (reference.length && bare &&
		   find(script->scope, reference.name, reference.name_length)) {
		fprintf(script->stream, "\"%.*s\"", (int)reference.length, script->at);
		script->at += reference.length;
	} else {
		copy(script, reference.length ?: script->at[1] == '$' ? 2 : 1);
	}
}

/* Arithmetic names variables without a dollar. */
static void take_arithmetic(struct script *script)
{
	size_t length = name_length(script->at);

	mention(script, script->at, length);
	if (*script->at == '(')
		open_nest(script, '+');
	script->depth -= *script->at == ')';
	copy(script, length ?: 1);
}

static void take_unquoted(struct script *script)
{
	const char *at = script->at;
	size_t length = 1;

	if (*at == '\'')
		length = strcspn(at + 1, "'") + 2;
	else if (*at == '#' && (at == script->start || isspace((unsigned char)at[-1])))
		length = strcspn(at, "\n");
	else if (*at == '"' || *at == '(')
		open_nest(script, *at == '"' ? '"' : ')');
	else if (*at == ')' && script->depth)
		script->depth--;
	script->lost |= *at == '`' || !strncmp(at, "<<", 2);
	copy(script, length);
}

static void take_next(struct script *script)
{
	if (*script->at == '\\') {
		copy(script, 2);
	} else if (*script->at == '$') {
		take_dollar(script);
	} else if (script->lost) {
		copy(script, 1);
	} else if (innermost(script) == '+') {
		take_arithmetic(script);
	} else if (innermost(script) == '"') {
		script->depth -= *script->at == '"';
		script->lost |= *script->at == '`';
		copy(script, 1);
	} else {
		take_unquoted(script);
	}
}

char *scope_fill_script(struct scope *scope, const char *text)
{
	struct script script = { .scope = scope, .start = text, .at = text };
	char *body = NULL, *filled = NULL;
	size_t size;

	script.stream = must_alloc(open_memstream(&body, &size));
	while (*script.at)
		take_next(&script);
	fclose(script.stream);

	for (size_t i = 0; i < scope->count; i++) {
		char *value = scope->items[i].used ? rsh_quote(scope->items[i].value) : NULL;

		if (value)
			text_append(&filled, "", "%s=%s; ", scope->items[i].name, value);
		free(value);
	}
	text_append(&filled, "", "%s", body);
	free(body);
	return filled;
}

char *shell_line(char *const *words)
{
	char *line = NULL;

	for (; *words; words++) {
		/* An option with its value needs no quotes, and reads better without. */
		size_t name = strncmp(*words, "--", 2)
				      ? 0
				      : strspn(*words, "abcdefghijklmnopqrstuvwxyz-");
		size_t bare = name && (*words)[name] == '=' ? name + 1 : 0;
		char *rest = rsh_quote(*words + bare);

		text_append(&line, " ", "%.*s%s", (int)bare, *words, rest);
		free(rest);
	}
	return line;
}
