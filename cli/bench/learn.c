// SPDX-License-Identifier: GPL-2.0
#include <linux/if_ether.h>
#include <stdlib.h>
#include <string.h>

#include "bench/learn.h"
#include "util/alloc.h"

/* Half the shortest ageing time that IEEE 802.1Q allows. */
#define REFRESH_NS (5 * NSEC_PER_SEC)
/* Frames that a late wake-up may send at once. */
#define CATCH_UP 8

struct learning_port {
	struct mac_range macs;
	uint8_t frame[HEADER_SIZE_MAX + FRAME_SIZE_MIN];
	size_t length; /* 0 for a port that takes no part */
	bool sends;    /* test frames, which keep its addresses alive */
};

static int keep_frame(const struct dctest_frame *frame, void *context)
{
	struct learning_port *port = context;

	memcpy(port->frame, frame->data, frame->length);
	port->length = frame->length;
	return 0;
}

/* A test frame without a signature takes the same way through the device, tags and all. */
static int render_frame(struct learner *learner, struct dctest_stream stream,
			struct learning_port *port)
{
	size_t least = stream.header_length + stream.trailer_length + DCTEST_FCS_SIZE;
	uint16_t size = least > FRAME_SIZE_MIN ? least : FRAME_SIZE_MIN;

	if (size > sizeof(port->frame))
		return 0;
	return library_failure(learner->rig->tester,
			       stream_render(learner->rig->tester, stream, size, keep_frame, port));
}

static int prepare_port(struct learner *learner, const struct traffic_options *options,
			struct mesh_path path)
{
	struct learning_port *port = &learner->ports[path.tx_port];
	struct dctest_stream stream = {};
	struct header header;
	int err;

	if (port->length)
		return 0;

	port->macs = address_macs(options->seed, path.tx_port);
	traffic_build_header(&header, options, &path, 1);
	header_attach(&header, &stream);
	err = render_frame(learner, stream, port);
	header_release(&header);
	return err;
}

static void learner_init(struct learner *learner, struct rig *rig, uint32_t macs, unsigned int fps)
{
	*learner = (struct learner){
		.rig = rig,
		.ports = xcalloc(rig->port_count, sizeof(*learner->ports)),
		.macs = macs,
		.gap_ns = NSEC_PER_SEC / fps,
	};
}

int learner_create(struct learner *learner, struct rig *rig, const struct mesh *mesh,
		   const struct traffic_options *options, unsigned int fps)
{
	int err = 0;

	learner_init(learner, rig, options->macs, fps);
	for (size_t i = 0; !err && i < mesh->path_count; i++) {
		struct mesh_path path = mesh->paths[i], back = { path.rx_port, path.tx_port };

		if (path.rx_port >= rig->port_count)
			continue;
		learner->ports[path.tx_port].sends = true;
		err = prepare_port(learner, options, path) ?: prepare_port(learner, options, back);
	}
	if (err)
		learner_destroy(learner);
	return err;
}

int learner_create_for_stream(struct learner *learner, struct rig *rig,
			      const struct dctest_stream *stream, unsigned int fps)
{
	struct learning_port *port;
	const uint8_t *mac;
	int err;

	learner_init(learner, rig, 1, fps);
	port = &learner->ports[stream->rx_ports[0]];
	err = render_frame(learner, *stream, port);
	if (err) {
		learner_destroy(learner);
		return err;
	}

	/* The frame goes back where it came from. A group address is never a source. */
	mac = port->frame;
	port->macs.prefix = mac[0] << 16 | mac[1] << 8 | mac[2];
	port->macs.base = mac[3] << 16 | mac[4] << 8 | mac[5];
	if (mac[0] & 1)
		port->length = 0;
	memcpy(port->frame, port->frame + ETH_ALEN, ETH_ALEN);
	return 0;
}

void learner_destroy(struct learner *learner)
{
	free(learner->ports);
}

static int send_address(struct learner *learner, bool senders_too)
{
	struct rig *rig = learner->rig;

	for (unsigned int i = 0; i < rig->port_count; i++) {
		struct learning_port *port = &learner->ports[i];
		int err;

		if (!port->length || (port->sends && !senders_too))
			continue;
		address_mac(&port->macs, learner->next_mac, port->frame + ETH_ALEN);
		err = dctest_port_send(rig->tester, i, port->frame, port->length);
		if (err)
			return library_failure(rig->tester, err);
	}
	return 0;
}

/* Returns 1 when that completes a round of all addresses. */
static int send_due(struct learner *learner, bool senders_too)
{
	uint64_t now_ns = rig_now(learner->rig);

	if (learner->next_ns + CATCH_UP * learner->gap_ns < now_ns)
		learner->next_ns = now_ns;

	while (learner->next_ns <= now_ns) {
		int err = send_address(learner, senders_too);

		if (err)
			return err;
		learner->next_ns += learner->gap_ns;
		if (++learner->next_mac == learner->macs) {
			learner->next_mac = 0;
			learner->next_ns = now_ns + REFRESH_NS;
			return 1;
		}
	}
	return 0;
}

bool learner_due(const struct learner *learner)
{
	return !learner->taught_ns || rig_now(learner->rig) - learner->taught_ns > REFRESH_NS;
}

int learner_teach(struct learner *learner)
{
	int done;

	rig_set_status(learner->rig, "teaching the device its addresses");
	learner->next_mac = 0;
	learner->next_ns = rig_now(learner->rig);

	while (!(done = send_due(learner, true))) {
		int wake = rig_wait(learner->rig, learner->next_ns);

		if (wake < 0)
			return wake;
	}
	learner->taught_ns = rig_now(learner->rig) ?: 1;
	return done < 0 ? done : 0;
}

int learner_refresh(void *context, uint64_t *next_ns)
{
	struct learner *learner = context;
	int done = send_due(learner, false);

	*next_ns = learner->next_ns;
	return done < 0 ? done : 0;
}
