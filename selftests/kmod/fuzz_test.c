// SPDX-License-Identifier: GPL-2.0
/*
 * Seeded damage to the module's requests, tables and received frames. The guest runner fails on
 * any warning or crash, and the debug kernel on any stray access.
 *
 * runs-on: 6.1 6.12 uml
 */
#include <linux/if_ether.h>
#include <linux/if_tun.h>
#include <sys/ioctl.h>
#include <sys/uio.h>

#include "engines/runtime.h"
#include "kmod/fixture.h"

#define PIECES_MAX 6

static struct dice new_dice(void)
{
	return (struct dice){ setting("DCTEST_SEED", 1) };
}

/* QEMU may have to emulate the CPU. */
static unsigned int rounds(unsigned int usual)
{
	bool emulated = !strncmp(getenv("DCTEST_PLACE") ?: "", "6.", 2);

	return usual * setting("DCTEST_FUZZ_SCALE", 1) / (emulated ? 4 : 1);
}

static uint8_t odd_byte(struct dice *dice)
{
	static const uint8_t bytes[] = { 0, 1, 2, 7, 8, 0x40, 0x7f, 0x80, 0xff };

	return bytes[roll(dice, ARRAY_SIZE(bytes))];
}

static uint32_t odd_number(struct dice *dice)
{
	static const uint32_t numbers[] = { 255, 256, 300, 4097, INT32_MAX, 1U << 31, UINT32_MAX };

	if (!roll(dice, 8))
		return numbers[roll(dice, ARRAY_SIZE(numbers))];
	return roll(dice, roll(dice, 3) ? 2 : DCT_TABLE_COUNT + 1);
}

TEST_MODULE(no_damaged_table_does_harm)
{
	unsigned int accepted = 0, count = rounds(600);
	struct dice dice = new_dice();

	self->program->schedules->count = 100;
	self->program->steps->gap = 0;
	for (unsigned int round = 0; round < count; round++) {
		int table = (int)roll(&dice, DCT_TABLE_COUNT), err;
		size_t size = self->program->lengths[table] * dp_entry_size(table);
		uint8_t *byte = (uint8_t *)self->program->tables[table] + roll(&dice, size);
		uint8_t intact = *byte;

		*byte = odd_byte(&dice);
		err = arm(&self->client, self->program);
		*byte = intact;
		ASSERT_TRUE(!err || explained(&self->client, err));
		if (err)
			continue;
		accepted++;
		ASSERT_EQ(0, start(&self->client));
		await_end(&self->client, 20);
	}
	EXPECT_LT(count / 4, accepted);
	EXPECT_GT(count - count / 20, accepted);
}

static void put_odd_attribute(struct nlmsghdr *request, int type, struct dice *dice)
{
	uint32_t words[DCT_TABLE_COUNT];

	for (size_t i = 0; i < ARRAY_SIZE(words); i++)
		words[i] = roll(dice, 4) ? 1 : odd_number(dice);

	switch (type) {
	case DCTEST_A_ANALYSE:
	case DCTEST_A_PARTIAL:
		mnl_attr_put(request, type, 0, "");
		break;
	case DCTEST_A_LENGTHS:
		mnl_attr_put(request, type, sizeof(words), words);
		break;
	case DCTEST_A_DATA:
		mnl_attr_put(request, type, roll(dice, sizeof(words) / 4 + 1) * 4UL, words);
		break;
	case DCTEST_A_START_NS:
	case DCTEST_A_SKEW:
		mnl_attr_put_u64(request, type, (uint64_t)odd_number(dice) << roll(dice, 33));
		break;
	case DCTEST_A_IFINDEX:
		mnl_attr_put_u32(request, type,
				 roll(dice, 2) ? if_nametoindex("b") : odd_number(dice));
		break;
	case DCTEST_A_PORT:
	case DCTEST_A_COUNTERS:
		mnl_attr_put_u32(request, type, roll(dice, 2) ? roll(dice, 10) : odd_number(dice));
		break;
	default:
		mnl_attr_put_u32(request, type, odd_number(dice));
	}
}

#define A(name) (1U << DCTEST_A_##name)

