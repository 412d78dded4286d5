// SPDX-License-Identifier: GPL-2.0
/* A heat map of a mesh: a line for each sending port, and a column for each receiving one. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "report/html/figure.h"
#include "report/identity.h"
#include "report/markup.h"
#include "util/alloc.h"

#define PATHS_MIN    3
#define SHADES	     8
#define CELL_MAX     64.0
#define WRITTEN_CELL 52.0 /* from this size a cell holds its value */
#define TITLED_PATHS 4096
#define LINE_HEIGHT  13.0
#define MARGIN	     28.0
#define NAMES_WIDTH  130.0
#define SCALE_STEP   28.0
#define SCALE_HEIGHT 44.0

struct matrix {
	const struct chart *chart;
	const struct row *row, *trial; /* the trial has the paths, and may be the row */
	struct block paths;
	double low, high;

	struct json_object *places; /* of each port's name */
	char **names;
	size_t port_count;
	double left, top, cell;
	FILE *stream;
};

static double value_of(const struct matrix *matrix, size_t path)
{
	double value = row_get_number(block_row(&matrix->paths, path), matrix->chart->y[0]);

	return can_plot(value) ? value : NAN;
}

static void consider(struct matrix *best, const struct block *block, const struct row *row,
		     const struct row *trial)
{
	const struct chart *chart = best->chart;
	struct matrix matrix = { chart, row, trial, .low = NAN, .high = NAN };

	matrix.paths = block_of_sub_rows(block->result, trial, chart->sub_rows);
	if (matrix.paths.end < PATHS_MIN ||
	    (chart->only && !json_object_get_boolean(row_value(trial, chart->only))))
		return;
	for (size_t i = 0; i < matrix.paths.end; i++) {
		matrix.low = fmin(matrix.low, value_of(&matrix, i));
		matrix.high = fmax(matrix.high, value_of(&matrix, i));
	}
	if (isnan(matrix.high))
		return;
	if (!best->row || matrix.high > best->high ||
	    (matrix.high == best->high && matrix.paths.end > best->paths.end))
		*best = matrix;
}

static double place_of(struct matrix *matrix, size_t path, const char *key)
{
	const char *name = row_get_text(block_row(&matrix->paths, path), key) ?: "";
	struct json_object *place;

	if (!json_object_object_get_ex(matrix->places, name, &place)) {
		place = must_alloc(json_object_new_uint64(matrix->port_count));
		object_put(matrix->places, name, place);
		matrix->names[matrix->port_count++] = (char *)name;
	}
	return json_object_get_double(place);
}

/* Senders in their own order, and then the ports that only receive. */
static void list_ports(struct matrix *matrix)
{
	matrix->places = must_alloc(json_object_new_object());
	matrix->names = xcalloc(2 * matrix->paths.end, sizeof(char *));
	for (size_t i = 0; i < matrix->paths.end; i++)
		place_of(matrix, i, "tx_port");
	for (size_t i = 0; i < matrix->paths.end; i++)
		place_of(matrix, i, "rx_port");
}

/* Shades count from zero, so that a trifle looks like one; and only zero gets the first. */
static int shade_of(const struct matrix *matrix, double value)
{
	double floor_value = fmin(matrix->low, 0);

	if (value <= floor_value)
		return 0;
	return (int)fmax(ceil(SHADES * (value - floor_value) / (matrix->high - floor_value)), 1);
}

static void draw_cell(struct matrix *matrix, size_t path, enum unit unit)
{
	const struct row *row = block_row(&matrix->paths, path);
	double x = matrix->left + matrix->cell * place_of(matrix, path, "rx_port");
	double y = matrix->top + matrix->cell * place_of(matrix, path, "tx_port");
	double value = value_of(matrix, path), side = fmax(matrix->cell * 0.96, 0.1);
	FILE *stream = matrix->stream;
	int shade;

	if (isnan(value))
		return;
	shade = shade_of(matrix, value);
	markup(stream, "<rect class=\"h%d\" x=\"%f\" y=\"%f\" width=\"%f\" height=\"%f\">", shade,
	       x, y, side, side);
	if (matrix->paths.end <= TITLED_PATHS)
		markup(stream, "<title>%s to %s: %s</title>", row_get_text(row, "tx_port"),
		       row_get_text(row, "rx_port"), human(value, unit).text);
	markup(stream, "</rect>\n");
	if (matrix->cell >= WRITTEN_CELL)
		markup(stream, "<text class=\"middle cell %s\" x=\"%f\" y=\"%f\">%s</text>\n",
		       2 * shade > SHADES ? "pale" : "value", x + side / 2, y + side / 2,
		       human(value, unit).text);
}

