// SPDX-License-Identifier: GPL-2.0
/*
 * The agent protocol, in both directions, over ports that exist only here. A true conversation is
 * recorded first. An input's first byte picks a side, and whether the rest follows the greeting as
 * it is, or lists changes to what that side heard: two bytes of place and one to flip bits with.
 *
 * covers: lib/remote/[a-z]*.c lib/engines/runtime.c lib/result.c lib/flows.c lib/events.c
 * runs: 3000
 */
#include <poll.h>
#include <pthread.h>
#include <sys/socket.h>

#include "../engines/fixture.h"
#include "engines/runtime.h"
#include "fuzz.h"
#include "host/clock.h"
#include "remote/wire.h"

#define SLOTS_MAX    4096
#define LOG_MAX	     4096
#define BATCHES	     3
#define FIRST_PROBES 8

struct mock {
	struct engine engine;
	struct runtime runtime;
};

static struct runtime *runtime_of(struct engine *engine)
{
	return &container_of(engine, struct mock, engine)->runtime;
}

static int host_create(struct dctest *tester)
{
	return 0;
}

static void host_destroy(struct dctest *tester)
{
}

static uint64_t host_now(struct dctest *tester)
{
	return dct_clock_now();
}

static uint64_t host_resolution(struct dctest *tester)
{
	return 1;
}

static int host_wait(struct dctest *tester, uint64_t until_ns)
{
	poll(&(struct pollfd){ tester->controller_fd, POLLIN, 0 }, 1, 1);
	return 0;
}

static bool host_has_cpu(unsigned int cpu)
{
	return !cpu;
}

static unsigned int host_default_cpu(const struct port *port, unsigned int rank)
{
	return 0;
}

static int host_describe(struct dctest *tester, const struct dctest_port_config *config,
			 struct dctest_port_info *info)
{
	*info = (struct dctest_port_info){ .mtu = 1500, .peer_port = -1, .up = 1, .carrier = 1 };
	snprintf(info->name, sizeof(info->name), "%s", config->name);
	return 0;
}

static int host_list(struct dctest *tester, struct dctest_port_info **ports, size_t *count)
{
	*count = 1;
	*ports = malloc(sizeof(**ports));
	return host_describe(tester, &(struct dctest_port_config){ .name = "a" }, *ports);
}

static int host_open(struct port *port, const struct dctest_port_config *config)
{
	return 0;
}

static void host_close(struct port *port)
{
}

static int host_check(struct port *port)
{
	return 0;
}

static int host_link_counters(struct port *port, struct dctest_link_counters *counters)
{
	*counters = (struct dctest_link_counters){};
	return 0;
}

/* Each port hears itself. */
static int host_send(struct port *port, const void *frame, size_t length)
{
	dct_deliver(port->tester,
		    &(struct dctest_frame){ port->number, dct_clock_now(), frame, length });
	return 0;
}

static const struct host_ops mock_host = {
	.create = host_create,
	.destroy = host_destroy,
	.now = host_now,
	.clock_resolution = host_resolution,
	.wait = host_wait,
	.has_cpu = host_has_cpu,
	.default_cpu = host_default_cpu,
	.list = host_list,
	.describe = host_describe,
	.open = host_open,
	.close = host_close,
	.check = host_check,
	.link_counters = host_link_counters,
	.send = host_send,
};

static int mock_create(struct dctest *tester, struct engine **engine)
{
	struct mock *mock = calloc(1, sizeof(*mock));

	*engine = &mock->engine;
	return 0;
}

static void mock_destroy(struct engine *engine)
{
	free(engine);
}

static int mock_open(struct engine *engine, struct port *port)
{
	return 0;
}

static int mock_listen(struct engine *engine, bool on)
{
	return 0;
}

static int mock_end(struct engine *engine)
{
	engine->sending = false;
	return 0;
}

static int mock_load(struct engine *engine, const struct dp_program *program)
{
	for (uint32_t i = 0; i < program->lengths[DCT_TABLE_RECEIVERS]; i++) {
		if (program->receivers[i].slots > SLOTS_MAX)
			return dct_no_memory(engine->tester);
	}
	if (program->params->log_size > LOG_MAX)
		return dct_no_memory(engine->tester);
	return dct_runtime_load(runtime_of(engine), program, engine, true);
}

