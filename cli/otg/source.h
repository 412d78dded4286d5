/* SPDX-License-Identifier: GPL-2.0 */
/* "send --config": an Open Traffic Generator file as a source of traffic. */
#ifndef OTG_SOURCE_H
#define OTG_SOURCE_H

#include "bench/source.h"

extern const struct option_group otg_group;
extern const struct source otg_source;

#endif
