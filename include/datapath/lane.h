/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A lane merges schedules into one queue's sequence of frames. An engine's loop is:
 *
 *	while (lane->due_ns != DP_NEVER)
 *		wait for dp_lane_wake_ns(), and read the clock
 *		dp_lane_fill()
 *		dp_frame_write() each of lane->pending, and offer them to the queue in order
 *		dp_lane_refuse() any that the queue took but dropped
 *		dp_lane_commit() as many as it took
 *	dp_lane_end()
 */
#ifndef DATAPATH_LANE_H
#define DATAPATH_LANE_H

#include <datapath/frame.h>
#include <datapath/pacer.h>
#include <datapath/pause.h>

/* A queue that takes nothing for this long is dead, and not just full. */
#define DP_BLOCKED_MAX_NS 10000000000ULL

/* The next frame of a stream. */
struct dp_cursor {
	__u32 flow; /* not beside the sequence: one load of both would wait for their stores */
	__u64 index;
	__u32 sequence;
	const struct dct_size *size;
	const struct dct_size *first_size;
	const struct dct_size *last_size;
	struct dp_template template;
};

struct dp_schedule {
	struct dp_pacer pacer;
	const struct dct_schedule *spec;
	const struct dct_step *step;
	const struct dct_step *first_step;
	const struct dct_step *last_step;
	__u64 latest_ns; /* of the latest frame, or of the start */
	__u64 handed_ns; /* when the queue had taken the latest frame */
};

struct dp_pending {
	struct dp_frame frame;
	__u32 stream; /* both counted from the lane's first */
	__u32 schedule;
};

struct dp_lane {
	const struct dp_program *program;
	const struct dct_lane *spec;
	__u64 due_ns; /* DP_NEVER once all is sent */
	__u64 blocked_since_ns;
	struct dp_cursor *cursors;
	struct dp_schedule *schedules;
	struct dct_stream_counts *stream_counts;
	struct dct_schedule_counts *schedule_counts;
	struct dct_lane_counts counts;
	struct dp_gate gate;
	bool held; /* by the gate, when it was last looked at */
	__u32 pending_count;
	struct dp_pending pending[DCT_BATCH_MAX];
};

static inline size_t dp_lane_size(const struct dct_lane *spec)
{
	return sizeof(struct dp_lane) +
	       spec->streams.count * (sizeof(struct dp_cursor) + sizeof(struct dct_stream_counts)) +
	       spec->schedules.count *
		       (sizeof(struct dp_schedule) + sizeof(struct dct_schedule_counts));
}

/* @lane is dp_lane_size() bytes of zeros. */
static inline void dp_lane_init(struct dp_lane *lane, const struct dp_program *program,
				const struct dct_lane *spec)
{
	lane->program = program;
	lane->spec = spec;
	lane->schedules = (struct dp_schedule *)(lane + 1);
	lane->schedule_counts = (void *)(lane->schedules + spec->schedules.count);
	lane->cursors = (void *)(lane->schedule_counts + spec->schedules.count);
	lane->stream_counts = (void *)(lane->cursors + spec->streams.count);

	for (__u32 i = 0; i < spec->streams.count; i++) {
		const struct dct_stream *stream = &program->streams[spec->streams.first + i];
		struct dp_cursor *cursor = &lane->cursors[i];

		cursor->first_size = &program->sizes[stream->sizes.first];
		cursor->last_size = cursor->first_size + stream->sizes.count - 1;
		dp_template_init(&cursor->template, program, stream);
		cursor->size = cursor->first_size;
	}
	for (__u32 i = 0; i < spec->schedules.count; i++) {
		struct dp_schedule *schedule = &lane->schedules[i];

		schedule->spec = &program->schedules[spec->schedules.first + i];
		schedule->first_step = &program->steps[schedule->spec->steps.first];
		schedule->last_step = schedule->first_step + schedule->spec->steps.count - 1;
		schedule->step = schedule->first_step;
	}
}

/* The schedule whose frame is due first, or NULL if all are done. */
static __always_inline struct dp_schedule *dp_lane_earliest(const struct dp_lane *lane)
{
	struct dp_schedule *earliest = NULL;

	for (__u32 i = 0; i < lane->spec->schedules.count; i++) {
		struct dp_schedule *schedule = &lane->schedules[i];

		if (!dp_pacer_done(&schedule->pacer) &&
		    (!earliest || dp_pacer_before(&schedule->pacer, &earliest->pacer)))
			earliest = schedule;
	}
	return earliest;
}