/* Frames go to every port, so that the datapath meets whatever the agent has let through. */
static void send_batch(struct engine *engine, struct dp_lane *lane, uint64_t now_ns)
{
	uint32_t count = dp_lane_fill(lane, now_ns);
	uint8_t bytes[DCT_LENGTH_MAX + 2 * DP_COPY_SLACK];

	for (uint32_t i = 0; i < count; i++) {
		dp_frame_write(lane->program, &lane->pending[i].frame, bytes, now_ns);
		for (unsigned int port = 0; port < engine->tester->port_count; port++)
			dct_runtime_receive(runtime_of(engine), port, bytes,
					    lane->pending[i].frame.size->length, 0, now_ns);
	}
	if (count)
		dct_runtime_commit(runtime_of(engine), lane, count, now_ns, now_ns);
}

static int mock_start(struct engine *engine, uint64_t start_ns)
{
	struct runtime *runtime = runtime_of(engine);

	dct_runtime_start(runtime, start_ns);
	for (uint32_t i = 0; i < runtime->lane_count; i++) {
		for (uint64_t batch = 0; runtime->lanes[i] && batch < BATCHES; batch++)
			send_batch(engine, runtime->lanes[i], start_ns + batch * MSEC);
	}
	return 0;
}

static int mock_read(struct engine *engine, enum dct_counters counters, uint32_t owner,
		     uint32_t first, uint32_t count, void *to)
{
	dct_runtime_read(runtime_of(engine), counters, owner, first, count, to);
	return 0;
}

static void mock_unload(struct engine *engine)
{
	dct_runtime_unload(runtime_of(engine));
}

static const struct engine_ops mock_engine = {
	.name = "mock",
	.host = &mock_host,
	.create = mock_create,
	.destroy = mock_destroy,
	.open = mock_open,
	.listen = mock_listen,
	.service = mock_end,
	.load = mock_load,
	.start = mock_start,
	.stop = mock_end,
	.finish = mock_end,
	.read = mock_read,
	.unload = mock_unload,
};

const struct engine_ops *dct_engines[ENGINES_MAX + 1] = { &mock_engine };

static void hear(const struct dctest_frame *frame, void *context)
{
	if (!dctest_port_info(context, frame->port) || frame->length < DP_ETHERNET_SIZE)
		abort();
}

static int run_small_trial(struct dctest *tester)
{
	struct dctest_result *result = NULL;
	struct dctest_progress progress;
	struct sample sample;
	int err;

	sample_init(&sample, 6);
	sample.stream.flows = 3;
	sample.stream.rx_port_count = 2;
	sample.trial.log_sent = true;
	sample.trial.log_received = true;
	sample.trial.log_size = 8;
	err = dctest_trial_start(tester, &sample.trial);
	if (err)
		return err;
	/* A recording has ended by now, which is no reason not to read the rest of it. */
	dctest_wait(tester, 0);
	err = dctest_trial_progress(tester, &progress) ?: dctest_trial_finish(tester, &result);
	if (!err && result->paths[0].counters.received != 6)
		err = -EBADMSG;
	dctest_result_free(result);
	return err;
}

static int control(int socket)
{
	const struct dctest_port_config configs[] = { { .name = "h:a" },
						      { .name = "h:b" },
						      { .name = "c" } };
	struct dctest *tester = dctest_create();
	struct dctest_port_info *infos = NULL;
	size_t count;
	int err;

	err = dctest_host_attach(tester, "h", socket)
		      ?: dctest_host_ports(tester, 0, &infos, &count);
	free(infos);
	err = err ?: dctest_ports_open(tester, configs, ARRAY_SIZE(configs));
	err = err ?: dctest_set_frame_handler(tester, hear, tester);
	err = err ?: dctest_port_send(tester, 1, udp_header, sizeof(udp_header));
	err = err ?: run_small_trial(tester);
	dctest_destroy(tester);
	return err;
}

