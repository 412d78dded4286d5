/* SPDX-License-Identifier: GPL-2.0 */
/* When a schedule's next frame is due. */
#ifndef DATAPATH_PACER_H
#define DATAPATH_PACER_H

#include <datapath/base.h>

#define DP_GAP_FRACTION ((1U << DCT_GAP_SHIFT) - 1)

/* Waking takes about this long, so a sender wakes early and spins for the rest. */
#define DP_WAKE_EARLY_NS 60000

/* From this gap on frames are sent singly, and can be spaced while they make up lateness. */
#define DP_EASE_GAP_NS 4000
#define DP_EASE_GAPS   8

struct dp_pacer {
	__u64 due_ns;
	__u64 owed_ns;	/* by which due_ns is later than the schedule has it */
	__u64 limit_ns; /* frames due from here on are not sent */
	__u64 frames_left;
	__u64 burst_left;
	__u64 seed;
	__u32 due_fraction;
};

static inline void dp_pacer_start(struct dp_pacer *pacer, const struct dct_schedule *schedule,
				  __u64 start_ns, __u64 seed)
{
	pacer->due_ns = start_ns + schedule->delay_ns;
	pacer->due_fraction = 0;
	pacer->owed_ns = 0;
	pacer->limit_ns = schedule->duration_ns ? pacer->due_ns + schedule->duration_ns : DP_NEVER;
	pacer->frames_left = schedule->count ?: DP_NEVER;
	pacer->burst_left = schedule->burst ?: DP_NEVER;
	pacer->seed = seed;
}

static __always_inline bool dp_pacer_done(const struct dp_pacer *pacer)
{
	return !pacer->frames_left || pacer->due_ns - pacer->owed_ns >= pacer->limit_ns;
}

static __always_inline bool dp_pacer_ready(const struct dp_pacer *pacer, __u64 now_ns)
{
	return pacer->due_ns <= now_ns && !dp_pacer_done(pacer);
}

static __always_inline __u64 dp_pacer_late_ns(const struct dp_pacer *pacer, __u64 now_ns)
{
	return dp_pacer_ready(pacer, now_ns) ? now_ns - (pacer->due_ns - pacer->owed_ns) : 0;
}

static __always_inline bool dp_pacer_before(const struct dp_pacer *a, const struct dp_pacer *b)
{
	return a->due_ns != b->due_ns ? a->due_ns < b->due_ns : a->due_fraction < b->due_fraction;
}

/* Gives up the frames that were due before @now_ns. */
static __always_inline void dp_pacer_skip(struct dp_pacer *pacer, __u64 now_ns)
{
	pacer->due_ns = dp_min(now_ns, pacer->limit_ns);
	pacer->due_fraction = 0;
	pacer->owed_ns = 0;
}

/*
 * Small lateness is made up by sending sooner. Beyond the credit that would be a burst which the
 * user did not ask for, so the lost time is given up. Returns that time.
 */
static __always_inline __u64 dp_pacer_catch_up(struct dp_pacer *pacer,
					       const struct dct_schedule *schedule, __u64 now_ns)
{
	__u64 late_ns = dp_pacer_late_ns(pacer, now_ns);
	bool unpaced = schedule->flags & DCT_UNPACED;

	if (late_ns <= (unpaced ? 0 : schedule->credit_ns))
		return 0;

	dp_pacer_skip(pacer, now_ns);
	return unpaced ? 0 : late_ns - (now_ns - pacer->due_ns);
}

/* -ln(@uniform / 2^32), with 16 binary places, to within 0.0001. */
static __always_inline __u64 dp_exponential(__u32 uniform)
{
	__u32 log = dp_log2(uniform | 1);
	__s64 fraction = ((__u64)(uniform | 1) << (32 - log) & 0xffffffff) >> 8;
	__s64 ln = -985707;

	/* A polynomial for ln(1 + fraction), with 24 binary places. */
	ln = (ln * fraction >> 24) + 3786089;
	ln = (ln * fraction >> 24) - 7906832;
	ln = (ln * fraction >> 24) + 16734337;
	ln = ln * fraction >> 24;

	ln = (32 - log) * 11629080LL - ln;
	return ln > 0 ? ln >> 8 : 0;
}

/* A frame that was a few gaps late is followed at twice the rate, and not by several at once. */
static __always_inline void dp_pacer_ease(struct dp_pacer *pacer, __u64 gap_ns, __u64 now_ns)
{
	__u64 eased_ns = now_ns + gap_ns / 2;

	if (pacer->due_ns < eased_ns && eased_ns - pacer->due_ns <= DP_EASE_GAPS * gap_ns) {
		pacer->owed_ns = eased_ns - pacer->due_ns;
		pacer->due_ns = eased_ns;
	}
}

/* Moves on from a frame of @length bytes that is sent at @now_ns, and whose step has @gap. */
static __always_inline void dp_pacer_advance(struct dp_pacer *pacer,
					     const struct dct_schedule *schedule, __u64 gap,
					     __u32 length, __u64 now_ns)
{
	gap += schedule->byte_gap * length;
	if (dp_unlikely(schedule->flags & DCT_POISSON)) {
		__u64 factor = dp_exponential(dp_random(pacer->seed, pacer->frames_left));

		gap = (gap >> 16) * factor + ((gap & 0xffff) * factor >> 16);
	}
	if (dp_unlikely(!--pacer->burst_left)) {
		pacer->burst_left = schedule->burst;
		gap += schedule->burst_gap;
	}

	/* The least possible gap makes unpaced schedules take turns. */
	gap = (gap ?: 1) + pacer->due_fraction;
	pacer->due_ns += (gap >> DCT_GAP_SHIFT) - pacer->owed_ns;
	pacer->owed_ns = 0;
	pacer->due_fraction = gap & DP_GAP_FRACTION;
	pacer->frames_left--;
	if (dp_unlikely(gap >> DCT_GAP_SHIFT >= DP_EASE_GAP_NS))
		dp_pacer_ease(pacer, gap >> DCT_GAP_SHIFT, now_ns);
}

/* Until when a sender may sleep, or 0 if @due_ns is so near that it has to spin. */
static inline __u64 dp_sleep_until(__u64 due_ns, __u64 now_ns)
{
	return due_ns > now_ns + 2 * DP_WAKE_EARLY_NS ? due_ns - DP_WAKE_EARLY_NS : 0;
}

#endif
