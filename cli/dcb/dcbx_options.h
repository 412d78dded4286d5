/* SPDX-License-Identifier: GPL-2.0 */
/* The options that say what dctest advertises. */
#ifndef DCB_DCBX_OPTIONS_H
#define DCB_DCBX_OPTIONS_H

#include "dcb/dcbx_agent.h"

#define DCBX_USUAL_PFC BIT(3)

extern const struct option_group dcbx_tables_group;

/* Turns PFC on for the priorities of @pfc, and gives them a class with half of the bandwidth. */
void dcbx_config_offer(struct dcbx_config *config, uint8_t pfc);

int dcbx_config_from_options(struct dcbx_config *config, const struct options *options,
			     bool willing);

#endif
