// SPDX-License-Identifier: GPL-2.0
/* A NIC and the thread that feeds it, which is on time unless it is set to be slow or to stall. */
#include <stdlib.h>
#include <string.h>

#include "model/model.h"
#include "util/alloc.h"

#define INBOX_FRAMES_MAX 16384

_Static_assert(DP_COPY_SLACK <= POOL_STEP && DCT_LENGTH_MAX / POOL_STEP < POOL_CLASSES,
	       "the pool has room for any frame");

static uint32_t queue_room(const struct nic *nic)
{
	const struct model_config *config = nic->model->config;
	/* The wire cannot be paused, so a NIC that obeys gives it next to nothing in advance. */
	uint64_t size = config->dcb.nic == NIC_OBEYS ? 2 : config->tx_queue;

	return size - dp_min(size, nic->wire.line.fifo.frames);
}

static void send_batch(struct nic *nic, struct dp_lane *lane)
{
	struct model *model = nic->model;
	uint64_t now_ns = model_now_ns(model);
	uint32_t count = dp_lane_fill(lane, now_ns);

	/* Committing nothing would make a paused lane due again. */
	if (!count)
		return;
	count = dp_min(count, queue_room(nic));
	if (now_ns < nic->paused_until_ns[lane->spec->priority])
		count = 0;
	for (uint32_t i = 0; i < count; i++) {
		const struct dp_frame *next = &lane->pending[i].frame;
		struct frame *frame = frame_get(&model->pool, next->size->length);

		dp_frame_write(lane->program, next, frame->bytes, now_ns);
		if (frame->length < FRAME_LENGTH_MIN && model->config->nic_pads) {
			memset(frame->bytes + frame->length, 0, FRAME_LENGTH_MIN - frame->length);
			frame->length = FRAME_LENGTH_MIN;
		}
		wire_send(&nic->wire, frame);
	}
	server_take(&nic->cpu, model->events.now_ps, count * model->cpu_frame_length);
	dct_runtime_commit(&model->runtime, lane, count, now_ns, nic->cpu.free_ps / PSEC_PER_NSEC);
}

/* To a lane, a NIC that is paused looks like a full queue. */
static uint64_t lane_due_ns(const struct nic *nic, const struct dp_lane *lane)
{
	return lane->due_ns ?: nic->paused_until_ns[lane->spec->priority];
}

static struct dp_lane *earliest_lane(const struct nic *nic)
{
	struct dp_lane *earliest = nic->lanes[0];

	for (uint32_t i = 1; i < nic->lane_count; i++) {
		if (lane_due_ns(nic, nic->lanes[i]) < lane_due_ns(nic, earliest))
			earliest = nic->lanes[i];
	}
	return earliest;
}

static void plan_next_batch(struct nic *nic)
{
	uint64_t due_ns = lane_due_ns(nic, earliest_lane(nic)), at_ps;
	const struct model *model = nic->model;

	if (due_ns == DP_NEVER) {
		nic_stop(nic);
		return;
	}
	at_ps = dp_max(due_ns * PSEC_PER_NSEC, nic->cpu.free_ps);
	if (!queue_room(nic))
		at_ps = dp_max(at_ps, nic->wire.line.timer.at_ps + 1);
	if (at_ps >= model->stall_start_ps && at_ps < model->stall_end_ps)
		at_ps = model->stall_end_ps;
	timer_set(&nic->timer, at_ps);
}

static void wake(struct timer *timer)
{
	struct nic *nic = container_of(timer, struct nic, timer);

	send_batch(nic, earliest_lane(nic));
	plan_next_batch(nic);
}

void nic_start(struct nic *nic)
{
	const struct runtime *runtime = &nic->model->runtime;

	nic->lanes = xreallocarray(nic->lanes, runtime->lane_count + 1, sizeof(*nic->lanes));
	for (uint32_t i = 0; i < runtime->lane_count; i++) {
		if (runtime->lanes[i]->spec->port == nic->port->number)
			nic->lanes[nic->lane_count++] = runtime->lanes[i];
	}
	if (!nic->lane_count)
		return;
	nic->model->nics_sending++;
	plan_next_batch(nic);
}

