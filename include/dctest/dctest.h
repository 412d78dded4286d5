/* SPDX-License-Identifier: GPL-2.0 */
/*
 * libdctest: open ports, describe frames and flows, run a trial, read raw counters.
 *
 * Functions that can fail return a negative errno and leave one line for dctest_error(), naming
 * the cause and the remedy. -EINVAL, -ENODEV, -EMSGSIZE, -E2BIG and -EKEYREJECTED mean that the
 * request is wrong; any other means that it could not be carried out.
 *
 * A tester is used by one thread at a time. Everything it does ends with the process.
 */
#ifndef DCTEST_DCTEST_H
#define DCTEST_DCTEST_H

#include <dctest/host.h>
#include <dctest/port.h>
#include <dctest/result.h>
#include <dctest/trial.h>

/* A tester: a set of open ports and at most one trial. Returns NULL without memory. */
struct dctest *dctest_create(void);
void dctest_destroy(struct dctest *tester);

/* Why the last call on @tester failed. */
const char *dctest_error(const struct dctest *tester);

/*
 * The cores that send. Ports take them in turn; with more cores than sending ports, a port's flows
 * are spread over several queues. By default a physical port gets a core of its own NUMA node,
 * and virtual ports share one. The list serves on each host, so attach those first.
 */
int dctest_set_cpus(struct dctest *tester, const unsigned int *cpus, size_t count);

/* The tester's clock, in which all times are given. */
uint64_t dctest_now(struct dctest *tester);

/* Why dctest_wait() returned. */
enum dctest_wake {
	DCTEST_WAKE_TIME,  /* the time has come */
	DCTEST_WAKE_SENT,  /* the trial's last schedule has ended; reported once */
	DCTEST_WAKE_FRAME, /* the frame handler was called */
};

/*
 * Waits until @until_ns at the latest, and passes arriving frames to the frame handler. Returns
 * an enum dctest_wake, -EINTR after a signal, or the error that ended the trial. Outside a trial,
 * DCTEST_WAKE_TIME comes a round trip later if a handler listens to other hosts: it then has their
 * frames up to that time too.
 */
int dctest_wait(struct dctest *tester, uint64_t until_ns);

#endif
