// SPDX-License-Identifier: GPL-2.0
/* The engine table of an agent, and the requests that go ahead of its calls. */
#include <stdlib.h>
#include <string.h>
#include <sys/eventfd.h>

#include "compile/compile.h"
#include "remote/hosts.h"
#include "remote/remote.h"
#include "result.h"

/* So that a flood cannot keep dctest_wait() from returning. */
#define EVENTS_AT_ONCE 256
#define PIECES_AHEAD   8

_Static_assert(PIECE_FLOWS * sizeof(struct dct_flow) == WIRE_PIECE_SIZE,
	       "flows are asked for ahead in the pieces that will be read");

static const struct dp_program *program_of(const struct remote *remote)
{
	return &remote->engine.tester->trial->program;
}

static int command(struct engine *engine, enum wire_op op)
{
	return dct_remote_get(dct_remote_of(engine), (struct wire_request){ .op = op }, NULL, 0);
}

static int remote_listen(struct engine *engine, bool on)
{
	struct remote *remote = dct_remote_of(engine);

	if (remote->listening == on)
		return 0;
	remote->listening = on;
	return dct_remote_get(remote, (struct wire_request){ .op = OP_LISTEN, .what = on }, NULL,
			      0);
}

static int frame_arrived(struct remote *remote, const struct message *message)
{
	const struct wire_frame *head = (const void *)message->data;
	size_t length = message->length - sizeof(*head);

	if (message->length < sizeof(*head) || length > DCTEST_SIZE_MAX + DCTEST_FCS_SIZE ||
	    head->port >= DCTEST_PORTS_MAX || head->time_ns > OFFSET_TIME_MAX)
		return dct_remote_nonsense(remote);
	if (length >= DP_ETHERNET_SIZE && dct_engine_port(&remote->engine, head->port))
		dct_deliver(remote->engine.tester,
			    &(struct dctest_frame){ head->port,
						    dct_remote_time(remote, head->time_ns),
						    message->data + sizeof(*head), length });
	return 0;
}

static int trial_ended(struct remote *remote, const struct message *message)
{
	const struct wire_ended *ended = (const void *)message->data;
	struct dctest *tester = remote->engine.tester;
	int err;

	if (message->length < sizeof(*ended))
		return dct_remote_nonsense(remote);
	if (ended->unloads != remote->unloads)
		return 0;
	remote->engine.sending = false;
	if (!ended->error)
		return 0;

	err = dct_remote_failed(remote, ended->error, message->data + sizeof(*ended),
				message->length - sizeof(*ended));
	/* Between trials, a port that is down may come up again. */
	if (tester->state == TRIAL_SENDING || tester->state == TRIAL_SENT) {
		remote->failure = err;
		memcpy(remote->failure_text, tester->error, sizeof(remote->failure_text));
	}
	return err;
}

static int trial_failure(struct remote *remote)
{
	if (remote->failure)
		return dct_fail(remote->engine.tester, remote->failure, "%s", remote->failure_text);
	return 0;
}

static int take_events(struct remote *remote, size_t most)
{
	eventfd_t signals;

	eventfd_read(remote->engine.fd, &signals);
	for (size_t i = 0; i < most; i++) {
		int ended = dct_link_error(&remote->link), err;
		struct message *message = dct_link_take(&remote->link, LINK_EVENTS);

		if (!message)
			return ended ? dct_remote_lost(remote) : trial_failure(remote);
		err = (message->type == WIRE_FRAME ? frame_arrived : trial_ended)(remote, message);
		free(message);
		if (err)
			return err;
	}
	eventfd_write(remote->engine.fd, 1);
	return trial_failure(remote);
}

static int remote_service(struct engine *engine)
{
	return take_events(dct_remote_of(engine), EVENTS_AT_ONCE);
}

int dct_hosts_catch_up(struct dctest *tester)
{
	const struct wire_request request = { .op = OP_PASS_ON };
	struct remote *remote;
	int err = 0;

	if (!tester->frame_handler || tester->state == TRIAL_SENDING || tester->state == TRIAL_SENT)
		return 0;
	for_each_host(remote, tester)
		dct_remote_post(remote, request, NULL, 0);
	for_each_host(remote, tester) {
		int asked = dct_remote_get(remote, request, NULL, 0);
		size_t queued = dct_link_queued(&remote->link, LINK_EVENTS);

		/* One more, to find the queue empty. */
		err = take_events(remote, queued + 1) ?: asked ?: err;
	}
	return err;
}

