// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "agent/agents.h"
#include "agent/rsh.h"
#include "bench/rig.h"
#include "options/common.h"
#include "util/alloc.h"
#include "util/clock.h"
#include "util/error.h"

/* For a command to end by itself, and then after SIGTERM, on which ssh restores the terminal. */
#define EXIT_WAIT_NS (250 * NSEC_PER_MSEC)
#define EXIT_POLL_US 500

struct agent_options {
	const char *rsh;
	const char *command;
};

static const struct option_spec specs[] = {
	{ .name = "rsh",
	  .type = &option_string,
	  OPTION_FIELD(struct agent_options, rsh),
	  .placeholder = "COMMAND",
	  .variable = "DCTEST_RSH",
	  .help = "Reach hosts with this in place of ssh; %h in it is the host, which otherwise follows" },
	{ .name = "agent",
	  .type = &option_string,
	  OPTION_FIELD(struct agent_options, command),
	  .placeholder = "COMMAND",
	  .variable = "DCTEST_AGENT",
	  .initial = "dctest",
	  .help = "How to run dctest there, such as 'sudo -n /opt/dctest'" },
	{}
};

const struct option_group agent_group = OPTION_GROUP("Other hosts", struct agent_options, specs);

struct login {
	char *host;
	pid_t process; /* 0 once it has been reaped */
	int socket;    /* until a tester takes it */
	const struct dctest *tester;
	int number;
	bool dismissed;
};

static struct login *logins;
static size_t login_count;

bool agent_is_remote(const char *name)
{
	return strchr(name, ':');
}

/* An interface's name cannot have a colon, though an IPv6 address does. */
static char *host_of(const char *name)
{
	return must_alloc(strndup(name, strrchr(name, ':') - name));
}

static int command_line(const struct options *options, const char *host, char ***argv)
{
	const struct agent_options *given = options_get(options, &agent_group);
	size_t count = 0;
	char **words;
	int err = rsh_split("--agent", given->command, &words);

	if (err)
		return err;
	while (words[count])
		count++;
	words = xreallocarray(words, count + 2, sizeof(*words));
	words[count] = xstrdup("agent");
	words[count + 1] = NULL;
	err = rsh_argv(given->rsh, host, (const char *const *)words, argv);
	rsh_free(words);
	return err;
}

static void __noreturn become(char **argv, int socket)
{
	/* Ctrl-C is for the controller, which still needs the agents to finish the trial. */
	signal(SIGINT, SIG_IGN);
	signal(SIGTERM, SIG_DFL);
	signal(SIGPIPE, SIG_DFL);
	if (dup2(socket, STDIN_FILENO) >= 0 && dup2(socket, STDOUT_FILENO) >= 0)
		execvp(argv[0], argv);
	note("cannot run %s: %s", argv[0], strerror(errno));
	_exit(EXIT_UNMEASURED);
}

static int start(struct login *login, char **argv)
{
	int sockets[2], err = 0;

	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, sockets))
		return fail(EXIT_UNMEASURED, "cannot reach %s: %s", login->host, strerror(errno));
	login->process = fork();
	if (!login->process)
		become(argv, sockets[1]);
	if (login->process < 0) {
		err = fail(EXIT_UNMEASURED, "cannot run %s: %s", argv[0], strerror(errno));
		close(sockets[0]);
	}
	close(sockets[1]);
	login->socket = sockets[0];
	return err;
}

/* Returns the index of the login on @name's host that is @tester's or nobody's, or fails. */
static int log_in(const struct dctest *tester, const struct options *options, const char *name)
{
	struct login login = { .host = host_of(name) };
	char **argv = NULL;
	int err;

	for (size_t i = 0; i < login_count; i++) {
		if ((logins[i].tester == tester || !logins[i].tester) &&
		    !strcmp(logins[i].host, login.host)) {
			free(login.host);
			return (int)i;
		}
	}
	err = command_line(options, login.host, &argv) ?: start(&login, argv);
	rsh_free(argv);
	if (err) {
		free(login.host);
		return err;
	}
	logins = xreallocarray(logins, login_count + 1, sizeof(*logins));
	logins[login_count] = login;
	return (int)login_count++;
}

int agent_log_in(const struct options *options, const char *name)
{
	int index = agent_is_remote(name) ? log_in(NULL, options, name) : 0;

	return index < 0 ? index : 0;
}

int agent_attach(struct dctest *tester, const struct options *options, const char *name)
{
	int index = log_in(tester, options, name);
	struct login *login;

	if (index < 0)
		return index;
	login = &logins[index];
	if (!login->tester) {
		login->tester = tester;
		login->number = dctest_host_attach(tester, login->host, login->socket);
	}
	return login->number < 0 ? library_failure(tester, login->number) : login->number;
}

/* Sends @signal, unless it is 0, to the dismissed commands. Returns how many remain. */
static size_t reap(int signal)
{
	size_t left = 0;

	for (struct login *login = logins; login < logins + login_count; login++) {
		if (!login->dismissed || !login->process)
			continue;
		if (waitpid(login->process, NULL, WNOHANG)) {
			login->process = 0;
			continue;
		}
		kill(login->process, signal);
		left++;
	}
	return left;
}

static void end_dismissed(void)
{
	static const int signals[] = { 0, SIGTERM, SIGKILL };
	size_t kept = 0;

	for (size_t i = 0; i < ARRAY_SIZE(signals) && reap(signals[i]); i++) {
		uint64_t until_ns = monotonic_ns() + EXIT_WAIT_NS;

		while (reap(0) && monotonic_ns() < until_ns)
			usleep(EXIT_POLL_US);
	}
	for (size_t i = 0; i < login_count; i++) {
		if (logins[i].dismissed)
			free(logins[i].host);
		else
			logins[kept++] = logins[i];
	}
	login_count = kept;
}

void agents_destroy_tester(struct dctest *tester)
{
	for (size_t i = 0; tester && i < login_count; i++)
		logins[i].dismissed = logins[i].tester == tester;
	dctest_destroy(tester);
	end_dismissed();
}

static int check_port(const struct options *options, const char *name)
{
	char *host = host_of(name), **argv = NULL;
	int err = command_line(options, host, &argv);

	if (!err && !name[strlen(host) + 1])
		err = fail(EXIT_USAGE, "'%s' names no port; 'dctest ports %s' lists them", name,
			   name);
	if (!err && strlen(name) >= DCTEST_NAME_SIZE)
		err = fail(EXIT_USAGE, "the name of port '%.40s...' is too long", name);
	rsh_free(argv);
	free(host);
	return err;
}

int agents_begin(const struct options *options)
{
	const struct port_options *ports = options_get(options, &port_group);
	size_t count = ports ? ports->ports.count + ports->to.count : 0;
	bool may_enter_lab = false;
	int err = 0;

	for (size_t i = 0; !err && i < count; i++) {
		const char *name = port_options_name(ports, i);

		if (agent_is_remote(name))
			err = check_port(options, name);
		else
			may_enter_lab |= geteuid() && strchr(name, '/');
	}
	for (size_t i = 0; !err && may_enter_lab && i < count && i < DCTEST_PORTS_MAX; i++)
		err = agent_log_in(options, port_options_name(ports, i));
	return err;
}

void agents_end(void)
{
	for (size_t i = 0; i < login_count; i++) {
		logins[i].dismissed = true;
		if (!logins[i].tester)
			close(logins[i].socket);
	}
	end_dismissed();
}
