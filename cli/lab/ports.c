// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "lab/keeper.h"
#include "lab/netns.h"
#include "lab/ports.h"
#include "options/common.h"
#include "util/error.h"
#include "util/text.h"

struct found_port {
	char *name;
	struct message answer;
};

static struct {
	int connection;
	bool temporary;
	bool steered;
	cpu_set_t cores; /* this process's own, before it gave way to the lab's devices */
	DECLARE_LIST(struct found_port *) ports;
	struct name_list texts; /* of the options that were filled in */
} state = { .connection = -1 };

/* NODE, of a port that is NODE/IFACE and is not in a named namespace. */
static char *node_of(const char *port, bool lab_given)
{
	int length = (int)strcspn(port, "/:");
	char *path = xasprintf("/run/netns/%.*s", length, port);
	bool elsewhere = port[length] != '/' || (!lab_given && !access(path, F_OK));

	free(path);
	return elsewhere ? NULL : xasprintf("%.*s", length, port);
}

static int find_lab_with(const char *node, const char *remedy)
{
	struct name_list labs = {};
	size_t count = 0;

	keeper_list(&labs);
	list_each(name, labs) {
		int connection = keeper_try(name);

		if (connection >= 0 && !message_ask(connection, STRINGS("select", node), NULL) &&
		    !count++)
			state.connection = connection;
		else if (connection >= 0)
			close(connection);
		failure_clear();
	}
	names_free(&labs);
	if (count > 1)
		return fail(EXIT_USAGE, "%zu labs have a %s; %s", count, node, remedy);
	return 0;
}

static int look_up(const char *name, const char *node)
{
	struct found_port *port = xcalloc(1, sizeof(*port));

	port->name = xstrdup(name);
	list_push(state.ports, port);
	return message_ask(state.connection, STRINGS("port", node, name + strlen(node) + 1),
			   &port->answer);
}

static int find_port(const char *name, bool lab_given)
{
	char *node = node_of(name, lab_given);
	int err = 0;

	if (node && *node && state.connection < 0)
		err = find_lab_with(node, "name one with --lab");
	if (!err && node && state.connection >= 0)
		err = look_up(name, node);
	free(node);
	return err;
}

static int open_lab(const char *which)
{
	char *name = NULL;

	state.connection = keeper_try(which);
	state.temporary = state.connection < 0 && (strpbrk(which, "./") || !access(which, F_OK));
	if (state.temporary)
		state.connection = keeper_start_temporary(which, &name);
	else if (state.connection < 0)
		state.connection = keeper_connect(which);
	free(name);
	return state.connection < 0 ? state.connection : 0;
}

/* Takes over @text, which may be NULL. */
static int fill_in(struct options *options, const char *name, char *text)
{
	return text ? options_set(options, name, list_push(state.texts, text)) : 0;
}

static int choose_ports(struct options *options)
{
	struct message answer = {};
	int err = message_ask(state.connection, STRINGS("ports"), &answer);
	char *all = NULL;

	if (!err && !answer.words.count)
		err = fail(EXIT_USAGE,
			   "no host of the lab has a link; name the ports with --ports");
	for (size_t i = 0; !err && i < answer.words.count; i++)
		text_append(&all, ",", "%s", answer.words.items[i]);
	message_free(&answer);
	return err ?: fill_in(options, "ports", all);
}

/* Of all ports, with commas; NULL unless each has one. */
static char *join_words(enum port_word word)
{
	char *all = NULL;

	list_each(port, state.ports) {
		const char *text = port->answer.words.items[word];

		if (!*text || !strcmp(text, "0")) {
			free(all);
			return NULL;
		}
		text_append(&all, ",", "%s", text);
	}
	return all;
}

static bool is_routed(void)
{
	list_each(port, state.ports) {
		if (strcmp(port->answer.words.items[PORT_SEGMENT],
			   state.ports.items[0]->answer.words.items[PORT_SEGMENT]))
			return true;
	}
	return false;
}

static bool takes(const struct options *options, const char *name)
{
	const struct option_spec *spec;

	for (size_t i = 0; (spec = options_spec(options, i)); i++) {
		if (!strcmp(spec->name, name))
			return !options_given(options, name);
	}
	return false;
}

/* The addresses are spare ones: a host would answer frames that are sent to its own. */
static int fill_in_routing(struct options *options)
{
	int family = options_given(options, "ipv6") ? IP_V6 : IP_V4;

	if (!is_routed() || !takes(options, "address") || !takes(options, "gateway"))
		return 0;
	for (; family < IP_FAMILIES; family++) {
		char *addresses = join_words(PORT_ADDRESSES + family);
		char *gateways = join_words(PORT_GATEWAYS + family);

		if (addresses && gateways) {
			int err = fill_in(options, "address", addresses);

			return fill_in(options, "gateway", gateways) ?: err;
		}
		free(addresses);
		free(gateways);
	}
	return 0;
}

