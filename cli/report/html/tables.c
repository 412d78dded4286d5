// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>
#include <string.h>

#include "report/html/figure.h"
#include "report/html/tables.h"
#include "report/identity.h"
#include "report/markup.h"

#define SUB_ROWS_MAX	  64
#define UNFOLDED_ROWS_MAX 100
#define UNBROKEN_LENGTH	  24

static void write_cell(const struct row *row, const struct column *column, bool left, FILE *stream)
{
	const char *verdict = row_get_text(row, "verdict");
	bool tells_verdict = verdict_find(verdict) >= 0 &&
			     (!strcmp(column->key, "verdict") || !strcmp(column->key, "outcome"));
	bool is_bound = cell_is_bound(row, column);
	char *text = cell_text(row, column);

	markup(stream, "<td class=\"%s%s%s%s\">%s%s</td>", left ? "l" : "r",
	       strlen(text) > UNBROKEN_LENGTH ? " long" : "", tells_verdict ? " " : "",
	       tells_verdict ? verdict : "", is_bound ? AT_LEAST : "",
	       is_bound ? text + strlen(">=") : text);
	free(text);
}

static size_t end_of(const struct block *block)
{
	return block->end - block->first > HTML_ROWS_MAX ? block->first + HTML_ROWS_MAX
							 : block->end;
}

static void write_upright(const struct block *block, const struct column_list *shown, FILE *stream)
{
	markup(stream, "<thead><tr>");
	for (size_t i = 0; i < shown->count; i++)
		markup(stream, "<th class=\"%s\" title=\"%s\">%s</th>",
		       column_aligns_left(shown->items[i]) ? "l" : "r", shown->items[i]->key,
		       shown->items[i]->heading);
	markup(stream, "</tr></thead>\n");
	for (size_t index = block->first; index < end_of(block); index++) {
		markup(stream, "<tr>");
		for (size_t i = 0; i < shown->count; i++)
			write_cell(block_row(block, index), shown->items[i],
				   column_aligns_left(shown->items[i]), stream);
		markup(stream, "</tr>\n");
	}
}

static void write_sideways(const struct block *block, const struct column_list *shown, FILE *stream)
{
	for (size_t i = 0; i < shown->count; i++) {
		markup(stream, "<tr><th class=\"l\">%s</th>", shown->items[i]->heading);
		for (size_t index = block->first; index < end_of(block); index++)
			write_cell(block_row(block, index), shown->items[i], true, stream);
		markup(stream, "</tr>\n");
	}
}

static bool has_bound(const struct block *block, const struct column_list *shown)
{
	for (size_t index = block->first; index < end_of(block); index++)
		for (size_t i = 0; i < shown->count; i++)
			if (cell_is_bound(block_row(block, index), shown->items[i]))
				return true;
	return false;
}

static void write_table(const struct block *block, const struct column_list *shown, FILE *stream)
{
	markup(stream, "<div class=\"table\"><table>\n");
	(block->layout->sideways ? write_sideways : write_upright)(block, shown, stream);
	markup(stream, "</table></div>\n");
	if (has_bound(block, shown))
		markup(stream,
		       "<p class=\"note\">&#8805; marks a lower bound: the tester reached its limit before the device did.</p>\n");
	if (end_of(block) < block->end)
		markup(stream,
		       "<p class=\"note\">These are the first %d of %zu rows. The JSON result has them all.</p>\n",
		       HTML_ROWS_MAX, block->end - block->first);
}

void write_block(const struct block *block, FILE *stream)
{
	struct column_list shown = {};

	block_choose_columns(block, &shown);
	write_table(block, &shown, stream);
	free(shown.items);
}

void write_columns(const struct block *block, const struct column *columns, FILE *stream)
{
	struct column_list shown = {};

	for (; columns->key; columns++)
		block_offer_column(block, columns, &shown);
	write_table(block, &shown, stream);
	free(shown.items);
}

static void write_list(const struct block *block, const struct column *list,
		       const struct column_list *telling, FILE *stream)
{
	bool begun = false;

	for (size_t i = block->first; i < block->end; i++) {
		const struct row *row = block_row(block, i);
		struct block rows = block_of_sub_rows(block->result, row, list->key);
		struct column_list shown = {};
		char *text;

		if (rows.end && rows.end <= SUB_ROWS_MAX)
			block_choose_columns(&rows, &shown);
		if (!shown.count)
			continue;
		text = key_heading(list->key);
		if (!begun)
			markup(stream, "<details><summary>%s</summary>\n", text);
		begun = true;
		free(text);

		text = identity_label(row, telling);
		markup(stream, "<h3>%s</h3>\n", text);
		write_table(&rows, &shown, stream);
		free(text);
		free(shown.items);
	}
	if (begun)
		markup(stream, "</details>\n");
}

void write_sub_rows(const struct block *block, FILE *stream)
{
	const struct row *first = block_row(block, block->first);
	struct column_list telling = {};

	if (block->end - block->first > UNFOLDED_ROWS_MAX)
		return;
	identity_list_telling(block, first, &telling);
	for (size_t i = 0; i < first->columns.count; i++)
		if (first->columns.items[i]->sub_rows)
			write_list(block, first->columns.items[i], &telling, stream);
	free(telling.items);
}
