// SPDX-License-Identifier: GPL-2.0
/*
 * Generic XDP is not among the hooks, because it would count wrong: it skips frames that tc or
 * nftables redirected on their way, and does not see a VLAN tag that travels beside the frame.
 */
#include <net/if.h>

#include <bpf/bpf.h>
#include <linux/ethtool.h>
#include <linux/if_link.h>
#include <linux/sockios.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <unistd.h>
#include <xdp.skel.h>

#include "engines/ring.h"
#include "engines/xdp_hook.h"
#include "host/clock.h"
#include "host/link.h"
#include "host/local.h"

/* BPF_TCX_INGRESS and BPF_F_BEFORE of Linux 6.6, which older headers lack. */
#define ATTACH_TCX_INGRESS 46
#define ATTACH_FIRST	   (1U << 3)

/* Copper links take seconds to train. */
#define CARRIER_WAIT_NS (15 * NSEC_PER_SEC)
#define CARRIER_POLL_US 10000

/* A program knows a port by its ifindex, so each namespace has its own. */
struct xdp_loaded {
	struct xdp_loaded *next;
	const struct netns *netns;
	enum xdp_hook_kind kind;
	struct xdp_bpf *skeleton;
};

struct attachment {
	int program_fd;
	int ifindex;
	enum xdp_hook_kind kind;
};

static struct bpf_program *program_of(const struct xdp_bpf *skeleton, enum xdp_hook_kind kind)
{
	if (kind == XDP_HOOK_DRIVER)
		return skeleton->progs.dctest_driver;
	return kind == XDP_HOOK_TCX ? skeleton->progs.dctest_tcx : skeleton->progs.dctest_tap;
}

static int share_maps(struct xdp_bpf *skeleton, const struct xdp_bpf *owner)
{
	return bpf_map__reuse_fd(skeleton->maps.controls, bpf_map__fd(owner->maps.controls)) ?:
	       bpf_map__reuse_fd(skeleton->maps.arenas, bpf_map__fd(owner->maps.arenas)) ?:
	       bpf_map__reuse_fd(skeleton->maps.inbox, bpf_map__fd(owner->maps.inbox)) ?:
	       bpf_map__reuse_fd(skeleton->maps.drafts, bpf_map__fd(owner->maps.drafts));
}

/* Loads the program of @kind, or only the maps if that is XDP_HOOK_KINDS. */
static int load(const struct xdp_hooks *hooks, enum xdp_hook_kind kind, struct xdp_bpf **result)
{
	libbpf_print_fn_t print = libbpf_set_print(NULL);
	struct xdp_bpf *skeleton = xdp_bpf__open();
	int err = skeleton ? 0 : -ENOMEM;

	for (enum xdp_hook_kind each = 0; !err && each < XDP_HOOK_KINDS; each++)
		err = bpf_program__set_autoload(program_of(skeleton, each), each == kind);
	if (!err && hooks->maps)
		err = share_maps(skeleton, hooks->maps);
	if (!err)
		err = xdp_bpf__load(skeleton);
	if (err)
		xdp_bpf__destroy(skeleton);
	else
		*result = skeleton;
	libbpf_set_print(print);
	return err;
}

int dct_xdp_hooks_init(struct xdp_hooks *hooks)
{
	int err;

	/* Some hosts let anyone make maps, but none lets anyone load such a program. */
	if (libbpf_probe_bpf_prog_type(BPF_PROG_TYPE_SCHED_CLS, NULL) != 1)
		return -EPERM;
	err = load(hooks, XDP_HOOK_KINDS, &hooks->maps);
	if (err)
		return err;
	hooks->control_fd = bpf_map__fd(hooks->maps->maps.controls);
	hooks->arenas_fd = bpf_map__fd(hooks->maps->maps.arenas);
	hooks->inbox_fd = bpf_map__fd(hooks->maps->maps.inbox);
	return 0;
}

void dct_xdp_hooks_uninit(struct xdp_hooks *hooks)
{
	while (hooks->loaded) {
		struct xdp_loaded *loaded = hooks->loaded;

		hooks->loaded = loaded->next;
		xdp_bpf__destroy(loaded->skeleton);
		free(loaded);
	}
	xdp_bpf__destroy(hooks->maps);
}

static int get_loaded(struct xdp_hooks *hooks, const struct netns *netns, enum xdp_hook_kind kind,
		      struct xdp_bpf **skeleton)
{
	struct xdp_loaded *loaded;
	int err;

