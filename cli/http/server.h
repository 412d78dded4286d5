/* SPDX-License-Identifier: GPL-2.0 */
/* The far end: an HTTP server of objects of any size, which discards uploads. */
#ifndef HTTP_SERVER_H
#define HTTP_SERVER_H

#include <stdint.h>

#include "http/site.h"

#define SERVER_PORT 8080
/* Followed by a number, the path of an object of that many bytes. */
#define OBJECT_PATH   "/bytes/"
#define ENDLESS_BYTES 1000000000000000000ULL

/* Zeros, for bodies. */
extern char filler[262144];

struct server_config {
	uint64_t object_bytes; /* of any other path */
	unsigned int threads;  /* 0: one */
	/* Each request takes one of the workers for this long. With 0 workers, none has to queue. */
	uint64_t service_ns;
	unsigned int workers;
};

struct server;

/* Listens on @host, in the namespace of @site, whose address it fills in. Errors use fail(). */
int server_start(struct server **out, const struct server_config *config, struct site *site,
		 const char *host, int port);
void server_stop(struct server *server);

/* So far, in the bodies of requests. */
uint64_t server_received_bytes(const struct server *server);

#endif
