// SPDX-License-Identifier: GPL-2.0
/*
 * Following the agents' clocks. Each probe carries a better skew, which the agent uses from the
 * time that it answers with. Between two probes a skew's error is a straight line, so the largest
 * in a trial is found at the probes.
 */
#include <stdlib.h>
#include <string.h>
#include <sys/eventfd.h>

#include "compile/compile.h"
#include "host/clock.h"
#include "remote/hosts.h"
#include "remote/remote.h"

/* Probes come in bursts, since the first finds everybody asleep; at first, closer together. */
#define BURST_FIRST	  8
#define BURST		  2
#define INTERVAL_FIRST_NS (2 * NSEC_PER_MSEC)
#define INTERVAL_NS	  (100 * NSEC_PER_MSEC)

#define CLOCK_WAIT_NS (20 * NSEC_PER_SEC)

#define PTP_ERROR_MAX_NS NSEC_PER_SEC
#define PTP_STALE_NS	 (2 * (int64_t)NSEC_PER_SEC)

#define NOTICE_NS	  (10 * NSEC_PER_MSEC)
#define NOTICE_A_HOST_NS  NSEC_PER_MSEC
#define ROUND_TRIP_MAX_NS (500 * NSEC_PER_MSEC)

static const struct offset *source_of(const struct remote_clock *clock)
{
	return clock->sync == DCTEST_SYNC_PTP && clock->ptp.count ? &clock->ptp : &clock->here;
}

static int64_t latest_ns(const struct offset *offset)
{
	return offset->readings[offset->count - 1].at_ns;
}

/* About what the agent's clock shows at the controller's @time_ns. */
static int64_t agent_ns(const struct remote_clock *clock, uint64_t time_ns)
{
	int64_t at_ns = (int64_t)time_ns - dct_offset_middle(&clock->here, latest_ns(&clock->here));

	return at_ns < 0 ? 0 : (int64_t)dp_min(at_ns, OFFSET_TIME_MAX);
}

static void probe(struct remote *remote)
{
	struct remote_clock *clock = &remote->clock;

	clock->former_skew = clock->skew;
	if (clock->sync && clock->here.count)
		clock->skew = dct_offset_skew(source_of(clock), agent_ns(clock, dct_clock_now()));
	clock->probed_ns = dct_clock_now();
	dct_link_send(&remote->link, WIRE_PROBE, &clock->skew, sizeof(clock->skew), NULL, 0);
}

uint64_t dct_remote_tick(struct link *link)
{
	struct remote *remote = container_of(link, struct remote, link);
	struct remote_clock *clock = &remote->clock;
	uint64_t due_ns;

	if (!clock->probed_ns)
		dct_ptp_refresh(&clock->own_ptp);
	pthread_mutex_lock(&clock->lock);
	if (!clock->probed_ns && dct_clock_now() >= clock->due_ns) {
		clock->burst = (clock->here.count ? BURST : BURST_FIRST) - 1;
		probe(remote);
	}
	due_ns = clock->probed_ns ? DP_NEVER : clock->due_ns;
	pthread_mutex_unlock(&clock->lock);
	return due_ns;
}

static void add_ptp_reading(struct remote_clock *clock, const struct wire_time *time)
{
	struct ptp_reading own = dct_ptp_read(&clock->own_ptp);
	bool anchored = own.grandmaster == time->ptp.grandmaster;
	int64_t offset_ns = time->ptp.offset_ns - (anchored ? own.offset_ns : 0);
	int64_t error_ns = (int64_t)(time->ptp.error_ns + (anchored ? own.error_ns : 0));

	if (clock->grandmaster != time->ptp.grandmaster || clock->anchored != anchored) {
		/* A trial keeps to the time that it began with, whose bounds then grow. */
		if (clock->sync == DCTEST_SYNC_PTP && clock->held)
			return;
		clock->grandmaster = time->ptp.grandmaster;
		clock->anchored = anchored;
		clock->ptp.count = 0;
	}
	if (llabs(offset_ns) < OFFSET_TIME_MAX)
		dct_offset_add(&clock->ptp,
			       (struct offset_range){ (int64_t)time->now_ns, offset_ns - error_ns,
						      offset_ns + error_ns });
}

/* The agent had changed from the former skew to the present one by @at_ns, or is about to. */
static void watch_errors(struct remote_clock *clock, int64_t at_ns, bool former_too)
{
	struct offset_range range = dct_offset_at(&clock->here, at_ns);
	const struct offset *source = source_of(clock);

	clock->offset_error_ns = dp_max(clock->offset_error_ns,
					dp_max(llabs(range.low_ns - clock->trial_offset_ns),
					       llabs(range.high_ns - clock->trial_offset_ns)));
	clock->skew_error_ns = dp_max(clock->skew_error_ns,
				      dct_offset_skew_error(source, at_ns, clock->skew));
	if (former_too)
		clock->skew_error_ns =
			dp_max(clock->skew_error_ns,
			       dct_offset_skew_error(source, at_ns, clock->former_skew));
}

