// SPDX-License-Identifier: GPL-2.0
/* Checking a stored document, so that the outputs can trust it as they do a fresh one. */
#include <stdlib.h>
#include <string.h>

#include "options/command.h"
#include "report/load.h"
#include "report/load_rows.h"
#include "util/alloc.h"
#include "util/error.h"

enum absence {
	IS_NULL,
	IS_EMPTY,
	IS_REFUSED,
};

static const struct member {
	const char *key;
	enum json_type type;
	enum absence when_absent;
} members[] = {
	{ "test", json_type_string, IS_REFUSED },    { "command", json_type_array, IS_EMPTY },
	{ "started", json_type_string, IS_NULL },    { "environment", json_type_object, IS_EMPTY },
	{ "builtin", json_type_string, IS_NULL },    { "ports_named", json_type_boolean, IS_NULL },
	{ "ports", json_type_array, IS_EMPTY },	     { "departures", json_type_array, IS_EMPTY },
	{ "results", json_type_array, IS_REFUSED },  { "summary", json_type_object, IS_EMPTY },
	{ "checks", json_type_array, IS_EMPTY },     { "verdict", json_type_string, IS_NULL },
	{ "incomplete", json_type_string, IS_NULL },
};

static const struct member labels_member = { "labels", json_type_object, IS_EMPTY };

static const char *const type_names[] = {
	[json_type_boolean] = "true or false",
	[json_type_object] = "an object",
	[json_type_array] = "a list",
	[json_type_string] = "text",
};

const struct layout unknown_layout;

static int check_member(struct json_object *object, const struct member *member)
{
	struct json_object *value = json_object_object_get(object, member->key);

	if (value && !json_object_is_type(value, member->type))
		return fail(EXIT_USAGE, "\"%s\" is not %s", member->key, type_names[member->type]);
	if (!value && member->when_absent == IS_REFUSED)
		return fail(EXIT_USAGE, "\"%s\" is missing", member->key);
	if (!value && member->when_absent == IS_EMPTY)
		object_put(object, member->key,
			   must_alloc(member->type == json_type_array ? json_object_new_array()
								      : json_object_new_object()));
	return 0;
}

static int check_texts(const struct result *result, const char *key)
{
	struct json_object *list = result_member(result, key);

	for (size_t i = 0; i < json_object_array_length(list); i++)
		if (!json_object_is_type(json_object_array_get_idx(list, i), json_type_string))
			return fail(EXIT_USAGE, "%s[%zu] is not text", key, i);
	return 0;
}

static int check_members(const struct result *result)
{
	double format = row_get_number(&(struct row){ .object = result->document }, "format");
	int err = 0;

	if (!(format >= 1))
		return fail(EXIT_USAGE, "\"format\" is not a number, such as 1 without quotes");
	if (format > DOCUMENT_FORMAT)
		return fail(EXIT_USAGE, "it has format %g, and this dctest reads up to %d; upgrade",
			    format, DOCUMENT_FORMAT);
	for (size_t i = 0; !err && i < ARRAY_SIZE(members); i++)
		err = check_member(result->document, &members[i]);
	err = err ?: check_member(result_member(result, "environment"), &labels_member);
	return err ?: check_texts(result, "command") ?: check_texts(result, "departures");
}

/* The layout of the test that a row or a check of a suite names. */
static const struct layout *section_of(const struct result *result, struct json_object *object)
{
	const char *name = json_object_get_string(json_object_object_get(object, "test"));

	return (name ? layout_section(result->layout, name) : NULL) ?: result->layout;
}

static struct row_kind *kind_of_rows(struct row_kinds *kinds, const struct result *result,
				     const struct layout *layout)
{
	struct row_kind *kind = row_kind_of(kinds, layout);

	if (kind->row_count)
		return kind;
	if (layout != result->layout)
		row_kind_declare(kind, section_columns);
	row_kind_declare(kind, layout->rows);
	kind->has_variables = layout->has_variables;
	if (layout->has_variables)
		kind->undeclared_at = 0;
	if (layout->has_variables || !layout->rows)
		kind->undeclared_flags = COLUMN_SHOW_IF_SET;
	return kind;
}

static int adopt_rows(struct row_kinds *kinds, const struct result *result)
{
	struct json_object *rows = result_member(result, "results");

	for (size_t i = 0; i < json_object_array_length(rows); i++) {
		struct json_object *object = json_object_array_get_idx(rows, i);
		const struct layout *layout = section_of(result, object);

		if (row_adopt(kinds, kind_of_rows(kinds, result, layout), object, layout))
			return failure_add_place("results[%zu]", i);
	}
	return 0;
}

static int adopt_list(struct row_kinds *kinds, const struct result *result, const char *key,
		      const struct column *columns)
{
	struct json_object *list = result_member(result, key);
	struct row_kind *kind = row_kind_of(kinds, list);

	row_kind_declare(kind, columns);
	for (size_t i = 0; i < json_object_array_length(list); i++) {
		struct json_object *object = json_object_array_get_idx(list, i);

		if (row_adopt(kinds, kind, object, section_of(result, object)))
			return failure_add_place("%s[%zu]", key, i);
	}
	return 0;
}

static int adopt_summary(struct row_kinds *kinds, struct result *result)
{
	struct json_object *summary = result_member(result, "summary");
	const struct layout *const *section = result->layout->sections;
	struct row_kind *kind = row_kind_of(kinds, summary);

	row_kind_declare(kind, result->layout->summary);
	for (; section && *section; section++)
		row_kind_declare(kind, (*section)->summary);
	if (result->layout == &unknown_layout)
		kind->undeclared_flags = COLUMN_SHOW_IF_SET;
	if (row_adopt(kinds, kind, summary, NULL))
		return failure_add_place("summary");
	result->summary = json_object_get_userdata(summary);
	return 0;
}

static int check_verdicts(const struct result *result)
{
	struct json_object *checks = result_member(result, "checks");

	for (size_t i = 0; i < json_object_array_length(checks); i++)
		if (verdict_find(row_get_text(row_in_array(checks, i), "verdict")) < 0)
			return fail(EXIT_USAGE,
				    "checks[%zu].verdict is not passed, inconclusive or failed", i);
	return 0;
}

static int adopt(struct result *result)
{
	const struct command *command = command_find(result_text(result, "test"));
	struct row_kinds *kinds = row_kinds_create(result->document);
	int err;

	result->layout = command && command->layout ? command->layout : &unknown_layout;
	result->section = result->layout;
	result->stored = true;
	err = adopt_rows(kinds, result) ?: adopt_summary(kinds, result);
	err = err ?: adopt_list(kinds, result, "ports", NULL);
	err = err ?: adopt_list(kinds, result, "checks", check_entry_columns);
	row_kinds_finish(kinds);
	return err ?: check_verdicts(result);
}

int result_from_document(struct json_object *document, struct result **result)
{
	struct result *loaded = xcalloc(1, sizeof(*loaded));
	int err;

	loaded->document = document;
	err = check_members(loaded) ?: adopt(loaded);
	if (err) {
		result_destroy(loaded);
		return err;
	}
	result_settle_verdict(loaded);
	*result = loaded;
	return 0;
}
