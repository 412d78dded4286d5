// SPDX-License-Identifier: GPL-2.0
#include <dctest/port.h>
#include <stdlib.h>
#include <string.h>

#include "model/config.h"
#include "util/alloc.h"
#include "util/error.h"

#define VARIABLE "DCTEST_MODEL"
/* Picoseconds overflow after 213 days. */
#define TIME_MAX_NS (86400 * NSEC_PER_SEC)

#define SETTING(key, kind, member, ...)                                                    \
	{                                                                                  \
		.name = (key), .type = &(kind), OPTION_FIELD(struct model_config, member), \
		__VA_ARGS__                                                                \
	}
#define TIME(key, member, ...) \
	SETTING(key, option_duration, member, .max = TIME_MAX_NS, __VA_ARGS__)

static const struct option_spec specs[] = {
	SETTING("ports", option_uint, ports, .initial = "8", .min = 1, .max = DCTEST_PORTS_MAX),
	SETTING("prefix", option_string, port_prefix, .initial = "m"),
	SETTING("speed", option_speed, speeds_bps, .initial = "10G", .flags = OPTION_COMMAS),
	SETTING("mtu", option_uint, mtu, .initial = "9216"),
	SETTING("buffer", option_u64, buffer_bytes, .initial = "256k"),
	SETTING("buffer-frames", option_u64, buffer_frames, .min = 1),
	TIME("latency", latency_ns, .initial = "500ns"),
	SETTING("switching", option_choice, switching,
		.choices = STRINGS("store-and-forward", "cut-through")),
	SETTING("queues", option_choice, queues, .choices = STRINGS("output", "input")),
	SETTING("trunk", option_uint, trunk, .min = 1, .max = DCTEST_PORTS_MAX),
	SETTING("forward-errors", option_flag, forwards_errors),
	SETTING("limit", option_u64, limit_fps, .min = 1),
	SETTING("skew", option_uint, skew_ppm, .max = 100000),

	SETTING("trust", option_choice, dcb.trust, .choices = STRINGS("priority", "dscp")),
	SETTING("pfc", option_uint, dcb.pfc, .flags = OPTION_COMMAS, .max = 7),
	SETTING("pause", option_flag, dcb.link_pause),
	TIME("pause-response", dcb.response_ns, .initial = "300ns"),
	SETTING("xoff", option_u64, dcb.xoff_bytes, .initial = "64k"),
	SETTING("xon", option_u64, dcb.xon_bytes, .initial = "32k"),
	SETTING("headroom", option_u64, dcb.headroom_bytes, .initial = "64k"),
	TIME("watchdog", dcb.detection_ns),
	TIME("watchdog-restore", dcb.restoration_ns, .initial = "200ms"),
	SETTING("watchdog-action", option_choice, dcb.watchdog_action,
		.choices = STRINGS("drop", "forward")),
	SETTING("ets", option_uint, dcb.weights, .flags = OPTION_COMMAS, .max = 100),
	SETTING("strict", option_uint, dcb.strict, .flags = OPTION_COMMAS, .max = 7),
	SETTING("ecn-min", option_u64, dcb.ecn_min_bytes, .min = 1),
	SETTING("ecn-max", option_u64, dcb.ecn_max_bytes),
	SETTING("nic-pause", option_choice, dcb.nic,
		.choices = STRINGS("passes", "obeys", "discards")),
	SETTING("pause-ignores", option_uint, dcb.ignored, .flags = OPTION_COMMAS, .max = 7),
	SETTING("pause-all", option_flag, dcb.pauses_all),
	TIME("pause-late", dcb.late_ns),
	SETTING("pause-mute", option_flag, dcb.mute),
	SETTING("ets-rigid", option_flag, dcb.rigid),
	SETTING("ecn-all", option_flag, dcb.marks_all),

	SETTING("table", option_uint, table_size, .initial = "16384", .max = 1 << 24),
	SETTING("learning-rate", option_u64, learning_fps, .min = 1),
	TIME("ageing", ageing_ns, .initial = "300s", .min = 1),
	SETTING("flood", option_flag, flood, .initial = "true"),
	SETTING("broadcast", option_flag, broadcast, .initial = "true"),

	SETTING("snooping", option_flag, snooping.on, .initial = "true"),
	SETTING("flood-unknown-groups", option_flag, snooping.floods_unknown),
	SETTING("groups", option_uint, snooping.groups, .initial = "4096", .min = 1,
		.max = 1 << 20),
	SETTING("groups-full", option_choice, snooping.when_full,
		.choices = STRINGS("ignore", "evict", "flood")),
	TIME("join-delay", snooping.join_ns),
	TIME("leave-delay", snooping.leave_ns),
	TIME("query-interval", snooping.query_ns, .initial = "125s", .min = NSEC_PER_USEC),

	SETTING("fcf", option_flag, fabric.on),
	SETTING("fcf-logins", option_uint, fabric.logins, .initial = "65535", .max = 65535),
	SETTING("fcf-fault", option_choice, fabric.fault, .choices = FABRIC_FAULT_NAMES),

	SETTING("drop", option_u64, drop_every, .min = 1),
	SETTING("duplicate", option_u64, duplicate_every, .min = 1),
	SETTING("corrupt", option_u64, corrupt_every, .min = 1),
	SETTING("corrupt-offset", option_uint, corrupt_offset, .initial = "42"),
	SETTING("reorder", option_u64, reorder_every, .min = 1),
	TIME("reorder-delay", reorder_ns, .initial = "1us"),
	SETTING("dead", option_uint, dead_path, .flags = OPTION_COMMAS, .min = 1),
	TIME("outage", outage_ns),
	SETTING("outage-file", option_string, outage_file),
	TIME("recovery", recovery_ns),

	SETTING("nic-fcs", option_flag, nic_sets_fcs),
	SETTING("nic-pads", option_flag, nic_pads, .initial = "true"),
	SETTING("tx-queue", option_uint, tx_queue, .initial = "512", .min = 1),
	SETTING("tester-limit", option_u64, tester_fps, .min = 1),
	TIME("stall", stall_ns),
	TIME("stall-at", stall_at_ns),
	SETTING("stall-trial", option_uint, stall_trial, .min = 1),
	{}
};

