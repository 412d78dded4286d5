// SPDX-License-Identifier: GPL-2.0
/* Refusing a description that makes no sense, in the user's own terms. */
#include <math.h>

#include "compile/compile.h"

#define VLAN_TAG_SIZE 4
#define CLASSES	      64
#define GAP_MAX_NS    (100 * 1e9)
#define TIME_MAX_NS   (1ULL << 60)

static bool is_tagged(const struct dctest_stream *stream)
{
	unsigned int type = stream->header[12] << 8 | stream->header[13];

	return type == 0x8100 || type == 0x88a8;
}

static const char *field_fault(const struct dctest_stream *stream, size_t index)
{
	const struct dctest_field *field = &stream->fields[index];

	if (!field->bits || field->bits > 48 ||
	    (uint64_t)field->bit_offset + field->bits > 8 * stream->header_length)
		return "a field has no bits, more than 48, or some outside the header";
	if (field->mode > DCTEST_FIELD_LENGTH)
		return "a field has an unknown mode";
	if (field->mode != DCTEST_FIELD_LENGTH &&
	    (!field->count || (field->mode == DCTEST_FIELD_LIST && !field->values)))
		return "a field has no values";

	for (const struct dctest_field *other = stream->fields; other < field; other++) {
		if (other->bit_offset < field->bit_offset + field->bits &&
		    field->bit_offset < other->bit_offset + other->bits)
			return "two fields overlap";
	}
	return NULL;
}

static const char *checksum_fault(const struct dctest_stream *stream,
				  const struct dctest_checksum *sum)
{
	if ((sum->offset | sum->start | sum->length | sum->addresses_start |
	     sum->addresses_length) &
	    1)
		return "a checksum has an odd offset or length";
	if (sum->offset + 2ULL > stream->header_length ||
	    (uint64_t)sum->start + sum->length > stream->header_length ||
	    (uint64_t)sum->addresses_start + sum->addresses_length > stream->header_length)
		return "a checksum reaches outside the header";
	return NULL;
}

static const char *layout_fault(const struct dctest_stream *stream)
{
	const char *fault = NULL;

	if (!stream->header || stream->header_length < DP_ETHERNET_SIZE ||
	    stream->header_length > DCT_LENGTH_MAX)
		return "the header is shorter than Ethernet's, or longer than any frame";
	if (stream->trailer_length > DCTEST_TRAILER_MAX)
		return "the trailer is longer than 16 bytes";
	if (!stream->size_count || stream->size_count > DCTEST_SIZES_MAX)
		return "it has no sizes, or more than 16,384";
	if (stream->field_count > DCTEST_FIELDS_MAX ||
	    stream->checksum_count > DCTEST_CHECKSUMS_MAX)
		return "it has more than 32 fields that vary, or more than 4 checksums";
	if (stream->network_offset > stream->header_length ||
	    stream->transport_offset > stream->header_length)
		return "the network or transport offset is outside the header";
	if (stream->crc && (stream->trailer_length < 4 || stream->crc->leading_ones > 64 ||
			    stream->crc->start > stream->header_length))
		return "the CRC starts outside the header, or has no room in the trailer";
	if (stream->class_id >= CLASSES)
		return "its class is not below 64";
	if (stream->stamp_one_in &&
	    (!stream->flows || stream->stamp_one_in & (stream->stamp_one_in - 1)))
		return "hardware timestamps are for one in a power of two of signed frames";
	if (!stream->flows && stream->rx_port_count)
		return "frames without a signature cannot be expected at a port";

	for (size_t i = 0; !fault && i < stream->field_count; i++)
		fault = field_fault(stream, i);
	for (size_t i = 0; !fault && i < stream->checksum_count; i++)
		fault = checksum_fault(stream, &stream->checksums[i]);
	return fault;
}

static int check_sizes(struct dctest *tester, const struct dctest_stream *stream,
		       const struct port *port)
{
	unsigned int outside_mtu = DP_ETHERNET_SIZE + DCTEST_FCS_SIZE +
				   (is_tagged(stream) ? VLAN_TAG_SIZE : 0);
	size_t least = stream->header_length + stream->trailer_length + DCTEST_FCS_SIZE +
		       (stream->flows ? DCTEST_SIGNATURE_SIZE : 0);

	for (size_t i = 0; i < stream->size_count; i++) {
		unsigned int size = stream->sizes[i];

		if (size < least || size > DCTEST_SIZE_MAX)
			return dct_fail(
				tester, -EMSGSIZE,
				"these frames cannot have %u bytes; use a size from %zu to %d",
				size, least, DCTEST_SIZE_MAX);
		if (port && size > port->info.mtu + outside_mtu)
			return dct_fail(
				tester, -EMSGSIZE,
				"frames of %u bytes exceed the MTU of %s, %u; raise it to %u", size,
				port->info.name, port->info.mtu, size - outside_mtu);
	}
	return 0;
}

static int check_port(struct dctest *tester, unsigned int number, bool live,
		      enum dctest_port_role unfit)
{
	if (number >= (live ? tester->port_count : DCTEST_PORTS_MAX) ||
	    (live && tester->ports[number]->role == unfit))
		return dct_fail(tester, -EINVAL, "port %u is not open for %s", number,
				unfit == DCTEST_PORT_LISTEN ? "sending" : "receiving");
	return 0;
}

