// SPDX-License-Identifier: GPL-2.0
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <wordexp.h>

#include "agent/rsh.h"
#include "util/alloc.h"
#include "util/error.h"
#include "util/text.h"

#define DEFAULT_RSH   "ssh -T"
#define HOST_MARK     "%h"
#define HOST_SIZE_MAX 255

#define ALPHANUMERIC "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789"

struct words {
	char **items;
	size_t count;
};

/* Takes over @word. */
static void add_word(struct words *words, char *word)
{
	words->items = xreallocarray(words->items, words->count + 2, sizeof(*words->items));
	words->items[words->count++] = word;
	words->items[words->count] = NULL;
}

/* Brackets set an IPv6 address apart from what follows it, and ssh does not want them. */
static char *without_brackets(const char *host)
{
	const char *at = strrchr(host, '@'), *name = at ? at + 1 : host;
	size_t length = strlen(name);

	if (length < 2 || name[0] != '[' || name[length - 1] != ']')
		return xstrdup(host);
	return xasprintf("%.*s%.*s", (int)(name - host), host, (int)length - 2, name + 1);
}

int rsh_check_host(const char *host)
{
	char *plain = without_brackets(host);
	const char *at = strrchr(plain, '@'), *name = at ? at + 1 : plain;
	bool good = !plain[strspn(plain, ALPHANUMERIC "._-@:%")] && name[0] && name[0] != '-' &&
		    plain[0] != '-' && plain[0] != '@' && strlen(host) <= HOST_SIZE_MAX;

	free(plain);
	if (good)
		return 0;
	return fail(EXIT_USAGE,
		    "'%.80s' is not a host; write it like node1, root@192.0.2.1 or [2001:db8::1]",
		    host);
}

int rsh_split(const char *what, const char *text, char ***words)
{
	struct words list = {};
	wordexp_t found;

	if (wordexp(text, &found, WRDE_NOCMD))
		return fail(EXIT_USAGE,
			    "%s '%s' is not a plain command; close its quotes, or use a script",
			    what, text);
	for (size_t i = 0; i < found.we_wordc; i++)
		add_word(&list, xstrdup(found.we_wordv[i]));
	wordfree(&found);
	*words = list.items;
	return list.count ? 0 : fail(EXIT_USAGE, "%s is empty; give a command", what);
}

static char *replace(const char *text, const char *old, const char *new)
{
	char *result = NULL;

	for (const char *found; (found = strstr(text, old)); text = found + strlen(old))
		text_append(&result, "", "%.*s%s", (int)(found - text), text, new);
	text_append(&result, "", "%s", text);
	return result;
}

char *rsh_quote(const char *word)
{
	char *inside, *result;

	if (word[0] && !word[strspn(word, ALPHANUMERIC "._-/:,+@")])
		return xstrdup(word);
	inside = replace(word, "'", "'\\''");
	result = xasprintf("'%s'", inside);
	free(inside);
	return result;
}

int rsh_argv(const char *rsh, const char *host, const char *const *command, char ***argv)
{
	bool marked = false, is_ssh = false;
	struct words line = {};
	char **words = NULL, *plain;
	int err;

	err = rsh_check_host(host) ?: rsh_split("--rsh", rsh ?: DEFAULT_RSH, &words);
	if (err)
		return err;

	plain = without_brackets(host);
	for (char **word = words; word && *word; word++) {
		marked |= !!strstr(*word, HOST_MARK);
		is_ssh |= !strcmp(basename(*word), "ssh");
		add_word(&line, replace(*word, HOST_MARK, plain));
	}
	if (!marked)
		add_word(&line, xstrdup(plain));
	for (; *command; command++)
		add_word(&line, is_ssh || !marked ? rsh_quote(*command) : xstrdup(*command));

	free(plain);
	rsh_free(words);
	*argv = line.items;
	return 0;
}

void rsh_free(char **words)
{
	for (char **word = words; word && *word; word++)
		free(*word);
	free(words);
}
