// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>
#include <string.h>

#include "bench/multicast/multicast.h"
#include "bench/rig_needs.h"
#include "lab/builtin_features.h"
#include "options/common.h"
#include "util/alloc.h"
#include "util/error.h"
#include "util/text.h"

#define RFC_DURATION_NS	  (30 * NSEC_PER_SEC)
#define BUILTIN_BRIEF_NS  (500 * NSEC_PER_MSEC)
#define BUILTIN_RECEIVERS 2
#define SPARE_GROUPS	  4096

const struct column multicast_summary_columns[] = {
	COLUMN("igmp_version", "Membership", UNIT_TEXT, COLUMN_SHOW_IF_SET),
	COLUMN("first_group", "First group", UNIT_TEXT, COLUMN_SHOW_IF_SET),
	COLUMN("source", "Source", UNIT_TEXT, COLUMN_SHOW_IF_SET),
	COLUMN("receivers", "Receivers", UNIT_TEXT, COLUMN_SHOW_IF_NONZERO | COLUMN_LIST),
	COLUMN("observers", "Watching for leaks", UNIT_TEXT, COLUMN_SHOW_IF_NONZERO | COLUMN_LIST),
	COLUMN("burdening", "Burdening", UNIT_TEXT, COLUMN_SHOW_IF_NONZERO | COLUMN_LIST),
	COLUMN("mtu", "MTU of the source", UNIT_BYTES, 0),
	COLUMN("queries", "Queries heard", UNIT_COUNT, 0),
	COLUMN_INCLUDE(bench_summary_columns),
	{}
};

const struct column multicast_columns[] = { COLUMN("frame_size", "Size", UNIT_BYTES, COLUMN_SHOW),
					    COLUMN("groups", "Groups", UNIT_COUNT, COLUMN_SHOW),
					    COLUMN("egress_ports", "Receivers", UNIT_COUNT, 0),
					    {} };

void multicast_report(const struct multicast *multicast, struct row *row, uint32_t groups)
{
	row_set_u64(row, "groups", groups);
	row_set_u64(row, "egress_ports", multicast->receivers.count);
}

void multicast_report_leaks(const struct subject *subject, struct row *row, uint64_t frames)
{
	if (frames || multicast_of(subject)->observers.count)
		row_set_u64(row, "leaked", frames);
	if (frames)
		result_add_check(
			subject->call->result, VERDICT_FAILED,
			"%s at %g bytes: %s frames leaked to ports that did not join; check the device's snooping and querier",
			subject->procedure->layout->test, frame_size_mean(subject->workload.size),
			human((double)frames, UNIT_COUNT).text);
}

static struct multicast *multicast_of_bench(struct bench *bench)
{
	return container_of(bench, struct multicast, bench);
}

struct multicast *multicast_of(const struct subject *subject)
{
	return multicast_of_bench(subject->bench);
}

void multicast_aim(struct workload *workload, struct group_range groups, unsigned int multicast,
		   unsigned int unicast)
{
	struct bench *bench = workload->bench;

	bench->mesh.flooded = (double)multicast / (multicast + unicast);
	traffic_destroy(&workload->traffic);
	traffic_create(&workload->traffic, bench->traffic, &bench->mesh, workload->size);
	groups_adapt_traffic(&workload->traffic, bench->traffic, &multicast_of_bench(bench)->plan,
			     groups, multicast, unicast);
}

static void aim_at_all_groups(struct workload *workload)
{
	multicast_aim(workload, multicast_of_bench(workload->bench)->groups, 1, 0);
}

struct group_range multicast_spare_group(struct multicast *multicast)
{
	return (struct group_range){
		multicast->groups.count + multicast->spares_used++ % SPARE_GROUPS, 1
	};
}

static int need_ports(const struct multicast *multicast, unsigned int receivers)
{
	unsigned int observers = multicast->observers.count, burdening = multicast->burdening.count;
	char *roles = xasprintf("1 that sends, %u or more that %s", receivers,
				receivers > 1 ? "join and leave" : "receive");
	int err;

	if (observers)
		text_append(&roles, ", ", "%u that joins nothing and watches for leaks", observers);
	if (burdening)
		text_append(&roles, ", ", "%u that burden the device", burdening);
	err = rig_need_ports(multicast->call, 1 + receivers + observers + burdening, roles);
	free(roles);
	return err;
}

