/* SPDX-License-Identifier: GPL-2.0 */
#ifndef LIB_ENGINES_XDP_H
#define LIB_ENGINES_XDP_H

#include "engines/engine.h"

extern const struct engine_ops dct_xdp_engine;

#endif
