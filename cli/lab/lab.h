/* SPDX-License-Identifier: GPL-2.0 */
/* A lab as it is described: nodes, the links between them, addresses and routes. */
#ifndef LAB_LAB_H
#define LAB_LAB_H

#include <sched.h>

#include "lab/ip.h"
#include "lab/netns.h"
#include "lab/shaping.h"
#include "util/alloc.h"
#include "util/document.h"

#define LAB_NODES_MAX	     4096
#define LAB_LINKS_MAX	     16384
#define LAB_SWITCH_PORTS_MAX 1023 /* a Linux bridge's limit */
#define LAB_NAME_MAX	     40
#define LAB_VLAN_MAX	     4094
#define LAB_PORT_NAME_SIZE   16
#define LAB_BRIDGE	     "switch"

#define DECLARE_LIST(type)    \
	struct {              \
		type *items;  \
		size_t count; \
	}

/* Makes room for item number @count. */
void *list_grow(void *items, size_t count, size_t size);

#define list_push(list, ...)                                                                 \
	({                                                                                   \
		__auto_type list_ = &(list);                                                 \
		list_->items = list_grow(list_->items, list_->count, sizeof(*list_->items)); \
		list_->items[list_->count++] = (__VA_ARGS__);                                \
	})

/* For a list of pointers. */
#define list_each(item, list)                                                               \
	for (__typeof__(*(list).items) *item##_at = (list).items, (item);                   \
	     item##_at && item##_at < (list).items + (list).count && ((item) = *item##_at); \
	     item##_at++)

struct name_list {
	char **items;
	size_t count;
};

enum lab_kind {
	LAB_HOST,
	LAB_SWITCH,
	LAB_ROUTER,
};

/* The interfaces that reach each other without a router. */
struct segment {
	const struct node *source;
	const struct node *stated; /* its "net", if it has one */
	struct segment *joined;	   /* to another, which stands for both */
	bool wants[IP_FAMILIES];
	struct ip nets[IP_FAMILIES];
	DECLARE_LIST(struct lab_port *) members;
	DECLARE_LIST(struct lab_port *) gateways; /* those of routers */
};

struct lab_port {
	struct lab_node *node;
	struct lab_port *peer;
	const struct node *source;
	char name[LAB_PORT_NAME_SIZE];
	struct wire wire;
	unsigned int vlan;	 /* of a switch's port; 0 is the untagged one */
	struct segment *segment; /* NULL on a switch */
	bool lacks[IP_FAMILIES];
	struct ip addresses[IP_FAMILIES];
	struct ip spares[IP_FAMILIES]; /* unused ones, for a tester on this port */
	bool nat;		       /* the segment is hidden behind this port's router */
	int index;		       /* the kernel's; 0 while the link does not exist */
	bool fresh;		       /* made, and not yet seen to carry frames */
};

struct lab_link {
	struct lab_port ends[2];
};

struct lab_route {
	struct ip to;
	const struct node *source; /* NULL for an automatic one */
	DECLARE_LIST(struct ip) via;
};

struct lab_mount {
	char *inside;
	char *outside;
	bool read_only;
};

struct lab_node {
	char *name;
	enum lab_kind kind;
	const struct node *source;
	DECLARE_LIST(struct lab_port *) ports;
	DECLARE_LIST(struct lab_route *) routes;
	struct segment *segment; /* of a switch */

	DECLARE_LIST(struct lab_mount *) mounts;
	DECLARE_LIST(struct node *) start;
	DECLARE_LIST(struct node *) plugs;
	double cpus;
	uint64_t memory_bytes;
	cpu_set_t cores;
	bool open_vswitch;
	unsigned int distance; /* while routes are worked out */

	/* While it runs. A lab that is applied over another shares these with it. */
	struct netns *netns;
	struct lab_host *host;
};

struct lab {
	char *name;
	char *path;
	struct node *document;
	bool static_neighbours;
	DECLARE_LIST(struct lab_node *) nodes;
	DECLARE_LIST(struct lab_link *) links;
	DECLARE_LIST(struct segment *) segments;
	size_t names_read, entries_read; /* with ranges expanded, which the reader limits */
};

/* Reads and checks a file, and creates nothing. Errors go through fail(). */
int lab_load(const char *path, struct lab **loaded);
/* The same from a tree, which it takes over. Mounts start from the folder of @path. */
int lab_from_document(struct node *document, const char *path, struct lab **loaded);
void lab_free(struct lab *lab);

struct lab_node *lab_add_node(struct lab *lab, const char *name, enum lab_kind kind);
struct segment *lab_add_segment(struct lab *lab, const struct node *source);
struct lab_link *lab_add_link(struct lab *lab, struct lab_node *a, struct lab_node *b,
			      const struct wire *wire);

/* These give NULL if there is none; lab_need() after a fail() that suggests a name. */
struct lab_node *lab_find(const struct lab *lab, const char *name);
struct lab_node *lab_need(const struct lab *lab, const char *name);
struct lab_port *lab_find_port(const struct lab_node *node, const char *name);

size_t lab_count(const struct lab *lab, enum lab_kind kind);
const char *lab_kind_name(enum lab_kind kind);

/* The address of the first router that @port reaches directly, or NULL. */
const struct ip *lab_gateway(const struct lab_port *port, enum ip_family family);

/* The last steps of loading. */
int lab_assign_addresses(struct lab *lab);
int lab_plan_routes(struct lab *lab);

/* Adds the names in "vm[0-2,7], gw" to @names. */
int names_expand(const char *pattern, struct name_list *names);
void names_free(struct name_list *names);
int name_check(const char *name);

#endif
