// SPDX-License-Identifier: GPL-2.0
/* A host's files: the machine's, under a layer in memory that takes every write. */
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <mntent.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mount.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "lab/host.h"
#include "util/error.h"

#define COMMON STAGE "/common" /* a layer that all hosts have over the machine's files */
#define OWN    STAGE "/own"
#define ROOT   OWN "/root"
#define DEV    STAGE "/dev"

static struct name_list mount_points;

struct view {
	const struct lab_node *node;
	unsigned int layers;
	bool piecemeal;
};

static int check(int result, const char *action, const char *path)
{
	if (result >= 0)
		return 0;
	return fail(EXIT_UNMEASURED, "cannot %s %s: %s", action, path, strerror(errno));
}

static bool is_within(const char *path, const char *folder)
{
	size_t length = strlen(folder);

	return !strncmp(path, folder, length) && (!path[length] || path[length] == '/');
}

/* Hosts have these of their own. */
static bool is_special(const char *path)
{
	return is_within(path, "/proc") || is_within(path, "/sys") || is_within(path, "/dev") ||
	       is_within(path, "/run");
}

/* With the folders above it. Whatever fails shows when the place is used. */
static void make_place(const char *path, bool folder)
{
	char *copy = xstrdup(path);

	for (char *slash = copy; (slash = strchr(slash + 1, '/'));) {
		*slash = '\0';
		mkdir(copy, 0755);
		*slash = '/';
	}
	if (folder)
		mkdir(path, 0755);
	else
		mknod(path, S_IFREG | 0644, 0);
	free(copy);
}

static int bind_at(const char *from, const char *to)
{
	return check(mount(from, to, NULL, MS_BIND | MS_REC, NULL), "mount", from);
}

static int protect(int fd, const char *path, unsigned int flags)
{
	struct mount_attr attributes = { .attr_set = MOUNT_ATTR_RDONLY };

	return check(mount_setattr(fd, path, flags, &attributes, sizeof(attributes)), "protect",
		     path);
}

/* Without root, the machine's folders take no new mount points, so these go into the layer. */
static void prepare_mount_points(const struct view *view, const char *path, const char *upper)
{
	list_each(wanted, view->node->mounts) {
		struct stat status;
		char *place;

		if (!is_within(wanted->inside, path) || !access(wanted->inside, F_OK) ||
		    stat(wanted->outside, &status))
			continue;
		place = xasprintf("%s%s", upper, wanted->inside + strlen(path));
		make_place(place, S_ISDIR(status.st_mode));
		free(place);
	}
}

/* Lower layers are named as ".", since the options' syntax cannot hold every path. */
static bool overlay(struct view *view, const char *path, const char *target)
{
	char upper[64], work[64], options[256];
	const char *common = "";
	struct stat status;

	if (chdir(path) || stat(".", &status))
		return false;
	snprintf(upper, sizeof(upper), OWN "/upper%u", view->layers);
	snprintf(work, sizeof(work), OWN "/work%u", view->layers++);
	mkdir(upper, 0700);
	mkdir(work, 0700);
	chmod(upper, status.st_mode);
	if (view->piecemeal)
		prepare_mount_points(view, path, upper);
	else if (chown(upper, status.st_uid, status.st_gid) && errno != EINVAL)
		return false;

	if (!strcmp(path, "/"))
		common = COMMON ":";
	else if (!strcmp(path, "/etc"))
		common = COMMON "/etc:";
	snprintf(options, sizeof(options), "lowerdir=%s.,upperdir=%s,workdir=%s%s", common, upper,
		 work, view->piecemeal ? ",userxattr" : "");
	return !mount("overlay", target, "overlay", MS_NODEV, options);
}

static bool has_mounts_below(const char *path)
{
	list_each(point, mount_points) {
		if (is_within(point, path) && strcmp(point, path))
			return true;
	}
	return false;
}

static int cover(struct view *view, const char *path);

static int cover_entries(struct view *view, const char *path)
{
	DIR *folder = opendir(*path ? path : "/");
	const struct dirent *entry;
	int err = 0;

	if (!folder)
		return 0;
	while (!err && (entry = readdir(folder))) {
		char *below = xasprintf("%s/%s", path, entry->d_name);

		if (strcmp(entry->d_name, ".") && strcmp(entry->d_name, ".."))
			err = cover(view, below);
		free(below);
	}
	closedir(folder);
	return err;
}

