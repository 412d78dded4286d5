// SPDX-License-Identifier: GPL-2.0
#include <dctest/trial.h>
#include <errno.h>
#include <linux/if_ether.h>
#include <pcap/pcap.h>
#include <stdlib.h>
#include <string.h>

#include "capture/recording.h"
#include "util/alloc.h"
#include "util/error.h"
#include "util/interrupt.h"

#define BYTES_MAX ((size_t)RECORDING_MIB_MAX << 20)

static int check_frame(const struct recording *recording, const struct pcap_pkthdr *header,
		       unsigned int fcs)
{
	const char *path = recording->path;
	size_t number = recording->count + 1;

	if (header->caplen < header->len)
		return fail(
			EXIT_USAGE,
			"%s: frame %zu is truncated to %u of its %u bytes; capture again with no snapshot length",
			path, number, header->caplen, header->len);
	if (header->caplen < ETH_HLEN + fcs)
		return fail(EXIT_USAGE,
			    "%s: frame %zu has %u bytes, less than an Ethernet header; remove it",
			    path, number, header->caplen);
	if (header->caplen - fcs > DCTEST_SIZE_MAX - DCTEST_FCS_SIZE)
		return fail(
			EXIT_USAGE,
			"%s: frame %zu has %u bytes, more than any MTU; capture again with GRO and TSO off",
			path, number, header->caplen);
	if (recording->count == DCTEST_STREAMS_MAX ||
	    recording->length + header->caplen > BYTES_MAX)
		return fail(EXIT_USAGE,
			    "%s has more than %u frames or %d MiB; split it with editcap", path,
			    DCTEST_STREAMS_MAX, RECORDING_MIB_MAX);
	return 0;
}

static void add_frame(struct recording *recording, const struct pcap_pkthdr *header,
		      const uint8_t *data, unsigned int length)
{
	struct recorded_frame *frame = &recording->frames[recording->count];

	*frame = (struct recorded_frame){
		.time_ns = header->ts.tv_sec * NSEC_PER_SEC + header->ts.tv_usec,
		.offset = recording->length,
		.length = length,
		.size = (length < ETH_ZLEN ? ETH_ZLEN : length) + DCTEST_FCS_SIZE,
	};
	if (recording->count++ && frame->time_ns < frame[-1].time_ns) {
		frame->time_ns = frame[-1].time_ns;
		recording->backwards++;
	}
	memcpy(recording->bytes + recording->length, data, length);
	recording->length += length;
}

static int read_frames(struct recording *recording, pcap_t *pcap)
{
	unsigned int link = pcap_datalink_ext(pcap);
	unsigned int fcs = LT_FCS_LENGTH_PRESENT(link) ? 2 * LT_FCS_LENGTH(link) : 0;
	struct pcap_pkthdr *header;
	size_t capacity = 0;
	const uint8_t *data;
	int ret;

	/* Only the pages that are filled cost memory. */
	recording->frames = xcalloc(DCTEST_STREAMS_MAX, sizeof(*recording->frames));
	while ((ret = pcap_next_ex(pcap, &header, &data)) == 1) {
		int err = interrupted() ? -EINTR : check_frame(recording, header, fcs);

		if (err)
			return err;
		if (recording->length + header->caplen > capacity) {
			capacity = 2 * (recording->length + header->caplen);
			recording->bytes = xreallocarray(recording->bytes, capacity, 1);
		}
		add_frame(recording, header, data, header->caplen - fcs);
	}

	if (ret != PCAP_ERROR_BREAK)
		return fail(EXIT_USAGE, "%s: frame %zu: %s; editcap copies the frames before it",
			    recording->path, recording->count + 1, pcap_geterr(pcap));
	if (!recording->count)
		return fail(EXIT_USAGE, "%s holds no frames; choose another file", recording->path);
	return 0;
}

int recording_load(struct recording *recording, const char *path)
{
	char error[PCAP_ERRBUF_SIZE];
	FILE *file = fopen(path, "re");
	pcap_t *pcap;
	int err;

	*recording = (struct recording){ .path = path };
	if (!file)
		return fail(EXIT_USAGE, "cannot read '%s': %s", path, strerror(errno));
	pcap = pcap_fopen_offline_with_tstamp_precision(file, PCAP_TSTAMP_PRECISION_NANO, error);
	if (!pcap) {
		fclose(file);
		return fail(EXIT_USAGE, "%s: %s; give an uncompressed pcap or pcapng file", path,
			    error);
	}

	if (pcap_datalink(pcap) == DLT_EN10MB)
		err = read_frames(recording, pcap);
	else
		err = fail(EXIT_USAGE,
			   "%s has the link type '%s'; capture on a single Ethernet interface",
			   path, pcap_datalink_val_to_description_or_dlt(pcap_datalink(pcap)));
	pcap_close(pcap);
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
