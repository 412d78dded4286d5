// SPDX-License-Identifier: GPL-2.0
/* The model as a host: its ports, and a clock that runs only while the tester waits. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <zlib.h>

#include "model/model.h"
#include "util/alloc.h"
#include "util/interrupt.h"

#define CRC_OF_A_GOOD_FRAME    0x2144df1c /* over its FCS too */
#define NIC_MTU		       16366
#define EVENTS_BETWEEN_SIGNALS 1000000

static int host_create(struct dctest *tester)
{
	struct model *model = xcalloc(1, sizeof(*model));

	model->config = config_get();
	/* A time of 0 means "never" to the library. */
	model->events.now_ps = PSEC_PER_SEC;
	model->nics = xcalloc(model->config->ports, sizeof(*model->nics));
	model->cpu_frame_length = server_length((double)model->config->tester_fps, 0);
	switch_init(&model->sw, model->config, &model->events, &model->pool);
	tester->host_data = model;
	return 0;
}

static void host_destroy(struct dctest *tester)
{
	struct model *model = model_of(tester);

	for (unsigned int i = 0; i < model->config->ports; i++)
		free(model->nics[i].lanes);
	free(model->nics);
	switch_release(&model->sw);
	pool_release(&model->pool);
	events_release(&model->events);
	free(model);
}

static uint64_t host_now(struct dctest *tester)
{
	return model_now_ns(model_of(tester));
}

/* Each of two readings is rounded down. */
static uint64_t host_clock_resolution(struct dctest *tester)
{
	return 2;
}

static int host_wait(struct dctest *tester, uint64_t until_ns)
{
	struct model *model = model_of(tester);
	siginfo_t child;

	/* A command that the tester started takes no virtual time, so its effect has a fixed one. */
	if (waitid(P_ALL, 0, &child, WEXITED | WNOWAIT) && errno == EINTR)
		return -EINTR;
	faults_poll(&model->sw);

	events_run(&model->events, dp_min(until_ns, NEVER / PSEC_PER_NSEC) * PSEC_PER_NSEC,
		   EVENTS_BETWEEN_SIGNALS);
	return interrupted() ? -EINTR : 0;
}

static bool host_has_cpu(unsigned int cpu)
{
	return true;
}

static unsigned int host_default_cpu(const struct port *port, unsigned int rank)
{
	return rank;
}

static void describe_nic(const struct model *model, unsigned int number,
			 struct dctest_port_info *info)
{
	*info = (struct dctest_port_info){
		.driver = "model",
		.mac = { 0x02, 0, 0, 0, (number + 1) >> 8, number + 1 },
		.ifindex = number + 1,
		.mtu = NIC_MTU,
		.tx_queues = 1,
		.rx_queues = 1,
		.speed_bps = config_speed_bps(model->config, number),
		.numa_node = -1,
		.ptp_clock = -1,
		.peer_port = -1,
		.up = true,
		.carrier = true,
	};
	snprintf(info->name, sizeof(info->name), "%s%u", model->config->port_prefix, number + 1);
}

static int host_list(struct dctest *tester, struct dctest_port_info **ports, size_t *count)
{
	*count = model_of(tester)->config->ports;
	*ports = xcalloc(*count, sizeof(**ports));
	for (unsigned int i = 0; i < *count; i++)
		describe_nic(model_of(tester), i, &(*ports)[i]);
	return 0;
}

static int host_describe(struct dctest *tester, const struct dctest_port_config *config,
			 struct dctest_port_info *info)
{
	const struct model *model = model_of(tester);

	for (unsigned int i = 0; i < model->config->ports; i++) {
		describe_nic(model, i, info);
		if (!strcmp(info->name, config->name))
			return 0;
	}
	return dct_fail(tester, -ENODEV, "the model has no port %s; name %s1 to %s in --ports",
			config->name, model->config->port_prefix, info->name);
}

static int host_open(struct port *port, const struct dctest_port_config *config)
{
	struct model *model = model_of(port->tester);
	unsigned int number = port->info.ifindex - 1;

	if (model->nics[number].port)
		return dct_fail(port->tester, -EBUSY, "%s is open already", port->info.name);
	nic_open(model, number, port);
	return 0;
}

static void host_close(struct port *port)
{
	((struct nic *)port->host_data)->port = NULL;
}

static int host_check(struct port *port)
{
	return 0;
}

static int host_link_counters(struct port *port, struct dctest_link_counters *counters)
{
	*counters = ((struct nic *)port->host_data)->counters;
	return 0;
}

static int host_send(struct port *port, const void *frame, size_t length)
{
	nic_send_control(port->host_data, frame, length, false);
	return 0;
}

static int host_send_with_fcs(struct port *port, const void *frame, size_t length)
{
	if (!config_get()->nic_sets_fcs)
		return -EOPNOTSUPP;
	nic_send_control(port->host_data, frame, length - FRAME_FCS,
			 crc32(0, frame, length) != CRC_OF_A_GOOD_FRAME);
	return 0;
}

const struct host_ops model_host = {
	.create = host_create,
	.destroy = host_destroy,
	.now = host_now,
	.clock_resolution = host_clock_resolution,
	.wait = host_wait,
	.has_cpu = host_has_cpu,
	.default_cpu = host_default_cpu,
	.list = host_list,
	.describe = host_describe,
	.open = host_open,
	.close = host_close,
	.check = host_check,
	.link_counters = host_link_counters,
	.send = host_send,
	.send_with_fcs = host_send_with_fcs,
};
