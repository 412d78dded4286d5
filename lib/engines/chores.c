// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>

#include "engines/chores.h"
#include "engines/senders.h"

struct chore {
	struct chore *next;
	pthread_t thread;
	void (*run)(void *context);
	void *context;
};

static void *chore_run(void *context)
{
	struct chore *chore = context;

	chore->run(chore->context);
	return NULL;
}

void dct_chore_start(struct chores *chores, void (*run)(void *context), void *context)
{
	struct chore *chore = malloc(sizeof(*chore));

	if (chore) {
		*chore = (struct chore){ .next = chores->running, .run = run, .context = context };
		if (!dct_thread_start(&chore->thread, -1, chore_run, chore)) {
			chores->running = chore;
			return;
		}
	}
	free(chore);
	run(context);
}

void dct_chores_await(struct chores *chores)
{
	while (chores->running) {
		struct chore *chore = chores->running;

		pthread_join(chore->thread, NULL);
		chores->running = chore->next;
		free(chore);
	}
}
