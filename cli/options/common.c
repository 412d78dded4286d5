// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>
#include <string.h>

#include "options/common.h"
#include "util/alloc.h"
#include "util/error.h"
#include "util/units.h"

#define BUILTIN_PORTS_NAME "builtin"
#define MAX_CPUS	   8192 /* the kernel's largest NR_CPUS */

const char *const engine_names[] = { [ENGINE_AUTO] = "auto",
				     [ENGINE_KMOD] = "kmod",
				     [ENGINE_XDP] = "xdp",
				     [ENGINE_PACKET] = "packet",
				     NULL };

static int parse_label(const struct option_spec *spec, const char *text, void *value)
{
	const char *equals = strchr(text, '=');
	struct label *label = value;

	if (!equals || equals == text)
		return fail(EXIT_USAGE, "'%s' is not KEY=VALUE, as in model=X100", text);
	label->key = must_alloc(strndup(text, equals - text));
	label->value = equals + 1;
	return 0;
}

static void release_label(void *value)
{
	free(((struct label *)value)->key);
}

static const struct option_type option_label = {
	.size = sizeof(struct label),
	.placeholder = "KEY=VALUE",
	.parse = parse_label,
	.release = release_label,
};

static int add_cpu(struct cpu_list *cpus, unsigned int cpu)
{
	for (size_t i = 0; i < cpus->count; i++)
		if (cpus->items[i] == cpu)
			return fail(EXIT_USAGE, "CPU %u is listed twice; list it once", cpu);
	cpus->items = xreallocarray(cpus->items, cpus->count + 1, sizeof(*cpus->items));
	cpus->items[cpus->count++] = cpu;
	return 0;
}

static int add_cpu_range(struct cpu_list *cpus, char *range, const char *whole_list)
{
	const char *from = strsep(&range, "-");
	uint64_t first, last;
	int err = 0;

	if (parse_whole(from, UNIT_NONE, &first) || parse_whole(range ?: from, UNIT_NONE, &last) ||
	    first > last || last >= MAX_CPUS)
		return fail(EXIT_USAGE, "'%s' is not a list of CPUs such as 2,4-7", whole_list);
	while (first <= last && !err)
		err = add_cpu(cpus, first++);
	return err;
}

static int parse_cpus(const struct option_spec *spec, const char *text, void *value)
{
	char *copy = xstrdup(text), *rest = copy;
	int err = 0;

	while (rest && !err)
		err = add_cpu_range(value, strsep(&rest, ","), text);
	free(copy);
	return err;
}

static void release_cpus(void *value)
{
	free(((struct cpu_list *)value)->items);
}

static const struct option_type option_cpus = {
	.size = sizeof(struct cpu_list),
	.placeholder = "LIST",
	.parse = parse_cpus,
	.release = release_cpus,
};

static const struct option_spec output_specs[] = {
	{
		.name = "json",
		.type = &option_flag,
		OPTION_FIELD(struct output_options, json),
		.help = "Print JSON in place of the table",
	},
	{
		.name = "output",
		.letter = 'o',
		.type = &option_string,
		.flags = OPTION_REPEATS,
		OPTION_FIELD(struct output_options, files),
		.placeholder = "FILE",
		.help = "Also write the result to a .json, .csv, .html or .xml (JUnit) file, or a plan's to .vnfbr.json (Gym)",
	},
	{
		.name = "expect",
		.type = &option_string,
		.flags = OPTION_REPEATS,
		OPTION_FIELD(struct output_options, expectations),
		.placeholder = "'KEY OP VALUE'",
		.help = "Exit 1 unless this holds on every row, or on the summary",
	},
	{
		.name = "label",
		.type = &option_label,
		.flags = OPTION_REPEATS,
		OPTION_FIELD(struct output_options, labels),
		.help = "Record this in the result, such as the device's model",
	},
	{}
};

const struct option_group output_group = OPTION_GROUP("Output", struct output_options,
						      output_specs);

