// SPDX-License-Identifier: GPL-2.0
/* The Generic Netlink family that uapi/dctest.h describes. */
#include <linux/if_vlan.h>
#include <linux/module.h>
#include <linux/rtnetlink.h>
#include <net/genetlink.h>

#include "counters.h"
#include "netlink.h"
#include "send.h"

#define REQUIRED(attribute) BIT(DCTEST_A_##attribute)
#define STATE(state)	    BIT(TRIAL_##state)

static struct genl_family family;

static int require(struct nlattr **attrs, unsigned long required, struct netlink_ext_ack *extack)
{
	unsigned int type;

	for_each_set_bit(type, &required, __DCTEST_A_END) {
		if (!attrs || !attrs[type]) {
			NL_SET_ERR_MSG(extack, "a required attribute is missing");
			NL_SET_ERR_ATTR_MISS(extack, NULL, type);
			return -EINVAL;
		}
	}
	return 0;
}

static int require_state(const struct session *session, unsigned long states,
			 struct netlink_ext_ack *extack)
{
	if (!session || !session->trial) {
		NL_SET_ERR_MSG(extack, "this socket has no trial");
		return -ENOENT;
	}
	if (!(states & BIT(session->trial->state))) {
		NL_SET_ERR_MSG(extack,
			       "out of turn: a trial is written, armed, started and finished");
		return session->trial->error ?: -EBUSY;
	}
	return 0;
}

static int port_open(struct session *session, struct genl_info *info)
{
	struct nlattr **attrs = info->attrs;
	struct net *net;
	int err;

	net = attrs[DCTEST_A_NETNS_FD] ? get_net_ns_by_fd(nla_get_u32(attrs[DCTEST_A_NETNS_FD]))
				       : get_net(genl_info_net(info));
	if (IS_ERR(net)) {
		GENL_SET_ERR_MSG(info, "the descriptor is not a network namespace");
		return PTR_ERR(net);
	}
	err = dctest_port_open(session, nla_get_u32(attrs[DCTEST_A_PORT]), net,
			       nla_get_u32(attrs[DCTEST_A_IFINDEX]),
			       nla_get_flag(attrs[DCTEST_A_ANALYSE]), info->extack);
	put_net(net);
	return err;
}

static int trial_new(struct session *session, struct genl_info *info)
{
	return dctest_trial_create(session, nla_data(info->attrs[DCTEST_A_LENGTHS]), info->extack);
}

static int trial_write(struct session *session, struct genl_info *info)
{
	const struct nlattr *data = info->attrs[DCTEST_A_DATA];

	return dctest_trial_write(session->trial, nla_get_u32(info->attrs[DCTEST_A_TABLE]),
				  nla_get_u32(info->attrs[DCTEST_A_FIRST]), nla_data(data),
				  nla_len(data), info->extack);
}

static int trial_arm(struct session *session, struct genl_info *info)
{
	return dctest_trial_arm(session->trial, nla_get_flag(info->attrs[DCTEST_A_PARTIAL]),
				info->extack);
}

static int trial_start(struct session *session, struct genl_info *info)
{
	u64 start_ns = nla_get_u64(info->attrs[DCTEST_A_START_NS]);

	if (start_ns > ktime_get_ns() + 60 * NSEC_PER_SEC) {
		GENL_SET_ERR_MSG(info, "the start is more than a minute away");
		return -ERANGE;
	}
	dctest_trial_start(session->trial, start_ns);
	return 0;
}

static int trial_stop(struct session *session, struct genl_info *info)
{
	dctest_senders_stop(session->trial);
	return 0;
}

/* A change to a port can cost frames before it is announced, so one under way is waited for. */
static int trial_finish(struct session *session, struct genl_info *info)
{
	int err;

	rtnl_lock();
	mutex_lock(&session->lock);
	err = require_state(session, STATE(ARMED) | STATE(STARTED) | STATE(FINISHED), info->extack);
	if (!err) {
		dctest_trial_finish(session->trial);
		err = session->trial->error;
		if (err)
			GENL_SET_ERR_MSG(info, "the trial failed");
	}
	mutex_unlock(&session->lock);
	rtnl_unlock();
	return err;
}

static int set_listener(struct session *session, struct genl_info *info)
{
	const struct nlattr *listener = info->attrs[DCTEST_A_LISTENER];

	WRITE_ONCE(session->listener, listener ? nla_get_u32(listener) : 0);
	return 0;
}

static int set_skew(struct session *session, struct genl_info *info)
{
	WRITE_ONCE(session->skew, nla_get_u64(info->attrs[DCTEST_A_SKEW]));
	return 0;
}