/* A NIC that another program has set up would stamp too, but its clock would not be followed. */
static int check_stamps(struct dctest *tester, const struct dctest_stream *stream)
{
	for (size_t i = 0; stream->stamp_one_in && i <= stream->rx_port_count; i++) {
		const struct port *port =
			tester->ports[i ? stream->rx_ports[i - 1] : stream->tx_port];

		if (!port->info.stamps)
			return dct_fail(tester, -EINVAL,
					"hardware timestamps are not turned on for %s",
					port->info.name);
	}
	return 0;
}

static int check_stream(struct dctest *tester, const struct dctest_trial *trial, size_t index,
			bool live)
{
	const struct dctest_stream *stream = &trial->streams[index];
	const char *fault = layout_fault(stream);
	bool expected[DCTEST_PORTS_MAX] = {};
	int err;

	if (fault)
		return dct_fail(tester, -EINVAL, "stream %zu: %s", index, fault);
	for (size_t i = 0; i < stream->rx_port_count; i++) {
		err = check_port(tester, stream->rx_ports[i], live, DCTEST_PORT_SEND);
		if (err)
			return err;
		if (expected[stream->rx_ports[i]])
			return dct_fail(tester, -EINVAL, "stream %zu lists a port twice", index);
		expected[stream->rx_ports[i]] = true;
	}
	err = check_port(tester, stream->tx_port, live, DCTEST_PORT_LISTEN);
	if (!err && live)
		err = check_stamps(tester, stream);
	return err ?: check_sizes(tester, stream, live ? tester->ports[stream->tx_port] : NULL);
}

static bool gap_possible(double gap_ns, const struct dctest_schedule *schedule)
{
	/* Written so that NaN fails. A Poisson gap can be 23 times its mean. */
	return gap_ns >= 0 && gap_ns <= (schedule->poisson ? GAP_MAX_NS / 20 : GAP_MAX_NS);
}

static const char *schedule_fault(const struct dctest_trial *trial,
				  const struct dctest_schedule *schedule, bool live)
{
	static const char too_slow[] =
		"a rate or gap is negative, or leaves over 100 s between frames (5 s if Poisson)";
	const double longest_bits = 8.0 * (DCTEST_SIZE_MAX + DCTEST_WIRE_OVERHEAD);

	if (!schedule->stream_count || schedule->stream_count > DCTEST_FLOWS_MAX)
		return "it has no streams, or too many";
	if (!schedule->duration_ns && !schedule->count)
		return "it has neither a duration nor a count";
	if (schedule->duration_ns > TIME_MAX_NS || schedule->delay_ns > TIME_MAX_NS)
		return "it is too long";
	if (schedule->pause_speed_bps &&
	    (schedule->pause_speed_bps < 1000000 || schedule->pause_speed_bps > 100000000000000 ||
	     schedule->pause_delay_ns > TIME_MAX_NS))
		return "its speed for pause frames is not from 1 Mbit/s to 100 Tbit/s, or its delay too long";
	if (schedule->priority > 7)
		return "its priority is beyond 7";
	if ((schedule->fps && !gap_possible(1e9 / schedule->fps, schedule)) ||
	    (schedule->wire_bps &&
	     !gap_possible(1e9 * longest_bits / schedule->wire_bps, schedule)) ||
	    !(schedule->burst_gap_ns >= 0 && schedule->burst_gap_ns <= GAP_MAX_NS))
		return too_slow;

	for (size_t i = 0; i < schedule->stream_count; i++) {
		if (schedule->streams[i] >= trial->stream_count)
			return "it names a stream that is not there";
		if (trial->streams[schedule->streams[i]].tx_port !=
		    trial->streams[schedule->streams[0]].tx_port)
			return "its streams are on different ports";
		if (schedule->gaps_ns && !gap_possible(schedule->gaps_ns[i], schedule))
			return too_slow;
	}
	if (!live && !schedule->count && !dct_mean_gap_ns(trial, schedule))
		return "with no port to set its pace, it needs a rate or a count";
	return NULL;
}

int dct_check_trial(struct dctest *tester, const struct dctest_trial *trial, bool live)
{
	if (trial->stream_count > DCTEST_STREAMS_MAX || trial->schedule_count > DCTEST_STREAMS_MAX)
		return dct_fail(tester, -E2BIG, "a trial has at most %u streams and schedules",
				DCTEST_STREAMS_MAX);
	if (trial->log_size > DCT_LOG_MAX || trial->stamp_log_size > DCT_LOG_MAX)
		return dct_fail(tester, -E2BIG, "a log holds at most %u events", DCT_LOG_MAX);

	for (size_t i = 0; i < trial->stream_count; i++) {
		int err = check_stream(tester, trial, i, live);

		if (err)
			return err;
	}
	for (size_t i = 0; i < trial->schedule_count; i++) {
		const struct dctest_schedule *schedule = &trial->schedules[i];
		const char *fault = schedule_fault(trial, schedule, live);

		if (fault)
			return dct_fail(tester, -EINVAL, "schedule %zu: %s", i, fault);
		if (schedule->pause_speed_bps &&
		    check_port(tester, trial->streams[schedule->streams[0]].tx_port, live,
			       DCTEST_PORT_SEND))
			return -EINVAL;
	}
	return 0;
}