	for (loaded = hooks->loaded; loaded; loaded = loaded->next) {
		*skeleton = loaded->skeleton;
		if (loaded->netns == netns && loaded->kind == kind)
			return 0;
	}

	loaded = malloc(sizeof(*loaded));
	err = loaded ? load(hooks, kind, skeleton) : -ENOMEM;
	if (err) {
		free(loaded);
		return err;
	}
	*loaded = (struct xdp_loaded){ hooks->loaded, netns, kind, *skeleton };
	hooks->loaded = loaded;
	return 0;
}

static int attach_tap(const struct attachment *attachment)
{
	int fd = socket(AF_PACKET, SOCK_RAW | SOCK_CLOEXEC, 0), err;

	if (fd < 0)
		return -errno;
	if (setsockopt(fd, SOL_SOCKET, SO_ATTACH_BPF, &attachment->program_fd, sizeof(int)))
		err = -errno;
	else
		err = dct_tap_bind(fd, attachment->ifindex);
	if (err)
		close(fd);
	return err ?: fd;
}

static int attach_in_netns(void *context)
{
	const struct attachment *attachment = context;
	bool in_driver = attachment->kind == XDP_HOOK_DRIVER;
	const struct bpf_link_create_opts options = {
		.sz = offsetof(struct bpf_link_create_opts, iter_info),
		.flags = in_driver ? XDP_FLAGS_DRV_MODE : ATTACH_FIRST,
	};

	if (attachment->kind == XDP_HOOK_TAP)
		return attach_tap(attachment);
	return bpf_link_create(attachment->program_fd, attachment->ifindex,
			       in_driver ? BPF_XDP : ATTACH_TCX_INGRESS, &options);
}

static int attach(struct xdp_hooks *hooks, const struct port *port, enum xdp_hook_kind kind)
{
	struct attachment attachment = { .ifindex = port->info.ifindex, .kind = kind };
	struct xdp_bpf *skeleton = NULL;
	int err;

	err = get_loaded(hooks, dct_port_netns(port), kind, &skeleton);
	if (err)
		return err;
	err = bpf_map_update_elem(bpf_map__fd(skeleton->maps.ports), &port->info.ifindex,
				  &port->number, BPF_ANY);
	if (err)
		return err;
	attachment.program_fd = bpf_program__fd(program_of(skeleton, kind));
	return dct_netns_call(dct_port_netns(port), attach_in_netns, &attachment);
}

static bool may_strip_tags(const struct port *port)
{
	struct ethtool_value flags = { .cmd = ETHTOOL_GFLAGS };
	struct ifreq request = { .ifr_data = (void *)&flags };

	return dct_link_ioctl(dct_port_netns(port), port->info.ifindex, SIOCETHTOOL, &request) ||
	       flags.data & ETH_FLAG_RXVLAN;
}

/*
 * On veth, native XDP adds a short ring whose drops would look like the device's. On a NIC it may
 * reset the link, which only a port given over to testing can afford, and it never sees a tag that
 * the NIC has stripped.
 */
static bool suits_driver_hook(const struct port *port)
{
	return !port->info.is_virtual && port->role == DCTEST_PORT_TEST && !port->info.carries &&
	       !may_strip_tags(port);
}

void dct_xdp_await_carrier(const struct port *port)
{
	uint64_t deadline_ns = dct_clock_now() + CARRIER_WAIT_NS;

	do
		usleep(CARRIER_POLL_US);
	while (!dct_port_has_carrier(port) && dct_clock_now() < deadline_ns);
}

int dct_xdp_attach(struct xdp_hooks *hooks, const struct port *port, enum xdp_hook_kind *kind)
{
	int fd;

	*kind = XDP_HOOK_DRIVER;
	fd = suits_driver_hook(port) ? attach(hooks, port, *kind) : -EOPNOTSUPP;
	if (fd >= 0) {
		dct_xdp_await_carrier(port);
		return fd;
	}

	*kind = XDP_HOOK_TCX;
	fd = hooks->lacks_tcx ? -EINVAL : attach(hooks, port, *kind);
	if (fd != -EINVAL)
		return fd;
	hooks->lacks_tcx = true;

	*kind = XDP_HOOK_TAP;
	return attach(hooks, port, *kind);
}
