// SPDX-License-Identifier: GPL-2.0
/* The process that owns a lab, and answers its clients. */
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

#include "lab/host.h"
#include "lab/keeper.h"
#include "util/error.h"

/* In the list of what is watched; connections follow. */
enum {
	SIGNALS,
	OUTER_LISTENER,
	INNER_LISTENER,
	FIRST_CONNECTION,
};

struct keeper {
	struct lab *lab;
	DECLARE_LIST(struct pollfd) watched;
	int founder; /* the connection that the lab ends with, or -1 */
	bool ending;
};

struct request {
	struct keeper *keeper;
	int connection;
	char **words; /* after the verb */
	struct message message;
	struct message answer;
	bool handed_over; /* another process answers */
};

static void do_describe(struct request *request)
{
	const struct lab *lab = request->keeper->lab;

	message_add(&request->answer, "%s", lab->path);
	for (enum lab_kind kind = LAB_HOST; kind <= LAB_ROUTER; kind++)
		message_add(&request->answer, "%zu", lab_count(lab, kind));
}

/* An empty pattern is the first node, which is a host if there is any. */
static void do_select(struct request *request)
{
	const struct lab *lab = request->keeper->lab;
	const char *pattern = *request->words[0] ? request->words[0] : lab->nodes.items[0]->name;
	struct name_list names = {};

	if (!strcmp(pattern, "all")) {
		list_each(node, lab->nodes) {
			if (node->kind == LAB_HOST)
				message_add(&request->answer, "%s", node->name);
		}
	} else if (!names_expand(pattern, &names)) {
		list_each(name, names) {
			if (lab_need(lab, name))
				message_add(&request->answer, "%s", name);
		}
	}
	names_free(&names);
}

/* NODE FOLDER TERMINAL ARGUMENT-COUNT ARGUMENT... VARIABLE... */
static void do_exec(struct request *request)
{
	const struct lab_node *node = lab_need(request->keeper->lab, request->words[0]);
	size_t count = strtoul(request->words[3], NULL, 10);
	struct job job = { .folder = request->words[1],
			   .terminal = *request->words[2] == '1',
			   .streams = request->message.fds };
	char **argv;

	if (!node)
		return;
	if (!count || count > request->message.words.count - 5 || request->message.fd_count != 3) {
		fail(EXIT_UNMEASURED, "the command did not reach the lab whole; see 'ulimit -n'");
		return;
	}
	argv = xcalloc(count + 1, sizeof(*argv));
	job.argv = memcpy(argv, request->words + 4, count * sizeof(*argv));
	job.environment = request->words + 4 + count;
	request->handed_over = !host_spawn(node, &job, request->connection);
	free(argv);
}

static void give_file(struct request *request, const char *path, int flags)
{
	int fd = open(path, flags | O_CLOEXEC);

	if (fd < 0) {
		fail(EXIT_UNMEASURED, "cannot open %s: %s", path, strerror(errno));
		return;
	}
	message_add_fd(&request->answer, fd);
	close(fd);
}

static void do_terminal(struct request *request)
{
	give_file(request, STAGE "/dev/ptmx", O_RDWR | O_NOCTTY);
}

static void do_ports(struct request *request)
{
	list_each(node, request->keeper->lab->nodes) {
		if (node->kind == LAB_HOST && node->ports.count)
			message_add(&request->answer, "%s/%s", node->name,
				    node->ports.items[0]->name);
	}
}

static void do_interfaces(struct request *request)
{
	list_each(node, request->keeper->lab->nodes) {
		list_each(port, node->ports)
			message_add(&request->answer, "%s/%s", node->name, port->name);
		list_each(plug, node->plugs)
			message_add(&request->answer, "%s/%s", node->name, plug->text);
	}
}

static void add_cores(struct message *answer, const struct lab *lab)
{
	cpu_set_t taken = {};

	list_each(node, lab->nodes)
		CPU_OR(&taken, &taken, &node->cores);
	for (int core = 0; core < CPU_SETSIZE; core++) {
		if (CPU_ISSET(core, &taken))
			message_add(answer, "%d", core);
	}
}

/* An interface that a host made by itself is a port too, of which nothing is known. */
static void do_port(struct request *request)
{
	const struct lab_node *node = lab_need(request->keeper->lab, request->words[0]);
	struct message *answer = &request->answer;
	const struct lab_port *port;

	if (!node)
		return;
	port = lab_find_port(node, request->words[1]) ?: &(struct lab_port){};
	for (int family = 0; family < IP_FAMILIES; family++)
		message_add(answer, "%s", ip_prefix_text(&port->spares[family]).text);
	for (int family = 0; family < IP_FAMILIES; family++)
		message_add(answer, "%s",
			    ip_address_text(lab_gateway(port, family) ?: &(struct ip){}).text);
	message_add(answer, "%p", (void *)port->segment);
	message_add(answer, "%llu", (unsigned long long)port->wire.shaper.wire_bps);
	add_cores(answer, request->keeper->lab);
	message_add_fd(answer, node->netns->fd);
	give_file(request, "/proc/self/ns/user", O_RDONLY);
	give_file(request, "/proc/self/ns/net", O_RDONLY);
}

static void do_apply(struct request *request)
{
	struct lab **running = &request->keeper->lab, *lab;

	if (lab_load(request->words[0], &lab))
		return;
	if (lab_realize(lab, *running, request->connection)) {
		lab_retire(lab, *running);
		return;
	}
	lab_retire(*running, lab);
	*running = lab;
}

