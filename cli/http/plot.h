/* SPDX-License-Identifier: GPL-2.0 */
/* A curve of a result, in characters. */
#ifndef HTTP_PLOT_H
#define HTTP_PLOT_H

#include <stdio.h>

#include "report/result.h"

struct plot {
	const char *title;
	const char *x_key, *y_key; /* of rows in rising order of x */
	enum unit unit;
	double x_mark, y_mark; /* dotted lines; NaN for none */
};

void plot_draw(const struct plot *plot, const struct result *result, FILE *stream);

#endif
