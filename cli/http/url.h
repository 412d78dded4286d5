/* SPDX-License-Identifier: GPL-2.0 */
/* URLs. Errors use fail(), and never quote what may be a secret. */
#ifndef HTTP_URL_H
#define HTTP_URL_H

#include <stdbool.h>

#define HIDDEN "***"

struct url {
	bool tls;
	char *login;	 /* USER:PASSWORD, decoded, or NULL */
	char *authority; /* for the Host header */
	char *host;	 /* without brackets */
	int port;	 /* -1 if none was written */
	char *path;	 /* with the query */
};

/* Release @url even after a failure. */
int url_parse(struct url *url, const char *text);
/* Just HOST or HOST:PORT, where the port may be 0. */
int url_parse_authority(struct url *url, const char *text);
void url_release(struct url *url);

/* Without its login, query and fragment. The caller frees it. */
char *url_hide_secrets(const char *text);

#endif
