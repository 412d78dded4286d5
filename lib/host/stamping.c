// SPDX-License-Identifier: GPL-2.0
#include <net/if.h>

#include <linux/sockios.h>
#include <netlink/socket.h>
#include <signal.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "host/link.h"
#include "host/local.h"
#include "host/phc.h"
#include "host/stamping.h"

static int configure(const struct port *port, unsigned long request, struct hwtstamp_config *config)
{
	struct ifreq data = { .ifr_data = (char *)config };

	return dct_link_ioctl(dct_port_netns(port), port->info.ifindex, request, &data);
}

static enum dctest_stamps stamps_of(const struct hwtstamp_config *config)
{
	if (config->tx_type != HWTSTAMP_TX_ON)
		return DCTEST_STAMPS_NONE;

	switch (config->rx_filter) {
	case HWTSTAMP_FILTER_ALL:
		return DCTEST_STAMPS_ALL;
	case HWTSTAMP_FILTER_SOME:
	case HWTSTAMP_FILTER_PTP_V2_EVENT:
	case HWTSTAMP_FILTER_PTP_V2_SYNC:
	case HWTSTAMP_FILTER_PTP_V2_L2_EVENT:
	case HWTSTAMP_FILTER_PTP_V2_L2_SYNC:
		return DCTEST_STAMPS_PTP;
	default:
		return DCTEST_STAMPS_NONE;
	}
}

/* A setting that somebody else has made meanwhile is theirs. */
static void restore(const struct stamping *stamping, const struct port *port, bool only_own)
{
	struct hwtstamp_config config = {};

	if (only_own && !configure(port, SIOCGHWTSTAMP, &config) &&
	    (config.tx_type != stamping->granted.tx_type ||
	     config.rx_filter != stamping->granted.rx_filter))
		return;
	config = stamping->before;
	configure(port, SIOCSHWTSTAMP, &config);
}

static void close_all_but(const int *kept, size_t count)
{
	int highest = 0;

	for (size_t i = 0; i < count; i++)
		highest = kept[i] > highest ? kept[i] : highest;
	for (int fd = 0; fd < highest; fd++) {
		bool keep = false;

		for (size_t i = 0; i < count; i++)
			keep |= kept[i] == fd;
		if (!keep)
			close(fd);
	}
	closefrom(highest + 1);
}

/*
 * The child that outlives a killed tester. It has a session and a name of its own, so that what
 * kills the tester misses it, and none of the descriptors whose closing ends the traffic.
 */
static void restorer_run(struct stamping *stamping, const struct port *port, int parent_fd,
			 int claim_fd)
{
	const int kept[] = { parent_fd, claim_fd, nl_socket_get_fd(dct_port_netns(port)->route) };
	bool told = false;

	setsid();
	prctl(PR_SET_NAME, "stamp-restorer");
	close_all_but(kept, ARRAY_SIZE(kept));
	while (read(parent_fd, &stamping->granted, sizeof(stamping->granted)) > 0)
		told = true;
	restore(stamping, port, told);
}

static int restorer_start(struct stamping *stamping, struct port *port, int claim_fd)
{
	sigset_t all, before;
	int fds[2], err;
	pid_t pid;

	if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, fds))
		return dct_fail(port->tester, -errno, "cannot make a socket pair: %m");

	sigfillset(&all);
	pthread_sigmask(SIG_SETMASK, &all, &before);
	pid = fork();
	if (!pid) {
		restorer_run(stamping, port, fds[0], claim_fd);
		_exit(0);
	}
	err = pid < 0 ? dct_fail(port->tester, -errno, "cannot start a process: %m") : 0;
	pthread_sigmask(SIG_SETMASK, &before, NULL);

	close(fds[0]);
	if (err) {
		close(fds[1]);
		return err;
	}
	stamping->restorer = pid;
	stamping->restorer_fd = fds[1];
	return 0;
}

/* The first two filters include whatever another user asked for; the last two do not. */
static int request_stamps(struct stamping *stamping, struct port *port)
{
	static const int filters[] = { HWTSTAMP_FILTER_ALL, HWTSTAMP_FILTER_PTP_V2_EVENT,
				       HWTSTAMP_FILTER_PTP_V2_L2_EVENT,
				       HWTSTAMP_FILTER_PTP_V2_L2_SYNC };
	size_t count = stamping->before.rx_filter == HWTSTAMP_FILTER_NONE ? ARRAY_SIZE(filters) : 2;
	int err = -ERANGE;

	for (size_t i = 0; i < count; i++) {
		struct hwtstamp_config config = { .tx_type = HWTSTAMP_TX_ON,
						  .rx_filter = filters[i] };

		err = configure(port, SIOCSHWTSTAMP, &config);
		if (err)
			continue;
		stamping->granted = config;
		send(stamping->restorer_fd, &config, sizeof(config), MSG_NOSIGNAL);
		if (stamps_of(&config))
			return 0;
	}
	return dct_fail(port->tester, -EOPNOTSUPP, "%s refuses hardware timestamps: %s",
			port->info.name, strerror(err ? -err : ERANGE));
}

static int change_if_needed(struct stamping *stamping, struct port *port, int claim_fd)
{
	/* A driver that cannot say has them off, unless somebody asked. */
	configure(port, SIOCGHWTSTAMP, &stamping->before);
	stamping->granted = stamping->before;
	if (stamps_of(&stamping->before))
		return 0;
	if (stamping->before.tx_type > HWTSTAMP_TX_ON)
		return dct_fail(port->tester, -EBUSY,
				"%s is set to one-step PTP by another program", port->info.name);
	return restorer_start(stamping, port, claim_fd) ?: request_stamps(stamping, port);
}

int dct_stamping_start(struct stamping *stamping, struct port *port, int claim_fd)
{
	const struct dctest_port_info *info = &port->info;
	int fd, err;

	if (stamping->on)
		return stamps_of(&stamping->granted);
	if (!info->stamps_tx || !info->stamps_rx_ptp || info->ptp_clock < 0)
		return dct_fail(port->tester, -EOPNOTSUPP, "%s offers no hardware timestamps",
				info->name);
	fd = dct_phc_open(info->ptp_clock);
	if (fd < 0)
		return dct_fail(port->tester, fd, "cannot open /dev/ptp%d, the clock of %s: %s",
				info->ptp_clock, info->name, strerror(-fd));

	*stamping = (struct stamping){ .on = true, .clock_fd = fd };
	err = change_if_needed(stamping, port, claim_fd);
	if (err)
		dct_stamping_stop(stamping, port);
	return err ?: (int)stamps_of(&stamping->granted);
}

void dct_stamping_stop(struct stamping *stamping, const struct port *port)
{
	if (stamping->restorer) {
		restore(stamping, port, true);
		kill(stamping->restorer, SIGKILL);
		TEMP_FAILURE_RETRY(waitpid(stamping->restorer, NULL, 0));
		close(stamping->restorer_fd);
	}
	if (stamping->on)
		close(stamping->clock_fd);
	*stamping = (struct stamping){};
}