static __always_inline void dp_lane_update_due(struct dp_lane *lane)
{
	const struct dp_schedule *earliest = dp_lane_earliest(lane);

	if (lane->pending_count)
		lane->due_ns = 0;
	else
		lane->due_ns = earliest ? earliest->pacer.due_ns : DP_NEVER;
}

static inline void dp_lane_start(struct dp_lane *lane, __u64 start_ns)
{
	for (__u32 i = 0; i < lane->spec->schedules.count; i++) {
		struct dp_schedule *schedule = &lane->schedules[i];
		__u64 seed = dp_random(~lane->program->params->seed,
				       lane->spec->schedules.first + i);

		dp_pacer_start(&schedule->pacer, schedule->spec, start_ns, seed);
		schedule->latest_ns = schedule->pacer.due_ns;
	}
	dp_lane_update_due(lane);
}

static __always_inline void dp_cursor_take(struct dp_cursor *cursor, struct dp_frame *frame)
{
	const struct dct_size *size = cursor->size;
	__u32 flow = cursor->flow, sequence = cursor->sequence;

	*frame = (struct dp_frame){ &cursor->template, size, cursor->index++, flow, sequence };
	cursor->size = size == cursor->last_size ? cursor->first_size : size + 1;
	if (++flow == cursor->template.spec.flows) {
		flow = 0;
		cursor->sequence = sequence + 1;
	}
	cursor->flow = flow;
}

/* Takes up to @most of the frames that schedule number @index has due. Returns the next place. */
static __always_inline struct dp_pending *dp_lane_take(struct dp_lane *lane, __u32 index,
						       struct dp_pending *pending, __u32 most,
						       __u64 now_ns)
{
	struct dp_schedule *schedule = &lane->schedules[index];
	const struct dct_step *step = schedule->step;
	struct dp_cursor *cursors = lane->cursors;
	/* A copy stays in registers. */
	struct dp_pacer pacer = schedule->pacer;

	for (; most && dp_pacer_ready(&pacer, now_ns); most--, pending++) {
		struct dp_cursor *cursor = &cursors[step->stream];

		pending->stream = step->stream;
		pending->schedule = index;
		dp_cursor_take(cursor, &pending->frame);
		dp_pacer_advance(&pacer, schedule->spec, step->gap, pending->frame.size->length,
				 now_ns);
		step = step == schedule->last_step ? schedule->first_step : step + 1;
	}
	schedule->step = step;
	schedule->pacer = pacer;
	return pending;
}

static __always_inline void dp_lane_catch_up(struct dp_lane *lane, __u64 now_ns)
{
	for (__u32 i = 0; i < lane->spec->schedules.count; i++) {
		struct dp_schedule *schedule = &lane->schedules[i];
		struct dct_schedule_counts *counts = &lane->schedule_counts[i];
		__u64 lost_ns = dp_pacer_catch_up(&schedule->pacer, schedule->spec, now_ns);

		if (dp_unlikely(lost_ns)) {
			counts->stalls++;
			counts->stalled_ns += lost_ns;
		}
		counts->made_up_ns = dp_max(counts->made_up_ns,
					    dp_pacer_late_ns(&schedule->pacer, now_ns));
	}
}

/* Frames that a full queue held back are given up once every schedule's time is over. */
static inline bool dp_lane_expired(const struct dp_lane *lane, __u64 now_ns)
{
	for (__u32 i = 0; i < lane->spec->schedules.count; i++) {
		const struct dp_schedule *schedule = &lane->schedules[i];

		if (now_ns <= schedule->pacer.limit_ns ||
		    now_ns - schedule->pacer.limit_ns <= schedule->spec->credit_ns)
			return false;
	}
	return true;
}

/* A pause can end at any moment, so a lane that obeys is looked at all the time. */
static __always_inline __u64 dp_lane_wake_ns(const struct dp_lane *lane)
{
	return dp_unlikely(lane->spec->quantum_ps) && lane->due_ns != DP_NEVER ? 0 : lane->due_ns;
}

