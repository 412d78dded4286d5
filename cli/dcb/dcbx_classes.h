/* SPDX-License-Identifier: GPL-2.0 */
/* --dcbx: a benchmark takes its classes from the device, as a willing host on every port. */
#ifndef DCB_DCBX_CLASSES_H
#define DCB_DCBX_CLASSES_H

#include "bench/rig.h"
#include "dcb/classes.h"

struct dcbx_agent;

/* Without --dcbx neither does anything. Call the second also after the first has failed. */
int dcbx_classes_start(struct dcbx_agent **agents, struct rig *rig, const struct invocation *call,
		       struct dcb_classes *classes);
void dcbx_classes_stop(struct dcbx_agent *agents);

#endif
