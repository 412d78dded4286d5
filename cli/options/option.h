/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Each option is declared once, in a group that has a struct for its values:
 *
 *	struct search_options {
 *		uint64_t duration_ns;
 *		OPTION_LIST(double) loss_percent;
 *	};
 *
 *	static const struct option_spec specs[] = {
 *		{ .name = "duration", .type = &option_duration, .initial = "10s", .min = 1,
 *		  OPTION_FIELD(struct search_options, duration_ns), .help = "Length of a trial" },
 *		{ .name = "loss", .type = &option_percent, .flags = OPTION_COMMAS,
 *		  OPTION_FIELD(struct search_options, loss_percent), .help = "Loss goals" },
 *		{}
 *	};
 *
 *	const struct option_group search_group =
 *		OPTION_GROUP("Search", struct search_options, specs);
 */
#ifndef OPTIONS_OPTION_H
#define OPTIONS_OPTION_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "util/macros.h"

struct option_spec;

/* Define another of these for a syntax of your own. */
struct option_type {
	size_t size;		 /* of one value */
	const char *placeholder; /* NULL: the option takes no argument */
	/*
	 * Fill in the zeroed @value or return fail(EXIT_USAGE, ...), to which the option's name is
	 * added. @text lives as long as the value does.
	 */
	int (*parse)(const struct option_spec *spec, const char *text, void *value);
	void (*release)(void *value); /* optional */
};

enum option_flags {
	/* With either of these the field is an OPTION_LIST of the type's values. */
	OPTION_COMMAS = BIT(0),	 /* --size 64,512 */
	OPTION_REPEATS = BIT(1), /* -o a -o b; otherwise the last use counts */
};

#define OPTION_LIST(type)     \
	struct {              \
		type *items;  \
		size_t count; \
	}

struct option_spec {
	const char *name;
	char letter;
	const struct option_type *type;
	unsigned int flags;
	size_t offset, size;	 /* from OPTION_FIELD() */
	const char *placeholder; /* in place of the type's */
	const char *help;
	const char *initial;	    /* the default, as a user would write it; else zeroes */
	const char *variable;	    /* of the environment, read when the option is not given */
	uint64_t min, max;	    /* in the value's unit; a max of 0 is the type's own */
	const char *const *choices; /* from STRINGS() */
};

#define OPTION_FIELD(type, member) \
	.offset = offsetof(type, member), .size = sizeof(((type *)0)->member)

struct option_group {
	const char *title; /* neighbours with one title share a heading in the help */
	size_t size;
	const struct option_spec *specs;
};

#define OPTION_GROUP(title_, type, specs_)                                 \
	{                                                                  \
		.title = (title_), .size = sizeof(type), .specs = (specs_) \
	}
#define OPTION_GROUPS(...) ((const struct option_group *const[]){ __VA_ARGS__, NULL })

enum rate_kind {
	RATE_UNSET,
	RATE_PERCENT, /* of the line rate: above 0, at most 100 */
	RATE_FPS,
	RATE_BPS, /* on the wire */
	RATE_MAX,
};

struct rate {
	enum rate_kind kind;
	double value;
};

extern const struct option_type option_flag;	 /* bool */
extern const struct option_type option_uint;	 /* unsigned int: 64, 10k, 0x8100 */
extern const struct option_type option_u64;	 /* uint64_t */
extern const struct option_type option_choice;	 /* an enum: the index in spec->choices */
extern const struct option_type option_string;	 /* const char *, not empty */
extern const struct option_type option_duration; /* uint64_t nanoseconds: 10s, 200us */
extern const struct option_type option_percent;	 /* double, 0 to 100: 0.1%, 0.1 */
extern const struct option_type option_speed;	 /* uint64_t bit/s, not 0: 100G, 2.5Gbps */
extern const struct option_type option_rate;	 /* struct rate: 50%, 2Mpps, 10Gbps, max */

/* The values of some groups, for one run of one command. */
struct options;

/* @groups ends with NULL. @defaults is NULL or has "name=text" in place of specs' defaults. */
struct options *options_create(const struct option_group *const *groups,
			       const char *const *defaults);
void options_destroy(struct options *options);

/* As "--name text" does. A flag takes NULL, "true" or "false". Fails with EXIT_USAGE. */
int options_set(struct options *options, const char *name, const char *text);

/* Set the options that were not given but have their variable in the environment. */
int options_read_environment(struct options *options);

/* The struct of @group, or NULL if the command does not take that group. */
const void *options_get(const struct options *options, const struct option_group *group);

/* The field of the option @name, for code that knows the name but not the group. Or NULL. */
const void *options_field(const struct options *options, const char *name);

/* False for a default, and for an option that the command does not take. */
bool options_given(const struct options *options, const char *name);

/* What the user would write to get the default of @spec, or NULL. */
const char *option_default(const struct option_spec *spec, const char *const *defaults);

/* For iteration: the option at @index over all groups, or NULL past the end. */
const struct option_spec *options_spec(const struct options *options, size_t index);

/* NULL, after a fail() that suggests another name, if there is no such option. */
const struct option_spec *options_find(const struct options *options, const char *name);

#endif
