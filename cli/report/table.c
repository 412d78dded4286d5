// SPDX-License-Identifier: GPL-2.0
/* A result for people to read. */
#include <libsmartcols/libsmartcols.h>
#include <locale.h>
#include <stdlib.h>

#include "report/view.h"
#include "util/alloc.h"
#include "util/text.h"

#define SIDEWAYS_ROWS 2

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

static void fill_upright(struct libscols_table *table, const struct block *block,
			 const struct column_list *shown)
{
	for (size_t i = 0; i < shown->count; i++)
		must_alloc(scols_table_new_column(table, shown->items[i]->heading, 0,
						  column_aligns_left(shown->items[i])
							  ? 0
							  : SCOLS_FL_RIGHT));

	for (size_t index = block->first; index < block->end; index++) {
		struct libscols_line *line = must_alloc(scols_table_new_line(table, NULL));
		const struct row *row = block_row(block, index);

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
					      cell_text(block_row(block, index), column));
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

	block_choose_columns(block, &shown);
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
	struct block whole = { .result = result };

	while (block_next(&whole)) {
		size_t most = whole.layout->sideways ? SIDEWAYS_ROWS : whole.end;

		for (struct block part = whole; part.first < whole.end; part.first = part.end) {
			part.end = part.first + most < whole.end ? part.first + most : whole.end;
			fputc('\n', stream);
			if (part.layout != result->layout)
				print_line(stream, "%s:", part.layout->test);
			print_block(&part, stream);
		}
	}
}

static void print_summary(const struct row *summary, FILE *stream)
{
	const char *gap = "\n";

	for (size_t i = 0; i < summary->columns.count; i++) {
		const struct column *column = summary->columns.items[i];
		char *text;

		if (!row_shows(summary, column))
			continue;
		text = cell_text(summary, column);
		fprintf(stream, "%s%s: %s\n", gap, column->heading, text);
		free(text);
		gap = "";
	}
}

static void print_summary_tables(const struct result *result, FILE *stream)
{
	const struct column_list *columns = &result->summary->columns;

	for (size_t i = 0; i < columns->count; i++) {
		const struct column *column = columns->items[i];
		struct block block = block_of_sub_rows(result, result->summary, column->key);

		if (!block.end || !column_has_table(column))
			continue;
		fprintf(stream, "\n%s:\n", column->heading);
		print_block(&block, stream);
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
	const char *incomplete = result_text(result, "incomplete");
	char *heading = result_heading(result);

	print_line(stream, "%s", heading);
	free(heading);
	if (!result_row_count(result))
		fputs("\nNo results.\n", stream);
	print_rows(result, stream);
	if (result->layout->draw)
		result->layout->draw(result, stream);
	print_summary(result->summary, stream);
	print_summary_tables(result, stream);
	print_departures(result_member(result, "departures"), stream);
	print_checks(result_member(result, "checks"), stream);
	if (incomplete)
		fputs("\nThe test did not finish.\n", stream);
}
