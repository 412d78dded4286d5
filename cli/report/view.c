// SPDX-License-Identifier: GPL-2.0
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "report/reading.h"
#include "report/view.h"
#include "util/alloc.h"
#include "util/text.h"

#define MAX_NAMED_PORTS 8
#define SHELL_PLAIN	"ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789%+,-./:=@_"

bool block_next(struct block *block)
{
	size_t count = result_row_count(block->result);

	block->first = block->end;
	if (block->first == count)
		return false;
	block->layout = result_row(block->result, block->first)->layout;
	while (block->end < count && result_row(block->result, block->end)->layout == block->layout)
		block->end++;
	return true;
}

struct block block_of_rows(const struct result *result, struct json_object *rows)
{
	static const struct layout plain;

	return (struct block){ result, &plain, rows, 0, rows ? json_object_array_length(rows) : 0 };
}

struct block block_of_sub_rows(const struct result *result, const struct row *row, const char *key)
{
	return block_of_rows(result, sub_row_count(row, key) ? row_value(row, key) : NULL);
}

const struct row *block_row(const struct block *block, size_t index)
{
	return block->sub_rows ? row_in_array(block->sub_rows, index)
			       : result_row(block->result, index);
}

bool cell_is_bound(const struct row *row, const struct column *column)
{
	return column->flags & COLUMN_LOWER_BOUND &&
	       reading_of(row, column).kind == READING_AT_LEAST;
}

char *cell_text(const struct row *row, const struct column *column)
{
	struct json_object *value = row_value(row, column->key);
	double number = row_get_number(row, column->key);
	char *raw, *text;

	if (!value)
		return xstrdup("-");
	if (!isnan(number))
		return xasprintf("%s%s", cell_is_bound(row, column) ? ">=" : "",
				 human(number, row_unit(row, column)).text);
	if (json_object_is_type(value, json_type_boolean))
		return xstrdup(json_object_get_boolean(value) ? "yes" : "no");

	raw = value_to_text(value);
	text = text_printable("%s", *raw ? raw : "-");
	free(raw);
	return text;
}

static bool is_nonzero(struct json_object *value)
{
	if (json_object_is_type(value, json_type_array))
		return json_object_array_length(value);
	return json_object_get_boolean(value);
}

bool row_wants(const struct row *row, const struct column *column)
{
	struct json_object *value = row_value(row, column->key);

	if (column->flags & COLUMN_SHOW_IF_NONZERO)
		return is_nonzero(value);
	return value || !(column->flags & COLUMN_SHOW_IF_SET);
}

bool row_shows(const struct row *row, const struct column *column)
{
	return column->flags & COLUMN_SHOW_FLAGS && row_wants(row, column);
}

void block_offer_column(const struct block *block, const struct column *column,
			struct column_list *shown)
{
	for (size_t i = block->first; i < block->end; i++) {
		if (row_wants(block_row(block, i), column)) {
			column_list_append(shown, column);
			return;
		}
	}
}

void block_choose_columns(const struct block *block, struct column_list *shown)
{
	const struct column_list *all = &block_row(block, block->first)->columns;
	const char *const *key = block->layout->table;

	for (size_t i = 0; !key && i < all->count; i++)
		if (all->items[i]->flags & COLUMN_SHOW_FLAGS)
			block_offer_column(block, all->items[i], shown);

	for (; key && *key; key++)
		block_offer_column(block, column_list_get(all, *key), shown);
}

bool column_aligns_left(const struct column *column)
{
	return column->unit == UNIT_TEXT || column->unit == UNIT_BOOL ||
	       column->flags & COLUMN_LIST;
}

bool column_has_table(const struct column *column)
{
	return column->sub_rows && column->heading && !(column->flags & COLUMN_GUESSED);
}

static bool is_among(struct json_object *value, struct json_object *const *values, size_t count)
{
	for (size_t i = 0; i < count; i++)
		if (json_object_equal(value, values[i]))
			return true;
	return false;
}

/* Append @lead and the different values that the ports have under @key, if they have any. */
static void append_port_values(char **heading, struct json_object *ports, const char *lead,
			       const char *key)
{
	struct json_object *named[MAX_NAMED_PORTS];
	size_t count = 0;

	for (size_t i = 0; i < json_object_array_length(ports); i++) {
		const struct row *port = row_in_array(ports, i);
		char *text;

		if (!row_value(port, key) || is_among(row_value(port, key), named, count))
			continue;
		if (count == MAX_NAMED_PORTS) {
			text_append(heading, " ", "and more");
			return;
		}
		text = cell_text(port, column_list_get(&port->columns, key));
		text_append(heading, count ? ", " : lead, "%s", text);
		free(text);
		named[count++] = row_value(port, key);
	}
}

char *result_heading(const struct result *result)
{
	const char *builtin = result_text(result, "builtin");
	struct json_object *ports = result_member(result, "ports");
	char *heading = value_to_text(result_member(result, "test"));
	size_t port_count = json_object_array_length(ports);

	if (port_count > MAX_NAMED_PORTS)
		text_append(&heading, " on ", "%zu ports", port_count);
	else
		append_port_values(&heading, ports, " on ", "name");
	append_port_values(&heading, ports, " at ", "speed_bps");
	append_port_values(&heading, ports, ", engine ", "engine");
	if (builtin)
		text_append(&heading, " ", "(%s)", builtin);
	return heading;
}

char *check_describe(const struct row *check)
{
	const char *expectation = row_get_text(check, "expect");
	const char *reason = row_get_text(check, "reason");
	const char *verdict = row_get_text(check, "verdict");

	if (expectation && reason)
		return xasprintf("%s: %s (%s)", verdict, expectation, reason);
	return xasprintf("%s: %s", verdict, expectation ?: reason ?: "");
}

char *result_command_line(const struct result *result)
{
	struct json_object *words = result_member(result, "command");
	char *line = NULL;
	size_t size;
	FILE *stream = must_alloc(open_memstream(&line, &size));

	for (size_t i = 0; i < json_object_array_length(words); i++) {
		const char *word = json_object_get_string(json_object_array_get_idx(words, i));
		const char *quote = *word && !word[strspn(word, SHELL_PLAIN)] ? "" : "'";

		fprintf(stream, "%s%s", i ? " " : "", quote);
		for (; *word; word++) {
			if (*word == '\'')
				fputs("'\\'", stream);
			fputc(*word, stream);
		}
		fputs(quote, stream);
	}
	fclose(stream);
	return line;
}
