// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>

#include "report/html/groups.h"
#include "report/identity.h"
#include "util/alloc.h"

struct groups groups_create(const struct block *block, const struct column_list *columns)
{
	struct json_object *places = must_alloc(json_object_new_object());
	struct groups groups = { xcalloc(block->end - block->first + 1, sizeof(struct block)), 0 };

	for (size_t i = block->first; i < block->end; i++) {
		const struct row *row = block_row(block, i);
		char *key = identity_key(row, columns);
		struct json_object *place;
		struct block *group;

		if (!json_object_object_get_ex(places, key, &place)) {
			place = must_alloc(json_object_new_uint64(groups.count));
			object_put(places, key, place);
			groups.blocks[groups.count++] = (struct block){
				.result = block->result,
				.layout = block->layout,
				.sub_rows = must_alloc(json_object_new_array()),
			};
		}
		group = &groups.blocks[json_object_get_uint64(place)];
		array_append(group->sub_rows, json_object_get(row->object));
		group->end++;
		free(key);
	}
	json_object_put(places);
	return groups;
}

void groups_release(struct groups *groups)
{
	for (size_t i = 0; i < groups->count; i++)
		json_object_put(groups->blocks[i].sub_rows);
	free(groups->blocks);
}
