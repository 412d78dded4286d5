// SPDX-License-Identifier: GPL-2.0
#include <math.h>
#include <string.h>

#include "http/plot.h"
#include "report/document.h"

#define WIDTH  61
#define HEIGHT 11
#define MARGIN 9

struct canvas {
	char cells[HEIGHT][WIDTH];
	double x_max, y_max;
};

static void put(struct canvas *canvas, double x, double y, char mark)
{
	double column = round(x / canvas->x_max * (WIDTH - 1));
	double line = round(y / canvas->y_max * (HEIGHT - 1));

	/* NaN fails these too. */
	if (column >= 0 && column < WIDTH && line >= 0 && line < HEIGHT)
		canvas->cells[(int)line][(int)column] = mark;
}

static double value_at(const struct result *result, size_t index, const char *key)
{
	return row_get_number(result_row(result, index), key);
}

static void trace(struct canvas *canvas, const struct plot *plot, const struct result *result)
{
	size_t count = result_row_count(result);

	for (int i = 0; i < WIDTH; i++) {
		put(canvas, canvas->x_max * i / (WIDTH - 1), plot->y_mark, '-');
		put(canvas, plot->x_mark, canvas->y_max * i / (WIDTH - 1), ':');
	}
	for (size_t i = 1; i < count; i++) {
		double x = value_at(result, i - 1, plot->x_key),
		       y = value_at(result, i - 1, plot->y_key);
		double dx = value_at(result, i, plot->x_key) - x;
		double dy = value_at(result, i, plot->y_key) - y;

		for (int part = 0; part < WIDTH; part++)
			put(canvas, x + dx * part / WIDTH, y + dy * part / WIDTH, '.');
	}
	for (size_t i = 0; i < count; i++)
		put(canvas, value_at(result, i, plot->x_key), value_at(result, i, plot->y_key),
		    'o');
}

void plot_draw(const struct plot *plot, const struct result *result, FILE *stream)
{
	struct canvas canvas = {};

	for (size_t i = 0; i < result_row_count(result); i++) {
		canvas.x_max = fmax(canvas.x_max, value_at(result, i, plot->x_key));
		canvas.y_max = fmax(canvas.y_max, value_at(result, i, plot->y_key));
	}
	if (result_row_count(result) < 2 || !canvas.y_max)
		return;
	memset(canvas.cells, ' ', sizeof(canvas.cells));
	trace(&canvas, plot, result);

	fprintf(stream, "\n%s\n", plot->title);
	for (int line = HEIGHT - 1; line >= 0; line--) {
		struct quantity_text label = human(canvas.y_max * line / (HEIGHT - 1), plot->unit);
		int length = WIDTH;

		while (length && canvas.cells[line][length - 1] == ' ')
			length--;
		fprintf(stream, "%*s |%.*s\n", MARGIN, line % (HEIGHT / 2) ? "" : label.text,
			length, canvas.cells[line]);
	}
	fprintf(stream, "%*s +", MARGIN, "");
	for (int i = 0; i < WIDTH; i++)
		fputc('-', stream);
	fprintf(stream, "\n%*s  0%*s%*.0f\n", MARGIN, "", WIDTH / 2 + 5, plot->x_key, WIDTH / 2 - 5,
		canvas.x_max);
}