static int copy_link(const char *path, const char *target)
{
	char *text = xcalloc(PATH_MAX, 1);
	int err = readlink(path, text, PATH_MAX - 1) < 0 ? 0 : symlink(text, target);

	free(text);
	return check(err, "copy", path);
}

static int cover_with(struct view *view, const char *path, const char *target, mode_t mode)
{
	if (S_ISLNK(mode))
		return copy_link(path, target);
	if (!S_ISDIR(mode) && !S_ISREG(mode))
		return 0;
	make_place(target, S_ISDIR(mode));
	if (is_special(path))
		return 0;
	if (view->piecemeal && has_mounts_below(path))
		return cover_entries(view, path);
	if (S_ISDIR(mode) && overlay(view, path, target))
		return 0;
	if (!strcmp(path, "/etc"))
		return fail(
			EXIT_UNMEASURED,
			"cannot lay a host's files over the machine's: %s; the kernel needs overlayfs",
			strerror(errno));
	return bind_at(path, target) ?: protect(AT_FDCWD, target, AT_RECURSIVE);
}

static int cover(struct view *view, const char *path)
{
	struct stat status;
	char *target;
	int err;

	/* A container's runtime mounts these over the ones that a host must have of its own. */
	if (lstat(path, &status) || !strcmp(path, "/etc/hosts") || !strcmp(path, "/etc/hostname"))
		return 0;
	target = xasprintf(ROOT "%s", path);
	err = cover_with(view, path, target, status.st_mode);
	free(target);
	return err;
}

/* A user namespace may not look beneath a mount, so there a folder with any is taken apart. */
static int cover_machine(const struct lab_node *node)
{
	struct view view = { .node = node };
	int err = 0;

	mkdir(ROOT, 0755);
	if (overlay(&view, "/", ROOT)) {
		list_each(point, mount_points)
			err = err ?: cover(&view, point);
		return err;
	}
	view.piecemeal = true;
	err = bind_at(ROOT, ROOT) ?: cover_entries(&view, "");
	if (!err && has_mounts_below("/etc")) {
		make_place(ROOT "/etc/hosts", false);
		err = bind_at(COMMON "/etc/hosts", ROOT "/etc/hosts")
			      ?: protect(AT_FDCWD, ROOT "/etc/hosts", 0);
	}
	return err;
}

static int mount_new(const char *type, const char *path, unsigned long flags, const char *options)
{
	return check(mount(type, path, type, flags | MS_NOSUID, options), "mount a new", type);
}

static int mount_sysfs(void)
{
	int err, tree = netns_mount_sysfs(MOUNT_ATTR_RDONLY | MOUNT_ATTR_NOSUID | MOUNT_ATTR_NODEV |
					  MOUNT_ATTR_NOEXEC);

	if (tree < 0)
		return tree;
	err = check(move_mount(tree, "", AT_FDCWD, ROOT "/sys", MOVE_MOUNT_F_EMPTY_PATH), "mount",
		    "/sys");
	close(tree);
	return err;
}

static int mount_special(void)
{
	int err = mount_new("proc", ROOT "/proc", MS_NODEV | MS_NOEXEC, NULL);

	mkdir(OWN "/run", 0755);
	mkdir(OWN "/run/lock", 01777);
	mkdir(OWN "/shm", 01777);
	mkdir(ROOT "/run", 0755);
	err = err ?: mount_sysfs();
	err = err ?: bind_at(DEV, ROOT "/dev");
	err = err ?: bind_at(OWN "/shm", ROOT "/dev/shm");
	return err ?: bind_at(OWN "/run", ROOT "/run");
}

static int attach(const struct lab_mount *wanted, int tree)
{
	struct stat status;
	int err = check(fstat(tree, &status), "mount", wanted->outside);

	if (err)
		return err;
	make_place(wanted->inside, S_ISDIR(status.st_mode));
	if (wanted->read_only)
		err = protect(tree, "", AT_EMPTY_PATH | AT_RECURSIVE);
	return err
		       ?: check(move_mount(tree, "", AT_FDCWD, wanted->inside,
					   MOVE_MOUNT_F_EMPTY_PATH | MOVE_MOUNT_T_SYMLINKS),
				"mount on", wanted->inside);
}

