// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <sys/pidfd.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "agent/rsh.h"
#include "http/request.h"
#include "lab/exec.h"
#include "plan/child.h"
#include "plan/scope.h"
#include "util/clock.h"
#include "util/error.h"
#include "util/text.h"

#define GRACE_NS       (5 * NSEC_PER_SEC)
#define GRACE_STEP_MS  100
#define CHUNK_BYTES    65536
#define EXIT_NOT_FOUND 127
#define EXIT_SIGNAL    128

/* The supervisor's descriptors, after the standard ones. */
enum {
	CONNECTION_FD = 3,
	OUTPUT_FD,
};

/* What it watches. */
enum {
	OUTPUT,
	ERRORS,
	COMMAND,
	CONNECTION,
	WATCHED,
};

/*
 * A remote shell reads this from its standard input, so no word of it meets the quoting of ssh or
 * its stand-ins. The end of that input, which a lost connection brings about too, ends the command.
 */
static const char remote_script[] =
	"{ exec 3<&0; setsid %s </dev/null 3<&- & job=$!\n"
	"{ read -r _ <&3; kill -TERM -$job; sleep 2; kill -KILL -$job; } >/dev/null 2>&1 &\n"
	"guard=$!; wait $job 2>/dev/null; status=$?; kill $guard 2>/dev/null; exit $status; }\n";

struct supervisor {
	const struct launch *launch;
	struct pollfd fds[WATCHED];
	pid_t pid;
	int input; /* of a remote shell, or -1 */
	const char *awaited;
	char tails[ERRORS + 1][CHILD_TAIL_BYTES];
	size_t output_bytes;
	struct child_news news;
};

static void __noreturn give_up(const char *what)
{
	dprintf(STDERR_FILENO, "%s\n",
		failure_status() ? failure_message()
				 : xasprintf("cannot run '%s': %s", what, strerror(errno)));
	_exit(EXIT_NOT_FOUND);
}

/* A lab can only kill a command, which leaves it no time to report. */
static bool goes_through_shell(const struct launch *launch)
{
	return launch->place.host || (launch->place.node && launch->reports_when_stopped);
}

static void __noreturn run_command(const struct launch *launch)
{
	char **argv = (char **)launch->argv, *shell[] = { "sh", NULL };
	int status;

	setpgid(0, 0);
	close_range(STDERR_FILENO + 1, ~0U, 0);
	for (int number = 1; number < NSIG; number++)
		signal(number, SIG_DFL);
	if (launch->place.host && rsh_argv(launch->rsh, launch->place.host, STRINGS("sh"), &argv))
		give_up("ssh");
	if (launch->place.node) {
		if (goes_through_shell(launch))
			argv = shell;
		status = lab_exec(launch->lab,
				  &(struct exec_options){ .hosts = launch->place.node }, argv);
		if (status >= 0)
			_exit(status);
	} else {
		execvp(launch->is_dctest && !launch->place.host ? "/proc/self/exe" : argv[0], argv);
	}
	give_up(argv[0]);
}

/* On another host, --agent takes the place of the word "dctest". */
static char *launch_line(const struct launch *launch, char *const *words)
{
	char **agent, *line, *rest;

	if (!launch->is_dctest || !launch->place.host || !launch->agent ||
	    rsh_split("--agent", launch->agent, &agent))
		return shell_line(words);
	line = shell_line(agent);
	rest = shell_line(words + 1);
	text_append(&line, " ", "%s", rest);
	free(rest);
	rsh_free(agent);
	return line;
}

static int start_command(struct supervisor *self)
{
	bool remote = goes_through_shell(self->launch);
	char **program = (char **)self->launch->argv;
	int input[2], output[2], errors[2];

	if (self->launch->is_dctest && self->launch->place.node)
		*program = realpath("/proc/self/exe", NULL) ?: *program;
	if (pipe(input) || pipe(output) || pipe(errors))
		return -errno;
	self->pid = fork();
	if (self->pid < 0)
		return -errno;
	if (!self->pid) {
		dup2(remote ? input[0] : STDIN_FILENO, STDIN_FILENO);
		dup2(output[1], STDOUT_FILENO);
		dup2(errors[1], STDERR_FILENO);
		run_command(self->launch);
	}
	setpgid(self->pid, self->pid);
	close(input[0]);
	close(output[1]);
	close(errors[1]);
	self->input = remote ? input[1] : -1;
	if (remote)
		dprintf(self->input, remote_script, launch_line(self->launch, self->launch->argv));
	self->fds[OUTPUT] = (struct pollfd){ output[0], POLLIN, 0 };
	self->fds[ERRORS] = (struct pollfd){ errors[0], POLLIN, 0 };
	self->fds[COMMAND] = (struct pollfd){ pidfd_open(self->pid, 0), POLLIN, 0 };
	self->fds[CONNECTION] = (struct pollfd){ CONNECTION_FD, POLLIN, 0 };
	return 0;
}

static void tell(const struct supervisor *self)
{
	send(CONNECTION_FD, &self->news, sizeof(self->news), MSG_NOSIGNAL);
}

static void keep_tail(char *tail, const char *bytes, size_t length)
{
	size_t added = MIN(length, CHILD_TAIL_BYTES - 1), old = strlen(tail);
	size_t kept = MIN(old, CHILD_TAIL_BYTES - 1 - added);

	memmove(tail, tail + old - kept, kept);
	*(char *)mempcpy(tail + kept, bytes + length - added, added) = '\0';
}

