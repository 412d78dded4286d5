// SPDX-License-Identifier: GPL-2.0
/* The counters that drivers give only under names of their own. */
#include <net/if.h>

#include <linux/ethtool.h>
#include <stdlib.h>
#include <string.h>

#include "host/link.h"

/* The kernel writes as many as there are by then, whatever it was told. */
#define SPARE_ENTRIES 4096

#define COUNTER(member) offsetof(struct dctest_link_counters, member)

static const struct {
	const char *name;
	size_t counter;
} known[] = {
	{ "rx_no_dma_resources", COUNTER(rx_overruns) },      /* ixgbe, for a full ring */
	{ "rx_flow_control_xoff", COUNTER(rx_pause_frames) }, /* igb, igc and ixgbe */
	{ "tx_flow_control_xoff", COUNTER(tx_pause_frames) },
	{ "port.link_xoff_rx", COUNTER(rx_pause_frames) }, /* i40e */
	{ "port.link_xoff_tx", COUNTER(tx_pause_frames) },
	{ "link_xoff_rx.nic", COUNTER(rx_pause_frames) }, /* ice */
	{ "link_xoff_tx.nic", COUNTER(tx_pause_frames) },
};

static void take(struct dctest_link_counters *counters, const char *name, uint64_t value)
{
	for (size_t i = 0; i < ARRAY_SIZE(known); i++) {
		if (strncmp(name, known[i].name, ETH_GSTRING_LEN))
			continue;
		*(uint64_t *)((char *)counters + known[i].counter) = value;
		counters->counts_pause |= known[i].counter == COUNTER(rx_pause_frames);
	}
}

void dct_driver_stats(struct netns *netns, int ifindex, struct dctest_link_counters *counters)
{
	struct ethtool_drvinfo driver = { .cmd = ETHTOOL_GDRVINFO };
	struct ethtool_gstrings *names;
	struct ethtool_stats *values;

	if (!dct_link_ethtool(netns, ifindex, &driver) || !driver.n_stats)
		return;
	names = calloc(driver.n_stats + SPARE_ENTRIES, ETH_GSTRING_LEN);
	values = calloc(1, sizeof(*values) + (driver.n_stats + SPARE_ENTRIES) * sizeof(__u64));
	if (names && values) {
		*names = (struct ethtool_gstrings){ ETHTOOL_GSTRINGS, ETH_SS_STATS, 0 };
		values->cmd = ETHTOOL_GSTATS;
		if (!dct_link_ethtool(netns, ifindex, names) ||
		    !dct_link_ethtool(netns, ifindex, values) || names->len != values->n_stats)
			names->len = 0;
		for (size_t i = 0; i < names->len; i++)
			take(counters, (char *)names->data + i * ETH_GSTRING_LEN, values->data[i]);
	}
	free(values);
	free(names);
}
