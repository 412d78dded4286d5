/* SPDX-License-Identifier: GPL-2.0 */
/* The benchmarks of RFC 2889, for its suite. */
#ifndef BENCH_RFC2889_H
#define BENCH_RFC2889_H

#include "bench/scene.h"

/* For the seven sizes to take well under a minute on the built-in switch. */
#define RFC2889_BUILTIN_NS (500 * NSEC_PER_MSEC)
/* Lets the built-in switch be sent oversize frames. */
#define RFC2889_SPARE_MTU 8

extern const struct procedure forwarding_procedure, congestion_procedure, errored_procedure,
	broadcast_procedure, mac_capacity_procedure, mac_learning_procedure;
extern const struct layout forwarding_layout, congestion_layout, errored_layout, broadcast_layout,
	mac_capacity_layout, mac_learning_layout;
extern const struct option_group forwarding_group, errored_group, table_group, mac_learning_group;

/* Lists how timed trials differ from the standard's. Suits a cast's prepare(). */
int rfc2889_list_departures(struct bench *bench, const struct invocation *call);

/* Refuses more than one loss goal. Suits a procedure's prepare(). */
int rfc2889_check_loss(const struct subject *subject);

#endif
