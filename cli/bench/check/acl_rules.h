/* SPDX-License-Identifier: GPL-2.0 */
/* An access list: "deny udp from 10.0.0.0/8 dport 53". The first rule that matches decides. */
#ifndef BENCH_CHECK_ACL_RULES_H
#define BENCH_CHECK_ACL_RULES_H

#include "lab/builtin.h"
#include "options/command.h"

#define ACL_RULES_MAX 4096

enum acl_field {
	ACL_PROTOCOL, /* 0 for UDP and 1 for TCP */
	ACL_SOURCE,
	ACL_DESTINATION,
	ACL_SOURCE_PORT,
	ACL_DESTINATION_PORT,
	ACL_FIELDS,
};

struct acl_packet {
	__uint128_t values[ACL_FIELDS];
};

struct acl_rule {
	char *text;
	bool permits;
	unsigned int fields; /* a bit for each that must be from @low to @high */
	struct acl_packet low, high;
};

/* Its last rule is --default, which matches everything. */
struct acl {
	struct acl_rule *rules;
	size_t count;
	unsigned int address_length; /* 0 if no rule has an address */
};

extern const struct option_group acl_group;

/* With no rules given, @example chooses between a list of its own and a failure. */
int acl_read(struct acl *acl, const struct invocation *call, bool example);
void acl_release(struct acl *acl);

/* The index of the rule that decides. */
size_t acl_match(const struct acl *acl, const struct acl_packet *packet);

/* In network order. */
void acl_value_bytes(__uint128_t value, uint8_t *bytes, unsigned int length);
__uint128_t acl_value_of(const uint8_t *bytes, unsigned int length);

/* Makes the first port of the built-in switch apply the list. */
int acl_set_up_builtin(const struct builtin *builtin, const struct acl *acl);

#endif
