// SPDX-License-Identifier: GPL-2.0
/* An agent's share of a trial. It gets all the tables, and runs what is on its own ports. */
#include <datapath/signature.h>
#include <stdlib.h>
#include <string.h>

#include "remote/agent.h"
#include "remote/validate.h"

/* Stands for any other host's port. With one of those in the trial, it cannot be open here. */
#define ELSEWHERE (DCTEST_PORTS_MAX - 1)

#define START_AHEAD_MAX_NS (60 * NSEC_PER_SEC)

int dct_agent_append(struct agent *agent, const struct task *task)
{
	struct dp_program *program = &agent->program;
	uint32_t table = task->request.what;
	size_t used;
	char *grown;

	if (agent->loaded || table >= DCT_TABLE_COUNT || task->length % dp_entry_size(table) ||
	    agent->table_bytes + task->length > DCT_TABLE_BYTES_MAX)
		return dct_agent_refuse(agent, "those are no entries for a table");
	used = program->lengths[table] * dp_entry_size(table);
	grown = realloc(program->tables[table], used + task->length + DP_COPY_SLACK);
	if (!grown)
		return dct_no_memory(agent->tester);
	memset(mempcpy(grown + used, task->data, task->length), 0, DP_COPY_SLACK);
	program->tables[table] = grown;
	program->lengths[table] += task->length / dp_entry_size(table);
	agent->table_bytes += task->length;
	return 0;
}

/* Gives *@number the tester's own meaning, and returns the port if it is here. */
static struct port *renumber(const struct agent *agent, __u16 *number)
{
	struct port *port = agent->ports[*number];

	*number = port ? port->number : ELSEWHERE;
	return agent->tester->ports[*number];
}

static int adopt_lane(struct agent *agent, struct dct_lane *lane)
{
	const struct host_ops *host = agent->tester->host;
	struct port *port = renumber(agent, &lane->port);

	if (!port) {
		lane->cpu = 0;
		return 0;
	}
	/* The guard lets any port be opened to listen. */
	if (port->role == DCTEST_PORT_LISTEN ||
	    (lane->quantum_ps && port->role != DCTEST_PORT_TEST))
		return dct_agent_refuse(agent, "a lane is on a port that is not open for it");
	if (lane->cpu & WIRE_ANY_CPU)
		lane->cpu = host->default_cpu(port, lane->cpu % DCTEST_PORTS_MAX);
	return dct_check_cpu(agent->tester, lane->cpu);
}

static int adopt_program(struct agent *agent)
{
	struct dp_program *program = &agent->program;
	const char *fault = dct_program_fault(program);
	bool receives[DCTEST_PORTS_MAX] = {};
	int err = 0;

	if (fault)
		return dct_agent_refuse(agent, fault);
	if (program->params->stamp_log_size)
		return dct_agent_refuse(agent, "it takes no hardware timestamps");
	for (uint32_t i = 0; i < program->lengths[DCT_TABLE_RECEIVERS]; i++) {
		const struct port *port = renumber(agent, &program->receivers[i].port);

		if (!port)
			continue;
		if (port->role == DCTEST_PORT_SEND || receives[port->number])
			return dct_agent_refuse(agent, "a port cannot take its receiver");
		receives[port->number] = true;
	}
	for (uint32_t i = 0; !err && i < program->lengths[DCT_TABLE_LANES]; i++)
		err = adopt_lane(agent, &program->lanes[i]);
	dp_payload_fill(program->payload, DCT_LENGTH_MAX, program->params->seed);
	return err;
}

static void discard(struct agent *agent)
{
	dct_trial_discard(agent->tester);
	for (unsigned int table = 0; table < DCT_TABLE_COUNT; table++) {
		free(agent->program.tables[table]);
		agent->program.tables[table] = NULL;
		agent->program.lengths[table] = 0;
	}
	agent->table_bytes = 0;
	agent->loaded = false;
	agent->failure = 0;
	dct_link_set_sending(&agent->link, false);
}

int dct_agent_load(struct agent *agent, const struct task *task)
{
	int err;

	if (agent->loaded)
		return dct_agent_refuse(agent, "a trial is loaded already");
	dct_agent_pass_on(agent, task);
	memset(agent->heard, 0, sizeof(agent->heard));
	dct_link_clear_drops(&agent->link);
	err = adopt_program(agent) ?: dct_engines_load(agent->tester, &agent->program);
	if (err)
		discard(agent);
	agent->loaded = !err;
	return err;
}

