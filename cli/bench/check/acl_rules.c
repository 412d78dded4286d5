// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>
#include <string.h>

#include "bench/check/acl_rules.h"
#include "lab/builtin_features.h"
#include "traffic/hosts.h"
#include "util/alloc.h"
#include "util/error.h"
#include "util/input_file.h"
#include "util/text.h"

#define FILE_BYTES_MAX (4 << 20)
#define SPACES	       " \t\r\n"

struct acl_options {
	OPTION_LIST(const char *) rules;
	const char *file;
	enum {
		DEFAULT_PERMIT,
		DEFAULT_DENY
	} otherwise;
};

static const struct option_spec specs[] = {
	{ .name = "rule",
	  .type = &option_string,
	  .flags = OPTION_REPEATS,
	  .placeholder = "RULE",
	  OPTION_FIELD(struct acl_options, rules),
	  .help = "permit|deny [udp|tcp] [from NET] [to NET] [sport N[-M]] [dport N[-M]]" },
	{ .name = "rules",
	  .type = &option_string,
	  .placeholder = "FILE",
	  OPTION_FIELD(struct acl_options, file),
	  .help = "Rules, one a line, that follow those of --rule; # begins a comment" },
	{ .name = "default",
	  .type = &option_choice,
	  .initial = "permit",
	  .choices = STRINGS("permit", "deny"),
	  OPTION_FIELD(struct acl_options, otherwise),
	  .help = "What should happen to a packet that matches no rule" },
	{}
};

const struct option_group acl_group = OPTION_GROUP("Access list", struct acl_options, specs);

static const char *const keywords[ACL_FIELDS] = { "protocol", "from", "to", "sport", "dport" };

void acl_value_bytes(__uint128_t value, uint8_t *bytes, unsigned int length)
{
	for (; length--; value >>= 8)
		bytes[length] = value;
}

__uint128_t acl_value_of(const uint8_t *bytes, unsigned int length)
{
	__uint128_t value = 0;

	while (length--)
		value = value << 8 | *bytes++;
	return value;
}

static int parse_network(struct acl *acl, char *text, __uint128_t *low, __uint128_t *high)
{
	const char *first = strsep(&text, "/");
	struct ip_address address;
	uint64_t bits, prefix;
	__uint128_t hosts;

	if (!ip_parse(first, &address))
		return fail(EXIT_USAGE, "'%.60s' is not an address; write one such as 10.0.0.0/8",
			    first);
	bits = 8ULL * address.length;
	prefix = bits;
	if (text && (parse_whole(text, UNIT_NONE, &prefix) || prefix > bits))
		return fail(EXIT_USAGE, "'%.60s' is not a prefix length from 0 to %u", text,
			    (unsigned int)bits);
	if (acl->address_length && acl->address_length != address.length)
		return fail(EXIT_USAGE, "the list mixes IPv4 and IPv6; check each by itself");

	acl->address_length = address.length;
	hosts = prefix == bits ? 0 : ~(__uint128_t)0 >> (128 - bits + prefix);
	*low = acl_value_of(address.bytes, address.length) & ~hosts;
	*high = *low | hosts;
	return 0;
}

static int parse_ports(char *text, __uint128_t *low, __uint128_t *high)
{
	const char *first = strsep(&text, "-");
	uint64_t from, to;

	if (parse_whole(first, UNIT_NONE, &from) || parse_whole(text ?: first, UNIT_NONE, &to) ||
	    from > to || to > UINT16_MAX)
		return fail(EXIT_USAGE, "ports are from 0 to 65535; write 53, or 1024-2047");
	*low = from;
	*high = to;
	return 0;
}

static int parse_condition(struct acl *acl, struct acl_rule *rule, const char *word, char **rest)
{
	bool is_protocol = !strcasecmp(word, "udp") || !strcasecmp(word, "tcp");
	enum acl_field field = is_protocol ? ACL_PROTOCOL : ACL_SOURCE;
	__uint128_t *low, *high;
	char *value;

	while (!is_protocol && field < ACL_FIELDS && strcasecmp(word, keywords[field]))
		field++;
	if (field == ACL_FIELDS)
		return fail(EXIT_USAGE,
			    "'%.60s' is unknown; use udp, tcp, from, to, sport or dport", word);
	if (rule->fields & BIT(field))
		return fail(EXIT_USAGE, "'%s' comes twice; write two rules", keywords[field]);

	low = &rule->low.values[field];
	high = &rule->high.values[field];
	if (is_protocol) {
		*low = !strcasecmp(word, "tcp");
		*high = *low;
		rule->fields |= BIT(field);
		return 0;
	}
	value = strtok_r(NULL, SPACES, rest);
	if (!value)
		return fail(EXIT_USAGE, "'%s' needs a value", word);
	if (!strcasecmp(value, "any"))
		return 0;
	rule->fields |= BIT(field);
	return field <= ACL_DESTINATION ? parse_network(acl, value, low, high)
					: parse_ports(value, low, high);
}

