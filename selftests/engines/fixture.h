/* SPDX-License-Identifier: GPL-2.0 */
/* What the library's tests share: a private network, and a plain UDP stream to run over it. */
#ifndef SELFTESTS_ENGINES_FIXTURE_H
#define SELFTESTS_ENGINES_FIXTURE_H

#include <dctest/dctest.h>
#include <glob.h>
#include <sched.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mount.h>
#include <sys/stat.h>
#include <unistd.h>

#define MSEC 1000000ULL
#define SEC  1000000000ULL

/* Returns 0 if the shell command succeeds. */
static inline __attribute__((__format__(__printf__, 1, 2))) int sh(const char *fmt, ...)
{
	char command[2048];
	va_list args;

	va_start(args, fmt);
	vsnprintf(command, sizeof(command), fmt, args);
	va_end(args);
	return system(command); /* NOLINT(cert-env33-c): tests build devices with ip, tc and nft. */
}

/* Starting a program takes long in an emulated guest, so these use files. */
static inline void set_sysctl(const char *path, int value)
{
	FILE *file = fopen(path, "we");

	if (file) {
		fprintf(file, "%d\n", value);
		fclose(file);
	}
}

static inline bool all_files_start(const char *pattern, const char *letters)
{
	bool all = true;
	glob_t found;

	glob(pattern, 0, NULL, &found);
	for (size_t i = 0; i < found.gl_pathc; i++) {
		FILE *file = fopen(found.gl_pathv[i], "re");

		all &= !file || strchr(letters, fgetc(file));
		if (file)
			fclose(file);
	}
	globfree(&found);
	return all;
}

/* Moves this process into a network of its own, whose links say nothing by themselves. */
static inline int isolate(void)
{
	char path[4096];

	snprintf(path, sizeof(path), "%s:/usr/sbin:/sbin", getenv("PATH"));
	setenv("PATH", path, 1);
	unsetenv("LD_PRELOAD");
	if (unshare(CLONE_NEWNET | CLONE_NEWNS) ||
	    mount("none", "/", "none", MS_REC | MS_PRIVATE, NULL) ||
	    (mkdir("/run/netns", 0755) && access("/run/netns", F_OK)) ||
	    mount("netns", "/run/netns", "tmpfs", 0, NULL) ||
	    mount("sysfs", "/sys", "sysfs", 0, NULL))
		return -1;
	set_sysctl("/proc/sys/net/ipv6/conf/default/disable_ipv6", 1);
	set_sysctl("/proc/sys/net/ipv4/igmp_link_local_mcast_reports", 0);
	set_sysctl("/proc/sys/net/bridge/bridge-nf-call-iptables", 0);
	return 0;
}

/* Until the links of make_cable() and make_hub() are up, and the bridge's ports forward. */
static inline int await_links(void)
{
	for (int i = 0; i < 2000; i++) {
		if (all_files_start("/sys/class/net/[ab]/operstate", "u") &&
		    all_files_start("/sys/class/net/[ps][0-9]*/operstate", "u") &&
		    all_files_start("/sys/class/net/*/brport/state", "3"))
			return 0;
		usleep(5000);
	}
	return -1;
}

/* a --- b */
static inline int make_cable(const char *options)
{
	return sh("printf '%%s\\n' 'link add name a up %s type veth peer name b %s' 'link set dev b up' | ip -b -",
		  options, options) ||
	       await_links();
}

/* p0 --- s0 --+-- br0, and so on. It learns nothing, and so floods. */
static inline int make_hub(int ports)
{
	return sh("{ echo link add br0 up type bridge ageing_time 0; for i in $(seq 0 %d); do %s; %s; done; } | ip -b -",
		  ports - 1, "echo link add p$i up type veth peer name s$i",
		  "echo link set s$i master br0 up") ||
	       await_links();
}

