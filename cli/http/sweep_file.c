// SPDX-License-Identifier: GPL-2.0
#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "http/generator.h"
#include "http/sweep_file.h"
#include "http/sweep_file_header.h"
#include "util/alloc.h"
#include "util/error.h"
#include "util/input_file.h"
#include "util/text.h"

#define MAX_FILE_BYTES (1 << 20)

struct cells {
	char *text[MAX_CELLS];
	int count;
	char separator;
};

struct reader {
	struct curve *curve;
	const char *statistic;
	struct sweep_header header;
	bool decimal_comma;	 /* some number has one */
	bool point_before_three; /* some number is written as 1.234 */
};

static char find_separator(const char *line)
{
	char found = ' ';
	bool quoted = false;

	for (const char *c = line; *c; c++) {
		quoted ^= *c == '"';
		if (!quoted && strchr("\t;|", *c))
			return *c;
		if (!quoted && *c == ',')
			found = ',';
	}
	/* As in "2 65,4 28,3", where only spaces can be what parts the numbers. */
	for (const char *c = line; *c && c[1]; c++)
		if (isdigit((unsigned char)*c) && c[1] == ' ' &&
		    isdigit((unsigned char)c[1 + strspn(c + 1, " ")]) &&
		    isdigit((unsigned char)*line))
			return ' ';
	return found;
}

static int split(struct cells *cells, char *line)
{
	cells->separator = find_separator(line);
	cells->count = 0;
	while (line && cells->count < MAX_CELLS) {
		char *start = line, *out = line;
		bool quoted = false;

		for (; *line && (quoted || *line != cells->separator); line++) {
			quoted ^= *line == '"';
			if (*line != '"')
				*out++ = *line;
		}
		line = *line ? line + 1 : NULL;
		*out = '\0';
		start = text_trim(start);
		/* A unit in brackets belongs to the name before it. */
		if (cells->separator == ' ' && cells->count && (*start == '(' || *start == '[')) {
			char *name = cells->text[cells->count - 1];

			memmove(name + strlen(name), start, strlen(start) + 1);
		} else if (*start || cells->separator != ' ') {
			cells->text[cells->count++] = start;
		}
	}
	while (cells->count && !*cells->text[cells->count - 1])
		cells->count--;
	if (line && line[strspn(line, (char[]){ cells->separator, ' ', '\0' })])
		return fail(EXIT_USAGE, "a line has more than %d cells; remove some", MAX_CELLS);
	return 0;
}

static bool is_numeric(const char *text)
{
	return isdigit((unsigned char)text[strspn(text, "+-.")]);
}

/* Whether @mark, in @cell, stands where one that parts thousands could. */
static bool may_group(const char *cell, const char *mark)
{
	return mark && *cell != '0' && mark - cell <= 3 && strspn(mark + 1, "0123456789") == 3;
}

static int check_marks(struct reader *reader, const char *cell)
{
	const char *comma = strchr(cell, ','), *point = strchr(cell, '.');

	if (!point && may_group(cell, comma))
		return fail(
			EXIT_USAGE,
			"the comma in '%.40s' may mark thousands or decimals; drop it, or use a point",
			cell);
	reader->decimal_comma |= comma && (!point || point < comma);
	reader->point_before_three |= !comma && may_group(cell, point);
	if (reader->decimal_comma && reader->point_before_three)
		return fail(
			EXIT_USAGE,
			"beside decimal commas, a point as in 1.234 may mark thousands; drop such points");
	return 0;
}

static int read_number(const char *cell, enum unit unit, double scale, double *value)
{
	const char *comma = strchr(cell, ','), *point = strchr(cell, '.');
	bool groups = comma && point && comma < point;
	char *plain = xcalloc(strlen(cell) + 1, 1), *out = plain;
	int err;

	for (const char *c = cell + (*cell == '+'); *c; c++) {
		/* Of a comma and a point, the first parts the thousands. */
		if (*c != ' ' && !(comma && point && *c == (groups ? ',' : '.')))
			*out++ = *c == ',' ? '.' : *c;
	}
	/* A time with a unit of its own needs none from the header. */
	if (unit == UNIT_NS && out > plain && isalpha((unsigned char)out[-1]))
		scale = 1;
	err = parse_real(plain, unit, value);
	free(plain);
	*value *= scale;
	return err ? fail(EXIT_USAGE, "'%.40s' is not a number of 0 or more", cell) : 0;
}

/* Counts, shares and rates of errors all say that there were some. */
static int read_errors(const struct sweep_header *header, const struct cells *cells, double *most)
{
	int err = 0;

	for (int i = 0; !err && i < cells->count; i++) {
		const char *cell = cells->text[i];
		double errors = 0;

		if (header->counts_errors[i] && *cell)
			err = read_number(cell, strchr(cell, '%') ? UNIT_PERCENT : UNIT_COUNT, 1,
					  &errors);
		*most = fmax(*most, errors);
	}
	return err;
}

