// SPDX-License-Identifier: GPL-2.0
#include <linux/module.h>
#include <linux/netlink.h>
#include <linux/rtnetlink.h>

#include "port.h"
#include "session.h"
#include "trial.h"

static LIST_HEAD(sessions);
static DEFINE_MUTEX(sessions_lock);

static struct session *session_create(const struct sk_buff *request)
{
	struct session *session;

	/* A request does not hold the module, and can come after rmmod has found it unused. */
	if (!try_module_get(THIS_MODULE))
		return ERR_PTR(-ESHUTDOWN);
	session = kzalloc(sizeof(*session), GFP_KERNEL_ACCOUNT);
	if (!session) {
		module_put(THIS_MODULE);
		return ERR_PTR(-ENOMEM);
	}
	session->socket = NETLINK_CB(request).sk;
	sock_hold(session->socket);
	session->net = sock_net(session->socket);
	session->portid = NETLINK_CB(request).portid;
	mutex_init(&session->lock);
	list_add_tail(&session->node, &sessions);
	return session;
}

static struct session *session_of(const struct sk_buff *request)
{
	struct session *session;

	lockdep_assert_held(&sessions_lock);
	list_for_each_entry(session, &sessions, node) {
		if (session->socket == NETLINK_CB(request).sk)
			return session;
	}
	return NULL;
}

struct session *dctest_session_find(const struct sk_buff *request)
{
	struct session *session;

	mutex_lock(&sessions_lock);
	session = session_of(request);
	mutex_unlock(&sessions_lock);
	return session;
}

struct session *dctest_session_open(const struct sk_buff *request)
{
	struct session *session;

	mutex_lock(&sessions_lock);
	session = session_of(request) ?: session_create(request);
	mutex_unlock(&sessions_lock);
	return session;
}

static void session_destroy(struct session *session)
{
	mutex_lock(&session->lock);
	dctest_trial_discard(session);
	mutex_unlock(&session->lock);

	dctest_ports_close(session);
	mutex_destroy(&session->lock);
	sock_put(session->socket);
	kfree(session);
	module_put(THIS_MODULE);
}

static int socket_event(struct notifier_block *block, unsigned long event, void *data)
{
	const struct netlink_notify *socket = data;
	struct session *session, *released = NULL;

	if (event != NETLINK_URELEASE || socket->protocol != NETLINK_GENERIC)
		return NOTIFY_DONE;

	mutex_lock(&sessions_lock);
	list_for_each_entry(session, &sessions, node) {
		if (!net_eq(session->net, socket->net))
			continue;
		/* Whoever binds that port ID next must not see the frames. */
		cmpxchg(&session->listener, socket->portid, 0);
		/* A port ID is free for the next socket before its release is announced. */
		if (!released && session->portid == socket->portid &&
		    dctest_session_closed(session))
			released = session;
	}
	if (released)
		list_del(&released->node);
	mutex_unlock(&sessions_lock);

	if (released)
		session_destroy(released);
	return NOTIFY_DONE;
}

static struct notifier_block socket_notifier = { .notifier_call = socket_event };

int dctest_sessions_init(void)
{
	return netlink_register_notifier(&socket_notifier);
}

void dctest_sessions_uninit(void)
{
	netlink_unregister_notifier(&socket_notifier);
}
