// SPDX-License-Identifier: GPL-2.0
/* A remote host's life, and calls to its agent. */
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/eventfd.h>
#include <sys/socket.h>
#include <unistd.h>

#include "host/clock.h"
#include "remote/hosts.h"
#include "remote/remote.h"

/* For an agent whose heart beats while its work is stuck. */
#define REPLY_WAIT_NS (120 * NSEC_PER_SEC)
#define EXIT_WAIT_NS  (5 * NSEC_PER_SEC)
#define LOGIN_WAIT_NS (2 * NSEC_PER_SEC)

#define ERRNO_MAX 4095

struct call {
	struct call *next;
	struct wire_request request;
	struct message *reply;
	bool wanted;
};

struct word {
	struct word *next;
	char text[];
};

int dct_remote_lost(struct remote *remote)
{
	struct dctest *tester = remote->engine.tester;
	int err = dct_link_error(&remote->link);

	if (err == -EPIPE && !__atomic_load_n(&remote->link.greeted, __ATOMIC_RELAXED))
		return dct_fail(
			tester, -EHOSTDOWN,
			"no agent started on %s; check the login, and that dctest is on the PATH there or named by --agent",
			remote->name);
	return dct_fail(tester, -EHOSTDOWN, "%s host %s: its agent %s",
			remote->ready ? "lost" : "cannot use", remote->name, remote->link.why);
}

int dct_remote_nonsense(struct remote *remote)
{
	dct_link_fail(&remote->link, -EPROTO, "sent a malformed answer");
	return dct_remote_lost(remote);
}

int dct_remote_failed(struct remote *remote, uint32_t error, const uint8_t *text, size_t length)
{
	struct dctest *tester = remote->engine.tester;

	if (error > ERRNO_MAX)
		return dct_remote_nonsense(remote);
	/* To callers, -EINTR is a signal of their own. */
	return dct_fail(tester, error == EINTR ? -EIO : -(int)error, "%s: %.*s%s", remote->name,
			(int)dp_min(length, sizeof(tester->error)), text,
			error == EPERM ? " (there: --agent 'sudo dctest')" : "");
}

const char *dct_remote_word(struct remote *remote, const char *text, size_t size)
{
	size_t length = strnlen(text, size);
	struct word *word;

	for (word = remote->words; length && word; word = word->next) {
		if (strlen(word->text) == length && !memcmp(word->text, text, length))
			return word->text;
	}
	word = length ? calloc(1, sizeof(*word) + length + 1) : NULL;
	if (!word)
		return NULL;
	word->next = remote->words;
	remote->words = word;
	return memcpy(word->text, text, length);
}

static struct call *find_call(const struct remote *remote, const struct wire_request *request)
{
	struct call *call = remote->calls;

	while (call && (!call->wanted || memcmp(&call->request, request, sizeof(*request)) != 0))
		call = call->next;
	return call;
}

static struct call *add_call(struct remote *remote, const struct wire_request *request,
			     const void *data, size_t length, bool wanted)
{
	struct call *call = malloc(sizeof(*call));

	if (!call) {
		dct_link_fail(&remote->link, -ENOMEM, "needs more memory than there is here");
		return NULL;
	}
	*call = (struct call){ .request = *request, .wanted = wanted };
	*remote->calls_end = call;
	remote->calls_end = &call->next;
	dct_link_send(&remote->link, WIRE_REQUEST, request, sizeof(*request), data, length);
	return call;
}

bool dct_remote_posted(const struct remote *remote, struct wire_request request)
{
	return find_call(remote, &request);
}

void dct_remote_post(struct remote *remote, struct wire_request request, const void *data,
		     size_t length)
{
	if (!find_call(remote, &request))
		add_call(remote, &request, data, length, true);
}

void dct_remote_tell(struct remote *remote, struct wire_request request, const void *data,
		     size_t length)
{
	add_call(remote, &request, data, length, false);
}

