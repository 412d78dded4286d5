// SPDX-License-Identifier: GPL-2.0
#include <dctest/dctest.h>
#include <errno.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>

#include "agent/agents.h"
#include "agent/tap.h"
#include "bench/rig_needs.h"
#include "capture/summary.h"
#include "capture/tap.h"
#include "options/command.h"
#include "options/common.h"
#include "util/alloc.h"
#include "util/atomic_file.h"
#include "util/clock.h"
#include "util/error.h"
#include "util/interrupt.h"
#include "util/progress.h"
#include "util/text.h"

#define POLL_MS	     100
#define BATCH_FRAMES 1024
/* Of silence after the end, by which the kernel has handed over all that it held. */
#define QUIET_NS (5 * TAP_DELAY_MS * NSEC_PER_MSEC)

struct capture_options {
	const char *filter;
	const char *path;
	uint64_t count;
	uint64_t duration_ns;
};

#define FIELD(member) OPTION_FIELD(struct capture_options, member)

static const struct option_spec specs[] = {
	{ .name = "filter",
	  .type = &option_string,
	  FIELD(filter),
	  .placeholder = "FILTER",
	  .help = "Keep only frames that match, as in tcpdump; it may also follow the options" },
	{ .name = "write",
	  .letter = 'w',
	  .type = &option_string,
	  FIELD(path),
	  .placeholder = "FILE",
	  .help = "Save the frames as pcap, in place of a line for each" },
	{ .name = "count",
	  .letter = 'c',
	  .type = &option_u64,
	  FIELD(count),
	  .min = 1,
	  .help = "Stop after so many frames in all, in place of the default duration" },
	{ .name = "duration",
	  .type = &option_duration,
	  FIELD(duration_ns),
	  .initial = "10s",
	  .min = 1,
	  .max = 30 * 86400 * NSEC_PER_SEC,
	  .help = "Stop after this long" },
	{}
};

static const struct option_group capture_group = OPTION_GROUP("Capturing", struct capture_options,
							      specs);

struct listener {
	struct capture *capture;
	const char *port;
	pcap_t *pcap; /* of a remote port, only to describe a file */
	struct remote_tap remote;
	uint64_t frames;
	uint64_t bytes;
};

struct capture {
	const struct capture_options *options;
	struct listener *listeners;
	struct pollfd *fds;
	struct dctest *hosts;
	size_t count;
	struct atomic_file file;
	pcap_dumper_t *dumper; /* nothing but the file's stream, so it is not closed itself */
	bool prints;

	uint64_t frames;
	/* On the wall clock, which times frames. The end is 0 until it is known. */
	uint64_t start_ns;
	uint64_t end_ns;
};

static bool is_full(const struct capture *capture)
{
	return capture->options->count && capture->frames >= capture->options->count;
}

static void take_frame(u_char *context, const struct pcap_pkthdr *header, const u_char *data)
{
	uint64_t time_ns = header->ts.tv_sec * NSEC_PER_SEC + header->ts.tv_usec;
	struct listener *listener = (struct listener *)context;
	struct capture *capture = listener->capture;

	/* A port has been open since before the start, perhaps for the whole of a slow login. */
	if (is_full(capture) || time_ns < capture->start_ns ||
	    (capture->end_ns && time_ns > capture->end_ns))
		return;
	capture->frames++;
	listener->frames++;
	listener->bytes += header->len + DCTEST_FCS_SIZE;
	if (capture->dumper)
		pcap_dump((u_char *)capture->dumper, header, data);
	if (!capture->prints)
		return;
	printf("%.6f %s %u ", (double)(int64_t)(time_ns - capture->start_ns) / NSEC_PER_SEC,
	       listener->port, header->len + DCTEST_FCS_SIZE);
	summary_print(stdout, data, header->caplen);
	putchar('\n');
}

