/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A simulated NIC with two ports, nic0 and nic1, and a cable between them. Frames have exact times
 * on the wire, which stamps report however late the guest gets round to moving them.
 */
#ifndef NIC_H
#define NIC_H

#include <linux/dcbnl.h>
#include <linux/ethtool.h>
#include <linux/hrtimer.h>
#include <linux/net_tstamp.h>
#include <linux/netdevice.h>
#include <linux/ptp_clock_kernel.h>

#define NIC_PORTS      2
#define NIC_QUEUES_MAX 8

enum nic_stamps {
	NIC_STAMPS_NONE,
	NIC_STAMPS_ALL,
	NIC_STAMPS_PTP,
	NIC_STAMPS_BROKEN, /* grants every request, and stamps nothing */
	NIC_STAMPS_STUCK,  /* as ALL, but its receive register is never released */
};

/* The best way in which a clock can be compared with the system's. */
enum nic_readout {
	NIC_READOUT_BASIC,
	NIC_READOUT_EXTENDED,
	NIC_READOUT_PRECISE,
};

/* The module's parameters; main.c describes them. */
struct nic_settings {
	unsigned int speed;
	unsigned int queues;
	unsigned int tx_ring;
	unsigned int rx_ring;
	unsigned int rx_usecs;
	unsigned int delay_ns;
	long offset_ns[NIC_PORTS];
	int drift_ppb[NIC_PORTS];
	int rx_bias_ns;
	bool shared_clock;
	bool ptp_running;
	bool dcb;
	bool consume_pause;
	enum nic_stamps stamps;
	enum nic_readout readout;
};

extern struct nic_settings nic_settings;

/* In the order of "ethtool -S". */
enum nic_counter {
	NIC_TX_STOPS,
	NIC_TX_BUSY, /* frames offered to a queue that was stopped */
	NIC_TX_STAMPS_SKIPPED,
	NIC_STAMP_SETTINGS, /* times that SIOCSHWTSTAMP succeeded */
	NIC_COUNTERS,
};

struct nic_queue {
	struct sk_buff_head posted; /* in the TX ring, with the doorbell yet to ring */
	unsigned int tx_used;
	struct sk_buff_head received;
	u64 rx_frames;
	struct napi_struct napi;
};

struct nic_dcb {
	/* The RTNL lock guards the settings, */
	struct ieee_ets ets;
	u8 pfc;
	u8 mode;
	bool enabled;

	/* and nic_lock the counts of frames received. */
	u64 pause_frames;
	u64 pfc_frames[IEEE_8021QAZ_MAX_TCS];
};

struct nic_port {
	struct net_device *dev;
	struct nic_port *peer;
	unsigned int index;
	bool open;

	struct nic_queue queues[NIC_QUEUES_MAX];
	struct sk_buff_head sending; /* have their place on the wire, and still one in a ring */
	struct sk_buff_head flying;  /* towards the peer */
	u64 wire_free_ps;
	struct hrtimer wire_timer;
	struct hrtimer interrupt_timer;

	struct ptp_clock_info clock_info;
	struct ptp_clock *clock; /* NULL if it has none of its own */
	struct hwtstamp_config stamping;
	const struct sk_buff *stamp_holder; /* the frame that has the one TX stamp register */
	bool rx_stamp_taken;

	struct nic_dcb dcb;
	struct rtnl_link_stats64 stats;
	u64 counters[NIC_COUNTERS];
};

/* Guards the rings, wires, stamp registers and counters of both ports. Bottom halves take it. */
extern spinlock_t nic_lock;

/* wire.c */
void nic_wire_init(struct nic_port *port);
void nic_wire_clear(struct nic_port *port);
netdev_tx_t nic_transmit(struct sk_buff *skb, struct net_device *dev);

/* receive.c */
void nic_receive_init(struct nic_port *port);
void nic_receive_start(struct nic_port *port);
void nic_receive_stop(struct nic_port *port);
void nic_receive(struct nic_port *port, struct sk_buff *skb, u64 first_bit_ns);

/* clock.c */
int nic_clock_create(struct nic_port *port);
void nic_clock_destroy(struct nic_port *port);
int nic_clock_describe(struct net_device *dev, struct kernel_ethtool_ts_info *info);
int nic_clock_ioctl(struct net_device *dev, struct ifreq *request, int command);
void nic_stamp_reserve(struct nic_port *port, struct sk_buff *skb);
void nic_stamp_sent(struct nic_port *port, struct sk_buff *skb, u64 first_bit_ns);
void nic_stamp_received(struct nic_port *port, struct sk_buff *skb, u64 first_bit_ns);

/* dcb.c */
extern const struct dcbnl_rtnl_ops nic_dcb_ops;
bool nic_pause_consume(struct nic_port *port, const struct sk_buff *skb);
void nic_pause_describe(struct net_device *dev, struct ethtool_pauseparam *settings);
void nic_pause_statistics(struct net_device *dev, struct ethtool_pause_stats *statistics);

/* ethtool.c */
extern const struct ethtool_ops nic_ethtool_ops;

#endif
