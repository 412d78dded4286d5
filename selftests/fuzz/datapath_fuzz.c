// SPDX-License-Identifier: GPL-2.0
/*
 * Whatever tables the module's validation lets through, the datapath must keep within them, write
 * every byte of a frame, and take any frame. An input is a count, so many changes of four bytes to
 * a good trial's tables, and a frame.
 *
 * covers: lib/engines/runtime.c lib/remote/validate.c
 */
#include <stdlib.h>
#include <string.h>

#include "compile/compile.h"
#include "engines/fixture.h"
#include "engines/runtime.h"
#include "fuzz.h"
#include "remote/validate.h"

/* Valid, but slow to allocate. */
#define ENTRIES_MAX 4096

static const struct dp_program *good_program(void)
{
	static const uint8_t ones[sizeof(udp_header)] = { [24] = 0xff, 0xff, [40] = 0xff, 0xff };
	const struct dctest_field fields[] = {
		udp_fields[1],
		udp_fields[2],
		{ 8, 8, DCTEST_FIELD_LIST, true, .count = 2, .values = (uint64_t[]){ 1, 2 } },
	};
	static struct compiled *compiled;
	struct dct_receiver receiver = { .slots = 3, .groups = 1 };
	struct dctest *tester;
	struct sample sample;

	if (compiled)
		return &compiled->program;
	sample_init(&sample, 100);
	sample.sizes[0] = 100;
	sample.sizes[1] = 333;
	sample.stream.size_count = 2;
	sample.stream.flows = receiver.slots;
	sample.stream.fields = fields;
	sample.stream.field_count = ARRAY_SIZE(fields);
	sample.stream.trailer_length = 4;
	sample.stream.trailer = ones;
	sample.stream.crc = &(struct dctest_crc){ 14, 8, ones };
	tester = dctest_create();
	if (dct_compile(tester, &sample.trial, false, &compiled))
		abort();
	dctest_destroy(tester);

	receiver.blocks = dct_append(compiled, DCT_TABLE_BLOCKS, &(struct dct_block){ .flows = 3 },
				     1);
	dct_append(compiled, DCT_TABLE_RECEIVERS, &receiver, 1);
	compiled->program.lanes->batch = 4;
	if (dct_program_fault(&compiled->program))
		abort();
	return &compiled->program;
}

/* Each table is no larger than in the module, so that the sanitizer sees any step outside. */
static void copy_program(struct dp_program *program, const struct dp_program *from)
{
	*program = *from;
	for (int i = 0; i < DCT_TABLE_COUNT; i++) {
		size_t size = from->lengths[i] * dp_entry_size(i);

		program->tables[i] = calloc(1, size + (i == DCT_TABLE_BYTES ? DP_COPY_SLACK : 0));
		memcpy(program->tables[i], from->tables[i], size);
	}
}

static void change(struct dp_program *program, const uint8_t *how)
{
	int table = how[0] % DCT_TABLE_COUNT;
	size_t size = program->lengths[table] * dp_entry_size(table);

	((uint8_t *)program->tables[table])[(how[1] << 8 | how[2]) % size] = how[3];
}

static void receive(struct runtime *runtime, const uint8_t *bytes, size_t length, uint64_t now_ns)
{
	unsigned int port = runtime->program->receivers->port;
	uint8_t *frame = malloc(length + !length);

	memcpy(frame, bytes, length);
	if (!dct_runtime_receive(runtime, port, frame, length, 0, now_ns))
		dct_runtime_pause(runtime, port, frame, length, now_ns);
	free(frame);
}

static void send_and_receive(struct runtime *runtime, const struct dp_frame *frame, uint64_t now_ns)
{
	size_t length = frame->size->length, size = length + DP_COPY_SLACK;
	uint8_t *zeros = calloc(1, size), *ones = memset(malloc(size), 0xff, size);

	dp_frame_write(runtime->program, frame, zeros, now_ns);
	dp_frame_write(runtime->program, frame, ones, now_ns);
	if (memcmp(zeros, ones, length))
		abort();
	receive(runtime, zeros, length, now_ns + 1000);
	free(zeros);
	free(ones);
}

/* As it is, and then with the check that makes its last bytes a signature. */
static void receive_given(struct runtime *runtime, const uint8_t *data, size_t size,
			  uint64_t now_ns)
{
	const struct dct_params *params = runtime->program->params;
	size_t tail = DCT_SIGNATURE_SIZE + params->trailers[0];
	struct dp_signature signature;
	uint8_t *frame;

	receive(runtime, data, size, now_ns);
	if (size < tail)
		return;
	frame = memcpy(malloc(size), data, size);
	dp_signature_read(&signature, params->key, frame + size - tail);
	dp_signature_make(&signature, params->key, dp_signature_flow(&signature),
			  dp_signature_sequence(&signature), signature.flow_and_time,
			  signature.payload_length);
	dp_signature_write(&signature, frame + size - tail);
	receive(runtime, frame, size, now_ns);
	free(frame);
}

static void run(const struct dp_program *program, const uint8_t *data, size_t size)
{
	struct runtime runtime = {};
	uint64_t now_ns = SEC;
	struct dp_lane *lane;

	if (dct_runtime_load(&runtime, program, NULL, true))
		abort();
	dct_runtime_start(&runtime, now_ns);
	lane = runtime.lanes[0];
	for (uint32_t batch = 0; batch < 3 && lane->due_ns != DP_NEVER; batch++) {
		uint32_t count;

		now_ns = dp_max(now_ns, lane->due_ns) + 1000;
		count = dp_lane_fill(lane, now_ns);
		for (uint32_t i = 0; i < count; i++)
			send_and_receive(&runtime, &lane->pending[i].frame, now_ns);
		/* The second time, the queue fills. */
		dct_runtime_commit(&runtime, lane, batch == 1 ? count / 2 : count, now_ns, now_ns);
		receive_given(&runtime, data, size, now_ns);
	}
	dp_lane_end(lane, now_ns);
	dct_runtime_unload(&runtime);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	static struct dp_program program;
	size_t used = 1;

	if (!size)
		return 0;
	copy_program(&program, good_program());
	for (int left = data[0] % 16; left && used + 4 <= size; left--, used += 4)
		change(&program, data + used);

	if (!dct_program_fault(&program) && program.params->log_size <= ENTRIES_MAX &&
	    program.receivers->slots <= ENTRIES_MAX)
		run(&program, data + used, size - used);
	for (int i = 0; i < DCT_TABLE_COUNT; i++)
		free(program.tables[i]);
	return 0;
}
