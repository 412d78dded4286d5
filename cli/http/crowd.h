/* SPDX-License-Identifier: GPL-2.0 */
/* Many connections, which are opened, used and closed together, in paced waves. */
#ifndef HTTP_CROWD_H
#define HTTP_CROWD_H

#include "http/target.h"
#include "http/timing.h"

enum wave_kind {
	WAVE_OPEN,  /* each that is closed: connect, and fetch an object */
	WAVE_ASK,   /* each that is open: fetch an object */
	WAVE_CLOSE, /* each that is open: send a FIN, and wait for the server's */
};

struct wave {
	enum wave_kind kind;
	double rate;	     /* may be INFINITY */
	unsigned int window; /* the most under way at once; 0: any number */
	uint64_t timeout_ns;
	bool strict; /* a retransmitted segment is a failure */

	/* The outcome. A wave starts no more once one has failed, unless it only asks. */
	unsigned int started, failed;
	bool shortage; /* the tester ran out of files or ports */
	double offered_rate;
	struct timing timing; /* of handshakes, or of closes */
};

struct crowd {
	const struct target *target;
	struct member *members;
	unsigned int size, open;
	int epoll_fd;
};

/* Errors use fail(). A connection that fails in a wave is closed. */
int crowd_create(struct crowd *crowd, const struct target *target, unsigned int size);
int crowd_run(struct crowd *crowd, struct wave *wave);

/* Resets what is still open. */
void crowd_destroy(struct crowd *crowd);

#endif
