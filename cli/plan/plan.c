// SPDX-License-Identifier: GPL-2.0
/* Loading a plan, and checking the whole of it. */
#include <gnutls/crypto.h>
#include <libgen.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "agent/rsh.h"
#include "http/request.h"
#include "lab/file.h"
#include "plan/gym.h"
#include "plan/plan.h"
#include "plan/scope.h"
#include "plan/tree.h"
#include "util/error.h"
#include "util/text.h"

#define DIGEST_BYTES 32

static int read_variables(struct plan *plan)
{
	struct node *vary = node_get(plan->document, "vary");
	int err = node_expect(vary, NODE_MAP);

	for (size_t i = 0; !err && vary && i < vary->count; i++) {
		struct node *item = vary->items[i];

		if (tree_has_key(item, "<<"))
			continue;
		/* Capitals are for the shell's own, such as PATH and IFS. */
		if (!is_shell_name(item->key) || *item->key < 'a')
			return node_fail(item,
					 "begin a name with a small letter, and use no - or .");
		err = design_read_variable(&plan->design, item->key, item, item);
	}
	return err;
}

static int read_own(struct plan *plan)
{
	struct node *root = plan->document;
	const char *text;
	int err;

	if (root->kind == NODE_NULL)
		return node_fail(root, "the plan is empty; begin with 'probes:'");
	err = file_check_keys(root, STRINGS("name", "description", "lab", "vary", "deployments",
					    "trials", "hooks", "probes", "monitors", "expect"));
	err = err ?: node_text(node_get_nullable(root, "name"), &text);
	err = err ?: node_text(node_get_nullable(root, "description"), &text);
	for (size_t i = 0; !err && i < file_count(plan_expectations(plan)); i++)
		err = node_text(file_item(plan_expectations(plan), i), &text);
	if (!err && plan->options.image_count)
		return fail(EXIT_USAGE, "--image is for Gym's descriptors; remove it");
	err = err ?: read_variables(plan);
	return err
		       ?: design_finish(&plan->design, root, node_get(root, "deployments"),
					node_get(root, "trials"));
}

/* A pipe has no folder, and the commands for a descriptor's images were typed in this one. */
static char *find_folder(const struct plan *plan, const char *path)
{
	char *copy = xstrdup(path), *folder = NULL;
	struct stat status;

	if (!plan->is_gym && strcmp(path, "/dev/stdin") && !stat(path, &status) &&
	    S_ISREG(status.st_mode))
		folder = realpath(dirname(copy), NULL);
	free(copy);
	return folder ?: realpath(".", NULL) ?: xstrdup("/");
}

static int check_words(const char *option, const char *text)
{
	char **words = NULL;
	int err = text ? rsh_split(option, text, &words) : 0;

	rsh_free(words);
	return err;
}

int plan_load(struct plan *plan, const char *path, const struct plan_options *options)
{
	int err;

	*plan = (struct plan){ .options = *options };
	err = check_words("--rsh", options->rsh) ?: check_words("--agent", options->agent);
	err = err ?: document_load(path, &plan->document);
	if (err)
		return err;
	plan->is_gym = gym_find_descriptor(plan->document);
	plan->folder = find_folder(plan, path);
	return plan->is_gym ? gym_read_plan(plan) : read_own(plan);
}

static void hide_secrets(struct node *node, const char *before)
{
	if (node->text)
		tree_set_text(node, request_hide_word(node->text, before));
	for (size_t i = 0; i < node->count; i++) {
		struct node *item = node->items[i];

		if (item->key)
			hide_secrets(item, tree_has_key(item, "header") ? "--header"
					   : tree_has_key(item, "body") ? "--body"
									: "");
		else
			hide_secrets(item, *before || !i ? before : node->items[i - 1]->text ?: "");
	}
}

struct json_object *plan_to_json(const struct plan *plan)
{
	struct node *copy = tree_copy(plan->document);
	struct json_object *json;