int dct_agent_start(struct agent *agent, const struct task *task)
{
	struct dctest *tester = agent->tester;
	int err;

	if (!agent->loaded || tester->state != TRIAL_NONE ||
	    task->request.time_ns > dctest_now(tester) + START_AHEAD_MAX_NS)
		return dct_agent_refuse(agent, "no trial can start at that time");
	tester->start_ns = task->request.time_ns;
	dct_link_set_sending(&agent->link, true);
	err = dct_engines_start(tester);
	if (err)
		discard(agent);
	return err;
}

int dct_agent_stop(struct agent *agent, const struct task *task)
{
	return dctest_trial_stop(agent->tester);
}

int dct_agent_finish(struct agent *agent, const struct task *task)
{
	struct dctest *tester = agent->tester;
	int err = dctest_trial_stop(tester) ?: dct_engines_finish(tester);

	if (agent->failure)
		return dct_fail(tester, agent->failure, "%s", agent->failure_text);
	if (err)
		return err;
	dct_agent_pass_on(agent, task);
	tester->state = TRIAL_FINISHED;
	dct_link_set_sending(&agent->link, false);
	return 0;
}

int dct_agent_unload(struct agent *agent, const struct task *task)
{
	discard(agent);
	agent->unloads++;
	return 0;
}

static int logged_by(struct engine *engine, __u64 *count)
{
	return engine->ops->read(engine, DCT_COUNTERS_LOGGED, 0, 0, 1, count);
}

static int read_logged(struct agent *agent, __u64 *total)
{
	struct engine *engine;
	__u64 count;

	*total = 0;
	for_each_engine(engine, agent->tester) {
		int err = logged_by(engine, &count);

		if (err)
			return err;
		*total += count;
	}
	return 0;
}

/* The engines' logs, one after the other, pass for one. */
static int read_events(struct agent *agent, uint32_t first, uint32_t count, struct dct_event *to)
{
	struct engine *engine;

	for_each_engine(engine, agent->tester) {
		__u64 kept, skipped, taken;
		int err = logged_by(engine, &kept);

		if (err)
			return err;
		kept = dp_min(kept, agent->program.params->log_size);
		skipped = dp_min(first, kept);
		taken = dp_min(count, kept - skipped);
		err = taken ? engine->ops->read(engine, DCT_COUNTERS_EVENTS, 0, skipped, taken, to)
			    : 0;
		if (err)
			return err;
		first -= skipped;
		count -= taken;
		for (; taken; taken--, to++)
			to->port = agent->numbers[to->port % DCTEST_PORTS_MAX];
	}
	return count ? dct_agent_refuse(agent, "the log is not so long") : 0;
}

/* The port whose lane or receiver a request is about, if that is here. */
static const struct port *owning_port(const struct agent *agent, const struct wire_request *request)
{
	const struct dp_program *program = &agent->program;
	bool of_lane = dp_counters_of_lane(request->what);

	if (request->owner >= program->lengths[of_lane ? DCT_TABLE_LANES : DCT_TABLE_RECEIVERS])
		return NULL;
	return agent->tester->ports[of_lane ? program->lanes[request->owner].port
					    : program->receivers[request->owner].port];
}

/* Those that the engine counted and did not pass on, and those that the link had no room for. */
static void add_unheard(struct agent *agent, unsigned int number,
			struct dct_receiver_counts *counts)
{
	counts->dropped += counts->other_frames -
			   dp_min(counts->other_frames, agent->heard[number]) +
			   dct_link_drops(&agent->link, number);
}

int dct_agent_read(struct agent *agent, const struct task *task)
{
	const struct wire_request *request = &task->request;
	bool of_log = request->what >= DCT_COUNTERS_LOGGED;
	const struct port *port;
	int err;

	if (!agent->loaded || request->what > DCT_COUNTERS_EVENTS)
		return dct_agent_refuse(agent, "there are no such counters");
	port = of_log ? NULL : owning_port(agent, request);
	if ((!of_log && !port) || !request->count ||
	    request->count * dp_counters_size(request->what) > WIRE_PIECE_SIZE ||
	    (uint64_t)request->first + request->count >
		    dct_wire_counters_length(&agent->program, request->what, request->owner))
		return dct_agent_refuse(agent, "the counters are out of range");

	if (port)
		err = port->engine->ops->read(port->engine, request->what, request->owner,
					      request->first, request->count, agent->counters);
	else if (request->what == DCT_COUNTERS_LOGGED)
		err = read_logged(agent, (void *)agent->counters);
	else
		err = read_events(agent, request->first, request->count, (void *)agent->counters);
	if (port && request->what == DCT_COUNTERS_RECEIVER &&
	    dct_only_listens(agent->tester, &agent->program))
		add_unheard(agent, agent->numbers[port->number], (void *)agent->counters);
	return err
		       ?: (int)dct_wire_pack(agent->reply, agent->counters, request->what,
					     request->count);
}
