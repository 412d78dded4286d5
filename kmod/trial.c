// SPDX-License-Identifier: GPL-2.0
#include <datapath/signature.h>
#include <linux/mm.h>
#include <linux/sched/signal.h>
#include <linux/slab.h>

#include "netlink.h"
#include "receive.h"
#include "send.h"
#include "stamps.h"
#include "trial.h"
#include "validate.h"

void *dctest_trial_allocate(struct trial *trial, size_t size, int node)
{
	if (size > trial->memory_left || fatal_signal_pending(current))
		return NULL;
	trial->memory_left -= size;
	cond_resched();

	/* A failure is an answer, and no reason to warn or to kill. */
	return kvzalloc_node(size, GFP_KERNEL_ACCOUNT | __GFP_NOWARN | __GFP_RETRY_MAYFAIL, node);
}

int dctest_trial_create(struct session *session, const u32 *lengths, struct netlink_ext_ack *extack)
{
	struct trial *trial;
	u64 total = 0;

	for (u32 i = 0; i < DCT_TABLE_COUNT; i++)
		total += lengths[i] * dp_entry_size(i);
	if (total > DCT_TABLE_BYTES_MAX) {
		NL_SET_ERR_MSG(extack, "the tables take more than 1 GiB");
		return -E2BIG;
	}

	dctest_trial_discard(session);
	trial = kvzalloc(sizeof(*trial), GFP_KERNEL_ACCOUNT);
	if (!trial)
		return -ENOMEM;
	trial->session = session;
	/* Taking all that there is would leave the host's other work to the OOM killer. */
	trial->memory_left = si_mem_available() / 4 * 3 * PAGE_SIZE;
	INIT_LIST_HEAD(&trial->senders);
	spin_lock_init(&trial->failure_lock);
	session->trial = trial;

	for (u32 i = 0; i < DCT_TABLE_COUNT; i++) {
		size_t size = lengths[i] * dp_entry_size(i) + DP_COPY_SLACK;

		trial->program.lengths[i] = lengths[i];
		trial->program.tables[i] = dctest_trial_allocate(trial, size, NUMA_NO_NODE);
		if (!trial->program.tables[i]) {
			dctest_trial_discard(session);
			return -ENOMEM;
		}
	}
	return 0;
}

void dctest_trial_discard(struct session *session)
{
	struct trial *trial = session->trial;

	lockdep_assert_held(&session->lock);
	if (!trial)
		return;

	dctest_trial_finish(trial);
	dctest_senders_free(trial);
	dctest_receivers_free(trial);
	dctest_stamps_free(trial->stamps);
	kvfree(trial->events);
	for (u32 i = 0; i < DCT_TABLE_COUNT; i++)
		kvfree(trial->program.tables[i]);
	kvfree(trial);
	session->trial = NULL;
	session->generation++;
}

int dctest_trial_write(struct trial *trial, enum dct_table table, u32 first, const void *data,
		       size_t size, struct netlink_ext_ack *extack)
{
	size_t entry = dp_entry_size(table);

	if (size % entry) {
		NL_SET_ERR_MSG(extack, "the data are not whole entries");
		return -EINVAL;
	}
	if (first + size / entry > trial->program.lengths[table]) {
		NL_SET_ERR_MSG(extack, "the data go past the table's end");
		return -ERANGE;
	}
	memcpy(trial->program.tables[table] + first * entry, data, size);
	return 0;
}

static int trial_use_port(struct trial *trial, u16 number, bool partial,
			  struct netlink_ext_ack *extack)
{
	struct port *port = trial->session->ports[number];

	if (!port && partial)
		return 0;
	if (!port) {
		NL_SET_ERR_MSG(extack, "a lane or receiver is on a port that is not open");
		return -ENODEV;
	}
	if (!port->dev || !netif_running(port->dev)) {
		NL_SET_ERR_MSG(extack, "a port is down or has been removed");
		return -ENETDOWN;
	}
	if (port->vlan_devices) {
		NL_SET_ERR_MSG(extack, "a VLAN device would take a port's tagged frames first");
		return -EBUSY;
	}
	port->queues = dctest_port_queues(port);
	__set_bit(number, trial->ports_used);
	return 0;
}

static int trial_use_ports(struct trial *trial, bool partial, struct netlink_ext_ack *extack)
{
	const struct dp_program *program = &trial->program;
	int err = 0;

	for (u32 i = 0; !err && i < program->lengths[DCT_TABLE_LANES]; i++)
		err = trial_use_port(trial, program->lanes[i].port, partial, extack);
	for (u32 i = 0; !err && i < program->lengths[DCT_TABLE_RECEIVERS]; i++)
		err = trial_use_port(trial, program->receivers[i].port, partial, extack);
	return err;
}

int dctest_trial_arm(struct trial *trial, bool partial, struct netlink_ext_ack *extack)
{
	struct dp_program *program = &trial->program;
	int err;

	trial->state = TRIAL_BROKEN;
	/* NL_SET_ERR_MSG() takes only a literal. */
	extack->_msg = dctest_validate(program);
	err = extack->_msg ? -EINVAL : trial_use_ports(trial, partial, extack);
	if (err)
		return err;

	dp_payload_fill(program->payload, DCT_LENGTH_MAX, program->params->seed);
	trial->events = dctest_trial_allocate(trial,
					      program->params->log_size * sizeof(*trial->events),
					      NUMA_NO_NODE);
	if (!trial->events)
		return -ENOMEM;
	err = dctest_stamps_create(trial);
	if (err)
		return err;
	err = dctest_receivers_create(trial, extack) ?: dctest_senders_create(trial, extack);
	if (err)
		return err;

	trial->start_ns = ktime_get_ns();
	trial->state = TRIAL_ARMED;
	dctest_receivers_start(trial);
	return 0;
}

void dctest_trial_start(struct trial *trial, u64 start_ns)
{
	WRITE_ONCE(trial->start_ns, start_ns);
	trial->state = TRIAL_STARTED;
	dctest_senders_start(trial);
}

static bool trial_running(const struct trial *trial)
{
	return trial->state == TRIAL_ARMED || trial->state == TRIAL_STARTED;
}

void dctest_trial_finish(struct trial *trial)
{
	unsigned int number;

	dctest_senders_stop(trial);
	if (!trial_running(trial))
		return;

	dctest_receivers_stop(trial);
	if (trial->stamps)
		dctest_stamps_collect(trial->stamps);
	for_each_set_bit(number, trial->ports_used, DCT_PORTS_MAX)
		dctest_trial_watch_queues(trial, trial->session->ports[number]);
	trial->state = TRIAL_FINISHED;
}

void dctest_trial_fail(struct trial *trial, const struct port *port, int error, const char *why)
{
	bool first;

	spin_lock(&trial->failure_lock);
	first = !trial->error;
	if (first) {
		snprintf(trial->message, sizeof(trial->message), "%s %s", port->dev->name, why);
		WRITE_ONCE(trial->error, error);
	}
	spin_unlock(&trial->failure_lock);

	if (first)
		dctest_netlink_trial_ended(trial->session, error, trial->message);
}

void dctest_trial_abort(struct trial *trial, const struct port *port, int error, const char *why)
{
	if (!trial || !trial_running(trial) || !test_bit(port->number, trial->ports_used))
		return;
	dctest_trial_fail(trial, port, error, why);
	dctest_trial_finish(trial);
}
