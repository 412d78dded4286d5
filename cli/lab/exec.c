// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/param.h>
#include <termios.h>
#include <unistd.h>

#include "lab/exec.h"
#include "lab/keeper.h"
#include "util/clock.h"
#include "util/error.h"
#include "util/interrupt.h"
#include "util/text.h"
#include "util/units.h"

#define POLL_MS	   100
#define LINE_BYTES 4096

/* What is watched for each host. */
enum {
	CONNECTION,
	OUTPUT,
	ERRORS,
	PER_HOST,
};

struct line {
	char text[LINE_BYTES];
	size_t length;
};

struct execution {
	const char *which;
	const struct exec_options *options;
	char *const *command;
	struct name_list hosts;
	struct pollfd *fds; /* PER_HOST for each, and last the keyboard */
	struct line *lines; /* beside fds */
	size_t fd_count;
	size_t running;
	int terminal;
	int status;
};

static int send_job(const struct execution *run, int connection, const char *host,
		    const int *streams)
{
	char *folder = get_current_dir_name();
	struct message request = {};
	size_t count = 0;
	int err;

	while (run->command[count])
		count++;
	for (const char *const *word = STRINGS("exec", host, folder ?: "/"); *word; word++)
		message_add(&request, "%s", *word);
	message_add(&request, "%d", run->options->terminal);
	message_add(&request, "%zu", count);
	for (size_t i = 0; i < count; i++)
		message_add(&request, "%s", run->command[i]);
	for (char **variable = environ; *variable; variable++)
		message_add(&request, "%s", *variable);
	for (int i = 0; i <= STDERR_FILENO; i++)
		message_add_fd(&request, streams[i]);
	free(folder);
	err = message_send(connection, &request);
	return err ? fail(EXIT_UNMEASURED, "cannot send the command: %s", strerror(-err)) : 0;
}

static int start_piped(struct execution *run, struct pollfd *fds, const char *host)
{
	int null = open("/dev/null", O_RDONLY | O_CLOEXEC), out[2] = { -1, -1 },
	    errors[2] = { -1, -1 };
	int err;

	if (null < 0 || pipe2(out, O_CLOEXEC) || pipe2(errors, O_CLOEXEC))
		err = fail(EXIT_UNMEASURED, "cannot make a pipe: %s; see 'ulimit -n'",
			   strerror(errno));
	else
		err = send_job(run, fds[CONNECTION].fd, host, (int[]){ null, out[1], errors[1] });
	fds[OUTPUT].fd = out[0];
	fds[ERRORS].fd = errors[0];
	close(errors[1]);
	close(out[1]);
	close(null);
	return err;
}

static void copy_window_size(int terminal)
{
	struct winsize size;

	if (terminal >= 0 && !ioctl(STDIN_FILENO, TIOCGWINSZ, &size))
		ioctl(terminal, TIOCSWINSZ, &size);
}

static int start_on_terminal(struct execution *run, struct pollfd *fds, const char *host)
{
	struct message answer = {};
	int err = message_ask(fds[CONNECTION].fd, STRINGS("terminal"), &answer), far;

	if (!err)
		run->terminal = fcntl(answer.fds[0], F_DUPFD_CLOEXEC, 0);
	message_free(&answer);
	if (err)
		return err;
	unlockpt(run->terminal);
	far = ioctl(run->terminal, TIOCGPTPEER, O_RDWR | O_NOCTTY | O_CLOEXEC);
	if (far < 0)
		return fail(EXIT_UNMEASURED, "cannot open a terminal: %s", strerror(errno));
	copy_window_size(run->terminal);
	fds[OUTPUT].fd = fcntl(run->terminal, F_DUPFD_CLOEXEC, 0);
	run->fds[run->fd_count - 1].fd = STDIN_FILENO;
	err = send_job(run, fds[CONNECTION].fd, host, (int[]){ far, far, far });
	close(far);
	return err;
}

static int start_host(struct execution *run, size_t index)
{
	struct pollfd *fds = &run->fds[index * PER_HOST];
	const char *host = run->hosts.items[index];

	fds[CONNECTION].fd = keeper_connect(run->which);
	if (fds[CONNECTION].fd < 0)
		return fds[CONNECTION].fd;
	run->running++;
	if (run->options->terminal)
		return start_on_terminal(run, fds, host);
	if (run->hosts.count > 1)
		return start_piped(run, fds, host);
	return send_job(run, fds[CONNECTION].fd, host, (int[]){ 0, 1, 2 });
}

static void end_line(struct execution *run, size_t index)
{
	FILE *stream = index % PER_HOST == OUTPUT ? stdout : stderr;
	struct line *line = &run->lines[index];

	fprintf(stream, "%s: ", run->hosts.items[index / PER_HOST]);
	fwrite(line->text, 1, line->length, stream);
	fputc('\n', stream);
	line->length = 0;
}

static void stop_watching(struct execution *run, size_t index)
{
	if (run->lines[index].length)
		end_line(run, index);
	if (run->fds[index].fd > STDERR_FILENO)
		close(run->fds[index].fd);
	run->fds[index].fd = -1;
}

