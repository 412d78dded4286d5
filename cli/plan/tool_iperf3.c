// SPDX-License-Identifier: GPL-2.0
/* iperf3 as a probe, with its server. */
#include <math.h>

#include "lab/file.h"
#include "plan/step.h"
#include "plan/tree.h"
#include "util/error.h"

#define FIRST_PORT	5201
#define SLACK_NS	(60 * NSEC_PER_SEC)
#define REACHED_SHARE	0.99
#define UNDER_WAY_MIN	2
#define UNDER_WAY_SHARE 0.01
#define FAULT		(COLUMN_LOWER_IS_BETTER | COLUMN_GROWS_WITH_LOAD)

static const struct column columns[] = {
	COLUMN("bits_per_second", "", UNIT_BPS,
	       COLUMN_SHOW | COLUMN_HIGHER_IS_BETTER | COLUMN_LOWER_BOUND),
	COLUMN("sent_bps", "", UNIT_BPS, 0),
	COLUMN("bytes", "", UNIT_BYTES, 0),
	COLUMN("retransmits", "", UNIT_COUNT, COLUMN_SHOW | FAULT),
	COLUMN("packets", "", UNIT_COUNT, 0),
	COLUMN("lost_packets", "", UNIT_COUNT, FAULT),
	COLUMN("lost_percent", "", UNIT_PERCENT, COLUMN_SHOW | FAULT),
	COLUMN("jitter_ns", "", UNIT_NS, COLUMN_SHOW | FAULT),
	{}
};

struct settings {
	double duration_ns, rate_bps;
	uint64_t port, parallel, size;
	int udp, reverse;
};

static int read_settings(struct node *map, struct settings *settings)
{
	int err = file_check_keys(map, STRINGS("server", "server-node", "server-host", "port",
					       "protocol", "rate", "duration", "parallel", "size",
					       "reverse", STEP_KEYS));

	err = err ?: node_word(node_get(map, "protocol"), STRINGS("tcp", "udp"), &settings->udp);
	err = err
		      ?: node_word(node_get(map, "reverse"), STRINGS("false", "true"),
				   &settings->reverse);
	err = err ?: node_whole(node_get(map, "port"), 1, UINT16_MAX, &settings->port);
	err = err ?: node_whole(node_get(map, "parallel"), 1, 128, &settings->parallel);
	err = err ?: node_whole(node_get(map, "size"), 16, 1 << 20, &settings->size);
	err = err ?: file_quantity(node_get(map, "rate"), UNIT_BPS, 1e3, 1e13, &settings->rate_bps);
	err = err
		      ?: file_quantity(node_get(map, "duration"), UNIT_NS, 1e9, 86400e9,
				       &settings->duration_ns);
	if (err)
		return err;
	if (fmod(settings->duration_ns, NSEC_PER_SEC))
		return node_fail(node_get(map, "duration"),
				 "iperf3 counts whole seconds; round it");
	if (!tree_text(map, "server"))
		return node_fail(map,
				 "'server' is missing; give a lab's node, a name or an address");
	return 0;
}

static int build_server(struct step *step, const struct venue *venue, unsigned int port)
{
	struct node *map = step->source;
	struct node *node = node_get(map, "server-node"), *host = node_get(map, "server-host");
	int err;

	if (!node && !host && venue->lab && step->launch.place.node &&
	    lab_find(venue->lab, tree_text(map, "server")))
		node = node_get(map, "server");
	err = place_read(node, host, venue, &step->server.place);
	if (err || !place_name(&step->server.place))
		return err;
	words_add(&step->server_argv, "iperf3");
	words_add(&step->server_argv, "--server");
	words_add(&step->server_argv, "--port=%u", port);
	words_add(&step->server_argv, "--forceflush");
	step->server.ready = "Server listening";
	return 0;
}

