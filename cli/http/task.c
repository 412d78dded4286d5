// SPDX-License-Identifier: GPL-2.0
#include <fcntl.h>
#include <sched.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "http/task.h"
#include "util/alloc.h"
#include "util/error.h"

int thread_start(pthread_t *thread, void *(*function)(void *context), void *context)
{
	sigset_t all, before;
	int cause;

	sigfillset(&all);
	pthread_sigmask(SIG_SETMASK, &all, &before);
	cause = pthread_create(thread, NULL, function, context);
	pthread_sigmask(SIG_SETMASK, &before, NULL);
	if (cause)
		return fail(EXIT_UNMEASURED, "cannot start a thread: %s; use fewer",
			    strerror(cause));
	return 0;
}

unsigned int task_cpu_count(pid_t id)
{
	cpu_set_t cpus;

	return sched_getaffinity(id, sizeof(cpus), &cpus) ? 1 : CPU_COUNT(&cpus);
}

bool proc_read(char *text, size_t size, const char *fmt, ...)
{
	ssize_t length = 0;
	va_list args;
	char *path;
	int fd;

	va_start(args, fmt);
	path = xvasprintf(fmt, args);
	va_end(args);
	fd = open(path, O_RDONLY | O_CLOEXEC);
	free(path);
	if (fd >= 0) {
		length = read(fd, text, size - 1);
		close(fd);
	}
	text[length > 0 ? length : 0] = '\0';
	return length > 0;
}

uint64_t proc_number(const char *text, unsigned int index)
{
	for (; index; index--) {
		text += strspn(text, " ");
		text += strcspn(text, " ");
	}
	return strtoull(text, NULL, 10);
}

uint64_t task_queued_ns(pid_t process, pid_t thread)
{
	char text[80];

	proc_read(text, sizeof(text), "/proc/%d/task/%d/schedstat", process, thread);
	return proc_number(text, 1);
}
