/* SPDX-License-Identifier: GPL-2.0 */
/* Most of the module's tests start with a client that has both ends of a cable open. */
#ifndef SELFTESTS_KMOD_FIXTURE_H
#define SELFTESTS_KMOD_FIXTURE_H

#include "kmod/client.h"
#include "kselftest_harness.h"

/* The harness's own limit of 30 s is too near for a guest on a busy host. */
#define TEST_MODULE(name) TEST_F_TIMEOUT(module, name, 200)

FIXTURE(module)
{
	struct client client;
	struct compiled *compiled;
	struct dp_program *program; /* from compile_sample() */
};

FIXTURE_SETUP(module)
{
	ASSERT_EQ(0, isolate() || make_cable("numtxqueues 2 numrxqueues 2") ||
			     compile_sample(&self->compiled));
	self->program = &self->compiled->program;
	ASSERT_EQ(0, open_cable(&self->client));
}

FIXTURE_TEARDOWN(module)
{
	client_close(&self->client);
	dct_compiled_free(self->compiled);
}

#define EXPECT_REFUSED(err, call)                           \
	do {                                                \
		EXPECT_EQ(err, call);                       \
		EXPECT_TRUE(explained(&self->client, err)); \
	} while (0)

#endif
