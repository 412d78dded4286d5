// SPDX-License-Identifier: GPL-2.0
/* Usage: loop_tool GAP_NS ROUNDS DEVICE...: a pause storm as a script makes it: send and sleep. */
#include <linux/if_packet.h>
#include <net/if.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <time.h>

#include "dcb/pause_frame.h"

int main(int argc, char **argv)
{
	const struct pause pause = pause_of(1 << 3, PAUSE_QUANTA_MAX);
	const struct pause_frame frame = pause_frame_build(&pause, (uint8_t[6]){ 2 });
	struct sockaddr_ll ports[DCTEST_PORTS_MAX] = {};
	int count = argc - 3, fd = socket(AF_PACKET, SOCK_RAW, 0);
	struct timespec gap = {};

	if (count < 1 || count > DCTEST_PORTS_MAX || fd < 0)
		return 2;
	gap.tv_nsec = strtol(argv[1], NULL, 10);
	for (int i = 0; i < count; i++)
		ports[i] = (struct sockaddr_ll){ AF_PACKET, 0, (int)if_nametoindex(argv[3 + i]) };

	for (long round = strtol(argv[2], NULL, 10); round > 0; round--) {
		for (int i = 0; i < count; i++) {
			if (sendto(fd, frame.bytes, sizeof(frame.bytes), 0,
				   (struct sockaddr *)&ports[i], sizeof(ports[i])) < 0)
				return 1;
		}
		nanosleep(&gap, NULL);
	}
	return 0;
}
