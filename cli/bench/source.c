// SPDX-License-Identifier: GPL-2.0
/* Running what a source has planned. */
#include <linux/if_ether.h>
#include <stdlib.h>
#include <string.h>

#include "bench/source.h"
#include "bench/trial.h"
#include "util/alloc.h"
#include "util/error.h"

struct learners {
	struct learner *items;
	size_t count;
};

int load_check(const struct load *load)
{
	if (!load->burst != !load->burst_gap_ns)
		return fail(EXIT_USAGE, "--burst and --burst-gap belong together; give both");
	if (load->poisson && load->rate.kind == RATE_MAX)
		return fail(EXIT_USAGE, "--poisson needs a mean rate; give --rate");
	return 0;
}

int source_refuse_traffic(const struct invocation *call, const char *option)
{
	bool routed = options_given(call->options, "gateway");

	for (const struct option_spec *spec = traffic_group.specs; spec->name; spec++) {
		/* Tags are also those in which a port asks for its gateway. */
		if (!options_given(call->options, spec->name) || !strcmp(spec->name, "seed") ||
		    !strcmp(spec->name, "verify") || (routed && strstr(spec->name, "vlan")))
			continue;
		return fail(EXIT_USAGE, "the file of --%s describes the frames; leave out --%s",
			    option, spec->name);
	}
	return 0;
}

unsigned int source_mtu(const uint8_t *header, unsigned int size)
{
	bool tagged = packet_number(header + 2 * ETH_ALEN, 2) == ETH_P_8021Q;

	return size - ETH_HLEN - DCTEST_FCS_SIZE - (tagged ? sizeof(uint32_t) : 0);
}

int source_fit_ports(const struct source_needs *needs, struct rig *rig)
{
	if (needs->port_count && needs->port_count != rig->port_count)
		return fail(EXIT_USAGE,
			    "the traffic is for %u port%s, not %u; name as many in --ports",
			    needs->port_count, needs->port_count == 1 ? "" : "s", rig->port_count);

	for (unsigned int i = 0; rig->dry && needs->speeds_bps && i < needs->port_count; i++) {
		struct rig_port *port = &rig->ports[i];

		port->speed_bps = port->speed_bps ?: needs->speeds_bps[i];
		port->speed_source = port->speed_bps ? SPEED_OPTION : SPEED_UNKNOWN;
	}
	return 0;
}

static int create_learners(struct learners *learners, struct bench *bench,
			   const struct source_plan *plan)
{
	size_t count = plan->lesson_count ?: plan->trial.stream_count;
	unsigned int fps = bench->options->learning_fps;

	learners->items = xcalloc(count, sizeof(*learners->items));
	for (size_t i = 0; i < count; i++) {
		struct learner *learner = &learners->items[learners->count];
		int err;

		if (plan->lesson_count)
			err = learner_create(learner, &bench->rig, plan->lessons[i].mesh,
					     plan->lessons[i].traffic, fps);
		else if (plan->trial.streams[i].rx_port_count == 1 && !bench->traffic->stack.hosts)
			err = learner_create_for_stream(learner, &bench->rig,
							&plan->trial.streams[i], fps);
		else
			continue;
		if (err)
			return err;
		learners->count++;
	}
	return 0;
}

static int teach(struct learners *learners, struct bench *bench, const struct source_plan *plan)
{
	int err = create_learners(learners, bench, plan);

	for (size_t i = 0; !err && i < plan->lesson_count; i++)
		err = routing_open_paths(&bench->routing, plan->lessons[i].mesh,
					 &plan->lessons[i].traffic->stack);
	for (size_t i = 0; !err && i < learners->count; i++)
		err = learner_teach(&learners->items[i])
			      ?: rig_sleep(&bench->rig, learners->items[i].gap_ns);
	return err ?: rig_sleep(&bench->rig, bench->options->rfc ? RFC_LEARNING_NS : LEARNING_NS);
}

static int refresh(void *context, uint64_t *next_ns)
{
	struct learners *learners = context;
	int err = 0;

	*next_ns = UINT64_MAX;
	for (size_t i = 0; !err && i < learners->count; i++) {
		uint64_t own_ns;

		err = learner_refresh(&learners->items[i], &own_ns);
		*next_ns = own_ns < *next_ns ? own_ns : *next_ns;
	}
	return err;
}

static void name_dead_path(const struct rig *rig, const struct source_plan *plan,
			   const struct dctest_result *raw)
{
	for (const struct dctest_path *path = raw->paths; path < raw->paths + raw->path_count;
	     path++) {
		const char *name = NULL;

		if (!path->counters.sent || path->counters.received)
			continue;
		for (size_t i = 0; i < plan->row_count; i++)
			name = plan->rows[i].first_stream <= path->stream ? plan->rows[i].name
									  : name;
		result_add_check(
			rig->result, VERDICT_INCONCLUSIVE,
			"dead path: no frame%s%s from %s reached %s; check the cabling and the device's VLANs, filters and MTU, or pass --no-check if that is intended",
			name ? " of flow " : "", name ?: "", rig->ports[path->tx_port].info.name,
			rig->ports[path->rx_port].info.name);
		return;
	}
}

int source_run(struct bench *bench, const struct source_plan *plan, const struct load *load,
	       struct stats *stats)
{
	struct learners learners = {};
	struct trial_config config = {
		.label = "sending",
		.quiet_ns = bench->options->drain_ns ?: RFC_DRAIN_NS,
		.keep_interrupted = true,
		.tick = refresh,
		.context = &learners,
	};
	int err;

	err = clock_choose(&(struct workload){ .bench = bench }, load, &config.stamps);
	if (!err && plan->learn)
		err = teach(&learners, bench, plan);
	if (!err)
		err = trial_run(&bench->rig, &plan->trial, &config, stats);
	if (!err && plan->learn)
		name_dead_path(&bench->rig, plan, stats->raw);

	for (size_t i = 0; i < learners.count; i++)
		learner_destroy(&learners.items[i]);
	free(learners.items);
	return err;
}
