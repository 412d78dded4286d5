// SPDX-License-Identifier: GPL-2.0
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "report/csv.h"
#include "report/document.h"

static void begin_cell(struct csv *csv)
{
	if (csv->in_record)
		fputc(',', csv->stream);
	csv->in_record = true;
}

static bool looks_like_formula(const char *text)
{
	text += strspn(text, " ");
	return *text && strchr("=+-@\t\r\n", *text);
}

void csv_text(struct csv *csv, const char *text)
{
	const char *quote = text && strpbrk(text, ",;\"\t\r\n") ? "\"" : "";

	begin_cell(csv);
	if (!text)
		return;

	fputs(quote, csv->stream);
	if (looks_like_formula(text))
		fputc('\'', csv->stream);
	for (; *text; text++) {
		if (*text == '"')
			fputc('"', csv->stream);
		fputc(*text, csv->stream);
	}
	fputs(quote, csv->stream);
}

void csv_u64(struct csv *csv, uint64_t value)
{
	begin_cell(csv);
	fprintf(csv->stream, "%" PRIu64, value);
}

void csv_double(struct csv *csv, double value)
{
	begin_cell(csv);
	if (isfinite(value))
		fputs(plain_number(value).text, csv->stream);
}

void csv_end_record(struct csv *csv)
{
	fputs("\r\n", csv->stream);
	csv->in_record = false;
}

static void write_cell(struct csv *csv, const struct row *row, const char *key)
{
	char *text = value_to_text(row_value(row, key));

	if (isnan(row_get_number(row, key))) {
		csv_text(csv, text);
	} else {
		/* A negative number is no formula. */
		begin_cell(csv);
		fputs(text, csv->stream);
	}
	free(text);
}

/* The header when @row is NULL. */
static void write_record(struct csv *csv, const struct column_list *columns, const struct row *row)
{
	for (size_t i = 0; i < columns->count; i++) {
		if (columns->items[i]->sub_rows)
			continue;
		if (row)
			write_cell(csv, row, columns->items[i]->key);
		else
			csv_text(csv, columns->items[i]->key);
	}
	csv_end_record(csv);
}

void result_write_csv(const struct result *result, FILE *stream)
{
	struct csv csv = { .stream = stream };
	struct column_list columns = {};

	result_list_columns(result, &columns);
	write_record(&csv, &columns, NULL);
	for (size_t i = 0; i < result_row_count(result); i++)
		write_record(&csv, &columns, result_row(result, i));
	free(columns.items);
}
