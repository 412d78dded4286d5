// SPDX-License-Identifier: GPL-2.0
/* The model as an engine. Linking this file puts it in the place of all the real ones. */
#include <string.h>

#include "model/model.h"

static int model_create(struct dctest *tester, struct engine **engine)
{
	*engine = &model_of(tester)->engine;
	(*engine)->fd = -1;
	return 0;
}

static void model_destroy(struct engine *engine)
{
	/* The host owns it all. */
}

static int model_open(struct engine *engine, struct port *port)
{
	return 0;
}

static int model_listen(struct engine *engine, bool on)
{
	model_of(engine->tester)->listening = on;
	return 0;
}

static int model_service(struct engine *engine)
{
	struct model *model = model_of(engine->tester);

	while (model->inbox.head) {
		struct frame *frame = fifo_pop(&model->inbox);
		struct dctest_frame arrived = {
			.port = frame->ingress,
			.time_ns = frame->due_ps / PSEC_PER_NSEC,
			.data = frame->bytes,
			.length = frame->length,
		};

		dct_deliver(engine->tester, &arrived);
		frame_put(&model->pool, frame);
	}
	engine->sending = model->nics_sending;
	return 0;
}

static int model_load(struct engine *engine, const struct dp_program *program)
{
	struct model *model = model_of(engine->tester);

	if (dct_runtime_load(&model->runtime, program, engine, true))
		return dct_no_memory(engine->tester);
	model->counting = true;
	return 0;
}

static void plan_stall(struct model *model, uint64_t start_ns)
{
	const struct model_config *config = model->config;

	model->trials++;
	model->stall_start_ps = (start_ns + config->stall_at_ns) * PSEC_PER_NSEC;
	model->stall_end_ps = model->stall_start_ps;
	if (!config->stall_trial || config->stall_trial == model->trials)
		model->stall_end_ps += config->stall_ns * PSEC_PER_NSEC;
}

static int model_start(struct engine *engine, uint64_t start_ns)
{
	struct dctest *tester = engine->tester;

	plan_stall(model_of(tester), start_ns);
	dct_runtime_start(&model_of(tester)->runtime, start_ns);
	for (unsigned int i = 0; i < tester->port_count; i++)
		nic_start(tester->ports[i]->host_data);
	return 0;
}

static int model_stop(struct engine *engine)
{
	for (unsigned int i = 0; i < engine->tester->port_count; i++)
		nic_stop(engine->tester->ports[i]->host_data);
	return 0;
}

static int model_finish(struct engine *engine)
{
	model_of(engine->tester)->counting = false;
	return 0;
}

static int model_read(struct engine *engine, enum dct_counters counters, uint32_t owner,
		      uint32_t first, uint32_t count, void *to)
{
	dct_runtime_read(&model_of(engine->tester)->runtime, counters, owner, first, count, to);
	return 0;
}

static void model_unload(struct engine *engine)
{
	model_stop(engine);
	model_finish(engine);
	dct_runtime_unload(&model_of(engine->tester)->runtime);
}

static const struct engine_ops model_engine = {
	.name = "model",
	.host = &model_host,
	.create = model_create,
	.destroy = model_destroy,
	.open = model_open,
	.listen = model_listen,
	.service = model_service,
	.load = model_load,
	.start = model_start,
	.stop = model_stop,
	.finish = model_finish,
	.read = model_read,
	.unload = model_unload,
};

static void __attribute__((__constructor__)) replace_engines(void)
{
	memset(dct_engines, 0, sizeof(dct_engines));
	dct_engines[0] = &model_engine;
}