static const struct request {
	int (*run)(struct session *session, struct genl_info *info);
	unsigned long required;
	unsigned long states; /* of the trial; 0 if none is needed */
	bool unlocked;	      /* takes the locks that it needs by itself, the RTNL first */
} requests[] = {
	[DCTEST_CMD_PORT_OPEN] = { port_open, REQUIRED(PORT) | REQUIRED(IFINDEX), 0, true },
	[DCTEST_CMD_TRIAL_NEW] = { trial_new, REQUIRED(LENGTHS) },
	[DCTEST_CMD_TRIAL_WRITE] = { trial_write,
				     REQUIRED(TABLE) | REQUIRED(FIRST) | REQUIRED(DATA),
				     STATE(WRITABLE) },
	[DCTEST_CMD_TRIAL_ARM] = { trial_arm, 0, STATE(WRITABLE) },
	[DCTEST_CMD_TRIAL_START] = { trial_start, REQUIRED(START_NS), STATE(ARMED) },
	[DCTEST_CMD_TRIAL_STOP] = { trial_stop, 0, STATE(STARTED) | STATE(FINISHED) },
	[DCTEST_CMD_TRIAL_FINISH] = { trial_finish, 0, 0, true },
	[DCTEST_CMD_SKEW] = { set_skew, REQUIRED(SKEW), 0, true },
	[DCTEST_CMD_LISTEN] = { set_listener },
};

static int request_run(const struct request *request, struct session *session,
		       struct genl_info *info)
{
	int err = 0;

	if (request->unlocked)
		return request->run(session, info);

	mutex_lock(&session->lock);
	if (request->states)
		err = require_state(session, request->states, info->extack);
	if (!err)
		err = request->run(session, info);
	mutex_unlock(&session->lock);
	return err;
}

static int request_doit(struct sk_buff *skb, struct genl_info *info)
{
	const struct request *request = &requests[info->genlhdr->cmd];
	struct session *session;
	int err;

	/* Tables of another layout could pass their checks and mean something else. */
	if (info->genlhdr->version != DCTEST_GENL_VERSION) {
		GENL_SET_ERR_MSG(info, "it is of another release; run 'modprobe -r dctest'");
		return -EPROTONOSUPPORT;
	}
	err = require(info->attrs, request->required, info->extack);
	if (err)
		return err;
	session = dctest_session_open(skb);
	err = PTR_ERR_OR_ZERO(session) ?: request_run(request, session, info);
	if (err == -ENOMEM)
		GENL_SET_ERR_MSG(info, "the kernel cannot spare the memory");
	else if (err == -ESHUTDOWN)
		GENL_SET_ERR_MSG(info, "the module is being removed");
	return err;
}

/* Lives in the callback's ctx. */
struct counters_dump {
	struct session *session;
	size_t offset;
	size_t end;
	u32 generation;
	u32 owner;
	enum dct_counters counters;
};

static int counters_locate(struct counters_dump *dump, struct nlattr **attrs,
			   struct netlink_ext_ack *extack)
{
	u64 first = nla_get_u32(attrs[DCTEST_A_FIRST]), count = nla_get_u32(attrs[DCTEST_A_COUNT]);
	long length;

	dump->counters = nla_get_u32(attrs[DCTEST_A_COUNTERS]);
	dump->owner = nla_get_u32(attrs[DCTEST_A_OWNER]);
	length = dctest_counters_length(dump->session->trial, dump->counters, dump->owner);
	if (length < 0) {
		NL_SET_ERR_MSG(extack, "this socket has no such lane or receiver");
		return length;
	}
	if (first + count > length) {
		NL_SET_ERR_MSG(extack, "the entries go past the table's end");
		return -ERANGE;
	}
	dump->offset = first * dp_counters_size(dump->counters);
	dump->end = (first + count) * dp_counters_size(dump->counters);
	dump->generation = dump->session->generation;
	return 0;
}

/* Not the operation's start(), whose messages Linux 6.1 does not pass on. */
static int counters_start(struct netlink_callback *cb)
{
	const unsigned long states = STATE(ARMED) | STATE(STARTED) | STATE(FINISHED);
	struct counters_dump *dump = (void *)cb->ctx;
	struct nlattr **attrs = genl_dump_attrs(cb);
	int err;

	BUILD_BUG_ON(sizeof(*dump) > sizeof(cb->ctx));
	err = require(attrs,
		      REQUIRED(COUNTERS) | REQUIRED(OWNER) | REQUIRED(FIRST) | REQUIRED(COUNT),
		      cb->extack);
	if (err)
		return err;
	dump->session = dctest_session_find(cb->skb);
	if (!dump->session)
		return require_state(NULL, states, cb->extack);

	mutex_lock(&dump->session->lock);
	err = require_state(dump->session, states, cb->extack);
	if (!err)
		err = counters_locate(dump, attrs, cb->extack);
	mutex_unlock(&dump->session->lock);
	return err;
}

