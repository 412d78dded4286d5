/* SPDX-License-Identifier: GPL-2.0 */
/* A server that has been reached, and the request that it will get. Errors use fail(). */
#ifndef HTTP_TARGET_H
#define HTTP_TARGET_H

#include <gnutls/gnutls.h>
#include <stdint.h>

#include "http/site.h"
#include "http/url.h"

struct request {
	char *bytes;
	size_t length;
	bool is_head;
	bool closes;  /* asks the server to close afterwards */
	bool endless; /* filler follows for as long as the connection lasts */
};

struct target {
	struct url url;
	struct site site;
	struct request request;
	uint64_t timeout_ns;
	bool is_local; /* the server is on this machine, as far as can be told */

	/* With TLS. */
	const char *ca_file; /* NULL: the system's authorities */
	bool insecure;
	gnutls_certificate_credentials_t credentials;
	gnutls_priority_t priorities;
	gnutls_datum_t verified; /* the certificate that the first connection got */
};

/* Given the URL, namespace and time-out: finds an address that takes a connection. */
int target_reach(struct target *target);
void target_release(struct target *target);

/* Replaces the request by one with no body, or by an endless upload. */
void target_set_get(struct target *target, uint64_t object_bytes);
void target_set_upload(struct target *target);

/* A session that does not block, and checks the certificate. Give it a transport. */
gnutls_session_t target_tls_session(const struct target *target);

#endif
