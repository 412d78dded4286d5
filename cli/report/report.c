// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "plan/gym.h"
#include "report/expect.h"
#include "report/report.h"
#include "report/view.h"
#include "util/alloc.h"
#include "util/atomic_file.h"
#include "util/error.h"
#include "util/text.h"

/* The first whose ending fits is taken, so a longer ending goes before ".json". */
static const struct format {
	const char *ending;
	void (*write)(const struct result *result, FILE *stream);
	const char *gate; /* its name, if a CI server takes it for a verdict */
	const char *test; /* the only one that it can hold */
} formats[] = {
	{ .ending = ".vnfbr.json", .write = gym_write_result, .test = "run" },
	{ .ending = ".json", .write = result_write_json },
	{ .ending = ".csv", .write = result_write_csv },
	{ .ending = ".html", .write = result_write_html },
	{ .ending = ".xml", .write = result_write_junit, .gate = "JUnit output" },
};

static const enum exit_status verdict_statuses[] = {
	[VERDICT_PASSED] = EXIT_OK,
	[VERDICT_INCONCLUSIVE] = EXIT_UNMEASURED,
	[VERDICT_FAILED] = EXIT_FAILED,
};

struct output {
	const struct format *format;
	struct atomic_file file;
};

struct report {
	struct result *result;
	const struct output_options *options;
	struct expectation **expectations;
	struct output *outputs;
};

/* A gate whose DCTEST_PORTS went missing must not pass on the built-in switch. */
static int check_ports_named(const struct result *result, const char *gate)
{
	if (result_ports_named(result))
		return 0;
	return fail(EXIT_USAGE,
		    "%s needs named ports; run the test with --ports, or --ports builtin", gate);
}

static int open_output(struct output *output, const struct result *result, const char *path)
{
	char *known = NULL;
	int err;

	for (size_t i = 0; i < ARRAY_SIZE(formats); i++) {
		if (text_ends_with(path, formats[i].ending)) {
			output->format = &formats[i];
			if (formats[i].test && strcmp(formats[i].test, result_text(result, "test")))
				return fail(EXIT_USAGE, "only a result of '%s' can be saved as %s",
					    formats[i].test, formats[i].ending);
			err = formats[i].gate ? check_ports_named(result, formats[i].gate) : 0;
			return err ?: atomic_file_open(&output->file, path);
		}
	}

	for (size_t i = 0; i < ARRAY_SIZE(formats); i++)
		text_append(&known, i + 1 < ARRAY_SIZE(formats) ? ", " : " or ", "%s",
			    formats[i].ending);
	err = fail(EXIT_USAGE, "cannot tell the format of '%s'; end its name with %s", path, known);
	free(known);
	return err;
}

static void report_free(struct report *report)
{
	for (size_t i = 0; report->expectations[i]; i++)
		expectation_destroy(report->expectations[i]);
	for (size_t i = 0; i < report->options->files.count; i++)
		atomic_file_discard(&report->outputs[i].file);
	free(report->expectations);
	free(report->outputs);
	free(report);
}

static int prepare(struct report *report)
{
	const struct output_options *options = report->options;
	int err = 0;

	for (size_t i = 0; i < options->labels.count; i++)
		result_add_label(report->result, options->labels.items[i].key,
				 options->labels.items[i].value);

	if (options->expectations.count)
		err = check_ports_named(report->result, "--expect");
	for (size_t i = 0; i < options->expectations.count && !err; i++) {
		const char *text = options->expectations.items[i];

		err = expectation_create(&report->expectations[i], report->result, text);
		if (err)
			failure_add_context("--expect '%s'", text);
	}
	for (size_t i = 0; i < options->files.count && !err; i++)
		err = open_output(&report->outputs[i], report->result, options->files.items[i]);
	return err;
}

int report_open(struct report **report, struct result *result, const struct output_options *options)
{
	struct report *opened = xcalloc(1, sizeof(*opened));
	int err;

	opened->result = result;
	opened->options = options;
	opened->expectations = xcalloc(options->expectations.count + 1,
				       sizeof(struct expectation *));
	opened->outputs = xcalloc(options->files.count, sizeof(*opened->outputs));
	err = prepare(opened);
	if (err) {
		report_free(opened);
		return err;
	}
	*report = opened;
	return 0;
}

static void save(struct report *report)
{
	/* The remains of a test that broke down are no reason to lose an earlier result. */
	bool may_replace = !failure_status() || failure_status() == EXIT_INTERRUPTED;

	for (size_t i = 0; i < report->options->files.count; i++) {
		struct output *output = &report->outputs[i];

		if (!may_replace && !access(output->file.path, F_OK)) {
			note("'%s' is left as it was", report->options->files.items[i]);
			continue;
		}
		output->format->write(report->result, output->file.stream);
		/* A format that cannot hold the result writes nothing. */
		if (ftello(output->file.stream))
			atomic_file_commit(&output->file);
	}
}

/* A log must explain the exit status even when the JSON goes to a program. */
static void note_unmet_checks(const struct result *result)
{
	struct json_object *checks = result_member(result, "checks");

	for (size_t i = 0; i < json_object_array_length(checks); i++) {
		const struct row *check = row_in_array(checks, i);
		char *text = check_describe(check);

		if (strcmp(row_get_text(check, "verdict"), "passed"))
			note("%s", text);
		free(text);
	}
}

static void print(const struct report *report)
{
	if (report->options->json) {
		result_write_json(report->result, stdout);
		note_unmet_checks(report->result);
	} else {
		result_write_table(report->result, stdout);
	}
}

int report_close(struct report *report)
{
	struct result *result = report->result;
	bool finished = !failure_status();

	if (!finished)
		result_set_incomplete(result, failure_message());
	for (size_t i = 0; !result_member(result, "incomplete") && report->expectations[i]; i++)
		expectation_judge(report->expectations[i], result);

	if (finished || result_row_count(result)) {
		save(report);
		print(report);
	}
	report_free(report);
	return verdict_statuses[result_verdict(result)];
}
