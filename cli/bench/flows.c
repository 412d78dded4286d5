// SPDX-License-Identifier: GPL-2.0
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "bench/flows.h"
#include "options/common.h"
#include "util/alloc.h"
#include "util/error.h"
#include "util/suggest.h"
#include "util/text.h"

/* Each has a class of its own, and so a latency distribution of its own. */
#define FLOWS_MAX 64

struct flow_list {
	OPTION_LIST(const char *) texts;
};

static const struct option_spec list_specs[] = {
	{ .name = "flow",
	  .type = &option_string,
	  .flags = OPTION_REPEATS,
	  OPTION_FIELD(struct flow_list, texts),
	  .placeholder = "KEY=VALUE,...",
	  .help = "One of several flows, each a row: name, from, to, rate, count, duration, delay and any traffic option" },
	{}
};

const struct option_group flow_list_group = OPTION_GROUP("Sending", struct flow_list, list_specs);

/* The keys besides the traffic options. */
struct flow_options {
	const char *name;
	const char *from;
	const char *to;
	struct rate rate;
	uint64_t count;
	uint64_t duration_ns;
	uint64_t delay_ns;
};

#define FIELD(member) OPTION_FIELD(struct flow_options, member)

static const struct option_spec specs[] = {
	{ .name = "name", .type = &option_string, FIELD(name) },
	{ .name = "from", .type = &option_string, FIELD(from) },
	{ .name = "to", .type = &option_string, FIELD(to) },
	{ .name = "rate", .type = &option_rate, FIELD(rate) },
	{ .name = "count", .type = &option_u64, FIELD(count), .min = 1 },
	{ .name = "duration", .type = &option_duration, FIELD(duration_ns), .min = 1 },
	{ .name = "delay", .type = &option_duration, FIELD(delay_ns) },
	{}
};

static const struct option_group flow_group = OPTION_GROUP("Flow", struct flow_options, specs);

struct flow {
	char *name;
	struct options *keys;
	struct traffic_options options;
	struct mesh mesh;
	struct traffic traffic;
};

struct flows {
	const struct invocation *call;
	struct flow items[FLOWS_MAX];
	struct source_row rows[FLOWS_MAX];
	struct source_lesson lessons[FLOWS_MAX];
	size_t count;
	struct dctest_stream *streams;
	struct dctest_schedule *schedules;
	uint32_t *numbers; /* of the streams that the schedules send */
};

/* Unlike options_find(), it records no failure. */
static const struct option_spec *find_key(const struct options *keys, const char *word)
{
	for (size_t i = 0; options_spec(keys, i); i++) {
		if (!strcmp(options_spec(keys, i)->name, word))
			return options_spec(keys, i);
	}
	return NULL;
}

static int set_key(struct options *keys, char *item)
{
	const char *key = text_trim(strsep(&item, "="));
	struct suggestion near = { .typed = key };

	if (!strcmp(key, "seed") || !strcmp(key, "verify"))
		return fail(EXIT_USAGE, "%s holds for all flows; give it as --%s", key, key);
	if (find_key(keys, key))
		return options_set(keys, key, item ? text_trim(item) : NULL);

	for (size_t i = 0; options_spec(keys, i); i++)
		suggestion_offer(&near, options_spec(keys, i)->name);
	if (near.best)
		return fail(EXIT_USAGE, "unknown key '%s'; did you mean '%s'?", key, near.best);
	return fail(EXIT_USAGE, "unknown key '%s'; write a flow as rate=1Mpps,size=128,dscp=46",
		    key);
}

/* Whether @item is another value of a list, as the 20 in vlan=10,20 is. */
static bool continues(const struct options *keys, const char *previous, const char *item)
{
	char *key = must_alloc(strndup(previous, strcspn(previous, "= ")));
	const struct option_spec *list = find_key(keys, key), *flag = find_key(keys, item);

	free(key);
	if (strchr(item, '=') || (flag && !flag->type->placeholder))
		return false;
	return list && list->flags & OPTION_COMMAS;
}

static int parse_keys(struct options *keys, const char *text)
{
	char *copy = xstrdup(text), *rest = copy, *pending = NULL;
	int err = 0;

	while (rest && !err) {
		const char *item = text_trim(strsep(&rest, ","));

		if (pending && !continues(keys, pending, item)) {
			err = set_key(keys, pending);
			free(pending);
			pending = NULL;
		}
		text_append(&pending, ",", "%s", item);
	}
	err = err ?: set_key(keys, pending);
	free(pending);
	free(copy);
	return err;
}

/* Gives @options, which are those of the command line, the values of the flow's own keys. */
static void override(struct traffic_options *options, const struct options *keys)
{
	const char *own = options_get(keys, &traffic_group);

	for (const struct option_spec *spec = traffic_group.specs; spec->name; spec++) {
		if (options_given(keys, spec->name))
			memcpy((char *)options + spec->offset, own + spec->offset, spec->size);
	}
}