/* Folders are attached afterwards, when no link in their paths can lead to the machine's files. */
static int pivot(const struct lab_node *node)
{
	int *trees = xcalloc(node->mounts.count + 1, sizeof(*trees));
	size_t count = 0;
	int err = 0;

	for (; !err && count < node->mounts.count; count++) {
		const char *outside = node->mounts.items[count]->outside;

		trees[count] = open_tree(AT_FDCWD, outside,
					 OPEN_TREE_CLONE | OPEN_TREE_CLOEXEC | AT_RECURSIVE);
		err = check(trees[count], "mount", outside);
	}
	if (!err && (chdir(ROOT) || syscall(SYS_pivot_root, ".", ".") || umount2(".", MNT_DETACH)))
		err = check(-1, "change", "the root");
	for (size_t i = 0; i < count; i++) {
		err = err ?: attach(node->mounts.items[i], trees[i]);
		close(trees[i]);
	}
	free(trees);
	return err;
}

static int write_hostname(const char *name)
{
	FILE *file = fopen(ROOT "/etc/hostname", "we");

	if (!file)
		return check(-1, "write", "/etc/hostname");
	fprintf(file, "%s\n", name);
	return check(fclose(file), "write", "/etc/hostname");
}

int root_enter(const struct lab_node *node)
{
	int err = mount_new("tmpfs", OWN, 0, "mode=755") ?: cover_machine(node);

	return err ?: write_hostname(node->name) ?: mount_special() ?: pivot(node);
}

static void print_port(FILE *file, const struct lab_port *port, bool named[IP_FAMILIES])
{
	const char *name = port->node->name;

	for (int family = 0; family < IP_FAMILIES; family++) {
		if (!port->addresses[family].set)
			continue;
		fprintf(file, "%s\t%s%s%s-%s\n", ip_address_text(&port->addresses[family]).text,
			named[family] ? "" : name, named[family] ? "" : " ", name, port->name);
		named[family] = true;
	}
}

/* In place, so that running hosts see the change. */
int root_write_hosts(const struct lab *lab)
{
	FILE *file = fopen(COMMON "/etc/hosts", "we");

	if (!file)
		return check(-1, "write", "/etc/hosts");
	fputs("127.0.0.1\tlocalhost\n::1\tlocalhost ip6-localhost\n", file);
	list_each(node, lab->nodes) {
		bool named[IP_FAMILIES] = {};

		list_each(port, node->ports)
			print_port(file, port, named);
	}
	return check(fclose(file), "write", "/etc/hosts");
}

static int list_mount_points(void)
{
	FILE *table = setmntent("/proc/self/mounts", "re");
	const struct mntent *entry;

	if (!table)
		return check(-1, "read", "/proc/self/mounts");
	while ((entry = getmntent(table))) {
		if (strcmp(entry->mnt_dir, "/") && !is_special(entry->mnt_dir))
			list_push(mount_points, xstrdup(entry->mnt_dir));
	}
	endmntent(table);
	return 0;
}

/* No disk is among them. */
static int make_devices(void)
{
	static const char *const links[][2] = {
		{ "/proc/self/fd", DEV "/fd" }, { "fd/0", DEV "/stdin" },
		{ "fd/1", DEV "/stdout" },	{ "fd/2", DEV "/stderr" },
		{ "pts/ptmx", DEV "/ptmx" },
	};
	const char *const *device = STRINGS("/dev/null", "/dev/zero", "/dev/full", "/dev/random",
					    "/dev/urandom", "/dev/tty", "/dev/net/tun");
	int err;

	make_place(DEV "/pts", true);
	make_place(DEV "/shm", true);
	err = mount_new("devpts", DEV "/pts", MS_NOEXEC, "ptmxmode=666,mode=620");
	for (size_t i = 0; !err && i < ARRAY_SIZE(links); i++)
		err = check(symlink(links[i][0], links[i][1]), "make", links[i][1]);
	for (; !err && *device; device++) {
		char *target = xasprintf(STAGE "%s", *device);

		if (!access(*device, F_OK)) {
			make_place(target, false);
			err = bind_at(*device, target) ?: protect(AT_FDCWD, target, 0);
		}
		free(target);
	}
	return err;
}

int root_prepare(void)
{
	int err = check(mount(NULL, "/", NULL, MS_REC | MS_SLAVE, NULL), "detach", "the mounts");

	err = err ?: list_mount_points() ?: mount_new("tmpfs", STAGE, 0, "mode=755");
	if (err)
		return err;
	make_place(OWN, true);
	make_place(COMMON "/etc/hostname", false);
	return make_devices();
}