void nic_stop(struct nic *nic)
{
	struct model *model = nic->model;

	if (!nic->lane_count)
		return;
	while (nic->lane_count)
		dp_lane_end(nic->lanes[--nic->lane_count], model_now_ns(model));
	timer_set(&nic->timer, NEVER);
	if (!--model->nics_sending)
		model->events.attention = true;
}

void nic_send_control(struct nic *nic, const void *bytes, size_t length, bool bad_fcs)
{
	struct frame *frame = frame_get(&nic->model->pool, dp_max(length, FRAME_LENGTH_MIN));

	memset(frame->bytes, 0, FRAME_LENGTH_MIN);
	memcpy(frame->bytes, bytes, length);
	frame->bad_fcs = bad_fcs;
	wire_send(&nic->wire, frame);
}

static bool wanted_by_handler(struct nic *nic, const struct frame *frame)
{
	struct model *model = nic->model;

	if (!nic->port || nic->port->role == DCTEST_PORT_SEND)
		return false;
	if (model->counting && dct_runtime_receive(&model->runtime, nic->port->number, frame->bytes,
						   frame->length, 0, model_now_ns(model)))
		return false;
	return model->listening && model->inbox.frames < INBOX_FRAMES_MAX;
}

/* Lanes that wait for a pause to end must look at it again. */
static void pass_pause(struct nic *nic, const struct frame *frame)
{
	uint64_t now_ns = model_now_ns(nic->model);

	dct_runtime_pause(&nic->model->runtime, nic->port->number, frame->bytes, frame->length,
			  now_ns);
	for (uint32_t i = 0; i < nic->lane_count; i++) {
		if (nic->lanes[i]->held)
			dp_lane_obey(nic->lanes[i], now_ns);
	}
}

/* Returns true if @frame is a pause frame that the NIC keeps to itself. */
static bool consume_pause(struct nic *nic, const struct frame *frame)
{
	const struct dcb_config *config = &nic->model->config->dcb;
	struct pause_request request;

	if (!pause_read(frame, &request))
		return false;
	nic->counters.rx_pause_frames += request.whole_link;
	for (unsigned int i = 0; i < PRIORITIES; i++) {
		if (!(request.priorities & BIT(i)))
			continue;
		nic->counters.rx_pfc_frames[i] += !request.whole_link;
		if (config->nic == NIC_OBEYS)
			nic->paused_until_ns[i] = model_now_ns(nic->model) +
						  pause_length_ps(&nic->wire, request.quanta[i]) /
							  PSEC_PER_NSEC;
	}
	if (nic->lane_count && config->nic == NIC_PASSES)
		pass_pause(nic, frame);
	if (nic->lane_count)
		plan_next_batch(nic);
	return config->nic != NIC_PASSES;
}

static void receive(void *context, struct frame *frame)
{
	struct nic *nic = context;
	struct model *model = nic->model;

	nic->counters.fcs_errors += frame->bad_fcs;
	if (frame->bad_fcs || consume_pause(nic, frame) || !wanted_by_handler(nic, frame)) {
		frame_put(&model->pool, frame);
		return;
	}
	frame->ingress = nic->port->number;
	fifo_push(&model->inbox, frame);
	model->events.attention = true;
}

void nic_open(struct model *model, unsigned int number, struct port *port)
{
	struct nic *nic = &model->nics[number];

	if (!nic->model) {
		nic->model = model;
		nic->counters.counts_pause = true;
		nic->counters.counts_pfc = true;
		timer_init(&nic->timer, &model->events, wake);
		switch_plug(&model->sw, number, &nic->wire, receive, nic);
	}
	nic->port = port;
	port->host_data = nic;
}