static void draw_names(const struct matrix *matrix)
{
	size_t step = (size_t)ceil(LINE_HEIGHT / matrix->cell);
	double width = matrix->left - MARGIN, side = matrix->cell * (double)matrix->port_count;
	FILE *stream = matrix->stream;

	for (size_t i = 0; i < matrix->port_count; i += step) {
		double along = matrix->cell * ((double)i + 0.5);

		draw_label(stream, matrix->left, matrix->top + along, width, matrix->names[i]);
		markup(stream, "<g transform=\"translate(%f %f) rotate(90)\">",
		       matrix->left + along, matrix->top);
		draw_label(stream, 0, 0, width, matrix->names[i]);
		markup(stream, "</g>");
	}
	markup(stream, "<text class=\"middle title\" x=\"%f\" y=\"8\">Receiving port</text>\n",
	       matrix->left + side / 2);
	markup(stream,
	       "<text class=\"middle title\" transform=\"translate(8 %f) rotate(-90)\">Sending port</text>\n",
	       matrix->top + side / 2);
}

static void draw_scale(const struct matrix *matrix, double y, enum unit unit)
{
	int last = matrix->high > fmin(matrix->low, 0) ? SHADES : 0;
	FILE *stream = matrix->stream;

	for (int shade = 0; shade <= last; shade++)
		markup(stream, "<rect class=\"h%d\" x=\"%f\" y=\"%f\" width=\"%f\" height=\"10\"/>",
		       shade, matrix->left + shade * SCALE_STEP, y, SCALE_STEP - 1);
	markup(stream, "<text x=\"%f\" y=\"%f\">%s</text>", matrix->left, y + 22,
	       human(fmin(matrix->low, 0), unit).text);
	if (last)
		markup(stream, "<text class=\"end\" x=\"%f\" y=\"%f\">%s</text>\n",
		       matrix->left + (SHADES + 1) * SCALE_STEP, y + 22,
		       human(matrix->high, unit).text);
}

static struct figure describe(const struct matrix *matrix, const struct block *block,
			      enum unit unit)
{
	double offered = row_get_number(matrix->trial, "offered_fps");
	struct column_list telling = {};
	struct figure figure;
	char *label;

	identity_list_telling(block, matrix->row, &telling);
	label = identity_label(matrix->row, &telling);
	figure = figure_create(matrix->chart, xasprintf("%s, %s", matrix->chart->title, label));
	if (matrix->low == matrix->high)
		figure_note(&figure, "%s on all %zu paths.", human(matrix->low, unit).text,
			    matrix->paths.end);
	else
		figure_note(&figure, "From %s to %s on %zu paths.", human(matrix->low, unit).text,
			    human(matrix->high, unit).text, matrix->paths.end);
	if (!isnan(offered))
		figure_note(&figure, "%s frames/s were offered in all.",
			    human(offered, UNIT_FPS).text);
	if (block->end - block->first > 1 || matrix->trial != matrix->row)
		figure_note(&figure, "No %strial had a worse path.",
			    matrix->chart->only ? "other such " : "other ");
	if (!strcmp(row_get_text(matrix->trial, "limited_by") ?: "", "tester"))
		figure_note(&figure, "The tester did not reach the intended load.");
	free(label);
	free(telling.items);
	return figure;
}

static void draw(struct matrix *matrix, const struct block *block)
{
	const struct row *first = block_row(&matrix->paths, 0);
	enum unit unit = column_list_get(&first->columns, matrix->chart->y[0])->unit;
	struct figure figure = describe(matrix, block, unit);
	double bottom;

	list_ports(matrix);
	matrix->left = MARGIN + fmin(labels_width(matrix->names, matrix->port_count), NAMES_WIDTH);
	matrix->top = matrix->left;
	matrix->cell = fmin((FIGURE_WIDTH - MARGIN - matrix->left) / (double)matrix->port_count,
			    CELL_MAX);
	bottom = matrix->top + matrix->cell * (double)matrix->port_count;

	figure_begin(&figure, bottom + SCALE_HEIGHT, matrix->stream);
	markup(matrix->stream, "<g class=\"heat %s\">\n", unit == UNIT_NS ? "cool" : "warm");
	draw_names(matrix);
	for (size_t i = 0; i < matrix->paths.end; i++)
		draw_cell(matrix, i, unit);
	draw_scale(matrix, bottom + 10, unit);
	markup(matrix->stream, "</g>");
	figure_end(&figure, matrix->stream);

	figure_release(&figure);
	json_object_put(matrix->places);
	free(matrix->names);
}

void draw_matrix(const struct chart *chart, const struct block *block, FILE *stream)
{
	struct matrix best = { .chart = chart };

	for (size_t i = block->first; i < block->end; i++) {
		const struct row *row = block_row(block, i);

		if (!chart->within)
			consider(&best, block, row, row);
		for (size_t at = 0; chart->within && at < sub_row_count(row, chart->within); at++)
			consider(&best, block, row, sub_row_at(row, chart->within, at));
	}
	best.stream = stream;
	if (best.row)
		draw(&best, block);
}
