/* SPDX-License-Identifier: GPL-2.0 */
/* The address table. It holds exactly its size, and when full learns nothing new. */
#ifndef MODEL_TABLE_H
#define MODEL_TABLE_H

#include "model/config.h"
#include "model/events.h"

struct table {
	const struct model_config *config;
	struct table_entry *entries;
	unsigned int mask;
	unsigned int count;
	uint64_t first_expiry_ps; /* or earlier */
	struct server learning;
};

void table_init(struct table *table, const struct model_config *config);
void table_release(struct table *table);

void table_learn(struct table *table, uint64_t mac, unsigned int port, uint64_t now_ps);

/* The port, or -1. */
int table_find(const struct table *table, uint64_t mac, uint64_t now_ps);

#endif