/* Gives the calls the replies that have come, and drops those that are done with. */
static void collect(struct remote *remote)
{
	struct call **place = &remote->calls;

	while (*place) {
		struct call *call = *place;

		if (!call->reply)
			call->reply = dct_link_take(&remote->link, LINK_CALLS);
		if (!call->reply)
			return;
		if (call->wanted) {
			place = &call->next;
			continue;
		}
		*place = call->next;
		free(call->reply);
		free(call);
	}
	remote->calls_end = place;
}

void dct_remote_forget(struct remote *remote)
{
	for (struct call *call = remote->calls; call; call = call->next)
		call->wanted = false;
	collect(remote);
}

static int await_reply(struct remote *remote, struct call *call)
{
	uint64_t until_ns = dct_clock_now() + REPLY_WAIT_NS;

	for (;;) {
		int err = dct_link_error(&remote->link);

		collect(remote);
		if (call->reply)
			return 0;
		if (err)
			return dct_remote_lost(remote);
		if (dct_clock_now() >= until_ns)
			dct_link_fail(&remote->link, -ETIMEDOUT, "has not answered for 120 s");
		/* Only a login can take long, and only then does a signal leave nothing half done. */
		if (dct_link_wait(&remote->link, until_ns) && !remote->ready)
			return dct_fail(remote->engine.tester, -EINTR, "interrupted");
	}
}

static void remove_call(struct remote *remote, struct call *call)
{
	struct call **place = &remote->calls;

	while (*place != call)
		place = &(*place)->next;
	*place = call->next;
	if (!call->next)
		remote->calls_end = place;
	free(call);
}

int dct_remote_call(struct remote *remote, struct wire_request request, const void *data,
		    size_t length, struct answer *answer)
{
	struct call *call = find_call(remote, &request)
				    ?: add_call(remote, &request, data, length, true);
	int err = call ? await_reply(remote, call) : dct_remote_lost(remote);
	const struct wire_reply *reply;
	struct message *message;

	*answer = (struct answer){};
	/* The wait may have used up the signal that frames are queued. */
	eventfd_write(remote->link.ready_fd, 1);
	if (err || !call)
		return err;
	message = call->reply;
	remove_call(remote, call);

	reply = (const void *)message->data;
	if (message->length < sizeof(*reply) || reply->op != request.op ||
	    reply->now_ns > OFFSET_TIME_MAX)
		err = dct_remote_nonsense(remote);
	else if (reply->error)
		err = dct_remote_failed(remote, reply->error, message->data + sizeof(*reply),
					message->length - sizeof(*reply));
	if (err) {
		free(message);
		return err;
	}
	*answer = (struct answer){ message, message->data + sizeof(*reply),
				   message->length - sizeof(*reply), reply->now_ns };
	return 0;
}

int dct_remote_get(struct remote *remote, struct wire_request request, void *to, size_t size)
{
	struct answer answer;
	int err = dct_remote_call(remote, request, NULL, 0, &answer);

	if (!err && answer.length != size)
		err = dct_remote_nonsense(remote);
	else if (!err && answer.length)
		memcpy(to, answer.data, size);
	free(answer.message);
	return err;
}

int dct_remote_await(struct remote *remote)
{
	struct wire_hello hello = {};
	int err;

	if (remote->ready)
		return 0;
	err = dct_remote_get(remote, (struct wire_request){ .op = OP_HELLO }, &hello,
			     sizeof(hello));
	if (err)
		return err;
	remote->clock_resolution_ns = dp_min(hello.clock_resolution_ns, NSEC_PER_SEC);
	remote->ready = true;
	return 0;
}

static const struct link_ops link_ops = {
	.own_name = WIRE_CONTROLLER,
	.other_name = WIRE_AGENT,
	.types = 1 << WIRE_BEAT | 1 << WIRE_TIME | 1 << WIRE_REPLY | 1 << WIRE_FRAME |
		 1 << WIRE_ENDED,
	.clock_message = dct_remote_timed,
	.tick = dct_remote_tick,
};