static int check_rivals(const struct sweep_header *header)
{
	for (enum field field = 0; field < ERRORS; field++) {
		if (header->rival[field] >= 0)
			return fail(EXIT_USAGE,
				    "columns %d and %d could both be the %s; remove one",
				    header->column[field] + 1, header->rival[field] + 1,
				    STRINGS("concurrency", "rate", "latency")[field]);
	}
	return 0;
}

static int read_values(struct reader *reader, const struct cells *cells, double value[FIELDS])
{
	static const enum unit units[ERRORS] = { UNIT_COUNT, UNIT_PER_SECOND, UNIT_NS };
	static const int usual[ERRORS] = { 0, 1, 2 };
	const struct sweep_header *header = &reader->header;
	const double *scale = header->scale;
	const int *column = header->column;
	int err = 0;

	/* Where spaces part the cells they also split names, so only the order can be trusted. */
	if (!header->width || (cells->separator == ' ' && header->width != cells->count)) {
		if (cells->count != ERRORS || column[CONCURRENCY] > column[RATE] ||
		    column[RATE] > column[LATENCY])
			return fail(
				EXIT_USAGE,
				"expected concurrency, requests/s and milliseconds, or a header that names each of the %d cells",
				cells->count);
		column = usual;
		scale = header->split_scale;
	} else if (cells->count > header->width) {
		return fail(EXIT_USAGE,
			    "%d cells are under a header of %d; quote numbers with commas",
			    cells->count, header->width);
	} else {
		err = check_rivals(header) ?: read_errors(header, cells, &value[ERRORS]);
	}
	for (enum field field = 0; !err && field < ERRORS; field++) {
		const char *cell = column[field] < cells->count ? cells->text[column[field]] : "";

		if (!*cell)
			return fail(EXIT_USAGE, "cell %d is empty; fill it in", column[field] + 1);
		err = read_number(cell, units[field], scale[field], &value[field])
			      ?: check_marks(reader, cell);
	}
	return err;
}

static int read_step(struct reader *reader, const struct cells *cells)
{
	double value[FIELDS] = {};
	struct step step;
	int err = read_values(reader, cells, value);

	if (err)
		return err;
	if (value[CONCURRENCY] < 1 || value[CONCURRENCY] > MAX_CONNECTIONS ||
	    value[CONCURRENCY] != floor(value[CONCURRENCY]))
		return fail(EXIT_USAGE, "concurrency must be a whole number from 1 to 1M");
	if (!value[RATE] || !value[LATENCY] || fmax(value[RATE], value[LATENCY]) > 1e15)
		return fail(EXIT_USAGE, "the rate and the latency must be above 0, and finite");
	step = (struct step){ .concurrency = value[CONCURRENCY],
			      .rate = value[RATE],
			      .latency_ns = value[LATENCY],
			      .errors = ceil(fmin(value[ERRORS], 1e15)) };
	if (curve_find(reader->curve, step.concurrency))
		return fail(EXIT_USAGE, "concurrency %u occurs twice; keep one", step.concurrency);
	if (reader->curve->count == MAX_STEPS)
		return fail(EXIT_USAGE, "the table has more than %d steps", MAX_STEPS);
	curve_add(reader->curve, &step);
	return 0;
}

static int read_words(struct reader *reader, const struct cells *cells)
{
	if (reader->curve->count)
		return 0;
	return sweep_header_read(&reader->header, cells->text, cells->count, reader->statistic);
}

static int read_line(void *context, char *line)
{
	struct reader *reader = context;
	const struct sweep_header *header = &reader->header;
	int numbers = 0, words = 0, err;
	struct cells cells;

	line += strspn(line, " ");
	if (*line == '#')
		return 0;
	err = split(&cells, line);
	if (err)
		return err;
	for (int i = 0; i < cells.count; i++) {
		numbers += is_numeric(cells.text[i]);
		words += *cells.text[i] && !is_numeric(cells.text[i]);
	}
	if (!numbers)
		return read_words(reader, &cells);
	/* A title or a footnote may well have a number in it. */
	if (numbers <= words &&
	    !(header->width && header->column[CONCURRENCY] < cells.count &&
	      is_numeric(cells.text[header->column[CONCURRENCY]])) &&
	    !(reader->curve->count && is_numeric(cells.text[0])))
		return read_words(reader, &cells);
	if (numbers == 1 && !words && !reader->curve->count && !header->width)
		return 0;
	return read_step(reader, &cells);
}

int sweep_file_read(struct curve *curve, const char *path, const char *statistic)
{
	struct reader reader = { .curve = curve,
				 .statistic = statistic,
				 .header.split_scale = { 1, 1, NSEC_PER_MSEC } };
	int err = read_lines(path, MAX_FILE_BYTES, read_line, &reader);

	if (!err && curve->count < 2)
		return fail(
			EXIT_USAGE,
			"%s: a curve needs two or more rows of concurrency, requests/s and milliseconds",
			path);
	return err;
}
