// SPDX-License-Identifier: GPL-2.0
/* Starting, changing and ending the whole of a lab, in its keeper. */
#include <errno.h>
#include <poll.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <unistd.h>

#include "lab/host.h"
#include "lab/keeper.h"
#include "lab/network.h"
#include "util/error.h"
#include "util/text.h"

#define START_TIMEOUT_S 60

/* Open vSwitch has no interface but its programs. Each argument is a port and its VLAN. */
static const char open_vswitch_script[] =
	"set -ef; PATH=$PATH:/usr/sbin:/sbin\n"
	"[ -d /sys/module/openvswitch ] ||\n"
	"  { echo \"the kernel lacks Open vSwitch; run 'modprobe openvswitch'\"; exit 1; }\n"
	"export OVS_RUNDIR=/run/openvswitch OVS_DBDIR=/run/openvswitch\n"
	"if mkdir $OVS_RUNDIR 2>/dev/null; then\n"
	"  ovsdb-tool create\n"
	"  ovsdb-server --remote=punix:$OVS_RUNDIR/db.sock --detach\n"
	"  ovs-vswitchd --pidfile --detach\n"
	"fi\n"
	"for port; do\n"
	"  shift; set -- \"$@\" -- add-port " LAB_BRIDGE " \"${port%/*}\" ${port#*/}\n"
	"done\n"
	"ovs-vsctl --if-exists del-br " LAB_BRIDGE "\n"
	"ovs-vsctl add-br " LAB_BRIDGE " \"$@\"\n";

static int report_output(const struct node *place, const struct lab_node *node, const char *outcome,
			 int output)
{
	off_t size = lseek(output, 0, SEEK_END);
	char tail[256] = "", *last;
	off_t from = size < (off_t)sizeof(tail) ? 0 : size - (off_t)sizeof(tail) + 1;

	if (pread(output, tail, sizeof(tail) - 1, from) < 0)
		*tail = '\0';
	last = text_trim(tail);
	last = strrchr(last, '\n') ? strrchr(last, '\n') + 1 : last;
	return fail(EXIT_UNMEASURED, "line %zu: starting %s %s%s%s", place->line, node->name,
		    outcome, *last ? ": " : "", last);
}

static int await_job(const struct node *place, const struct lab_node *node, int connection,
		     int output, int client)
{
	struct pollfd fds[] = { { connection, POLLIN, 0 }, { client, POLLIN, 0 } };
	struct message answer = {};
	int err;

	if (!poll(fds, ARRAY_SIZE(fds), START_TIMEOUT_S * 1000))
		return report_output(place, node, "takes too long; end a server's command with &",
				     output);
	if (fds[1].revents)
		return fail(EXIT_INTERRUPTED, "interrupted");
	err = message_await(connection, &answer);
	if (!err && strcmp(answer.words.items[0], "0"))
		err = report_output(place, node, "failed", output);
	message_free(&answer);
	return err;
}

static int run_to_end(const struct node *place, const struct lab_node *node, char *const *argv,
		      int client)
{
	int output = memfd_create("output", MFD_CLOEXEC), pair[2], err;
	char *folder = get_current_dir_name();
	const struct job job = { .argv = argv,
				 .environment = environ,
				 .folder = folder ?: "/",
				 .streams = (int[]){ STDIN_FILENO, output, output } };

	if (output < 0 || socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, pair)) {
		err = fail(EXIT_UNMEASURED, "cannot start %s: %s", node->name, strerror(errno));
	} else {
		err = host_spawn(node, &job, pair[1]);
		close(pair[1]);
		err = err ?: await_job(place, node, pair[0], output, client);
		close(pair[0]);
	}
	close(output);
	free(folder);
	return err;
}

static int run_open_vswitch(const struct lab_node *node, int client)
{
	struct message argv = {};
	int err;

	for (const char *const *word = STRINGS("sh", "-c", open_vswitch_script, "sh"); *word;
	     word++)
		message_add(&argv, "%s", *word);
	list_each(port, node->ports) {
		if (port->vlan > 1)
			message_add(&argv, "%s/tag=%u", port->name, port->vlan);
		else
			message_add(&argv, "%s/", port->name);
	}
	list_each(plug, node->plugs)
		message_add(&argv, "%s/", plug->text);
	list_push(argv.words, NULL);
	err = run_to_end(node->source, node, argv.words.items, client);
	message_free(&argv);
	return err;
}

