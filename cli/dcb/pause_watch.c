// SPDX-License-Identifier: GPL-2.0
/* Watching pause frames. Most NICs consume them, and then only their counters tell. */
#include <errno.h>
#include <math.h>
#include <netinet/ether.h>
#include <stdlib.h>
#include <string.h>

#include "dcb/pause.h"
#include "dcb/timeline.h"
#include "util/alloc.h"

/* After the eight priorities comes the whole link, which PAUSE frames stop. */
#define WHOLE_LINK PRIORITY_COUNT

struct sightings {
	uint64_t xoffs;
	uint64_t xons;
	uint16_t quanta; /* of the latest XOFF */
	struct ether_addr sender;
	uint64_t until_ns;
	double paused_ns; /* up to until_ns */
	/* The first stretches of pausing. Of the one after them only the start counts. */
	struct stretch {
		uint64_t from_ns, to_ns;
	} stretches[TIMELINE_PAUSES_MAX + 1];
	size_t stretch_count;
};

struct watch {
	struct rig *rig;
	uint64_t start_ns;
	uint64_t end_ns;
	uint64_t frames;
	struct watched_port {
		uint64_t frames;
		struct sightings classes[WHOLE_LINK + 1];
	} * ports;
};

/* A new time replaces what is left of the running one. */
static void pause_from(struct sightings *seen, uint64_t now_ns, double length_ns)
{
	bool goes_on = seen->until_ns > now_ns;

	if (goes_on)
		seen->paused_ns -= (double)(seen->until_ns - now_ns);
	else if (length_ns && seen->stretch_count <= TIMELINE_PAUSES_MAX)
		seen->stretches[seen->stretch_count++].from_ns = now_ns;
	seen->until_ns = now_ns + (uint64_t)length_ns;
	seen->paused_ns += floor(length_ns);
	if (goes_on || length_ns)
		seen->stretches[seen->stretch_count - 1].to_ns = seen->until_ns;
}

static void report_timeline(const struct watch *watch, const struct sightings *seen,
			    struct row *row)
{
	const struct stretch *beyond = &seen->stretches[TIMELINE_PAUSES_MAX];
	struct lane lane = { .row = row, .name = "received" };

	for (size_t i = 0; i < seen->stretch_count && i < TIMELINE_PAUSES_MAX; i++)
		lane_add(&lane, (double)(seen->stretches[i].from_ns - watch->start_ns),
			 (double)(seen->stretches[i].to_ns - watch->start_ns));
	if (seen->stretch_count)
		lane_add(&lane, (double)((beyond->from_ns ?: watch->end_ns) - watch->start_ns), 0);
}

static void sight(struct sightings *seen, const struct dctest_frame *frame, uint16_t quanta,
		  uint64_t speed_bps)
{
	seen->xoffs += !!quanta;
	seen->xons += !quanta;
	seen->quanta = quanta ?: seen->quanta;
	memcpy(&seen->sender, frame->data + ETH_ALEN, ETH_ALEN);
	if (speed_bps)
		pause_from(seen, frame->time_ns, pause_quanta_ns(quanta, speed_bps));
}

static void take_frame(const struct dctest_frame *frame, void *context)
{
	struct watch *watch = context;
	struct watched_port *port = &watch->ports[frame->port];
	uint64_t speed_bps = watch->rig->ports[frame->port].speed_bps;
	struct pause pause;

	port->frames++;
	if (frame->time_ns < watch->start_ns || frame->time_ns > watch->end_ns ||
	    !pause_frame_parse(frame, &pause))
		return;

	if (!pause.priorities)
		sight(&port->classes[WHOLE_LINK], frame, pause.quanta[0], speed_bps);
	for (unsigned int i = 0; i < PRIORITY_COUNT; i++) {
		if (pause.priorities & BIT(i))
			sight(&port->classes[i], frame, pause.quanta[i], speed_bps);
	}
	watch->frames++;
}

static void report_sightings(const struct watch *watch, const struct rig_port *port,
			     struct sightings seen, struct row *row)
{
	const uint8_t *mac = seen.sender.ether_addr_octet;
	char *sender = xasprintf("%02x:%02x:%02x:%02x:%02x:%02x", mac[0], mac[1], mac[2], mac[3],
				 mac[4], mac[5]);

