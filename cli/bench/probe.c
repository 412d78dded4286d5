// SPDX-License-Identifier: GPL-2.0
#include <linux/if_ether.h>
#include <string.h>
#include <sys/param.h>
#include <zlib.h>

#include "bench/probe.h"
#include "endpoint/dispatch.h"
#include "endpoint/packet.h"
#include "util/alloc.h"

/* The mark is a key, which no other run has, and then the probe's index and length. */
#define KEY_SIZE  12
#define MARK_SIZE 18
/* Probes that go out together, so that a few need no wait. */
#define BURST 8

#define UDP_SIZE    8
#define VXLAN_PORT  4789
#define GENEVE_PORT 6081

struct prober {
	struct rig *rig;
	const struct probe_set *set;
	struct sightings *seen;
	uint8_t key[KEY_SIZE];
	unsigned int fence_copies;
	bool fenced;
	unsigned int tx_port; /* of the latest probe */
};

static const char *tunnel_of(struct packet *packet, uint32_t *id)
{
	unsigned int port;

	if (packet->link.type == ETH_P_MPLS_UC || packet->link.type == ETH_P_MPLS_MC) {
		*id = packet_number(packet->payload, 3) >> 4;
		return "mpls";
	}
	if (!packet_parse_ip(packet) || packet->length < 2UL * UDP_SIZE)
		return "none";

	*id = crc32(0, packet->ip.destination.bytes, packet->ip.destination.length);
	if (packet->ip.protocol == IPPROTO_GRE)
		return "gre";
	if (packet->ip.protocol == IPPROTO_IPIP || packet->ip.protocol == IPPROTO_IPV6)
		return "ip-in-ip";
	port = packet_number(packet->payload + 2, 2);
	if (packet->ip.protocol != IPPROTO_UDP || (port != VXLAN_PORT && port != GENEVE_PORT))
		return "none";
	*id = crc32(*id, packet->payload + UDP_SIZE + 4, 3);
	return port == VXLAN_PORT ? "vxlan" : "geneve";
}

static void receive(void *context, const struct dctest_frame *frame)
{
	struct prober *prober = context;
	const uint8_t *mark = memmem(frame->data, frame->length, prober->key, KEY_SIZE);
	struct sighting *sighting;
	struct packet packet;
	size_t index;

	if (!mark || mark + MARK_SIZE > frame->data + frame->length)
		return;
	index = packet_number(mark + KEY_SIZE, 4);
	if (index >= prober->set->count || !packet_parse_link(&packet, frame->data, frame->length))
		return;

	sighting = sighting_at(prober->seen, index, frame->port);
	sighting->tunnel = tunnel_of(&packet, &sighting->tunnel_id);
	/* An ICMP error only quotes the probe. */
	if (packet.ip.protocol == IPPROTO_ICMP || packet.ip.protocol == IPPROTO_ICMPV6)
		return;
	if (!sighting->copies++ && index + 1 == prober->set->count &&
	    frame->port < prober->set->fence_ports && frame->port != prober->tx_port)
		prober->fenced = ++prober->fence_copies + 1 == prober->set->fence_ports;
	sighting->added_bytes = (int16_t)(frame->length - packet_number(mark + KEY_SIZE + 4, 2));
	sighting->vlan = packet.link.tag_count ? packet.link.tags[0] & 0xfff : 0;
}

static int send_frame(const struct dctest_frame *frame, void *context)
{
	const struct prober *prober = context;

	return dctest_port_send(prober->rig->tester, prober->tx_port, frame->data, frame->length);
}

static int send_probe(struct prober *prober, size_t index)
{
	struct dctest_stream stream = {};
	struct header header;
	uint16_t size;
	int err;

	prober->tx_port = prober->set->build(prober->set->context, index, &header);
	size = MAX(prober->set->size, header_least_size(&header) + MARK_SIZE);
	prober->seen->size = prober->seen->size ?: size;
	header_put_bytes(&header, prober->key, KEY_SIZE);
	header_put(&header, 4, index);
	header_put(&header, 2, size - DCTEST_FCS_SIZE);
	header_attach(&header, &stream);
	err = stream_render(prober->rig->tester, stream, size, send_frame, prober);
	header_release(&header);
	return library_failure(prober->rig->tester, err);
}

static int send_all(struct prober *prober)
{
	uint64_t gap_ns = (uint64_t)(BURST * 1e9 / prober->set->fps);
	int err = 0;

	for (size_t i = 0; !err && i < prober->set->count; i++) {
		if (i && i % BURST == 0)
			err = rig_sleep(prober->rig, gap_ns);
		err = err ?: send_probe(prober, i);
	}
	return err;
}

/* Frames that came in time may be read late, so only a wait that brings none is the last. */
static int await_arrivals(struct prober *prober)
{
	uint64_t end_ns = rig_now(prober->rig) + prober->set->wait_ns;
	int wake = 0, overtime = 0;

	while (wake >= 0 && !prober->fenced) {
		uint64_t now_ns = rig_now(prober->rig);

		wake = rig_wait(prober->rig, MAX(end_ns, now_ns + NSEC_PER_MSEC));
		if (now_ns >= end_ns && (wake != DCTEST_WAKE_FRAME || ++overtime == BURST))
			break;
	}
	return MIN(wake, 0);
}

int probes_run(struct rig *rig, const struct probe_set *set, struct sightings *seen)
{
	static uint32_t runs;
	struct prober prober = { .rig = rig, .set = set, .seen = seen };
	struct subscriber subscriber = { .frame = receive, .context = &prober };
	uint64_t now_ns = rig_now(rig);
	int err;

	runs++;
	memcpy(mempcpy(prober.key, &now_ns, sizeof(now_ns)), &runs, sizeof(runs));
	*seen = (struct sightings){
		.items = xcalloc(set->count * rig->port_count, sizeof(*seen->items)),
		.port_count = rig->port_count,
	};
	err = rig_subscribe(rig, &subscriber) ?: send_all(&prober) ?: await_arrivals(&prober);
	rig_unsubscribe(rig, &subscriber);
	return err;
}
