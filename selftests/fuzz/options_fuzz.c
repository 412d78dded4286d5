// SPDX-License-Identifier: GPL-2.0
/*
 * Lines of NAME=VALUE, parsed as options of every command that has them. No command runs, but
 * the headers that "send" would build from its traffic options and flows are built.
 * covers: cli/options/common.c cli/options/types.c cli/traffic/[a-z]*.c cli/endpoint/addresses.c
 * covers: cli/dcb/pause_cycle.c cli/dcb/dcbx_options.c cli/dcb/classes.c cli/http/request.c
 * covers: cli/bench/check/vlan_plan.c cli/bench/multicast/options.c cli/fcoe/session.c
 * runs: 5000
 */
#include <string.h>

#include "bench/flows.h"
#include "fuzz.h"
#include "options/command.h"
#include "options/option.h"
#include "util/alloc.h"

static void parse_in_group(const struct option_group *group, const char *name, const char *value)
{
	for (const struct option_spec *spec = group->specs; spec->name; spec++) {
		struct options *options;

		if (strcmp(spec->name, name))
			continue;
		options = options_create(OPTION_GROUPS(group), NULL);
		fuzz_check_refusal(options_set(options, name, value));
		options_destroy(options);
	}
}

static void parse_everywhere(const char *name, const char *value)
{
	static const struct option_group *groups[1024];
	static size_t count;

	for (const struct command *const *command = count ? NULL : command_list();
	     command && *command; command++) {
		const struct option_group **own = command_option_groups(*command);

		for (size_t i = 0; own[i]; i++) {
			if (!memmem(groups, count * sizeof(*groups), &own[i], sizeof(*groups)))
				groups[count++] = own[i];
		}
		free(own);
	}
	for (size_t i = 0; i < count; i++)
		parse_in_group(groups[i], name, value);
}

static int build_flows(const struct invocation *call)
{
	struct source_needs needs = {};
	void *state;
	int err = flow_source.open(call, &needs, &state);

	if (!err)
		flow_source.close(state);
	return err;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct invocation call = { .command = command_find("send") };
	const struct option_group **groups = command_option_groups(call.command);
	struct options *options = options_create(groups, call.command->defaults);
	char *text = must_alloc(strndup((const char *)data, size)), *rest = text;
	int err = 0;

	while (rest) {
		char *value = strsep(&rest, "\n");
		const char *name = strsep(&value, "=");

		parse_everywhere(name, value);
		err = err ?: options_set(options, name, value);
		failure_clear();
	}
	if (!err) {
		call.options = options;
		call.result = result_create("send", call.command->layout, (char *[]){ NULL });
		fuzz_check_refusal(build_flows(&call));
		result_destroy(call.result);
	}
	options_destroy(options);
	free(groups);
	free(text);
	return 0;
}
