/* SPDX-License-Identifier: GPL-2.0 */
/* The TLVs of IEEE 802.1Qaz and of CEE DCBX 1.01. */
#ifndef DCB_DCBX_TLV_H
#define DCB_DCBX_TLV_H

#include "dcb/lldp.h"

/* Takes any organization's TLV, and passes over those that are not DCBX. */
void dcbx_tlv_parse(struct lldpdu *pdu, const struct tlv *tlv);
void dcbx_tlv_build(struct packet_builder *builder, const struct lldpdu *pdu);

#endif
