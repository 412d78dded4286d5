// SPDX-License-Identifier: GPL-2.0
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "report/identity.h"
#include "util/alloc.h"
#include "util/text.h"

void identity_list(const struct row *row, struct column_list *list)
{
	const struct column_list *all = &row->columns;
	const char *const *key = row->layout->identity;
	size_t first = all->count > 1 && all->items[0] == section_columns;

	if (!key && all->count)
		column_list_append(list, all->items[first]);
	for (size_t i = first; key && row->layout->has_variables && i < all->count; i++) {
		if (!strcmp(all->items[i]->key, *key))
			break;
		column_list_append(list, all->items[i]);
	}
	for (; key && *key; key++) {
		const struct column *column = column_list_get(all, *key);

		column_list_append(list, column);
		if (column->flags & COLUMN_NAMES_ROW && row_value(row, *key))
			break;
	}
}

static bool varies(const struct block *block, const struct row *row, const char *key)
{
	for (size_t i = block->first; i < block->end; i++) {
		const struct row *other = block_row(block, i);

		if (other->layout == row->layout &&
		    !json_object_equal(row_value(other, key), row_value(row, key)))
			return true;
	}
	return false;
}

void identity_list_telling(const struct block *block, const struct row *row,
			   struct column_list *list)
{
	struct column_list all = {};

	identity_list(row, &all);
	for (size_t i = 0; i < all.count; i++)
		if (varies(block, row, all.items[i]->key))
			column_list_append(list, all.items[i]);
	for (size_t i = 0; !list->count && i < all.count; i++)
		if (row_value(row, all.items[i]->key) || i + 1 == all.count)
			column_list_append(list, all.items[i]);
	free(all.items);
}

char *identity_name(const struct row *row, const struct column_list *columns)
{
	char *name = NULL;

	for (size_t i = 0; i < columns->count; i++) {
		const char *key = columns->items[i]->key;
		char *value = value_to_text(row_value(row, key));

		if (*value && row_wants(row, columns->items[i]))
			text_append(&name, ", ", "%s %s", key, value);
		free(value);
	}
	return name ?: xasprintf("%s null", columns->count ? columns->items[0]->key : "row");
}

static bool is_variable(const struct column *column)
{
	return !strcmp(column->heading, column->key);
}

char *identity_label(const struct row *row, const struct column_list *columns)
{
	char *label = NULL;

	for (size_t i = 0; i < columns->count; i++) {
		const struct column *column = columns->items[i];
		char *text;

		if (!row_value(row, column->key))
			continue;
		text = cell_text(row, column);
		if (column->unit == UNIT_BYTES)
			text_append(&label, ", ", "%s B", text);
		else if (column->unit == UNIT_TEXT && !is_variable(column))
			text_append(&label, ", ", "%s", text);
		else
			text_append(&label, ", ", "%s %s", column->heading, text);
		free(text);
	}
	return label ?: xstrdup("");
}

static int compare_texts(const void *left, const void *right)
{
	return strcmp(*(char *const *)left, *(char *const *)right);
}

char *identity_key(const struct row *row, const struct column_list *columns)
{
	char **parts = xcalloc(columns->count + 1, sizeof(char *)), *key = NULL;
	size_t count = 0;

	for (size_t i = 0; i < columns->count; i++) {
		const char *name = columns->items[i]->key;
		double number = row_get_number(row, name);
		char *value = isnan(number) ? value_to_text(row_value(row, name))
					    : xstrdup(plain_number(number).text);

		/* With their lengths, no two lists of texts run together into the same. */
		if (row_value(row, name))
			parts[count++] = xasprintf("%zu:%s%zu:%s", strlen(name), name,
						   strlen(value), value);
		free(value);
	}
	qsort(parts, count, sizeof(char *), compare_texts);
	for (size_t i = 0; i < count; i++) {
		text_append(&key, "", "%s", parts[i]);
		free(parts[i]);
	}
	free(parts);
	return key ?: xstrdup("");
}

const char *row_test(const struct result *result, const struct row *row)
{
	return row->layout && row->layout != result->layout ? row->layout->test
							    : result_text(result, "test");
}