static const struct option_spec port_specs[] = {
	{
		.name = "ports",
		.type = &option_string,
		.flags = OPTION_COMMAS,
		OPTION_FIELD(struct port_options, ports),
		.placeholder = "PORT",
		.variable = "DCTEST_PORTS",
		.help = "Test ports, each [HOST:][NETNS/]IFACE; 'builtin' is the built-in switch",
	},
	{
		.name = "to",
		.type = &option_string,
		.flags = OPTION_COMMAS,
		OPTION_FIELD(struct port_options, to),
		.placeholder = "PORT",
		.help = "The other side of a partial mesh",
	},
	{
		.name = "lab",
		.type = &option_string,
		OPTION_FIELD(struct port_options, lab),
		.placeholder = "LAB",
		.help = "A lab file to bring up for the test, or a running lab; vm0/eth0 is a port",
	},
	{
		.name = "speed",
		.type = &option_speed,
		.flags = OPTION_COMMAS,
		OPTION_FIELD(struct port_options, speeds_bps),
		.help = "Line rate, such as 100G: one for all ports or one for each",
	},
	{
		.name = "stuffing",
		.type = &option_choice,
		.choices = STRINGS("none", "bit", "byte", "byte-accm"),
		OPTION_FIELD(struct port_options, stuffing),
		.help = "Lower --speed by the stuffing of a POS link on the path (RFC 4814)",
	},
	{
		.name = "engine",
		.type = &option_choice,
		.choices = engine_names,
		OPTION_FIELD(struct port_options, engine),
		.initial = "auto",
		.help = "What sends and receives the frames",
	},
	{
		.name = "cpus",
		.type = &option_cpus,
		OPTION_FIELD(struct port_options, cpus),
		.help = "Cores for the engine, such as 2,4-7",
	},
	{
		.name = "force",
		.type = &option_flag,
		OPTION_FIELD(struct port_options, force),
		.help = "Send even on a port that carries the default route or this SSH connection",
	},
	{}
};

const struct option_group port_group = OPTION_GROUP("Ports", struct port_options, port_specs);

bool port_options_builtin(const struct port_options *options)
{
	return !options->ports.count || !strcmp(options->ports.items[0], BUILTIN_PORTS_NAME);
}

int port_options_speed(const struct port_options *options, size_t index, size_t port_count,
		       uint64_t *speed_bps)
{
	size_t count = options->speeds_bps.count;

	if (count > 1 && count != port_count)
		return fail(EXIT_USAGE,
			    "--speed has %zu values for %zu ports; give one, or one for each port",
			    count, port_count);
	*speed_bps = count ? options->speeds_bps.items[count > 1 ? index : 0] : 0;
	if (options->stuffing)
		*speed_bps =
			(uint64_t)((double)*speed_bps / (1 + stuffing_overhead(options->stuffing)));
	return 0;
}

const char *port_options_name(const struct port_options *options, size_t index)
{
	if (index < options->ports.count)
		return options->ports.items[index];
	return options->to.items[index - options->ports.count];
}

int port_options_check(const struct port_options *options)
{
	size_t count = options->ports.count + options->to.count;

	if (options->stuffing && !options->speeds_bps.count)
		return fail(EXIT_USAGE, "--stuffing needs the link's payload rate; give --speed");
	if (options->to.count && !options->ports.count)
		return fail(EXIT_USAGE, "--to names only one side; name the other with --ports");

	for (size_t i = 0; i < count; i++) {
		const char *name = port_options_name(options, i);

		if (count > 1 && !strcmp(name, BUILTIN_PORTS_NAME))
			return fail(EXIT_USAGE,
				    "'%s' is a whole switch; name it without other ports", name);
		for (size_t earlier = 0; earlier < i; earlier++)
			if (!strcmp(name, port_options_name(options, earlier)))
				return fail(EXIT_USAGE, "port '%s' is named twice; name it once",
					    name);
	}
	return 0;
}
