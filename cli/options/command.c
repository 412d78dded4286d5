// SPDX-License-Identifier: GPL-2.0
/* The commands that were linked in. */
#include <stdlib.h>
#include <string.h>

#include "agent/agents.h"
#include "options/command.h"
#include "options/common.h"
#include "util/alloc.h"

static int compare_commands(const void *left, const void *right)
{
	const struct command *a = *(const struct command *const *)left;
	const struct command *b = *(const struct command *const *)right;

	return (int)a->group - (int)b->group ?: strcmp(a->name, b->name);
}

const struct command *const *command_list(void)
{
	static const struct command **sorted;
	size_t count = 0;

	if (sorted)
		return sorted;

	while (__start_dctest_commands + count < __stop_dctest_commands)
		count++;
	sorted = xcalloc(count + 1, sizeof(struct command *));
	for (size_t i = 0; i < count; i++)
		sorted[i] = __start_dctest_commands[i];
	qsort(sorted, count, sizeof(struct command *), compare_commands);
	return sorted;
}

const struct command *command_find(const char *name)
{
	const struct command *const *command = command_list();

	while (*command && strcmp((*command)->name, name))
		command++;
	return *command;
}

const char *command_second_word(const struct command *command, const char *first)
{
	size_t length = strlen(first);

	if (strncmp(command->name, first, length) || command->name[length] != ' ')
		return NULL;
	return command->name + length + 1;
}

const struct option_group **command_option_groups(const struct command *command)
{
	const struct option_group **groups;
	size_t own = 0, count = 0;

	while (command->options && command->options[own])
		own++;
	groups = xcalloc(own + 4, sizeof(struct option_group *));

	if (command->flags & COMMAND_USES_PORTS)
		groups[count++] = &port_group;
	for (size_t i = 0; i < own; i++)
		groups[count++] = command->options[i];
	if (command->flags & COMMAND_USES_PORTS)
		groups[count++] = &agent_group;
	if (command->layout)
		groups[count++] = &output_group;
	return groups;
}
