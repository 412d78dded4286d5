// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#include "lab/message.h"
#include "util/error.h"

union control {
	struct cmsghdr header;
	char room[CMSG_SPACE(MESSAGE_FDS_MAX * sizeof(int))];
};

void message_add(struct message *message, const char *fmt, ...)
{
	va_list args;

	va_start(args, fmt);
	list_push(message->words, xvasprintf(fmt, args));
	va_end(args);
}

void message_add_fd(struct message *message, int fd)
{
	message->fds[message->fd_count++] = fcntl(fd, F_DUPFD_CLOEXEC, 0);
}

void message_free(struct message *message)
{
	names_free(&message->words);
	while (message->fd_count)
		close(message->fds[--message->fd_count]);
}

int message_send(int connection, struct message *message)
{
	size_t fd_bytes = message->fd_count * sizeof(int);
	union control control = {};
	struct iovec data = {};
	struct msghdr header = { .msg_iov = &data, .msg_iovlen = 1 };
	FILE *stream = must_alloc(open_memstream((char **)&data.iov_base, &data.iov_len));
	int err;

	list_each(word, message->words)
		fwrite(word, strlen(word) + 1, 1, stream);
	fclose(stream);
	if (fd_bytes) {
		control.header = (struct cmsghdr){ .cmsg_len = CMSG_LEN(fd_bytes),
						   .cmsg_level = SOL_SOCKET,
						   .cmsg_type = SCM_RIGHTS };
		memcpy(CMSG_DATA(&control.header), message->fds, fd_bytes);
		header.msg_control = &control;
		header.msg_controllen = CMSG_SPACE(fd_bytes);
	}
	err = sendmsg(connection, &header, MSG_NOSIGNAL) < 0 ? -errno : 0;
	free(data.iov_base);
	message_free(message);
	return err;
}

int message_receive(int connection, struct message *message)
{
	ssize_t size = recv(connection, NULL, 0, MSG_PEEK | MSG_TRUNC);
	union control control = {};
	struct iovec data;
	struct msghdr header = { .msg_iov = &data,
				 .msg_iovlen = 1,
				 .msg_control = &control,
				 .msg_controllen = CMSG_LEN(sizeof(message->fds)) };
	char *bytes;

	*message = (struct message){};
	if (size <= 0)
		return size && errno == EINTR ? -EINTR : -ECONNRESET;
	bytes = xcalloc(size + 1, 1);
	data = (struct iovec){ bytes, size };
	size = recvmsg(connection, &header, MSG_CMSG_CLOEXEC);
	if (control.header.cmsg_type == SCM_RIGHTS) {
		message->fd_count = (control.header.cmsg_len - CMSG_LEN(0)) / sizeof(int);
		memcpy(message->fds, CMSG_DATA(&control.header), message->fd_count * sizeof(int));
	}
	for (const char *at = bytes; at < bytes + size; at += strlen(at) + 1)
		message_add(message, "%s", at);
	list_push(message->words, NULL);
	message->words.count--;
	free(bytes);
	return size > 0 ? 0 : -ECONNRESET;
}

/* The last word is the exit status. */
void message_answer(int connection, struct message *answer)
{
	if (failure_status()) {
		message_free(answer);
		message_add(answer, "%s", failure_message());
	}
	message_add(answer, "%d", failure_status());
	failure_clear();
	if (message_send(connection, answer) != -EMSGSIZE)
		return;
	fail(EXIT_USAGE, "the lab's answer is too long; ask about a part of the lab");
	message_answer(connection, answer);
}

int message_await(int connection, struct message *answer)
{
	int err = message_receive(connection, answer);
	char **last;
	long status;

	if (err == -EINTR)
		return err;
	if (err || !answer->words.count)
		return fail(EXIT_UNMEASURED, "the lab has gone down");
	last = &answer->words.items[--answer->words.count];
	status = strtol(*last, NULL, 10);
	free(*last);
	*last = NULL;
	return status ? fail(status, "%s", answer->words.items[0] ?: "") : 0;
}

int message_ask(int connection, const char *const *words, struct message *answer)
{
	struct message request = {}, unwanted = {};
	int err;

	for (; *words; words++)
		message_add(&request, "%s", *words);
	if (message_send(connection, &request) == -EMSGSIZE)
		return fail(EXIT_USAGE, "the request is too long for the lab");
	err = message_await(connection, answer ?: &unwanted);
	message_free(&unwanted);
	return err;
}

bool peer_is_owner(int connection)
{
	struct ucred peer;
	socklen_t size = sizeof(peer);

	return !getsockopt(connection, SOL_SOCKET, SO_PEERCRED, &peer, &size) &&
	       peer.uid == geteuid();
}