static bool is_possible(const struct remote_clock *clock, const struct wire_time *time)
{
	return clock->probed_ns && time->now_ns <= OFFSET_TIME_MAX &&
	       (!clock->here.count || (int64_t)time->now_ns >= latest_ns(&clock->here));
}

static void take_answer(struct remote *remote, const struct wire_time *time, uint64_t now_ns)
{
	struct remote_clock *clock = &remote->clock;
	int64_t at_ns = (int64_t)time->now_ns;

	dct_offset_add(&clock->here,
		       (struct offset_range){ at_ns, (int64_t)clock->probed_ns - at_ns,
					      (int64_t)now_ns - at_ns });
	if (time->ptp.grandmaster && time->ptp.error_ns < PTP_ERROR_MAX_NS &&
	    time->ptp.offset_ns > -OFFSET_TIME_MAX && time->ptp.offset_ns < OFFSET_TIME_MAX)
		add_ptp_reading(clock, time);
	if (clock->watching)
		watch_errors(clock, at_ns, true);
	clock->round_trip_ns = dp_max(clock->round_trip_ns - clock->round_trip_ns / 8,
				      now_ns - clock->probed_ns);
	clock->probed_ns = 0;
	if (++clock->answers == clock->answers_wanted)
		eventfd_write(remote->link.ready_fd, 1);

	if (clock->burst || clock->answers < clock->answers_wanted) {
		clock->burst -= !!clock->burst;
		probe(remote);
		return;
	}
	clock->interval_ns = dp_min(2 * clock->interval_ns ?: INTERVAL_FIRST_NS, INTERVAL_NS);
	clock->due_ns = now_ns + clock->interval_ns;
}

bool dct_remote_timed(struct link *link, const uint8_t *data, size_t length)
{
	struct remote *remote = container_of(link, struct remote, link);
	uint64_t now_ns = dct_clock_now();
	struct wire_time time;
	bool possible;

	if (length != sizeof(time))
		return false;
	memcpy(&time, data, sizeof(time));
	pthread_mutex_lock(&remote->clock.lock);
	possible = is_possible(&remote->clock, &time);
	if (possible)
		take_answer(remote, &time, now_ns);
	pthread_mutex_unlock(&remote->clock.lock);
	return possible;
}

void dct_remote_clock_init(struct remote_clock *clock)
{
	*clock = (struct remote_clock){
		.sync = DCTEST_SYNC_ESTIMATED,
		.answers_wanted = BURST_FIRST,
	};
	pthread_mutex_init(&clock->lock, NULL);
}

int dct_remote_await_clock(struct remote *remote)
{
	uint64_t until_ns = dct_clock_now() + CLOCK_WAIT_NS;
	struct remote_clock *clock = &remote->clock;

	for (;;) {
		int err = dct_link_error(&remote->link);
		bool known;

		pthread_mutex_lock(&clock->lock);
		known = clock->answers >= clock->answers_wanted;
		pthread_mutex_unlock(&clock->lock);
		if (known)
			return 0;
		if (err)
			return dct_remote_lost(remote);
		if (dct_clock_now() >= until_ns)
			dct_link_fail(&remote->link, -ETIMEDOUT, "does not tell the time");
		dct_link_wait(&remote->link, until_ns);
	}
}

uint64_t dct_remote_time(struct remote *remote, uint64_t time_ns)
{
	pthread_mutex_lock(&remote->clock.lock);
	time_ns += dct_offset_middle(&remote->clock.here, (int64_t)time_ns);
	pthread_mutex_unlock(&remote->clock.lock);
	return time_ns;
}

void dct_remote_clock_start(struct remote *remote, uint64_t start_ns)
{
	struct remote_clock *clock = &remote->clock;
	int64_t at_ns;

	pthread_mutex_lock(&clock->lock);
	at_ns = agent_ns(clock, start_ns);
	clock->trial_offset_ns = dct_offset_middle(&clock->here, at_ns);
	clock->offset_error_ns = 0;
	clock->skew_error_ns = 0;
	clock->watching = true;
	watch_errors(clock, agent_ns(clock, dct_clock_now()), clock->probed_ns);
	pthread_mutex_unlock(&clock->lock);
}

void dct_remote_clock_finish(struct remote *remote, uint64_t finish_ns)
{
	struct remote_clock *clock = &remote->clock;

	pthread_mutex_lock(&clock->lock);
	watch_errors(clock, (int64_t)finish_ns, clock->probed_ns);
	clock->watching = false;
	clock->held = false;
	pthread_mutex_unlock(&clock->lock);
}

/* What the hosts so far agree on. */
struct consensus {
	uint64_t grandmaster;
	bool anchored;
	double low_ns, high_ns; /* their PTP time less the controller's clock, less origin_ns */
	int64_t origin_ns;
};

