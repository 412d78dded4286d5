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
	uint64_t size = nic->model->config->tx_queue;

	return size - dp_min(size, nic->wire.line.fifo.frames);
}

static void send_batch(struct nic *nic, struct dp_lane *lane)
{
	struct model *model = nic->model;
	uint64_t now_ns = model_now_ns(model);
	uint32_t count = dp_lane_fill(lane, now_ns);

	count = dp_min(count, queue_room(nic));
	for (uint32_t i = 0; i < count; i++) {
		const struct dp_frame *next = &lane->pending[i].frame;
		struct frame *frame = frame_get(&model->pool, next->size->length);

		dp_frame_write(lane->program, next, frame->bytes, now_ns);
		wire_send(&nic->wire, frame);
	}
	server_take(&nic->cpu, model->events.now_ps, count * model->cpu_frame_length);
	dct_runtime_commit(&model->runtime, lane, count, now_ns, nic->cpu.free_ps / PSEC_PER_NSEC);
}

static struct dp_lane *earliest_lane(const struct nic *nic)
{
	struct dp_lane *earliest = nic->lanes[0];

	for (uint32_t i = 1; i < nic->lane_count; i++) {
		if (nic->lanes[i]->due_ns < earliest->due_ns)
			earliest = nic->lanes[i];
	}
	return earliest;
}

static void plan_next_batch(struct nic *nic)
{
	uint64_t due_ns = earliest_lane(nic)->due_ns, at_ps;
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

void nic_send_control(struct nic *nic, const void *bytes, size_t length)
{
	struct frame *frame = frame_get(&nic->model->pool, dp_max(length, FRAME_LENGTH_MIN));

	memset(frame->bytes, 0, FRAME_LENGTH_MIN);
	memcpy(frame->bytes, bytes, length);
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

static void receive(void *context, struct frame *frame)
{
	struct nic *nic = context;
	struct model *model = nic->model;

	if (!wanted_by_handler(nic, frame)) {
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
		timer_init(&nic->timer, &model->events, wake);
		switch_plug(&model->sw, number, &nic->wire, receive, nic);
	}
	nic->port = port;
	port->host_data = nic;
}
