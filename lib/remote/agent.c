// SPDX-License-Identifier: GPL-2.0
/* An agent's loop, and its requests about ports. */
#include <stdlib.h>
#include <string.h>
#include <sys/eventfd.h>

#include "host/clock.h"
#include "remote/agent.h"

/* A port that has failed is looked at again so soon. */
#define RETRY_NS (100 * NSEC_PER_MSEC)

#define LISTED_MAX ((WIRE_MESSAGE_MAX - sizeof(struct wire_reply)) / sizeof(struct wire_port))

static int reply_with(struct agent *agent, const void *data, size_t length)
{
	memcpy(agent->reply, data, length);
	return (int)length;
}

static int hello(struct agent *agent, const struct task *task)
{
	const struct wire_hello own = { agent->tester->host->clock_resolution(agent->tester) };

	return reply_with(agent, &own, sizeof(own));
}

static int list(struct agent *agent, const struct task *task)
{
	struct wire_port *ports = (void *)agent->reply;
	struct dctest_port_info *infos;
	size_t count;
	int err = dctest_port_list(agent->tester, &infos, &count);

	if (err)
		return err;
	for (size_t i = 0; i < dp_min(count, LISTED_MAX); i++)
		dct_wire_from_info(&ports[i], &infos[i]);
	free(infos);
	if (count > LISTED_MAX)
		return dct_fail(agent->tester, -E2BIG, "%zu ports are too many to list; name some",
				count);
	return (int)(count * sizeof(*ports));
}

static int parse_config(struct agent *agent, const struct task *task,
			struct dctest_port_config *config)
{
	const struct wire_config *wire = (const void *)task->data;

	if (task->length != sizeof(*wire) || !WIRE_TERMINATED(wire->name) ||
	    !WIRE_TERMINATED(wire->engine) || wire->role > DCTEST_PORT_LISTEN)
		return dct_agent_refuse(agent, "that is no description of a port");
	*config = (struct dctest_port_config){
		.name = wire->name,
		.engine = wire->engine,
		.role = wire->role,
		.only_ethertype = wire->only_ethertype,
		.force = wire->force,
	};
	return 0;
}

static int describe(struct agent *agent, const struct task *task)
{
	struct dctest_port_config config;
	struct dctest_port_info info;
	int err = parse_config(agent, task, &config)
			  ?: dctest_port_describe(agent->tester, &config, &info);

	if (err)
		return err;
	dct_wire_from_info((void *)agent->reply, &info);
	return sizeof(struct wire_port);
}

static int open_port(struct agent *agent, const struct task *task)
{
	struct wire_port *wire = (void *)agent->reply;
	struct dctest_port_config config;
	struct port *port;
	int number;

	if (task->request.port >= DCTEST_PORTS_MAX || agent->ports[task->request.port] ||
	    agent->loaded)
		return dct_agent_refuse(agent, "the port's number is taken, or a trial is loaded");
	number = parse_config(agent, task, &config) ?: dctest_port_open(agent->tester, &config);
	if (number < 0)
		return number;
	port = agent->tester->ports[number];
	agent->ports[task->request.port] = port;
	agent->numbers[number] = task->request.port;

	dct_wire_from_info(wire, &port->info);
	if (port->info.peer_port >= 0)
		wire->peer_port = agent->numbers[port->info.peer_port];
	wire->flags |= port->drops_counted_frames ? WIRE_DROPS_COUNTED : 0;
	return sizeof(*wire);
}

static int check(struct agent *agent, const struct task *task)
{
	struct port *port = agent->ports[task->request.port];

	return port->host->check(port) ?: reply_with(agent, &port->info.mtu, sizeof(__u32));
}

static int link_counters(struct agent *agent, const struct task *task)
{
	struct port *port = agent->ports[task->request.port];

	memset(agent->reply, 0, sizeof(struct dctest_link_counters));
	return port->host->link_counters(port, (void *)agent->reply)
		       ?: (int)sizeof(struct dctest_link_counters);
}

