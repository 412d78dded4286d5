// SPDX-License-Identifier: GPL-2.0
/* The engine that needs only packet sockets. One thread reads the rings of all its ports. */
#include <linux/capability.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "engines/chores.h"
#include "engines/packet_tx.h"
#include "engines/ring.h"
#include "engines/senders.h"
#include "host/clock.h"
#include "host/local.h"

#define INBOX_FRAMES_MAX 16384

/* The kernel hands over a block that is not full within a few ticks. */
#define FLUSH_WAIT_NS NSEC_PER_SEC

/* A smaller change in the wall clock's offset is an error of measuring it, and not a step. */
#define CLOCK_STEP_NS 100000

struct packet_port {
	struct packet *packet;
	struct port *port;
	struct ring ring;
	int error; /* of setting up the ring */
	struct packet_tx *queues;
};

/* Somebody else's frame, on its way to the user's thread. */
struct letter {
	struct letter *next;
	struct dctest_frame frame;
	uint8_t data[];
};

struct packet {
	struct engine engine; /* its fd is an eventfd */
	struct packet_port *ports[DCTEST_PORTS_MAX];
	struct chores chores;
	struct senders senders;
	struct packet_tx **lane_queues;

	pthread_t reader;
	bool reading;
	int epoll_fd;
	int quit_fd;

	pthread_mutex_t lock; /* guards the rings, the runtime's receivers, and the rest */
	struct runtime runtime;
	bool counting;
	bool listening;
	int64_t clock_offset_ns;
	uint64_t clock_error_ns;
	struct letter *inbox;
	struct letter **inbox_end;
	unsigned int inbox_count;
};

static struct packet *packet_of(struct engine *engine)
{
	return container_of(engine, struct packet, engine);
}

static void post(struct packet_port *port, struct ring_frame *frame, uint64_t time_ns)
{
	struct packet *packet = port->packet;
	struct letter *letter;

	if (packet->inbox_count == INBOX_FRAMES_MAX || frame->length > DCT_LENGTH_MAX)
		return;
	dct_ring_restore_tag(frame);
	letter = malloc(sizeof(*letter) + frame->length);
	if (!letter)
		return;
	letter->next = NULL;
	letter->frame = (struct dctest_frame){ port->port->number, time_ns, letter->data,
					       frame->length };
	memcpy(letter->data, frame->data, frame->length);

	*packet->inbox_end = letter;
	packet->inbox_end = &letter->next;
	if (!packet->inbox_count++)
		eventfd_write(packet->engine.fd, 1);
}

static void take_frame(struct ring_frame *frame, void *context)
{
	struct packet_port *port = context;
	struct packet *packet = port->packet;
	uint64_t time_ns = frame->realtime_ns + packet->clock_offset_ns;

	if (packet->counting &&
	    dct_runtime_receive(&packet->runtime, port->port->number, frame->data, frame->length,
				frame->tag ? 4 : 0, time_ns))
		return;
	if (packet->listening)
		post(port, frame, time_ns);
}

/* The ring's times are the wall clock's, which can be set at any moment. */
static void follow_wall_clock(struct packet *packet)
{
	uint64_t error_ns;
	int64_t offset_ns = dct_clock_from_realtime(&error_ns);

	if ((uint64_t)llabs(offset_ns - packet->clock_offset_ns) > CLOCK_STEP_NS + error_ns ||
	    (!packet->counting && error_ns < packet->clock_error_ns)) {
		packet->clock_offset_ns = offset_ns;
		packet->clock_error_ns = error_ns;
	}
}

static bool read_block(struct packet_port *port)
{
	bool any;

	pthread_mutex_lock(&port->packet->lock);
	follow_wall_clock(port->packet);
	any = dct_ring_read(&port->ring, take_frame, port);
	pthread_mutex_unlock(&port->packet->lock);
	return any;
}

static void *reader_run(void *context)
{
	struct epoll_event events[DCTEST_PORTS_MAX];
	struct packet *packet = context;

	for (;;) {
		int count = epoll_wait(packet->epoll_fd, events, ARRAY_SIZE(events), -1);

		for (int i = 0; i < count; i++) {
			struct packet_port *port = events[i].data.ptr;
			socklen_t size = sizeof(int);
			int error;

			if (!port)
				return NULL;
			/* The host notices a port that is down; here it must only not wake us again. */
			if (events[i].events & EPOLLERR)
				getsockopt(port->ring.fd, SOL_SOCKET, SO_ERROR, &error, &size);
			read_block(port);
		}
	}
}

static int watch(struct packet *packet, int fd, struct packet_port *port)
{
	struct epoll_event event = { .events = EPOLLIN, .data.ptr = port };

	return epoll_ctl(packet->epoll_fd, EPOLL_CTL_ADD, fd, &event) ? -errno : 0;
}