static void post_load(struct remote *remote)
{
	const struct dp_program *program = program_of(remote);

	dct_link_clear_drops(&remote->link);
	for (unsigned int table = 0; table < DCT_TABLE_COUNT; table++) {
		size_t entry = dp_entry_size(table), piece = WIRE_PIECE_SIZE / entry * entry;
		size_t size = program->lengths[table] * entry;

		for (size_t done = 0; done < size; done += piece)
			dct_remote_tell(remote,
					(struct wire_request){ .op = OP_APPEND, .what = table },
					(const char *)program->tables[table] + done,
					dp_min(size - done, piece));
	}
	dct_remote_post(remote, (struct wire_request){ .op = OP_LOAD }, NULL, 0);
	remote->engine.loaded = true;
}

static int remote_load(struct engine *engine, const struct dp_program *program)
{
	return command(engine, OP_LOAD);
}

static struct wire_request start_request(const struct remote *remote)
{
	return (struct wire_request){
		.op = OP_START,
		.time_ns = remote->engine.tester->start_ns - remote->clock.trial_offset_ns,
	};
}

static int remote_start(struct engine *engine, uint64_t start_ns)
{
	return dct_remote_get(dct_remote_of(engine), start_request(dct_remote_of(engine)), NULL, 0);
}

static int remote_stop(struct engine *engine)
{
	return command(engine, OP_STOP);
}

static int remote_finish(struct engine *engine)
{
	struct remote *remote = dct_remote_of(engine);
	struct answer answer;
	int err;

	err = dct_remote_call(remote, (struct wire_request){ .op = OP_FINISH }, NULL, 0, &answer);
	if (err)
		return err;
	dct_link_set_sending(&remote->link, false);
	dct_remote_clock_finish(remote, answer.now_ns);
	free(answer.message);
	return trial_failure(remote);
}

static void remote_unload(struct engine *engine)
{
	struct remote *remote = dct_remote_of(engine);

	dct_remote_forget(remote);
	dct_remote_tell(remote, (struct wire_request){ .op = OP_UNLOAD }, NULL, 0);
	dct_link_set_sending(&remote->link, false);
	remote->unloads++;
	remote->failure = 0;
}

/* The request for the first piece of entries @first to @end. */
static struct wire_request piece_of(enum dct_counters counters, uint32_t owner, uint32_t first,
				    uint32_t end)
{
	return (struct wire_request){
		.op = OP_READ,
		.what = counters,
		.owner = owner,
		.first = first,
		.count = dp_min(end - first, WIRE_PIECE_SIZE / dp_counters_size(counters)),
	};
}

static void post_pieces(struct remote *remote, enum dct_counters counters, uint32_t owner,
			uint32_t first, uint32_t end)
{
	for (unsigned int i = 0; i < PIECES_AHEAD && first < end; i++) {
		struct wire_request request = piece_of(counters, owner, first, end);

		dct_remote_post(remote, request, NULL, 0);
		first += request.count;
	}
}

/* One offset serves a whole trial, so that lengths of time stay as the agent measured them. */
static void shift(const struct remote *remote, __u64 *time_ns)
{
	if (*time_ns)
		*time_ns += remote->clock.trial_offset_ns;
}

static bool adopt_event(const struct remote *remote, struct dct_event *event)
{
	const struct compiled *trial = remote->engine.tester->trial;

	shift(remote, &event->time_ns);
	return event->kind <= DCT_EVENT_RECEIVED && dct_engine_port(&remote->engine, event->port) &&
	       (event->is_signed ? event->flow_id >> DCT_BLOCK_SHIFT < trial->block_count
				 : event->flow_id < trial->stream_count);
}

/* Puts times on the controller's clock. False if an entry refers to what is not there. */
static bool adopt(const struct remote *remote, enum dct_counters counters, void *entries,
		  uint32_t count)
{
	struct dct_schedule_counts *schedules = entries;
	struct dct_event *events = entries;
	struct dct_flow *flows = entries;

	for (uint32_t i = 0; i < count; i++) {
		if (counters == DCT_COUNTERS_FLOWS) {
			shift(remote, &flows[i].first_ns);
			shift(remote, &flows[i].last_ns);
			shift(remote, &flows[i].last_loss_ns);
		} else if (counters == DCT_COUNTERS_SCHEDULES) {
			shift(remote, &schedules[i].first_ns);
			shift(remote, &schedules[i].last_ns);
			shift(remote, &schedules[i].end_ns);
		} else if (counters == DCT_COUNTERS_EVENTS && !adopt_event(remote, &events[i])) {
			return false;
		}
	}
	return true;
}