static void *serve(void *socket)
{
	struct dctest *tester = dctest_create();

	dctest_agent_run(tester, *(int *)socket, *(int *)socket, NULL, NULL);
	dctest_destroy(tester);
	close(*(int *)socket);
	return NULL;
}

struct recording {
	int from, to;
	uint8_t bytes[1 << 16];
	size_t length, greeting_length;
};

static struct recording heard_by[2]; /* the agent, the controller */

/* How many probes there were, and where, is a matter of timing. Those that are needed go first. */
static void tidy(struct recording *recording)
{
	static uint8_t rest[sizeof(recording->bytes)];
	uint8_t *next = memchr(recording->bytes, '\n', recording->length), *kept = ++next;
	size_t probes = 0, rest_length = 0;
	struct wire_header header;

	recording->greeting_length = next - recording->bytes;
	for (size_t size; next < recording->bytes + recording->length; next += size) {
		memcpy(&header, next, sizeof(header));
		size = sizeof(header) + header.length;
		if (header.type > WIRE_TIME) {
			memcpy(rest + rest_length, next, size);
			rest_length += size;
		} else if (header.type != WIRE_BEAT && probes++ < FIRST_PROBES) {
			kept = (uint8_t *)memmove(kept, next, size) + size;
		}
	}
	recording->length = (uint8_t *)mempcpy(kept, rest, rest_length) - recording->bytes;
}

static void *record(void *context)
{
	struct recording *recording = context;
	uint8_t *end = recording->bytes;
	ssize_t got;

	while ((got = read(recording->from, end, sizeof(recording->bytes) - recording->length)) >
	       0) {
		send(recording->to, end, got, MSG_NOSIGNAL);
		recording->length += got;
		end += got;
	}
	shutdown(recording->to, SHUT_WR);
	tidy(recording);
	return NULL;
}

/* The other side has said all of @bytes and gone. */
static int replay(bool to_controller, const uint8_t *bytes, size_t length)
{
	int sockets[2], err = 0;

	if (socketpair(AF_UNIX, SOCK_STREAM, 0, sockets) ||
	    write(sockets[1], bytes, length) != (ssize_t)length)
		abort();
	shutdown(sockets[1], SHUT_WR);
	if (to_controller)
		err = control(sockets[0]);
	else
		serve(&sockets[0]);
	close(sockets[1]);
	return err;
}

static void record_conversation(void)
{
	int near[2], far[2];
	pthread_t threads[3];

	if (socketpair(AF_UNIX, SOCK_STREAM, 0, near) || socketpair(AF_UNIX, SOCK_STREAM, 0, far))
		abort();
	heard_by[0].from = heard_by[1].to = near[1];
	heard_by[0].to = heard_by[1].from = far[1];
	pthread_create(&threads[0], NULL, record, &heard_by[0]);
	pthread_create(&threads[1], NULL, record, &heard_by[1]);
	pthread_create(&threads[2], NULL, serve, &far[0]);
	if (control(near[0]))
		abort();
	for (size_t i = 0; i < ARRAY_SIZE(threads); i++)
		pthread_join(threads[i], NULL);
	/* Unchanged, it must reach the end, or changes to it would test nothing. */
	if (replay(true, heard_by[1].bytes, heard_by[1].length))
		abort();
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	static uint8_t bytes[sizeof(heard_by[0].bytes)];
	const struct recording *recording;
	size_t length;

	if (!heard_by[0].length)
		record_conversation();
	if (!size || size > sizeof(bytes) - WIRE_GREETING_SIZE)
		return 0;
	recording = &heard_by[data[0] & 1];
	length = recording->length;
	memcpy(bytes, recording->bytes, length);
	if ((data[0] & 14) == 14) {
		memcpy(bytes + recording->greeting_length, data + 1, size - 1);
		length = recording->greeting_length + size - 1;
	} else {
		for (size_t i = 1; i + 3 <= size; i += 3)
			bytes[(data[i] | data[i + 1] << 8) % length] ^= data[i + 2];
	}
	replay(data[0] & 1, bytes, length);
	return 0;
}
