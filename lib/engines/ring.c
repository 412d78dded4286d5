// SPDX-License-Identifier: GPL-2.0
#include <arpa/inet.h>
#include <linux/if_ether.h>
#include <linux/if_packet.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "engines/ring.h"
#include "host/local.h"

/* About 50,000 short frames; at a slow rate, 128 of the kernel's ticks. */
#define BLOCK_SIZE  (64 * 1024)
#define BLOCK_COUNT 128

/* Many ports share the frames that one reader can take, and clearing their rings takes long. */
#define LARGE_RINGS	  8
#define SMALL_BLOCK_COUNT 32

static size_t ring_size(const struct ring *ring)
{
	return (size_t)BLOCK_SIZE * ring->block_count;
}

static int set_option(int fd, int option, int value)
{
	return setsockopt(fd, SOL_PACKET, option, &value, sizeof(value));
}

static int bind_to(int fd, int ifindex, uint16_t ethertype)
{
	struct sockaddr_ll address = {
		.sll_family = AF_PACKET,
		.sll_protocol = htons(ethertype),
		.sll_ifindex = ifindex,
	};

	if (set_option(fd, PACKET_IGNORE_OUTGOING, 1) ||
	    bind(fd, (struct sockaddr *)&address, sizeof(address)))
		return -errno;
	return 0;
}

int dct_tap_bind(int fd, int ifindex)
{
	return bind_to(fd, ifindex, ETH_P_ALL);
}

static int ring_configure(struct ring *ring, const struct port *port)
{
	const struct tpacket_req3 layout = {
		.tp_block_size = BLOCK_SIZE,
		.tp_block_nr = ring->block_count,
		.tp_frame_size = BLOCK_SIZE,
		.tp_frame_nr = ring->block_count,
		.tp_retire_blk_tov = 2,
	};
	void *memory;

	if (set_option(ring->fd, PACKET_VERSION, TPACKET_V3) ||
	    set_option(ring->fd, PACKET_RESERVE, RING_TAG_SIZE) ||
	    setsockopt(ring->fd, SOL_PACKET, PACKET_RX_RING, &layout, sizeof(layout)))
		return -errno;
	memory = mmap(NULL, ring_size(ring), PROT_READ | PROT_WRITE, MAP_SHARED, ring->fd, 0);
	if (memory == MAP_FAILED)
		return -errno;
	ring->memory = memory;
	return bind_to(ring->fd, port->info.ifindex, port->only_ethertype ?: ETH_P_ALL);
}

int dct_ring_open(struct ring *ring, const struct port *port)
{
	int err;

	*ring = (struct ring){ .fd = dct_netns_socket(dct_port_netns(port), AF_PACKET, SOCK_RAW,
						      0) };
	if (ring->fd < 0)
		return ring->fd;
	ring->block_count = port->number < LARGE_RINGS ? BLOCK_COUNT : SMALL_BLOCK_COUNT;
	err = ring_configure(ring, port);
	if (err)
		dct_ring_close(ring);
	return err;
}

void dct_ring_close(struct ring *ring)
{
	if (ring->memory)
		munmap(ring->memory, ring_size(ring));
	if (ring->fd >= 0)
		close(ring->fd);
	*ring = (struct ring){ .fd = -1 };
}

bool dct_ring_read(struct ring *ring, void (*handler)(struct ring_frame *frame, void *context),
		   void *context)
{
	uint8_t *start = ring->memory + (size_t)ring->next_block * BLOCK_SIZE;
	struct tpacket_hdr_v1 *block = &((struct tpacket_block_desc *)start)->hdr.bh1;

	if (!(__atomic_load_n(&block->block_status, __ATOMIC_ACQUIRE) & TP_STATUS_USER))
		return false;

	start += block->offset_to_first_pkt;
	for (uint32_t i = 0; i < block->num_pkts; i++) {
		const struct tpacket3_hdr *header = (void *)start;
		struct ring_frame frame = {
			.data = start + header->tp_mac,
			.length = header->tp_snaplen,
			.realtime_ns = header->tp_sec * NSEC_PER_SEC + header->tp_nsec,
		};

		if (header->tp_status & TP_STATUS_VLAN_VALID)
			frame.tag = (uint32_t)header->hv1.tp_vlan_tpid << 16 |
				    header->hv1.tp_vlan_tci;
		start += header->tp_next_offset;
		handler(&frame, context);
	}
	ring->taken += block->num_pkts;
	ring->next_block = (ring->next_block + 1) % ring->block_count;
	__atomic_store_n(&block->block_status, TP_STATUS_KERNEL, __ATOMIC_RELEASE);
	return true;
}

void dct_ring_count(struct ring *ring)
{
	struct tpacket_stats_v3 since_last;
	socklen_t size = sizeof(since_last);

	if (getsockopt(ring->fd, SOL_PACKET, PACKET_STATISTICS, &since_last, &size))
		return;
	ring->queued += since_last.tp_packets - since_last.tp_drops;
	ring->dropped += since_last.tp_drops;
}

void dct_ring_restore_tag(struct ring_frame *frame)
{
	uint32_t tag = htonl(frame->tag);

	if (!frame->tag)
		return;
	frame->data = memmove(frame->data - RING_TAG_SIZE, frame->data, 2UL * ETH_ALEN);
	memcpy(frame->data + 2UL * ETH_ALEN, &tag, RING_TAG_SIZE);
	frame->length += RING_TAG_SIZE;
	frame->tag = 0;
}
