// SPDX-License-Identifier: GPL-2.0
/*
 * No frame carries a byte that its trial did not ask for, whatever its buffer held before.
 *
 * runs-on: host uml 6.1
 */
#include <arpa/inet.h>
#include <linux/if_ether.h>
#include <linux/if_packet.h>
#include <malloc.h>
#include <net/if.h>

#include "engines/fixture.h"
#include "kselftest_harness.h"

#define HEADER	15
#define TRAILER 3
#define LONGEST 9001
#define POISON	0xa5

FIXTURE(wire)
{
	struct dctest *tester;
};

FIXTURE_VARIANT(wire)
{
	const char *engine;
};

FIXTURE_VARIANT_ADD(wire, kmod){ "kmod" };
FIXTURE_VARIANT_ADD(wire, xdp){ "xdp" };
FIXTURE_VARIANT_ADD(wire, packet){ "packet" };

FIXTURE_SETUP(wire)
{
	mallopt(M_PERTURB, POISON ^ 0xff);
	ASSERT_EQ(0, isolate() || make_cable("mtu 9000"));
	self->tester = dctest_create();
	ASSERT_EQ(0, dctest_port_open(self->tester,
				      &(struct dctest_port_config){ "a", variant->engine }));
	ASSERT_EQ(1, dctest_port_open(self->tester,
				      &(struct dctest_port_config){ "b", variant->engine }));
}

FIXTURE_TEARDOWN(wire)
{
	dctest_destroy(self->tester);
}

static int open_tap(const char *name)
{
	const struct sockaddr_ll address = { AF_PACKET, htons(ETH_P_ALL),
					     (int)if_nametoindex(name) };
	int fd = socket(AF_PACKET, SOCK_RAW | SOCK_CLOEXEC, 0), size = 16 << 20;

	setsockopt(fd, SOL_SOCKET, SO_RCVBUFFORCE, &size, sizeof(size));
	setsockopt(fd, SOL_SOCKET, SO_RCVTIMEO, &(struct timeval){ 20 }, sizeof(struct timeval));
	return bind(fd, (const struct sockaddr *)&address, sizeof(address)) ? -1 : fd;
}

struct comparison {
	int tap;
	bool is_signed;
	unsigned int frames;
};

static int compare(const struct dctest_frame *wanted, void *context)
{
	struct comparison *comparison = context;
	uint8_t frame[LONGEST];
	ssize_t length = recv(comparison->tap, frame, sizeof(frame), 0);
	size_t signature = wanted->length - TRAILER - DCTEST_SIGNATURE_SIZE;

	/* Its key and time differ; that the frame is received shows that all its bytes are right. */
	if (comparison->is_signed)
		memcpy(frame + signature, wanted->data + signature, DCTEST_SIGNATURE_SIZE);
	comparison->frames++;
	return length != wanted->length || memcmp(frame, wanted->data, length);
}

/* Returns how many frames were received, or -errno. */
static long run(struct dctest *tester, const struct sample *sample)
{
	struct dctest_result *result = NULL;
	long received = run_trial(tester, &sample->trial, 20 * SEC, &result);

	if (!received && result->path_count)
		received = (long)result->paths[0].counters.received;
	dctest_result_free(result);
	return received;
}

/* Buffers are kept by size, so the poisoned frames are as long as the longest that follow. */
static long poison_buffers(struct dctest *tester, uint16_t size)
{
	static uint8_t header[LONGEST];
	struct sample sample;

	memset(header, POISON, sizeof(header));
	sample_init(&sample, 256);
	sample.sizes[0] = size;
	sample.stream.header = header;
	sample.stream.header_length = size - DCTEST_FCS_SIZE - DCTEST_SIGNATURE_SIZE;
	sample.stream.field_count = sample.stream.checksum_count = 0;
	return run(tester, &sample);
}

TEST_F_TIMEOUT(wire, frames_are_as_rendered, 120)
{
	static const uint8_t header[HEADER] = { 2, 0, 0, 0, 0, 2, 2, 0, 0, 0, 0, 1, 0x88, 0xb5, 7 };
	static const uint16_t longest[] = { 67, 1517, LONGEST };

	for (size_t i = 0; i < 2 * ARRAY_SIZE(longest); i++) {
		const uint16_t top = longest[i / 2];
		/* From no payload at all, past each length at which it is copied in another way. */
		const uint16_t sizes[] = { 40, 41, 47,		 56,	       57,	63,
					   64, 65, top / 9 + 40, top / 3 + 40, top - 1, top };
		struct comparison comparison = { .is_signed = i % 2 };
		struct sample sample;

		ASSERT_EQ(256, poison_buffers(self->tester, top))
		TH_LOG("%s", dctest_error(self->tester));
		sample_init(&sample, 120);
		sample.stream = (struct dctest_stream){
			.rx_ports = sample.rx_ports,
			.rx_port_count = comparison.is_signed,
			.flows = comparison.is_signed,
			.sizes = sizes,
			.size_count = ARRAY_SIZE(sizes),
			.header = header,
			.header_length = HEADER,
			.trailer = (const uint8_t *)"end",
			.trailer_length = TRAILER,
		};
		comparison.tap = open_tap("b");
		ASSERT_EQ(comparison.is_signed ? 120 : 0, run(self->tester, &sample))
		TH_LOG("%s", dctest_error(self->tester));
		EXPECT_EQ(0,
			  dctest_trial_render(self->tester, &sample.trial, compare, &comparison));
		EXPECT_EQ(120, comparison.frames);
		close(comparison.tap);
	}
}

/* The module is tested where it is loaded. */
int main(int argc, char **argv)
{
	bool host = !strcmp(getenv("DCTEST_PLACE") ?: "host", "host");
	char *chosen[] = { argv[0], host ? "-V" : "-v", "kmod", NULL };

	return argc > 1 ? test_harness_run(argc, argv) : test_harness_run(3, chosen);
}
