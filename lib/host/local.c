// SPDX-License-Identifier: GPL-2.0
#include <net/if.h>

#include <dirent.h>
#include <linux/ethtool.h>
#include <linux/if_packet.h>
#include <net/if_arp.h>
#include <netlink/route/link.h>
#include <poll.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "host/clock.h"
#include "host/cpus.h"
#include "host/guard.h"
#include "host/link.h"
#include "host/local.h"
#include "host/phc.h"
#include "host/stamping.h"

/* How soon a trial notices that a port or its namespace is gone. */
#define CHECK_INTERVAL_NS (100 * NSEC_PER_MSEC)

struct local_host {
	struct netns *namespaces;
	uint64_t checked_ns;
	unsigned int home_cpu;
};

struct local_port {
	struct netns *netns;
	int claim_fd;
	int cpu_claim_fd; /* -1 until it has a CPU of its own */
	unsigned int cpu;
	bool promiscuous;
	struct stamping stamping;
};

static struct local_host *host_of(const struct dctest *tester)
{
	return tester->host_data;
}

struct netns *dct_port_netns(const struct port *port)
{
	return ((struct local_port *)port->host_data)->netns;
}

static int local_create(struct dctest *tester)
{
	struct local_host *host = calloc(1, sizeof(*host));

	if (!host)
		return -ENOMEM;
	dct_clock_init();
	host->home_cpu = sched_getcpu();
	tester->host_data = host;
	return 0;
}

static void local_destroy(struct dctest *tester)
{
	dct_netns_free_all(&host_of(tester)->namespaces);
	free(tester->host_data);
}

static uint64_t local_now(struct dctest *tester)
{
	return dct_clock_now();
}

static uint64_t local_clock_resolution(struct dctest *tester)
{
	return dct_clock_resolution();
}

/*
 * A software device that is fed from several CPUs reorders frames, so virtual ports share one: the
 * one that the scheduler found for this process, which keeps two testers apart.
 */
static unsigned int local_default_cpu(const struct port *port, unsigned int rank)
{
	unsigned int home = host_of(port->tester)->home_cpu;
	struct local_port *local = port->host_data;

	if (port->info.is_virtual)
		return dct_cpu_usable(home) ? home : dct_cpu_pick(-1, 0);
	if (local->cpu_claim_fd < 0)
		local->cpu_claim_fd = dct_cpu_claim(port->info.numa_node, &local->cpu);
	return local->cpu_claim_fd >= 0 ? local->cpu : dct_cpu_pick(port->info.numa_node, rank);
}

static int local_check(struct port *port)
{
	struct netns *netns = dct_port_netns(port);
	struct ifreq flags = {}, mtu = {};

	if (dct_netns_deleted(netns))
		return dct_fail(port->tester, -ENETDOWN, "the network namespace of %s was deleted",
				port->info.name);
	if (dct_link_ioctl(netns, port->info.ifindex, SIOCGIFFLAGS, &flags) ||
	    dct_link_ioctl(netns, port->info.ifindex, SIOCGIFMTU, &mtu) ||
	    !(flags.ifr_flags & IFF_UP))
		return dct_fail(port->tester, -ENETDOWN, "%s was taken down or removed",
				port->info.name);
	port->info.mtu = mtu.ifr_mtu;
	return 0;
}

bool dct_port_has_carrier(const struct port *port)
{
	struct ethtool_value link = { .cmd = ETHTOOL_GLINK };
	struct ifreq flags = {};

	/* IFF_RUNNING follows a lost carrier up to a second later. */
	if (dct_link_ethtool(dct_port_netns(port), port->info.ifindex, &link) && !link.data)
		return false;
	return !dct_link_ioctl(dct_port_netns(port), port->info.ifindex, SIOCGIFFLAGS, &flags) &&
	       flags.ifr_flags & IFF_RUNNING;
}

static int local_wait(struct dctest *tester, uint64_t until_ns)
{
	struct local_host *host = host_of(tester);
	struct pollfd fds[ARRAY_SIZE(tester->engines) + 1];
	struct timespec left;
	struct engine *engine;
	nfds_t count = 0;
	int err;

	if (dct_clock_now() >= host->checked_ns + CHECK_INTERVAL_NS) {
		for (unsigned int i = 0; i < tester->port_count; i++) {
			err = tester->ports[i]->host == tester->host ? local_check(tester->ports[i])
								     : 0;
			if (err)
				return err;
		}
		host->checked_ns = dct_clock_now();
	}

	for_each_engine(engine, tester)
		fds[count++] = (struct pollfd){ .fd = engine->fd, .events = POLLIN };
	fds[count++] = (struct pollfd){ .fd = tester->controller_fd, .events = POLLIN };
	left = dct_clock_left(dp_min(until_ns, host->checked_ns + CHECK_INTERVAL_NS));
	if (ppoll(fds, count, &left, NULL) < 0)
		return dct_fail(tester, -errno, "waiting failed: %m");
	return 0;
}