static int assign_ports(struct multicast *multicast, unsigned int needs)
{
	const struct options *options = multicast->call->options;
	const struct burden_options *burden = options_get(options, &burden_group);
	const struct port_options *named = options_get(options, &port_group);
	unsigned int burdening = burden && burden->rate.kind ? burden->ports : 0;
	unsigned int observers = multicast->options->observers, receivers = BUILTIN_RECEIVERS;
	bool builtin = port_options_builtin(named);

	if (!options_given(options, "observers") && !(needs & MULTICAST_HOSTS))
		observers = builtin || needs & MULTICAST_OBSERVER ||
			    named->ports.count >= 3 + burdening;
	if (!observers && needs & MULTICAST_OBSERVER)
		return fail(
			EXIT_USAGE,
			"with no observer, flooding would pass for capacity; give --observers 1");
	if (!burdening && options_given(options, "burden-ports"))
		return fail(EXIT_USAGE, "--burden-ports have no load; give --burden, such as 50%%");
	if (!builtin)
		receivers = named->ports.count - 1 - observers - burdening;

	multicast->receivers = (struct port_range){ 1, receivers };
	multicast->observers = (struct port_range){ 1 + receivers, observers };
	multicast->burdening = (struct port_range){ 1 + receivers + observers, burdening };
	return need_ports(multicast, needs & MULTICAST_HOSTS ? 2 : 1);
}

/* The mesh is only the source and the receivers, so that what it floods goes to just these. */
static int join_source(struct mesh *mesh, const struct rig *rig)
{
	unsigned int receivers = container_of(rig, struct multicast, bench.rig)->receivers.count;

	mesh->port_count = 1 + receivers;
	mesh->flooded = 1;
	for (unsigned int i = 1; i <= receivers; i++)
		mesh_add_path(mesh, 0, i);
	return 0;
}

static void report_ports(const struct rig *rig, const char *key, struct port_range ports)
{
	const char *names[DCTEST_PORTS_MAX];

	for (unsigned int i = 0; i < ports.count; i++)
		names[i] = rig->ports[ports.first + i].info.name;
	row_set_text_list(result_summary(rig->result), key, names, ports.count);
}

static void report_setup(const struct multicast *multicast)
{
	const struct rig *rig = &multicast->bench.rig;
	struct row *summary = result_summary(rig->result);

	row_set_text(summary, "igmp_version", igmp_version_names[multicast->membership.version]);
	row_set_text(summary, "first_group", ip_format(&multicast->plan.first).text);
	row_set_text(summary, "source", rig->ports[0].info.name);
	row_set_u64(summary, "mtu", rig->ports[0].info.mtu);
	report_ports(rig, "receivers", multicast->receivers);
	report_ports(rig, "observers", multicast->observers);
	report_ports(rig, "burdening", multicast->burdening);
}

/* A device that adds or removes a tunnel's headers changes what fills the receivers' lines. */
static int look_at_egress(struct multicast *multicast)
{
	struct egress_shape *egress = &multicast->egress;
	struct sightings seen;
	uint32_t *ids = xcalloc(multicast->groups.count, sizeof(*ids));
	int err = multicast_probe(multicast, multicast->groups, PROBE_SIZE, &seen);

	for (uint32_t i = 0; !err && i < multicast->groups.count; i++) {
		const struct sighting *sighting = sighting_at(&seen, i, 1);
		unsigned int known = 0;

		if (!sighting->copies)
			continue;
		egress->tunnel = sighting->tunnel;
		multicast->bench.added_bytes = sighting->added_bytes;
		while (known < egress->tunnels && ids[known] != sighting->tunnel_id)
			known++;
		if (known == egress->tunnels && strcmp(sighting->tunnel, "none"))
			ids[egress->tunnels++] = sighting->tunnel_id;
	}
	free(ids);
	free(seen.items);
	return err;
}

/* Fails unless the groups reach all of their members. */
static int join_or_fail(struct multicast *multicast, struct port_range ports,
			struct group_range groups, struct reach *reach)
{
	const struct rig *rig = &multicast->bench.rig;
	int err = multicast_join(multicast, ports, groups, multicast->options->wait_ns, reach);
	struct ip_address group;

	if (err || !reach->missing)
		return err;
	group = group_address(&multicast->plan, reach->first_missing);
	return fail(
		EXIT_UNMEASURED,
		"dead path: %s joined %s but gets none of it from %s (%u of %u groups are missing); check the cabling and the device's VLANs, %s and group limit",
		rig->ports[reach->missing_port].info.name, ip_format(&group).text,
		rig->ports[0].info.name, reach->missing, reach->groups,
		igmp_version_names[multicast->membership.version]);
}

/*
 * An observer that nothing can reach would vouch for any device. One that the frame to all hosts
 * does not reach, as behind a router, briefly joins a group that is in the table already.
 */
