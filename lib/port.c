// SPDX-License-Identifier: GPL-2.0
/* Opening ports, and choosing an engine for each. */
#include <endian.h>
#include <datapath/base.h>
#include <stdlib.h>
#include <string.h>
#include <zlib.h>

#include "engines/engine.h"
#include "remote/remote.h"

static bool engine_wanted(const struct engine_ops *ops, const char *name)
{
	return !name || !strcmp(name, "auto") || !strcmp(name, ops->name);
}

static int engine_get(struct dctest *tester, unsigned int index)
{
	struct engine *engine;
	int err;

	if (tester->engines[index])
		return 0;
	err = dct_engines[index]->create(tester, &engine);
	if (err)
		return err;
	engine->ops = dct_engines[index];
	engine->tester = tester;
	pthread_mutex_lock(&tester->skew_lock);
	tester->engines[index] = engine;
	if (tester->skew && engine->ops->set_skew)
		engine->ops->set_skew(engine, tester->skew);
	pthread_mutex_unlock(&tester->skew_lock);
	return 0;
}

static const char *first_usable_engine(struct dctest *tester, const char *name)
{
	for (unsigned int i = 0; dct_engines[i]; i++) {
		if (engine_wanted(dct_engines[i], name) && !engine_get(tester, i))
			return dct_engines[i]->name;
	}
	return NULL;
}

int dctest_port_list(struct dctest *tester, struct dctest_port_info **ports, size_t *count)
{
	const char *engine = first_usable_engine(tester, NULL);
	int err = tester->host->list(tester, ports, count);

	for (size_t i = 0; !err && i < *count; i++)
		(*ports)[i].engine = engine;
	return err;
}

int dctest_port_describe(struct dctest *tester, const struct dctest_port_config *config,
			 struct dctest_port_info *info)
{
	struct remote *remote = dct_remote_find(tester, config->name);
	int err;

	if (remote)
		return dct_remote_describe(remote, config, info);
	err = tester->host->describe(tester, config, info);
	if (!err)
		info->engine = first_usable_engine(tester, config->engine);
	return err;
}

static int port_admit(const struct port *port, const struct dctest_port_config *config)
{
	const struct dctest_port_info *info = &port->info;

	if (info->carries && config->role != DCTEST_PORT_LISTEN && !config->force)
		return dct_fail(
			port->tester, -EKEYREJECTED,
			"%s carries %s, which test traffic would disrupt; use another port, or --force",
			info->name, info->carries);
	if (!info->up)
		return dct_fail(port->tester, -ENETDOWN,
				"%s is down; bring it up with \"ip link set\"", info->name);
	if (!info->carrier && config->role != DCTEST_PORT_LISTEN)
		return dct_fail(port->tester, -ENOLINK,
				"%s has no link; check the cable, and that the other end is up",
				info->name);
	return 0;
}

static int port_try_engine(struct port *port, unsigned int index)
{
	struct dctest *tester = port->tester;
	struct engine *engine;
	int err;

	err = engine_get(tester, index);
	if (err)
		return err;
	engine = tester->engines[index];
	if (!engine->port_count) {
		err = engine->ops->listen(engine, !!tester->frame_handler);
		if (err)
			return err;
	}
	err = engine->ops->open(engine, port);
	if (err)
		return err;

	engine->port_count++;
	port->engine = engine;
	port->info.engine = engine->ops->name;
	port->info.engine_stamps = engine->ops->stamps;
	return 0;
}

/* When none works, the last one's reason stands: it is the one that needs the least. */
static int port_choose_engine(struct port *port, const char *name)
{
	int err = dct_fail(port->tester, -EINVAL, "there is no engine called %s", name ?: "auto");

	for (unsigned int i = 0; err && dct_engines[i]; i++) {
		/* Only the last engine takes no frame away from others. */
		if (port->only_ethertype ? !dct_engines[i + 1]
					 : engine_wanted(dct_engines[i], name))
			err = port_try_engine(port, i);
	}
	return err;
}

