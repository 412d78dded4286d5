/* SPDX-License-Identifier: GPL-2.0 */
/* A client of the module's own interface, without the library's checks in front of it. */
#ifndef SELFTESTS_KMOD_CLIENT_H
#define SELFTESTS_KMOD_CLIENT_H

#include <fcntl.h>
#include <linux/genetlink.h>
#include <net/if.h>
#include <poll.h>
#include <sys/syscall.h>

#include "compile/compile.h"
#include "engines/fixture.h"
#include "host/clock.h"
#include "host/netlink.h"

/* For what has to happen, however slow the guest is. */
#define PATIENCE_MS 60000

struct client {
	struct netlink *netlink;
	int family;
	int ended;	     /* 1, or the failure's -errno */
	unsigned int frames; /* that it got as a listener */
};

static inline void client_notified(const struct nlmsghdr *message, void *context)
{
	const struct nlattr *error = dct_netlink_find(message, GENL_HDRLEN, DCTEST_A_ERROR);
	const struct genlmsghdr *header = mnl_nlmsg_get_payload(message);
	struct client *client = context;

	if (header->cmd == DCTEST_CMD_FRAME)
		client->frames++;
	else if (client->ended >= 0)
		client->ended = error ? -(int)mnl_attr_get_u32(error) : 1;
}

static inline int client_open(struct client *client)
{
	*client = (struct client){ .netlink = dct_netlink_open(NETLINK_GENERIC) };
	if (!client->netlink)
		return -errno;
	client->netlink->notified = client_notified;
	client->netlink->context = client;
	client->family = dct_genl_family(client->netlink, DCTEST_GENL_NAME);
	return client->family < 0 ? client->family : 0;
}

static inline void client_close(struct client *client)
{
	dct_netlink_close(client->netlink);
	client->netlink = NULL;
}

static inline uint32_t client_portid(const struct client *client)
{
	return mnl_socket_get_portid(client->netlink->socket);
}

static inline struct nlmsghdr *begin(struct client *client, int command)
{
	return dct_genl_begin(client->netlink, client->family, command);
}

static inline int talk(struct client *client)
{
	return dct_netlink_talk(client->netlink, NULL, NULL);
}

static inline bool explained(const struct client *client, int err)
{
	return strcmp(client->netlink->refusal, strerror(-err));
}

static inline int command(struct client *client, int number)
{
	begin(client, number);
	return talk(client);
}

static inline int open_port(struct client *client, int number, unsigned int ifindex, int netns_fd)
{
	struct nlmsghdr *request = begin(client, DCTEST_CMD_PORT_OPEN);

	mnl_attr_put_u32(request, DCTEST_A_PORT, number);
	mnl_attr_put_u32(request, DCTEST_A_IFINDEX, ifindex);
	mnl_attr_put(request, DCTEST_A_ANALYSE, 0, "");
	if (netns_fd >= 0)
		mnl_attr_put_u32(request, DCTEST_A_NETNS_FD, netns_fd);
	return talk(client);
}

/* A new client, with the ends of make_cable() as ports 0 and 1. */
static inline int open_cable(struct client *client)
{
	return client_open(client) ?: open_port(client, 0, if_nametoindex("a"), -1) ?:
		open_port(client, 1, if_nametoindex("b"), -1);
}

static inline int listen_to_frames(struct client *client, const struct client *listener)
{
	mnl_attr_put_u32(begin(client, DCTEST_CMD_LISTEN), DCTEST_A_LISTENER,
			 client_portid(listener));
	return talk(client);
}

static inline int write_table(struct client *client, int table, uint32_t first, const void *data,
			      size_t size)
{
	struct nlmsghdr *request = begin(client, DCTEST_CMD_TRIAL_WRITE);

	mnl_attr_put_u32(request, DCTEST_A_TABLE, table);
	mnl_attr_put_u32(request, DCTEST_A_FIRST, first);
	mnl_attr_put(request, DCTEST_A_DATA, size, data ?: "");
	return talk(client);
}

static inline int new_trial(struct client *client, const __u32 *lengths)
{
	int err;

	mnl_attr_put(begin(client, DCTEST_CMD_TRIAL_NEW), DCTEST_A_LENGTHS,
		     DCT_TABLE_COUNT * sizeof(*lengths), lengths);
	err = talk(client);
	client->ended = 0;
	return err;
}

