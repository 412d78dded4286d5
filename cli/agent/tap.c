// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>
#include <string.h>

#include "agent/question.h"
#include "agent/session.h"
#include "agent/tap.h"
#include "bench/rig.h"
#include "capture/tap.h"
#include "util/alloc.h"
#include "util/clock.h"
#include "util/error.h"
#include "util/text.h"

#define FILTER_SIZE	4096
#define BATCHES_AT_ONCE 16
#define CLOCK_READINGS	8

enum action {
	OPEN,
	TELL_TIME,
	FETCH
};

struct question {
	uint32_t subject;
	uint32_t action;
	uint32_t number;
	/* Only to open. */
	char port[DCTEST_NAME_SIZE];
	char filter[FILTER_SIZE];
};

/* Each frame follows as a struct record and its bytes. */
struct answer {
	uint64_t now_ns;
	uint32_t number;
	uint32_t dropped;
};

struct record {
	uint64_t time_ns;
	uint32_t kept;
	uint32_t length;
};

/* A batch goes on for as long as the largest frame would fit. */
#define BATCH_FULL (DCTEST_ANSWER_MAX - TAP_SNAPSHOT - sizeof(struct record))

static struct tap {
	pcap_t *pcap;
	char port[DCTEST_NAME_SIZE];
	int status; /* of the latest reading */
} taps[DCTEST_PORTS_MAX];
static uint32_t tap_count;

static int open_tap(struct tap *tap, const struct question *question)
{
	const char *filter = question->filter[0] ? question->filter : NULL;
	int err = tap_open(&tap->pcap, question->port, filter);
	char *session = err ? NULL : session_filter(), *both;

	memcpy(tap->port, question->port, sizeof(tap->port));
	if (!session)
		return err;
	/* Each batch would be captured again, in a larger one. It goes first: "vlan" shifts the rest. */
	both = filter ? xasprintf("not (%s) and (%s)", session, filter)
		      : xasprintf("not (%s)", session);
	err = tap_set_filter(tap->pcap, both);
	free(both);
	free(session);
	return err;
}

/* A failure waits until the frames before it have been fetched. */
static int fetch(struct tap *tap, uint8_t *batch)
{
	size_t length = sizeof(struct answer);
	struct pcap_pkthdr *header;
	struct record record;
	const u_char *data;

	while (length < BATCH_FULL && tap->status >= 0) {
		tap->status = pcap_next_ex(tap->pcap, &header, &data);
		if (tap->status <= 0)
			break;

		record = (struct record){ header->ts.tv_sec * NSEC_PER_SEC + header->ts.tv_usec,
					  header->caplen, header->len };
		memcpy(mempcpy(batch + length, &record, sizeof(record)), data, record.kept);
		length += sizeof(record) + record.kept;
	}
	if (tap->status < 0 && length == sizeof(struct answer))
		return fail(EXIT_UNMEASURED, "cannot go on listening on %s: %s", tap->port,
			    pcap_geterr(tap->pcap));
	return (int)length;
}

int remote_tap_answer(const void *bytes, size_t length, void *batch)
{
	struct answer answer = { .now_ns = wall_ns(), .number = tap_count };
	struct pcap_stat counters = {};
	struct question question = {};
	int ret = sizeof(answer);

	memcpy(&question, bytes, length < sizeof(question) ? length : sizeof(question));
	question.port[sizeof(question.port) - 1] = 0;
	question.filter[sizeof(question.filter) - 1] = 0;
	if (question.action == OPEN && tap_count < ARRAY_SIZE(taps)) {
		ret = open_tap(&taps[tap_count], &question) ?: ret;
		tap_count += ret > 0;
	} else if (question.action == FETCH && question.number < tap_count) {
		ret = fetch(&taps[question.number], batch);
		pcap_stats(taps[question.number].pcap, &counters);
		answer.dropped = counters.ps_drop;
	} else if (question.action != TELL_TIME) {
		return fail(EXIT_UNMEASURED, "that is no question for a tap");
	}
	memcpy(batch, &answer, sizeof(answer));
	return ret;
}

static int malformed(void)
{
	return fail(EXIT_UNMEASURED, "an agent sent a malformed capture");
}

/* Returns the length of @answer. */
static int ask(const struct remote_tap *tap, const struct question *question, struct answer *answer,
	       size_t room)
{
	int ret = dctest_host_ask(tap->tester, tap->host, question,
				  question->action == OPEN ? sizeof(*question)
							   : offsetof(struct question, port),
				  answer, room);

	if (ret < 0)
		return library_failure(tap->tester, ret);
	return (size_t)ret < sizeof(*answer) ? malformed() : ret;
}

int remote_tap_open(struct remote_tap *tap, struct dctest *tester, unsigned int host,
		    const char *port, const char *filter)
{
	struct question question = { .subject = QUESTION_TAP, .action = OPEN };
	uint64_t least_ns = UINT64_MAX;
	struct answer answer = {};
	int ret;

	if (snprintf(question.filter, FILTER_SIZE, "%s", filter ?: "") >= FILTER_SIZE)
		return fail(EXIT_USAGE, "a filter for another host has under %d bytes",
			    FILTER_SIZE);
	snprintf(question.port, sizeof(question.port), "%s", strrchr(port, ':') + 1);
	*tap = (struct remote_tap){ .tester = tester, .host = host };
	ret = ask(tap, &question, &answer, sizeof(answer));
	tap->number = answer.number;

	question.action = TELL_TIME;
	for (int i = 0; ret > 0 && i < CLOCK_READINGS; i++) {
		uint64_t before_ns = wall_ns(), took_ns;

		ret = ask(tap, &question, &answer, sizeof(answer));
		took_ns = wall_ns() - before_ns;
		if (took_ns < least_ns) {
			least_ns = took_ns;
			tap->offset_ns = (int64_t)(before_ns + took_ns / 2 - answer.now_ns);
		}
	}
	return ret < 0 ? ret : 0;
}

static int unpack(const struct remote_tap *tap, const uint8_t *next, const uint8_t *end,
		  pcap_handler handler, u_char *context)
{
	struct record record;

	for (; next < end; next += record.kept) {
		struct pcap_pkthdr header;

		if ((size_t)(end - next) < sizeof(record))
			return malformed();
		memcpy(&record, next, sizeof(record));
		next += sizeof(record);
		if (record.kept > end - next || record.kept > record.length ||
		    record.kept > TAP_SNAPSHOT)
			return malformed();
		record.time_ns += tap->offset_ns;
		header = (struct pcap_pkthdr){ { (time_t)(record.time_ns / NSEC_PER_SEC),
						 (suseconds_t)(record.time_ns % NSEC_PER_SEC) },
					       record.kept,
					       record.length };
		handler(context, &header, next);
	}
	return 0;
}

int remote_tap_dispatch(struct remote_tap *tap, pcap_handler handler, u_char *context)
{
	const struct question question = { QUESTION_TAP, FETCH, tap->number, "", "" };
	struct answer *answer = must_alloc(malloc(DCTEST_ANSWER_MAX));
	int length = BATCH_FULL, err = 0;

	for (int i = 0; !err && i < BATCHES_AT_ONCE && (size_t)length >= BATCH_FULL; i++) {
		length = ask(tap, &question, answer, DCTEST_ANSWER_MAX);
		if (length < 0) {
			err = length;
			break;
		}
		tap->counters.ps_drop = answer->dropped;
		err = unpack(tap, (uint8_t *)(answer + 1), (uint8_t *)answer + length, handler,
			     context);
	}
	free(answer);
	return err;
}
