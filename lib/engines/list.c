// SPDX-License-Identifier: GPL-2.0
#include "engines/engine.h"

const struct engine_ops *dct_engines[ENGINES_MAX + 1] = {
	&dct_kmod_engine,
	&dct_xdp_engine,
	&dct_packet_engine,
};