static inline int write_trial(struct client *client, const struct dp_program *program)
{
	int err = new_trial(client, program->lengths);

	for (int i = 0; i < DCT_TABLE_COUNT; i++) {
		size_t size = dp_entry_size(i), most = NETLINK_BUFFER_SIZE / 2 / size;

		for (size_t first = 0; !err && first < program->lengths[i]; first += most)
			err = write_table(client, i, first,
					  (char *)program->tables[i] + first * size,
					  dp_min(program->lengths[i] - first, most) * size);
	}
	return err;
}

static inline int arm(struct client *client, const struct dp_program *program)
{
	return write_trial(client, program) ?: command(client, DCTEST_CMD_TRIAL_ARM);
}

/* Lanes and receivers on ports that are not open are checked, and then left out. */
static inline int arm_partly(struct client *client, const struct dp_program *program)
{
	int err = write_trial(client, program);

	if (err)
		return err;
	mnl_attr_put(begin(client, DCTEST_CMD_TRIAL_ARM), DCTEST_A_PARTIAL, 0, "");
	return talk(client);
}

static inline int start(struct client *client)
{
	mnl_attr_put_u64(begin(client, DCTEST_CMD_TRIAL_START), DCTEST_A_START_NS, dct_clock_now());
	return talk(client);
}

static inline void keep_counters(const struct nlmsghdr *message, void *next)
{
	const struct nlattr *data = dct_netlink_find(message, GENL_HDRLEN, DCTEST_A_DATA);

	*(void **)next = mempcpy(*(void **)next, mnl_attr_get_payload(data),
				 mnl_attr_get_payload_len(data));
}

/* @to may be NULL. */
static inline int get_counters(struct client *client, int counters, int owner, int first, int count,
			       void *to)
{
	struct nlmsghdr *request = begin(client, DCTEST_CMD_COUNTERS_GET);

	request->nlmsg_flags |= NLM_F_DUMP;
	mnl_attr_put_u32(request, DCTEST_A_COUNTERS, counters);
	mnl_attr_put_u32(request, DCTEST_A_OWNER, owner);
	mnl_attr_put_u32(request, DCTEST_A_FIRST, first);
	mnl_attr_put_u32(request, DCTEST_A_COUNT, count);
	return dct_netlink_talk(client->netlink, to ? keep_counters : NULL, &to);
}

static inline int await_end(struct client *client, int milliseconds)
{
	struct pollfd readable = { mnl_socket_get_fd(client->netlink->socket), POLLIN };

	if (!client->ended && poll(&readable, 1, milliseconds) > 0)
		dct_netlink_drain(client->netlink, 1);
	return client->ended;
}

/* Polls, and is true if @condition came to hold. */
#define eventually(condition)                                            \
	({                                                               \
		uint64_t end_ = dct_clock_now() + PATIENCE_MS * MSEC;    \
		bool held_;                                              \
                                                                         \
		while (!(held_ = (condition)) && dct_clock_now() < end_) \
			usleep(1000);                                    \
		held_;                                                   \
	})

static inline bool file_has(const char *path, const char *text)
{
	int fd = open(path, O_RDONLY | O_CLOEXEC);
	char content[512] = "";

	if (fd < 0)
		return false;
	if (read(fd, content, sizeof(content) - 1) < 0)
		*content = 0;
	close(fd);
	return strstr(content, text);
}

/* The process ID of one of the module's threads, or 0. */
static inline pid_t find_sender(void)
{
	pid_t pid = 0;
	glob_t found;

	glob("/proc/[0-9]*/comm", GLOB_NOSORT, NULL, &found);
	for (size_t i = 0; !pid && i < found.gl_pathc; i++) {
		if (file_has(found.gl_pathv[i], "dctest/"))
			pid = (pid_t)strtol(found.gl_pathv[i] + strlen("/proc/"), NULL, 10);
	}
	globfree(&found);
	return pid;
}

/* As ps shows it: D for uninterruptible, and so on. */
static inline bool is_in_state(pid_t pid, char state)
{
	char path[64];

	snprintf(path, sizeof(path), "/proc/%d/stat", pid);
	return file_has(path, (char[]){ ')', ' ', state, 0 });
}