static int remote_create(struct dctest *tester, const char *name, int socket)
{
	struct remote *remote = calloc(1, sizeof(*remote));
	int err = -ENOMEM;

	if (!remote)
		return dct_no_memory(tester);
	remote->name = strdup(name);
	remote->calls_end = &remote->calls;
	dct_remote_clock_init(&remote->clock);
	if (remote->name)
		err = dct_link_start(&remote->link, &link_ops, socket, socket);
	if (err) {
		free(remote->name);
		free(remote);
		return dct_fail(tester, err, "cannot talk to %s: %s", name, strerror(-err));
	}
	remote->engine = (struct engine){ .ops = &dct_remote_engine,
					  .tester = tester,
					  .fd = remote->link.ready_fd };
	dct_remote_post(remote, (struct wire_request){ .op = OP_HELLO }, NULL, 0);
	tester->engines[ENGINES_MAX + tester->host_count] = &remote->engine;
	return (int)tester->host_count++;
}

int dctest_host_attach(struct dctest *tester, const char *name, int socket)
{
	int host;

	if (tester->host_count == DCTEST_HOSTS_MAX)
		host = dct_fail(tester, -E2BIG, "a test has at most %d hosts", DCTEST_HOSTS_MAX);
	else
		host = remote_create(tester, name, socket);
	if (host < 0)
		close(socket);
	return host;
}

void dct_hosts_dismiss(struct dctest *tester)
{
	for (unsigned int i = 0; i < tester->host_count; i++) {
		struct remote *remote = dct_remote(tester, i);
		bool lost = dct_link_error(&remote->link);

		dct_link_stop(&remote->link);
		/* One that is still logging in may yet open the ports that it has been asked for. */
		if (!lost)
			remote->exit_ns = dct_clock_now() +
					  (remote->link.greeted ? EXIT_WAIT_NS : LOGIN_WAIT_NS);
		shutdown(remote->link.out_fd, SHUT_WR);
	}
}

/* Once the agent has closed its end, its ports are free for the next test. */
static void await_exit(int fd, uint64_t until_ns)
{
	struct timespec left;
	char bytes[16384];

	do {
		left = dct_clock_left(until_ns);
	} while (dct_clock_now() < until_ns &&
		 ppoll(&(struct pollfd){ fd, POLLIN, 0 }, 1, &left, NULL) > 0 &&
		 read(fd, bytes, sizeof(bytes)) > 0);
}

void dct_remote_destroy(struct engine *engine)
{
	struct remote *remote = dct_remote_of(engine);

	await_exit(remote->link.in_fd, remote->exit_ns);
	close(remote->link.in_fd);
	dct_ptp_close(&remote->clock.own_ptp);
	while (remote->calls) {
		free(remote->calls->reply);
		remove_call(remote, remote->calls);
	}
	for (struct word *word = remote->words, *next; word; word = next) {
		next = word->next;
		free(word);
	}
	free(remote->name);
	free(remote);
}

int dctest_host_ask(struct dctest *tester, unsigned int host, const void *question, size_t length,
		    void *answer, size_t room)
{
	struct answer got = {};
	struct remote *remote;
	int err;

	if (host >= tester->host_count || length > DCTEST_ANSWER_MAX)
		return dct_fail(tester, -EINVAL, "there is no such host, or the question is long");
	remote = dct_remote(tester, host);
	err = dct_remote_await(remote)
		      ?: dct_remote_call(remote, (struct wire_request){ .op = OP_ASK }, question,
					 length, &got);
	if (!err && got.length > room)
		err = dct_remote_nonsense(remote);
	if (!err && got.length)
		memcpy(answer, got.data, got.length);
	free(got.message);
	return err ?: (int)got.length;
}
