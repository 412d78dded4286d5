/* SPDX-License-Identifier: GPL-2.0 */
/* Changing parts of a header that has been built. Its checksums follow by themselves. */
#ifndef TRAFFIC_OVERRIDE_H
#define TRAFFIC_OVERRIDE_H

#include "traffic/header.h"

/* Whatever varied in these bytes no longer does. */
void header_override(struct header *header, unsigned int offset, const void *bytes, size_t count);

/* The last @bits before byte @end become @field. */
void header_vary_before(struct header *header, unsigned int end, unsigned int bits,
			struct dctest_field field);

#endif
