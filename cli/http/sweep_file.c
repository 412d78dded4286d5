// SPDX-License-Identifier: GPL-2.0
#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "http/generator.h"
#include "http/sweep_file.h"
#include "http/whole_file.h"
#include "util/alloc.h"
#include "util/error.h"
#include "util/text.h"

#define MAX_FILE_BYTES (1 << 20)
#define MAX_CELLS      64
#define BOM	       "\xef\xbb\xbf"

enum field {
	CONCURRENCY,
	RATE,
	LATENCY,
	ERRORS,
	FIELDS
};

struct cells {
	char *text[MAX_CELLS];
	int count;
	char separator;
};

struct reader {
	struct curve *curve;
	const char *statistic;
	bool has_header;
	int column[FIELDS]; /* -1: none */
	int width;	    /* of the header */
	double latency_unit_ns;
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

static void split(struct cells *cells, char *line)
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
}

static bool has_any(const char *text, const char *const *words)
{
	while (*words && !strcasestr(text, *words))
		words++;
	return *words;
}

/* Whether @word is in @text with no letter or digit beside it. */
static bool has_word(const char *text, const char *word)
{
	for (const char *at = text; (at = strcasestr(at, word)); at++)
		if ((at == text || !isalnum((unsigned char)at[-1])) &&
		    !isalnum((unsigned char)at[strlen(word)]))
			return true;
	return false;
}

static enum field field_named(const char *name)
{
	if (has_any(name, STRINGS("rps", "qps", "tps", "/s", "per_s", "per s", "throughput")) ||
	    has_word(name, "rate"))
		return has_any(name, STRINGS("error", "fail", "byte", "kb", "mb")) ? FIELDS : RATE;
	if (has_any(name, STRINGS("concurren", "connections", "users", "clients", "threads")))
		return CONCURRENCY;
	if (has_any(name, STRINGS("errors", "fail")))
		return ERRORS;
	if (has_any(name, STRINGS("latenc", "response", "ms", "milli", "time", "mean", "avg")))
		return LATENCY;
	return FIELDS;
}

static double unit_ns_of(const char *name)
{
	if (has_word(name, "ns"))
		return 1;
	if (has_word(name, "us") || has_any(name, STRINGS("\xc2\xb5s", "\xce\xbcs", "micro")))
		return 1e3;
	if (has_word(name, "s") || has_word(name, "sec") || has_word(name, "seconds"))
		return 1e9;
	return 1e6;
}

/* Of several columns of latency: the statistic asked for, else one that names no other. */
static int latency_rank(const struct reader *reader, const char *name)
{
	if (has_word(name, reader->statistic) ||
	    (!strcmp(reader->statistic, "mean") && has_any(name, STRINGS("avg", "average"))))
		return 2;
	return !has_any(name,
			STRINGS("min", "max", "mean", "avg", "median", "p5", "p7", "p9", "%"));
}

/* A line that names fewer than two of the columns is a title. */
static int read_header(struct reader *reader, const struct cells *cells)
{
	int column[FIELDS + 1] = { -1, -1, -1, -1, -1 }, named = 0, spare = 0;

	for (int i = 0; i < cells->count; i++) {
		enum field field = field_named(cells->text[i]);

		named += field < ERRORS && column[field] < 0;
		if (column[field] < 0 ||
		    (field == LATENCY && latency_rank(reader, cells->text[i]) >
						 latency_rank(reader, cells->text[column[field]])))
			column[field] = i;
	}
	if (named < 2)
		return 0;
	for (enum field field = 0; field < ERRORS; field++) {
		while (spare == column[CONCURRENCY] || spare == column[RATE] ||
		       spare == column[LATENCY])
			spare++;
		if (column[field] >= 0)
			continue;
		if (cells->count != ERRORS)
			return 0;
		column[field] = spare;
	}
	memcpy(reader->column, column, sizeof(reader->column));
	reader->has_header = true;
	reader->width = cells->count;
	reader->latency_unit_ns = unit_ns_of(cells->text[column[LATENCY]]);
	if (!latency_rank(reader, cells->text[column[LATENCY]]))
		return fail(EXIT_USAGE,
			    "no column has the %s latency; choose one with --percentile",
			    reader->statistic);
	return 0;
}