/* Gives up what was due while the gate was closed. Returns true while it still is. */
static inline bool dp_lane_obey(struct dp_lane *lane, __u64 now_ns)
{
	__u64 opens_ns = dp_gate_closed_until(&lane->gate, now_ns);
	__u64 resume_ns = dp_min(dp_shared(lane->gate.until_ns), now_ns), last_limit_ns = 0;

	if (!opens_ns && !lane->held)
		return false;
	/* A stall before the pause is still the tester's. */
	if (!lane->held)
		dp_lane_catch_up(lane, dp_shared(lane->gate.from_ns));
	for (__u32 i = 0; i < lane->spec->schedules.count; i++) {
		struct dp_pacer *pacer = &lane->schedules[i].pacer;

		if (dp_pacer_ready(pacer, resume_ns))
			dp_pacer_skip(pacer, resume_ns);
		last_limit_ns = dp_max(last_limit_ns, pacer->limit_ns);
	}

	lane->held = opens_ns && now_ns < last_limit_ns;
	if (opens_ns && !lane->held)
		lane->pending_count = 0;
	/* A count without a duration could be held for ever. */
	if (!opens_ns || last_limit_ns != DP_NEVER)
		lane->blocked_since_ns = 0;
	else if (!lane->blocked_since_ns)
		lane->blocked_since_ns = now_ns;

	dp_lane_update_due(lane);
	if (lane->held && lane->due_ns != DP_NEVER)
		lane->due_ns = dp_max(lane->due_ns, dp_min(opens_ns, last_limit_ns));
	return opens_ns;
}

/* Returns how many frames are pending: those left from before, or else those now due. */
static __always_inline __u32 dp_lane_fill(struct dp_lane *lane, __u64 now_ns)
{
	struct dp_pending *next = lane->pending, *end = next + lane->spec->batch;
	bool alone = lane->spec->schedules.count == 1;

	if (dp_unlikely(lane->spec->quantum_ps) && dp_lane_obey(lane, now_ns))
		return 0;
	if (dp_unlikely(lane->pending_count) && !dp_lane_expired(lane, now_ns))
		return lane->pending_count;

	dp_lane_catch_up(lane, now_ns);
	while (next < end) {
		const struct dp_schedule *earliest = dp_lane_earliest(lane);

		if (!earliest || earliest->pacer.due_ns > now_ns)
			break;
		next = dp_lane_take(lane, earliest - lane->schedules, next, alone ? end - next : 1,
				    now_ns);
	}

	lane->pending_count = next - lane->pending;
	lane->blocked_since_ns = 0;
	dp_lane_update_due(lane);
	return lane->pending_count;
}

static __always_inline void dp_lane_refuse(struct dp_lane *lane, __u32 index)
{
	lane->stream_counts[lane->pending[index].stream].refused++;
}

/* Also for the time before the first frame, and for that after the last. */
static __always_inline void dp_gap_count(struct dct_schedule_counts *counts,
					 struct dp_schedule *schedule, __u64 now_ns)
{
	__u64 gap_ns = dp_max(now_ns, schedule->latest_ns) - schedule->latest_ns;
	__u64 lapse_ns = schedule->spec->lapse_ns;

	if (counts->sent || lapse_ns)
		counts->longest_gap_ns = dp_max(counts->longest_gap_ns, gap_ns);
	if (dp_unlikely(lapse_ns) && gap_ns > lapse_ns) {
		counts->lapses++;
		counts->lapsed_ns += gap_ns - lapse_ns;
	}
	schedule->latest_ns = now_ns;
}

/* Counts the frames of one schedule that follow one another, and returns the one after them. */
static __always_inline const struct dp_pending *dp_lane_count(struct dp_lane *lane,
							      const struct dp_pending *pending,
							      const struct dp_pending *end,
							      __u64 now_ns, __u64 handed_ns)
{
	const __u32 schedule = pending->schedule;
	struct dct_schedule_counts *counts = &lane->schedule_counts[schedule];
	struct dct_stream_counts *streams = lane->stream_counts;
	const struct dp_pending *first = pending, *run = pending;
	__u64 bytes = 0;

	do {
		/* Adding to memory for each frame would wait for the store before. */
		if (pending->stream != run->stream) {
			streams[run->stream].sent += pending - run;
			run = pending;
		}
		bytes += pending->frame.size->length;
	} while (++pending < end && pending->schedule == schedule);
	streams[run->stream].sent += pending - run;

	dp_gap_count(counts, &lane->schedules[schedule], now_ns);
	if (!counts->sent)
		counts->first_ns = now_ns;
	counts->last_ns = now_ns;
	counts->sent += pending - first;
	counts->bytes += bytes;
	lane->schedules[schedule].handed_ns = handed_ns;
	return pending;
}

