/* SPDX-License-Identifier: GPL-2.0 */
/* What PPP in HDLC framing, as on POS links, adds to pseudorandom frames: RFC 4814, section 5. */
#ifndef UTIL_STUFFING_H
#define UTIL_STUFFING_H

enum stuffing {
	STUFFING_NONE,
	STUFFING_BIT,
	STUFFING_BYTE,	    /* with an ACCM of 0 */
	STUFFING_BYTE_ACCM, /* with the default one, which also escapes 32 control characters */
};

/* The mean number of stuffed bits in a random string of @bits: the RFC's f(n) / 2^n. */
double stuffing_expected_bits(unsigned int bits);

/* Added for each bit of the frame. */
double stuffing_overhead(enum stuffing stuffing);

#endif
