// SPDX-License-Identifier: GPL-2.0
#include <arpa/inet.h>
#include <errno.h>
#include <gnutls/x509.h>
#include <inttypes.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "http/server.h"
#include "http/target.h"
#include "util/alloc.h"
#include "util/clock.h"
#include "util/error.h"
#include "util/input_file.h"
#include "util/text.h"

#define MAX_CA_BYTES (16 << 20)

/* What servers choose anyway comes first, so that one key share is enough. */
#define PRIORITIES "NORMAL:-GROUP-ALL:+GROUP-X25519:+GROUP-ALL"

static bool is_verified(const struct target *target, gnutls_session_t session)
{
	const gnutls_datum_t *leaf = gnutls_certificate_get_peers(session, NULL);

	return leaf && target->verified.size && leaf->size == target->verified.size &&
	       !memcmp(leaf->data, target->verified.data, leaf->size);
}

static unsigned int certificate_faults(const struct target *target, gnutls_session_t session)
{
	gnutls_typed_vdata_st wanted[] = {
		{ .type = GNUTLS_DT_DNS_HOSTNAME, .data = (void *)target->url.host },
		{ .type = GNUTLS_DT_KEY_PURPOSE_OID, .data = (void *)GNUTLS_KP_TLS_WWW_SERVER },
	};
	unsigned int faults;

	if (gnutls_certificate_verify_peers(session, wanted, ARRAY_SIZE(wanted), &faults))
		return GNUTLS_CERT_INVALID;
	return faults;
}

/* Every handshake proves that the server has the key; the same chain need not be walked again. */
static int verify(gnutls_session_t session)
{
	const struct target *target = gnutls_session_get_ptr(session);

	if (is_verified(target, session) || !certificate_faults(target, session))
		return 0;
	return GNUTLS_E_CERTIFICATE_ERROR;
}

gnutls_session_t target_tls_session(const struct target *target)
{
	const char *host = target->url.host;
	gnutls_session_t session = NULL;
	struct in_addr address;

	gnutls_init(&session,
		    GNUTLS_CLIENT | GNUTLS_NONBLOCK | GNUTLS_KEY_SHARE_TOP | GNUTLS_NO_TICKETS);
	gnutls_priority_set(must_alloc(session), target->priorities);
	gnutls_credentials_set(session, GNUTLS_CRD_CERTIFICATE, target->credentials);
	gnutls_handshake_set_timeout(session, 0);
	gnutls_session_set_ptr(session, (void *)target);
	if (!strchr(host, ':') && inet_pton(AF_INET, host, &address) != 1)
		gnutls_server_name_set(session, GNUTLS_NAME_DNS, host, strlen(host));
	if (!target->insecure)
		gnutls_session_set_verify_function(session, verify);
	return session;
}

static int load_ca_file(struct target *target)
{
	size_t length;
	char *pem;
	int err = read_whole_file(target->ca_file, MAX_CA_BYTES, &pem, &length);

	if (!err && gnutls_certificate_set_x509_trust_mem(target->credentials,
							  &(gnutls_datum_t){ (void *)pem, length },
							  GNUTLS_X509_FMT_PEM) <= 0)
		err = fail(EXIT_USAGE, "cannot read a certificate from '%s'; give a PEM file",
			   target->ca_file);
	if (err)
		failure_add_context("--ca");
	free(pem);
	return err;
}

static int load_authorities(struct target *target)
{
	if (gnutls_certificate_allocate_credentials(&target->credentials) ||
	    gnutls_priority_init(&target->priorities, PRIORITIES, NULL))
		return fail(EXIT_UNMEASURED, "cannot set up GnuTLS; check its configuration");
	if (target->insecure)
		return 0;
	if (target->ca_file)
		return load_ca_file(target);
	gnutls_certificate_set_x509_system_trust(target->credentials);
	return 0;
}

static int await(int fd, short events, uint64_t deadline_ns)
{
	struct pollfd watched = { .fd = fd, .events = events };
	uint64_t now_ns = monotonic_ns();
	struct timespec left = timespec_of(deadline_ns - now_ns);
	int ready = now_ns < deadline_ns ? ppoll(&watched, 1, &left, NULL) : 0;

	if (ready < 0)
		return -errno;
	return ready ? 0 : -ETIMEDOUT;
}

