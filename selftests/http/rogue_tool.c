// SPDX-License-Identifier: GPL-2.0
/*
 * Usage: rogue_tool close|hang|repeat TEXT [AGAIN]
 *
 * Answers every request on 127.0.0.1:8080 with TEXT, and then closes, says no more, or sends AGAIN
 * for as long as it is read.
 */
#include <arpa/inet.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#define LIFE_S 60

static void answer(int fd, char **argv)
{
	char request[4096];

	alarm(LIFE_S);
	while (read(fd, request, sizeof(request)) > 0) {
		dprintf(fd, "%s", argv[2]);
		if (!strcmp(argv[1], "close"))
			return;
		while (argv[3] && dprintf(fd, "%s", argv[3]) > 0)
			;
	}
}

int main(int argc, char **argv)
{
	struct sockaddr_in address = { .sin_family = AF_INET,
				       .sin_port = htons(8080),
				       .sin_addr.s_addr = htonl(INADDR_LOOPBACK) };
	int listener = socket(AF_INET, SOCK_STREAM, 0), on = 1;

	setsockopt(listener, SOL_SOCKET, SO_REUSEADDR, &on, sizeof(on));
	if (argc < 3 || bind(listener, (struct sockaddr *)&address, sizeof(address)) ||
	    listen(listener, 64))
		return 1;
	signal(SIGCHLD, SIG_IGN);
	alarm(LIFE_S);
	for (;;) {
		int fd = accept(listener, NULL, NULL);

		if (!fork()) {
			close(listener);
			answer(fd, argv);
			return 0;
		}
		close(fd);
	}
}