static int transmit(struct engine *engine, uint32_t index, uint32_t count, uint64_t now_ns)
{
	struct packet *packet = packet_of(engine);

	return dct_packet_tx_send(packet->lane_queues[index], packet->runtime.lanes[index], count,
				  now_ns);
}

static struct letter *take_inbox(struct packet *packet)
{
	struct letter *letters;

	pthread_mutex_lock(&packet->lock);
	letters = packet->inbox;
	packet->inbox = NULL;
	packet->inbox_end = &packet->inbox;
	packet->inbox_count = 0;
	pthread_mutex_unlock(&packet->lock);
	return letters;
}

static void close_port(void *context)
{
	struct packet_port *port = context;

	dct_packet_tx_free_all(&port->queues);
	dct_ring_close(&port->ring);
	free(port);
}

static void packet_destroy(struct engine *engine)
{
	struct packet *packet = packet_of(engine);

	dct_chores_await(&packet->chores);
	if (packet->reading) {
		eventfd_write(packet->quit_fd, 1);
		pthread_join(packet->reader, NULL);
	}
	for (unsigned int i = 0; i < DCTEST_PORTS_MAX; i++) {
		if (packet->ports[i])
			dct_chore_start(&packet->chores, close_port, packet->ports[i]);
	}
	dct_chores_await(&packet->chores);
	for (struct letter *letter = take_inbox(packet), *next; letter; letter = next) {
		next = letter->next;
		free(letter);
	}
	close(packet->quit_fd);
	close(packet->epoll_fd);
	close(engine->fd);
	free(packet);
}

static bool may_open_packet_sockets(void)
{
	struct __user_cap_header_struct header = { .version = _LINUX_CAPABILITY_VERSION_3 };
	struct __user_cap_data_struct sets[_LINUX_CAPABILITY_U32S_3] = {};

	return !syscall(SYS_capget, &header, sets) && sets[0].effective & CAP_TO_MASK(CAP_NET_RAW);
}

static int packet_create(struct dctest *tester, struct engine **engine)
{
	struct packet *packet;
	int err;

	if (!may_open_packet_sockets())
		return dct_fail(tester, -EPERM, "the packet engine needs CAP_NET_RAW; use sudo");
	packet = calloc(1, sizeof(*packet));
	if (!packet)
		return dct_no_memory(tester);
	pthread_mutex_init(&packet->lock, NULL);
	packet->inbox_end = &packet->inbox;
	packet->engine.fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
	packet->quit_fd = eventfd(0, EFD_CLOEXEC);
	packet->epoll_fd = epoll_create1(EPOLL_CLOEXEC);
	packet->senders = (struct senders){
		.engine = &packet->engine,
		.runtime = &packet->runtime,
		.ended_fd = packet->engine.fd,
		.transmit = transmit,
	};

	err = packet->engine.fd < 0 ? -errno : watch(packet, packet->quit_fd, NULL);
	if (err) {
		packet_destroy(&packet->engine);
		return dct_fail(tester, err, "cannot set up the packet engine: %s", strerror(-err));
	}
	*engine = &packet->engine;
	return 0;
}

static void open_ring(void *context)
{
	struct packet_port *port = context;

	port->error = dct_ring_open(&port->ring, port->port);
	if (!port->error)
		port->error = watch(port->packet, port->ring.fd, port);
}

static int cannot_receive(const struct port *port, int err)
{
	return dct_fail(port->tester, err, "cannot receive on %s: %s", port->info.name,
			strerror(-err));
}

/* Rings are set up in the background, and awaited when frames are first wanted. */
static int await_rings(struct packet *packet)
{
	dct_chores_await(&packet->chores);
	for (unsigned int i = 0; i < DCTEST_PORTS_MAX; i++) {
		if (packet->ports[i] && packet->ports[i]->error)
			return cannot_receive(packet->ports[i]->port, packet->ports[i]->error);
	}
	return 0;
}

static int start_reading(struct packet *packet, struct packet_port *port)
{
	int err = 0;

	if (!packet->reading)
		err = dct_thread_start(&packet->reader, -1, reader_run, packet);
	if (err)
		return err;
	packet->reading = true;
	dct_chore_start(&packet->chores, open_ring, port);
	if (!packet->listening)
		return 0;
	dct_chores_await(&packet->chores);
	return port->error;
}

