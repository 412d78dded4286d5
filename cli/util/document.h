/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A YAML or JSON file as a tree. Whatever is looked up is marked as read, so that what is left over
 * can be named. Any node may be NULL, which stands for a value that the file leaves out.
 */
#ifndef UTIL_DOCUMENT_H
#define UTIL_DOCUMENT_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "util/macros.h"

#define DOCUMENT_MIB_MAX   16
#define DOCUMENT_DEPTH_MAX 32
#define DOCUMENT_NODES_MAX 1000000 /* with aliases expanded */

enum node_kind {
	NODE_NULL,
	NODE_TEXT,
	NODE_LIST,
	NODE_MAP,
};

struct node {
	enum node_kind kind;
	char *key; /* in a map; for the root, the file's name */
	char *text;
	size_t line;
	struct node *parent;
	struct node **items;
	size_t count;
	bool read;
};

int document_load(const char *path, struct node **root);
void node_free(struct node *node);

/* A failure with EXIT_USAGE, and a note, that begin "FILE:LINE: flows[0].size: ". */
int node_fail(const struct node *node, const char *fmt, ...) __printf(2, 3);
void node_note(const struct node *node, const char *fmt, ...) __printf(2, 3);

/* Letter case and underscores do not count, so Protocol Buffers' "txRx" is "tx_rx". */
bool same_name(const char *a, const char *b);
int name_order(const char *a, const char *b);

struct node *node_get(struct node *map, const char *key);
/* For a value that has no default, where a null says just that. */
struct node *node_get_nullable(struct node *map, const char *key);

/* Marks @node and all below it as read. */
void node_skip(struct node *node);

/* Fails on the first thing below @node that says something and was never read. */
int node_check_read(const struct node *node);

/* Each of these leaves the result alone when @node is NULL. */
int node_expect(const struct node *node, enum node_kind kind);
int node_text(struct node *node, const char **text);
int node_whole(struct node *node, uint64_t min, uint64_t max, uint64_t *value);
int node_real(struct node *node, double min, double max, double *value);
int node_word(struct node *node, const char *const *words, int *index);

/*
 * Which of @names @map selects: by its "choice", or else by having that key alone. @chosen is the
 * value under that name, if there is one. With neither, @index stays as it is.
 */
int node_choose(struct node *map, const char *const *names, int *index, struct node **chosen);

#endif
