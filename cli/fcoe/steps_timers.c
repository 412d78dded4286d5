// SPDX-License-Identifier: GPL-2.0
/* Whether a forwarder honours its timers: it keeps a link that is alive, and clears a dead one. */
#include <math.h>

#include "fcoe/steps.h"
#include "util/alloc.h"

#define HOLD_PERIODS 3
/* In periods. Linux counts an advertisement as missing after the first. */
#define ADVERTISEMENT_LATE 1.5
#define EXPIRY_EARLY	   2.4
#define EXPIRY_LATE	   3.5
#define STALL_MAX	   0.3

static struct quantity_text time_text(double ns)
{
	return human(ns, UNIT_NS);
}

static bool testable(struct steps *steps, const char *step)
{
	const struct enodes *enodes = &steps->session->enodes;

	for (unsigned int i = 0; i < enodes->config.port_count; i++) {
		if (enodes->enodes[i].fcf.period_ns)
			continue;
		step_report(
			steps, step, VERDICT_INCONCLUSIVE, NULL,
			xstrdup("not testable: the forwarder has turned keep-alives off; leave this out of --steps"));
		return false;
	}
	return true;
}

static double longest_period_ns(const struct enodes *enodes)
{
	double period_ns = 0;

	for (unsigned int i = 0; i < enodes->config.port_count; i++)
		period_ns = fmax(period_ns, (double)enodes->enodes[i].fcf.period_ns);
	return period_ns;
}

/* A tester that was held up cannot tell whose timer was at fault. */
static void judge(struct steps *steps, const char *step, const struct complaints *faults,
		  const struct series *times, const char *success)
{
	struct enodes *enodes = &steps->session->enodes;

	/* It may have been held up past the end of its last wait. */
	enodes_tick(enodes, rig_now(steps->session->rig));
	if (!faults->count)
		step_report(steps, step, VERDICT_PASSED, times, xstrdup(success));
	else if ((double)enodes->stalled_ns > STALL_MAX * (double)enodes->period_ns)
		step_report(steps, step, VERDICT_INCONCLUSIVE, times,
			    xasprintf("%s, but the tester itself stalled for %s; run it again",
				      faults->first, time_text((double)enodes->stalled_ns).text));
	else
		step_report(steps, step, VERDICT_FAILED, times, xstrdup(faults->first));
}

static void merge(struct series *all, const struct series *part)
{
	if (!part->count)
		return;
	all->min = all->count ? fmin(all->min, part->min) : part->min;
	all->max = fmax(all->max, part->max);
	all->count += part->count;
	all->mean += (part->mean - all->mean) * part->count / all->count;
}

static void judge_advertisements(struct steps *steps, uint64_t start_ns)
{
	const struct session *session = steps->session;
	struct complaints late = {};
	struct series gaps = {};

	for (unsigned int i = 0; i < session->enodes.config.port_count; i++) {
		const struct enode *enode = &session->enodes.enodes[i];
		double period_ns = (double)enode->fcf.period_ns;
		double before_ns = (double)enode->first_advertised_ns - (double)start_ns;
		double after_ns = (double)rig_now(session->rig) -
				  (double)(enode->advertised_ns ?: start_ns);
		double longest_ns = fmax(enode->advertisement_gaps.max, fmax(before_ns, after_ns));

		merge(&gaps, &enode->advertisement_gaps);
		if (longest_ns > ADVERTISEMENT_LATE * period_ns)
			complain(&late, "none came to %s for %s, where the period is %s",
				 session->rig->ports[i].info.name, time_text(longest_ns).text,
				 time_text(period_ns).text);
	}
	judge(steps, "advertisement", &late, &gaps, "one came in every period");
}

int step_keep_alive(struct steps *steps)
{
	struct enodes *enodes = &steps->session->enodes;
	struct rig *rig = steps->session->rig;
	uint64_t start_ns = rig_now(rig);
	uint64_t hold_ns = (uint64_t)fmax((double)steps->hold_ns,
					  HOLD_PERIODS * longest_period_ns(enodes));
	struct series held = {};
	int err;

	if (!testable(steps, "keep-alive"))
		return 0;
	for (unsigned int i = 0; i < enodes->config.port_count; i++) {
		enodes->enodes[i].advertised_ns = 0;
		enodes->enodes[i].advertisement_gaps = (struct series){};
	}
	rig_set_status(rig, "keeping the links alive");
	rig_set_time_left(rig, hold_ns);
	err = rig_sleep(rig, hold_ns);
	rig_set_time_left(rig, 0);
	if (err)
		return err;

	series_add(&held, (double)hold_ns);
	judge(steps, "keep-alive", &enodes->cleared, &held, "no link was cleared");
	judge_advertisements(steps, start_ns);
	return 0;
}

static bool any_logged_in(const struct enodes *enodes)
{
	for (unsigned int i = 0; i < enodes->config.port_count; i++) {
		if (enodes->ports[i].logged_in)
			return true;
	}
	return false;
}

static int fall_silent(struct session *session, bool of_port, uint64_t wait_ns)
{
	struct enodes *enodes = &session->enodes;
	struct rig *rig = session->rig;
	uint64_t until_ns = rig_now(rig) + wait_ns;
	int wake = 0;

	for (unsigned int i = 0; i < enodes->config.port_count; i++)
		enode_keep_alive(enodes, &enodes->ports[i], of_port);
	enodes->port_round.muted = true;
	enodes->enode_round.muted = !of_port;

	rig_set_status(rig, "awaiting clear virtual links");
	while (wake >= 0 && any_logged_in(enodes) && rig_now(rig) < until_ns)
		wake = rig_wait(rig, until_ns);
	enodes->port_round.muted = false;
	enodes->enode_round.muted = false;
	return wake < 0 ? wake : 0;
}

int step_expiry(struct steps *steps, bool of_port)
{
	const char *step = of_port ? "port-expiry" : "expiry";
	struct enodes *enodes = &steps->session->enodes;
	uint64_t start_ns = rig_now(steps->session->rig);
	double wait_ns = EXPIRY_LATE * (of_port ? FIP_PORT_PERIOD_NS : longest_period_ns(enodes));
	struct complaints faults = {};
	struct series times = {};
	int err;

	if (!testable(steps, step))
		return 0;
	enodes->stalled_ns = 0;
	err = fall_silent(steps->session, of_port, (uint64_t)wait_ns);
	if (err)
		return err;

	for (unsigned int i = 0; i < enodes->config.port_count; i++) {
		const struct vn_port *port = &enodes->ports[i];
		double period_ns = (double)(of_port ? FIP_PORT_PERIOD_NS
						    : port->enode->fcf.period_ns);
		double after_ns = port->cleared_ns ? (double)port->cleared_ns - (double)start_ns
						   : wait_ns;

		if (port->cleared_ns)
			series_add(&times, after_ns);
		if (!port->cleared_ns)
			complain(&faults,
				 "%s sent no keep-alive for %s, and no clear virtual links came",
				 fc_id_text(port->id.fcid).text, time_text(after_ns).text);
		else if (after_ns < EXPIRY_EARLY * period_ns || after_ns > EXPIRY_LATE * period_ns)
			complain(&faults, "%s was cleared after %s, where 2.5 periods are %s",
				 fc_id_text(port->id.fcid).text, time_text(after_ns).text,
				 time_text(2.5 * period_ns).text);
	}
	judge(steps, step, &faults, &times, "a silent link is cleared after 2.5 periods");
	return 0;
}
