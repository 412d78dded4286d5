// SPDX-License-Identifier: GPL-2.0
#include <string.h>

#include "report/column.h"
#include "util/alloc.h"
#include "util/error.h"

const struct column *column_list_find(const struct column_list *list, const char *key)
{
	for (size_t i = 0; i < list->count; i++)
		if (!strcmp(list->items[i]->key, key))
			return list->items[i];
	return NULL;
}

const struct column *column_list_get(const struct column_list *list, const char *key)
{
	const struct column *column = column_list_find(list, key);

	if (!column)
		bug("the key '%s' is not declared", key);
	return column;
}

void column_list_append(struct column_list *list, const struct column *column)
{
	if (column_list_find(list, column->key))
		return;
	list->items = xreallocarray(list->items, list->count + 1, sizeof(struct column *));
	list->items[list->count++] = column;
}

void column_list_add(struct column_list *list, const struct column *columns)
{
	for (; columns && (columns->key || columns->include); columns++) {
		if (columns->include)
			column_list_add(list, columns->include);
		else
			column_list_append(list, columns);
	}
}

const struct column *column_find(const struct column *columns, const char *key)
{
	const struct column *found = NULL;

	for (; !found && columns && (columns->key || columns->include); columns++) {
		if (columns->include)
			found = column_find(columns->include, key);
		else if (!strcmp(columns->key, key))
			found = columns;
	}
	return found;
}

const struct layout *layout_section(const struct layout *layout, const char *name)
{
	const struct layout *const *section = layout->sections;

	while (section && *section && strcmp((*section)->test, name))
		section++;
	return section ? *section : NULL;
}
