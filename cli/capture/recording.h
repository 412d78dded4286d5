/* SPDX-License-Identifier: GPL-2.0 */
/* A capture file in memory. */
#ifndef CAPTURE_RECORDING_H
#define CAPTURE_RECORDING_H

#include <stddef.h>
#include <stdint.h>

#define RECORDING_MIB_MAX 768

struct recorded_frame {
	uint64_t time_ns; /* never before that of the frame before */
	uint32_t offset;  /* in the recording's bytes */
	uint16_t length;  /* without the FCS */
	uint16_t size;	  /* on the wire: padded, and with the FCS */
};

struct recording {
	const char *path;
	uint8_t *bytes;
	size_t length;
	struct recorded_frame *frames;
	size_t count;
	size_t backwards; /* frames that the file times before an earlier one */
};

/* Reads pcap or pcapng. Fails with EXIT_USAGE, naming the first frame that cannot be sent. */
int recording_load(struct recording *recording, const char *path);
void recording_release(struct recording *recording);

struct scanned_frame {
	size_t number;	  /* from 1 */
	uint64_t time_ns; /* as the file has it */
	const uint8_t *data;
	size_t length;	    /* of that, without the FCS */
	size_t full_length; /* more, if the capture cut the frame short */
};

/* For decoding: hands over each frame of a file of any size, until @take fails. */
int recording_scan(const char *path, int (*take)(void *context, const struct scanned_frame *frame),
		   void *context);

#endif
