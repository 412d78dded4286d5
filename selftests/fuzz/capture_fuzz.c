// SPDX-License-Identifier: GPL-2.0
/*
 * A capture file, loaded for sending and summarised frame by frame.
 * runs: 10000
 */
#include <string.h>

#include "capture/recording.h"
#include "capture/summary.h"
#include "endpoint/packet.h"
#include "fuzz.h"
#include "util/alloc.h"

/* The copy lets ASan see a read past the frame's end. */
static int summarise(void *out, const struct scanned_frame *frame)
{
	uint8_t *copy = memcpy(xcalloc(frame->length, 1), frame->data, frame->length);

	summary_print(out, copy, frame->length);
	free(copy);
	return 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	static FILE *nowhere;
	const char *path = fuzz_file(data, size);
	struct recording recording;

	nowhere = nowhere ?: fopencookie(NULL, "w", (cookie_io_functions_t){});
	fuzz_check_refusal(recording_scan(path, summarise, nowhere));
	fuzz_check_refusal(recording_load(&recording, path));
	for (size_t i = 1; i < recording.count; i++) {
		if (recording.frames[i].time_ns < recording.frames[i - 1].time_ns)
			abort();
	}
	recording_release(&recording);
	return 0;
}
