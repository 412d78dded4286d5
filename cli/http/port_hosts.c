// SPDX-License-Identifier: GPL-2.0
/*
 * Each port gets a namespace with a TAP device, and the frames are carried between the two. That
 * works on every engine, and changes nothing on the port.
 */
#include <arpa/inet.h>
#include <errno.h>
#include <fcntl.h>
#include <linux/if_tun.h>
#include <net/if.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "endpoint/dispatch.h"
#include "http/far_end.h"
#include "http/generator.h"
#include "http/port_hosts.h"
#include "lab/netns.h"
#include "util/alloc.h"
#include "util/clock.h"
#include "util/error.h"

#define RELAY_NS	(100 * NSEC_PER_USEC)
#define FRAMES_PER_TURN 256
#define FRAME_BYTES	2048
#define TRIAL_SLEEP_NS	(50 * NSEC_PER_MSEC)
#define WARM_UP_NS	(500 * NSEC_PER_MSEC)
#define CONNECT_NS	(5 * NSEC_PER_SEC)
/* 198.19.252.1 and up, in the range that RFC 2544 sets aside. */
#define FIRST_ADDRESS 0xc613fc01
#define NETMASK	      0xfffffc00

struct port_host {
	unsigned int port;
	int netns_fd, tap_fd;
	struct in_addr address;

	/* Of a sender. */
	bool is_serving;
	struct far_end far;
	struct generator *generator;
	struct tally tally;
};

struct port_hosts {
	struct rig *rig;
	struct subscriber subscriber;
	bool subscribed;
	unsigned int count;
	struct port_host hosts[]; /* the receiver comes first */
};

int port_hosts_possible(struct rig *rig, bool *possible)
{
	uint64_t start_ns = monotonic_ns();
	int err = 0;

	/* Several times, as a stall could make one virtual sleep look real. */
	*possible = true;
	for (int i = 0; i < 4 && *possible && !err; i++) {
		err = rig_sleep(rig, TRIAL_SLEEP_NS);
		*possible = monotonic_ns() - start_ns > TRIAL_SLEEP_NS / 2;
		start_ns = monotonic_ns();
	}
	return err;
}

static int set_address(int fd, struct ifreq *request, unsigned long which, in_addr_t address)
{
	struct sockaddr_in value = { .sin_family = AF_INET, .sin_addr.s_addr = address };

	memcpy(&request->ifr_addr, &value, sizeof(value));
	return ioctl(fd, which, request);
}

static int make_tap(void *context)
{
	struct ifreq request = { .ifr_name = "tap0", .ifr_flags = IFF_TAP | IFF_NO_PI };
	struct ifreq up = { .ifr_name = "tap0", .ifr_flags = IFF_UP };
	int fd = socket(AF_INET, SOCK_DGRAM | SOCK_CLOEXEC, 0), err = 0;
	struct port_host *host = context;

	host->tap_fd = open("/dev/net/tun", O_RDWR | O_NONBLOCK | O_CLOEXEC);
	if (host->tap_fd < 0 || ioctl(host->tap_fd, TUNSETIFF, &request) ||
	    set_address(fd, &request, SIOCSIFADDR, host->address.s_addr) ||
	    set_address(fd, &request, SIOCSIFNETMASK, htonl(NETMASK)) ||
	    ioctl(fd, SIOCSIFFLAGS, &up))
		err = fail(EXIT_UNMEASURED,
			   "cannot make a TAP device: %s; load tun, or give --tcp off",
			   strerror(errno));
	close(fd);
	return err;
}

static int add_host(struct port_hosts *hosts, unsigned int port)
{
	static const struct sysctl quiet[] = { { "ipv6/conf/default/disable_ipv6", "1" }, {} };
	struct port_host *host = &hosts->hosts[hosts->count];
	struct netns netns;
	int err = netns_create(&netns, quiet);

	if (err)
		return err;
	hosts->count++;
	host->port = port;
	host->tap_fd = -1;
	host->netns_fd = netns_release(&netns);
	host->address.s_addr = htonl(FIRST_ADDRESS + port);
	return netns_call(host->netns_fd, make_tap, host);
}