static int send_frame(struct agent *agent, const struct task *task)
{
	return (task->request.what ? dctest_port_send_damaged
				   : dctest_port_send)(agent->tester,
						       agent->ports[task->request.port]->number,
						       task->data, task->length);
}

static void pass_on(const struct dctest_frame *frame, void *context)
{
	struct agent *agent = context;
	const struct wire_frame head = { frame->time_ns, agent->numbers[frame->port] };

	agent->heard[head.port] += agent->tester->state != TRIAL_FINISHED;
	agent->earliest_ns = dp_min(agent->earliest_ns, frame->time_ns);
	dct_link_send(&agent->link, WIRE_FRAME, &head, sizeof(head), frame->data, frame->length);
}

static int set_listening(struct agent *agent, const struct task *task)
{
	return dctest_set_frame_handler(agent->tester, task->request.what ? pass_on : NULL, agent);
}

static int answer(struct agent *agent, const struct task *task)
{
	int length;

	if (!agent->answerer)
		return dct_fail(agent->tester, -EOPNOTSUPP, "the agent answers no questions");
	length = agent->answerer(task->data, task->length, agent->reply, agent->context);
	return length < 0 ? dct_fail(agent->tester, length, "%.500s", agent->reply) : length;
}

static int carry_out(struct agent *agent, const struct task *task)
{
	static int (*const handlers[OP_COUNT])(struct agent *, const struct task *) = {
		[OP_HELLO] = hello,
		[OP_LIST] = list,
		[OP_DESCRIBE] = describe,
		[OP_OPEN] = open_port,
		[OP_CHECK] = check,
		[OP_LINK] = link_counters,
		[OP_SEND] = send_frame,
		[OP_LISTEN] = set_listening,
		[OP_APPEND] = dct_agent_append,
		[OP_LOAD] = dct_agent_load,
		[OP_START] = dct_agent_start,
		[OP_STOP] = dct_agent_stop,
		[OP_FINISH] = dct_agent_finish,
		[OP_READ] = dct_agent_read,
		[OP_UNLOAD] = dct_agent_unload,
		[OP_ASK] = answer,
		[OP_PASS_ON] = dct_agent_pass_on,
	};
	uint32_t op = task->request.op, port = task->request.port;

	if (op >= OP_COUNT)
		return dct_agent_refuse(agent, "it is unknown");
	if ((op == OP_CHECK || op == OP_LINK || op == OP_SEND) &&
	    (port >= DCTEST_PORTS_MAX || !agent->ports[port]))
		return dct_agent_refuse(agent, "the port is not open");
	return handlers[op](agent, task);
}

static void serve(struct agent *agent, const struct message *message)
{
	const char *error = agent->tester->error;
	struct wire_reply reply = {};
	struct task task;
	int length;

	if (message->length < sizeof(task.request)) {
		dct_link_fail(&agent->link, -EPROTO, "sent half a request");
		return;
	}
	memcpy(&task.request, message->data, sizeof(task.request));
	task.data = message->data + sizeof(task.request);
	task.length = message->length - sizeof(task.request);

	length = carry_out(agent, &task);
	reply.now_ns = dctest_now(agent->tester);
	reply.op = task.request.op;
	reply.error = length < 0 ? -length : 0;
	dct_link_send(&agent->link, WIRE_REPLY, &reply, sizeof(reply),
		      length < 0 ? (const void *)error : agent->reply,
		      length < 0 ? strlen(error) : (size_t)length);
}

static void report_end(struct agent *agent, int err)
{
	const struct wire_ended ended = { agent->unloads, -err };
	struct dctest *tester = agent->tester;

	dct_link_send(&agent->link, WIRE_ENDED, &ended, sizeof(ended), tester->error,
		      err ? strlen(tester->error) : 0);
	if (err && !agent->failure &&
	    (tester->state == TRIAL_SENDING || tester->state == TRIAL_SENT)) {
		agent->failure = err;
		memcpy(agent->failure_text, tester->error, sizeof(agent->failure_text));
		dctest_trial_stop(tester);
	}
}

