// SPDX-License-Identifier: GPL-2.0
#include <poll.h>
#include <stdlib.h>

#include "plan/trial.h"
#include "util/clock.h"
#include "util/error.h"
#include "util/interrupt.h"

#define POLL_MS 100

static int run_hook(const struct step *step, struct child *child, bool undoes)
{
	uint64_t start_ns = monotonic_ns(), timeout_ns = step->schedule.timeout_ns;
	int err = child_start(child, &step->launch);

	while (!err && !child->news.ended) {
		if (interrupted() && !undoes)
			return fail(EXIT_INTERRUPTED, "interrupted");
		if (timeout_ns && monotonic_ns() - start_ns > timeout_ns)
			return fail(
				EXIT_UNMEASURED,
				"stopped after %s; end a server's command with &, or raise 'timeout'",
				human((double)timeout_ns, UNIT_NS).text);
		if (poll(&(struct pollfd){ child->connection, POLLIN, 0 }, 1, POLL_MS) > 0)
			child_take_news(child);
	}
	return err ?: child->news.status ? child_refuse(child) : 0;
}

bool hooks_run(const struct setup *setup, enum stage stage, struct leftovers *leftovers,
	       struct json_object *record)
{
	bool undoes = stage == STAGE_AFTER || stage == STAGE_TEARDOWN, good = true;

	list_each(step, setup->hooks[stage]) {
		struct child child = {};

		if (!good && !undoes)
			break;
		if (!run_hook(step, &child, undoes)) {
			list_push(*leftovers, child);
			continue;
		}
		good = false;
		record_add_error(record, "%s: %s", step->name, failure_message());
		failure_clear();
		child_release(&child);
	}
	return good;
}

void leftovers_release(struct leftovers *leftovers)
{
	for (size_t i = 0; i < leftovers->count; i++)
		child_release(&leftovers->items[i]);
	free(leftovers->items);
	*leftovers = (struct leftovers){};
}
