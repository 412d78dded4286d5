// SPDX-License-Identifier: GPL-2.0
/* The command that a controller runs on each of its hosts. */
#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "agent/question.h"
#include "agent/tap.h"
#include "bench/rig.h"
#include "http/monitor.h"
#include "util/alloc.h"
#include "util/error.h"

/* Each returns the length of its answer, or the value of fail(). */
static int (*const answerers[QUESTION_SUBJECTS])(const void *, size_t, void *) = {
	[QUESTION_MONITOR] = monitor_answer,
	[QUESTION_TAP] = remote_tap_answer,
};

static int answer_question(const void *question, size_t length, void *answer, void *context)
{
	uint32_t subject = QUESTION_SUBJECTS;
	int ret;

	if (length >= sizeof(subject))
		memcpy(&subject, question, sizeof(subject));
	if (subject < QUESTION_SUBJECTS)
		ret = answerers[subject](question, length, answer);
	else
		ret = fail(EXIT_UNMEASURED, "the agent does not know that question");
	if (ret < 0)
		snprintf(answer, DCTEST_ANSWER_MAX, "%s", failure_message());
	failure_clear();
	return ret;
}

static int run_agent(const struct invocation *call)
{
	struct dctest *tester;
	int err;

	if (isatty(STDIN_FILENO) || isatty(STDOUT_FILENO))
		return fail(
			EXIT_USAGE,
			"an agent cannot use a terminal; name HOST:IFACE in --ports, and leave -t out of --rsh");
	/* Descriptors own everything, so there is nothing to wind down. */
	signal(SIGINT, SIG_IGN);
	signal(SIGTERM, SIG_DFL);

	tester = must_alloc(dctest_create());
	err = dctest_agent_run(tester, STDIN_FILENO, STDOUT_FILENO, answer_question, NULL);
	if (err)
		err = fail(EXIT_UNMEASURED, "agent: %s", dctest_error(tester));
	dctest_destroy(tester);
	return err;
}

static const struct command agent_command = {
	.name = "agent",
	.group = GROUP_AUTOMATION,
	.summary = "Lend this host's ports to a test that runs elsewhere",
	.description =
		"dctest starts this by itself, over ssh or --rsh, on the host of each port that is named HOST:IFACE. It speaks on standard input and output, listens on no socket, and stops all traffic when the connection ends or goes silent.",
	.examples = STRINGS("dctest send --ports node1:eth1,node2:eth1",
			    "dctest send --ports a:net1,b:net1 --rsh 'kubectl exec -i %h --'"),
	.run = run_agent,
};
COMMAND_REGISTER(agent_command);
