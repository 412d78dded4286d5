// SPDX-License-Identifier: GPL-2.0
/* Monitoring a process here, or through an agent that takes the samples where it runs. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "agent/agents.h"
#include "agent/question.h"
#include "agent/rsh.h"
#include "bench/rig.h"
#include "http/monitor.h"
#include "util/alloc.h"
#include "util/error.h"
#include "util/units.h"

struct question {
	uint32_t subject;
	int32_t process;
	uint32_t ends; /* the stretch that the last question began */
};

static int parse_monitored(const struct option_spec *spec, const char *text, void *value)
{
	const char *colon = strrchr(text, ':');
	struct monitored *monitored = value;
	uint64_t process;
	char *host;
	int err;

	if (parse_whole(colon ? colon + 1 : text, UNIT_NONE, &process) || !process ||
	    process > INT32_MAX)
		return fail(EXIT_USAGE, "'%s' is not PID or HOST:PID, such as web1:1234", text);
	*monitored = (struct monitored){ text, (pid_t)process };
	if (!colon)
		return 0;
	host = must_alloc(strndup(text, colon - text));
	err = rsh_check_host(host);
	free(host);
	return err;
}

const struct option_type option_monitored = {
	.size = sizeof(struct monitored),
	.placeholder = "[HOST:]PID",
	.parse = parse_monitored,
};

/* Returns 1 with the usage since @before, or 0 if the process has gone or only a stretch begins. */
static int step(struct sample *before, pid_t process, bool ends, struct usage *usage)
{
	struct sample now;
	int ret = monitor_sample(&now, process);

	if (ends && ret) {
		failure_clear();
		ret = 0;
	} else if (ends && before->thread_count) {
		*usage = monitor_usage(before, &now);
		ret = 1;
	}
	monitor_release(before);
	*before = now;
	return ret;
}

int monitor_answer(const void *bytes, size_t length, void *answer)
{
	static struct sample before;
	struct question question;
	int ret;

	if (length != sizeof(question))
		return fail(EXIT_UNMEASURED, "that is no question for a monitor");
	memcpy(&question, bytes, sizeof(question));
	ret = step(&before, question.process, question.ends, answer);
	return ret > 0 ? (int)sizeof(struct usage) : ret;
}

static int step_anywhere(struct monitor *monitor, bool ends, struct usage *usage)
{
	const struct question question = { QUESTION_MONITOR, monitor->process, ends };
	struct usage answer;
	int ret;

	if (!monitor->process)
		return 0;
	if (!monitor->tester) {
		ret = step(&monitor->before, monitor->process, ends, usage);
		return ret < 0 ? ret : 0;
	}
	ret = dctest_host_ask(monitor->tester, 0, &question, sizeof(question), &answer,
			      sizeof(answer));
	if (ret == sizeof(answer) && usage)
		*usage = answer;
	return ret < 0 ? library_failure(monitor->tester, ret) : 0;
}

int monitor_open(struct monitor *monitor, const struct monitored *monitored,
		 const struct options *options)
{
	int err = 0;

	*monitor = (struct monitor){ .process = monitored->process };
	if (monitor->process && agent_is_remote(monitored->name)) {
		monitor->tester = must_alloc(dctest_create());
		err = agent_attach(monitor->tester, options, monitored->name);
	}
	return err ?: monitor_begin(monitor);
}

int monitor_begin(struct monitor *monitor)
{
	return step_anywhere(monitor, false, NULL);
}

int monitor_end(struct monitor *monitor, struct usage *usage)
{
	return step_anywhere(monitor, true, usage);
}

void monitor_close(struct monitor *monitor)
{
	monitor_release(&monitor->before);
	agents_destroy_tester(monitor->tester);
}
