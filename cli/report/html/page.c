// SPDX-License-Identifier: GPL-2.0
/* A result as one HTML page, which loads nothing and runs nothing. */
#include <stdlib.h>
#include <time.h>

#include "report/html/figure.h"
#include "report/html/style.h"
#include "report/html/tables.h"
#include "report/markup.h"

#define LISTED_CHECKS_MAX 200

/* The keys of a port that are worth a column. Faults get one only if some port had any. */
static const struct column port_columns[] = {
	COLUMN("name", "Port", UNIT_TEXT, COLUMN_SHOW),
	COLUMN("speed_bps", "Speed", UNIT_BPS, COLUMN_SHOW_IF_SET),
	COLUMN("driver", "Driver", UNIT_TEXT, COLUMN_SHOW_IF_SET),
	COLUMN("engine", "Engine", UNIT_TEXT, COLUMN_SHOW_IF_SET),
	COLUMN("timestamping", "Timestamps", UNIT_TEXT, COLUMN_SHOW_IF_SET),
	COLUMN("mtu", "MTU", UNIT_COUNT, COLUMN_SHOW_IF_SET),
	COLUMN("mac", "MAC address", UNIT_TEXT, COLUMN_SHOW_IF_SET),
	COLUMN("fcs_errors", "FCS errors", UNIT_COUNT, COLUMN_SHOW_IF_SET),
	COLUMN("link_flaps", "Link flaps", UNIT_COUNT, COLUMN_SHOW_IF_SET),
	COLUMN("rx_overruns", "Overruns", UNIT_COUNT, COLUMN_SHOW_IF_NONZERO),
	COLUMN("rx_pause_frames", "Pauses in", UNIT_COUNT, COLUMN_SHOW_IF_NONZERO),
	COLUMN("tx_pause_frames", "Pauses out", UNIT_COUNT, COLUMN_SHOW_IF_NONZERO),
	{}
};

static const struct column environment_columns[] = {
	COLUMN("host", "Tester", UNIT_TEXT, COLUMN_SHOW_IF_SET),
	COLUMN("cpu", "Processor", UNIT_TEXT, COLUMN_SHOW_IF_SET),
	COLUMN("cpu_count", "CPUs", UNIT_COUNT, COLUMN_SHOW_IF_SET),
	COLUMN("architecture", "Architecture", UNIT_TEXT, COLUMN_SHOW_IF_SET),
	COLUMN("kernel", "Kernel", UNIT_TEXT, COLUMN_SHOW_IF_SET),
	COLUMN("dctest", "dctest", UNIT_TEXT, COLUMN_SHOW_IF_SET),
	{}
};

static void write_fact(FILE *stream, const char *name, const char *value)
{
	if (value)
		markup(stream, "<div><dt>%s</dt><dd>%s</dd></div>\n", name, value);
}

static void write_facts(const struct row *row, const struct column_list *columns, FILE *stream)
{
	for (size_t i = 0; i < columns->count; i++) {
		char *text;

		if (!row_shows(row, columns->items[i]))
			continue;
		text = cell_text(row, columns->items[i]);
		write_fact(stream, columns->items[i]->heading, text);
		free(text);
	}
}

static void write_head(const struct result *result, FILE *stream)
{
	markup(stream,
	       "<!DOCTYPE html>\n<html lang=\"en\">\n<head>\n<meta charset=\"utf-8\"/>\n"
	       "<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; style-src 'unsafe-inline'\"/>\n"
	       "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\"/>\n"
	       "<title>dctest %s, %s</title>\n<style>\n",
	       result_text(result, "test"), result_text(result, "started"));
	fputs(page_style, stream);
	markup(stream, "</style>\n</head>\n<body>\n");
}

static void write_start(const struct result *result, FILE *stream)
{
	const char *started = result_text(result, "started");
	char text[sizeof("2000-01-01 00:00:00 UTC")];
	struct tm utc = {};

	if (started && strptime(started, "%Y-%m-%dT%H:%M:%SZ", &utc) &&
	    strftime(text, sizeof(text), "%Y-%m-%d %H:%M:%S UTC", &utc))
		started = text;
	write_fact(stream, "Started", started);
}

static const char *plan_text(const struct result *result, const char *key)
{
	return json_object_get_string(json_object_object_get(result_member(result, "plan"), key));
}

static void write_header(const struct result *result, FILE *stream)
{
	struct json_object *environment = result_member(result, "environment");
	const char *verdict = result_text(result, "verdict");
	char *heading = result_heading(result);

	markup(stream, "<header>\n<p class=\"kicker\">dctest report</p>\n");
	if (verdict)
		markup(stream, "<p class=\"verdict %s\">%s</p>\n", verdict, verdict);
	markup(stream, "<h1>%s</h1>\n\n<dl>\n",
	       result->layout->title ?: result_text(result, "test"));
	json_object_object_foreach(json_object_object_get(environment, "labels"), key, value)
		write_fact(stream, key, json_object_get_string(value));
	write_fact(stream, "Plan", plan_text(result, "name"));
	write_fact(stream, "Description", plan_text(result, "description"));
	write_start(result, stream);
	if (json_object_array_length(result_member(result, "ports")))
		write_fact(stream, "Test", heading);
	markup(stream, "</dl>\n</header>\n");
	free(heading);
}