static int read_piece(struct remote *remote, struct wire_request request, void *to)
{
	struct answer answer;
	int err = dct_remote_call(remote, request, NULL, 0, &answer);

	if (!err &&
	    (!dct_wire_unpack(to, answer.data, answer.length, request.what, request.count) ||
	     !adopt(remote, request.what, to, request.count)))
		err = dct_remote_nonsense(remote);
	if (!err && request.what == DCT_COUNTERS_RECEIVER &&
	    dct_only_listens(remote->engine.tester, program_of(remote)))
		((struct dct_receiver_counts *)to)->dropped +=
			dct_link_drops(&remote->link,
				       program_of(remote)->receivers[request.owner].port);
	free(answer.message);
	return err;
}

static int remote_read(struct engine *engine, enum dct_counters counters, uint32_t owner,
		       uint32_t first, uint32_t count, void *to)
{
	struct remote *remote = dct_remote_of(engine);
	uint32_t end = first + count, ahead = end;
	int err = 0;

	/* Whoever reads a receiver's flows from some point on is likely to go on to the last. */
	if (counters == DCT_COUNTERS_FLOWS) {
		if (!dct_remote_posted(remote, piece_of(counters, owner, first, end)))
			dct_remote_forget(remote);
		ahead = program_of(remote)->receivers[owner].slots;
	}
	while (!err && first < end) {
		struct wire_request request = piece_of(counters, owner, first, end);

		post_pieces(remote, counters, owner, first, ahead);
		err = read_piece(remote, request, to);
		first += request.count;
		to = (char *)to + request.count * dp_counters_size(counters);
	}
	return err;
}

static void post_for_ports(struct remote *remote, enum wire_op op)
{
	for (unsigned int port = 0; port < remote->engine.tester->port_count; port++) {
		if (dct_engine_port(&remote->engine, port))
			dct_remote_post(remote, (struct wire_request){ .op = op, .port = port },
					NULL, 0);
	}
}

/* For each of the host's lanes or receivers. */
static void post_reads(struct remote *remote, enum dct_counters counters)
{
	const struct dp_program *program = program_of(remote);
	bool of_lane = dp_counters_of_lane(counters);

	for (uint32_t i = 0; i < program->lengths[of_lane ? DCT_TABLE_LANES : DCT_TABLE_RECEIVERS];
	     i++) {
		if (dct_engine_port(&remote->engine,
				    of_lane ? program->lanes[i].port : program->receivers[i].port))
			post_pieces(remote, counters, i, 0,
				    dct_wire_counters_length(program, counters, i));
	}
}

static void announce(struct remote *remote, enum step step)
{
	switch (step) {
	case STEP_CHECK:
		post_for_ports(remote, OP_CHECK);
		break;
	case STEP_LOAD:
		post_load(remote);
		post_for_ports(remote, OP_LINK);
		break;
	case STEP_START:
		dct_remote_clock_start(remote, remote->engine.tester->start_ns);
		dct_link_set_sending(&remote->link, true);
		dct_remote_post(remote, start_request(remote), NULL, 0);
		break;
	case STEP_STOP:
	case STEP_FINISH:
		dct_remote_post(remote,
				(struct wire_request){ .op = step == STEP_STOP ? OP_STOP
									       : OP_FINISH },
				NULL, 0);
		break;
	case STEP_ARRIVALS:
		post_reads(remote, DCT_COUNTERS_RECEIVER);
		break;
	case STEP_STREAMS:
		post_reads(remote, DCT_COUNTERS_STREAMS);
		break;
	case STEP_RESULT:
		post_for_ports(remote, OP_LINK);
		post_reads(remote, DCT_COUNTERS_LANE);
		post_reads(remote, DCT_COUNTERS_SCHEDULES);
		post_reads(remote, DCT_COUNTERS_RECEIVER);
		post_reads(remote, DCT_COUNTERS_GROUPS);
		post_reads(remote, DCT_COUNTERS_FLOWS);
		post_pieces(remote, DCT_COUNTERS_LOGGED, 0, 0, 1);
		break;
	}
}

void dct_hosts_announce(struct dctest *tester, enum step step)
{
	struct remote *remote;

	for_each_host(remote, tester) {
		dct_remote_forget(remote);
		announce(remote, step);
	}
}

const struct engine_ops dct_remote_engine = {
	.name = "remote",
	.host = &dct_remote_host,
	.destroy = dct_remote_destroy,
	.listen = remote_listen,
	.service = remote_service,
	.load = remote_load,
	.start = remote_start,
	.stop = remote_stop,
	.finish = remote_finish,
	.read = remote_read,
	.unload = remote_unload,
};
