// SPDX-License-Identifier: GPL-2.0
/* A descriptor's probers and listeners as probes and monitors. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "lab/file.h"
#include "plan/gym_plan.h"

#define SECONDS_MAX   86400
#define INSTANCES_MAX 64

static const char *tool_name(struct node *tool)
{
	return tree_text(tool, "name") ?: "";
}

static const char *parameter_text(struct node *tool, const char *name)
{
	struct node *value = gym_parameter(tool, name);

	return value ? value->text : NULL;
}

/* "iperf3", "iperf3-2" and so on, as in a result that Gym wrote. */
static struct node *add_step(struct translation *job, const char *list, struct node *tool)
{
	char *name = xstrdup(tool_name(tool));
	struct node *step;

	for (int i = 2; node_get(node_get(job->tree, "probes"), name) ||
			node_get(node_get(job->tree, "monitors"), name);
	     i++) {
		free(name);
		name = xasprintf("%s-%d", tool_name(tool), i);
	}
	step = tree_add(node_get(job->tree, list), name, NODE_MAP, tool);
	free(name);
	return step;
}

static void pass_on(struct node *tool, const char *name, struct node *step, const char *key,
		    const char *unit)
{
	struct node *value = gym_parameter(tool, name);

	if (value)
		tree_add_text(step, key, value, "%s%s", value->text, unit);
}

static int check_parameters(struct node *tool, const char *const *known)
{
	gym_each(entry, node_get(tool, "parameters")) {
		const char *name = gym_id(entry, "input"), *const *other = known;

		while (*other && strcmp(*other, name))
			other++;
		if (!*other && gym_parameter(tool, name))
			return node_fail(entry, "dctest's %s has no '%.60s'; remove it",
					 tool_name(tool), name);
	}
	return 0;
}

static bool is_server(struct node *tool)
{
	return !strcmp(tool_name(tool), "iperf3") &&
	       !strcasecmp(parameter_text(tool, "client") ?: "", "false");
}

static const char *find_owner(const struct translation *job, const char *address)
{
	gym_each(addresses, node_get(job->tree, GYM_ADDRESSES)) {
		gym_each(own, addresses) {
			if (address && strlen(address) == strcspn(own->text, "/") &&
			    !strncmp(own->text, address, strlen(address)))
				return addresses->key;
		}
	}
	return NULL;
}

/* The agent that listens on the client's port, and of several the one with the address. */
static const char *find_server(const struct translation *job, struct node *client)
{
	const char *owner = find_owner(job, parameter_text(client, "server")), *found = NULL;

	gym_each(agent, node_get(node_get(job->descriptor, "proceedings"), "agents")) {
		gym_each(tool, node_get(agent, "probers")) {
			if (is_server(tool) &&
			    (!found || !strcmp(gym_id(agent, "uuid"), owner ?: "")) &&
			    !strcmp(parameter_text(tool, "port") ?: "",
				    parameter_text(client, "port") ?: ""))
				found = gym_id(agent, "uuid");
		}
	}
	return found;
}

/* One server takes one client at a time, so instances become streams. */
static int fill_iperf3(struct translation *job, struct node *tool, struct node *step,
		       uint64_t instances)
{
	bool udp = !strcasecmp(parameter_text(tool, "protocol") ?: "", "udp");
	const char *server = find_server(job, tool);
	double rate_bps = udp ? 1e6 : 0;
	int err = file_quantity(gym_parameter(tool, "rate"), UNIT_BPS, 0, 1e13, &rate_bps);

	pass_on(tool, "server", step, "server", "");
	pass_on(tool, "protocol", step, "protocol", "");
	pass_on(tool, "duration", step, "duration", "s");
	pass_on(tool, "port", step, "port", "");
	tree_add_text(step, "parallel", NULL, "%u", (unsigned int)instances);
	if (rate_bps)
		tree_add_text(step, "rate", gym_parameter(tool, "rate"), "%.0f",
			      rate_bps * (double)instances);
	if (server)
		tree_add_text(step, "server-node", NULL, "%s", server);
	return err
		       ?: check_parameters(tool, STRINGS("client", "server", "protocol", "duration",
							 "port", "rate"));
}

static int fill_ping(struct node *tool, struct node *step)
{
	double interval_s = 1, duration_s = INFINITY, count = INFINITY;
	int err = node_real(gym_parameter(tool, "interval"), 0.001, 600, &interval_s);

	err = err ?: node_real(gym_parameter(tool, "duration"), 0.001, SECONDS_MAX, &duration_s);
	err = err ?: node_real(gym_parameter(tool, "packets"), 1, 1e7, &count);
	count = fmin(count, ceil(duration_s / interval_s - 1e-9));
	pass_on(tool, "target", step, "target", "");
	pass_on(tool, "frame_size", step, "size", "");
	tree_add_text(step, "interval", gym_parameter(tool, "interval"), "%.6fs", interval_s);
	if (isfinite(count))
		tree_add_text(step, "count", NULL, "%.0f", count);
	return err
		       ?: check_parameters(tool, STRINGS("target", "interval", "duration",
							 "packets", "frame_size"));
}

