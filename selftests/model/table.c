// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>
#include <sys/param.h>

#include "model/table.h"
#include "util/alloc.h"

struct table_entry {
	uint64_t mac;
	uint64_t expiry_ps; /* 0: unused */
	unsigned int port;
};

void table_init(struct table *table, const struct model_config *config)
{
	unsigned int slots = 1;

	while (slots < 2 * config->table_size)
		slots *= 2;
	*table = (struct table){
		.config = config,
		.entries = xcalloc(slots, sizeof(*table->entries)),
		.mask = slots - 1,
	};
}

void table_release(struct table *table)
{
	free(table->entries);
}

/* The entry of @mac, or the unused one where it belongs. */
static struct table_entry *probe(const struct table *table, uint64_t mac)
{
	unsigned int slot = (mac * 0x9e3779b97f4a7c15ULL >> 32) & table->mask;

	while (table->entries[slot].expiry_ps && table->entries[slot].mac != mac)
		slot = (slot + 1) & table->mask;
	return &table->entries[slot];
}

static void forget_expired(struct table *table, uint64_t now_ps)
{
	struct table_entry *old = table->entries;

	table->entries = xcalloc(table->mask + 1, sizeof(*old));
	table->count = 0;
	table->first_expiry_ps = now_ps + table->config->ageing_ns * PSEC_PER_NSEC;
	for (unsigned int i = 0; i <= table->mask; i++) {
		if (old[i].expiry_ps <= now_ps)
			continue;
		*probe(table, old[i].mac) = old[i];
		table->count++;
		table->first_expiry_ps = MIN(table->first_expiry_ps, old[i].expiry_ps);
	}
	free(old);
}

static struct table_entry *admit(struct table *table, uint64_t mac, uint64_t now_ps)
{
	const struct model_config *config = table->config;
	struct table_entry *entry;

	if (now_ps < table->learning.free_ps)
		return NULL;
	if (table->count == config->table_size && now_ps >= table->first_expiry_ps)
		forget_expired(table, now_ps);

	entry = probe(table, mac);
	if (!entry->expiry_ps && table->count == config->table_size)
		return NULL;
	table->count += !entry->expiry_ps;
	server_take(&table->learning, now_ps, server_length((double)config->learning_fps, 0));
	return entry;
}

void table_learn(struct table *table, uint64_t mac, unsigned int port, uint64_t now_ps)
{
	uint64_t expiry_ps = now_ps + table->config->ageing_ns * PSEC_PER_NSEC;
	struct table_entry *entry = probe(table, mac);

	if (entry->expiry_ps <= now_ps)
		entry = admit(table, mac, now_ps);
	if (entry)
		*entry = (struct table_entry){ mac, expiry_ps, port };
}

int table_find(const struct table *table, uint64_t mac, uint64_t now_ps)
{
	const struct table_entry *entry = probe(table, mac);

	return entry->expiry_ps > now_ps ? (int)entry->port : -1;
}