static struct acl_rule *append(struct acl *acl, const char *text)
{
	acl->rules = xreallocarray(acl->rules, acl->count + 1, sizeof(*acl->rules));
	acl->rules[acl->count] = (struct acl_rule){ .text = xstrdup(text) };
	return &acl->rules[acl->count++];
}

static int add_rule(struct acl *acl, const char *text)
{
	char *copy = xstrdup(text), *rest;
	const char *word = strtok_r(copy, SPACES, &rest) ?: "";
	struct acl_rule *rule = append(acl, text);
	int err = 0;

	rule->permits = !strcasecmp(word, "permit");
	if (acl->count > ACL_RULES_MAX)
		err = fail(EXIT_USAGE, "a list has at most %d rules; split it", ACL_RULES_MAX);
	else if (!rule->permits && strcasecmp(word, "deny"))
		err = fail(EXIT_USAGE, "a rule begins with permit or deny, not '%.60s'", word);
	while (!err && (word = strtok_r(NULL, SPACES, &rest)))
		err = parse_condition(acl, rule, word, &rest);
	free(copy);
	return err;
}

static int add_line(void *acl, char *line)
{
	line = text_trim(strsep(&line, "#"));
	return *line ? add_rule(acl, line) : 0;
}

int acl_read(struct acl *acl, const struct invocation *call, bool example)
{
	const char *const *examples = STRINGS("deny udp dport 53", "permit tcp dport 443",
					      "deny tcp dport 1-1023");
	const struct acl_options *options = options_get(call->options, &acl_group);
	int err = 0;

	*acl = (struct acl){};
	for (size_t i = 0; !err && i < options->rules.count; i++) {
		err = add_rule(acl, options->rules.items[i]);
		if (err)
			failure_add_context("--rule '%s'", options->rules.items[i]);
	}
	if (!err && options->file)
		err = read_lines(options->file, FILE_BYTES_MAX, add_line, acl);
	for (; !err && example && !options->file && !options->rules.count && *examples; examples++)
		err = add_rule(acl, *examples);
	if (!err && !acl->count)
		err = fail(
			EXIT_USAGE,
			"there is no rule to check; give --rules, or one such as --rule 'deny udp dport 53'");

	append(acl, options->otherwise == DEFAULT_DENY ? "deny all else" : "permit all else")
		->permits = options->otherwise == DEFAULT_PERMIT;
	return err;
}

void acl_release(struct acl *acl)
{
	for (size_t i = 0; i < acl->count; i++)
		free(acl->rules[i].text);
	free(acl->rules);
}

static bool matches(const struct acl_rule *rule, const struct acl_packet *packet)
{
	for (int i = 0; i < ACL_FIELDS; i++) {
		if (rule->fields & BIT(i) && (packet->values[i] < rule->low.values[i] ||
					      packet->values[i] > rule->high.values[i]))
			return false;
	}
	return true;
}

size_t acl_match(const struct acl *acl, const struct acl_packet *packet)
{
	size_t index = 0;

	while (!matches(&acl->rules[index], packet))
		index++;
	return index;
}

static void write_condition(char **text, const struct acl *acl, const struct acl_rule *rule,
			    enum acl_field field)
{
	struct ip_address low = { .length = acl->address_length }, high = low;

	acl_value_bytes(rule->low.values[field], low.bytes, low.length);
	acl_value_bytes(rule->high.values[field], high.bytes, high.length);
	if (field == ACL_PROTOCOL)
		text_append(text, " ", "meta l4proto %s", rule->low.values[field] ? "tcp" : "udp");
	else if (field <= ACL_DESTINATION)
		text_append(text, " ", "%s %s %s-%s", low.length == 4 ? "ip" : "ip6",
			    field == ACL_SOURCE ? "saddr" : "daddr", ip_format(&low).text,
			    ip_format(&high).text);
	else
		text_append(text, " ", "th %s %u-%u", keywords[field],
			    (unsigned int)rule->low.values[field],
			    (unsigned int)rule->high.values[field]);
}

int acl_set_up_builtin(const struct builtin *builtin, const struct acl *acl)
{
	char *text = NULL;
	int err;

	for (const struct acl_rule *rule = acl->rules; rule < acl->rules + acl->count; rule++) {
		for (enum acl_field field = 0; field < ACL_FIELDS; field++) {
			if (rule->fields & BIT(field))
				write_condition(&text, acl, rule, field);
		}
		text_append(&text, " ", "%s\n", rule->permits ? "accept" : "drop");
	}
	err = builtin_switch_filter(builtin, 0, "ingress", text);
	free(text);
	return err;
}
