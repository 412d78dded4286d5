// SPDX-License-Identifier: GPL-2.0
/* A result for people to read. */
#include <libsmartcols/libsmartcols.h>
#include <locale.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "report/document.h"
#include "util/alloc.h"
#include "util/error.h"
#include "util/text.h"

#define MAX_NAMED_PORTS 8
#define SIDEWAYS_ROWS	2
#define SHOW_FLAGS	(COLUMN_SHOW | COLUMN_SHOW_IF_SET | COLUMN_SHOW_IF_NONZERO)

/* Neighbouring rows of one layout, which make one table. */
struct block {
	const struct result *result;
	const struct layout *layout;
	size_t first, end;
};

static void __printf(2, 3) print_line(FILE *stream, const char *fmt, ...)
{
	va_list args;
	char *line;

	va_start(args, fmt);
	line = text_vprintable(fmt, args);
	va_end(args);
	fprintf(stream, "%s\n", line);
	free(line);
}

static char *cell_text(const struct row *row, const struct column *column)
{
	struct json_object *value = row_value(row, column->key);
	double number = row_get_number(row, column->key);
	bool is_bound = column->flags & COLUMN_LOWER_BOUND && row_is_tester_limited(row);
	char *raw, *text;

	if (!value)
		return xstrdup("-");
	if (!isnan(number))
		return xasprintf("%s%s", is_bound ? ">=" : "", human(number, column->unit).text);
	if (column->unit == UNIT_BOOL)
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

static bool row_wants(const struct row *row, const struct column *column)
{
	struct json_object *value = row_value(row, column->key);

	if (column->flags & COLUMN_SHOW_IF_NONZERO)
		return is_nonzero(value);
	return value || !(column->flags & COLUMN_SHOW_IF_SET);
}

static void choose_column(const struct block *block, const struct column *column,
			  struct column_list *shown)
{
	for (size_t i = block->first; i < block->end; i++) {
		if (row_wants(result_row(block->result, i), column)) {
			column_list_append(shown, column);
			return;
		}
	}
}

static void choose_columns(const struct block *block, struct column_list *shown)
{
	const struct column_list *all = &result_row(block->result, block->first)->columns;
	const char *const *key = block->layout->table;

	for (size_t i = 0; !key && i < all->count; i++)
		if (all->items[i]->flags & SHOW_FLAGS)
			choose_column(block, all->items[i], shown);

	for (; key && *key; key++) {
		const struct column *column = column_list_find(all, *key);

		if (!column)
			bug("the table's key '%s' is not declared", *key);
		choose_column(block, column, shown);
	}
}

static bool aligns_left(const struct column *column)
{
	return column->unit == UNIT_TEXT || column->unit == UNIT_BOOL ||
	       column->flags & COLUMN_LIST;
}

static void fill_upright(struct libscols_table *table, const struct block *block,
			 const struct column_list *shown)
{
	for (size_t i = 0; i < shown->count; i++)
		must_alloc(
			scols_table_new_column(table, shown->items[i]->heading, 0,
					       aligns_left(shown->items[i]) ? 0 : SCOLS_FL_RIGHT));

	for (size_t index = block->first; index < block->end; index++) {
		struct libscols_line *line = must_alloc(scols_table_new_line(table, NULL));
		const struct row *row = result_row(block->result, index);

		for (size_t i = 0; i < shown->count; i++)
			scols_line_refer_data(line, i, cell_text(row, shown->items[i]));
	}
}

static void fill_sideways(struct libscols_table *table, const struct block *block,
			  const struct column_list *shown)
{
	scols_table_enable_noheadings(table, true);
	for (size_t index = block->first; index <= block->end; index++)
		must_alloc(scols_table_new_column(table, "", 0, 0));

	for (size_t i = 0; i < shown->count; i++) {
		struct libscols_line *line = must_alloc(scols_table_new_line(table, NULL));
		const struct column *column = shown->items[i];

		scols_line_set_data(line, 0, column->heading);
		for (size_t index = block->first; index < block->end; index++)
			scols_line_refer_data(line, 1 + index - block->first,
					      cell_text(result_row(block->result, index), column));
	}
}

static void print_block(const struct block *block, FILE *stream)
{
	/* Without encoding, libsmartcols never finishes measuring text that its locale lacks. */
	locale_t utf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", NULL), before = uselocale(utf8);
	struct libscols_table *table = must_alloc(scols_new_table());
	struct column_list shown = {};

	scols_table_set_stream(table, stream);
	scols_table_set_column_separator(table, "  ");
	/* Never cut a number short to suit a terminal's width. Cells are escaped already. */
	scols_table_set_termforce(table, SCOLS_TERMFORCE_NEVER);
	scols_table_enable_noencoding(table, !!utf8);

	choose_columns(block, &shown);
	(block->layout->sideways ? fill_sideways : fill_upright)(table, block, &shown);
	scols_print_table(table);
	scols_unref_table(table);
	uselocale(before);
	if (utf8)
		freelocale(utf8);
	free(shown.items);
}

static void print_rows(const struct result *result, FILE *stream)
{
	struct block block = { .result = result };
	size_t count = result_row_count(result);

	for (; block.first < count; block.first = block.end) {
		block.layout = result_row(result, block.first)->layout;
		while (block.end < count && result_row(result, block.end)->layout == block.layout)
			block.end++;
		if (block.layout->sideways && block.end > block.first + SIDEWAYS_ROWS)
			block.end = block.first + SIDEWAYS_ROWS;
		fputc('\n', stream);
		if (block.layout != result->layout)
			print_line(stream, "%s:", block.layout->test);
		print_block(&block, stream);
	}
}

static bool value_came_earlier(struct json_object *ports, size_t index, const char *key)
{
	for (size_t i = 0; i < index; i++)
		if (json_object_equal(row_value(row_in_array(ports, i), key),
				      row_value(row_in_array(ports, index), key)))
			return true;
	return false;
}

/* Append @lead and the different values that the ports have under @key, if they have any. */
static void append_port_values(char **heading, struct json_object *ports, const char *lead,
			       const char *key)
{
	for (size_t i = 0; i < json_object_array_length(ports); i++) {
		const struct row *port = row_in_array(ports, i);
		char *text;

		if (!row_value(port, key) || value_came_earlier(ports, i, key))
			continue;
		text = cell_text(port, column_list_find(&port->columns, key));
		text_append(heading, lead, "%s", text);
		free(text);
		lead = ", ";
	}
}

static void print_heading(const struct result *result, FILE *stream)
{
	const char *builtin = json_object_get_string(result_member(result, "builtin"));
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
	print_line(stream, "%s", heading);
	free(heading);
}

static void print_summary(const struct row *summary, FILE *stream)
{
	const char *gap = "\n";

	for (size_t i = 0; i < summary->columns.count; i++) {
		const struct column *column = summary->columns.items[i];
		char *text;

		if (!(column->flags & SHOW_FLAGS) || !row_wants(summary, column))
			continue;
		text = cell_text(summary, column);
		fprintf(stream, "%s%s: %s\n", gap, column->heading, text);
		free(text);
		gap = "";
	}
}

static void print_departures(struct json_object *departures, FILE *stream)
{
	for (size_t i = 0; i < json_object_array_length(departures); i++) {
		if (!i)
			fputs("\nDepartures from the standard procedure:\n", stream);
		print_line(stream, "  - %s",
			   json_object_get_string(json_object_array_get_idx(departures, i)));
	}
}

char *check_describe(const struct row *check)
{
	const char *expectation = row_get_text(check, "expect");
	const char *reason = row_get_text(check, "reason");
	const char *verdict = row_get_text(check, "verdict");

	if (expectation && reason)
		return xasprintf("%s: %s (%s)", verdict, expectation, reason);
	return xasprintf("%s: %s", verdict, expectation ?: reason);
}

static void print_checks(struct json_object *checks, FILE *stream)
{
	for (size_t i = 0; i < json_object_array_length(checks); i++) {
		char *text = check_describe(row_in_array(checks, i));

		if (!i)
			fputc('\n', stream);
		print_line(stream, "%s", text);
		free(text);
	}
}

void result_write_table(const struct result *result, FILE *stream)
{
	const char *incomplete = json_object_get_string(result_member(result, "incomplete"));

	print_heading(result, stream);
	if (!result_row_count(result))
		fputs("\nNo results.\n", stream);
	print_rows(result, stream);
	if (result->layout->draw)
		result->layout->draw(result, stream);
	print_summary(result->summary, stream);
	print_departures(result_member(result, "departures"), stream);
	print_checks(result_member(result, "checks"), stream);
	if (incomplete)
		fputs("\nThe test did not finish.\n", stream);
}