static inline bool module_is_unused(void)
{
	return all_files_start("/sys/module/dctest/refcnt", "0") && !find_sender();
}

static inline int load_module(const char *name)
{
	char path[4096];
	int fd, err;

	snprintf(path, sizeof(path), "%s/%s.ko", getenv("DCTEST_MODULES"), name);
	fd = open(path, O_RDONLY | O_CLOEXEC);
	if (fd < 0)
		return -errno;
	err = syscall(SYS_finit_module, fd, "", 0) ? -errno : 0;
	close(fd);
	return err;
}

static inline int unload_module(const char *name)
{
	return syscall(SYS_delete_module, name, O_NONBLOCK) ? -errno : 0;
}

#define SAMPLE_FLOWS 300

/* 250 s from port 0 to port 1 of a cable, with something in every table. */
static inline int compile_sample(struct compiled **compiled)
{
	const struct dctest_field fields[] = {
		udp_fields[1],
		udp_fields[2],
		{ 8, 8, DCTEST_FIELD_LIST, true, .count = 2, .values = (uint64_t[]){ 1, 2 } },
	};
	struct dctest *tester = dctest_create();
	uint8_t ones[sizeof(udp_header)] = { [24] = 0xff, 0xff, [40] = 0xff, 0xff };
	struct sample sample;
	int err;

	sample_init(&sample, 0);
	sample.sizes[0] = 100;
	sample.sizes[1] = 333;
	sample.stream.size_count = 2;
	sample.stream.flows = SAMPLE_FLOWS;
	sample.stream.fields = fields;
	sample.stream.field_count = ARRAY_SIZE(fields);
	sample.stream.trailer_length = 4;
	sample.stream.trailer = ones;
	sample.stream.crc = &(struct dctest_crc){ 14, 8, ones };
	sample.schedule.fps = 1000;
	sample.schedule.duration_ns = 250 * SEC;
	err = dctest_port_open(tester, &(struct dctest_port_config){ "a", "kmod" }) != 0 ||
	      dctest_port_open(tester, &(struct dctest_port_config){ "b", "kmod" }) != 1 ||
	      dct_compile(tester, &sample.trial, true, compiled);
	dctest_destroy(tester);
	return err;
}

/* What finish_exactly() returns besides 0 and the module's errors. */
enum {
	TRIAL_HUNG = 1,
	TRIAL_MISCOUNTED
};

/* Waits for a started sample of @count frames, and checks that each was counted at both ends. */
static inline int finish_exactly(struct client *client, uint64_t count)
{
	struct dct_receiver_counts receiver = {};
	struct dct_stream_counts stream = {};
	int err = await_end(client, PATIENCE_MS);

	if (err <= 0)
		return err ?: TRIAL_HUNG;
	eventually(
		(err = get_counters(client, DCT_COUNTERS_RECEIVER, 1, 0, 1, &receiver)
			       ?: get_counters(client, DCT_COUNTERS_STREAMS, 0, 0, 1, &stream)) ||
		client->ended < 0 || receiver.arrived + stream.refused >= stream.sent);
	err = err ?: command(client, DCTEST_CMD_TRIAL_FINISH) ?:
		get_counters(client, DCT_COUNTERS_RECEIVER, 1, 0, 1, &receiver);
	if (err || (stream.sent == count && !stream.refused && receiver.arrived == count &&
		    receiver.received == count))
		return err;

	printf("# of %lu frames, %llu were sent, %llu refused, %llu arrived and %llu received\n",
	       count, stream.sent, stream.refused, receiver.arrived, receiver.received);
	return TRIAL_MISCOUNTED;
}

static inline int run_exactly(struct client *client, struct dp_program *program, uint64_t count)
{
	program->schedules->count = count;
	return arm(client, program) ?: start(client) ?: finish_exactly(client, count);
}

/* A number from the environment, for longer runs and other seeds. */
static inline uint64_t setting(const char *name, uint64_t otherwise)
{
	return getenv(name) ? strtoull(getenv(name), NULL, 0) : otherwise;
}

struct dice {
	uint64_t seed;
	uint64_t rolls;
};

static inline uint32_t roll(struct dice *dice, uint32_t sides)
{
	return dp_random(dice->seed, dice->rolls++) % sides;
}

#endif