/* Mostly with the attributes that @number takes, and now and then with its bytes damaged. */
static int odd_request(struct client *client, int number, struct dice *dice)
{
	static const uint32_t taken[DCTEST_CMD_FRAME + 2] = {
		[DCTEST_CMD_PORT_OPEN] = A(PORT) | A(IFINDEX),
		[DCTEST_CMD_TRIAL_NEW] = A(LENGTHS),
		[DCTEST_CMD_TRIAL_WRITE] = A(TABLE) | A(FIRST) | A(DATA),
		[DCTEST_CMD_TRIAL_START] = A(START_NS),
		[DCTEST_CMD_COUNTERS_GET] = A(COUNTERS) | A(OWNER) | A(FIRST) | A(COUNT),
		[DCTEST_CMD_SKEW] = A(SKEW),
		[DCTEST_CMD_LISTEN] = A(LISTENER),
	};
	uint32_t types = taken[number] ^ (roll(dice, 4) ? 0 : 1U << roll(dice, __DCTEST_A_END + 1));
	struct nlmsghdr *request = begin(client, number);
	uint32_t start = request->nlmsg_len;

	if ((number == DCTEST_CMD_COUNTERS_GET) != !roll(dice, 20))
		request->nlmsg_flags |= NLM_F_DUMP;
	for (int type = 0; types >> type; type++) {
		if (types >> type & 1)
			put_odd_attribute(request, type, dice);
	}
	/* A damaged length of a table would only cost the time to clear a gigabyte. */
	if (request->nlmsg_len > start && number != DCTEST_CMD_TRIAL_NEW && !roll(dice, 8))
		((uint8_t *)request)[start + roll(dice, request->nlmsg_len - start)] =
			odd_byte(dice);
	if (!roll(dice, 20))
		request->nlmsg_len -= roll(dice, request->nlmsg_len - NLMSG_HDRLEN + 1);
	return talk(client);
}

TEST_MODULE(no_order_of_odd_requests_does_harm)
{
	unsigned int accepted[DCTEST_CMD_FRAME + 2] = {};
	struct client *client = &self->client;
	struct dice dice = new_dice();

	self->program->schedules->count = 100;
	for (unsigned int round = 0; round < rounds(400); round++) {
		unsigned int stage = roll(&dice, 4);

		if (!roll(&dice, 8)) {
			client_close(client);
			ASSERT_EQ(0, stage ? open_cable(client) : client_open(client));
		}
		/* These may fail, after what came before. */
		if (stage > 0 && !write_trial(client, self->program) && stage > 1 &&
		    !command(client, DCTEST_CMD_TRIAL_ARM) && stage > 2)
			start(client);

		for (int i = 0; i < 30; i++) {
			int number = (int)roll(&dice, ARRAY_SIZE(accepted));

			accepted[number] += !odd_request(client, number, &dice);
		}
	}

	for (int number = 0; number < ARRAY_SIZE(accepted); number++) {
		EXPECT_EQ(number >= DCTEST_CMD_PORT_OPEN && number <= DCTEST_CMD_LISTEN,
			  accepted[number] > 0)
		TH_LOG("command %d", number);
	}
	client_close(client);
	EXPECT_EQ(0, open_cable(client) ?: run_exactly(client, self->program, 100));
}

/* Returns the descriptor of a new device "t", which receives what is written to it. */
static int make_tap(short flags)
{
	struct ifreq request = { .ifr_name = "t", .ifr_flags = (short)(flags | IFF_NO_PI) };
	int fd = sh("test -e /dev/net/tun || modprobe tun")
			 ? -1
			 : open("/dev/net/tun", O_RDWR | O_CLOEXEC);

	return fd < 0 || ioctl(fd, TUNSETIFF, &request) || sh("ip link set dev t up") ? -1 : fd;
}

/* A frame of the trial, signed anew with odd numbers and then maybe damaged. Returns its length. */
static uint32_t odd_frame(const struct dp_program *program, uint8_t *frame, struct dice *dice)
{
	static const uint16_t types[] = { ETH_P_IP, ETH_P_IPV6, ETH_P_PAUSE, ETH_P_8021Q };
	uint32_t header = ETH_HLEN + roll(dice, 40),
		 payload = roll(dice, roll(dice, 4) ? 30 : 3000);
	uint32_t length = header + payload + DCT_SIGNATURE_SIZE + (roll(dice, 8) ? 4 : 0);
	uint16_t type = types[roll(dice, ARRAY_SIZE(types))];
	struct dp_signature signature;

	for (uint32_t i = 0; i < length; i++)
		frame[i] = odd_byte(dice);
	memcpy(frame + header, program->payload, payload);
	dp_signature_make(&signature, program->params->key,
			  roll(dice, 4) ? roll(dice, SAMPLE_FLOWS + 90)
					: odd_number(dice) % DCT_FLOW_IDS,
			  roll(dice, 16) ? roll(dice, 150) : odd_number(dice), dct_clock_now(),
			  roll(dice, 8) ? payload : odd_number(dice));
	dp_signature_write(&signature, frame + header + payload);

	if (!roll(dice, 4))
		frame[roll(dice, length)] = odd_byte(dice);
	if (!roll(dice, 8))
		length = ETH_HLEN + roll(dice, length - ETH_HLEN);
	/* The kernel takes a tag off before the module looks, so it must be a whole one. */
	dp_store16(frame + 12,
		   type == ETH_P_8021Q && (header < 20 || length < 60) ? ETH_P_IP : type);
	return length;
}

