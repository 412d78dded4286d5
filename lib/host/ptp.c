// SPDX-License-Identifier: GPL-2.0
/* Speaks the management messages of IEEE 1588, clause 15, on ptp4l's local socket. */
#include <net/if.h>

#include <datapath/base.h>
#include <linux/ethtool.h>
#include <linux/sockios.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include "host/clock.h"
#include "host/phc.h"
#include "host/ptp.h"
#include "tester.h"

#define PTP4L_SOCKET "/var/run/ptp4l"
#define REFRESH_NS   NSEC_PER_SEC
#define ANSWER_NS    (300 * NSEC_PER_MSEC)
#define IGNORED_NS   (30 * NSEC_PER_SEC) /* until it is asked again after no answer */
#define STALE_NS     (5 * NSEC_PER_SEC)	 /* since the last Sync message */

/* Places in a message. */
enum {
	AT_TYPE = 0,
	AT_VERSION = 1,
	AT_LENGTH = 2,
	AT_DOMAIN = 4,
	AT_CONTROL = 32,
	AT_INTERVAL = 33,
	AT_TARGET = 34,
	AT_TLV_TYPE = 48,
	AT_TLV_LENGTH = 50,
	AT_ID = 52,
	AT_DATA = 54,
};

enum {
	MANAGEMENT = 0x0d,
	CONTROL_MANAGEMENT = 4,
	TLV_MANAGEMENT = 1,
	PORT_IDENTITY_SIZE = 10
};

/* What can be asked for, each with places in its data and its size. */
enum {
	CURRENT_SET = 0x2001,
	CURRENT_STEPS = 0,
	CURRENT_DELAY = 10,
	CURRENT_SIZE = 18
};
enum {
	STATUS = 0xc000,
	STATUS_OFFSET = 0,
	STATUS_SYNC = 8,
	STATUS_MASTER = 42,
	STATUS_SIZE = 50
};
enum {
	PORT = 0xc004,
	PORT_STATE = 10,
	PORT_STAMPS = 11,
	PORT_NAME = 12,
	PORT_SIZE = 13
};

enum {
	STATE_MASTER = 6,
	STATE_UNCALIBRATED = 8,
	STATE_SLAVE = 9,
	STATE_GRANDMASTER = 10
};

struct profile {
	uint8_t transport;
	uint8_t domain;
};

/* ptp4l ignores a request of any other than its own: the default, 802.1AS, telecom and SMPTE. */
static const struct profile profiles[] = { { 0, 0 }, { 1, 0 }, { 0, 24 }, { 0, 44 }, { 0, 127 } };

struct talk {
	int fd;
	uint64_t until_ns;
	struct profile profile;
	uint8_t answer[512];
};

static unsigned int load16(const uint8_t *bytes)
{
	return bytes[0] << 8 | bytes[1];
}

static void ask(const struct talk *talk, struct profile profile, uint16_t id)
{
	uint8_t message[AT_DATA] = {
		[AT_TYPE] = profile.transport << 4 | MANAGEMENT,
		[AT_VERSION] = 2,
		[AT_DOMAIN] = profile.domain,
		[AT_CONTROL] = CONTROL_MANAGEMENT,
		[AT_INTERVAL] = 0x7f,
	};

	dp_store16(message + AT_LENGTH, sizeof(message));
	memset(message + AT_TARGET, 0xff, PORT_IDENTITY_SIZE);
	dp_store16(message + AT_TLV_TYPE, TLV_MANAGEMENT);
	dp_store16(message + AT_TLV_LENGTH, AT_DATA - AT_ID);
	dp_store16(message + AT_ID, id);
	send(talk->fd, message, sizeof(message), MSG_NOSIGNAL);
}

/* The data of the next answer about @id, or NULL. */
static const uint8_t *hear(struct talk *talk, uint16_t id, size_t size)
{
	for (;;) {
		struct timespec left = dct_clock_left(talk->until_ns);
		ssize_t got;

		if (ppoll(&(struct pollfd){ talk->fd, POLLIN, 0 }, 1, &left, NULL) <= 0)
			return NULL;
		memset(talk->answer, 0, sizeof(talk->answer));
		got = recv(talk->fd, talk->answer, sizeof(talk->answer), 0);
		if (got < 0)
			return NULL;
		if ((size_t)got >= AT_DATA + size && load16(talk->answer + AT_ID) == id &&
		    load16(talk->answer + AT_TLV_TYPE) == TLV_MANAGEMENT)
			return talk->answer + AT_DATA;
	}
}