/* PTP time is believed only as far as the probes allow: two clocks may be in UTC and TAI. */
static bool joins(struct consensus *all, const struct remote_clock *clock, uint64_t now_ns)
{
	int64_t at_ns = agent_ns(clock, now_ns);
	struct offset_range here, ptp;
	double low_ns, high_ns;

	if (!clock->ptp.count || at_ns - latest_ns(&clock->ptp) > PTP_STALE_NS)
		return false;
	here = dct_offset_at(&clock->here, at_ns);
	ptp = dct_offset_at(&clock->ptp, at_ns);
	if (!all->grandmaster)
		*all = (struct consensus){
			.grandmaster = clock->grandmaster,
			.anchored = clock->anchored,
			.low_ns = clock->anchored ? 0 : -OFFSET_TIME_MAX,
			.high_ns = clock->anchored ? 0 : OFFSET_TIME_MAX,
			.origin_ns = clock->anchored ? 0 : ptp.low_ns - here.low_ns,
		};
	low_ns = (double)((__int128)ptp.low_ns - here.high_ns - all->origin_ns);
	high_ns = (double)((__int128)ptp.high_ns - here.low_ns - all->origin_ns);
	all->low_ns = low_ns > all->low_ns ? low_ns : all->low_ns;
	all->high_ns = high_ns < all->high_ns ? high_ns : all->high_ns;
	return all->grandmaster == clock->grandmaster && all->anchored == clock->anchored &&
	       all->low_ns <= all->high_ns;
}

/* The controller's own ports are never skewed, so with any of those it needs PTP time too. */
static enum dctest_sync best_sync(struct dctest *tester)
{
	unsigned int own_ports = tester->port_count;
	uint64_t now_ns = dct_clock_now();
	struct consensus all = {};
	struct remote *remote;
	bool agreed = true;

	for_each_host(remote, tester) {
		pthread_mutex_lock(&remote->clock.lock);
		agreed = agreed && joins(&all, &remote->clock, now_ns);
		pthread_mutex_unlock(&remote->clock.lock);
		own_ports -= remote->engine.port_count;
	}
	return agreed && (all.anchored || !own_ports) ? DCTEST_SYNC_PTP : DCTEST_SYNC_ESTIMATED;
}

static void set_sync(struct remote *remote, enum dctest_sync sync)
{
	struct remote_clock *clock = &remote->clock;

	pthread_mutex_lock(&clock->lock);
	/* One probe may be on its way with the old skew, and the next replaces that. */
	if (sync && sync != clock->sync) {
		clock->answers_wanted = clock->answers + 3;
		clock->due_ns = 0;
		eventfd_write(remote->link.kick_fd, 1);
	}
	clock->sync = sync;
	clock->held = true;
	pthread_mutex_unlock(&clock->lock);
}

int dct_hosts_synchronise(struct dctest *tester)
{
	const struct compiled *trial = tester->trial;
	enum dctest_sync sync = DCTEST_SYNC_NONE;
	struct remote *remote;
	int err = 0;

	for (size_t i = 0; tester->host_count && i < trial->path_count; i++) {
		const struct path_plan *path = &trial->paths[i];
		const struct port *from = tester->ports[path->tx_port];
		const struct port *to =
			tester->ports[trial->program.receivers[path->receiver].port];

		if (!dct_same_host(from, to))
			sync = DCTEST_SYNC_ESTIMATED;
	}
	if (sync)
		sync = best_sync(tester);
	for_each_host(remote, tester)
		set_sync(remote, sync);
	for_each_host(remote, tester)
		err = err ?: dct_remote_await_clock(remote);
	return err;
}

uint64_t dct_hosts_notice_ns(struct dctest *tester)
{
	uint64_t round_trip_ns = 0, hosts = 0;
	struct remote *remote;

	for_each_host(remote, tester) {
		pthread_mutex_lock(&remote->clock.lock);
		round_trip_ns = dp_max(round_trip_ns, remote->clock.round_trip_ns);
		pthread_mutex_unlock(&remote->clock.lock);
		hosts++;
	}
	if (!hosts)
		return 0;
	return NOTICE_NS + hosts * NOTICE_A_HOST_NS + 2 * dp_min(round_trip_ns, ROUND_TRIP_MAX_NS);
}

/* Even within one host, a frame may be on its way while the skew is replaced. */
static void add_end(struct dctest_path *path, const struct port *port)
{
	const struct remote_clock *clock;

	if (port->host != &dct_remote_host)
		return;
	clock = &dct_remote_of(port->engine)->clock;
	path->sync = clock->sync;
	path->sync_error_ns += clock->sync ? clock->skew_error_ns : 0;
}

void dct_hosts_report(struct dctest *tester, struct dctest_result *result)
{
	struct remote *remote;

	for_each_host(remote, tester) {
		result->clock_resolution_ns = dp_max(result->clock_resolution_ns,
						     remote->clock_resolution_ns);
		for (unsigned int i = 0; i < tester->port_count; i++) {
			if (dct_engine_port(&remote->engine, i))
				result->ports[i].host_error_ns = remote->clock.offset_error_ns;
		}
	}
	for (size_t i = 0; i < result->path_count; i++) {
		add_end(&result->paths[i], tester->ports[result->paths[i].tx_port]);
		add_end(&result->paths[i], tester->ports[result->paths[i].rx_port]);
	}
}
