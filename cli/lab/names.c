// SPDX-License-Identifier: GPL-2.0
/* Names, and patterns that stand for many. */
#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "lab/lab.h"
#include "util/error.h"

#define DIGITS	   "0123456789"
#define LETTERS	   "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"
#define SEPARATORS ", \t\n"
#define DIGITS_MAX 9

int name_check(const char *name)
{
	size_t length = strspn(name, LETTERS DIGITS "-_");

	if (name[length] || !isalpha((unsigned char)*name) || length > LAB_NAME_MAX)
		return fail(
			EXIT_USAGE,
			"'%.60s' cannot be a name; use a letter and then letters, digits, - or _, at most %d in all",
			name, LAB_NAME_MAX);
	return 0;
}

/* Takes over @name. */
static int add_name(struct name_list *names, char *name)
{
	list_push(*names, name);
	if (names->count > LAB_NODES_MAX)
		return fail(EXIT_USAGE,
			    "a lab has at most %d hosts, switches and routers; use fewer",
			    LAB_NODES_MAX);
	return name_check(name);
}

static bool take_number(const char **text, unsigned long *number)
{
	size_t digits;

	*text += strspn(*text, " ");
	digits = strspn(*text, DIGITS);
	*number = strtoul(*text, NULL, 10);
	*text += digits;
	*text += strspn(*text, " ");
	return digits && digits <= DIGITS_MAX;
}

static int refuse_range(const char *word)
{
	return fail(EXIT_USAGE, "'%.60s' is not a range; write it as in vm[0-5] or vm[1,3,8-9]",
		    word);
}

static int expand_word(const char *word, struct name_list *names)
{
	const char *open = strchr(word, '['), *close = strchr(word, ']'), *at = open;
	int err = 0;

	if (!open)
		return add_name(names, xstrdup(word));
	if (!close || close < open)
		return refuse_range(word);
	while (!err && at++ != close) {
		int width = *at == '0' ? (int)strspn(at, DIGITS) : 0;
		unsigned long first, last;
		bool good = take_number(&at, &first);

		last = first;
		if (*at == '-') {
			at++;
			good &= take_number(&at, &last);
		}
		if (!good || first > last || (*at != ',' && at != close))
			return refuse_range(word);
		for (; !err && first <= last; first++)
			err = add_name(names, xasprintf("%.*s%0*lu%s", (int)(open - word), word,
							width, first, close + 1));
	}
	return err;
}

int names_expand(const char *pattern, struct name_list *names)
{
	int err = 0;

	while (!err && *(pattern += strspn(pattern, SEPARATORS))) {
		const char *end = pattern + strcspn(pattern, SEPARATORS "[");
		char *word;

		if (*end == '[') {
			end = strchrnul(end, ']');
			end += strcspn(end, SEPARATORS);
		}
		word = must_alloc(strndup(pattern, end - pattern));
		err = expand_word(word, names);
		free(word);
		pattern = end;
	}
	return err;
}

void names_free(struct name_list *names)
{
	list_each(name, *names)
		free(name);
	free(names->items);
	*names = (struct name_list){};
}
