/* SPDX-License-Identifier: GPL-2.0 */
/* A probe, a monitor or a hook: something to run, and how to read what it prints. */
#ifndef PLAN_STEP_H
#define PLAN_STEP_H

#include "lab/lab.h"
#include "plan/child.h"
#include "plan/fields.h"

#define STEP_REPEATS_MAX 10000
#define STEP_METRICS_MAX 1000
#define STEP_KEYS	 "run", "node", "host", "schedule", "metrics", "by"

/* For whatever has no length of its own, so that a hang does not hold a plan for ever. */
#define STEP_TIMEOUT_NS (3600 * NSEC_PER_SEC)

enum step_role {
	STEP_PROBE,
	STEP_MONITOR,
	STEP_HOOK,
};

struct schedule {
	const struct step *with;
	bool timed;	 /* it does not wait for the probes before it */
	bool background; /* only a load: not waited for, and not read */
	uint64_t at_ns, every_ns, rest_ns, until_ns, timeout_ns;
	uint64_t repeat;
};

struct step {
	char *name;
	enum step_role role;
	const char *run; /* as the plan has it */
	const struct tool *tool;
	struct node *source;
	struct schedule schedule;

	struct name_list argv; /* ends with a NULL that is not counted */
	struct launch launch;
	struct name_list server_argv; /* of a far end that is started first, if there is one */
	struct launch server;

	uint64_t expected_ns; /* of one run, so far as is known */
	bool open_ended;      /* it may take much longer */
	bool on_builtin;      /* for want of named ports */
	double intended_bps;

	struct column_list offered;	       /* what it can give; empty if only running tells */
	DECLARE_LIST(struct column *) metrics; /* what is kept */
	bool keeps_all;
	bool only_summary;   /* a search chose its rows, so they differ from trial to trial */
	struct name_list by; /* keys that may tell its rows apart */
	bool by_stated;
};

/* What a step is built in. */
struct venue {
	const struct lab *lab; /* may be NULL */
	const char *lab_name;
	const char *rsh, *agent;
	size_t index; /* among the probes */
};

struct tool {
	const char *name;
	/* Reads step->source, and fills in the command and what it offers. */
	int (*build)(struct step *step, const struct venue *venue);
	/* Gives what @child printed the shape of a result, of which "results" alone is needed. */
	int (*parse)(const struct step *step, struct child *child, struct json_object **document);
};

extern const struct tool dctest_tool, ping_tool, iperf3_tool, command_tool;

/* Whether the option @key of the probe @map is a shell script. */
bool dctest_takes_script(struct node *map, const char *key);

/* Takes over @name. A step is to be freed even if it could not be read. */
struct step *step_create(char *name, enum step_role role, struct node *source);
int step_read(struct step *step, const struct venue *venue);
void step_free(struct step *step);

/* For tools. */
void words_add(struct name_list *words, const char *fmt, ...) __printf(2, 3);
int place_read(struct node *node, struct node *host, const struct venue *venue,
	       struct place *place);
int time_read(struct node *node, uint64_t *time_ns);
/* Fails with its exit status and its last words. */
int child_refuse(struct child *child);
/* The one JSON value that @child printed. */
int child_parse_json(struct child *child, struct json_object **json);

/* Whether it is cut off at the trial's end, as a monitor or a load in the background is. */
bool step_is_stopped(const struct step *step);

struct column *step_find_kept(const struct step *step, const char *key);
/* Has the step keep @key. NULL if it cannot give that. */
const struct column *step_keep(struct step *step, const char *key);

/* "dut", "node1" or NULL for this machine. */
const char *place_name(const struct place *place);

/*
 * Adds what an ended run of @step gave to @record. @start_s is from the trial's start. Sets
 * *@fell_short if the tester did not reach a load.
 */
int step_harvest(const struct step *step, struct child *child, double start_s,
		 struct json_object *record, bool *fell_short);
/* For a load in the background: whether it says that it did not reach its rate. */
bool step_fell_short(const struct step *step, struct child *child);

#endif
