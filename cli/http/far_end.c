// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <fcntl.h>
#include <ifaddrs.h>
#include <net/if.h>
#include <netdb.h>
#include <stdlib.h>
#include <string.h>

#include "http/far_end.h"
#include "http/request.h"
#include "util/alloc.h"
#include "util/error.h"

struct far_end_options {
	const char *near_netns, *far_netns;
	uint64_t timeout_ns;
};

#define FIELD(member) OPTION_FIELD(struct far_end_options, member)

static const struct option_spec specs[] = {
	{ .name = "netns",
	  .type = &option_string,
	  .placeholder = "NAME",
	  FIELD(near_netns),
	  .help = "Connect from this network namespace or lab host" },
	{ .name = "far-netns",
	  .type = &option_string,
	  .placeholder = "NAME",
	  FIELD(far_netns),
	  .help = "Start the far end in this network namespace or lab host" },
	{ .name = "timeout",
	  .type = &option_duration,
	  .initial = "2s",
	  .min = NSEC_PER_MSEC,
	  .max = 3600 * NSEC_PER_SEC,
	  FIELD(timeout_ns),
	  .help = "Give up a connection attempt after this long" },
	{}
};

const struct option_group far_end_group = OPTION_GROUP("Ends", struct far_end_options, specs);

const struct column far_end_columns[] = { COLUMN("far_end", "Far end", UNIT_TEXT, COLUMN_SHOW),
					  COLUMN("shared_machine", "Both ends share a machine",
						 UNIT_BOOL, COLUMN_SHOW_IF_NONZERO),
					  {} };

static bool is_reachable(const struct ifaddrs *entry, int family)
{
	const struct sockaddr_in6 *address = (const void *)entry->ifa_addr;

	return address && address->sin6_family == family && entry->ifa_flags & IFF_UP &&
	       !(entry->ifa_flags & IFF_LOOPBACK) &&
	       (family == AF_INET || !IN6_IS_ADDR_LINKLOCAL(&address->sin6_addr));
}

static int find_address(void *host)
{
	static const int families[] = { AF_INET, AF_INET6 };
	struct ifaddrs *entries;
	bool found = false;

	if (getifaddrs(&entries))
		return fail(EXIT_UNMEASURED, "cannot list addresses: %s", strerror(errno));
	for (size_t i = 0; i < ARRAY_SIZE(families); i++)
		for (const struct ifaddrs *each = entries; each && !found; each = each->ifa_next)
			found = is_reachable(each, families[i]) &&
				!getnameinfo(each->ifa_addr, sizeof(struct sockaddr_in6), host,
					     NI_MAXHOST, NULL, 0, NI_NUMERICHOST);
	freeifaddrs(entries);
	return found ? 0 : fail(EXIT_USAGE, "the far namespace has no address; give it one");
}

static int start_server(struct far_end *far)
{
	struct url *url = &far->target.url;
	int err = server_start(&far->server, &(struct server_config){}, &far->site, url->host,
			       url->port < 0 ? 0 : url->port);

	if (err)
		return err;
	/* Both families keep the port in one place. */
	url->port = ntohs(((struct sockaddr_in *)&far->site.address)->sin_port);
	far->target.is_local = true;
	return 0;
}

int far_end_start(struct far_end *far, int near_netns_fd, int far_netns_fd, const char *host)
{
	int err;

	*far = (struct far_end){ .target.site.netns_fd = fcntl(near_netns_fd, F_DUPFD_CLOEXEC, 0),
				 .site.netns_fd = fcntl(far_netns_fd, F_DUPFD_CLOEXEC, 0) };
	if (far->site.netns_fd < 0 || far->target.site.netns_fd < 0)
		return fail(EXIT_UNMEASURED, "out of files; raise the limit with 'ulimit -n'");
	err = url_parse_authority(&far->target.url, host) ?: start_server(far);
	far->target.site.address = far->site.address;
	far->target.site.length = far->site.length;
	return err;
}

static int read_address(struct url *url, const char *text)
{
	if (!strstr(text, "://"))
		return url_parse_authority(url, text);
	if (!strncasecmp(text, "https:", strlen("https:")))
		return fail(EXIT_USAGE, "'dctest serve' has no TLS; give its ADDRESS[:PORT]");
	return url_parse(url, text);
}

int far_end_open(struct far_end *far, const struct invocation *call)
{
	const struct far_end_options *options = options_get(call->options, &far_end_group);
	const char *address = call->arguments[0];
	char host[NI_MAXHOST] = "127.0.0.1", *where;
	struct target *target = &far->target;
	int err;

	*far = (struct far_end){ .target.site.netns_fd = NETNS_HERE,
				 .target.timeout_ns = options->timeout_ns,
				 .site.netns_fd = NETNS_HERE };
	request_hide_secrets(call->result);
	if (!address && !options->far_netns) {
		/* A gate whose far end went missing must not pass on loopback. */
		if (options_given(call->options, "expect"))
			return fail(EXIT_USAGE,
				    "--expect needs a far end; give ADDRESS or --far-netns");
		note("no far end is named, so this measures loopback");
		result_set_builtin(call->result, "loopback");
	}
	err = site_open_netns(options->near_netns, &target->site.netns_fd)
		      ?: site_open_netns(options->far_netns ?: options->near_netns,
					 &far->site.netns_fd);
	if (!err && options->far_netns && !address)
		err = site_call(&far->site, find_address, host);
	if (!err)
		err = read_address(&target->url, address ?: host);
	if (!err && (options->far_netns || !address))
		err = start_server(far);
	if (target->url.port < 0)
		target->url.port = SERVER_PORT;
	err = err ?: target_reach(target);
	if (err)
		return err;

	where = site_describe(&target->site);
	row_set_text(result_summary(call->result), "far_end", where);
	if (target->is_local)
		row_set_bool(result_summary(call->result), "shared_machine", true);
	free(where);
	return 0;
}

void far_end_close(struct far_end *far)
{
	if (far->server)
		server_stop(far->server);
	site_close_netns(far->site.netns_fd);
	request_close(&far->target);
}