static int read_flow(struct flow *flow, const struct invocation *call, const char *text)
{
	const struct traffic_options *common = options_get(call->options, &traffic_group);
	struct traffic_options asked = *common;
	const struct flow_options *own;
	int err;

	flow->keys = options_create(OPTION_GROUPS(&flow_group, &traffic_group), NULL);
	err = parse_keys(flow->keys, text);
	if (err)
		return err;

	own = options_get(flow->keys, &flow_group);
	if (own->name) {
		free(flow->name);
		flow->name = xstrdup(own->name);
	}
	if (!own->from != !own->to)
		return fail(EXIT_USAGE, "from and to belong together; give both");

	override(&asked, flow->keys);
	if (asked.sizes.count > 1)
		return fail(EXIT_USAGE, "a flow has one size; give one, or a mix such as 64+1518");
	err = addresses_suit(call, &asked.stack);
	if (err)
		return err;
	return traffic_options_fit(&flow->options, &asked,
				   options_given(flow->keys, "size") ||
					   options_given(call->options, "size"),
				   call->result);
}

static void close_flows(void *state)
{
	struct flows *flows = state;

	for (struct flow *flow = flows->items; flow < flows->items + flows->count; flow++) {
		traffic_destroy(&flow->traffic);
		mesh_destroy(&flow->mesh);
		traffic_options_release(&flow->options);
		options_destroy(flow->keys);
		free(flow->name);
	}
	free(flows->streams);
	free(flows->schedules);
	free(flows->numbers);
	free(flows);
}

static int open_flows(const struct invocation *call, struct source_needs *needs, void **state)
{
	const struct flow_list *list = options_get(call->options, &flow_list_group);
	struct flows *flows;

	if (list->texts.count > FLOWS_MAX)
		return fail(EXIT_USAGE, "--flow is given %zu times; give at most %d",
			    list->texts.count, FLOWS_MAX);
	flows = xcalloc(1, sizeof(*flows));
	flows->call = call;

	for (size_t i = 0; i < list->texts.count; i++) {
		struct flow *flow = &flows->items[flows->count++];
		unsigned int mtu;
		int err;

		flow->name = xasprintf("%zu", i + 1);
		err = read_flow(flow, call, list->texts.items[i]);
		if (err) {
			failure_add_context("flow %s", flow->name);
			close_flows(flows);
			return err;
		}
		flow->options.variant = i;
		mtu = traffic_mtu(&flow->options, flow->options.sizes.items);
		needs->mtu = mtu > needs->mtu ? mtu : needs->mtu;
	}
	*state = flows;
	return 0;
}

/* By its name, or by its place counted from 1. */
static int find_port(const struct rig *rig, const char *text, unsigned int *port)
{
	uint64_t place;

	for (*port = 0; *port < rig->port_count; ++*port) {
		if (!strcmp(rig->ports[*port].info.name, text))
			return 0;
	}
	if (parse_whole(text, UNIT_NONE, &place) || !place || place > rig->port_count)
		return fail(EXIT_USAGE, "'%s' is not a port; give a name of --ports, or 1 to %u",
			    text, rig->port_count);
	*port = place - 1;
	return 0;
}

static int join_ports(struct flow *flow, const struct invocation *call, const struct rig *rig)
{
	const struct port_options *ports = options_get(call->options, &port_group);
	const struct flow_options *own = options_get(flow->keys, &flow_group);
	bool chosen = options_given(flow->keys, "mesh") || options_given(call->options, "mesh");
	struct mesh_config config = {
		.kind = ports->to.count && !chosen ? MESH_PARTIAL : flow->options.mesh,
		.direction = flow->options.direction,
		.port_count = rig->port_count,
		.first_to = rig->first_to,
	};
	unsigned int from = 0, to = 0;
	int err;

	if (!own->from)
		return mesh_create(&flow->mesh, &config);

	err = find_port(rig, own->from, &from) ?: find_port(rig, own->to, &to);
	if (err)
		return err;
	if (from == to)
		return fail(EXIT_USAGE, "from and to are the same port; name two");
	flow->mesh.port_count = rig->port_count;
	mesh_add_path(&flow->mesh, from, to);
	if (config.direction == DIRECTION_BOTH)
		mesh_add_path(&flow->mesh, to, from);
	return 0;
}

/* As on the command line, a count alone has no time limit. */
static struct load load_of(const struct flow *flow, const struct invocation *call,
			   const struct load *common)
{
	const struct flow_options *own = options_get(flow->keys, &flow_group);
	struct load load = *common;

	if (own->rate.kind)
		load.rate = own->rate;
	load.count = own->count ?: load.count;
	if (own->duration_ns || (own->count && !options_given(call->options, "duration")))
		load.duration_ns = own->duration_ns;
	return load;
}

static int create_traffic(struct flow *flow, const struct invocation *call,
			  const struct bench *bench, const struct load *common)
{
	struct load load = load_of(flow, call, common);
	int err;

	err = stack_check_ports(&flow->options.stack, bench->rig.port_count)
		      ?: join_ports(flow, call, &bench->rig) ?: load_check(&load);
	for (size_t i = 0; !err && i < flow->mesh.sender_count; i++)
		err = bench_check_percent(bench, flow->mesh.senders[i].port, load.rate);
	flow->options.stack.hosts = bench->traffic->stack.hosts;
	err = err ?: addresses_fit(&bench->rig, &flow->mesh, &flow->options);
	if (err)
		failure_add_context("flow %s", flow->name);
	else
		traffic_create(&flow->traffic, &flow->options, &flow->mesh,
			       flow->options.sizes.items);
	return err;
}

