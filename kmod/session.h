/* SPDX-License-Identifier: GPL-2.0 */
#ifndef DCTEST_SESSION_H
#define DCTEST_SESSION_H

#include <linux/mutex.h>
#include <net/sock.h>
#include <uapi/dctest.h>

/*
 * All that one netlink socket owns. It is freed when the socket is released, which cannot happen
 * during one of the socket's own requests, so it needs no reference count.
 */
struct session {
	struct list_head node;
	struct sock *socket; /* held */
	struct net *net;     /* kept alive by the socket */
	u32 portid;
	u32 listener; /* port ID that gets other frames, or 0 */
	u64 skew;     /* as in datapath/skew.h */

	struct mutex lock; /* guards the rest; taken after the RTNL */
	struct port *ports[DCT_PORTS_MAX];
	struct trial *trial;
	u32 generation; /* counts trials */
};

/* The session of the socket that sent @request, or NULL. */
struct session *dctest_session_find(const struct sk_buff *request);

/* Makes one if there is none. Returns an ERR_PTR() if it cannot. */
struct session *dctest_session_open(const struct sk_buff *request);

/* From then on the port ID may be another socket's. */
static inline bool dctest_session_closed(const struct session *session)
{
	return sock_flag(session->socket, SOCK_DEAD);
}

int dctest_sessions_init(void);
void dctest_sessions_uninit(void);

#endif