static void do_detach(struct request *request)
{
	request->keeper->founder = -1;
}

static void do_down(struct request *request)
{
	request->keeper->ending = true;
}

static const struct verb {
	const char *name;
	void (*run)(struct request *request);
	size_t arguments;
	bool for_hosts; /* a host must not mount the machine's folders, or take its interfaces */
} verbs[] = {
	{ "describe", do_describe, 0, true }, { "select", do_select, 1, true },
	{ "exec", do_exec, 4, true },	      { "terminal", do_terminal, 0, true },
	{ "ports", do_ports, 0, true },	      { "port", do_port, 2, false },
	{ "apply", do_apply, 1, false },      { "detach", do_detach, 0, false },
	{ "down", do_down, 0, false },	      { "interfaces", do_interfaces, 0, false },
};

static bool comes_from_host(int connection)
{
	struct sockaddr_un address = {};
	socklen_t size = sizeof(address);

	return getsockname(connection, (struct sockaddr *)&address, &size) || address.sun_path[0];
}

static void dispatch(struct request *request)
{
	const struct name_list *words = &request->message.words;

	for (const struct verb *verb = verbs; verb < verbs + ARRAY_SIZE(verbs); verb++) {
		if (words->count <= verb->arguments || strcmp(verb->name, words->items[0]))
			continue;
		request->words = words->items + 1;
		if (verb->for_hosts || !comes_from_host(request->connection))
			verb->run(request);
		else
			fail(EXIT_USAGE,
			     "a lab's host can only run commands; do this from outside");
		return;
	}
	fail(EXIT_UNMEASURED, "another version of dctest started this lab; use that one");
}

/* Whether the connection stays. */
static bool serve(struct keeper *keeper, int connection)
{
	struct request request = { .keeper = keeper, .connection = connection };
	int err = message_receive(connection, &request.message);

	if (!err)
		dispatch(&request);
	if (!err && !request.handed_over)
		message_answer(connection, &request.answer);
	message_free(&request.message);
	keeper->ending |= err && connection == keeper->founder;
	return !err && !request.handed_over;
}

static void watch(struct keeper *keeper, int fd)
{
	list_push(keeper->watched, (struct pollfd){ fd, POLLIN, 0 });
}

static void admit(struct keeper *keeper, int listener)
{
	int connection = accept4(listener, NULL, NULL, SOCK_CLOEXEC);

	if (connection >= 0 && peer_is_owner(connection))
		watch(keeper, connection);
	else if (connection >= 0)
		close(connection);
}

static void serve_all(struct keeper *keeper)
{
	poll(keeper->watched.items, keeper->watched.count, -1);
	for (size_t i = keeper->watched.count; !keeper->ending && i--;) {
		struct pollfd ready = keeper->watched.items[i];

		if (!ready.revents)
			continue;
		if (i == SIGNALS) {
			keeper->ending = true;
		} else if (i < FIRST_CONNECTION) {
			admit(keeper, ready.fd);
		} else if (!serve(keeper, ready.fd)) {
			close(ready.fd);
			keeper->watched.items[i] = keeper->watched.items[--keeper->watched.count];
		}
	}
}

static int listen_inside(void)
{
	struct sockaddr_un address = { .sun_family = AF_UNIX, .sun_path = STAGE LAB_SOCKET };
	int fd = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0);

	if (fd < 0 || bind(fd, (struct sockaddr *)&address, sizeof(address)) ||
	    listen(fd, SOMAXCONN))
		return fail(EXIT_UNMEASURED, "cannot listen for the hosts: %s", strerror(errno));
	return fd;
}

static int catch_signals(void)
{
	sigset_t endings;

	signal(SIGCHLD, SIG_IGN);
	sigemptyset(&endings);
	sigaddset(&endings, SIGTERM);
	sigaddset(&endings, SIGINT);
	sigprocmask(SIG_BLOCK, &endings, NULL);
	return signalfd(-1, &endings, SFD_CLOEXEC);
}

/* A pipe that stayed open here would keep whoever reads the founder's output waiting. */
static void leave_founder(int low, int high)
{
	int null = open("/dev/null", O_RDWR);

	for (int fd = 0; fd <= STDERR_FILENO; fd++)
		dup2(null, fd);
	close_range(STDERR_FILENO + 1, low - 1, 0);
	close_range(low + 1, high - 1, 0);
	close_range(high + 1, ~0U, 0);
	umask(0);
}

void keeper_main(struct lab *lab, int listener, int founder)
{
	struct keeper keeper = { .lab = lab, .founder = founder };

	leave_founder(listener < founder ? listener : founder,
		      listener < founder ? founder : listener);
	watch(&keeper, catch_signals());
	watch(&keeper, listener);
	if (!hosts_prepare())
		watch(&keeper, listen_inside());
	watch(&keeper, founder);
	keeper.ending = failure_status() || lab_realize(lab, NULL, founder);
	message_answer(founder, &(struct message){});

	while (!keeper.ending)
		serve_all(&keeper);
	lab_retire(keeper.lab, NULL);
	/* The name is free by the time that a client sees its connection end. */
	shutdown(listener, SHUT_RDWR);
	close(listener);
	_exit(0);
}