/* Each piece but the first goes into a page of its own. */
static bool write_in_pieces(int tap, uint8_t *frame, uint32_t length, struct dice *dice)
{
	struct iovec pieces[PIECES_MAX];
	uint32_t count = 0;

	for (uint32_t done = 0; done < length; done += pieces[count++].iov_len) {
		uint32_t least = count ? 1 : ETH_HLEN, left = length - done;
		bool last = count == PIECES_MAX - 1 || !roll(dice, 3);

		pieces[count] = (struct iovec){ frame + done,
						last ? left
						     : least + roll(dice, left - least + 1) };
	}
	return writev(tap, pieces, (int)count) == length;
}

static bool has_counted(struct client *client, uint64_t frames, struct dct_receiver_counts *counts)
{
	return !get_counters(client, DCT_COUNTERS_RECEIVER, 1, 0, 1, counts) &&
	       counts->arrived + counts->other_frames >= frames;
}

/* The packet engine's receiver gets each frame in one piece and counts it at once. */
TEST_MODULE(counts_odd_frames_as_user_space_does)
{
	struct dct_flow flows[SAMPLE_FLOWS];
	struct client *client = &self->client, listener;
	struct dp_program *program = self->program;
	struct dct_receiver_counts counts, *wanted;
	unsigned int count = rounds(20000);
	int tap = make_tap(IFF_TAP | IFF_NAPI | IFF_NAPI_FRAGS);
	struct dice dice = new_dice();
	struct runtime runtime = {};
	uint8_t frame[4096];

	program->receivers[1].port = 2;
	program->params->flags = DCT_VERIFY | DCT_LOG_RECEIVED;
	program->params->log_size = program->params->stamp_log_size = 100;
	program->params->window_words = 2;
	program->params->mark_distance = 20;
	program->params->mark_bits = 1;
	program->streams->stamp_one_in = 2;
	program->lanes->port = 2;
	program->lanes->quantum_ps = 1;
	ASSERT_LE(0, tap);
	ASSERT_EQ(0, client_open(&listener) ?: listen_to_frames(client, &listener));
	ASSERT_EQ(0, open_port(client, 2, if_nametoindex("t"), -1) ?: arm(client, program));
	ASSERT_EQ(0, dct_runtime_load(&runtime, program, NULL, true));

	for (unsigned int i = 0; i < count; i++) {
		uint32_t length = odd_frame(program, frame, &dice);

		ASSERT_TRUE(write_in_pieces(tap, frame, length, &dice));
		dct_runtime_receive(&runtime, 2, frame, length, 0, dct_clock_now());
		if (i % 64 == 0)
			dct_netlink_drain(listener.netlink, 64);
	}
	ASSERT_TRUE(eventually(has_counted(client, count, &counts)));
	ASSERT_EQ(0,
		  command(client, DCTEST_CMD_TRIAL_FINISH)
			  ?: get_counters(client, DCT_COUNTERS_FLOWS, 1, 0, SAMPLE_FLOWS, flows));

	wanted = &runtime.receivers[2]->counts;
	EXPECT_LT(count / 20,
		  dp_min(wanted->received, dp_min(wanted->misdelivered, listener.frames)));
	EXPECT_EQ(wanted->arrived, counts.arrived);
	EXPECT_EQ(wanted->misdelivered, counts.misdelivered);
	EXPECT_EQ(wanted->other_frames, counts.other_frames);
	EXPECT_EQ(wanted->received, counts.received);
	EXPECT_EQ(wanted->bytes, counts.bytes);
	for (int i = 0; i < SAMPLE_FLOWS; i++) {
		const struct dct_flow *flow = &runtime.receivers[2]->flows[i];

		ASSERT_EQ(flow->corrupted, flows[i].corrupted);
		ASSERT_EQ(flow->duplicated, flows[i].duplicated);
		ASSERT_EQ(flow->reordered, flows[i].reordered);
	}
	dct_runtime_unload(&runtime);
	client_close(&listener);
	close(tap);
}

/* Its first 14 bytes would be taken for a header, and they may be more than it has. */
TEST_MODULE(a_packet_without_an_ethernet_header_is_not_passed_on)
{
	int tunnel = make_tap(IFF_TUN);
	struct client listener;

	ASSERT_LE(0, tunnel);
	ASSERT_EQ(0, sh("tc qdisc add dev t ingress && tc filter add dev t ingress %s",
			"matchall action mirred ingress redirect dev b"));
	ASSERT_EQ(0, client_open(&listener) ?: listen_to_frames(&self->client, &listener));
	self->program->schedules->count = 1;
	ASSERT_EQ(0, arm(&self->client, self->program));
	ASSERT_EQ(2, write(tunnel, "\x45", 2));

	EXPECT_TRUE(eventually(has_counted(&self->client, 1, &(struct dct_receiver_counts){})));
	ASSERT_EQ(0, command(&self->client, DCTEST_CMD_TRIAL_FINISH));
	dct_netlink_drain(listener.netlink, 1);
	EXPECT_EQ(0, listener.frames);
	client_close(&listener);
	close(tunnel);
}

TEST_HARNESS_MAIN