static int read_ports(struct capture *capture)
{
	FILE *out = capture->file.stream ?: stdout;

	poll(capture->fds, capture->count, capture->end_ns ? TAP_DELAY_MS : POLL_MS);
	for (size_t i = 0; i < capture->count; i++) {
		struct listener *listener = &capture->listeners[i];

		if (listener->remote.tester) {
			int err = remote_tap_dispatch(&listener->remote, take_frame,
						      (u_char *)listener);

			if (err)
				return err;
			continue;
		}
		if (pcap_dispatch(listener->pcap, BATCH_FRAMES, take_frame, (u_char *)listener) < 0)
			return fail(EXIT_UNMEASURED, "cannot go on listening on %s: %s",
				    listener->port, pcap_geterr(listener->pcap));
	}
	errno = EIO;
	if (fflush(out) || ferror(out))
		return fail(EXIT_UNMEASURED, "cannot write to %s: %s",
			    capture->options->path ?: "standard output", strerror(errno));
	return 0;
}

/* @duration_ns is 0 for no limit. */
static int listen_for(struct capture *capture, uint64_t duration_ns)
{
	uint64_t start_ns = monotonic_ns(), elapsed_ns = 0, active_ns;
	int err = 0;

	while (!err && !is_full(capture) && !interrupted() &&
	       (!duration_ns || elapsed_ns + POLL_MS * NSEC_PER_MSEC < duration_ns)) {
		err = read_ports(capture);
		elapsed_ns = monotonic_ns() - start_ns;
		if (!capture->prints)
			progress_update(elapsed_ns, duration_ns, "captured %s frames",
					human((double)capture->frames, UNIT_COUNT).text);
	}

	capture->end_ns = err || is_full(capture) || interrupted()
				  ? wall_ns()
				  : capture->start_ns + duration_ns;
	active_ns = monotonic_ns();
	if (!interrupted() && start_ns + duration_ns > active_ns)
		active_ns = start_ns + duration_ns;
	for (bool quiet = false; !err && !quiet && !is_full(capture);) {
		uint64_t before = capture->frames;

		quiet = monotonic_ns() > active_ns + QUIET_NS;
		err = read_ports(capture);
		if (capture->frames != before) {
			quiet = false;
			if (monotonic_ns() > active_ns)
				active_ns = monotonic_ns();
		}
	}
	return err;
}

static void report(const struct capture *capture, struct result *result)
{
	for (size_t i = 0; i < capture->count; i++) {
		const struct listener *listener = &capture->listeners[i];
		struct row *row = result_add_row(result);
		struct pcap_stat counters = listener->remote.counters;

		row_set_text(row, "port", listener->port);
		row_set_u64(row, "frames", listener->frames);
		row_set_u64(row, "frame_bytes", listener->bytes);
		row_set_double(row, "duration_s",
			       (double)(capture->end_ns - capture->start_ns) / NSEC_PER_SEC);
		if (!listener->remote.tester && pcap_stats(listener->pcap, &counters))
			continue;
		row_set_u64(row, "tester_dropped", counters.ps_drop);
		if (counters.ps_drop)
			note("%u frames on %s came too fast to be kept; narrow the filter%s",
			     counters.ps_drop, listener->port,
			     capture->prints ? ", or use -w" : "");
	}
}

static int open_port(struct listener *listener, struct pollfd *fd, const struct invocation *call,
		     const char *filter)
{
	struct dctest *hosts = listener->capture->hosts;
	int ret;

	*fd = (struct pollfd){ -1, POLLIN, 0 };
	if (!agent_is_remote(listener->port)) {
		ret = tap_open(&listener->pcap, listener->port, filter);
		if (!ret)
			fd->fd = pcap_get_selectable_fd(listener->pcap);
		return ret;
	}
	listener->pcap =
		must_alloc(pcap_open_dead_with_tstamp_precision(DLT_EN10MB, TAP_SNAPSHOT,
								PCAP_TSTAMP_PRECISION_NANO));
	ret = agent_attach(hosts, call->options, listener->port);
	return ret < 0 ? ret
		       : remote_tap_open(&listener->remote, hosts, ret, listener->port, filter);
}