static int open_here(struct port *port, const struct dctest_port_config *config)
{
	struct dctest *tester = port->tester;
	int err;

	port->host = tester->host;
	err = tester->host->describe(tester, config, &port->info) ?: port_admit(port, config);
	if (!err)
		err = tester->host->open(port, config);
	if (err)
		return err;
	err = port_choose_engine(port, config->engine);
	if (err)
		tester->host->close(port);
	return err;
}

static int check_room(struct dctest *tester, size_t count)
{
	if (count > DCTEST_PORTS_MAX - tester->port_count)
		return dct_fail(tester, -E2BIG, "a test has at most %d ports", DCTEST_PORTS_MAX);
	if (tester->state == TRIAL_SENDING || tester->state == TRIAL_SENT)
		return dct_fail(tester, -EINVAL, "a port cannot be opened during a trial");
	/* An agent opens no port while it has the last trial's counters. */
	if (tester->host_count)
		dct_trial_discard(tester);
	return 0;
}

static int open_one(struct dctest *tester, const struct dctest_port_config *config)
{
	struct remote *remote = dct_remote_find(tester, config->name);
	struct port *port;
	int err;

	port = calloc(1, sizeof(*port));
	if (!port)
		return dct_no_memory(tester);
	port->tester = tester;
	port->number = tester->port_count;
	port->role = config->role;
	port->only_ethertype = config->role == DCTEST_PORT_LISTEN ? config->only_ethertype : 0;

	err = remote ? dct_remote_open(remote, port, config) : open_here(port, config);
	if (err) {
		free(port);
		return err;
	}

	tester->ports[tester->port_count++] = port;
	if (port->info.peer_port >= 0)
		tester->ports[port->info.peer_port]->info.peer_port = (int)port->number;
	return (int)port->number;
}

int dctest_port_open(struct dctest *tester, const struct dctest_port_config *config)
{
	return check_room(tester, 1) ?: open_one(tester, config);
}

int dctest_ports_open(struct dctest *tester, const struct dctest_port_config *configs, size_t count)
{
	int err = check_room(tester, count);

	for (size_t i = 0; !err && i < count; i++) {
		struct remote *remote = dct_remote_find(tester, configs[i].name);

		if (remote)
			dct_remote_post_open(remote, tester->port_count + i, &configs[i]);
	}
	for (size_t i = 0; err >= 0 && i < count; i++)
		err = open_one(tester, &configs[i]);
	for (unsigned int i = 0; err < 0 && i < tester->host_count; i++)
		dct_remote_forget(dct_remote(tester, i));
	return err < 0 ? err : 0;
}

const struct dctest_port_info *dctest_port_info(const struct dctest *tester, unsigned int port)
{
	return port < tester->port_count ? &tester->ports[port]->info : NULL;
}

static int check_frame(struct dctest *tester, unsigned int port, size_t length)
{
	if (port >= tester->port_count || tester->ports[port]->role == DCTEST_PORT_LISTEN)
		return dct_fail(tester, -EINVAL, "port %u is not open for sending", port);
	if (length < DP_ETHERNET_SIZE || length > DCT_LENGTH_MAX)
		return dct_fail(tester, -EINVAL, "a frame cannot be %zu bytes long", length);
	return 0;
}

int dctest_port_send(struct dctest *tester, unsigned int port, const void *frame, size_t length)
{
	return check_frame(tester, port, length)
		       ?: tester->ports[port]->host->send(tester->ports[port], frame, length);
}

int dctest_port_send_damaged(struct dctest *tester, unsigned int port, const void *frame,
			     size_t length)
{
	uint8_t bytes[DCT_LENGTH_MAX + DCTEST_FCS_SIZE];
	int err = check_frame(tester, port, length);
	uint32_t wrong_fcs;

	if (err)
		return err;
	wrong_fcs = htole32(~crc32(0, frame, length));
	memcpy(bytes, frame, length);
	memcpy(bytes + length, &wrong_fcs, sizeof(wrong_fcs));
	err = -EOPNOTSUPP;
	if (tester->ports[port]->host->send_with_fcs)
		err = tester->ports[port]->host->send_with_fcs(tester->ports[port], bytes,
							       length + sizeof(wrong_fcs));
	if (err == -EOPNOTSUPP)
		return dct_fail(tester, err, "the driver of %s cannot send a wrong FCS",
				tester->ports[port]->info.name);
	return err;
}