/* Returns the first of @numbers that is left. */
static uint32_t *add_flow(struct flows *flows, size_t index, const struct bench *bench,
			  const struct load *common, uint32_t *numbers)
{
	const struct flow *flow = &flows->items[index];
	const struct flow_options *own = options_get(flow->keys, &flow_group);
	const struct source_row *row = &flows->rows[index];
	struct load load = load_of(flow, flows->call, common);

	for (size_t i = 0; i < row->stream_count; i++) {
		flows->streams[row->first_stream + i] = flow->traffic.streams[i];
		flows->streams[row->first_stream + i].class_id = index;
	}
	for (size_t i = 0; i < row->schedule_count; i++) {
		struct dctest_schedule *schedule = &flows->schedules[row->first_schedule + i];

		*schedule = load_schedule(bench, &load, flow->mesh.senders[i].port);
		schedule->delay_ns = own->delay_ns;
		traffic_assign(&flow->traffic, &flow->mesh.senders[i], schedule);
		for (size_t k = 0; k < schedule->stream_count; k++)
			numbers[k] = row->first_stream + schedule->streams[k];
		schedule->streams = numbers;
		numbers += schedule->stream_count;
	}
	return numbers;
}

/* Flows that follow one another need not fit the line together, so this is for one moment. */
static double wire_bps_at(const struct dctest_trial *trial, unsigned int port, uint64_t time_ns)
{
	double bps = 0;

	for (size_t i = 0; i < trial->schedule_count; i++) {
		const struct dctest_schedule *schedule = &trial->schedules[i];
		const struct dctest_stream *stream = &trial->streams[schedule->streams[0]];
		double fps = stats_intended_fps(trial, schedule);
		double since_ns = (double)time_ns - (double)schedule->delay_ns;
		struct frame_size size = frame_size_of(stream);

		if (stream->tx_port != port || since_ns < 0 ||
		    (schedule->duration_ns && since_ns >= (double)schedule->duration_ns) ||
		    (schedule->count && since_ns * fps / NSEC_PER_SEC >= (double)schedule->count))
			continue;
		bps += fps / frame_size_fps(&size, 1);
	}
	return bps;
}

static int check_lines(const struct rig *rig, const struct dctest_trial *trial)
{
	for (size_t i = 0; i < trial->schedule_count; i++) {
		unsigned int number = trial->streams[trial->schedules[i].streams[0]].tx_port;
		const struct rig_port *port = &rig->ports[number];
		double percent;

		if (port->info.is_virtual || !port->speed_bps)
			continue;
		percent = 100 * wire_bps_at(trial, number, trial->schedules[i].delay_ns) /
			  (double)port->speed_bps;
		if (round(percent * 100) > 100 * 100)
			return fail(EXIT_USAGE,
				    "the flows ask for %.5g%% of %s; give each a rate that fits",
				    percent, port->info.name);
	}
	return 0;
}

static int plan_flows(void *state, const struct bench *bench, const struct load *load,
		      struct source_plan *plan)
{
	struct dctest_trial *trial = &plan->trial;
	struct flows *flows = state;
	size_t turns = 0;
	uint32_t *numbers;

	for (size_t i = 0; i < flows->count; i++) {
		struct flow *flow = &flows->items[i];
		int err = create_traffic(flow, flows->call, bench, load);

		if (err)
			return err;
		flows->lessons[i] = (struct source_lesson){ &flow->mesh, &flow->options };
		flows->rows[i] = (struct source_row){
			.name = flow->name,
			.first_stream = trial->stream_count,
			.stream_count = flow->traffic.count,
			.first_schedule = trial->schedule_count,
			.schedule_count = flow->mesh.sender_count,
		};
		trial->stream_count += flow->traffic.count;
		trial->schedule_count += flow->mesh.sender_count;
		turns += flow->traffic.rounds * flow->mesh.path_count;
	}

	flows->streams = xcalloc(trial->stream_count, sizeof(*flows->streams));
	flows->schedules = xcalloc(trial->schedule_count, sizeof(*flows->schedules));
	flows->numbers = xcalloc(turns, sizeof(*flows->numbers));
	numbers = flows->numbers;
	for (size_t i = 0; i < flows->count; i++)
		numbers = add_flow(flows, i, bench, load, numbers);

	trial->streams = flows->streams;
	trial->schedules = flows->schedules;
	plan->rows = flows->rows;
	plan->row_count = flows->count;
	plan->learn = true;
	plan->lessons = flows->lessons;
	plan->lesson_count = flows->count;
	return check_lines(&bench->rig, trial);
}

const struct source flow_source = {
	.option = "flow",
	.open = open_flows,
	.plan = plan_flows,
	.close = close_flows,
};