static void refuse_certificate(const struct target *target, gnutls_session_t session)
{
	gnutls_datum_t text = {};

	gnutls_certificate_verification_status_print(certificate_faults(target, session),
						     GNUTLS_CRT_X509, &text, 0);
	fail(EXIT_UNMEASURED, "bad certificate from %s (%s); give --ca FILE, or --insecure",
	     target->url.authority, text_trim(must_alloc(text.data)));
	gnutls_free(text.data);
}

static int shake_hands(struct target *target, int fd, uint64_t deadline_ns)
{
	gnutls_session_t session = target_tls_session(target);
	const gnutls_datum_t *leaf;
	int status, err = 0;

	gnutls_transport_set_int(session, fd);
	do {
		status = gnutls_handshake(session);
		if (!status || gnutls_error_is_fatal(status))
			break;
		err = await(fd, gnutls_record_get_direction(session) ? POLLOUT : POLLIN,
			    deadline_ns);
	} while (!err);

	leaf = gnutls_certificate_get_peers(session, NULL);
	if (status == GNUTLS_E_CERTIFICATE_ERROR) {
		refuse_certificate(target, session);
	} else if (status) {
		fail(EXIT_UNMEASURED, "no TLS handshake with %s (%s); check that it serves HTTPS",
		     target->url.authority, err ? strerror(-err) : gnutls_strerror(status));
	} else if (leaf) {
		target->verified.data = memcpy(xcalloc(leaf->size, 1), leaf->data, leaf->size);
		target->verified.size = leaf->size;
	}
	gnutls_deinit(session);
	return status ? -EPROTO : 0;
}

/* Only an address of this machine can be bound. */
static bool is_own_address(const struct site *site)
{
	int fd = socket(site->address.ss_family, SOCK_DGRAM | SOCK_CLOEXEC, 0);
	struct sockaddr_storage address = site->address;
	bool bound;

	/* Both families keep the port in one place. */
	((struct sockaddr_in *)&address)->sin_port = 0;
	bound = !bind(fd, (struct sockaddr *)&address, site->length);
	close(fd);
	return bound;
}

static int probe(void *context)
{
	struct target *target = context;
	uint64_t deadline_ns = monotonic_ns() + target->timeout_ns;
	int fd = socket_connect(&target->site);
	int err = fd < 0 ? fd : await(fd, POLLOUT, deadline_ns) ?: socket_error(fd);

	if (err) {
		char *where = site_describe(&target->site);

		fail(EXIT_UNMEASURED,
		     "cannot connect to %s: %s; check the server and the path to it", where,
		     strerror(-err));
		free(where);
	} else if (target->url.tls) {
		err = shake_hands(target, fd, deadline_ns);
	}
	if (fd >= 0)
		close(fd);
	if (!err && is_own_address(&target->site))
		target->is_local = true;
	return err;
}

int target_reach(struct target *target)
{
	int err = target->url.tls ? load_authorities(target) : 0;

	return err ?: site_try(&target->site, target->url.host, target->url.port, probe, target);
}

void target_release(struct target *target)
{
	if (target->priorities)
		gnutls_priority_deinit(target->priorities);
	if (target->credentials)
		gnutls_certificate_free_credentials(target->credentials);
	free(target->verified.data);
	free(target->request.bytes);
	url_release(&target->url);
}

static void set_request(struct target *target, char *bytes)
{
	free(target->request.bytes);
	target->request = (struct request){ .bytes = bytes, .length = strlen(bytes) };
}

void target_set_get(struct target *target, uint64_t object_bytes)
{
	set_request(target, xasprintf("GET " OBJECT_PATH "%" PRIu64 " HTTP/1.1\r\nHost: %s\r\n\r\n",
				      object_bytes, target->url.authority));
}

void target_set_upload(struct target *target)
{
	set_request(target, xasprintf("PUT / HTTP/1.1\r\nHost: %s\r\nContent-Length: %llu\r\n\r\n",
				      target->url.authority, ENDLESS_BYTES));
	target->request.endless = true;
}
