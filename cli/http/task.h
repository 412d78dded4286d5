/* SPDX-License-Identifier: GPL-2.0 */
/* Threads and processes. */
#ifndef HTTP_TASK_H
#define HTTP_TASK_H

#include <pthread.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

#include "util/macros.h"

/* With signals blocked, so that Ctrl-C wakes the main thread. Errors use fail(). */
int thread_start(pthread_t *thread, void *(*function)(void *context), void *context);

/* The CPUs that it may run on. 0 is this thread. */
unsigned int task_cpu_count(pid_t id);

/* How long it has waited for a CPU, or 0 if the kernel does not say. */
uint64_t task_queued_ns(pid_t process, pid_t thread);

/* Reads the start of a file in /proc as a string, which is empty after a failure. */
bool proc_read(char *text, size_t size, const char *fmt, ...) __printf(3, 4);

/* The number in word @index of @text, counting from 0, or 0. */
uint64_t proc_number(const char *text, unsigned int index);

#endif
