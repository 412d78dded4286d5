// SPDX-License-Identifier: GPL-2.0
/* DCB settings, which are kept for a DCBX daemon but schedule nothing, and pause frames. */
#include <linux/etherdevice.h>
#include <net/dcbnl.h>

#include "nic.h"

#define OPCODE_PAUSE 0x0001
#define OPCODE_PFC   0x0101

#define SETALL_NO_RESET 2

static struct nic_dcb *dcb_of(struct net_device *dev)
{
	struct nic_port *port = netdev_priv(dev);

	return &port->dcb;
}

/* A PAUSE frame has its time where a PFC frame has its priorities. */
struct mac_control {
	struct ethhdr ethernet;
	__be16 opcode;
	__be16 priorities;
} __packed;

bool nic_pause_consume(struct nic_port *port, const struct sk_buff *skb)
{
	const struct mac_control *frame = (const struct mac_control *)skb->data;

	lockdep_assert_held(&nic_lock);
	if (!nic_settings.consume_pause || frame->ethernet.h_proto != htons(ETH_P_PAUSE))
		return false;
	if (frame->opcode == htons(OPCODE_PAUSE))
		port->dcb.pause_frames++;
	for (int i = 0; frame->opcode == htons(OPCODE_PFC) && i < IEEE_8021QAZ_MAX_TCS; i++)
		port->dcb.pfc_frames[i] += !!(ntohs(frame->priorities) & BIT(i));
	return true;
}

void nic_pause_describe(struct net_device *dev, struct ethtool_pauseparam *settings)
{
	settings->rx_pause = nic_settings.consume_pause;
}

void nic_pause_statistics(struct net_device *dev, struct ethtool_pause_stats *statistics)
{
	if (!nic_settings.consume_pause)
		return;
	spin_lock_bh(&nic_lock);
	statistics->rx_pause_frames = dcb_of(dev)->pause_frames;
	spin_unlock_bh(&nic_lock);
	statistics->tx_pause_frames = 0;
}

static int get_ets(struct net_device *dev, struct ieee_ets *ets)
{
	*ets = dcb_of(dev)->ets;
	ets->ets_cap = IEEE_8021QAZ_MAX_TCS;
	return 0;
}

static int set_ets(struct net_device *dev, struct ieee_ets *ets)
{
	dcb_of(dev)->ets = *ets;
	return 0;
}

static int get_pfc(struct net_device *dev, struct ieee_pfc *pfc)
{
	pfc->pfc_cap = IEEE_8021QAZ_MAX_TCS;
	pfc->pfc_en = dcb_of(dev)->pfc;
	spin_lock_bh(&nic_lock);
	memcpy(pfc->indications, dcb_of(dev)->pfc_frames, sizeof(pfc->indications));
	spin_unlock_bh(&nic_lock);
	return 0;
}

static int set_pfc(struct net_device *dev, struct ieee_pfc *pfc)
{
	dcb_of(dev)->pfc = pfc->pfc_en;
	return 0;
}

static u8 get_mode(struct net_device *dev)
{
	return dcb_of(dev)->mode ?: DCB_CAP_DCBX_HOST | DCB_CAP_DCBX_VER_IEEE;
}

static u8 set_mode(struct net_device *dev, u8 mode)
{
	dcb_of(dev)->mode = mode;
	return 0;
}

/* CEE's calls write to the tables of IEEE, so that "dcb" shows the outcome of either. */

static u8 get_state(struct net_device *dev)
{
	return dcb_of(dev)->enabled;
}

static u8 set_state(struct net_device *dev, u8 state)
{
	dcb_of(dev)->enabled = state;
	return 0;
}

static u8 get_capability(struct net_device *dev, int id, u8 *value)
{
	if (id == DCB_CAP_ATTR_DCBX)
		*value = get_mode(dev);
	else if (id == DCB_CAP_ATTR_PG_TCS || id == DCB_CAP_ATTR_PFC_TCS)
		*value = BIT(IEEE_8021QAZ_MAX_TCS - 1);
	else
		*value = id != DCB_CAP_ATTR_BCN;
	return 0;
}

static int get_class_count(struct net_device *dev, int id, u8 *count)
{
	*count = IEEE_8021QAZ_MAX_TCS;
	return 0;
}

static void set_class(struct net_device *dev, int class, u8 strictness, u8 group, u8 percent,
		      u8 priorities)
{
	for (int i = 0; i < IEEE_8021QAZ_MAX_TCS; i++) {
		if (priorities & BIT(i))
			dcb_of(dev)->ets.prio_tc[i] = class;
	}
}

static void set_group(struct net_device *dev, int group, u8 percent)
{
	dcb_of(dev)->ets.tc_tx_bw[group] = percent;
}

/* The kernel wants both directions, and this NIC has no scheduler for what it receives. */
static void set_rx_class(struct net_device *dev, int class, u8 strictness, u8 group, u8 percent,
			 u8 priorities)
{
}

static void set_rx_group(struct net_device *dev, int group, u8 percent)
{
}

static void set_priority_pfc(struct net_device *dev, int priority, u8 on)
{
	dcb_of(dev)->pfc = (dcb_of(dev)->pfc & ~BIT(priority)) | (on ? BIT(priority) : 0);
}

static void set_pfc_state(struct net_device *dev, u8 on)
{
	if (!on)
		dcb_of(dev)->pfc = 0;
}

static u8 set_all(struct net_device *dev)
{
	return SETALL_NO_RESET;
}

const struct dcbnl_rtnl_ops nic_dcb_ops = {
	.ieee_getets = get_ets,
	.ieee_setets = set_ets,
	.ieee_getpfc = get_pfc,
	.ieee_setpfc = set_pfc,
	.getdcbx = get_mode,
	.setdcbx = set_mode,
	.getstate = get_state,
	.setstate = set_state,
	.getcap = get_capability,
	.getnumtcs = get_class_count,
	.setpgtccfgtx = set_class,
	.setpgbwgcfgtx = set_group,
	.setpgtccfgrx = set_rx_class,
	.setpgbwgcfgrx = set_rx_group,
	.setpfccfg = set_priority_pfc,
	.setpfcstate = set_pfc_state,
	.setall = set_all,
};