/* Fills the rest of @skb with one attribute. */
static int counters_put(struct sk_buff *skb, struct counters_dump *dump)
{
	struct nlattr *data = nla_reserve(skb, DCTEST_A_DATA, 0);
	long size;

	if (!data || skb_tailroom(skb) < 8)
		return -EMSGSIZE;
	size = min3((size_t)skb_tailroom(skb), dump->end - dump->offset, (size_t)SZ_32K);
	size = dctest_counters_copy(dump->session->trial, dump->counters, dump->owner, dump->offset,
				    skb_tail_pointer(skb), round_down(size, 8));
	if (size < 0)
		return size;

	skb_put(skb, size);
	data->nla_len += size;
	dump->offset += size;
	return 0;
}

static int counters_dumpit(struct sk_buff *skb, struct netlink_callback *cb)
{
	struct counters_dump *dump = (void *)cb->ctx;
	void *header;
	int err;

	err = dump->session ? 0 : counters_start(cb);
	if (err || dump->offset == dump->end)
		return err;
	header = genlmsg_put(skb, NETLINK_CB(cb->skb).portid, cb->nlh->nlmsg_seq, &family,
			     NLM_F_MULTI, DCTEST_CMD_COUNTERS_GET);
	if (!header)
		return -EMSGSIZE;

	mutex_lock(&dump->session->lock);
	if (dump->generation == dump->session->generation) {
		err = counters_put(skb, dump);
	} else {
		NL_SET_ERR_MSG(cb->extack, "the trial was replaced during the dump");
		err = -ESTALE;
	}
	mutex_unlock(&dump->session->lock);

	if (err) {
		genlmsg_cancel(skb, header);
		return err;
	}
	genlmsg_end(skb, header);
	return skb->len;
}

void dctest_netlink_trial_ended(const struct session *session, int error, const char *message)
{
	struct sk_buff *skb;
	void *header;

	if (dctest_session_closed(session))
		return;

	/* The owner would wait for ever without it. */
	skb = genlmsg_new(2 * TRIAL_MESSAGE_SIZE, GFP_KERNEL | __GFP_NOFAIL);
	header = genlmsg_put(skb, 0, 0, &family, 0, DCTEST_CMD_TRIAL_ENDED);
	if (error) {
		nla_put_u32(skb, DCTEST_A_ERROR, -error);
		nla_put_string(skb, DCTEST_A_MESSAGE, message);
	}
	genlmsg_end(skb, header);
	genlmsg_unicast(session->net, skb, session->portid);
}

/* Puts back the Ethernet header and the VLAN tag that the stack has taken off. */
static int frame_copy(const struct sk_buff *frame, u8 *to, u32 header_length)
{
	struct vlan_ethhdr *tagged = (void *)to;

	memcpy(to, skb_mac_header(frame), ETH_HLEN);
	if (header_length == VLAN_ETH_HLEN) {
		tagged->h_vlan_encapsulated_proto = eth_hdr(frame)->h_proto;
		tagged->h_vlan_proto = frame->vlan_proto;
		tagged->h_vlan_TCI = htons(skb_vlan_tag_get(frame));
	}
	return skb_copy_bits(frame, 0, to + header_length, frame->len);
}

void dctest_netlink_frame(const struct port *port, const struct sk_buff *frame)
{
	u32 header_length = skb_vlan_tag_present(frame) ? VLAN_ETH_HLEN : ETH_HLEN;
	u32 length = header_length + frame->len;
	u32 listener = READ_ONCE(port->session->listener);
	struct sk_buff *skb;
	void *header;

	/* What tc redirects here from a tunnel has no Ethernet header. */
	if (!listener || length > DCT_LENGTH_MAX || frame->mac_len < ETH_HLEN)
		return;
	skb = genlmsg_new(nla_total_size(sizeof(u32)) + nla_total_size_64bit(sizeof(u64)) +
				  nla_total_size(length),
			  GFP_ATOMIC | __GFP_NOWARN);
	if (!skb)
		return;

	header = genlmsg_put(skb, 0, 0, &family, 0, DCTEST_CMD_FRAME);
	nla_put_u32(skb, DCTEST_A_PORT, port->number);
	nla_put_u64_64bit(skb, DCTEST_A_TIME_NS, ktime_get_ns(), DCTEST_A_PAD);
	if (frame_copy(frame, nla_data(nla_reserve(skb, DCTEST_A_DATA, length)), header_length)) {
		kfree_skb(skb);
		return;
	}
	genlmsg_end(skb, header);
	genlmsg_unicast(port->session->net, skb, listener);
}

