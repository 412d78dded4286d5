// SPDX-License-Identifier: GPL-2.0
/* What ethtool shows. Its statistics also let tests see the timestamp setting. */
#include "nic.h"

static const char statistic_names[][ETH_GSTRING_LEN] = {
	[NIC_TX_STOPS] = "tx_stops",
	[NIC_TX_BUSY] = "tx_busy",
	[NIC_TX_STAMPS_SKIPPED] = "tx_stamps_skipped",
	[NIC_STAMP_SETTINGS] = "stamp_settings",
	[NIC_COUNTERS] = "stamp_tx_type",
	"stamp_rx_filter",
};

static void get_driver(struct net_device *dev, struct ethtool_drvinfo *info)
{
	strscpy(info->driver, KBUILD_MODNAME, sizeof(info->driver));
}

static int get_link_settings(struct net_device *dev, struct ethtool_link_ksettings *settings)
{
	settings->base.speed = nic_settings.speed;
	settings->base.duplex = DUPLEX_FULL;
	settings->base.port = PORT_DA;
	return 0;
}

static void get_channels(struct net_device *dev, struct ethtool_channels *channels)
{
	channels->max_combined = nic_settings.queues;
	channels->combined_count = nic_settings.queues;
}

static int count_statistics(struct net_device *dev, int set)
{
	if (set != ETH_SS_STATS)
		return -EOPNOTSUPP;
	return (int)(ARRAY_SIZE(statistic_names) + nic_settings.queues);
}

static void name_statistics(struct net_device *dev, u32 set, u8 *names)
{
	memcpy(names, statistic_names, sizeof(statistic_names));
	names += sizeof(statistic_names);
	for (unsigned int i = 0; i < nic_settings.queues; i++)
		ethtool_sprintf(&names, "rx_queue_%u_frames", i);
}

static void get_statistics(struct net_device *dev, struct ethtool_stats *request, u64 *values)
{
	struct nic_port *port = netdev_priv(dev);

	spin_lock_bh(&nic_lock);
	for (unsigned int i = 0; i < NIC_COUNTERS; i++)
		*values++ = port->counters[i];
	*values++ = port->stamping.tx_type;
	*values++ = port->stamping.rx_filter;
	for (unsigned int i = 0; i < nic_settings.queues; i++)
		*values++ = port->queues[i].rx_frames;
	spin_unlock_bh(&nic_lock);
}

const struct ethtool_ops nic_ethtool_ops = {
	.get_drvinfo = get_driver,
	.get_link = ethtool_op_get_link,
	.get_link_ksettings = get_link_settings,
	.get_channels = get_channels,
	.get_pauseparam = nic_pause_describe,
	.get_pause_stats = nic_pause_statistics,
	.get_ts_info = nic_clock_describe,
	.get_sset_count = count_statistics,
	.get_strings = name_statistics,
	.get_ethtool_stats = get_statistics,
};
