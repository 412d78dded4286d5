// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <fcntl.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "bench/rig.h"
#include "capture/tap.h"
#include "lab/ports.h"
#include "util/alloc.h"
#include "util/error.h"

#define BUFFER_SIZE (32 << 20)

/* For the same messages about a port as from any other command. */
static int check_port(const char *port)
{
	struct dctest_port_config config = { .name = port,
					     .engine = "packet",
					     .netns_fd = lab_port_netns(port),
					     .role = DCTEST_PORT_LISTEN };
	struct dctest *tester = must_alloc(dctest_create());
	struct dctest_port_info info;
	int err;

	err = library_failure(tester, dctest_port_describe(tester, &config, &info));
	if (!err && !info.up)
		err = fail(EXIT_UNMEASURED, "%s is down; bring it up with \"ip link set\"", port);
	dctest_destroy(tester);
	return err;
}

int tap_set_filter(pcap_t *pcap, const char *filter)
{
	struct bpf_program program;
	int err = 0;

	if (pcap_compile(pcap, &program, filter, 1, PCAP_NETMASK_UNKNOWN))
		return fail(EXIT_USAGE, "bad filter '%s': %s; see 'man pcap-filter'", filter,
			    pcap_geterr(pcap));
	if (pcap_setfilter(pcap, &program))
		err = fail(EXIT_UNMEASURED, "cannot set the filter: %s", pcap_geterr(pcap));
	pcap_freecode(&program);
	return err;
}

static int activate(pcap_t **pcap, const char *port, const char *interface, const char *filter)
{
	char error[PCAP_ERRBUF_SIZE];
	int status;

	*pcap = pcap_create(interface, error);
	if (!*pcap)
		return fail(EXIT_UNMEASURED, "cannot listen on %s: %s", port, error);
	pcap_set_snaplen(*pcap, TAP_SNAPSHOT);
	pcap_set_promisc(*pcap, true);
	pcap_set_buffer_size(*pcap, BUFFER_SIZE);
	pcap_set_timeout(*pcap, TAP_DELAY_MS);
	pcap_set_tstamp_precision(*pcap, PCAP_TSTAMP_PRECISION_NANO);

	status = pcap_activate(*pcap);
	if (status == PCAP_ERROR_PERM_DENIED)
		return fail(EXIT_UNMEASURED, "listening on %s needs CAP_NET_RAW; use sudo", port);
	if (status < 0 || pcap_setnonblock(*pcap, true, error))
		return fail(EXIT_UNMEASURED, "cannot listen on %s: %s", port,
			    status < 0 ? pcap_geterr(*pcap) : error);
	return filter ? tap_set_filter(*pcap, filter) : 0;
}

/* A socket stays in the namespace in which it was made. */
static int activate_in_netns(pcap_t **pcap, const char *port, const char *slash, const char *filter)
{
	char *path = xasprintf("/run/netns/%.*s", (int)(slash - port), port);
	int home = open("/proc/thread-self/ns/net", O_RDONLY | O_CLOEXEC);
	int lab = lab_port_netns(port);
	int away = lab ? dup(lab) : open(path, O_RDONLY | O_CLOEXEC);
	int err = 0;

	if (home < 0 || away < 0 || setns(away, CLONE_NEWNET)) {
		err = fail(EXIT_UNMEASURED, "cannot enter %s: %s", path, strerror(errno));
	} else {
		err = activate(pcap, port, slash + 1, filter);
		if (setns(home, CLONE_NEWNET))
			err = fail(EXIT_UNMEASURED, "cannot leave %s: %s", path, strerror(errno));
	}
	close(away);
	close(home);
	free(path);
	return err;
}

int tap_open(pcap_t **pcap, const char *port, const char *filter)
{
	const char *slash = strchr(port, '/');
	int err = check_port(port);

	if (err)
		return err;
	return slash ? activate_in_netns(pcap, port, slash, filter)
		     : activate(pcap, port, port, filter);
}
