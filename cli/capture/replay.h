/* SPDX-License-Identifier: GPL-2.0 */
/* "send --pcap": a capture as a source of traffic. */
#ifndef CAPTURE_REPLAY_H
#define CAPTURE_REPLAY_H

#include "bench/source.h"

extern const struct option_group replay_group;
extern const struct source replay_source;

#endif
