// SPDX-License-Identifier: GPL-2.0
/*
 * Every command's result, filled with made-up values. A key that a layout's identity or charts name
 * and its columns lack aborts here, and not in front of a user.
 */
#include "kselftest_harness.h"
#include "options/command.h"
#include "report/compare.h"
#include "report/document.h"
#include "report/load.h"

#define ROWS 3

static void (*const writers[])(const struct result *result, FILE *stream) = {
	result_write_json,  result_write_csv,	result_write_html,
	result_write_junit, result_write_table,
};

static void fill(struct row *row, uint64_t number)
{
	const char *text = number % 2 ? "odd" : "<even>";

	for (size_t i = 0; i < row->columns.count; i++) {
		const struct column *column = row->columns.items[i];
		const char *key = column->key;

		if (row_value(row, key))
			continue;
		for (unsigned int sub = 1; column->sub_rows && sub <= ROWS; sub++)
			fill(row_add_sub_row(row, key), sub);
		if (column->sub_rows)
			continue;
		if (column->flags & COLUMN_LIST && column->unit == UNIT_TEXT)
			row_set_text_list(row, key, STRINGS(text, text), 2);
		else if (column->flags & COLUMN_LIST)
			row_set_u64_list(row, key, (uint64_t[]){ number, UINT64_MAX }, 2);
		else if (column->unit == UNIT_TEXT)
			row_set_text(row, key, text);
		else if (column->unit == UNIT_BOOL)
			row_set_bool(row, key, number % 2);
		else
			row_set_double(row, key, (double)(number + i) * 10 / 3);
	}
}

static struct result *made_up(const struct command *command)
{
	struct result *result = result_create(command->name, command->layout,
					      (char *const[]){ "dctest", NULL });
	const struct layout *const *section = command->layout->sections;

	do {
		if (section)
			result_begin_section(result, *section++);
		for (unsigned int i = 1; i <= ROWS; i++)
			fill(result_add_row(result), i);
	} while (section && *section);
	fill(result_summary(result), 1);
	return result;
}

static char *written(const struct result *result, size_t writer)
{
	char *text = NULL;
	size_t size;
	FILE *stream = open_memstream(&text, &size);

	writers[writer](result, stream);
	fclose(stream);
	return text;
}

TEST(every_result_is_the_same_once_stored)
{
	for (const struct command *const *command = command_list(); *command; command++) {
		struct result *fresh, *stored, *comparison;
		FILE *stream;
		char *json;

		/* "report" has no columns of its own. */
		if (!(*command)->layout ||
		    !((*command)->layout->rows || (*command)->layout->sections))
			continue;
		fresh = made_up(*command);
		json = written(fresh, 0);
		stream = fmemopen(json, strlen(json), "r");
		ASSERT_EQ(0, result_read(stream, "stored", &stored))
		TH_LOG("%s", (*command)->name);
		fclose(stream);
		free(json);

		for (size_t i = 0; i < ARRAY_SIZE(writers); i++) {
			char *before = written(fresh, i), *after = written(stored, i);

			EXPECT_EQ(0, strcmp(before, after))
			TH_LOG("%s, output %zu", (*command)->name, i);
			free(before);
			free(after);
		}

		comparison = result_create("compare", &comparison_layout, (char *const[]){ NULL });
		EXPECT_EQ(0,
			  results_compare(comparison, fresh, stored, &(struct compare_options){}));
		EXPECT_EQ(0, row_get_number(result_summary(comparison), "regressions"));
		result_destroy(comparison);
		result_destroy(stored);
		result_destroy(fresh);
	}
}

TEST_HARNESS_MAIN
