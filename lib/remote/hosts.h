/* SPDX-License-Identifier: GPL-2.0 */
/* What a trial does for its remote hosts as a whole. With none, these do nothing. */
#ifndef LIB_REMOTE_HOSTS_H
#define LIB_REMOTE_HOSTS_H

#include "tester.h"

/* What is about to be asked of every port or engine in turn. */
enum step {
	STEP_CHECK,
	STEP_LOAD, /* and then the links' counters */
	STEP_START,
	STEP_STOP,
	STEP_FINISH,
	STEP_ARRIVALS,
	STEP_STREAMS,
	STEP_RESULT, /* all other counters */
};

/* Sends all agents their requests beforehand, so that a step takes one round trip in all. */
void dct_hosts_announce(struct dctest *tester, enum step step);

/* Before loading: chooses the time that the compiled trial's signatures bear. */
int dct_hosts_synchronise(struct dctest *tester);

/* How long it may take to tell all agents when to start. */
uint64_t dct_hosts_notice_ns(struct dctest *tester);

/* Adds the clocks' errors to @result, which has its paths. */
void dct_hosts_report(struct dctest *tester, struct dctest_result *result);

/*
 * Outside a trial, gives the frame handler all that the hosts have seen so far. Otherwise a slow
 * connection or a lost host would pass for a device that forwards nothing.
 */
int dct_hosts_catch_up(struct dctest *tester);

/* Lets all agents end at once; destroying their engines then waits for that. */
void dct_hosts_dismiss(struct dctest *tester);

#endif