/* @name is a PTPText: a byte of length, and then the characters. */
static int open_clock_of(const struct talk *talk, const uint8_t *name)
{
	struct ethtool_ts_info info = { .cmd = ETHTOOL_GET_TS_INFO };
	struct ifreq request = { .ifr_data = (void *)&info };

	memcpy(request.ifr_name, name + 1, dp_min(name[0], IFNAMSIZ - 1));
	if (ioctl(talk->fd, SIOCETHTOOL, &request) || info.phc_index < 0)
		return -ENODEV;
	return dct_phc_open(info.phc_index);
}

/* Each port answers. The clock is that of the one that follows, or of any on the grandmaster. */
static bool find_clock(struct ptp *ptp, struct talk *talk, bool is_grandmaster)
{
	const uint8_t *port;

	ask(talk, talk->profile, PORT);
	while ((port = hear(talk, PORT, PORT_SIZE))) {
		uint8_t state = port[PORT_STATE];

		if (is_grandmaster ? state != STATE_MASTER && state != STATE_GRANDMASTER
				   : state != STATE_SLAVE && state != STATE_UNCALIBRATED)
			continue;
		ptp->clock_fd = port[PORT_STAMPS] ? open_clock_of(talk, port + PORT_NAME) : 0;
		return ptp->clock_fd >= 0;
	}
	return false;
}

static bool learn(struct ptp *ptp, struct talk *talk)
{
	int64_t offset_ns, delay_ns;
	const uint8_t *data;
	unsigned int steps;
	uint64_t sync_ns;

	for (size_t i = 0; i < ARRAY_SIZE(profiles); i++)
		ask(talk, profiles[i], CURRENT_SET);
	data = hear(talk, CURRENT_SET, CURRENT_SIZE);
	if (!data)
		return false;
	talk->profile = (struct profile){ talk->answer[AT_TYPE] >> 4, talk->answer[AT_DOMAIN] };
	steps = load16(data + CURRENT_STEPS);
	delay_ns = (int64_t)dp_load64(data + CURRENT_DELAY) >> 16;

	ask(talk, talk->profile, STATUS);
	data = hear(talk, STATUS, STATUS_SIZE);
	if (!data)
		return false;
	offset_ns = (int64_t)dp_load64(data + STATUS_OFFSET);
	sync_ns = dp_load64(data + STATUS_SYNC);
	ptp->grandmaster = dp_load64(data + STATUS_MASTER);
	if (!find_clock(ptp, talk, !steps))
		return false;
	if (!steps)
		return true;

	/* PTP cannot see that a path is slower one way, which costs at most its mean delay. */
	ptp->error_ns = 2 * llabs(offset_ns) + steps * llabs(delay_ns);
	return delay_ns && dct_clock_now() + dct_ptp_read(ptp).offset_ns - sync_ns < STALE_NS;
}

void dct_ptp_refresh(struct ptp *ptp)
{
	const struct sockaddr_un server = { AF_UNIX, PTP4L_SOCKET }, own = { AF_UNIX, "" };
	uint64_t now_ns = dct_clock_now();
	struct talk talk;

	if (now_ns < ptp->due_ns)
		return;
	dct_ptp_close(ptp);
	talk.until_ns = now_ns + ANSWER_NS;
	talk.fd = socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
	if (talk.fd >= 0) {
		/* An address of no length has the kernel choose one, which leaves no file. */
		if (bind(talk.fd, (const struct sockaddr *)&own, sizeof(own.sun_family)) ||
		    connect(talk.fd, (const struct sockaddr *)&server, sizeof(server)) ||
		    !learn(ptp, &talk))
			dct_ptp_close(ptp);
		close(talk.fd);
	}
	ptp->due_ns = now_ns + (dct_clock_now() < talk.until_ns ? REFRESH_NS : IGNORED_NS);
}

struct ptp_reading dct_ptp_read(const struct ptp *ptp)
{
	struct ptp_reading reading = { .grandmaster = ptp->grandmaster };
	struct clock_reading nic = {};

	if (!ptp->grandmaster || (ptp->clock_fd && dct_phc_read(ptp->clock_fd, &nic)))
		return (struct ptp_reading){};
	reading.offset_ns = nic.offset_ns - dct_clock_from_realtime(&reading.error_ns);
	reading.error_ns += nic.error_ns + ptp->error_ns;
	return reading;
}

void dct_ptp_close(struct ptp *ptp)
{
	if (ptp->clock_fd > 0)
		close(ptp->clock_fd);
	*ptp = (struct ptp){};
}