static int survey(struct dctest *tester, const char *name, int fd, struct netns **netns)
{
	int err = dct_netns_get(tester, &host_of(tester)->namespaces, name, fd, netns);

	if (err)
		return err;
	err = dct_guard_refresh(*netns);
	return err ? dct_fail(tester, err, "cannot read links and routes: %s", strerror(-err)) : 0;
}

/* Splits NETNS/IFACE, and returns IFACE. */
static const char *split_name(const char *name, char netns[NAME_MAX + 1])
{
	const char *slash = strchr(name, '/');

	snprintf(netns, NAME_MAX + 1, "%.*s", slash ? (int)(slash - name) : 0, name);
	return slash ? slash + 1 : name;
}

static int local_describe(struct dctest *tester, const struct dctest_port_config *config,
			  struct dctest_port_info *info)
{
	char netns_name[NAME_MAX + 1];
	const char *device = split_name(config->name, netns_name);
	struct rtnl_link *link;
	struct netns *netns;
	int err;

	err = survey(tester, netns_name, config->netns_fd, &netns);
	if (err)
		return err;
	link = rtnl_link_get_by_name(netns->links, device);
	if (!link)
		return dct_fail(tester, -ENODEV, "there is no port %s; \"dctest ports\" lists them",
				config->name);

	if (rtnl_link_get_arptype(link) == ARPHRD_ETHER) {
		dct_link_describe(netns, link, info);
		snprintf(info->name, sizeof(info->name), "%s", config->name);
	} else {
		err = dct_fail(tester, -ENODEV,
			       "%s is not an Ethernet port; \"dctest ports\" lists those that are",
			       config->name);
	}
	rtnl_link_put(link);
	return err;
}

static int list_netns(struct dctest *tester, const char *name, struct dctest_port_info **ports,
		      size_t *count)
{
	struct dctest_port_info *grown;
	struct netns *netns;
	int err;

	err = survey(tester, name, 0, &netns);
	if (err)
		return err;
	if (name[0] && netns->is_own)
		return 0;
	grown = reallocarray(*ports, *count + nl_cache_nitems(netns->links) + 1, sizeof(*grown));
	if (!grown)
		return dct_no_memory(tester);
	*ports = grown;

	for (struct nl_object *object = nl_cache_get_first(netns->links); object;
	     object = nl_cache_get_next(object)) {
		struct rtnl_link *link = (struct rtnl_link *)object;
		struct dctest_port_info *info = &grown[*count];

		if (rtnl_link_get_arptype(link) != ARPHRD_ETHER)
			continue;
		dct_link_describe(netns, link, info);
		snprintf(info->name, sizeof(info->name), "%s%s%s", name, name[0] ? "/" : "",
			 rtnl_link_get_name(link));
		++*count;
	}
	return 0;
}

static int local_list(struct dctest *tester, struct dctest_port_info **ports, size_t *count)
{
	struct dirent **entries = NULL;
	int err, entry_count;

	*ports = NULL;
	*count = 0;
	err = list_netns(tester, "", ports, count);

	/* A namespace that this user cannot enter has no ports to offer. */
	entry_count = scandir(NETNS_FOLDER, &entries, NULL, versionsort);
	for (int i = 0; i < entry_count; i++) {
		if (!err && entries[i]->d_name[0] != '.' &&
		    list_netns(tester, entries[i]->d_name, ports, count) == -ENOMEM)
			err = -ENOMEM;
		free(entries[i]);
	}
	free(entries);

	if (err) {
		free(*ports);
		*ports = NULL;
	}
	return err;
}

static int claim(struct port *port, struct local_port *local)
{
	local->claim_fd = dct_netns_socket(local->netns, AF_UNIX, SOCK_STREAM, 0);
	if (local->claim_fd < 0)
		return dct_fail(port->tester, local->claim_fd, "cannot claim %s: %s",
				port->info.name, strerror(-local->claim_fd));
	if (!dct_socket_claim(local->claim_fd, "port", port->info.ifindex))
		return dct_fail(port->tester, -EBUSY,
				"%s is in use by another test; wait for it, or use another port",
				port->info.name);
	return 0;
}

static int set_promiscuous(const struct port *port, int option)
{
	const struct packet_mreq request = { port->info.ifindex, PACKET_MR_PROMISC, 0, {} };

	return setsockopt(dct_port_netns(port)->packet_fd, SOL_PACKET, option, &request,
			  sizeof(request));
}

static int open_packet_socket(struct port *port, struct netns *netns)
{
	int fd;

	if (netns->packet_fd >= 0)
		return 0;
	fd = dct_netns_socket(netns, AF_PACKET, SOCK_RAW, 0);
	if (fd == -EPERM)
		return dct_fail(
			port->tester, fd,
			"using %s needs root; use sudo, or name no ports for the built-in switch",
			port->info.name);
	if (fd < 0)
		return dct_fail(port->tester, fd, "cannot open a packet socket: %s", strerror(-fd));
	netns->packet_fd = fd;
	dct_socket_enlarge(fd, SO_SNDBUF);
	return 0;
}

