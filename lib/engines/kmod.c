// SPDX-License-Identifier: GPL-2.0
/* The engine that runs trials in dctest.ko. */
#include <linux/genetlink.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <unistd.h>

#include "host/local.h"

#define WRITE_BYTES_MAX (NETLINK_BUFFER_SIZE - 1024)

/* So that a flood cannot keep dctest_wait() from returning. */
#define FRAMES_AT_ONCE 256

struct kmod {
	struct engine engine;
	struct netlink *requests; /* owns the ports and the trial */
	struct netlink *frames;	  /* apart, so that a flood cannot crowd out an answer */
	uint16_t family;
	int error; /* that ended the trial */
	char message[128];
};

static struct kmod *kmod_of(struct engine *engine)
{
	return container_of(engine, struct kmod, engine);
}

static const struct nlattr *attribute(const struct nlmsghdr *message, uint16_t type)
{
	return dct_netlink_find(message, GENL_HDRLEN, type);
}

static void trial_ended(const struct nlmsghdr *message, void *context)
{
	const struct nlattr *error = attribute(message, DCTEST_A_ERROR);
	const struct nlattr *words = attribute(message, DCTEST_A_MESSAGE);
	struct kmod *kmod = context;

	kmod->engine.sending = false;
	if (error && words) {
		kmod->error = -(int)mnl_attr_get_u32(error);
		snprintf(kmod->message, sizeof(kmod->message), "%s", mnl_attr_get_str(words));
	}
}

static void frame_arrived(const struct nlmsghdr *message, void *context)
{
	const struct nlattr *port = attribute(message, DCTEST_A_PORT);
	const struct nlattr *time = attribute(message, DCTEST_A_TIME_NS);
	const struct nlattr *data = attribute(message, DCTEST_A_DATA);
	struct kmod *kmod = context;

	if (port && time && data)
		dct_deliver(kmod->engine.tester, &(struct dctest_frame){
							 .port = mnl_attr_get_u32(port),
							 .time_ns = mnl_attr_get_u64(time),
							 .data = mnl_attr_get_payload(data),
							 .length = mnl_attr_get_payload_len(data),
						 });
}

static int trial_failure(struct kmod *kmod)
{
	return kmod->error ? dct_fail(kmod->engine.tester, kmod->error, "%s", kmod->message) : 0;
}

static struct nlmsghdr *begin(struct kmod *kmod, enum dctest_command command)
{
	return dct_genl_begin(kmod->requests, kmod->family, command);
}

static int talk(struct kmod *kmod, void (*reply)(const struct nlmsghdr *, void *), void *context)
{
	int err = dct_netlink_talk(kmod->requests, reply, context);

	if (!err)
		return 0;
	if (err == -EPERM)
		return dct_fail(
			kmod->engine.tester, err,
			"the kmod engine needs root outside any user namespace; use sudo, or --engine packet");
	return trial_failure(kmod)
		       ?: dct_fail(kmod->engine.tester, err, "the module refused: %s",
				   kmod->requests->refusal);
}

static int command(struct engine *engine, enum dctest_command number)
{
	begin(kmod_of(engine), number);
	return talk(kmod_of(engine), NULL, NULL);
}

static int kmod_listen(struct engine *engine, bool on)
{
	struct kmod *kmod = kmod_of(engine);
	struct nlmsghdr *request = begin(kmod, DCTEST_CMD_LISTEN);

	if (on)
		mnl_attr_put_u32(request, DCTEST_A_LISTENER,
				 mnl_socket_get_portid(kmod->frames->socket));
	return talk(kmod, NULL, NULL);
}

/* It asks for no answer and has its own buffer, so the socket may be in use meanwhile. */
static void kmod_set_skew(struct engine *engine, uint64_t skew)
{
	char buffer[64] __attribute__((__aligned__(8)));
	struct nlmsghdr *request = mnl_nlmsg_put_header(buffer);
	struct genlmsghdr *header = mnl_nlmsg_put_extra_header(request, sizeof(*header));

	request->nlmsg_type = kmod_of(engine)->family;
	request->nlmsg_flags = NLM_F_REQUEST;
	*header = (struct genlmsghdr){ .cmd = DCTEST_CMD_SKEW, .version = DCTEST_GENL_VERSION };
	mnl_attr_put_u64(request, DCTEST_A_SKEW, skew);
	mnl_socket_sendto(kmod_of(engine)->requests->socket, request, request->nlmsg_len);
}

