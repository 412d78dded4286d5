/* SPDX-License-Identifier: GPL-2.0 */
/* What a lab's keeper and its clients say to each other: words and descriptors. */
#ifndef LAB_MESSAGE_H
#define LAB_MESSAGE_H

#include "lab/lab.h"

#define MESSAGE_FDS_MAX 3

/* The words of the answer to "port". Its descriptors are in the order of enum port_fd. */
enum port_word {
	PORT_ADDRESSES,				      /* spare ones, by family */
	PORT_GATEWAYS = PORT_ADDRESSES + IP_FAMILIES, /* by family */
	PORT_SEGMENT = PORT_GATEWAYS + IP_FAMILIES,
	PORT_SPEED,
	PORT_WORDS, /* and then the cores that the lab's devices have taken */
};

enum port_fd {
	PORT_NETNS,
	PORT_KEEPER_USERNS,
	PORT_KEEPER_NETNS,
};

struct message {
	struct name_list words; /* once received, a NULL follows them */
	int fds[MESSAGE_FDS_MAX];
	size_t fd_count;
};

void message_add(struct message *message, const char *fmt, ...) __printf(2, 3);
/* Takes a copy of @fd. */
void message_add_fd(struct message *message, int fd);
void message_free(struct message *message);

/* These return -errno, and record no failure. Sending frees the message. */
int message_send(int connection, struct message *message);
int message_receive(int connection, struct message *message);

/* Sends @answer, or in its place the recorded failure, which is then cleared. */
void message_answer(int connection, struct message *answer);
/* The other side: a failure of the keeper's becomes the caller's own. */
int message_await(int connection, struct message *answer);

/* Sends @words, which ends with NULL, and awaits the answer. That may be NULL. */
int message_ask(int connection, const char *const *words, struct message *answer);

bool peer_is_owner(int connection);

#endif
