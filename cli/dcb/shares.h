/* SPDX-License-Identifier: GPL-2.0 */
/* What strict priority and ETS (802.1Qaz) owe each class. Rates are by priority, in any one unit. */
#ifndef DCB_SHARES_H
#define DCB_SHARES_H

#include "dcb/classes.h"

/* Strict classes take theirs first. The rest goes by weight, and what one leaves to the others. */
void shares_expect(const struct dcb_classes *classes, const double *offered, double capacity,
		   double *expected);

/*
 * Loads of @total together that keep all the @weighted classes waiting, where @spare of the egress
 * is theirs. The lighter a class, the more it asks for beyond its share, so that a device which
 * ignores weights cannot come out right.
 */
void shares_oversubscribe(const struct dcb_classes *classes, uint8_t weighted, double spare,
			  double total, double *loads);

double shares_sum(const double *rates, uint8_t priorities);

#endif
