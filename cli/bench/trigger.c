// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "bench/trigger.h"
#include "util/error.h"
#include "util/progress.h"

static const char *option_of(const struct trigger *trigger)
{
	return trigger->option ?: "trigger";
}

int trigger_start(struct trigger *trigger, const char *command)
{
	char *const argv[] = { "sh", "-c", (char *)command, NULL };
	posix_spawn_file_actions_t files;
	posix_spawnattr_t attributes;
	sigset_t signals;
	int err;

	posix_spawn_file_actions_init(&files);
	posix_spawn_file_actions_addopen(&files, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
	posix_spawn_file_actions_adddup2(&files, STDERR_FILENO, STDOUT_FILENO);
	/* A command that outlives dctest must not keep its ports or namespaces. */
	posix_spawn_file_actions_addclosefrom_np(&files, STDERR_FILENO + 1);
	posix_spawnattr_init(&attributes);
	sigfillset(&signals);
	posix_spawnattr_setsigdefault(&attributes, &signals);
	posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSID | POSIX_SPAWN_SETSIGDEF);

	/* With SIGCHLD ignored, as a parent may leave it, the exit status would be lost. */
	signal(SIGCHLD, SIG_DFL);
	progress_clear();
	err = posix_spawn(&trigger->pid, "/bin/sh", &files, &attributes, argv, environ);
	posix_spawnattr_destroy(&attributes);
	posix_spawn_file_actions_destroy(&files);
	if (!err)
		return 0;
	trigger->pid = 0;
	return fail(EXIT_UNMEASURED, "cannot run --%s: %s", option_of(trigger), strerror(err));
}

int trigger_poll(struct trigger *trigger)
{
	pid_t ended;
	int status;

	ended = trigger->pid ? waitpid(trigger->pid, &status, WNOHANG) : 0;
	if (!ended)
		return 0;
	trigger->pid = 0;
	if (ended < 0)
		return fail(EXIT_UNMEASURED, "cannot wait for --%s: %s", option_of(trigger),
			    strerror(errno));
	if (WIFSIGNALED(status))
		return fail(EXIT_UNMEASURED, "the --%s command was killed: %s", option_of(trigger),
			    strsignal(WTERMSIG(status)));
	if (WEXITSTATUS(status))
		return fail(
			EXIT_UNMEASURED,
			"the --%s command failed with status %d; if that is usual, end it with '|| true'",
			option_of(trigger), WEXITSTATUS(status));
	return 0;
}

void trigger_cancel(struct trigger *trigger)
{
	/* Not waited for: it may be undoing what it did to the device. */
	if (trigger->pid)
		kill(-trigger->pid, SIGTERM);
	trigger->pid = 0;
}
