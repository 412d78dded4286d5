// SPDX-License-Identifier: GPL-2.0
/* The PTP clocks, which run free, and the stamps that they put on frames. */
#include <linux/module.h>
#include <linux/uaccess.h>

#include "nic.h"

/* Far from any of the system's clocks, so that mixing them up cannot go unnoticed. */
#define EPOCH_NS (1000000000ULL * NSEC_PER_SEC)

#define PTP_EVENT_TYPES 4
#define PTP_VERSION	2

static const struct nic_port *clock_owner(const struct nic_port *port)
{
	return nic_settings.shared_clock && port->index ? port->peer : port;
}

/* What the port's clock shows at a time of CLOCK_MONOTONIC. */
static ktime_t clock_at(const struct nic_port *port, u64 time_ns)
{
	unsigned int index = clock_owner(port)->index;
	s64 drift_ns = (s64)(time_ns / NSEC_PER_USEC) * nic_settings.drift_ppb[index] /
		       USEC_PER_SEC;

	return EPOCH_NS + time_ns + READ_ONCE(nic_settings.offset_ns[index]) + drift_ns;
}

static struct nic_port *port_of(struct ptp_clock_info *info)
{
	return container_of(info, struct nic_port, clock_info);
}

static int read_extended(struct ptp_clock_info *info, struct timespec64 *time,
			 struct ptp_system_timestamp *system)
{
	u64 now_ns;

	ptp_read_system_prets(system);
	now_ns = ktime_get_ns();
	ptp_read_system_postts(system);
	*time = ktime_to_timespec64(clock_at(port_of(info), now_ns));
	return 0;
}

static int read_basic(struct ptp_clock_info *info, struct timespec64 *time)
{
	return read_extended(info, time, NULL);
}

static int read_precise(struct ptp_clock_info *info, struct system_device_crosststamp *times)
{
	ktime_t now = ktime_get();

	times->device = clock_at(port_of(info), now);
	times->sys_realtime = ktime_mono_to_real(now);
	times->sys_monoraw = ktime_get_raw();
	return 0;
}

/* dctest never sets a clock, and a warning fails the guest. */
static int refuse_setting(struct ptp_clock_info *info, const struct timespec64 *time)
{
	WARN_ONCE(1, "the clock was set");
	return -EOPNOTSUPP;
}

static int refuse_step(struct ptp_clock_info *info, s64 delta)
{
	return refuse_setting(info, NULL);
}

static int refuse_tuning(struct ptp_clock_info *info, long scaled_ppm)
{
	return refuse_setting(info, NULL);
}

int nic_clock_create(struct nic_port *port)
{
	struct ptp_clock *clock;

	if (nic_settings.ptp_running) {
		port->stamping.tx_type = HWTSTAMP_TX_ON;
		port->stamping.rx_filter = HWTSTAMP_FILTER_PTP_V2_EVENT;
	}
	if (nic_settings.stamps == NIC_STAMPS_NONE || (nic_settings.shared_clock && port->index))
		return 0;

	port->clock_info = (struct ptp_clock_info){
		.owner = THIS_MODULE,
		.name = KBUILD_MODNAME,
		.gettime64 = read_basic,
		.gettimex64 = nic_settings.readout >= NIC_READOUT_EXTENDED ? read_extended : NULL,
		.getcrosststamp = nic_settings.readout == NIC_READOUT_PRECISE ? read_precise : NULL,
		.settime64 = refuse_setting,
		.adjtime = refuse_step,
		.adjfine = refuse_tuning,
	};
	clock = ptp_clock_register(&port->clock_info, NULL);
	if (IS_ERR_OR_NULL(clock))
		return clock ? PTR_ERR(clock) : -EOPNOTSUPP;
	port->clock = clock;
	return 0;
}

void nic_clock_destroy(struct nic_port *port)
{
	if (port->clock)
		ptp_clock_unregister(port->clock);
}

static u32 filters_offered(void)
{
	return BIT(HWTSTAMP_FILTER_NONE) | BIT(HWTSTAMP_FILTER_PTP_V2_EVENT) |
	       (nic_settings.stamps == NIC_STAMPS_PTP ? 0 : BIT(HWTSTAMP_FILTER_ALL));
}

