// SPDX-License-Identifier: GPL-2.0
#include <signal.h>
#include <stddef.h>

#include "util/interrupt.h"

static sig_atomic_t caught;

static void on_signal(int number)
{
	if (!__atomic_exchange_n(&caught, 1, __ATOMIC_RELAXED))
		return;
	signal(number, SIG_DFL);
	raise(number);
}

void interrupt_catch(void)
{
	/* No SA_RESTART, so that a wait ends at once. */
	struct sigaction action = { .sa_handler = on_signal };

	sigaction(SIGINT, &action, NULL);
	sigaction(SIGTERM, &action, NULL);
}

bool interrupted(void)
{
	return __atomic_load_n(&caught, __ATOMIC_RELAXED);
}