/*
 * Whether @handed_ns needs a clock reading of its own. One frame's does not, unless it is the last:
 * the time that it took is then part of the rate.
 */
static __always_inline bool dp_lane_wants_clock(const struct dp_lane *lane, __u32 taken)
{
	return taken > 1 || !dp_lane_earliest(lane);
}

/* The queue took the first @taken pending frames, which bear @now_ns, by @handed_ns. */
static __always_inline void dp_lane_commit(struct dp_lane *lane, __u32 taken, __u64 now_ns,
					   __u64 handed_ns)
{
	const struct dp_pending *pending = lane->pending, *end = pending + taken;

	while (pending < end)
		pending = dp_lane_count(lane, pending, end, now_ns, handed_ns);
	lane->counts.sent += taken;
	if (taken > 1)
		lane->counts.clock_error_ns = dp_max(lane->counts.clock_error_ns,
						     handed_ns - now_ns);

	lane->pending_count -= taken;
	if (taken)
		lane->blocked_since_ns = 0;
	if (dp_unlikely(lane->pending_count) && !lane->blocked_since_ns) {
		__builtin_memmove(lane->pending, lane->pending + taken,
				  lane->pending_count * sizeof(*lane->pending));
		lane->blocked_since_ns = now_ns;
		lane->counts.blocked++;
	}
	dp_lane_update_due(lane);
}

static __always_inline bool dp_lane_dead(const struct dp_lane *lane, __u64 now_ns)
{
	return lane->blocked_since_ns && now_ns - lane->blocked_since_ns > DP_BLOCKED_MAX_NS;
}

/* Also for a lane that is stopped early. */
static inline void dp_lane_end(struct dp_lane *lane, __u64 now_ns)
{
	dp_lane_obey(lane, now_ns);
	dp_lane_catch_up(lane, now_ns);
	for (__u32 i = 0; i < lane->spec->schedules.count; i++) {
		struct dct_schedule_counts *counts = &lane->schedule_counts[i];
		struct dp_schedule *schedule = &lane->schedules[i];

		if (schedule->spec->lapse_ns && schedule->pacer.frames_left)
			dp_gap_count(counts, schedule, dp_min(now_ns, schedule->pacer.limit_ns));
		counts->end_ns = dp_max(schedule->pacer.due_ns - schedule->pacer.owed_ns,
					schedule->handed_ns);
		counts->pause_frames = lane->gate.frames;
		counts->link_pause_frames = lane->gate.link_frames;
		counts->paused_ns = dp_gate_closed_ns(&lane->gate, now_ns);
	}
	lane->pending_count = 0;
	lane->due_ns = DP_NEVER;
}

static inline struct dct_event dp_lane_event(const struct dp_lane *lane, __u32 index, __u64 now_ns)
{
	const struct dp_frame *frame = &lane->pending[index].frame;

	return (struct dct_event){
		.time_ns = now_ns,
		.flow_id = frame->template->spec.first_flow_id + frame->flow,
		.sequence = frame->sequence,
		.port = lane->spec->port,
		.kind = DCT_EVENT_SENT,
		.is_signed = !!(frame->template->spec.flags & DCT_SIGNED),
	};
}

/* One of the lane's tables of counters, and its number of entries. */
static inline const void *dp_lane_counters(const struct dp_lane *lane, enum dct_counters counters,
					   __u32 *length)
{
	switch (counters) {
	case DCT_COUNTERS_SCHEDULES:
		*length = lane->spec->schedules.count;
		return lane->schedule_counts;
	case DCT_COUNTERS_STREAMS:
		*length = lane->spec->streams.count;
		return lane->stream_counts;
	default:
		*length = 1;
		return &lane->counts;
	}
}

#endif