int nic_clock_describe(struct net_device *dev, struct kernel_ethtool_ts_info *info)
{
	const struct nic_port *owner = clock_owner(netdev_priv(dev));

	if (!owner->clock)
		return ethtool_op_get_ts_info(dev, info);
	info->phc_index = ptp_clock_index(owner->clock);
	info->so_timestamping = SOF_TIMESTAMPING_TX_HARDWARE | SOF_TIMESTAMPING_RX_HARDWARE |
				SOF_TIMESTAMPING_RAW_HARDWARE;
	info->tx_types = BIT(HWTSTAMP_TX_OFF) | BIT(HWTSTAMP_TX_ON);
	info->rx_filters = filters_offered();
	return 0;
}

static int stamping_set(struct nic_port *port, const void __user *from)
{
	struct hwtstamp_config config;

	if (copy_from_user(&config, from, sizeof(config)))
		return -EFAULT;
	/* As real drivers do, it grants a wider filter than was asked for. */
	if (config.rx_filter >= HWTSTAMP_FILTER_PTP_V2_L4_EVENT &&
	    config.rx_filter <= HWTSTAMP_FILTER_PTP_V2_DELAY_REQ)
		config.rx_filter = HWTSTAMP_FILTER_PTP_V2_EVENT;
	if ((u32)config.tx_type > HWTSTAMP_TX_ON || (u32)config.rx_filter >= 32 ||
	    !(filters_offered() & BIT(config.rx_filter)))
		return -ERANGE;

	spin_lock_bh(&nic_lock);
	port->stamping = config;
	port->counters[NIC_STAMP_SETTINGS]++;
	spin_unlock_bh(&nic_lock);
	return 0;
}

int nic_clock_ioctl(struct net_device *dev, struct ifreq *request, int command)
{
	struct nic_port *port = netdev_priv(dev);
	int err = 0;

	if (!clock_owner(port)->clock || (command != SIOCSHWTSTAMP && command != SIOCGHWTSTAMP))
		return -EOPNOTSUPP;
	if (command == SIOCSHWTSTAMP)
		err = stamping_set(port, request->ifr_data);
	if (!err && copy_to_user(request->ifr_data, &port->stamping, sizeof(port->stamping)))
		err = -EFAULT;
	return err;
}

/* An event message of PTP version 2, straight over Ethernet. */
static bool is_ptp_event(const u8 *frame)
{
	return ((const struct ethhdr *)frame)->h_proto == htons(ETH_P_1588) &&
	       (frame[ETH_HLEN] & 0xf) < PTP_EVENT_TYPES &&
	       (frame[ETH_HLEN + 1] & 0xf) == PTP_VERSION;
}

void nic_stamp_reserve(struct nic_port *port, struct sk_buff *skb)
{
	if (!(skb_shinfo(skb)->tx_flags & SKBTX_HW_TSTAMP) ||
	    port->stamping.tx_type != HWTSTAMP_TX_ON)
		return;
	if (port->stamp_holder) {
		port->counters[NIC_TX_STAMPS_SKIPPED]++;
		return;
	}
	skb_shinfo(skb)->tx_flags |= SKBTX_IN_PROGRESS;
	port->stamp_holder = skb;
}

void nic_stamp_sent(struct nic_port *port, struct sk_buff *skb, u64 first_bit_ns)
{
	if (port->stamp_holder != skb)
		return;
	port->stamp_holder = NULL;
	if (nic_settings.stamps != NIC_STAMPS_BROKEN &&
	    (nic_settings.stamps != NIC_STAMPS_PTP || is_ptp_event(skb->data)))
		skb_tstamp_tx(skb, &(struct skb_shared_hwtstamps){
					   .hwtstamp = clock_at(port, first_bit_ns) });
}

void nic_stamp_received(struct nic_port *port, struct sk_buff *skb, u64 first_bit_ns)
{
	int filter = port->stamping.rx_filter;

	if (nic_settings.stamps == NIC_STAMPS_BROKEN || filter == HWTSTAMP_FILTER_NONE)
		return;
	if (nic_settings.stamps == NIC_STAMPS_STUCK && port->rx_stamp_taken)
		return;
	if (filter != HWTSTAMP_FILTER_ALL && !is_ptp_event(skb_mac_header(skb)))
		return;
	skb_hwtstamps(skb)->hwtstamp = clock_at(port, first_bit_ns) + nic_settings.rx_bias_ns;
	port->rx_stamp_taken = true;
}
