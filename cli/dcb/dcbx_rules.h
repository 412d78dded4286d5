/* SPDX-License-Identifier: GPL-2.0 */
/* Who takes whose settings, and whether two ends agree. */
#ifndef DCB_DCBX_RULES_H
#define DCB_DCBX_RULES_H

#include "dcb/lldp.h"

enum dcbx_outcome {
	DCBX_HEARD, /* the other end is unknown */
	DCBX_ABSENT,
	DCBX_UNDECIDED,
	DCBX_MISMATCH,
	DCBX_AGREED,
};

struct dcbx_verdict {
	enum dcbx_outcome outcome;
	enum dcbx_dialect dialect; /* that both speak, or else IEEE */
	bool deadlocked;	   /* by a mismatch in which neither end will give way */
	struct notes mismatches;
	struct notes doubts;  /* why it is undecided */
	struct notes remarks; /* differences that DCBX allows */
};

struct dcbx_end {
	const char *name;
	const struct lldpdu *pdu;
};

void dcbx_judge(struct dcbx_verdict *verdict, struct dcbx_end one, struct dcbx_end other);

/* Turns the settings of the end that has the address @mac into those it runs beside @pdu's. */
void dcbx_adopt(struct dcbx_tables *own, const uint8_t mac[ETH_ALEN], const struct lldpdu *pdu,
		enum dcbx_dialect dialect);

#endif
