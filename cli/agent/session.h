/* SPDX-License-Identifier: GPL-2.0 */
/* The SSH connection that an agent was started through. */
#ifndef AGENT_SESSION_H
#define AGENT_SESSION_H

/* A pcap filter that matches its frames, for the caller to free; NULL if there is none. */
char *session_filter(void);

#endif