/* A frame that finds no room is lost, as on a NIC, and TCP sends it again. */
static void relay_in(void *context, const struct dctest_frame *frame)
{
	const struct port_hosts *hosts = context;

	for (unsigned int i = 0; i < hosts->count; i++)
		if (hosts->hosts[i].port == frame->port &&
		    write(hosts->hosts[i].tap_fd, frame->data, frame->length) >= 0)
			return;
}

static int relay_out(void *context, uint64_t now_ns)
{
	struct port_hosts *hosts = context;
	uint8_t frame[FRAME_BYTES];

	for (unsigned int i = 0; i < hosts->count; i++) {
		for (int turn = 0; turn < FRAMES_PER_TURN; turn++) {
			ssize_t length = read(hosts->hosts[i].tap_fd, frame, sizeof(frame));

			if (length <= 0)
				break;
			for (; length < ETH_ZLEN; length++)
				frame[length] = 0;
			dctest_port_send(hosts->rig->tester, hosts->hosts[i].port, frame, length);
		}
	}
	hosts->subscriber.due_ns = now_ns + RELAY_NS;
	return 0;
}

static int start_stream(struct port_host *sender, const struct port_host *receiver)
{
	struct generator_config config = { .target = &sender->far.target,
					   .connections = 1,
					   .io = IO_EPOLL };
	int err;

	sender->is_serving = true;
	err = far_end_start(&sender->far, receiver->netns_fd, sender->netns_fd,
			    inet_ntoa(sender->address));
	if (err)
		return err;
	target_set_get(&sender->far.target, ENDLESS_BYTES);
	return generator_start(&sender->generator, &config);
}

static int await_streams(struct port_hosts *hosts)
{
	uint64_t deadline_ns = rig_now(hosts->rig) + CONNECT_NS;
	int err = 0;

	for (unsigned int i = 1; i < hosts->count && !err; i++) {
		while (!err && !hosts->hosts[i].tally.body_bytes) {
			if (rig_now(hosts->rig) > deadline_ns)
				return fail(
					EXIT_UNMEASURED,
					"no TCP gets through from %s; let ARP and untagged IPv4 pass, or give --tcp off",
					hosts->rig->ports[hosts->hosts[i].port].info.name);
			err = rig_sleep(hosts->rig, TRIAL_SLEEP_NS);
			port_hosts_received_bytes(hosts);
		}
	}
	return err ?: rig_sleep(hosts->rig, WARM_UP_NS);
}

int port_hosts_start(struct port_hosts **out, struct rig *rig, unsigned int first,
		     unsigned int count, unsigned int receiver)
{
	struct port_hosts *hosts = xcalloc(1, sizeof(*hosts) + (count + 1) * sizeof(*hosts->hosts));
	int err;

	*out = hosts;
	hosts->rig = rig;
	hosts->subscriber = (struct subscriber){
		.frame = relay_in, .timer = relay_out, .context = hosts, .due_ns = rig_now(rig)
	};
	err = add_host(hosts, receiver);
	for (unsigned int i = 0; i < count && !err; i++)
		err = add_host(hosts, first + i);
	err = err ?: rig_subscribe(rig, &hosts->subscriber);
	hosts->subscribed = !err;
	for (unsigned int i = 1; i <= count && !err; i++)
		err = start_stream(&hosts->hosts[i], hosts->hosts);
	return err ?: await_streams(hosts);
}

uint64_t port_hosts_received_bytes(struct port_hosts *hosts)
{
	uint64_t bytes = 0;

	for (unsigned int i = 1; i < hosts->count; i++) {
		generator_take(hosts->hosts[i].generator, &hosts->hosts[i].tally);
		bytes += hosts->hosts[i].tally.body_bytes;
	}
	return bytes;
}

void port_hosts_stop(struct port_hosts *hosts)
{
	if (hosts->subscribed)
		rig_unsubscribe(hosts->rig, &hosts->subscriber);
	for (unsigned int i = 0; i < hosts->count; i++) {
		struct port_host *host = &hosts->hosts[i];

		if (host->generator)
			generator_destroy(host->generator);
		if (host->is_serving)
			far_end_close(&host->far);
		close(host->tap_fd);
		close(host->netns_fd);
	}
	free(hosts);
}
