// SPDX-License-Identifier: GPL-2.0
/* Turning hardware timestamps on, and pairing those of a frame's two ends into samples. */
#include <stdlib.h>

#include "compile/compile.h"
#include "engines/engine.h"
#include "stamps.h"

/* A clock may be 100 ppm off, and so may any time that it measures. */
#define RATE_ERROR_DIVISOR 10000

int dctest_port_set_stamps(struct dctest *tester, unsigned int port, bool on)
{
	struct port *own = port < tester->port_count ? tester->ports[port] : NULL;
	int stamps = DCTEST_STAMPS_NONE;

	if (!own || tester->state == TRIAL_SENDING || tester->state == TRIAL_SENT)
		return dct_fail(tester, -EINVAL, "port %u is not open, or is in a trial", port);
	if (own->host->set_stamps && own->engine->ops->stamps)
		stamps = own->host->set_stamps(own, on);
	else if (on && own->host != tester->host)
		return dct_fail(
			tester, -EOPNOTSUPP,
			"%s is on another host, and only local ports have hardware timestamps",
			own->info.name);
	else if (on)
		return dct_fail(tester, -EOPNOTSUPP,
				"%s is on the %s engine, and only kmod has hardware timestamps",
				own->info.name, own->info.engine);
	if (stamps >= 0)
		own->info.stamps = stamps;
	return stamps;
}

int dct_follow_clocks(struct dctest *tester, bool now)
{
	if (!tester->trial || !tester->trial->program.params->stamp_log_size ||
	    tester->state == TRIAL_FINISHED)
		return 0;

	for (unsigned int i = 0; i < tester->port_count; i++) {
		struct port *port = tester->ports[i];
		struct clock_reading reading = { .time_ns = dctest_now(tester) };
		int err;

		if (!port->info.stamps ||
		    (!now && reading.time_ns < dct_drift_due_ns(&port->drift)))
			continue;
		err = tester->host->read_clock(port, &reading);
		if (err)
			return err;
		if (dct_drift_add(&port->drift, &reading))
			return dct_no_memory(tester);
	}
	return 0;
}

void dct_forget_clocks(struct dctest *tester)
{
	for (unsigned int i = 0; i < tester->port_count; i++)
		dct_drift_clear(&tester->ports[i]->drift);
}

static struct dctest_sample sample_of(const struct dctest *tester, const struct dct_stamp *sent,
				      const struct dct_stamp *received)
{
	const struct port *from = tester->ports[sent->port], *to = tester->ports[received->port];
	struct dctest_sample sample = {
		.time_ns = sent->time_ns,
		.latency_ns = (int64_t)(received->stamp_ns - sent->stamp_ns),
		.error_ns = 2ULL * STAMP_ERROR_NS,
		.size = received->length + DCTEST_FCS_SIZE,
	};

	if (from->info.ptp_clock != to->info.ptp_clock) {
		sample.latency_ns = dct_drift_convert(&to->drift, received->stamp_ns,
						      received->time_ns, &sample.error_ns);
		sample.latency_ns -= dct_drift_convert(&from->drift, sent->stamp_ns, sent->time_ns,
						       &sample.error_ns);
	}
	sample.error_ns += llabs(sample.latency_ns) / RATE_ERROR_DIVISOR;
	return sample;
}

/* The log's entries for one frame. */
struct frame_stamps {
	const struct dct_stamp *first;
	const struct dct_stamp *end;
};

/* A frame that a driver put off was asked for again, and of copies the first is the arrival. */
static const struct dct_stamp *find_stamp(struct frame_stamps frame, enum dct_event_kind kind,
					  unsigned int port)
{
	const struct dct_stamp *found = NULL;

	for (const struct dct_stamp *stamp = frame.first; stamp < frame.end; stamp++) {
		if (stamp->kind == kind && stamp->port == port &&
		    (!found || kind == DCT_EVENT_SENT))
			found = stamp;
	}
	return found;
}

static void pair_on_path(const struct dctest *tester, struct dctest_result *result,
			 struct frame_stamps frame, size_t index)
{
	struct dctest_path *path = &result->paths[index];
	const struct dct_stamp *sent = find_stamp(frame, DCT_EVENT_SENT, path->tx_port);
	const struct dct_stamp *received = find_stamp(frame, DCT_EVENT_RECEIVED, path->rx_port);
	struct dctest_sample *sample = &result->samples[result->sample_count];

	path->stamps.tx_asked += !!sent;
	path->stamps.tx_obtained += sent && sent->stamp_ns;
	path->stamps.rx_asked += !!received;
	path->stamps.rx_obtained += received && received->stamp_ns;
	if (!sent || !sent->stamp_ns || !received || !received->stamp_ns)
		return;

	*sample = sample_of(tester, sent, received);
	sample->path = index;
	result->sample_count++;
}

static int by_frame(const void *a, const void *b)
{
	const struct dct_stamp *left = a, *right = b;

	return COMPARE(left->flow_id, right->flow_id) ?: COMPARE(left->sequence, right->sequence) ?:
		       COMPARE(left->time_ns, right->time_ns);
}

static int by_time(const void *a, const void *b)
{
	const struct dctest_sample *left = a, *right = b;

	return COMPARE(left->time_ns, right->time_ns);
}

/* Flow IDs and paths both follow the order of the streams. */
static void pair_all(const struct dctest *tester, struct dctest_result *result,
		     struct dct_stamp *log, size_t count)
{
	const struct compiled *trial = tester->trial;
	struct frame_stamps frame = { log, log };
	size_t first_path = 0;

	qsort(log, count, sizeof(*log), by_frame);
	for (; frame.first < log + count; frame.first = frame.end) {
		uint32_t block = frame.first->flow_id >> DCT_BLOCK_SHIFT;

		while (frame.end < log + count && frame.end->flow_id == frame.first->flow_id &&
		       frame.end->sequence == frame.first->sequence)
			frame.end++;
		for (size_t i = first_path; block < trial->block_count && i < result->path_count;
		     i++) {
			if (result->paths[i].stream > trial->block_streams[block])
				break;
			if (result->paths[i].stream == trial->block_streams[block])
				pair_on_path(tester, result, frame, i);
			else
				first_path = i + 1;
		}
	}
	qsort(result->samples, result->sample_count, sizeof(*result->samples), by_time);
}

static int read_log(struct engine *engine, struct dctest_result *result)
{
	struct dctest *tester = engine->tester;
	struct dct_stamp *log;
	__u64 count, kept;
	int err;

	err = engine->ops->read(engine, DCT_COUNTERS_STAMPED, 0, 0, 1, &count);
	if (err || !count)
		return err;
	kept = dp_min(count, tester->trial->program.params->stamp_log_size);
	result->stamps_missed = count - kept;

	log = calloc(kept, sizeof(*log));
	result->samples = calloc(kept, sizeof(*result->samples));
	if (log && result->samples)
		err = engine->ops->read(engine, DCT_COUNTERS_STAMPS, 0, 0, kept, log);
	else
		err = dct_no_memory(tester);
	if (!err)
		pair_all(tester, result, log, kept);
	free(log);
	return err;
}

int dct_read_stamps(struct dctest *tester, struct dctest_result *result)
{
	struct engine *engine;

	if (!tester->trial->program.params->stamp_log_size)
		return 0;
	for_each_engine(engine, tester) {
		if (engine->ops->stamps)
			return dct_follow_clocks(tester, true) ?: read_log(engine, result);
	}
	return 0;
}
