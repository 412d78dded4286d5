/* SPDX-License-Identifier: GPL-2.0 */
/* What the readers of a lab file's parts share. A node that is NULL was left out of the file. */
#ifndef LAB_FILE_H
#define LAB_FILE_H

#include "lab/lab.h"
#include "util/units.h"

#define NODE_KEYS "mount", "cpus", "memory", "start", "routes"
#define WIRE_KEYS "speed", "mtu", "delay", "loss", "buffer"

struct node_list {
	struct lab_node **items;
	size_t count;
};

/* A single value counts as a list of one. */
size_t file_count(const struct node *list);
struct node *file_item(struct node *list, size_t index);

/* Puts the place of @node before the failure that was just recorded. */
int file_blame(const struct node *node);

bool file_is_key(const char *key, const char *const *keys);
int file_check_keys(const struct node *map, const char *const *keys);
int file_quantity(struct node *node, enum unit unit, double min, double max, double *value);
int file_ip(const struct node *place, const char *text, struct ip *ip);

/* Add the nodes that @pattern names to @found; file_declare() makes them first. */
int file_select(struct lab *lab, const struct node *place, const char *pattern,
		struct node_list *found);
int file_declare(struct lab *lab, const struct node *place, const char *pattern, enum lab_kind kind,
		 struct node_list *found);

/* Calls @visit for each pattern in a value, a list or a map, with the settings that a map gives. */
int file_each_pattern(struct node *node,
		      int (*visit)(void *context, struct node *place, const char *pattern,
				   struct node *settings),
		      void *context);

/* Those of NODE_KEYS, and "cores". */
int file_read_settings(struct lab *lab, struct lab_node *node, struct node *map);

int file_read_networks(struct lab *lab);

#endif