static void write_cautions(const struct result *result, FILE *stream)
{
	if (result_member(result, "builtin"))
		markup(stream,
		       "<p class=\"caution\">No outside device was measured. This ran on dctest's own %s.</p>\n",
		       result_text(result, "builtin"));
	if (result_member(result, "incomplete"))
		markup(stream, "<p class=\"caution\">The test did not finish: %s.</p>\n",
		       result_text(result, "incomplete"));
}

/* The worst come first, so that a long list cannot hide them. */
static void write_checks(const struct result *result, FILE *stream)
{
	struct json_object *checks = result_member(result, "checks");
	size_t count = json_object_array_length(checks), listed = 0;

	if (!count)
		return;
	markup(stream, "<section>\n<h2>Checks</h2>\n<table class=\"checks\">\n");
	for (int verdict = VERDICT_FAILED; verdict >= VERDICT_PASSED; verdict--) {
		for (size_t i = 0; i < count && listed < LISTED_CHECKS_MAX; i++) {
			const struct row *check = row_in_array(checks, i);

			if (verdict_find(row_get_text(check, "verdict")) != verdict)
				continue;
			markup(stream, "<tr><td class=\"%s\">%s</td><td class=\"long\">",
			       verdict_names[verdict], verdict_names[verdict]);
			if (row_value(check, "expect"))
				markup(stream, "<code>%s</code> ", row_get_text(check, "expect"));
			markup(stream, "%s</td></tr>\n", row_get_text(check, "reason"));
			listed++;
		}
	}
	markup(stream, "</table>\n");
	if (listed < count)
		markup(stream, "<p class=\"note\">%zu more are in the JSON result.</p>\n",
		       count - listed);
	markup(stream, "</section>\n");
}

static void write_summary(const struct result *result, FILE *stream)
{
	const struct column_list *columns = &result->summary->columns;
	bool any = false;

	for (size_t i = 0; i < columns->count; i++)
		any |= row_shows(result->summary, columns->items[i]);
	if (any) {
		markup(stream, "<section>\n<h2>Summary</h2>\n<dl>\n");
		write_facts(result->summary, columns, stream);
		markup(stream, "</dl>\n</section>\n");
	}
}

/* Those that the terminal shows too go before the results, and the others after them. */
static void write_summary_tables(const struct result *result, bool prominent, FILE *stream)
{
	const struct column_list *columns = &result->summary->columns;

	for (size_t i = 0; i < columns->count; i++) {
		const struct column *column = columns->items[i];
		struct block block = block_of_sub_rows(result, result->summary, column->key);
		struct column_list shown = {};
		char *heading;

		if (block.end && column_has_table(column) == prominent)
			block_choose_columns(&block, &shown);
		if (!shown.count)
			continue;
		heading = key_heading(column->key);
		markup(stream, "<section>\n<h2>%s</h2>\n", column->heading ?: heading);
		write_block(&block, stream);
		markup(stream, "</section>\n");
		free(heading);
		free(shown.items);
	}
}

static void write_results(const struct result *result, FILE *stream)
{
	struct block block = { .result = result };

	if (!result_row_count(result))
		markup(stream, "<section>\n<h2>Results</h2>\n<p>There are none.</p>\n</section>\n");
	while (block_next(&block)) {
		const char *title = block.layout == result->layout ? "Results" : block.layout->title ?: block.layout->test;

		markup(stream, "<section>\n<h2>%s</h2>\n", title);
		draw_charts(&block, stream);
		write_block(&block, stream);
		write_sub_rows(&block, stream);
		markup(stream, "</section>\n");
	}
}

static void write_departures(const struct result *result, FILE *stream)
{
	struct json_object *departures = result_member(result, "departures");

	if (!json_object_array_length(departures))
		return;
	markup(stream, "<section>\n<h2>Departures from the standard procedure</h2>\n<ul>\n");
	for (size_t i = 0; i < json_object_array_length(departures); i++)
		markup(stream, "<li>%s</li>\n",
		       json_object_get_string(json_object_array_get_idx(departures, i)));
	markup(stream, "</ul>\n</section>\n");
}

static void write_setup(const struct result *result, FILE *stream)
{
	const struct row environment = { .object = result_member(result, "environment") };
	struct block ports = block_of_rows(result, result_member(result, "ports"));
	char *command = result_command_line(result);
	struct column_list columns = {};

	markup(stream, "<section>\n<h2>Set-up</h2>\n<pre>%s</pre>\n<dl>\n", command);
	column_list_add(&columns, environment_columns);
	write_facts(&environment, &columns, stream);
	markup(stream, "</dl>\n");
	if (ports.end)
		write_columns(&ports, port_columns, stream);
	markup(stream, "</section>\n");
	free(columns.items);
	free(command);
}

void result_write_html(const struct result *result, FILE *stream)
{
	write_head(result, stream);
	write_header(result, stream);
	write_cautions(result, stream);
	write_checks(result, stream);
	write_summary(result, stream);
	write_summary_tables(result, true, stream);
	write_results(result, stream);
	write_summary_tables(result, false, stream);
	write_departures(result, stream);
	write_setup(result, stream);
	markup(stream, "</body>\n</html>\n");
}
