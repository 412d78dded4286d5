// SPDX-License-Identifier: GPL-2.0
#include <datapath/base.h>
#include <fcntl.h>
#include <linux/ptp_clock.h>
#include <stdio.h>
#include <sys/ioctl.h>

#include "host/clock.h"
#include "host/phc.h"
#include "tester.h"

/* The tightest counts. A driver holds a lock for each, which its stamps need too. */
#define ATTEMPTS 9

int dct_phc_open(int index)
{
	char path[32];
	int fd;

	snprintf(path, sizeof(path), "/dev/ptp%d", index);
	fd = open(path, O_RDONLY | O_CLOEXEC);
	return fd < 0 ? -errno : fd;
}

static int64_t to_ns(const struct ptp_clock_time *time)
{
	return time->sec * (int64_t)NSEC_PER_SEC + time->nsec;
}

/* Attempt i is three times from @times[i * @stride]: the system's, the NIC's, the system's. */
static int keep_tightest(const struct ptp_clock_time *times, size_t stride,
			 struct clock_reading *reading)
{
	uint64_t width_ns = DP_NEVER, tick_ns = DP_NEVER;
	int64_t last_ns = to_ns(times);

	for (size_t i = 0; i < ATTEMPTS; i++, times += stride) {
		int64_t before_ns = to_ns(&times[0]), after_ns = to_ns(&times[2]);

		if (before_ns > last_ns)
			tick_ns = dp_min(tick_ns, before_ns - last_ns);
		if (after_ns > before_ns)
			tick_ns = dp_min(tick_ns, after_ns - before_ns);
		last_ns = after_ns;

		if (after_ns >= before_ns && (uint64_t)(after_ns - before_ns) < width_ns) {
			width_ns = after_ns - before_ns;
			reading->system_ns = before_ns + (after_ns - before_ns) / 2;
			reading->offset_ns = to_ns(&times[1]) - reading->system_ns;
		}
	}
	if (width_ns == DP_NEVER)
		return -EIO;

	/* A coarse system clock makes an attempt look tighter than it was. */
	reading->error_ns = (width_ns + 1) / 2 +
			    (tick_ns == DP_NEVER ? dct_clock_resolution() : tick_ns);
	return 0;
}

int dct_phc_read(int fd, struct clock_reading *reading)
{
	struct ptp_sys_offset_extended extended = { .n_samples = ATTEMPTS };
	struct ptp_sys_offset basic = { .n_samples = ATTEMPTS };
	struct ptp_sys_offset_precise precise = {};

	if (!ioctl(fd, PTP_SYS_OFFSET_PRECISE, &precise)) {
		reading->system_ns = to_ns(&precise.sys_realtime);
		reading->offset_ns = to_ns(&precise.device) - reading->system_ns;
		reading->error_ns = STAMP_ERROR_NS;
		return 0;
	}
	if (!ioctl(fd, PTP_SYS_OFFSET_EXTENDED, &extended))
		return keep_tightest((const struct ptp_clock_time *)extended.ts, 3, reading);
	if (!ioctl(fd, PTP_SYS_OFFSET, &basic))
		return keep_tightest(basic.ts, 2, reading);
	return -errno;
}
