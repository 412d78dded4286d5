/* SPDX-License-Identifier: GPL-2.0 */
#ifndef DCTEST_SESSION_H
#define DCTEST_SESSION_H

#include <linux/mutex.h>
#include <linux/skbuff.h>
#include <uapi/dctest.h>

/*
 * All that one netlink socket owns. It is freed when the socket is released, which cannot happen
 * during one of the socket's own requests, so it needs no reference count.
 */
struct session {
	struct list_head node;
	const struct sock *socket; /* only compared */
	struct net *net;	   /* kept alive by the socket */
	u32 portid;
	u32 listener; /* port ID that gets other frames, or 0 */

	struct mutex lock; /* guards the rest; taken after the RTNL */
	struct port *ports[DCT_PORTS_MAX];
	struct trial *trial;
	u32 generation; /* counts trials */
};

/* The session of the socket that sent @request; NULL if it has none and one is not to be made. */
struct session *dctest_session_of(const struct sk_buff *request, bool create);

int dctest_sessions_init(void);
void dctest_sessions_uninit(void);

#endif
