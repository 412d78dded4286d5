// SPDX-License-Identifier: GPL-2.0
#include <dctest/trial.h>
#include <endian.h>
#include <errno.h>
#include <linux/if_ether.h>
#include <pcap/pcap.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <zlib.h>

#include "capture/recording.h"
#include "util/alloc.h"
#include "util/error.h"
#include "util/input_file.h"
#include "util/interrupt.h"

#define BYTES_MAX ((size_t)RECORDING_MIB_MAX << 20)

struct loader {
	struct recording *recording;
	size_t capacity;
};

static int check_frame(const struct recording *recording, const struct scanned_frame *frame)
{
	const char *path = recording->path;

	if (frame->length < frame->full_length)
		return fail(
			EXIT_USAGE,
			"%s: frame %zu is truncated to %zu of its %zu bytes; capture again with no snapshot length",
			path, frame->number, frame->length, frame->full_length);
	if (frame->length < ETH_HLEN)
		return fail(EXIT_USAGE,
			    "%s: frame %zu has %zu bytes, less than an Ethernet header; remove it",
			    path, frame->number, frame->length);
	if (frame->length > DCTEST_SIZE_MAX - DCTEST_FCS_SIZE)
		return fail(
			EXIT_USAGE,
			"%s: frame %zu has %zu bytes, more than any MTU; capture again with GRO and TSO off",
			path, frame->number, frame->length);
	if (recording->count == DCTEST_STREAMS_MAX || recording->length + frame->length > BYTES_MAX)
		return fail(EXIT_USAGE,
			    "%s has more than %u frames or %d MiB; split it with editcap", path,
			    DCTEST_STREAMS_MAX, RECORDING_MIB_MAX);
	return 0;
}

static void add_frame(struct recording *recording, const struct scanned_frame *scanned)
{
	struct recorded_frame *frame = &recording->frames[recording->count];
	size_t length = scanned->length;

	*frame = (struct recorded_frame){
		.time_ns = scanned->time_ns,
		.offset = recording->length,
		.length = length,
		.size = (length < ETH_ZLEN ? ETH_ZLEN : length) + DCTEST_FCS_SIZE,
	};
	if (recording->count++ && frame->time_ns < frame[-1].time_ns) {
		frame->time_ns = frame[-1].time_ns;
		recording->backwards++;
	}
	memcpy(recording->bytes + recording->length, scanned->data, length);
	recording->length += length;
}

static int load_frame(void *context, const struct scanned_frame *frame)
{
	struct loader *loader = context;
	struct recording *recording = loader->recording;
	int err = check_frame(recording, frame);

	if (err)
		return err;
	if (recording->length + frame->length > loader->capacity) {
		loader->capacity = MIN(2 * (recording->length + frame->length), BYTES_MAX);
		recording->bytes = xreallocarray(recording->bytes, loader->capacity, 1);
	}
	if (!(recording->count & (recording->count - 1)))
		recording->frames = xreallocarray(recording->frames, 2 * recording->count ?: 1,
						  sizeof(*recording->frames));
	add_frame(recording, frame);
	return 0;
}

/* Some NICs and taps leave it on without the file's saying so. */
static bool ends_with_fcs(const uint8_t *data, size_t length)
{
	uint32_t fcs;

	if (length < ETH_ZLEN + sizeof(fcs))
		return false;
	memcpy(&fcs, data + length - sizeof(fcs), sizeof(fcs));
	return le32toh(fcs) == crc32(0, data, length - sizeof(fcs));
}

static int scan_frames(const char *path, pcap_t *pcap,
		       int (*take)(void *context, const struct scanned_frame *frame), void *context)
{
	unsigned int link = pcap_datalink_ext(pcap);
	unsigned int fcs = LT_FCS_LENGTH_PRESENT(link) ? 2 * LT_FCS_LENGTH(link) : 0;
	struct scanned_frame frame = {};
	struct pcap_pkthdr *header;
	int ret;

	while ((ret = pcap_next_ex(pcap, &header, &frame.data)) == 1) {
		size_t whole = header->len > header->caplen ? header->len : header->caplen;
		int err;

		frame.number++;
		frame.time_ns = header->ts.tv_sec * NSEC_PER_SEC + header->ts.tv_usec;
		frame.full_length = whole > fcs ? whole - fcs : 0;
		if (!fcs && whole == header->caplen && ends_with_fcs(frame.data, whole))
			frame.full_length -= DCTEST_FCS_SIZE;
		frame.length = header->caplen < frame.full_length ? header->caplen
								  : frame.full_length;
		err = interrupted() ? -EINTR : take(context, &frame);
		if (err)
			return err;
	}

	if (ret != PCAP_ERROR_BREAK)
		return fail(EXIT_USAGE, "%s: frame %zu: %s; editcap copies the frames before it",
			    path, frame.number + 1, pcap_geterr(pcap));
	if (!frame.number)
		return fail(EXIT_USAGE, "%s holds no frames; choose another file", path);
	return 0;
}

int recording_scan(const char *path, int (*take)(void *context, const struct scanned_frame *frame),
		   void *context)
{
	char error[PCAP_ERRBUF_SIZE];
	pcap_t *pcap;
	FILE *file;
	int err = open_input_file(path, &file);

	if (err)
		return err;
	pcap = pcap_fopen_offline_with_tstamp_precision(file, PCAP_TSTAMP_PRECISION_NANO, error);
	if (!pcap) {
		fclose(file);
		return fail(EXIT_USAGE, "%s: %s; give an uncompressed pcap or pcapng file", path,
			    error);
	}

	if (pcap_datalink(pcap) == DLT_EN10MB)
		err = scan_frames(path, pcap, take, context);
	else
		err = fail(EXIT_USAGE,
			   "%s has the link type '%s'; capture on a single Ethernet interface",
			   path, pcap_datalink_val_to_description_or_dlt(pcap_datalink(pcap)));
	pcap_close(pcap);
	return err;
}

int recording_load(struct recording *recording, const char *path)
{
	int err;

	*recording = (struct recording){ .path = path };
	err = recording_scan(path, load_frame, &(struct loader){ .recording = recording });
	if (err)
		recording_release(recording);
	return err;
}

void recording_release(struct recording *recording)
{
	free(recording->bytes);
	free(recording->frames);
	*recording = (struct recording){};
}