static int serve_engines(struct agent *agent)
{
	int wake = dctest_wait(agent->tester, 0);

	if (wake == DCTEST_WAKE_SENT)
		report_end(agent, 0);
	return wake;
}

/* An engine's failure lasts, and so is left for attend_engines() to report. */
int dct_agent_pass_on(struct agent *agent, const struct task *task)
{
	uint64_t now_ns = dctest_now(agent->tester);

	do {
		agent->earliest_ns = DP_NEVER;
	} while (agent->tester->frame_handler && serve_engines(agent) >= 0 &&
		 agent->earliest_ns <= now_ns);
	return 0;
}

/* Lets the engines work until the link has something. */
static void attend_engines(struct agent *agent)
{
	struct dctest *tester = agent->tester;
	int err = serve_engines(agent);

	if (err >= 0)
		err = tester->host->wait(tester, dctest_now(tester) + RETRY_NS);
	if (err && err != -EINTR) {
		report_end(agent, err);
		dct_link_wait(&agent->link, dct_clock_now() + RETRY_NS);
	}
}

static bool probed(struct link *link, const uint8_t *data, size_t length)
{
	struct agent *agent = container_of(link, struct agent, link);
	struct wire_time time;
	uint64_t skew;

	if (length != sizeof(skew))
		return false;
	memcpy(&skew, data, sizeof(skew));
	dct_set_skew(agent->tester, skew);
	time.now_ns = dct_clock_now();
	time.ptp = dct_ptp_read(&agent->ptp);
	dct_link_send(link, WIRE_TIME, &time, sizeof(time), NULL, 0);
	return true;
}

static uint64_t tick(struct link *link)
{
	struct agent *agent = container_of(link, struct agent, link);

	dct_ptp_refresh(&agent->ptp);
	return agent->ptp.due_ns;
}

static const struct link_ops link_ops = {
	.own_name = WIRE_AGENT,
	.other_name = WIRE_CONTROLLER,
	.types = 1 << WIRE_BEAT | 1 << WIRE_PROBE | 1 << WIRE_REQUEST,
	.clock_message = probed,
	.tick = tick,
};

/* What came before a proper end is still carried out, but nothing after a fault. */
static int serve_all(struct agent *agent)
{
	struct link *link = &agent->link;

	for (;;) {
		struct message *message;
		eventfd_t signals;
		int err;

		eventfd_read(link->ready_fd, &signals);
		err = dct_link_error(link);
		if (err && err != -EPIPE)
			return err;
		while ((message = dct_link_take(link, LINK_CALLS))) {
			serve(agent, message);
			free(message);
		}
		if (err)
			return 0;
		attend_engines(agent);
	}
}

static int run(struct agent *agent, int in_fd, int out_fd)
{
	struct dctest *tester = agent->tester;
	int err = dct_link_start(&agent->link, &link_ops, in_fd, out_fd);

	if (err)
		return dct_fail(tester, err, "cannot use standard input and output: %s",
				strerror(-err));
	tester->controller_fd = agent->link.ready_fd;
	err = serve_all(agent);
	dct_agent_unload(agent, NULL);
	dctest_set_frame_handler(tester, NULL, NULL);
	dct_link_stop(&agent->link);
	dct_ptp_close(&agent->ptp);
	tester->controller_fd = -1;
	return err ? dct_fail(tester, err, "the controller %s", agent->link.why) : 0;
}

int dctest_agent_run(struct dctest *tester, int in_fd, int out_fd, dctest_answerer *answerer,
		     void *context)
{
	struct agent *agent = calloc(1, sizeof(*agent));
	int err;

	if (!agent)
		return dct_no_memory(tester);
	agent->tester = tester;
	agent->answerer = answerer;
	agent->context = context;
	agent->counters = malloc(WIRE_PIECE_SIZE);
	agent->reply = malloc(WIRE_MESSAGE_MAX);
	err = agent->counters && agent->reply ? run(agent, in_fd, out_fd) : dct_no_memory(tester);
	free(agent->reply);
	free(agent->counters);
	free(agent);
	return err;
}
