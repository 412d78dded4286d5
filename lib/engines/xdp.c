// SPDX-License-Identifier: GPL-2.0
/* The engine for hosts that allow BPF but no module: AF_XDP sends, and a BPF program counts. */
#include <bpf/libbpf.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include "engines/chores.h"
#include "engines/packet_tx.h"
#include "engines/ring.h"
#include "engines/senders.h"
#include "engines/xdp_arena.h"
#include "engines/xdp_tx.h"
#include "host/local.h"

/* Letters in one service(), which a flood must not keep from returning. */
#define DELIVERIES_MAX 4096

struct xdp_port {
	int hook_fd;
	bool in_driver;
	struct xdp_tx *sockets;
	struct packet_tx *queues;
};

struct xdp_lane {
	struct xdp_tx *socket;	 /* or NULL */
	struct packet_tx *queue; /* for what the socket cannot take */
};

struct xdp {
	struct engine engine; /* its fd is an epoll of the inbox and the senders' end */
	struct xdp_port ports[DCTEST_PORTS_MAX];
	struct xdp_hooks hooks;
	struct xdp_arena arena;
	struct ring_buffer *inbox;
	unsigned int deliveries;

	struct runtime runtime;
	struct senders senders;
	struct xdp_lane *lanes;
};

static struct xdp *xdp_of(struct engine *engine)
{
	return container_of(engine, struct xdp, engine);
}

static int transmit(struct engine *engine, uint32_t index, uint32_t count, uint64_t now_ns)
{
	struct dp_lane *lane = xdp_of(engine)->runtime.lanes[index];
	const struct xdp_lane *way = &xdp_of(engine)->lanes[index];
	int taken = way->socket ? dct_xdp_tx_send(way->socket, lane, count, now_ns) : -ENOSPC;

	return taken == -ENOSPC ? dct_packet_tx_send(way->queue, lane, count, now_ns) : taken;
}

static int flush(struct engine *engine, uint32_t index)
{
	struct xdp *xdp = xdp_of(engine);
	struct xdp_tx *socket = xdp->lanes[index].socket;

	return socket ? dct_xdp_tx_flush(socket, xdp->runtime.lanes[index]) : 0;
}

static int deliver(void *context, void *data, size_t size)
{
	const struct xdp_letter *letter = data;
	uint8_t copy[RING_TAG_SIZE + DCT_LENGTH_MAX];
	struct ring_frame frame = { copy + RING_TAG_SIZE, letter->length, .tag = letter->tag };
	struct xdp *xdp = context;

	memcpy(frame.data, letter->data, frame.length);
	dct_ring_restore_tag(&frame);
	dct_deliver(xdp->engine.tester, &(struct dctest_frame){ letter->port, letter->time_ns,
								frame.data, frame.length });
	return ++xdp->deliveries < DELIVERIES_MAX ? 0 : -EAGAIN;
}

static void close_port(void *context)
{
	struct xdp_port *port = context;

	dct_xdp_tx_free_all(&port->sockets);
	dct_packet_tx_free_all(&port->queues);
	if (port->hook_fd >= 0)
		close(port->hook_fd);
}

static void xdp_destroy(struct engine *engine)
{
	struct xdp *xdp = xdp_of(engine);
	struct chores chores = {};

	for (unsigned int i = 0; engine->port_count && i < DCTEST_PORTS_MAX; i++) {
		if (dct_engine_port(engine, i))
			dct_chore_start(&chores, close_port, &xdp->ports[i]);
	}
	dct_chores_await(&chores);
	ring_buffer__free(xdp->inbox);
	dct_xdp_arena_uninit(&xdp->arena);
	dct_xdp_hooks_uninit(&xdp->hooks);
	close(xdp->senders.ended_fd);
	close(engine->fd);
	free(xdp);
}

static int watch(struct xdp *xdp, int fd)
{
	struct epoll_event event = { .events = EPOLLIN };

	return epoll_ctl(xdp->engine.fd, EPOLL_CTL_ADD, fd, &event) ? -errno : 0;
}

static int set_up(struct xdp *xdp)
{
	int err;

	xdp->engine.fd = epoll_create1(EPOLL_CLOEXEC);
	xdp->senders = (struct senders){
		.engine = &xdp->engine,
		.runtime = &xdp->runtime,
		.ended_fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK),
		.transmit = transmit,
		.flush = flush,
	};
	if (xdp->engine.fd < 0 || xdp->senders.ended_fd < 0)
		return -errno;

	err = dct_xdp_hooks_init(&xdp->hooks) ?: dct_xdp_arena_init(&xdp->arena, &xdp->hooks);
	if (err)
		return err;
	xdp->inbox = ring_buffer__new(xdp->hooks.inbox_fd, deliver, xdp, NULL);
	if (!xdp->inbox)
		return -errno;
	return watch(xdp, xdp->hooks.inbox_fd) ?: watch(xdp, xdp->senders.ended_fd);
}

static int xdp_create(struct dctest *tester, struct engine **engine)
{
	struct xdp *xdp = calloc(1, sizeof(*xdp));
	int err;

	if (!xdp)
		return dct_no_memory(tester);
	err = set_up(xdp);
	if (!err) {
		*engine = &xdp->engine;
		return 0;
	}
	xdp_destroy(&xdp->engine);
	if (err == -EPERM)
		return dct_fail(
			tester, err,
			"the xdp engine needs BPF, which is not allowed here; use sudo, or the packet engine");
	return dct_fail(tester, err, "cannot set up the xdp engine: %s", strerror(-err));
}

