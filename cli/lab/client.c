// SPDX-License-Identifier: GPL-2.0
/* Starting a lab's keeper, and finding it again. */
#include <errno.h>
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <sys/wait.h>
#include <unistd.h>

#include "lab/host.h"
#include "lab/keeper.h"
#include "lab/network.h"
#include "util/error.h"
#include "util/suggest.h"
#include "util/text.h"

#define SOCKET_STEM  "dctest-lab/%u/"
#define FDS_PER_NODE 4 /* three that stay, and one for a command */
#define FDS_SPARE    64

static int open_socket(const char *name, bool listening)
{
	struct sockaddr_un address = { .sun_family = AF_UNIX, .sun_path = LAB_SOCKET };
	int fd = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0), err;
	struct sockaddr *generic = (struct sockaddr *)&address;
	socklen_t size = sizeof(address);

	if (fd < 0)
		return -errno;
	if (name)
		size = offsetof(struct sockaddr_un, sun_path) +
		       snprintf(address.sun_path, sizeof(address.sun_path),
				"%c" SOCKET_STEM "%.70s", 0, geteuid(), name);
	if (listening)
		err = bind(fd, generic, size) || listen(fd, SOMAXCONN) ? -errno : 0;
	else
		err = connect(fd, generic, size) ? -errno : peer_is_owner(fd) ? 0 : -EACCES;
	if (err)
		close(fd);
	return err ?: fd;
}

static struct rlimit raise_file_limit(void)
{
	struct rlimit limit;

	getrlimit(RLIMIT_NOFILE, &limit);
	limit.rlim_cur = limit.rlim_max;
	setrlimit(RLIMIT_NOFILE, &limit);
	return limit;
}

int keeper_try(const char *name)
{
	raise_file_limit();
	return open_socket(name, false);
}

static int isolate(void)
{
	int err = geteuid() ? netns_enter_user_namespace() : 0;

	if (!err && unshare(CLONE_NEWPID | CLONE_NEWNS))
		return fail(EXIT_UNMEASURED, "cannot make namespaces: %s; root needs CAP_SYS_ADMIN",
			    strerror(errno));
	return err;
}

/* In a session of its own, so that what kills the founder's group leaves the keeper to tidy up. */
static void __noreturn launch(struct lab *lab, int listener, int founder)
{
	pid_t pid;

	setsid();
	pid = isolate() ?: fork();
	if (!pid)
		keeper_main(lab, listener, founder);
	if (pid < 0) {
		fail(EXIT_UNMEASURED, "cannot fork: %s", strerror(errno));
		message_answer(founder, &(struct message){});
	}
	_exit(0);
}

static void await_end(int connection)
{
	char byte;

	while (recv(connection, &byte, 1, 0) > 0)
		;
	close(connection);
}

/* Takes over @listener. */
static int found(struct lab *lab, int listener)
{
	struct message answer = {};
	int pair[2], err;
	pid_t pid;

	if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, pair)) {
		close(listener);
		return fail(EXIT_UNMEASURED, "cannot make a socket: %s", strerror(errno));
	}
	fflush(NULL);
	pid = fork();
	if (!pid)
		launch(lab, listener, pair[1]);
	err = pid < 0 ? fail(EXIT_UNMEASURED, "cannot fork: %s", strerror(errno)) : 0;
	close(pair[1]);
	close(listener);
	if (!err)
		waitpid(pid, NULL, 0);
	err = err ?: message_await(pair[0], &answer);
	message_free(&answer);
	if (err) {
		shutdown(pair[0], SHUT_WR);
		await_end(pair[0]);
	}
	return err ?: pair[0];
}

int keeper_start(struct lab *lab, const char *name)
{
	size_t needed = FDS_PER_NODE * lab->nodes.count + FDS_SPARE;
	int listener, ret;

	if (raise_file_limit().rlim_cur < needed)
		return fail(EXIT_UNMEASURED, "this lab needs %zu open files; raise 'ulimit -Hn'",
			    needed);
	listener = open_socket(name, true);
	if (listener == -EADDRINUSE)
		return fail(
			EXIT_USAGE,
			"a lab called %s is up already; use 'dctest lab apply', take it down, or give this one another --name",
			name);
	if (listener < 0)
		return fail(EXIT_UNMEASURED, "cannot make a socket: %s", strerror(-listener));
	ret = found(lab, listener);
	if (ret >= 0)
		network_note_limits(lab);
	return ret;
}

int keeper_start_temporary(const char *path, char **name)
{
	struct lab *lab;
	int ret = lab_load(path, &lab);

	if (ret)
		return ret;
	*name = xasprintf("%s-%08x", lab->name, arc4random());
	ret = keeper_start(lab, *name);
	lab_free(lab);
	return ret;
}

int keeper_stop(int connection)
{
	struct message request = {}, answer = {};
	int err = 0;

	/* A lab that has gone meanwhile is as good. */
	message_add(&request, "down");
	if (!message_send(connection, &request))
		err = message_await(connection, &answer);
	message_free(&answer);
	if (err)
		close(connection);
	else
		await_end(connection);
	return err;
}

static int compare_names(const void *a, const void *b)
{
	return strcmp(*(char *const *)a, *(char *const *)b);
}

void keeper_list(struct name_list *names)
{
	char *stem = xasprintf(" @" SOCKET_STEM, geteuid()), *line = NULL;
	FILE *sockets = fopen("/proc/thread-self/net/unix", "re");
	size_t size;

	/* Connections are listed under the same name, without the flag of a listener. */
	while (sockets && getline(&line, &size, sockets) > 0) {
		char *name = strstr(line, stem);

		if (name && strstr(line, " 00010000 "))
			list_push(*names, xstrdup(text_trim(name + strlen(stem))));
	}
	if (names->count)
		qsort(names->items, names->count, sizeof(*names->items), compare_names);
	if (sockets)
		fclose(sockets);
	free(line);
	free(stem);
}

static int connect_by_name(const char *name)
{
	struct suggestion near = { .typed = name };
	struct name_list names = {};
	int ret = keeper_try(name);

	if (ret >= 0)
		return ret;
	if (ret != -ECONNREFUSED)
		return fail(EXIT_UNMEASURED, "cannot reach the lab %s: %s", name, strerror(-ret));
	keeper_list(&names);
	list_each(other, names)
		suggestion_offer(&near, other);
	if (near.best)
		ret = fail(EXIT_USAGE, "no lab called %s is up; did you mean '%s'?", name,
			   near.best);
	else
		ret = fail(EXIT_USAGE, "no lab called %s is up; 'dctest lab list' shows yours",
			   name);
	names_free(&names);
	return ret;
}

static int connect_to_only(void)
{
	struct name_list names = {};
	int ret;

	keeper_list(&names);
	if (names.count == 1)
		ret = connect_by_name(names.items[0]);
	else if (names.count)
		ret = fail(EXIT_USAGE, "%zu labs are up; name one, as 'dctest lab list' shows them",
			   names.count);
	else
		ret = fail(EXIT_USAGE, "no lab is up; start one with 'dctest lab up FILE'");
	names_free(&names);
	return ret;
}

int keeper_connect(const char *which)
{
	int ret = keeper_try(which);
	struct lab *lab;

	if (ret >= 0)
		return ret;
	if (!which)
		return connect_to_only();
	if (!strpbrk(which, "./"))
		return connect_by_name(which);
	ret = lab_load(which, &lab);
	if (ret)
		return ret;
	ret = connect_by_name(lab->name);
	lab_free(lab);
	return ret;
}
