// SPDX-License-Identifier: GPL-2.0
/* The host table of ports that are an agent's. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "remote/remote.h"

struct remote *dct_remote_find(const struct dctest *tester, const char *name)
{
	const char *colon = tester->host_count ? strrchr(name, ':') : NULL;

	for (unsigned int i = 0; colon && i < tester->host_count; i++) {
		struct remote *remote = dct_remote(tester, i);

		if (strlen(remote->name) == (size_t)(colon - name) &&
		    !memcmp(remote->name, name, colon - name))
			return remote;
	}
	return NULL;
}

static struct wire_config config_of(const struct remote *remote,
				    const struct dctest_port_config *config)
{
	struct wire_config wire = {
		.role = config->role,
		.only_ethertype = config->only_ethertype,
		.force = config->force,
	};

	snprintf(wire.name, sizeof(wire.name), "%s", config->name + strlen(remote->name) + 1);
	snprintf(wire.engine, sizeof(wire.engine), "%s", config->engine ?: "auto");
	return wire;
}

static void info_of(struct remote *remote, const struct wire_port *wire,
		    struct dctest_port_info *info)
{
	int length;

	dct_wire_to_info(info, wire);
	length = snprintf(info->name, sizeof(info->name), "%.*s:", DCTEST_NAME_SIZE - 2,
			  remote->name);
	snprintf(info->name + length, sizeof(info->name) - length, "%.*s",
		 (int)sizeof(wire->name) - 1 - length, wire->name);
	info->engine = dct_remote_word(remote, wire->engine, sizeof(wire->engine));
	info->carries = dct_remote_word(remote, wire->carries, sizeof(wire->carries));
}

static int ask_for_port(struct remote *remote, struct wire_request request,
			const struct wire_config *config, struct wire_port *wire)
{
	struct answer answer = {};
	int err = dct_remote_await(remote)
			  ?: dct_remote_call(remote, request, config, sizeof(*config), &answer);

	if (!err && answer.length != sizeof(*wire))
		err = dct_remote_nonsense(remote);
	if (!err)
		memcpy(wire, answer.data, sizeof(*wire));
	free(answer.message);
	return err;
}

int dct_remote_describe(struct remote *remote, const struct dctest_port_config *config,
			struct dctest_port_info *info)
{
	const struct wire_config wanted = config_of(remote, config);
	struct wire_port wire;
	int err = ask_for_port(remote, (struct wire_request){ .op = OP_DESCRIBE }, &wanted, &wire);

	if (!err)
		info_of(remote, &wire, info);
	return err;
}

int dctest_host_ports(struct dctest *tester, unsigned int host, struct dctest_port_info **ports,
		      size_t *count)
{
	struct remote *remote;
	struct answer answer;
	int err;

	if (host >= tester->host_count)
		return dct_fail(tester, -EINVAL, "there is no host %u", host);
	remote = dct_remote(tester, host);
	err = dct_remote_await(remote)
		      ?: dct_remote_call(remote, (struct wire_request){ .op = OP_LIST }, NULL, 0,
					 &answer);
	if (err)
		return err;
	*count = answer.length / sizeof(struct wire_port);
	*ports = calloc(*count + 1, sizeof(**ports));
	for (size_t i = 0; *ports && i < *count; i++)
		info_of(remote, (const struct wire_port *)answer.data + i, &(*ports)[i]);
	free(answer.message);
	return *ports ? 0 : dct_no_memory(tester);
}

void dct_remote_post_open(struct remote *remote, unsigned int number,
			  const struct dctest_port_config *config)
{
	const struct wire_config wanted = config_of(remote, config);

	dct_remote_post(remote, (struct wire_request){ .op = OP_OPEN, .port = number }, &wanted,
			sizeof(wanted));
}

int dct_remote_open(struct remote *remote, struct port *port,
		    const struct dctest_port_config *config)
{
	const struct wire_request request = { .op = OP_OPEN, .port = port->number };
	const struct wire_config wanted = config_of(remote, config);
	struct engine *engine = &remote->engine;
	struct wire_port wire;
	int err;

	err = ask_for_port(remote, request, &wanted, &wire) ?: dct_remote_await_clock(remote);
	if (!err)
		err = engine->ops->listen(engine, !!engine->tester->frame_handler);
	if (err)
		return err;
	info_of(remote, &wire, &port->info);
	if (!port->info.engine || (wire.peer_port >= 0 && !dct_engine_port(engine, wire.peer_port)))
		return dct_remote_nonsense(remote);

	port->info.peer_port = wire.peer_port < 0 ? -1 : wire.peer_port;
	port->drops_counted_frames = wire.flags & WIRE_DROPS_COUNTED;
	port->host = &dct_remote_host;
	port->engine = engine;
	engine->port_count++;
	return 0;
}

static int get(struct port *port, enum wire_op op, void *to, size_t size)
{
	return dct_remote_get(dct_remote_of(port->engine),
			      (struct wire_request){ .op = op, .port = port->number }, to, size);
}

static int remote_check(struct port *port)
{
	return get(port, OP_CHECK, &port->info.mtu, sizeof(port->info.mtu));
}

static int remote_link_counters(struct port *port, struct dctest_link_counters *counters)
{
	uint8_t bytes[sizeof(*counters)];
	int err = get(port, OP_LINK, bytes, sizeof(bytes));

	if (err)
		return err;
	memcpy(counters, bytes, sizeof(bytes));
	counters->counts_pause = bytes[offsetof(struct dctest_link_counters, counts_pause)];
	counters->counts_pfc = bytes[offsetof(struct dctest_link_counters, counts_pfc)];
	return 0;
}

/* It waits for the reply, so that the times before and after the call enclose the sending. */
static int send_there(struct port *port, const void *frame, size_t length, bool damaged)
{
	const struct wire_request request = { .op = OP_SEND,
					      .port = port->number,
					      .what = damaged };
	struct answer answer;
	int err = dct_remote_call(dct_remote_of(port->engine), request, frame, length, &answer);

	free(answer.message);
	return err;
}

static int remote_send(struct port *port, const void *frame, size_t length)
{
	return send_there(port, frame, length, false);
}

/* The only FCS that anybody chooses is the wrong one, which the agent makes again. */
static int remote_send_with_fcs(struct port *port, const void *frame, size_t length)
{
	return send_there(port, frame, length - DCTEST_FCS_SIZE, true);
}

static unsigned int remote_default_cpu(const struct port *port, unsigned int rank)
{
	return WIRE_ANY_CPU | rank;
}

/* The agent closes its ports when it ends. */
static void remote_close(struct port *port)
{
}

const struct host_ops dct_remote_host = {
	.default_cpu = remote_default_cpu,
	.close = remote_close,
	.check = remote_check,
	.link_counters = remote_link_counters,
	.send = remote_send,
	.send_with_fcs = remote_send_with_fcs,
};
