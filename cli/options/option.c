// SPDX-License-Identifier: GPL-2.0
/* Stores the values of options, wherever their text comes from. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "options/option.h"
#include "util/alloc.h"
#include "util/error.h"
#include "util/suggest.h"
#include "util/text.h"

/* Any OPTION_LIST, whatever its items are. */
struct any_list {
	void *items;
	size_t count;
} __attribute__((__may_alias__));

struct slot {
	const struct option_spec *spec;
	void *field;
	bool given;
};

struct group_values {
	const struct option_group *group;
	void *values;
};

struct options {
	struct group_values *groups;
	size_t group_count;
	struct slot *slots;
	size_t slot_count;
	/* Copies of what was parsed, which values may point into. */
	char **texts;
	size_t text_count;
};

static bool is_list(const struct option_spec *spec)
{
	return spec->flags & (OPTION_COMMAS | OPTION_REPEATS);
}

static struct slot *find_slot(const struct options *options, const char *name)
{
	for (size_t i = 0; i < options->slot_count; i++)
		if (!strcmp(options->slots[i].spec->name, name))
			return &options->slots[i];
	return NULL;
}

static void slot_clear(struct slot *slot)
{
	const struct option_type *type = slot->spec->type;
	struct any_list *list = slot->field;

	if (is_list(slot->spec)) {
		for (size_t i = 0; type->release && i < list->count; i++)
			type->release((char *)list->items + i * type->size);
		free(list->items);
	} else if (type->release) {
		type->release(slot->field);
	}
	memset(slot->field, 0, slot->spec->size);
}

static int slot_parse_value(struct slot *slot, const char *text)
{
	const struct option_type *type = slot->spec->type;
	struct any_list *list = slot->field;
	void *value = slot->field;

	if (is_list(slot->spec)) {
		list->items = xreallocarray(list->items, list->count + 1, type->size);
		value = memset((char *)list->items + list->count++ * type->size, 0, type->size);
	}
	return type->parse(slot->spec, text, value);
}

static char *keep_text(struct options *options, const char *text)
{
	char *copy = xstrdup(text);

	options->texts = xreallocarray(options->texts, options->text_count + 1, sizeof(char *));
	options->texts[options->text_count++] = copy;
	return copy;
}

static int slot_parse(struct options *options, struct slot *slot, const char *text)
{
	char *rest = keep_text(options, text);
	int err = 0;

	if (!slot->given || !(slot->spec->flags & OPTION_REPEATS))
		slot_clear(slot);
	if (!(slot->spec->flags & OPTION_COMMAS))
		return slot_parse_value(slot, rest);

	while (rest && !err) {
		const char *item = text_trim(strsep(&rest, ","));

		if (!*item)
			return fail(EXIT_USAGE, "'%s' has an empty item; write a list as A,B",
				    text);
		err = slot_parse_value(slot, item);
	}
	return err;
}

const char *option_default(const struct option_spec *spec, const char *const *defaults)
{
	size_t length = strlen(spec->name);

	for (; defaults && *defaults; defaults++)
		if (!strncmp(*defaults, spec->name, length) && (*defaults)[length] == '=')
			return *defaults + length + 1;
	return spec->initial;
}

static void add_slot(struct options *options, const struct option_spec *spec, char *values,
		     const char *initial)
{
	struct slot *slot;

	if (spec->size != (is_list(spec) ? sizeof(struct any_list) : spec->type->size))
		bug("the field of --%s does not suit its type", spec->name);
	if (find_slot(options, spec->name))
		bug("--%s is declared twice", spec->name);

	options->slots = xreallocarray(options->slots, options->slot_count + 1, sizeof(*slot));
	slot = &options->slots[options->slot_count++];
	*slot = (struct slot){ .spec = spec, .field = values + spec->offset };
	if (initial && slot_parse(options, slot, initial))
		bug("the default of --%s: %s", spec->name, failure_message());
}

static void check_defaults(const struct options *options, const char *const *defaults)
{
	for (; defaults && *defaults; defaults++) {
		char *name = must_alloc(strndup(*defaults, strcspn(*defaults, "=")));

		if (!strchr(*defaults, '=') || !find_slot(options, name))
			bug("the default '%s' sets no option", *defaults);
		free(name);
	}
}

struct options *options_create(const struct option_group *const *groups,
			       const char *const *defaults)
{
	struct options *options = xcalloc(1, sizeof(*options));

	while (groups[options->group_count])
		options->group_count++;
	options->groups = xcalloc(options->group_count, sizeof(*options->groups));

	for (size_t i = 0; i < options->group_count; i++) {
		void *values = xcalloc(1, groups[i]->size);

		options->groups[i] = (struct group_values){ groups[i], values };
		for (const struct option_spec *spec = groups[i]->specs; spec->name; spec++)
			add_slot(options, spec, values, option_default(spec, defaults));
	}
	check_defaults(options, defaults);
	return options;
}

void options_destroy(struct options *options)
{
	for (size_t i = 0; i < options->slot_count; i++)
		slot_clear(&options->slots[i]);
	for (size_t i = 0; i < options->group_count; i++)
		free(options->groups[i].values);
	for (size_t i = 0; i < options->text_count; i++)
		free(options->texts[i]);
	free(options->slots);
	free(options->groups);
	free(options->texts);
	free(options);
}

const struct option_spec *options_spec(const struct options *options, size_t index)
{
	return index < options->slot_count ? options->slots[index].spec : NULL;
}

const struct option_spec *options_find(const struct options *options, const char *name)
{
	const struct slot *slot = find_slot(options, name);
	struct suggestion near = { .typed = name };

	if (slot)
		return slot->spec;

	for (size_t i = 0; i < options->slot_count; i++)
		suggestion_offer(&near, options->slots[i].spec->name);
	if (near.best)
		fail(EXIT_USAGE, "unknown option '--%s'; did you mean '--%s'?", name, near.best);
	else
		fail(EXIT_USAGE, "unknown option '--%s'; --help lists the options", name);
	return NULL;
}

int options_set(struct options *options, const char *name, const char *text)
{
	const struct option_spec *spec = options_find(options, name);
	struct slot *slot = find_slot(options, name);
	int err;

	if (!spec)
		return -EINVAL;
	if (spec->type->placeholder && (!text || !*text))
		return fail(EXIT_USAGE, "--%s needs a value; --help describes it", name);

	err = slot_parse(options, slot, text ?: "true");
	if (err)
		failure_add_context("--%s", name);
	slot->given = true;
	return err;
}

int options_read_environment(struct options *options)
{
	for (size_t i = 0; i < options->slot_count; i++) {
		const struct option_spec *spec = options->slots[i].spec;
		const char *text = spec->variable ? getenv(spec->variable) : NULL;
		int err;

		if (options->slots[i].given || !text || !*text)
			continue;
		err = options_set(options, spec->name, text);
		if (err) {
			failure_add_context("%s", spec->variable);
			return err;
		}
	}
	return 0;
}

const void *options_get(const struct options *options, const struct option_group *group)
{
	for (size_t i = 0; i < options->group_count; i++)
		if (options->groups[i].group == group)
			return options->groups[i].values;
	return NULL;
}

const void *options_field(const struct options *options, const char *name)
{
	const struct slot *slot = find_slot(options, name);

	return slot ? slot->field : NULL;
}

bool options_given(const struct options *options, const char *name)
{
	const struct slot *slot = find_slot(options, name);

	return slot && slot->given;
}