static void kmod_destroy(struct engine *engine)
{
	struct kmod *kmod = kmod_of(engine);

	dct_netlink_close(kmod->requests);
	dct_netlink_close(kmod->frames);
	if (engine->fd >= 0)
		close(engine->fd);
	free(kmod);
}

static struct netlink *open_socket(struct kmod *kmod,
				   void (*notified)(const struct nlmsghdr *, void *))
{
	struct netlink *netlink = dct_netlink_open(NETLINK_GENERIC);
	struct epoll_event readable = { .events = EPOLLIN };

	if (!netlink)
		return NULL;
	netlink->notified = notified;
	netlink->context = kmod;
	dct_socket_enlarge(mnl_socket_get_fd(netlink->socket), SO_RCVBUF);
	if (!epoll_ctl(kmod->engine.fd, EPOLL_CTL_ADD, mnl_socket_get_fd(netlink->socket),
		       &readable))
		return netlink;
	dct_netlink_close(netlink);
	return NULL;
}

static int kmod_connect(struct kmod *kmod, struct dctest *tester)
{
	int family;

	kmod->engine.tester = tester;
	kmod->engine.fd = epoll_create1(EPOLL_CLOEXEC);
	kmod->requests = open_socket(kmod, trial_ended);
	kmod->frames = open_socket(kmod, frame_arrived);
	if (!kmod->requests || !kmod->frames)
		return dct_fail(tester, -errno, "cannot open a netlink socket: %m");

	/* The kernel loads an installed module when it is asked for the family. */
	family = dct_genl_family(kmod->requests, DCTEST_GENL_NAME);
	if (family < 0)
		return dct_fail(
			tester, -EOPNOTSUPP,
			"the dctest module is not loaded; install it with 'make install' and DKMS, or use --engine auto");
	kmod->family = family;

	/* Any request tells whether this user is allowed. */
	return kmod_listen(&kmod->engine, false);
}

static int kmod_create(struct dctest *tester, struct engine **engine)
{
	struct kmod *kmod = calloc(1, sizeof(*kmod));
	int err;

	if (!kmod)
		return dct_no_memory(tester);
	err = kmod_connect(kmod, tester);
	if (err)
		kmod_destroy(&kmod->engine);
	else
		*engine = &kmod->engine;
	return err;
}

static int kmod_open(struct engine *engine, struct port *port)
{
	struct kmod *kmod = kmod_of(engine);
	struct nlmsghdr *request = begin(kmod, DCTEST_CMD_PORT_OPEN);
	int err;

	mnl_attr_put_u32(request, DCTEST_A_PORT, port->number);
	mnl_attr_put_u32(request, DCTEST_A_IFINDEX, port->info.ifindex);
	mnl_attr_put_u32(request, DCTEST_A_NETNS_FD, dct_port_netns(port)->fd);
	if (port->role != DCTEST_PORT_SEND)
		mnl_attr_put(request, DCTEST_A_ANALYSE, 0, "");
	err = talk(kmod, NULL, NULL);
	if (err == -EBUSY)
		return dct_fail(
			engine->tester, err,
			"%s is in use by a bridge, a bond, a VLAN device or another test; free it, or use --engine auto",
			port->info.name);
	return err;
}

static int kmod_service(struct engine *engine)
{
	struct kmod *kmod = kmod_of(engine);

	dct_netlink_drain(kmod->requests, FRAMES_AT_ONCE);
	dct_netlink_drain(kmod->frames, FRAMES_AT_ONCE);
	return trial_failure(kmod);
}

static int write_table(struct kmod *kmod, const struct dp_program *program, enum dct_table table)
{
	size_t size = dp_entry_size(table), most = WRITE_BYTES_MAX / size;
	int err = 0;

	for (size_t first = 0; !err && first < program->lengths[table]; first += most) {
		struct nlmsghdr *request = begin(kmod, DCTEST_CMD_TRIAL_WRITE);

		mnl_attr_put_u32(request, DCTEST_A_TABLE, table);
		mnl_attr_put_u32(request, DCTEST_A_FIRST, first);
		mnl_attr_put(request, DCTEST_A_DATA,
			     dp_min(program->lengths[table] - first, most) * size,
			     (const char *)program->tables[table] + first * size);
		err = talk(kmod, NULL, NULL);
	}
	return err;
}