/* Any other prober is a command of the user's that prints JSON, and gets its parameters. */
static void fill_stand_in(struct translation *job, struct node *tool, struct node *step)
{
	struct scope parameters = {};
	char *script;

	gym_each(entry, node_get(tool, "parameters")) {
		const char *name = gym_id(entry, "input");

		list_push(parameters,
			  (struct binding){ .name = name,
					    .value = parameter_text(tool, name) ?: "" });
	}
	script = gym_stand_in(job, tool_name(tool), NULL, &parameters, true);
	tree_add_text(step, "command", NULL, "%s", script ?: "false");
	free(script);
	free(parameters.items);
}

/* Gym starts all probers at once. A zero says nothing. */
static void add_schedule(struct translation *job, struct node *tool, struct node *step)
{
	static const char *const keys[][3] = { { "until", "until", "s" },
					       { "repeat", "repeat", "" },
					       { "interval", "rest", "s" } };
	struct node *sched = node_get(tool, "sched");
	struct node *schedule = tree_add(step, "schedule", NODE_MAP, sched);

	tree_add_text(schedule, "at", NULL, "%ss", tree_text(sched, "from") ?: "0");
	for (size_t i = 0; i < ARRAY_SIZE(keys); i++) {
		const char *value = tree_text(sched, keys[i][0]);

		if (value && strcmp(value, "0"))
			tree_add_text(schedule, keys[i][1], NULL, "%s%s", value, keys[i][2]);
	}
	if (!node_get(schedule, "repeat"))
		tree_add_text(schedule, "repeat", NULL, "1");
	if (strcmp(tree_text(sched, "duration") ?: "0", "0"))
		gym_depart(job, "%s runs to its own end, whatever its schedule's duration",
			   step->key);
}

static int add_prober(struct translation *job, struct node *agent, struct node *tool)
{
	bool is_iperf3 = !strcmp(tool_name(tool), "iperf3"),
	     is_ping = !strcmp(tool_name(tool), "ping");
	uint64_t instances = 1;
	int err = tree_text(tool, "instances")
			  ? node_whole(node_get(tool, "instances"), 0, INSTANCES_MAX, &instances)
			  : 0;

	instances = instances ?: 1;
	for (uint64_t i = 0; !err && !is_server(tool) && i < (is_iperf3 ? 1 : instances); i++) {
		struct node *step;

		if (node_get(job->tree, "probes")->count == PLAN_STEPS_MAX)
			return node_fail(tool, "more than %d probers; use fewer", PLAN_STEPS_MAX);
		step = add_step(job, "probes", tool);
		tree_add_text(step, "run", NULL, "%s",
			      is_iperf3 || is_ping ? tool_name(tool) : "command");
		tree_add_text(step, "node", agent, "%s", gym_id(agent, "uuid"));
		add_schedule(job, tool, step);
		if (is_iperf3)
			err = fill_iperf3(job, tool, step, instances);
		else if (is_ping)
			err = fill_ping(tool, step);
		else
			fill_stand_in(job, tool, step);
	}
	return err;
}

/* A monitor watches its own node, or the one that it is attached to. NULL is the machine. */
static const char *watched_node(const struct translation *job, struct node *monitor)
{
	const char *id = gym_id(monitor, "uuid");

	if (node_get(node_get(job->lab, "hosts"), id))
		return id;
	gym_each(relationship, node_get(gym_find(job->nodes, "id", id), "relationships")) {
		if (tree_text(relationship, "target"))
			return tree_text(relationship, "target");
	}
	return NULL;
}

static int add_listener(struct translation *job, struct node *monitor, struct node *tool)
{
	const char *const *kinds = STRINGS("docker", "host", "process");
	const char *node = watched_node(job, monitor);
	struct node *step;
	int kind = -1, err = node_word(node_get(tool, "name"), kinds, &kind);

	if (err || kind < 0)
		return err ?: node_fail(tool, "'name' is missing; use docker, host or process");
	if (node_get(job->tree, "monitors")->count == PLAN_STEPS_MAX)
		return node_fail(tool, "more than %d listeners; use fewer", PLAN_STEPS_MAX);
	step = add_step(job, "monitors", tool);
	tree_add_text(step, "run", NULL, "%s", kind ? kinds[kind] : "cgroup");
	if (!kind)
		node = parameter_text(tool, "target") ?: node;
	if (node && strcmp(kinds[kind], "host"))
		tree_add_text(step, "node", NULL, "%s", node);
	pass_on(tool, "interval", step, "every", "s");
	pass_on(tool, "duration", step, "duration", "s");
	pass_on(tool, "name", step, "name", "");
	if (node_get(tool, "sched") && node_get(tool, "sched")->count)
		gym_depart(job, "%s starts with the trial, whatever its schedule", step->key);
	return check_parameters(tool, STRINGS("target", "interval", "duration", "name"));
}

int gym_translate_proceedings(struct translation *job)
{
	struct node *proceedings = node_get(job->descriptor, "proceedings");
	int err = 0;

	tree_add(job->tree, "probes", NODE_MAP, proceedings);
	tree_add(job->tree, "monitors", NODE_MAP, proceedings);
	gym_each(agent, node_get(proceedings, "agents")) {
		gym_each(tool, node_get(agent, "probers"))
			err = err ?: add_prober(job, agent, tool);
	}
	gym_each(monitor, node_get(proceedings, "monitors")) {
		gym_each(tool, node_get(monitor, "listeners"))
			err = err ?: add_listener(job, monitor, tool);
	}
	return err;
}