static int prove_observers(struct multicast *multicast)
{
	struct port_range observers = multicast->observers;
	struct group_range group = { 0, 1 };
	struct sightings seen;
	struct reach reach;
	bool proved = true;
	int err = multicast_probe(multicast, group, PROBE_SIZE, &seen);

	for (unsigned int port = observers.first; port < observers.first + observers.count; port++)
		proved &= sighting_at(&seen, 0, port)->copies ||
			  sighting_at(&seen, 1, port)->copies;
	free(seen.items);
	if (err || proved)
		return err;

	err = join_or_fail(multicast, observers, group, &reach);
	err = err ?: membership_change(&multicast->membership, IGMP_LEAVE, observers, group);
	/* This waits until the group goes to the receivers alone again. */
	return err ?: join_or_fail(multicast, multicast->receivers, group, &reach);
}

static int join_groups(struct multicast *multicast)
{
	const struct rig *rig = &multicast->bench.rig;
	uint64_t start_ns = rig_now(rig);
	struct reach reach;
	int err = join_or_fail(multicast, multicast->receivers, multicast->groups, &reach);

	if (err)
		return err;
	multicast->floods = reach.leaked;
	multicast->joining_ns = rig_now(rig) - start_ns;
	return prove_observers(multicast) ?: look_at_egress(multicast);
}

static int start_hosts(struct multicast *multicast, bool ipv6)
{
	enum igmp_version version = multicast->options->igmp == 2 ? IGMP_V2 : IGMP_V3;
	struct bench *bench = &multicast->bench;

	return membership_start(&multicast->membership, &bench->rig, bench->traffic,
				&multicast->plan, ipv6 ? MLD_V2 : version,
				bench->options->learning_fps);
}

int multicast_open(struct multicast *multicast, const struct invocation *call, unsigned int needs)
{
	struct bench_config config = { .join = join_source };
	struct bench *bench = &multicast->bench;
	const struct stack_options *stack;
	bool ipv6;
	int err;

	*multicast = (struct multicast){
		.call = call,
		.options = options_get(call->options, &multicast_group),
	};
	multicast->groups.count = multicast->options->groups;
	err = multicast_check_options(call) ?: assign_ports(multicast, needs);
	config.builtin_ports = multicast->burdening.first + multicast->burdening.count;
	err = err ?: bench_open(bench, call, &config);
	if (err)
		return err;

	bench->adapt = aim_at_all_groups;
	stack = &bench->traffic->stack;
	ipv6 = stack->inner == INNER_SAME ? stack->ipv6 : stack->inner == INNER_IPV6;
	err = multicast_plan_groups(multicast, ipv6);
	if (!err && bench->rig.builtin.port_count)
		err = builtin_switch_snoop(&bench->rig.builtin, ipv6, multicast->options->igmp);
	if (err) {
		bench_close(bench);
		return err;
	}

	err = start_hosts(multicast, ipv6);
	report_setup(multicast);
	if (!err && !(needs & MULTICAST_HOSTS))
		err = join_groups(multicast);
	if (err)
		multicast_close(multicast);
	return err;
}

void multicast_close(struct multicast *multicast)
{
	membership_stop(&multicast->membership);
	row_set_u64(result_summary(multicast->call->result), "queries",
		    multicast->membership.queries);
	bench_close(&multicast->bench);
}

static void choose_duration(struct bench *bench, const struct invocation *call)
{
	if (options_given(call->options, "duration"))
		return;
	if (bench->options->rfc)
		bench->duration_ns = RFC_DURATION_NS;
	else if (bench->rig.shaped_bps && call->command->layout != &aggregated_layout)
		bench->duration_ns = BUILTIN_BRIEF_NS;
}

static void list_departures(const struct multicast *multicast,
			    const struct procedure *const *procedures)
{
	const struct bench *bench = &multicast->bench;
	struct result *result = bench->rig.result;

	if (bench->duration_ns < RFC_DURATION_NS && *procedures != &group_capacity_procedure)
		result_add_departure(result, "Full-length trials last %s; RFC 3918 asks for 30 s",
				     human((double)bench->duration_ns, UNIT_NS).text);
	if (bench->traffic->sizes.count < 7)
		result_add_departure(result,
				     "Fewer than the seven frame sizes of RFC 3918 are tested");
	if (!multicast->observers.count)
		result_add_departure(result, "No port watches for leaks");
	if (multicast->floods)
		result_add_departure(result, "The device floods groups to ports that did not join");
}

int multicast_run(const struct invocation *call, unsigned int needs,
		  const struct procedure *const *procedures)
{
	struct multicast multicast;
	int err = multicast_open(&multicast, call, needs);

	if (err)
		return err;
	choose_duration(&multicast.bench, call);
	list_departures(&multicast, procedures);
	err = procedures_run_on(&multicast.bench, call, procedures);
	multicast_close(&multicast);
	return err;
}