static int open_ports(struct capture *capture, const struct invocation *call)
{
	const struct port_options *ports = options_get(call->options, &port_group);
	char *filter = NULL;
	int err = 0;

	if (port_options_builtin(ports) || ports->to.count)
		return fail(EXIT_USAGE,
			    "capture listens on ports of your own; name all in --ports");
	if (capture->options->filter && call->argument_count)
		return fail(EXIT_USAGE, "'%s' follows --filter; put the whole filter in quotes",
			    call->arguments[0]);
	for (size_t i = 0; i < call->argument_count; i++)
		text_append(&filter, " ", "%s", call->arguments[i]);

	capture->count = ports->ports.count;
	capture->listeners = xcalloc(capture->count, sizeof(*capture->listeners));
	capture->fds = xcalloc(capture->count, sizeof(*capture->fds));
	capture->hosts = must_alloc(dctest_create());
	/* All log in at once. */
	for (size_t i = 0; !err && i < capture->count; i++) {
		if (agent_is_remote(ports->ports.items[i]) &&
		    agent_attach(capture->hosts, call->options, ports->ports.items[i]) < 0)
			err = -EIO;
	}
	for (size_t i = 0; !err && i < capture->count; i++) {
		struct listener *listener = &capture->listeners[i];

		*listener = (struct listener){ .capture = capture, .port = ports->ports.items[i] };
		err = open_port(listener, &capture->fds[i], call,
				filter ?: capture->options->filter);
	}
	free(filter);
	return err;
}

static int record(struct capture *capture, const struct invocation *call)
{
	const struct capture_options *options = capture->options;
	bool timed = !options->count || options_given(call->options, "duration");
	int err;

	if (options->path)
		capture->dumper = must_alloc(
			pcap_dump_fopen(capture->listeners[0].pcap, capture->file.stream));
	capture->start_ns = wall_ns();
	note("listening; Ctrl-C stops, and keeps what has been captured");
	err = listen_for(capture, timed ? options->duration_ns : 0);
	report(capture, call->result);

	/* A port that vanishes is often just what the capture was meant to explain. */
	if (options->path)
		err = atomic_file_commit(&capture->file) ?: err;
	return err ?: interrupted() ? -EINTR : 0;
}

static int run_capture(const struct invocation *call)
{
	const struct output_options *output = options_get(call->options, &output_group);
	struct capture capture = { .options = options_get(call->options, &capture_group) };
	int err = refuse_options(call, STRINGS("engine", "cpus"), "listens through libpcap");

	capture.prints = !capture.options->path && !output->json;
	if (!err && capture.options->path)
		err = atomic_file_open(&capture.file, capture.options->path);
	err = err ?: open_ports(&capture, call) ?: record(&capture, call);

	for (size_t i = 0; i < capture.count && capture.listeners[i].pcap; i++)
		pcap_close(capture.listeners[i].pcap);
	agents_destroy_tester(capture.hosts);
	free(capture.listeners);
	free(capture.fds);
	atomic_file_discard(&capture.file);
	return err;
}

static const struct column columns[] = { COLUMN("port", "Port", UNIT_TEXT, COLUMN_SHOW),
					 COLUMN("frames", "Frames", UNIT_COUNT, COLUMN_SHOW),
					 COLUMN("frame_bytes", "Bytes", UNIT_BYTES, COLUMN_SHOW),
					 COLUMN("duration_s", "Duration", UNIT_SECONDS,
						COLUMN_SHOW),
					 COLUMN("tester_dropped", "Tester dropped", UNIT_COUNT,
						COLUMN_SHOW | COLUMN_LOWER_IS_BETTER),
					 {} };

static const struct layout layout = { .rows = columns };

static const struct command capture_command = {
	.name = "capture",
	.group = GROUP_BASICS,
	.summary = "List or save the frames on a port",
	.description =
		"Only listens, and so works on any port, also during a test. A line gives the seconds since the start, the port, the size with the FCS, and the headers.",
	.examples = STRINGS("dctest capture --ports eth2 --count 10",
			    "dctest capture --ports eth2 --duration 1s -w frames.pcap 'udp port 7'",
			    "dctest capture --ports dut/eth0 arp or icmp6"),
	.flags = COMMAND_USES_PORTS | COMMAND_NEEDS_PORTS,
	.options = OPTION_GROUPS(&capture_group),
	.arguments = "[FILTER...]",
	.max_arguments = SIZE_MAX,
	.layout = &layout,
	.run = run_capture,
};
COMMAND_REGISTER(capture_command);