static int packet_open(struct engine *engine, struct port *port)
{
	struct packet_port *own = calloc(1, sizeof(*own));
	struct packet *packet = packet_of(engine);
	int err;

	if (!own)
		return dct_no_memory(engine->tester);
	*own = (struct packet_port){ .packet = packet, .port = port, .ring.fd = -1 };
	err = port->role == DCTEST_PORT_SEND ? 0 : start_reading(packet, own);
	if (err) {
		close_port(own);
		return cannot_receive(port, err);
	}
	packet->ports[port->number] = own;
	port->drops_counted_frames = true;
	return 0;
}

static void set_flag(struct packet *packet, bool *flag, bool value)
{
	pthread_mutex_lock(&packet->lock);
	*flag = value;
	pthread_mutex_unlock(&packet->lock);
}

static int packet_listen(struct engine *engine, bool on)
{
	set_flag(packet_of(engine), &packet_of(engine)->listening, on);
	return on ? await_rings(packet_of(engine)) : 0;
}

static int packet_service(struct engine *engine)
{
	struct packet *packet = packet_of(engine);
	eventfd_t wakes;

	eventfd_read(engine->fd, &wakes);
	for (struct letter *letter = take_inbox(packet), *next; letter; letter = next) {
		next = letter->next;
		dct_deliver(engine->tester, &letter->frame);
		free(letter);
	}
	return dct_senders_service(&packet->senders);
}

static int packet_load(struct engine *engine, const struct dp_program *program)
{
	struct packet *packet = packet_of(engine);
	int err = await_rings(packet);

	if (err)
		return err;
	packet->lane_queues = calloc(program->lengths[DCT_TABLE_LANES] + 1,
				     sizeof(struct packet_tx *));
	if (!packet->lane_queues || dct_runtime_load(&packet->runtime, program, engine, true))
		return dct_no_memory(engine->tester);

	for (uint32_t i = 0; !err && i < program->lengths[DCT_TABLE_LANES]; i++) {
		struct packet_port *port = packet->ports[program->lanes[i].port];

		if (port)
			err = dct_packet_tx_get(&port->queues, port->port, &program->lanes[i],
						&packet->lane_queues[i]);
	}
	for (unsigned int i = 0; i < DCTEST_PORTS_MAX; i++) {
		if (!packet->runtime.receivers[i])
			continue;
		dct_ring_count(&packet->ports[i]->ring);
		packet->ports[i]->ring.dropped = 0;
	}
	set_flag(packet, &packet->counting, true);
	return err;
}

static int packet_start(struct engine *engine, uint64_t start_ns)
{
	struct packet *packet = packet_of(engine);
	int err;

	pthread_mutex_lock(&packet->lock);
	err = dct_senders_start(&packet->senders, start_ns);
	pthread_mutex_unlock(&packet->lock);
	return err;
}

static int packet_stop(struct engine *engine)
{
	dct_senders_stop(&packet_of(engine)->senders);
	return 0;
}

/* Counts every frame that the ring holds by now. */
static void flush_port(struct packet_port *port, struct dct_receiver_counts *counts)
{
	uint64_t deadline_ns = dct_clock_now() + FLUSH_WAIT_NS;

	dct_ring_count(&port->ring);
	while (__atomic_load_n(&port->ring.taken, __ATOMIC_RELAXED) < port->ring.queued &&
	       dct_clock_now() < deadline_ns) {
		if (!read_block(port))
			usleep(200);
	}
	counts->dropped = port->ring.dropped;
	counts->clock_error_ns = port->packet->clock_error_ns;
}

static int packet_finish(struct engine *engine)
{
	struct packet *packet = packet_of(engine);

	for (unsigned int i = 0; i < DCTEST_PORTS_MAX; i++) {
		if (packet->runtime.receivers[i])
			flush_port(packet->ports[i], &packet->runtime.receivers[i]->counts);
	}
	set_flag(packet, &packet->counting, false);
	return dct_senders_service(&packet->senders);
}

static int packet_read(struct engine *engine, enum dct_counters counters, uint32_t owner,
		       uint32_t first, uint32_t count, void *to)
{
	dct_runtime_read(&packet_of(engine)->runtime, counters, owner, first, count, to);
	return 0;
}

static void packet_unload(struct engine *engine)
{
	struct packet *packet = packet_of(engine);

	dct_senders_unload(&packet->senders);
	set_flag(packet, &packet->counting, false);
	dct_runtime_unload(&packet->runtime);
	free(packet->lane_queues);
	packet->lane_queues = NULL;
}

const struct engine_ops dct_packet_engine = {
	.name = "packet",
	.host = &dct_local_host,
	.create = packet_create,
	.destroy = packet_destroy,
	.open = packet_open,
	.listen = packet_listen,
	.service = packet_service,
	.load = packet_load,
	.start = packet_start,
	.stop = packet_stop,
	.finish = packet_finish,
	.read = packet_read,
	.unload = packet_unload,
};