static int trial_new(struct kmod *kmod, const __u32 lengths[DCT_TABLE_COUNT])
{
	int err;

	mnl_attr_put(begin(kmod, DCTEST_CMD_TRIAL_NEW), DCTEST_A_LENGTHS,
		     DCT_TABLE_COUNT * sizeof(*lengths), lengths);
	err = dct_netlink_talk(kmod->requests, NULL, NULL);
	kmod->error = 0;
	return err;
}

static int kmod_load(struct engine *engine, const struct dp_program *program)
{
	struct kmod *kmod = kmod_of(engine);
	struct nlmsghdr *request;
	int err;

	err = trial_new(kmod, program->lengths);
	if (err)
		return dct_fail(engine->tester, err, "the module refused: %s",
				kmod->requests->refusal);
	for (unsigned int table = 0; !err && table < DCT_TABLE_COUNT; table++)
		err = write_table(kmod, program, table);
	if (err)
		return err;

	request = begin(kmod, DCTEST_CMD_TRIAL_ARM);
	if (engine->port_count < engine->tester->port_count || engine->tester->controller_fd >= 0)
		mnl_attr_put(request, DCTEST_A_PARTIAL, 0, "");
	return talk(kmod, NULL, NULL);
}

static void kmod_unload(struct engine *engine)
{
	static const __u32 empty[DCT_TABLE_COUNT];

	trial_new(kmod_of(engine), empty);
}

static int kmod_start(struct engine *engine, uint64_t start_ns)
{
	mnl_attr_put_u64(begin(kmod_of(engine), DCTEST_CMD_TRIAL_START), DCTEST_A_START_NS,
			 start_ns);
	return talk(kmod_of(engine), NULL, NULL);
}

static int kmod_stop(struct engine *engine)
{
	return command(engine, DCTEST_CMD_TRIAL_STOP);
}

static int kmod_finish(struct engine *engine)
{
	return command(engine, DCTEST_CMD_TRIAL_FINISH);
}

struct reading {
	char *next;
	size_t left;
};

static void read_piece(const struct nlmsghdr *message, void *context)
{
	const struct nlattr *data = attribute(message, DCTEST_A_DATA);
	struct reading *reading = context;
	size_t size = data ? dp_min(mnl_attr_get_payload_len(data), reading->left) : 0;

	if (size)
		reading->next = mempcpy(reading->next, mnl_attr_get_payload(data), size);
	reading->left -= size;
}

static int kmod_read(struct engine *engine, enum dct_counters counters, uint32_t owner,
		     uint32_t first, uint32_t count, void *to)
{
	struct reading reading = { to, count * dp_counters_size(counters) };
	struct kmod *kmod = kmod_of(engine);
	struct nlmsghdr *request = begin(kmod, DCTEST_CMD_COUNTERS_GET);
	int err;

	request->nlmsg_flags |= NLM_F_DUMP;
	mnl_attr_put_u32(request, DCTEST_A_COUNTERS, counters);
	mnl_attr_put_u32(request, DCTEST_A_OWNER, owner);
	mnl_attr_put_u32(request, DCTEST_A_FIRST, first);
	mnl_attr_put_u32(request, DCTEST_A_COUNT, count);
	err = talk(kmod, read_piece, &reading);
	if (!err && reading.left)
		return dct_fail(
			engine->tester, -EPROTO,
			"the module's counters are too short; load the one built with this library");
	return err;
}

const struct engine_ops dct_kmod_engine = {
	.name = "kmod",
	.host = &dct_local_host,
	.stamps = true,
	.create = kmod_create,
	.destroy = kmod_destroy,
	.open = kmod_open,
	.listen = kmod_listen,
	.set_skew = kmod_set_skew,
	.service = kmod_service,
	.load = kmod_load,
	.start = kmod_start,
	.stop = kmod_stop,
	.finish = kmod_finish,
	.read = kmod_read,
	.unload = kmod_unload,
};
