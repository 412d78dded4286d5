/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Ports on other machines. An agent runs there, at the far end of any byte stream, and its ports
 * are opened as HOST:IFACE or HOST:NETNS/IFACE. Once a host is lost, whatever involves it fails
 * with -EHOSTDOWN.
 */
#ifndef DCTEST_HOST_H
#define DCTEST_HOST_H

#include <dctest/port.h>

#define DCTEST_HOSTS_MAX  DCTEST_PORTS_MAX
#define DCTEST_ANSWER_MAX (512 * 1024) /* also of a question */

/*
 * Takes over @socket, which leads to dctest_agent_run() on the host @name, and returns the host's
 * number. It does not wait, so that many agents can start at once.
 */
int dctest_host_attach(struct dctest *tester, const char *name, int socket);

/* As dctest_port_list(). */
int dctest_host_ports(struct dctest *tester, unsigned int host, struct dctest_port_info **ports,
		      size_t *count);

/* Has the agent's dctest_answerer answer in up to @room bytes, and returns how many it took. */
int dctest_host_ask(struct dctest *tester, unsigned int host, const void *question, size_t length,
		    void *answer, size_t room);

/* Returns the length of its @answer, or -errno with a line of text there. */
typedef int dctest_answerer(const void *question, size_t length, void *answer, void *context);

/*
 * Lends this machine's ports to the controller that writes to @in_fd and reads from @out_fd.
 * Returns 0 when that closes the stream, and fails if it falls silent or makes no sense. Either
 * way all traffic has stopped. @tester is new, and afterwards good only for its error and for
 * dctest_destroy(). @answerer may be NULL.
 */
int dctest_agent_run(struct dctest *tester, int in_fd, int out_fd, dctest_answerer *answerer,
		     void *context);

#endif
