// SPDX-License-Identifier: GPL-2.0
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "http/request.h"
#include "http/server.h"
#include "util/clock.h"
#include "util/error.h"
#include "util/interrupt.h"

#define NAP_US 50000

struct serve_options {
	struct server_config server;
	uint64_t duration_ns;
	const char *netns;
};

#define FIELD(member) OPTION_FIELD(struct serve_options, member)

static const struct option_spec specs[] = {
	{ .name = "object-size",
	  .type = &option_bytes,
	  .initial = "64",
	  FIELD(server.object_bytes),
	  .help = "Size of the reply to any path but " OBJECT_PATH "N" },
	{ .name = "service-time",
	  .type = &option_duration,
	  .max = 3600 * NSEC_PER_SEC,
	  FIELD(server.service_ns),
	  .help = "Hold each request for this long" },
	{ .name = "workers",
	  .type = &option_uint,
	  .min = 1,
	  .max = MAX_CONNECTIONS,
	  FIELD(server.workers),
	  .help = "Hold only this many at once, and queue the others" },
	{ .name = "threads",
	  .type = &option_uint,
	  .initial = "1",
	  .min = 1,
	  .max = MAX_LOAD_THREADS,
	  FIELD(server.threads),
	  .help = "Threads that serve" },
	{ .name = "duration",
	  .type = &option_duration,
	  .min = 1,
	  FIELD(duration_ns),
	  .help = "Stop after this long, and not only at Ctrl-C" },
	{ .name = "netns",
	  .type = &option_string,
	  .placeholder = "NAME",
	  FIELD(netns),
	  .help = "Listen in this network namespace or lab host" },
	{}
};

static const struct option_group group = OPTION_GROUP("Server", struct serve_options, specs);

static int serve(const struct serve_options *options, struct site *site, const struct url *url)
{
	uint64_t start_ns = monotonic_ns();
	struct server *server;
	char *where;
	int err;

	err = server_start(&server, &options->server, site, url->host,
			   url->port < 0 ? SERVER_PORT : url->port);
	if (err)
		return err;
	where = site_describe(site);
	printf("http://%s/\n", where);
	fflush(stdout);
	free(where);
	while (!interrupted() && monotonic_ns() - start_ns < (options->duration_ns ?: UINT64_MAX))
		usleep(NAP_US);
	server_stop(server);
	return 0;
}

static int run_serve(const struct invocation *call)
{
	const struct serve_options *options = options_get(call->options, &group);
	struct site site = { .netns_fd = NETNS_HERE };
	struct url url = {};
	int err;

	if (options->server.workers && !options->server.service_ns)
		return fail(EXIT_USAGE, "workers need something to do; give --service-time");
	err = url_parse_authority(&url, call->arguments[0] ?: "127.0.0.1");
	if (!err)
		err = site_open_netns(options->netns, &site.netns_fd)
			      ?: serve(options, &site, &url);
	site_close_netns(site.netns_fd);
	url_release(&url);
	return err;
}

static const struct command serve_command = {
	.name = "serve",
	.group = GROUP_APPLICATION,
	.summary = "Be the far end of goodput, connections, http or capacity",
	.description =
		"Serves plain HTTP, on 127.0.0.1:8080 unless given an address, and prints its URL once it listens. Port 0 takes any free port. The path /bytes/N is an object of N zeros. It reads no files, and discards what it is sent.",
	.examples = STRINGS("dctest serve", "dctest serve --workers 8 --service-time 20ms"),
	.options = OPTION_GROUPS(&group),
	.arguments = "[ADDRESS[:PORT]]",
	.max_arguments = 1,
	.run = run_serve,
};
COMMAND_REGISTER(serve_command);
