/* SPDX-License-Identifier: GPL-2.0 */
/* Pause frames for a sending thread, which cannot wait for a receive ring to hand them over. */
#ifndef LIB_ENGINES_PAUSE_SOCKET_H
#define LIB_ENGINES_PAUSE_SOCKET_H

#include "engines/runtime.h"

/* Returns a socket that gets the port's pause frames, or -errno. */
int dct_pause_socket_open(const struct port *port);

/* Passes those that have arrived to the port's lanes. */
void dct_pause_socket_read(int fd, struct runtime *runtime, unsigned int port);

#endif