static int xdp_open(struct engine *engine, struct port *port)
{
	struct xdp *xdp = xdp_of(engine);
	struct xdp_port *own = &xdp->ports[port->number];
	enum xdp_hook_kind kind;

	*own = (struct xdp_port){ .hook_fd = -1 };
	if (port->role == DCTEST_PORT_SEND)
		return 0;
	own->hook_fd = dct_xdp_attach(&xdp->hooks, port, &kind);
	if (own->hook_fd < 0)
		return dct_fail(engine->tester, own->hook_fd,
				"cannot attach a BPF program to %s: %s; use the packet engine",
				port->info.name, strerror(-own->hook_fd));
	own->in_driver = kind == XDP_HOOK_DRIVER;

	/* The stack may drop them after a tap, and some drivers count every XDP_DROP. */
	port->drops_counted_frames = kind != XDP_HOOK_TCX;
	return 0;
}

static int xdp_listen(struct engine *engine, bool on)
{
	__atomic_store_n(&xdp_of(engine)->arena.control->listening, on, __ATOMIC_RELAXED);
	return 0;
}

static void xdp_set_skew(struct engine *engine, uint64_t skew)
{
	__atomic_store_n(&xdp_of(engine)->arena.control->skew, skew, __ATOMIC_RELAXED);
}

static int xdp_service(struct engine *engine)
{
	struct xdp *xdp = xdp_of(engine);
	eventfd_t wakes;

	eventfd_read(xdp->senders.ended_fd, &wakes);
	xdp->deliveries = 0;
	ring_buffer__consume(xdp->inbox);
	return dct_senders_service(&xdp->senders);
}

static int load_lane(struct xdp *xdp, const struct dp_lane *lane, struct xdp_lane *way)
{
	struct port *port = dct_engine_port(&xdp->engine, lane->spec->port);
	struct xdp_port *own = &xdp->ports[port->number];

	/* Drivers offer zero-copy only while they run an XDP program. */
	way->socket = dct_xdp_tx_get(&own->sockets, port, lane, own->in_driver);
	return dct_packet_tx_get(&own->queues, port, lane->spec, &way->queue);
}

static int xdp_load(struct engine *engine, const struct dp_program *program)
{
	struct xdp *xdp = xdp_of(engine);
	int err;

	xdp->lanes = calloc(program->lengths[DCT_TABLE_LANES] + 1, sizeof(*xdp->lanes));
	if (!xdp->lanes || dct_runtime_load(&xdp->runtime, program, engine, false))
		return dct_no_memory(engine->tester);
	for (uint32_t i = 0; i < xdp->runtime.lane_count; i++) {
		err = xdp->runtime.lanes[i] ? load_lane(xdp, xdp->runtime.lanes[i], &xdp->lanes[i])
					    : 0;
		if (err)
			return err;
	}

	err = dct_xdp_arena_load(&xdp->arena, program, engine);
	if (err)
		return dct_fail(engine->tester, err, "cannot make the BPF map for the flows: %s",
				strerror(-err));
	return 0;
}

static int xdp_start(struct engine *engine, uint64_t start_ns)
{
	struct xdp *xdp = xdp_of(engine);

	__atomic_store_n(&xdp->arena.control->start_ns, start_ns, __ATOMIC_RELEASE);
	return dct_senders_start(&xdp->senders, start_ns);
}

static int xdp_stop(struct engine *engine)
{
	dct_senders_stop(&xdp_of(engine)->senders);
	return 0;
}

static int xdp_finish(struct engine *engine)
{
	struct xdp *xdp = xdp_of(engine);
	int err = dct_xdp_arena_finish(&xdp->arena);

	if (err)
		return dct_fail(engine->tester, err, "cannot stop counting: %s", strerror(-err));
	return dct_senders_service(&xdp->senders);
}

static int xdp_read(struct engine *engine, enum dct_counters counters, uint32_t owner,
		    uint32_t first, uint32_t count, void *to)
{
	struct xdp *xdp = xdp_of(engine);

	dct_xdp_arena_read(&xdp->arena, &xdp->runtime, counters, owner, first, count, to);
	return 0;
}

static void xdp_unload(struct engine *engine)
{
	struct xdp *xdp = xdp_of(engine);

	dct_senders_unload(&xdp->senders);
	dct_xdp_arena_finish(&xdp->arena);
	dct_runtime_unload(&xdp->runtime);
	free(xdp->lanes);
	xdp->lanes = NULL;
}

const struct engine_ops dct_xdp_engine = {
	.name = "xdp",
	.host = &dct_local_host,
	.create = xdp_create,
	.destroy = xdp_destroy,
	.open = xdp_open,
	.listen = xdp_listen,
	.set_skew = xdp_set_skew,
	.service = xdp_service,
	.load = xdp_load,
	.start = xdp_start,
	.stop = xdp_stop,
	.finish = xdp_finish,
	.read = xdp_read,
	.unload = xdp_unload,
};