static void avoid_cores(const struct message *answer)
{
	cpu_set_t left;

	if (answer->words.count == PORT_WORDS || sched_getaffinity(0, sizeof(left), &state.cores))
		return;
	left = state.cores;
	for (size_t i = PORT_WORDS; i < answer->words.count; i++) {
		unsigned long core = strtoul(answer->words.items[i], NULL, 10);

		CPU_CLR(core, &left);
	}
	state.steered = !sched_setaffinity(0, sizeof(left), &left);
	if (!state.steered)
		note("the lab's devices have every core, so the tester shares one with them");
}

/* With the keeper's network, since there would be no way back to the machine's. */
static int gain_rights(const struct message *answer)
{
	if (geteuid() && (setns(answer->fds[PORT_KEEPER_USERNS], CLONE_NEWUSER) ||
			  setns(answer->fds[PORT_KEEPER_NETNS], CLONE_NEWNET)))
		return fail(EXIT_UNMEASURED, "cannot enter the lab: %s", strerror(errno));
	return 0;
}

int lab_ports_begin(struct options *options)
{
	const struct port_options *given = options_get(options, &port_group);
	int err = 0;

	if (!given)
		return 0;
	if (given->lab)
		err = open_lab(given->lab);
	if (!err && given->lab && !given->ports.count)
		err = choose_ports(options);
	for (size_t i = 0; !err && i < given->ports.count; i++)
		err = find_port(given->ports.items[i], given->lab);
	for (size_t i = 0; !err && i < given->to.count; i++)
		err = find_port(given->to.items[i], given->lab);
	if (err || !state.ports.count)
		return err;

	avoid_cores(&state.ports.items[0]->answer);
	if (state.ports.count == given->ports.count + given->to.count) {
		if (takes(options, "speed"))
			err = fill_in(options, "speed", join_words(PORT_SPEED));
		err = err ?: fill_in_routing(options);
	}
	return err ?: gain_rights(&state.ports.items[0]->answer);
}

static void forget_ports(void)
{
	list_each(port, state.ports) {
		message_free(&port->answer);
		free(port->name);
		free(port);
	}
	state.ports.count = 0;
}

int lab_ports_visit(const char *lab, char *const *names,
		    int (*visit)(const char *name, const struct lab_port_place *place,
				 void *context),
		    void *context)
{
	struct message all = {};
	int err = lab ? open_lab(lab) : 0;

	if (!err && lab && !*names) {
		err = message_ask(state.connection, STRINGS("interfaces"), &all);
		list_push(all.words, NULL);
		names = all.words.items;
	}
	/* One at a time, since each answer holds descriptors. */
	for (; !err && *names; names++) {
		struct lab_port_place place = {};

		err = find_port(*names, lab);
		if (!err && state.ports.count) {
			const struct message *answer = &state.ports.items[0]->answer;

			place.netns_fd = answer->fds[PORT_NETNS];
			place.speed_bps = strtoull(answer->words.items[PORT_SPEED], NULL, 10);
			err = gain_rights(answer);
		}
		err = err ?: visit(*names, &place, context);
		forget_ports();
	}
	message_free(&all);
	return err;
}

static int open_host(const char *node)
{
	struct message answer = {};
	int ret = message_ask(state.connection, STRINGS("port", node, "lo"), &answer);

	ret = ret ?: gain_rights(&answer);
	if (!ret) {
		ret = fcntl(answer.fds[PORT_NETNS], F_DUPFD_CLOEXEC, 0);
		if (ret < 0)
			ret = fail(EXIT_UNMEASURED, "cannot enter the lab: %s", strerror(errno));
	}
	message_free(&answer);
	return ret;
}

int lab_open_netns(const char *name)
{
	char *port = xasprintf("%s/lo", name), *node = node_of(port, false);
	bool may_be_host = node && *node && !strcmp(node, name);
	int err = 0;

	free(node);
	free(port);
	if (may_be_host && state.connection < 0)
		err = find_lab_with(name, "run the command there with 'dctest lab exec --lab'");
	if (err)
		return err;
	return may_be_host && state.connection >= 0 ? open_host(name) : netns_open_named(name);
}

void lab_ports_end(void)
{
	forget_ports();
	free(state.ports.items);
	names_free(&state.texts);
	if (state.steered)
		sched_setaffinity(0, sizeof(state.cores), &state.cores);
	if (state.connection >= 0 && state.temporary)
		keeper_stop(state.connection);
	else if (state.connection >= 0)
		close(state.connection);
	state = (__typeof__(state)){ .connection = -1 };
}

int lab_port_netns(const char *name)
{
	list_each(port, state.ports) {
		if (!strcmp(port->name, name))
			return port->answer.fds[PORT_NETNS];
	}
	return 0;
}