/* Applies an nftables rule to what @device receives. */
static inline int at_ingress(const char *device, const char *rule)
{
	return sh(
		"nft 'add table netdev t; add chain netdev t %s { type filter hook ingress device %s priority 0; }; add rule netdev t %s %s'",
		device, device, device, rule);
}

static const uint8_t udp_header[42] = {
	0x02, 0,    0,	  0, 0,	  2,  0x02, 0, 0,  0,  0, 1, 0x08, 0x00, /* Ethernet */
	0x45, 0,    0,	  0, 0,	  0,  0,    0, 64, 17, 0, 0,		 /* IPv4 */
	198,  18,   0,	  1, 198, 19, 0,    1,				 /* its addresses */
	0xc0, 0x20, 0x00, 9, 0,	  0,  0,    0,				 /* UDP */
};

static const struct dctest_field udp_fields[] = {
	{ .bit_offset = 16 * 8, .bits = 16, .mode = DCTEST_FIELD_LENGTH, .base = 14 },
	{ .bit_offset = 38 * 8, .bits = 16, .mode = DCTEST_FIELD_LENGTH, .base = 34 },
	{ .bit_offset = 34 * 8, .bits = 16, .base = 1024, .step = 1, .count = 64000 },
	{ .bit_offset = 36 * 8,
	  .bits = 16,
	  .base = 20000,
	  .step = 1,
	  .count = 999,
	  .repeat = 64000 },
};

static const struct dctest_checksum udp_checksums[] = {
	{ .offset = 24, .start = 14, .length = 20 },
	{ .offset = 40,
	  .start = 34,
	  .addresses_start = 26,
	  .addresses_length = 8,
	  .protocol = 17,
	  .never_zero = true },
};

/* From port 0 to port 1, as fast as possible; it points into itself. */
struct sample {
	uint16_t sizes[16];
	unsigned int rx_ports[4];
	uint32_t first_stream;
	struct dctest_stream stream;
	struct dctest_schedule schedule;
	struct dctest_trial trial;
};

static inline void sample_init(struct sample *sample, uint64_t count)
{
	*sample = (struct sample){
		.sizes = { 64 },
		.rx_ports = { 1, 2, 3 },
		.stream = {
			.rx_ports = sample->rx_ports,
			.rx_port_count = 1,
			.flows = 1,
			.sizes = sample->sizes,
			.size_count = 1,
			.header = udp_header,
			.header_length = sizeof(udp_header),
			.network_offset = 14,
			.transport_offset = 34,
			.fields = udp_fields,
			.field_count = sizeof(udp_fields) / sizeof(*udp_fields),
			.checksums = udp_checksums,
			.checksum_count = 2,
		},
		.schedule = { .streams = &sample->first_stream, .stream_count = 1, .count = count },
		.trial = { &sample->stream, 1, &sample->schedule, 1, .seed = 1 },
	};
}

/* Returns 0 once the schedules have ended, or the trial's error. */
static inline int await_sent(struct dctest *tester)
{
	int wake;

	do
		wake = dctest_wait(tester, UINT64_MAX);
	while (wake == DCTEST_WAKE_FRAME);
	return wake < 0 ? wake : 0;
}

/* Runs a trial, and gives frames that are still missing @drain_ns to arrive. */
static inline int run_trial(struct dctest *tester, const struct dctest_trial *trial,
			    uint64_t drain_ns, struct dctest_result **result)
{
	int err = dctest_trial_start(tester, trial) ?: await_sent(tester);
	uint64_t end_ns = dctest_now(tester) + drain_ns;
	struct dctest_progress progress;

	while (err >= 0 && dctest_now(tester) < end_ns) {
		err = dctest_trial_progress(tester, &progress);
		if (err || progress.received == progress.expected)
			break;
		err = dctest_wait(tester, dctest_now(tester) + 5 * MSEC);
	}
	return err < 0 ? err : dctest_trial_finish(tester, result);
}

#endif