static void drain(struct supervisor *self, int stream)
{
	char bytes[CHUNK_BYTES];
	ssize_t length = read(self->fds[stream].fd, bytes, sizeof(bytes));

	if (length <= 0)
		self->fds[stream].fd = -1;
	if (length <= 0 || self->news.ended)
		return;
	if (stream == OUTPUT) {
		self->output_bytes += length;
		self->news.overflowed |= self->output_bytes > CHILD_OUTPUT_MIB_MAX << 20 ||
					 write(OUTPUT_FD, bytes, length) != length;
	}
	keep_tail(self->tails[stream], bytes, length);
	if (self->awaited && strstr(self->tails[stream], self->awaited)) {
		self->awaited = NULL;
		tell(self);
	}
}

/* Waits for anything to happen, and takes in what the command wrote. */
static void watch(struct supervisor *self, int timeout_ms)
{
	poll(self->fds, WATCHED, timeout_ms);
	for (int stream = OUTPUT; stream <= ERRORS; stream++) {
		if (self->fds[stream].revents)
			drain(self, stream);
	}
}

static void await_command(struct supervisor *self)
{
	uint64_t kill_at_ns = 0;

	while (!self->fds[COMMAND].revents) {
		watch(self, kill_at_ns ? GRACE_STEP_MS : -1);
		if (self->fds[CONNECTION].revents) {
			self->fds[CONNECTION].fd = -1;
			kill_at_ns = monotonic_ns() + GRACE_NS;
			if (self->input >= 0)
				close(self->input);
			else
				kill(-self->pid, SIGTERM);
		}
		if (kill_at_ns && monotonic_ns() > kill_at_ns)
			kill(-self->pid, SIGKILL);
	}
	self->fds[COMMAND].fd = -1;
	/* A pipe holds at most one chunk. A server that was left behind may write for ever. */
	watch(self, 0);
}

static void __noreturn supervise(const struct launch *launch, int connection, int output)
{
	struct supervisor self = { .launch = launch, .awaited = launch->ready };
	int null = open("/dev/null", O_RDWR), err;
	siginfo_t end = {};

	/* Out of reach of what is aimed at dctest's group, such as Ctrl-C. */
	setsid();
	connection = fcntl(connection, F_DUPFD, OUTPUT_FD + 1);
	output = fcntl(output, F_DUPFD, OUTPUT_FD + 1);
	for (int fd = 0; fd <= STDERR_FILENO; fd++)
		dup2(null, fd);
	dup2(connection, CONNECTION_FD);
	dup2(output, OUTPUT_FD);
	close_range(OUTPUT_FD + 1, ~0U, 0);
	signal(SIGCHLD, SIG_DFL);
	err = start_command(&self);
	if (err)
		_exit(EXIT_NOT_FOUND);

	await_command(&self);
	/* Not reaped, so that no other group can be given its number. */
	waitid(P_PID, self.pid, &end, WEXITED | WNOWAIT);
	self.news.ended = true;
	self.news.status = end.si_status + (end.si_code == CLD_EXITED ? 0 : EXIT_SIGNAL);
	memcpy(self.news.errors, self.tails[ERRORS], sizeof(self.news.errors));
	tell(&self);

	self.fds[CONNECTION] = (struct pollfd){ .fd = CONNECTION_FD };
	while (!self.fds[CONNECTION].revents)
		watch(&self, -1);
	kill(-self.pid, SIGKILL);
	waitpid(self.pid, NULL, 0);
	_exit(0);
}

char *launch_describe(const struct launch *launch)
{
	struct name_list words = {};
	char *line;

	for (char *const *word = launch->argv; *word; word++)
		list_push(words, request_hide_word(*word, word == launch->argv ? "" : word[-1]));
	list_push(words, NULL);
	line = launch_line(launch, words.items);
	names_free(&words);
	return line;
}

int child_start(struct child *child, const struct launch *launch)
{
	int pair[2] = { -1, -1 }, output = memfd_create("output", MFD_CLOEXEC), err = 0;
	pid_t pid = -1;

	if (output >= 0 && !socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, pair))
		pid = fork();
	if (!pid)
		supervise(launch, pair[1], output);
	if (pid < 0) {
		err = fail(EXIT_UNMEASURED, "cannot start a process: %s", strerror(errno));
		close(pair[0]);
		close(output);
	} else {
		*child = (struct child){ .supervisor = pid,
					 .connection = pair[0],
					 .output = output };
	}
	close(pair[1]);
	return err;
}

void child_take_news(struct child *child)
{
	ssize_t length = recv(child->connection, &child->news, sizeof(child->news), 0);

	if (length < 0 && errno == EINTR)
		return;
	if (length != sizeof(child->news))
		child->news = (struct child_news){ .ended = true,
						   .status = EXIT_NOT_FOUND,
						   .errors = "its supervisor was lost" };
	child->ready |= !child->news.ended;
}

void child_stop(struct child *child)
{
	if (child->supervisor)
		shutdown(child->connection, SHUT_WR);
}

void child_release(struct child *child)
{
	if (!child->supervisor)
		return;
	close(child->connection);
	close(child->output);
	while (waitpid(child->supervisor, NULL, 0) < 0 && errno == EINTR)
		;
	*child = (struct child){};
}

char *child_output(const struct child *child)
{
	off_t size = MAX(lseek(child->output, 0, SEEK_END), 0);
	char *text = xcalloc(size + 1, 1);

	if (pread(child->output, text, size, 0) != size)
		*text = '\0';
	return text;
}

const char *child_last_error(struct child *child)
{
	const char *text = text_trim(child->news.errors), *last = strrchr(text, '\n');

	return last ? last + 1 : text;
}