static const struct nla_policy no_attributes[__DCTEST_A_END];

static const struct nla_policy port_open_policy[__DCTEST_A_END] = {
	[DCTEST_A_PORT] = NLA_POLICY_MAX(NLA_U32, DCT_PORTS_MAX - 1),
	[DCTEST_A_IFINDEX] = NLA_POLICY_MIN(NLA_U32, 1),
	[DCTEST_A_NETNS_FD] = { .type = NLA_U32 },
	[DCTEST_A_ANALYSE] = { .type = NLA_FLAG },
};

static const struct nla_policy trial_new_policy[__DCTEST_A_END] = {
	[DCTEST_A_LENGTHS] = NLA_POLICY_EXACT_LEN(DCT_TABLE_COUNT * sizeof(u32)),
};

static const struct nla_policy trial_write_policy[__DCTEST_A_END] = {
	[DCTEST_A_TABLE] = NLA_POLICY_MAX(NLA_U32, DCT_TABLE_COUNT - 1),
	[DCTEST_A_FIRST] = { .type = NLA_U32 },
	[DCTEST_A_DATA] = { .type = NLA_BINARY },
};

static const struct nla_policy trial_arm_policy[__DCTEST_A_END] = {
	[DCTEST_A_PARTIAL] = { .type = NLA_FLAG },
};

static const struct nla_policy trial_start_policy[__DCTEST_A_END] = {
	[DCTEST_A_START_NS] = { .type = NLA_U64 },
};

static const struct nla_policy counters_policy[__DCTEST_A_END] = {
	[DCTEST_A_COUNTERS] = NLA_POLICY_MAX(NLA_U32, DCT_COUNTERS_COUNT - 1),
	[DCTEST_A_OWNER] = { .type = NLA_U32 },
	[DCTEST_A_FIRST] = { .type = NLA_U32 },
	[DCTEST_A_COUNT] = { .type = NLA_U32 },
};

static const struct nla_policy skew_policy[__DCTEST_A_END] = {
	[DCTEST_A_SKEW] = { .type = NLA_U64 },
};

static const struct nla_policy listen_policy[__DCTEST_A_END] = {
	[DCTEST_A_LISTENER] = NLA_POLICY_MIN(NLA_U32, 1),
};

/* Not GENL_UNS_ADMIN_PERM: any user could then start kernel threads that spin. */
#define OPERATION(command, policy_, ...)                                                    \
	{                                                                                   \
		.cmd = DCTEST_CMD_##command, .flags = GENL_ADMIN_PERM, .policy = (policy_), \
		.maxattr = DCTEST_A_MAX, __VA_ARGS__                                        \
	}

static const struct genl_ops operations[] = {
	OPERATION(PORT_OPEN, port_open_policy, .doit = request_doit),
	OPERATION(TRIAL_NEW, trial_new_policy, .doit = request_doit),
	OPERATION(TRIAL_WRITE, trial_write_policy, .doit = request_doit),
	OPERATION(TRIAL_ARM, trial_arm_policy, .doit = request_doit),
	OPERATION(TRIAL_START, trial_start_policy, .doit = request_doit),
	OPERATION(TRIAL_STOP, no_attributes, .doit = request_doit),
	OPERATION(TRIAL_FINISH, no_attributes, .doit = request_doit),
	OPERATION(COUNTERS_GET, counters_policy, .dumpit = counters_dumpit),
	OPERATION(SKEW, skew_policy, .doit = request_doit),
	OPERATION(LISTEN, listen_policy, .doit = request_doit),
};

static struct genl_family family __ro_after_init = {
	.name = DCTEST_GENL_NAME,
	.version = DCTEST_GENL_VERSION,
	.netnsok = true,
	.parallel_ops = true,
	.module = THIS_MODULE,
	.ops = operations,
	.n_ops = ARRAY_SIZE(operations),
};

int __init dctest_netlink_init(void)
{
	return genl_register_family(&family);
}

void dctest_netlink_uninit(void)
{
	genl_unregister_family(&family);
}
