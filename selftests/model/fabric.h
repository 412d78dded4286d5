/* SPDX-License-Identifier: GPL-2.0 */
#ifndef MODEL_FABRIC_H
#define MODEL_FABRIC_H

#include "model/frame.h"

enum fabric_fault {
	FABRIC_SOUND,
	FABRIC_UNPADDED,
	FABRIC_UNAVAILABLE,
	FABRIC_TRUNCATED,
	FABRIC_LOSES_FIRST_REPLY,
	FABRIC_WRONG_MAC,
	FABRIC_SAME_FCID,
	FABRIC_NO_NPIV,
	FABRIC_NO_STATIC_NAMES,
	FABRIC_NO_LOGO,
	FABRIC_NO_ADVERTISEMENTS,
	FABRIC_NO_KEEP_ALIVES,
	FABRIC_DEAF,
	FABRIC_EARLY_EXPIRY,
	FABRIC_NO_EXPIRY,
};

#define FABRIC_FAULT_NAMES                                                                        \
	STRINGS("none", "unpadded", "unavailable", "truncated", "loses-first-reply", "wrong-mac", \
		"same-fcid", "no-npiv", "no-static-names", "no-logo", "no-advertisements",        \
		"no-keep-alives", "deaf", "early-expiry", "no-expiry")

struct fabric_config {
	bool on;
	unsigned int logins;
	enum fabric_fault fault;
};

struct model_switch;

/* Returns true if @frame is FIP or FCoE, which it then owns. */
bool fabric_take(struct model_switch *sw, struct frame *frame);
void fabric_release(struct model_switch *sw);

#endif