static void relay_output(struct execution *run, size_t index)
{
	struct line *line = &run->lines[index];
	char bytes[LINE_BYTES];
	ssize_t size = read(run->fds[index].fd, bytes, sizeof(bytes));

	if (size <= 0)
		stop_watching(run, index);
	else if (run->terminal >= 0)
		fwrite(bytes, 1, size, stdout);
	for (ssize_t i = 0; run->terminal < 0 && i < size; i++) {
		if (bytes[i] == '\n' || line->length == sizeof(line->text))
			end_line(run, index);
		if (bytes[i] != '\n')
			line->text[line->length++] = bytes[i];
	}
	fflush(stdout);
}

static void relay_keys(struct execution *run, size_t index)
{
	char keys[256] = { CEOF };
	ssize_t size = read(STDIN_FILENO, keys, sizeof(keys));

	if (write(run->terminal, keys, MAX(size, 1)) < 0 || size <= 0)
		stop_watching(run, index);
}

static int take_status(struct execution *run, size_t index)
{
	struct message answer = {};
	int err = message_await(run->fds[index].fd, &answer);
	int status = err ? 0 : (int)strtol(answer.words.items[0], NULL, 10);

	if (status && run->hosts.count > 1)
		note("%s: exit status %d", run->hosts.items[index / PER_HOST], status);
	run->status = MAX(run->status, status);
	run->running--;
	stop_watching(run, index);
	message_free(&answer);
	return err;
}

static int relay(struct execution *run, size_t index)
{
	bool is_keyboard = index == run->fd_count - 1;

	if (!is_keyboard && index % PER_HOST == CONNECTION)
		return take_status(run, index);
	if (is_keyboard)
		relay_keys(run, index);
	else
		relay_output(run, index);
	return 0;
}

/* A server that a command leaves behind may hold its output open, so that is not waited for. */
static int wait_for_all(struct execution *run)
{
	uint64_t start_ns = monotonic_ns(), timeout_ns = run->options->timeout_ns;
	int err = 0;

	while (!err &&
	       (poll(run->fds, run->fd_count - !run->running, run->running ? POLL_MS : 0) > 0 ||
		run->running)) {
		if (interrupted())
			return -EINTR;
		for (size_t i = 0; !err && i < run->fd_count - !run->running; i++)
			err = run->fds[i].revents ? relay(run, i) : 0;
		if (run->running && timeout_ns && monotonic_ns() - start_ns > timeout_ns) {
			note("the command was killed after %s",
			     human((double)timeout_ns, UNIT_NS).text);
			return EXIT_TIMED_OUT;
		}
		copy_window_size(run->terminal);
	}
	return err ?: run->status;
}

static int wait_with_raw_keys(struct execution *run)
{
	struct termios saved, raw;
	int ret;

	if (run->terminal < 0 || tcgetattr(STDIN_FILENO, &saved))
		return wait_for_all(run);
	raw = saved;
	cfmakeraw(&raw);
	tcsetattr(STDIN_FILENO, TCSADRAIN, &raw);
	ret = wait_for_all(run);
	tcsetattr(STDIN_FILENO, TCSADRAIN, &saved);
	return ret;
}

static int run_on_hosts(struct execution *run)
{
	int ret = 0;

	run->fd_count = run->hosts.count * PER_HOST + 1;
	run->fds = xcalloc(run->fd_count, sizeof(*run->fds));
	run->lines = xcalloc(run->fd_count, sizeof(*run->lines));
	for (size_t i = 0; i < run->fd_count; i++)
		run->fds[i] = (struct pollfd){ -1, POLLIN, 0 };
	for (size_t i = 0; !ret && i < run->hosts.count; i++)
		ret = start_host(run, i);
	ret = ret ?: wait_with_raw_keys(run);

	for (size_t i = 0; i < run->fd_count; i++)
		stop_watching(run, i);
	if (run->terminal >= 0)
		close(run->terminal);
	free(run->lines);
	free(run->fds);
	return ret;
}

/* So that mpirun finds the other hosts with no options. It splits the words at spaces. */
static void offer_remote_shell(void)
{
	char *program = realpath("/proc/self/exe", NULL);
	char *agent = xasprintf("%s lab exec --shell --", program ?: "dctest");

	setenv("OMPI_MCA_plm_rsh_agent", agent, false);
	free(agent);
	free(program);
}

int lab_exec(const char *which, const struct exec_options *options, char *const *command)
{
	struct execution run = {
		.which = which, .options = options, .command = command, .terminal = -1
	};
	char *shell[] = { "sh", "-c", NULL, NULL };
	int ret, connection = keeper_connect(which);
	struct message answer = {};

	if (connection < 0)
		return connection;
	ret = message_ask(connection, STRINGS("select", options->hosts ?: ""), &answer);
	close(connection);
	run.hosts = answer.words;
	if (!ret && !run.hosts.count)
		ret = fail(EXIT_USAGE, "'%s' names no host; name one", options->hosts);
	if (!ret && options->terminal && run.hosts.count > 1)
		ret = fail(EXIT_USAGE, "a terminal serves one host; name only one");
	if (options->shell) {
		for (; *command; command++)
			text_append(&shell[2], " ", "%s", *command);
		run.command = shell;
	}
	offer_remote_shell();
	ret = ret ?: run_on_hosts(&run);
	free(shell[2]);
	message_free(&answer);
	return ret;
}
