/* SPDX-License-Identifier: GPL-2.0 */
/* The groups that commands share. A command gets them by its flags and does not list them. */
#ifndef OPTIONS_COMMON_H
#define OPTIONS_COMMON_H

#include "options/option.h"
#include "util/stuffing.h"

struct label {
	char *key;
	const char *value;
};

struct output_options {
	OPTION_LIST(const char *) files;
	OPTION_LIST(const char *) expectations;
	OPTION_LIST(struct label) labels;
	bool json;
};

enum engine_choice {
	ENGINE_AUTO,
	ENGINE_KMOD,
	ENGINE_XDP,
	ENGINE_PACKET,
};

struct cpu_list {
	unsigned int *items; /* in the order given, without repeats */
	size_t count;
};

struct port_options {
	OPTION_LIST(const char *) ports; /* from --ports or DCTEST_PORTS */
	OPTION_LIST(const char *) to;
	OPTION_LIST(uint64_t) speeds_bps; /* see port_options_speed() */
	enum stuffing stuffing;
	enum engine_choice engine;
	struct cpu_list cpus;
	bool force;
	const char *lab;
};

extern const struct option_group output_group;
extern const struct option_group port_group;

/* "auto", "kmod" and so on, by enum engine_choice. */
extern const char *const engine_names[];

/* True with no ports or with "--ports builtin". */
bool port_options_builtin(const struct port_options *options);

/*
 * The --speed of port @index of @port_count, which counts --ports and then --to, or 0 when none was
 * given, less what --stuffing takes. Fails with EXIT_USAGE unless there is one speed or one for each port.
 */
int port_options_speed(const struct port_options *options, size_t index, size_t port_count,
		       uint64_t *speed_bps);

/* Counting --ports and then --to. */
const char *port_options_name(const struct port_options *options, size_t index);

/* Refuse a port that is named twice, and "builtin" beside other ports. */
int port_options_check(const struct port_options *options);

#endif