static const struct option_group group = OPTION_GROUP("Model", struct model_config, specs);

static int apply(struct options *options, char *settings)
{
	int err = 0;

	while (settings && !err) {
		char *value = strsep(&settings, " \t\n"), *key = strsep(&value, "=");

		if (value)
			err = options_set(options, key, value);
		else if (*key)
			err = fail(EXIT_USAGE, "'%s' is not KEY=VALUE", key);
	}
	return err;
}

static int check(const struct model_config *config)
{
	if (config->speeds_bps.count > config->ports)
		return fail(EXIT_USAGE, "there are more speeds than ports");
	if (config->dead_path.count && config->dead_path.count != 2)
		return fail(EXIT_USAGE, "a dead path is two ports, as in dead=1,2");
	if (config->dcb.link_pause && config->dcb.pfc.count)
		return fail(EXIT_USAGE, "a link uses pause or pfc, not both");
	if (config->dcb.xon_bytes >= config->dcb.xoff_bytes)
		return fail(EXIT_USAGE, "xon must be below xoff");
	if (!config->outage_ns != !config->outage_file)
		return fail(EXIT_USAGE, "outage and outage-file belong together; give both");
	return 0;
}

const struct model_config *config_get(void)
{
	static struct options *options;
	char *settings;

	if (options)
		return options_get(options, &group);

	options = options_create(OPTION_GROUPS(&group), NULL);
	settings = xstrdup(getenv(VARIABLE) ?: "");
	if (apply(options, settings) || check(options_get(options, &group))) {
		note("%s: %s", VARIABLE, failure_message());
		exit(EXIT_USAGE);
	}
	free(settings);
	return options_get(options, &group);
}

uint64_t config_speed_bps(const struct model_config *config, unsigned int port)
{
	size_t last = config->speeds_bps.count - 1;

	return config->speeds_bps.items[port < last ? port : last];
}