/* All that is fixed once a node runs. */
static char *fixed_settings(const struct lab_node *node)
{
	char *text = xasprintf("%s %d %d %g %llu", node->name, node->kind, node->open_vswitch,
			       node->cpus, (unsigned long long)node->memory_bytes);

	list_each(mount, node->mounts)
		text_append(&text, "\n", "%s\n%s\n%d", mount->inside, mount->outside,
			    mount->read_only);
	list_each(command, node->start)
		text_append(&text, "\n", "%s", command->text);
	return text;
}

static int check_unchanged(const struct lab_node *node, const struct lab_node *old)
{
	char *now = fixed_settings(node), *before = fixed_settings(old);
	int err = 0;

	if (strcmp(now, before))
		err = node_fail(
			node->source,
			"%s is running, so its kind, mounts, limits and start commands cannot change; take the lab down first",
			node->name);
	free(now);
	free(before);
	return err;
}

static int connect_nodes(struct lab *lab, struct lab *old)
{
	return network_build(lab, old) ?: plugs_update(lab) ?: root_write_hosts(lab);
}

struct wiring {
	struct lab *lab;
	int err;
};

static void *wire(void *context)
{
	struct wiring *wiring = context;

	wiring->err = network_build(wiring->lab, NULL);
	return NULL;
}

/* Links and the hosts' files cost the kernel about the same, and need different locks. */
static int build_afresh(struct lab *lab)
{
	int err = network_add_nodes(lab, NULL) ?: root_write_hosts(lab);
	struct wiring wiring = { .lab = lab };
	pthread_t thread;

	if (err)
		return err;
	err = pthread_create(&thread, NULL, wire, &wiring);
	if (err)
		return fail(EXIT_UNMEASURED, "cannot start a thread: %s; see 'ulimit -u'",
			    strerror(err));
	list_each(node, lab->nodes)
		err = err ?: host_start(node);
	pthread_join(thread, NULL);
	return err ?: wiring.err ?: plugs_update(lab);
}

static int start_switches(const struct lab *lab, int client)
{
	int err = 0;

	list_each(node, lab->nodes) {
		if (!err && node->open_vswitch)
			err = run_open_vswitch(node, client);
	}
	return err;
}

static int start_nodes(struct lab *lab, const struct lab *old, int client)
{
	int err = 0;

	list_each(node, lab->nodes) {
		const struct lab_node *was = old ? lab_find(old, node->name) : NULL;

		if (was)
			node->host = was->host;
		else if (!node->host)
			err = err ?: host_start(node);
	}
	err = err ?: start_switches(lab, client);
	list_each(node, lab->nodes) {
		if (old && lab_find(old, node->name))
			continue;
		list_each(command, node->start)
			err = err
				      ?: run_to_end(command, node,
						    (char *[]){ "sh", "-c", command->text, NULL },
						    client);
	}
	return err;
}

int lab_realize(struct lab *lab, struct lab *old, int client)
{
	int err = 0;

	list_each(node, lab->nodes) {
		const struct lab_node *was = old ? lab_find(old, node->name) : NULL;

		if (!err && was)
			err = check_unchanged(node, was);
	}
	if (err)
		return err;
	err = (old ? connect_nodes(lab, old) : build_afresh(lab)) ?: start_nodes(lab, old, client);
	if (err && old && !connect_nodes(old, lab))
		start_switches(old, -1);
	return err;
}

static bool ends(const struct lab_node *node, const struct lab *heir)
{
	return node->host && !(heir && lab_find(heir, node->name));
}

void lab_retire(struct lab *lab, const struct lab *heir)
{
	if (!heir)
		plugs_update(NULL);
	list_each(node, lab->nodes) {
		if (ends(node, heir))
			host_kill(node->host);
	}
	list_each(node, lab->nodes) {
		if (ends(node, heir))
			host_free(node->host);
	}
	network_release(lab, heir);
	lab_free(lab);
}