static bool is_numeric(const char *text)
{
	return isdigit((unsigned char)text[strspn(text, "+-.")]);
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
	if (err)
		return fail(EXIT_USAGE, "'%.40s' is not a number of 0 or more", cell);
	if (comma && !point && *cell != '0' && strspn(comma + 1, "0123456789") == 3 &&
	    comma - cell <= 3)
		return fail(
			EXIT_USAGE,
			"the comma in '%.40s' may mark thousands or decimals; drop it, or use a point",
			cell);
	return 0;
}

static int read_step(struct reader *reader, const struct cells *cells)
{
	static const enum unit units[FIELDS] = { UNIT_COUNT, UNIT_PER_SECOND, UNIT_NS, UNIT_COUNT };
	static const int usual[FIELDS] = { 0, 1, 2, -1 };
	const int *column = reader->column;
	double value[FIELDS] = {};
	struct step step;

	/* Where spaces part the cells they also split names, so only the order can be trusted. */
	if (!reader->has_header || (cells->separator == ' ' && reader->width != cells->count)) {
		if (cells->count != ERRORS || column[CONCURRENCY] > column[RATE] ||
		    column[RATE] > column[LATENCY])
			return fail(
				EXIT_USAGE,
				"expected concurrency, requests/s and milliseconds, or a header that names each of the %d cells",
				cells->count);
		column = usual;
	} else if (cells->count > reader->width) {
		return fail(EXIT_USAGE,
			    "%d cells are under a header of %d; quote numbers with commas",
			    cells->count, reader->width);
	}
	for (enum field field = 0; field < FIELDS; field++) {
		const char *cell = column[field] >= 0 && column[field] < cells->count
					   ? cells->text[column[field]]
					   : "";
		int err = 0;

		if (*cell)
			err = read_number(cell, units[field],
					  field == LATENCY ? reader->latency_unit_ns : 1,
					  &value[field]);
		else if (field != ERRORS)
			err = fail(EXIT_USAGE, "cell %d is empty; fill it in", column[field] + 1);
		if (err)
			return err;
	}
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

static int read_line(struct reader *reader, char *line)
{
	int numbers = 0, words = 0;
	struct cells cells;

	line += strspn(line, " ");
	if (*line == '#')
		return 0;
	split(&cells, line);
	for (int i = 0; i < cells.count; i++) {
		numbers += is_numeric(cells.text[i]);
		words += *cells.text[i] && !is_numeric(cells.text[i]);
	}
	if (!numbers)
		return reader->curve->count ? 0 : read_header(reader, &cells);
	/* A title or a footnote may well have a number in it. */
	if (numbers <= words &&
	    !(reader->has_header && reader->column[CONCURRENCY] < cells.count &&
	      is_numeric(cells.text[reader->column[CONCURRENCY]])) &&
	    !(reader->curve->count && is_numeric(cells.text[0])))
		return reader->curve->count ? 0 : read_header(reader, &cells);
	if (numbers == 1 && !words && !reader->curve->count && !reader->has_header)
		return 0;
	return read_step(reader, &cells);
}

int sweep_file_parse(struct curve *curve, char *text, const char *statistic)
{
	struct reader reader = { .curve = curve, .statistic = statistic, .latency_unit_ns = 1e6 };

	if (!strncmp(text, BOM, strlen(BOM)))
		text += strlen(BOM);
	for (unsigned int number = 1; *text; number++) {
		char *line = text, *end = text + strcspn(text, "\r\n");
		int err;

		text = end + !!*end + !strncmp(end, "\r\n", 2);
		*end = '\0';
		err = read_line(&reader, line);
		if (err) {
			failure_add_context("line %u", number);
			return err;
		}
	}
	if (curve->count < 2)
		return fail(
			EXIT_USAGE,
			"a curve needs two or more rows of concurrency, requests/s and milliseconds");
	return 0;
}

int sweep_file_read(struct curve *curve, const char *path, const char *statistic)
{
	size_t length;
	char *text;
	int err = read_whole_file(path, MAX_FILE_BYTES, &text, &length);

	if (err)
		return err;
	if (strlen(text) != length)
		err = fail(EXIT_USAGE, "this is UTF-16 or not text; save it as UTF-8 CSV");
	else
		err = sweep_file_parse(curve, text, statistic);
	if (err)
		failure_add_context("%s", path);
	free(text);
	return err;
}
