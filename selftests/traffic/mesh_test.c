// SPDX-License-Identifier: GPL-2.0
#include <math.h>

#include "kselftest_harness.h"
#include "traffic/mesh.h"
#include "traffic/sizes.h"
#include "util/error.h"

/* The destinations of each sender, with ports counted from 1 as in the RFC: "1>23 2>31 3>12". */
static const char *describe(struct mesh_config config)
{
	static char text[256];
	struct mesh mesh;
	char *end = text;

	if (mesh_create(&mesh, &config))
		return "refused";
	for (size_t i = 0; i < mesh.sender_count; i++) {
		const struct mesh_sender *sender = &mesh.senders[i];

		end += sprintf(end, "%s%u>", i ? " " : "", sender->port + 1);
		for (size_t k = 0; k < sender->path_count; k++)
			end += sprintf(end, "%u", mesh.paths[sender->first_path + k].rx_port + 1);
	}
	mesh_destroy(&mesh);
	return text;
}

#define MESH(...) ((struct mesh_config){ __VA_ARGS__ })

TEST(full_mesh_is_in_the_order_of_rfc2889)
{
	EXPECT_STREQ("1>23456 2>34561 3>45612 4>56123 5>61234 6>12345",
		     describe(MESH(MESH_FULL, DIRECTION_BOTH, 6)));
}

TEST(pairs)
{
	EXPECT_STREQ("1>2 3>4", describe(MESH(MESH_PAIRS, DIRECTION_ONE, 4)));
	EXPECT_STREQ("1>2 2>1 3>4 4>3", describe(MESH(MESH_PAIRS, DIRECTION_BOTH, 4)));
}

TEST(partial_mesh_staggers_its_senders)
{
	EXPECT_STREQ("1>345 2>453", describe(MESH(MESH_PARTIAL, DIRECTION_ONE, 5, 2)));
	EXPECT_STREQ("1>345 2>453 3>12 4>21 5>12",
		     describe(MESH(MESH_PARTIAL, DIRECTION_BOTH, 5, 2)));
}

TEST(impossible_meshes_are_refused)
{
	EXPECT_STREQ("refused", describe(MESH(MESH_PAIRS, DIRECTION_BOTH, 3)));
	EXPECT_STREQ("refused", describe(MESH(MESH_PARTIAL, DIRECTION_BOTH, 2, 2)));
	EXPECT_STREQ("refused", describe(MESH(MESH_FULL, DIRECTION_BOTH, 1)));
	EXPECT_EQ(EXIT_USAGE, failure_status());
}

static long line_fps(struct mesh_config config, const double *port_fps)
{
	struct mesh mesh;
	double fps;

	if (mesh_create(&mesh, &config))
		return -1;
	fps = mesh_line_fps(&mesh, port_fps);
	mesh_destroy(&mesh);
	return lround(fps);
}

TEST(line_rate_fills_the_tightest_port)
{
	const double equal[] = { 600, 600, 600, 600 }, uplink[] = { 600, 600, 600, 2400 };

	EXPECT_EQ(2400, line_fps(MESH(MESH_FULL, DIRECTION_BOTH, 4), equal));
	EXPECT_EQ(1200, line_fps(MESH(MESH_PAIRS, DIRECTION_ONE, 4), equal));
	EXPECT_EQ(600, line_fps(MESH(MESH_PARTIAL, DIRECTION_ONE, 4, 3), equal));
	EXPECT_EQ(600, line_fps(MESH(MESH_PARTIAL, DIRECTION_ONE, 4, 1), equal));
	EXPECT_EQ(1800, line_fps(MESH(MESH_PARTIAL, DIRECTION_ONE, 4, 3), uplink));
	EXPECT_EQ(2400, line_fps(MESH(MESH_PAIRS, DIRECTION_BOTH, 4), uplink));
}

TEST(frame_rates_are_those_of_ethernet)
{
	static const double speeds[] = { 10e6, 1e9, 10e9, 100e9, 400e9 };
	static const struct {
		uint16_t size;
		long fps[5];
	} known[] = {
		{ 64, { 14880, 1488095, 14880952, 148809523, 595238095 } },
		{ 512, { 2349, 234962, 2349624, 23496240, 93984962 } },
		{ 1518, { 812, 81274, 812743, 8127438, 32509752 } },
		{ 9216, { 135, 13533, 135339, 1353399, 5413598 } },
	};

	for (size_t i = 0; i < ARRAY_SIZE(known); i++) {
		uint16_t bytes = known[i].size;
		struct frame_size size = { &bytes, 1 };

		for (size_t k = 0; k < ARRAY_SIZE(speeds); k++)
			EXPECT_EQ(known[i].fps[k], (long)frame_size_fps(&size, speeds[k]));
	}
}

TEST_HARNESS_MAIN