static int build(struct step *step, const struct venue *venue)
{
	struct settings settings = { .duration_ns = 10e9,
				     .port = FIRST_PORT + venue->index,
				     .parallel = 1 };
	int err = read_settings(step->source, &settings);

	if (err)
		return err;
	if (settings.udp && !settings.rate_bps)
		return node_fail(step->source, "UDP is sent at a set rate; give 'rate'");
	/* A server that is not started here is where iperf3 puts it. */
	err = build_server(step, venue, settings.port);
	if (!step->server_argv.count && !node_get(step->source, "port"))
		settings.port = FIRST_PORT;

	words_add(&step->argv, "iperf3");
	words_add(&step->argv, "--json");
	words_add(&step->argv, "--client=%s", tree_text(step->source, "server"));
	words_add(&step->argv, "--port=%u", (unsigned int)settings.port);
	words_add(&step->argv, "--time=%.0f", settings.duration_ns / NSEC_PER_SEC);
	words_add(&step->argv, "--connect-timeout=10000");
	if (settings.udp)
		words_add(&step->argv, "--udp");
	if (settings.reverse)
		words_add(&step->argv, "--reverse");
	if (settings.rate_bps)
		words_add(&step->argv, "--bitrate=%.0f",
			  settings.rate_bps / (double)settings.parallel);
	if (settings.parallel > 1)
		words_add(&step->argv, "--parallel=%u", (unsigned int)settings.parallel);
	if (settings.size)
		words_add(&step->argv, "--length=%u", (unsigned int)settings.size);
	step->intended_bps = settings.udp ? settings.rate_bps : 0;
	step->expected_ns = (uint64_t)settings.duration_ns;
	step->schedule.timeout_ns = step->expected_ns + SLACK_NS;
	column_list_add(&step->offered, columns);
	return err;
}

/*
 * iperf3 notices a loss only by a later datagram, so a device that stops for good loses nothing by
 * its count. A few datagrams are always under way when the receiver stops counting.
 */
static void read_loss(struct json_object *sent, struct json_object *received,
		      struct json_object *row)
{
	double packets = field_number(sent, "packets"),
	       lost = field_number(received, "lost_packets");
	double unseen = round(packets *
			      (1 - field_number(received, "bytes") / field_number(sent, "bytes")));

	if (unseen - lost > fmax(UNDER_WAY_MIN, UNDER_WAY_SHARE * packets) || unseen == packets)
		lost = unseen;
	field_put_number(row, "packets", packets);
	field_put_number(row, "lost_packets", lost);
	field_put_number(row, "lost_percent", 100 * lost / packets);
}

/* What arrived. For UDP, "sum" has the sender's rate however much was lost. */
static void read_end(const struct step *step, struct json_object *end, struct json_object *row)
{
	struct json_object *received = field_get(end, "sum_received");
	struct json_object *sent = field_get(end, "sum_sent");

	field_put_number(row, "bits_per_second", field_number(received, "bits_per_second"));
	field_put_number(row, "bytes", field_number(received, "bytes"));
	field_put_number(row, "sent_bps", field_number(sent, "bits_per_second"));
	field_put_number(row, "retransmits", field_number(sent, "retransmits"));
	if (!step->intended_bps)
		return;
	read_loss(sent, received, row);
	field_put_number(row, "jitter_ns", field_number(received, "jitter_ms") * NSEC_PER_MSEC);
	if (field_number(row, "sent_bps") < REACHED_SHARE * step->intended_bps)
		field_put_text(row, "limited_by", "tester");
}

static int check_finished(struct child *child, struct json_object *json)
{
	if (field_text(json, "error"))
		return fail(EXIT_UNMEASURED, "%s", field_text(json, "error"));
	if (child->news.status)
		return child_refuse(child);
	if (!field_get(field_get(json, "end"), "sum_received"))
		return fail(EXIT_UNMEASURED, "this iperf3 does not say what arrived; upgrade it");
	return 0;
}

static int parse(const struct step *step, struct child *child, struct json_object **document)
{
	struct json_object *json;
	int err = child_parse_json(child, &json);

	if (err)
		return err;
	/* One that is stopped calls that an error, and still says what it sent. */
	err = step_is_stopped(step) ? 0 : check_finished(child, json);
	if (!err) {
		*document = field_map();
		read_end(step, field_get(json, "end"), field_add_entry(*document, "results"));
	}
	json_object_put(json);
	return err;
}

const struct tool iperf3_tool = { "iperf3", build, parse };
