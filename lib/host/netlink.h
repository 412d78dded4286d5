/* SPDX-License-Identifier: GPL-2.0 */
/* One request and its replies, through libmnl. */
#ifndef LIB_HOST_NETLINK_H
#define LIB_HOST_NETLINK_H

#include <libmnl/libmnl.h>
#include <stdint.h>

/* The kernel makes no larger message. */
#define NETLINK_BUFFER_SIZE (64 * 1024)

struct netlink {
	struct mnl_socket *socket;
	uint32_t sequence;
	/* If set, gets the messages that answer no request. */
	void (*notified)(const struct nlmsghdr *message, void *context);
	void *context;
	char refusal[160]; /* the kernel's words for the last request's error */
	char buffer[NETLINK_BUFFER_SIZE] __attribute__((__aligned__(8)));
};

/* In the thread's network namespace. Returns NULL with errno set. */
struct netlink *dct_netlink_open(int protocol);
void dct_netlink_close(struct netlink *netlink);

/* Begin a request in the socket's buffer. @header is its family's own. */
struct nlmsghdr *dct_netlink_begin(struct netlink *netlink, uint16_t type, const void *header,
				   size_t header_size);
struct nlmsghdr *dct_genl_begin(struct netlink *netlink, uint16_t family, uint8_t command);

/* Sends the request and passes each reply to @reply, which may be NULL. Returns 0 or -errno. */
int dct_netlink_talk(struct netlink *netlink, void (*reply)(const struct nlmsghdr *, void *),
		     void *context);

/* Passes on waiting notifications, up to @most, without blocking. */
void dct_netlink_drain(struct netlink *netlink, unsigned int most);

/* The ID of a Generic Netlink family, or -errno. */
int dct_genl_family(struct netlink *netlink, const char *name);

/* The attribute of that type after a header of @header_size, or within @nest; or NULL. */
const struct nlattr *dct_netlink_find(const struct nlmsghdr *message, size_t header_size,
				      uint16_t type);
const struct nlattr *dct_netlink_find_nested(const struct nlattr *nest, uint16_t type);

#endif