static int find_peer(const struct port *port)
{
	for (unsigned int i = 0; i < port->tester->port_count; i++) {
		const struct port *other = port->tester->ports[i];

		if (other->host == port->host &&
		    dct_links_paired(dct_port_netns(port), port->info.ifindex,
				     dct_port_netns(other), other->info.ifindex))
			return (int)i;
	}
	return -1;
}

static void local_close(struct port *port)
{
	struct local_port *local = port->host_data;

	dct_stamping_stop(&local->stamping, port);
	if (local->promiscuous)
		set_promiscuous(port, PACKET_DROP_MEMBERSHIP);
	if (local->claim_fd >= 0)
		close(local->claim_fd);
	if (local->cpu_claim_fd >= 0)
		close(local->cpu_claim_fd);
	free(local);
}

static int local_take(struct port *port, const struct dctest_port_config *config)
{
	struct local_port *local = port->host_data;
	char netns_name[NAME_MAX + 1];
	int err;

	split_name(config->name, netns_name);
	err = dct_netns_get(port->tester, &host_of(port->tester)->namespaces, netns_name,
			    config->netns_fd, &local->netns);
	if (err)
		return err;
	port->info.peer_port = find_peer(port);
	err = open_packet_socket(port, local->netns);
	if (err || config->role == DCTEST_PORT_SEND)
		return err;

	err = port->only_ethertype ? 0 : claim(port, local);
	if (err)
		return err;
	if (set_promiscuous(port, PACKET_ADD_MEMBERSHIP))
		return dct_fail(port->tester, -errno, "cannot make %s promiscuous: %m",
				port->info.name);
	local->promiscuous = true;
	return 0;
}

static int local_open(struct port *port, const struct dctest_port_config *config)
{
	struct local_port *local = calloc(1, sizeof(*local));
	int err;

	if (!local)
		return dct_no_memory(port->tester);
	local->claim_fd = -1;
	local->cpu_claim_fd = -1;
	port->host_data = local;
	err = local_take(port, config);
	if (err)
		local_close(port);
	return err;
}

static int local_link_counters(struct port *port, struct dctest_link_counters *counters)
{
	int err = dct_link_counters(dct_port_netns(port), &port->info, counters);

	return err ? dct_fail(port->tester, err, "%s was removed", port->info.name) : 0;
}

static int local_send(struct port *port, const void *frame, size_t length)
{
	struct sockaddr_ll to = { .sll_family = AF_PACKET, .sll_ifindex = port->info.ifindex };

	/* A frame that finds no room is lost, as it might be on a wire. */
	if (sendto(dct_port_netns(port)->packet_fd, frame, length, MSG_DONTWAIT,
		   (struct sockaddr *)&to, sizeof(to)) < 0 &&
	    errno != ENOBUFS && errno != EAGAIN)
		return dct_fail(port->tester, -errno, "cannot send on %s: %m", port->info.name);
	return 0;
}

static int local_send_with_fcs(struct port *port, const void *frame, size_t length)
{
	int fd = dct_port_netns(port)->packet_fd, err;

	if (setsockopt(fd, SOL_SOCKET, SO_NOFCS, &(int){ 1 }, sizeof(int)))
		return -EOPNOTSUPP;
	err = local_send(port, frame, length);
	setsockopt(fd, SOL_SOCKET, SO_NOFCS, &(int){ 0 }, sizeof(int));
	return err == -EPROTONOSUPPORT ? -EOPNOTSUPP : err;
}

static int local_set_stamps(struct port *port, bool on)
{
	struct local_port *local = port->host_data;

	if (on)
		return dct_stamping_start(&local->stamping, port, local->claim_fd);
	dct_stamping_stop(&local->stamping, port);
	return DCTEST_STAMPS_NONE;
}

static int local_read_clock(struct port *port, struct clock_reading *reading)
{
	struct local_port *local = port->host_data;
	int err = dct_phc_read(local->stamping.clock_fd, reading);

	if (err)
		return dct_fail(port->tester, -EIO, "cannot read the PTP clock of %s: %s",
				port->info.name, strerror(-err));
	return 0;
}

const struct host_ops dct_local_host = {
	.create = local_create,
	.destroy = local_destroy,
	.now = local_now,
	.clock_resolution = local_clock_resolution,
	.wait = local_wait,
	.has_cpu = dct_cpu_usable,
	.default_cpu = local_default_cpu,
	.list = local_list,
	.describe = local_describe,
	.open = local_open,
	.close = local_close,
	.check = local_check,
	.link_counters = local_link_counters,
	.send = local_send,
	.send_with_fcs = local_send_with_fcs,
	.set_stamps = local_set_stamps,
	.read_clock = local_read_clock,
};
