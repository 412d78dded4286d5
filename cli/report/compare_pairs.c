// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>

#include "report/compare_pairs.h"
#include "report/identity.h"
#include "util/alloc.h"

/* The caller frees it. @seen counts the rows so far that have each identity. */
static char *unique_key(const struct result *result, const struct row *row,
			struct json_object *seen)
{
	struct column_list identity = {};
	char *values, *shared, *key;
	int64_t earlier;

	identity_list(row, &identity);
	values = identity_key(row, &identity);
	shared = xasprintf("%s:%s", row_test(result, row), values);
	earlier = json_object_get_int64(json_object_object_get(seen, shared));
	object_put(seen, shared, must_alloc(json_object_new_int64(earlier + 1)));
	key = xasprintf("%zu:%s", (size_t)earlier, shared);
	free(shared);
	free(values);
	free(identity.items);
	return key;
}

/* Adds the rows of @result on one side. @places has the index of the pair for each key. */
static void add_rows(struct row_pair *pairs, size_t *count, struct json_object *places,
		     const struct result *result, bool is_baseline)
{
	struct json_object *seen = must_alloc(json_object_new_object());

	for (size_t i = 0; i < result_row_count(result); i++) {
		const struct row *row = result_row(result, i);
		struct json_object *place;
		struct row_pair *pair;
		char *key;

		if (row->layout->rows_are_steps)
			continue;
		key = unique_key(result, row, seen);
		if (!json_object_object_get_ex(places, key, &place)) {
			place = must_alloc(json_object_new_uint64((*count)++));
			object_put(places, key, place);
		}
		pair = &pairs[json_object_get_uint64(place)];
		*(is_baseline ? &pair->baseline : &pair->current) = row;
		free(key);
	}
	json_object_put(seen);
}

struct row_pair *rows_pair_off(const struct result *baseline, const struct result *current,
			       size_t *count)
{
	struct row_pair *pairs = xcalloc(result_row_count(baseline) + result_row_count(current) + 1,
					 sizeof(*pairs));
	struct json_object *places = must_alloc(json_object_new_object());

	*count = 0;
	add_rows(pairs, count, places, baseline, true);
	add_rows(pairs, count, places, current, false);
	json_object_put(places);
	return pairs;
}
