// SPDX-License-Identifier: GPL-2.0
/* A host's first process, and the commands that join it. */
#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/eventfd.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/pidfd.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "lab/host.h"
#include "lab/message.h"
#include "util/error.h"

#define STACK_BYTES (256 << 10)
#define NAMESPACES  (CLONE_NEWNS | CLONE_NEWPID | CLONE_NEWUTS | CLONE_NEWIPC)

#define EXIT_CANNOT_RUN 126
#define EXIT_NOT_FOUND	127
#define EXIT_SIGNAL	128

static int ready_fd;

int hosts_prepare(void)
{
	ready_fd = eventfd(0, EFD_CLOEXEC);
	if (ready_fd < 0)
		return fail(EXIT_UNMEASURED, "cannot make an eventfd: %s", strerror(errno));
	return root_prepare();
}

/*
 * This shares the keeper's memory, which makes a host cheap. The keeper stands still until it is
 * told, and from then on nothing here may write to memory, not even to errno: so every signal is
 * blocked. Orphans are reaped by the kernel, since the keeper ignores SIGCHLD.
 */
static int run_init(void *context)
{
	const struct lab_node *node = context;
	const uint64_t one = 1;
	sigset_t all;

	if (setns(node->netns->fd, CLONE_NEWNET) || sethostname(node->name, strlen(node->name)))
		return fail(EXIT_UNMEASURED, "cannot enter its network: %s", strerror(errno));
	if (root_enter(node))
		return 1;
	if (close_range(ready_fd + 1, ~0U, CLOSE_RANGE_UNSHARE) || close_range(0, ready_fd - 1, 0))
		return fail(EXIT_UNMEASURED, "cannot close descriptors: %s", strerror(errno));
	sigfillset(&all);
	sigdelset(&all, SIGCHLD);
	sigprocmask(SIG_SETMASK, &all, NULL);
	syscall(SYS_write, ready_fd, &one, sizeof(one));
	for (;;)
		syscall(SYS_ppoll, NULL, 0, NULL, NULL, 0);
}

/* Which of the two has something to read, or has ended; the first if both have. */
static int wait_either(int first, int second)
{
	struct pollfd fds[] = { { first, POLLIN, 0 }, { second, POLLIN, 0 } };

	while (poll(fds, ARRAY_SIZE(fds), -1) < 0)
		;
	return fds[0].revents ? first : second;
}

int host_start(struct lab_node *node)
{
	struct lab_host *host = xcalloc(1, sizeof(*host));
	eventfd_t count;
	int err;

	node->host = host;
	host->pidfd = -1;
	host->stack = mmap(NULL, STACK_BYTES, PROT_READ | PROT_WRITE,
			   MAP_PRIVATE | MAP_ANONYMOUS | MAP_STACK, -1, 0);
	must_alloc(host->stack == MAP_FAILED ? NULL : host->stack);
	err = cgroup_create(node, host);
	if (err)
		return err;
	if (clone(run_init, (char *)host->stack + STACK_BYTES,
		  NAMESPACES | CLONE_VM | CLONE_FILES | CLONE_PIDFD | SIGCHLD, node,
		  &host->pidfd) < 0)
		return fail(
			EXIT_UNMEASURED,
			"cannot start %s: %s; see 'ulimit -u' and the sysctls user.max_*_namespaces",
			node->name, strerror(errno));
	if (wait_either(ready_fd, host->pidfd) == ready_fd)
		return eventfd_read(ready_fd, &count);
	err = fail(EXIT_UNMEASURED, "its first process was killed");
	failure_add_context("%s", node->name);
	return err;
}

void host_kill(struct lab_host *host)
{
	pidfd_send_signal(host->pidfd, SIGKILL, NULL, 0);
}

void host_free(struct lab_host *host)
{
	if (host->pidfd >= 0)
		close(wait_either(host->pidfd, host->pidfd));
	munmap(host->stack, STACK_BYTES);
	cgroup_remove(host);
	free(host);
}

static void __noreturn run_job(const struct lab_node *node, const struct job *job)
{
	sigset_t none;
	int cause;

	for (int number = 1; number < NSIG; number++)
		signal(number, SIG_DFL);
	sigemptyset(&none);
	sigprocmask(SIG_SETMASK, &none, NULL);
	umask(022);
	setsid();
	if (job->terminal)
		ioctl(STDIN_FILENO, TIOCSCTTY, 0);
	if (CPU_COUNT(&node->cores))
		sched_setaffinity(0, sizeof(node->cores), &node->cores);
	environ = (char **)job->environment;
	if (chdir(job->folder))
		setenv("PWD", "/", true);
	execvp(job->argv[0], job->argv);
	cause = errno;
	note("cannot run '%s' on %s: %s", job->argv[0], node->name, strerror(cause));
	_exit(cause == ENOENT ? EXIT_NOT_FOUND : EXIT_CANNOT_RUN);
}

/* Holding the keeper's descriptors would keep other nodes alive. Returns the exit status. */
static int supervise(const struct lab_node *node, const struct job *job, int connection)
{
	int status, pidfd, err = cgroup_join(node->host);
	pid_t pid;

	if (err)
		return err;
	if (setns(node->host->pidfd, NAMESPACES | CLONE_NEWNET))
		return fail(EXIT_UNMEASURED, "cannot enter %s: %s", node->name, strerror(errno));
	for (int fd = 0; fd <= STDERR_FILENO; fd++)
		dup2(job->streams[fd], fd);
	close_range(STDERR_FILENO + 1, connection - 1, 0);
	close_range(connection + 1, ~0U, 0);
	signal(SIGCHLD, SIG_DFL);
	pid = fork();
	if (pid < 0)
		return fail(EXIT_UNMEASURED, "cannot fork on %s: %s", node->name, strerror(errno));
	if (!pid)
		run_job(node, job);

	close_range(0, STDERR_FILENO, 0);
	pidfd = pidfd_open(pid, 0);
	if (wait_either(pidfd, connection) == connection) {
		kill(pid, SIGKILL);
		kill(-pid, SIGKILL);
	}
	waitpid(pid, &status, 0);
	return WIFEXITED(status) ? WEXITSTATUS(status) : EXIT_SIGNAL + WTERMSIG(status);
}

int host_spawn(const struct lab_node *node, const struct job *job, int connection)
{
	struct message answer = {};
	pid_t pid = fork();

	if (pid < 0)
		return fail(EXIT_UNMEASURED, "cannot fork: %s; see 'ulimit -u'", strerror(errno));
	if (pid)
		return 0;
	message_add(&answer, "%d", supervise(node, job, connection));
	message_answer(connection, &answer);
	_exit(0);
}
