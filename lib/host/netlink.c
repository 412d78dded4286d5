// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <linux/genetlink.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <uapi/dctest.h>

#include "host/netlink.h"

struct netlink *dct_netlink_open(int protocol)
{
	static const int options[] = { NETLINK_EXT_ACK, NETLINK_CAP_ACK, NETLINK_NO_ENOBUFS };
	struct netlink *netlink = calloc(1, sizeof(*netlink));
	int on = 1;

	if (!netlink)
		return NULL;
	netlink->socket = mnl_socket_open2(protocol, SOCK_CLOEXEC);
	if (!netlink->socket || mnl_socket_bind(netlink->socket, 0, MNL_SOCKET_AUTOPID)) {
		dct_netlink_close(netlink);
		return NULL;
	}
	for (size_t i = 0; i < MNL_ARRAY_SIZE(options); i++)
		mnl_socket_setsockopt(netlink->socket, options[i], &on, sizeof(on));
	return netlink;
}

void dct_netlink_close(struct netlink *netlink)
{
	if (netlink && netlink->socket)
		mnl_socket_close(netlink->socket);
	free(netlink);
}

struct nlmsghdr *dct_netlink_begin(struct netlink *netlink, uint16_t type, const void *header,
				   size_t header_size)
{
	struct nlmsghdr *request = mnl_nlmsg_put_header(netlink->buffer);

	request->nlmsg_type = type;
	request->nlmsg_flags = NLM_F_REQUEST | NLM_F_ACK;
	/* Notifications have the number 0. */
	request->nlmsg_seq = netlink->sequence = netlink->sequence + 1 ?: 1;
	memcpy(mnl_nlmsg_put_extra_header(request, header_size), header, header_size);
	return request;
}

struct nlmsghdr *dct_genl_begin(struct netlink *netlink, uint16_t family, uint8_t command)
{
	/* The kernel's own families ignore the version. */
	const struct genlmsghdr header = { .cmd = command, .version = DCTEST_GENL_VERSION };

	return dct_netlink_begin(netlink, family, &header, sizeof(header));
}

static const struct nlattr *find_attribute(const void *start, const void *end, uint16_t type)
{
	for (const struct nlattr *attr = start;
	     mnl_attr_ok(attr, (int)((const char *)end - (const char *)attr));
	     attr = mnl_attr_next(attr)) {
		if (mnl_attr_get_type(attr) == type)
			return attr;
	}
	return NULL;
}

const struct nlattr *dct_netlink_find(const struct nlmsghdr *message, size_t header_size,
				      uint16_t type)
{
	return find_attribute(mnl_nlmsg_get_payload_offset(message, header_size),
			      mnl_nlmsg_get_payload_tail(message), type);
}

const struct nlattr *dct_netlink_find_nested(const struct nlattr *nest, uint16_t type)
{
	const char *start = nest ? mnl_attr_get_payload(nest) : NULL;

	return nest ? find_attribute(start, start + mnl_attr_get_payload_len(nest), type) : NULL;
}

/* An acknowledgement and the end of a dump both start with the error. */
static int conclude(struct netlink *netlink, const struct nlmsghdr *message)
{
	size_t header = message->nlmsg_type == NLMSG_ERROR ? sizeof(struct nlmsgerr) : sizeof(int);
	const struct nlattr *words = dct_netlink_find(message, header, NLMSGERR_ATTR_MSG);
	int err = *(const int *)mnl_nlmsg_get_payload(message);

	snprintf(netlink->refusal, sizeof(netlink->refusal), "%s",
		 words ? mnl_attr_get_str(words) : strerror(-err));
	return err;
}

/* Returns the length of the kernel's next datagram, 0 for anybody else's, or -errno. */
static int receive(struct netlink *netlink, int flags)
{
	struct sockaddr_nl from = {};
	socklen_t size = sizeof(from);
	ssize_t length;

	length = TEMP_FAILURE_RETRY(recvfrom(mnl_socket_get_fd(netlink->socket), netlink->buffer,
					     sizeof(netlink->buffer), flags,
					     (struct sockaddr *)&from, &size));
	if (length < 0)
		return -errno;
	return from.nl_pid ? 0 : (int)length;
}

int dct_netlink_talk(struct netlink *netlink, void (*reply)(const struct nlmsghdr *, void *),
		     void *context)
{
	const struct nlmsghdr *message = (void *)netlink->buffer;
	int length = 0;

	if (mnl_socket_sendto(netlink->socket, message, message->nlmsg_len) < 0)
		length = -errno;

	while (length >= 0) {
		length = receive(netlink, 0);
		for (message = (void *)netlink->buffer; mnl_nlmsg_ok(message, length);
		     message = mnl_nlmsg_next(message, &length)) {
			if (message->nlmsg_seq != netlink->sequence) {
				if (!message->nlmsg_seq && netlink->notified)
					netlink->notified(message, netlink->context);
			} else if (message->nlmsg_type < NLMSG_MIN_TYPE) {
				return conclude(netlink, message);
			} else if (reply) {
				reply(message, context);
			}
		}
	}
	snprintf(netlink->refusal, sizeof(netlink->refusal), "%s", strerror(-length));
	return length;
}

void dct_netlink_drain(struct netlink *netlink, unsigned int most)
{
	while (most--) {
		const struct nlmsghdr *message = (void *)netlink->buffer;
		int length = receive(netlink, MSG_DONTWAIT);

		if (length < 0)
			return;
		if (mnl_nlmsg_ok(message, length) && !message->nlmsg_seq)
			netlink->notified(message, netlink->context);
	}
}

static void read_family(const struct nlmsghdr *message, void *id)
{
	const struct nlattr *attr = dct_netlink_find(message, GENL_HDRLEN, CTRL_ATTR_FAMILY_ID);

	if (attr)
		*(int *)id = mnl_attr_get_u16(attr);
}

int dct_genl_family(struct netlink *netlink, const char *name)
{
	int id = -ENOENT;

	mnl_attr_put_strz(dct_genl_begin(netlink, GENL_ID_CTRL, CTRL_CMD_GETFAMILY),
			  CTRL_ATTR_FAMILY_NAME, name);
	return dct_netlink_talk(netlink, read_family, &id) ?: id;
}