	row_set_text(row, "source", "frames");
	row_set_double(row, "rx_pause_fps",
		       (double)(seen.xoffs + seen.xons) * NSEC_PER_SEC /
			       (double)(watch->end_ns - watch->start_ns));
	row_set_u64(row, "rx_xoff_frames", seen.xoffs);
	row_set_u64(row, "rx_xon_frames", seen.xons);
	if (seen.xoffs)
		row_set_u64(row, "quanta", seen.quanta);
	if (seen.xoffs || seen.xons)
		row_set_text(row, "sender", sender);
	pause_from(&seen, watch->end_ns, 0);
	if (port->speed_bps || !seen.xoffs)
		row_set_double(row, "paused_ns", seen.paused_ns);
	report_timeline(watch, &seen, row);
	free(sender);
}

/* Returns whether there was anything to say, which there always is if @quiet_too. */
static bool report_class(const struct watch *watch, unsigned int number, unsigned int class,
			 const struct dctest_link_counters *link, bool quiet_too)
{
	const struct sightings *seen = &watch->ports[number].classes[class];
	const struct rig_port *port = &watch->rig->ports[number];
	double seconds = (double)(watch->end_ns - watch->start_ns) / NSEC_PER_SEC;
	bool pfc = class != WHOLE_LINK, counted = pfc ? link->counts_pfc : link->counts_pause;
	uint64_t in = pfc ? link->rx_pfc_frames[class] : link->rx_pause_frames;
	uint64_t out = pfc ? link->tx_pfc_frames[class] : link->tx_pause_frames;
	struct row *row;

	if (!seen->xoffs && !seen->xons && !in && !out && !quiet_too)
		return false;
	row = result_add_row(watch->rig->result);
	row_set_text(row, "port", port->info.name);
	if (!quiet_too)
		row_set_text(row, "frame", pfc ? "PFC" : "PAUSE");
	if (pfc)
		row_set_u64(row, "priority", class);
	if (counted || (quiet_too && link->counts_pfc))
		row_set_double(row, "tx_pause_fps", (double)out / seconds);

	if (seen->xoffs || seen->xons || port->info.is_virtual) {
		report_sightings(watch, port, *seen, row);
	} else if (link->counts_pause || link->counts_pfc) {
		row_set_text(row, "source", "nic");
		row_set_double(row, "rx_pause_fps", (double)in / seconds);
	} else {
		result_add_check(
			watch->rig->result, VERDICT_INCONCLUSIVE,
			"not testable: %s passed on no pause frame, and its driver counts none",
			port->info.name);
	}
	return true;
}

static void report_port(const struct watch *watch, unsigned int number,
			const struct dctest_port_result *raw)
{
	bool any = false;

	for (unsigned int class = 0; class <= WHOLE_LINK; class ++)
		any |= report_class(watch, number, class, &raw->link, false);
	if (!any)
		report_class(watch, number, WHOLE_LINK, &raw->link, true);

	if (watch->ports[number].frames < raw->other_frames || (any && raw->rx_dropped))
		result_add_check(watch->rig->result, VERDICT_INCONCLUSIVE,
				 "%s may have had more pause frames than could be decoded",
				 watch->rig->ports[number].info.name);
}

/* A trial that sends nothing brings the NIC's counters, and the frames that were missed. */
static int observe(struct watch *watch, uint64_t duration_ns, struct dctest_result **raw)
{
	struct rig *rig = watch->rig;
	int err, wake = 0;

	err = dctest_trial_start(rig->tester, &(struct dctest_trial){});
	if (err)
		return library_failure(rig->tester, err);
	watch->start_ns = rig_now(rig);
	watch->end_ns = watch->start_ns + duration_ns;

	while (wake >= 0 && rig_now(rig) < watch->end_ns) {
		rig_set_status(rig, "seen %s pause frames",
			       human((double)watch->frames, UNIT_COUNT).text);
		wake = rig_wait(rig, watch->end_ns);
	}
	if (wake == -EINTR)
		watch->end_ns = rig_now(rig);
	else if (wake < 0)
		return wake;

	err = library_failure(rig->tester, dctest_trial_finish(rig->tester, raw));
	/* The last frames reach the handler only now. */
	dctest_wait(rig->tester, 0);
	return err ?: wake == -EINTR ? wake : 0;
}

int pause_watch(struct rig *rig, uint64_t duration_ns)
{
	struct watch watch = { rig, .ports = xcalloc(rig->port_count, sizeof(*watch.ports)) };
	struct dctest_result *raw = NULL;
	int err;

	err = library_failure(rig->tester,
			      dctest_set_frame_handler(rig->tester, take_frame, &watch));
	if (!err)
		err = observe(&watch, duration_ns, &raw);
	dctest_set_frame_handler(rig->tester, NULL, NULL);

	for (unsigned int i = 0; raw && i < rig->port_count; i++)
		report_port(&watch, i, &raw->ports[i]);
	if (raw)
		rig_count_links(rig, raw);
	dctest_result_free(raw);
	free(watch.ports);
	return err;
}