	if (!plan->is_gym)
		hide_secrets(copy, "");
	json = tree_to_json(copy);
	node_free(copy);
	return json;
}

char *plan_path(const struct plan *plan, const char *path)
{
	return *path == '/' ? xstrdup(path) : xasprintf("%s/%s", plan->folder, path);
}

struct node *plan_expectations(const struct plan *plan)
{
	return plan->is_gym ? NULL : node_get(plan->document, "expect");
}

static void digest_text(gnutls_hash_hd_t digest, const char *text)
{
	gnutls_hash(digest, text, strlen(text) + 1);
}

static void digest_tree(gnutls_hash_hd_t digest, const struct node *node)
{
	if (!node || tree_has_key(node, "description") ||
	    (tree_has_key(node, "expect") && !node->parent->parent))
		return;
	digest_text(digest, node->parent && node->key ? node->key : "");
	digest_text(digest, node->text ?: "{");
	for (size_t i = 0; i < node->count; i++)
		digest_tree(digest, node->items[i]);
	digest_text(digest, "}");
}

static void note_steps(struct plan *plan, const struct step_list *steps, gnutls_hash_hd_t digest)
{
	list_each(step, *steps) {
		plan->on_builtin |= step->on_builtin;
		plan->open_ended |= step->open_ended && step->role != STEP_MONITOR;
		list_each(column, step->metrics)
			digest_text(digest, column->key);
	}
}

static int check_combination(struct plan *plan, size_t combination, gnutls_hash_hd_t digest)
{
	const struct design *design = &plan->design;
	char *values = design_describe(design, combination);
	struct setup setup;
	int err = setup_create(&setup, plan, &(struct point){ .combination = combination }, "LAB");

	if (!err) {
		digest_text(digest, values);
		digest_tree(digest, setup.tree);
		digest_tree(digest, setup.lab ? setup.lab->document : NULL);
		note_steps(plan, &setup.probes, digest);
		note_steps(plan, &setup.monitors, digest);
		plan->has_lab |= !!setup.lab;
		plan->expected_ns += setup_expected_ns(&setup) * design->deployments *
				     design->trials;
	}
	setup_release(&setup);
	free(values);
	return err;
}

/* Or two sets of trials would seem to show that it makes no difference. */
static int check_used(const struct plan *plan)
{
	list_each(variable, plan->design.variables) {
		if (variable->class == CLASS_UNUSED)
			return node_fail(variable->source,
					 "nothing uses it; write $%s in the lab, a probe or a hook",
					 variable->name);
	}
	return 0;
}

int plan_check(struct plan *plan)
{
	unsigned char bytes[DIGEST_BYTES];
	gnutls_hash_hd_t digest;
	int err = 0;

	if (gnutls_hash_init(&digest, GNUTLS_DIG_SHA256))
		return fail(EXIT_UNMEASURED, "GnuTLS offers no SHA-256");
	for (size_t i = 0; !err && i < plan->design.combinations.count; i++)
		err = check_combination(plan, i, digest);
	gnutls_hash(digest, &plan->design.deployments, sizeof(plan->design.deployments));
	gnutls_hash(digest, &plan->design.trials, sizeof(plan->design.trials));
	gnutls_hash_deinit(digest, bytes);
	for (size_t i = 0; i < sizeof(bytes); i++)
		text_append(&plan->fingerprint, "", "%02x", bytes[i]);

	if (!err && plan->on_builtin && file_count(plan_expectations(plan)))
		return node_fail(
			plan_expectations(plan),
			"this needs named ports; give each probe 'ports', or 'ports: builtin'");
	return err ?: plan->is_gym ? gym_check_variables(plan) : check_used(plan);
}

void plan_release(struct plan *plan)
{
	design_release(&plan->design);
	node_free(plan->document);
	list_each(file, plan->lab_files)
		node_free(file);
	free(plan->lab_files.items);
	names_free(&plan->departures);
	names_free(&plan->missing_images);
	free(plan->fingerprint);
	free(plan->folder);
	*plan = (struct plan){};
}
