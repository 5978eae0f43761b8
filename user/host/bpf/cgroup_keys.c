// SPDX-License-Identifier: MIT
#include "host/bpf/cgroup_keys.h"

#include <bpf/bpf.h>
#include <errno.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/mem.h"
#include "host/bpf/tracer_load.h"
#include "host/machine/cgroup.h"
#include "host/machine/cgroup_patterns.h"

/* For cgroups that are made during the run. With many CPUs and events there are fewer. */
#define MOST_SPARE_KEYS 4096
#define LEAST_SPARE_KEYS 256
#define SPARE_SLOT_BYTES (64 << 20)
/* A cgroup can be removed while its last threads are still on their way out. */
#define LINGER_NS (20 * NSEC_PER_MSEC)

struct path_info {
	struct cgroup_rows chosen_as;
	uint32_t key;
};

struct key_info {
	struct cgroup_rows rows;
	bool is_lent;
	bool is_gone;
};

struct cgroup_keys {
	struct tracer *tracer;
	const struct cgroup_patterns *patterns;
	char *root;
	/* Of the chosen cgroups and those above them, each after its parent. */
	struct strmap paths;
	struct key_info *by_key;
	uint32_t next_key;
};

static void add_row(struct cgroup_rows *rows, const char *name)
{
	for (size_t i = 0; i < rows->count; i++)
		if (!strcmp(rows->names[i], name))
			return;
	*ARRAY_PUSH(rows->names, rows->count) = xstrdup(name);
}

static void free_rows(struct cgroup_rows *rows)
{
	for (size_t i = 0; i < rows->count; i++)
		free(rows->names[i]);
	free(rows->names);
}

/* From the root's length, 0, to that of the whole path. */
static bool is_prefix_length(const char *path, size_t len)
{
	return !len || !path[len] || path[len] == '/';
}

static struct path_info *add_path(struct cgroup_keys *keys, const char *path)
{
	struct strmap_entry *entry = NULL;

	for (size_t len = 0, whole = strlen(path); len <= whole; len++) {
		if (!is_prefix_length(path, len))
			continue;
		entry = strmap_add(&keys->paths, path, len);
		if (!entry->value)
			entry->value = xcalloc(1, sizeof(struct path_info));
	}
	return entry ? entry->value : NULL;
}

static void find_rows(const struct cgroup_keys *keys, const char *path, struct cgroup_rows *rows)
{
	for (size_t len = 0, whole = strlen(path); len <= whole; len++) {
		if (!is_prefix_length(path, len))
			continue;

		const struct strmap_entry *entry = strmap_find(&keys->paths, path, len);
		const struct path_info *info = entry ? entry->value : NULL;
		char *name AUTO_FREE = len ? xstrndup(path, len) : xstrdup("/");

		for (size_t i = 0; info && i < info->chosen_as.count; i++)
			add_row(rows, info->chosen_as.names[i]);
		if (keys->patterns && cgroup_patterns_match(keys->patterns, name))
			add_row(rows, name);
	}
}

static void add_matches(struct cgroup_keys *keys)
{
	struct strmap names = { 0 };

	if (keys->patterns)
		cgroup_patterns_scan(keys->patterns, &names);
	for (size_t i = 0; i < names.count; i++)
		if (strcmp(names.entries[i]->key, "/") != 0)
			add_path(keys, names.entries[i]->key);
	strmap_free(&names, NULL);
}

static int add_chosen(struct cgroup_keys *keys, const char *name, struct error *err)
{
	char *path AUTO_FREE = NULL;

	/* What only a pattern chose may be gone by now. */
	if (keys->patterns && *name != '/' && cgroup_patterns_match(keys->patterns, name) &&
	    !cgroup_id(keys->root, name))
		return 0;
	path = cgroup_path(keys->root, name, err);
	if (!path)
		return -1;
	add_row(&add_path(keys, path)->chosen_as, name);
	return 0;
}

static size_t nr_spare_keys(const struct tracer *tracer)
{
	size_t affordable = SPARE_SLOT_BYTES / (tracer->nr_cpus * tracer->slot_size);

	return MIN(MAX(affordable, LEAST_SPARE_KEYS), MOST_SPARE_KEYS);
}

static int choose(struct cgroup_keys *keys, struct error *err)
{
	struct plan *plan = &keys->tracer->plan;
	const struct cgroup_choice *choice = &plan->request.cgroups;
	size_t count;

	for (size_t i = 0; i < choice->count; i++)
		if (add_chosen(keys, choice->names[i], err))
			return -1;
	add_path(keys, "");
	add_matches(keys);
	count = keys->paths.count + (keys->patterns ? nr_spare_keys(keys->tracer) : 0);
	if (count >= BT_NO_CGROUP)
		return fail_usage(err, "at most %d cgroups can be counted at once; name fewer",
				  BT_NO_CGROUP - MOST_SPARE_KEYS - 1);
	keys->by_key = xcalloc(count, sizeof(*keys->by_key));
	plan->config.nr_cgroups = count;
	plan->config.lends_cgroup_keys = keys->patterns;
	plan->config.cgroup_root_id = cgroup_id(keys->root, "");
	return 0;
}

struct cgroup_keys *cgroup_keys_new(struct tracer *tracer, struct error *err)
{
	struct cgroup_keys *keys = xcalloc(1, sizeof(*keys));

	keys->tracer = tracer;
	keys->patterns = tracer->plan.request.cgroups.patterns;
	keys->root = cgroup_root(err);
	if (keys->root && !choose(keys, err))
		return keys;
	cgroup_keys_free(keys);
	return NULL;
}

static void free_path(void *info)
{
	free_rows(&((struct path_info *)info)->chosen_as);
	free(info);
}

void cgroup_keys_free(struct cgroup_keys *keys)
{
	if (!keys)
		return;
	for (uint32_t key = 0; key < keys->tracer->plan.config.nr_cgroups; key++)
		free_rows(&keys->by_key[key].rows);
	free(keys->by_key);
	strmap_free(&keys->paths, free_path);
	free(keys->root);
	free(keys);
}

/* BPF may be taking keys too. */
static bool take_key(struct cgroup_keys *keys, uint32_t *key)
{
	while (keys->next_key < keys->tracer->plan.config.nr_cgroups) {
		*key = keys->next_key++;
		if (__sync_bool_compare_and_swap(&keys->tracer->cgroup_entries[*key].use,
						 BT_KEY_FREE, BT_KEY_TAKEN))
			return true;
	}
	return false;
}

static int publish_path(struct cgroup_keys *keys, const struct strmap_entry *entry,
			struct error *err)
{
	struct path_info *info = entry->value;
	const char *slash = strrchr(entry->key, '/');
	const struct path_info *parent =
		strmap_find(&keys->paths, entry->key, slash ? slash - entry->key : 0)->value;
	struct bt_cgroup_name name = { .parent = parent->key };
	struct cgroup_rows *rows;

	if (!take_key(keys, &info->key))
		return fail(err, "cgroups are being made too fast to be listed; try again");
	rows = &keys->by_key[info->key].rows;
	find_rows(keys, entry->key, rows);
	keys->tracer->cgroup_entries[info->key].is_counted = rows->count;
	strncpy(name.name, slash ? slash + 1 : entry->key, sizeof(name.name) - 1);
	if (bpf_map_update_elem(bpf_map__fd(keys->tracer->object->maps.keys_by_name), &name,
				&info->key, BPF_ANY))
		return fail_errno(err, errno, "cannot hand the cgroups' names to BPF");
	return 0;
}

/* Hands BPF the paths from `first` on, and has it find their cgroups. */
static int publish(struct cgroup_keys *keys, size_t first, struct error *err)
{
	int root AUTO_CLOSE = cgroup_open("/", err);
	union bpf_iter_link_info tree = {
		.cgroup = { .order = BPF_CGROUP_ITER_DESCENDANTS_PRE, .cgroup_fd = root },
	};

	if (root < 0)
		return -1;
	for (size_t i = first; i < keys->paths.count; i++)
		if (publish_path(keys, keys->paths.entries[i], err))
			return -1;
	return tracer_iterate(keys->tracer->object->progs.find_cgroups, &tree, "cgroups", err);
}

/* The second round finds what was made before the hooks were there to see it. */
int cgroup_keys_start(struct cgroup_keys *keys, struct error *err)
{
	struct tracer *tracer = keys->tracer;
	size_t published = keys->paths.count;

	if (tracer_attach_fixed(tracer, tracer->object->progs.on_rmdir, err) ||
	    publish(keys, 0, err) ||
	    tracer_attach_fixed(tracer, tracer->object->progs.on_mkdir, err))
		return -1;
	add_matches(keys);
	if (publish(keys, published, err))
		return -1;
	if (tracer->state->keyless_cgroups)
		return fail(err,
			    "cannot follow a cgroup that is over %d levels deep; name one above it",
			    BT_CGROUP_LEVELS - 1);
	return 0;
}

/* The kernel's path starts at the real root, of which a container has mounted only a branch. */
static void learn(struct cgroup_keys *keys, uint32_t key)
{
	struct bt_cgroup *entry = &keys->tracer->cgroup_entries[key];
	struct key_info *info = &keys->by_key[key];
	const char *path = entry->path;

	for (int level = 0; *path && level < keys->tracer->state->cgroup_root_level; level++)
		path = strchrnul(path + 1, '/');
	find_rows(keys, path + !!*path, &info->rows);
	info->is_lent = true;
	entry->is_counted = info->rows.count;
}

bool cgroup_keys_update(struct cgroup_keys *keys)
{
	const struct tracer *tracer = keys->tracer;
	uint64_t now_ns = tracer_now(tracer);
	size_t nr_gone = 0, nr_free = 0;

	for (uint32_t key = 0; keys->patterns && key < tracer->plan.config.nr_cgroups; key++) {
		const struct bt_cgroup *entry = &tracer->cgroup_entries[key];
		uint32_t use = __atomic_load_n(&entry->use, __ATOMIC_ACQUIRE);
		struct key_info *info = &keys->by_key[key];

		if (use == BT_KEY_LENT && !info->is_lent)
			learn(keys, key);
		info->is_gone = info->is_lent && entry->removed_ns &&
				entry->removed_ns + LINGER_NS < now_ns;
		nr_gone += info->is_gone;
		nr_free += use == BT_KEY_FREE;
	}
	return nr_gone > nr_free / 8;
}

const struct cgroup_rows *cgroup_keys_rows(const struct cgroup_keys *keys, uint32_t key)
{
	return &keys->by_key[key].rows;
}

void cgroup_keys_reclaim(struct cgroup_keys *keys, void (*clear)(void *context, uint32_t key),
			 void *context)
{
	for (uint32_t key = 0; key < keys->tracer->plan.config.nr_cgroups; key++) {
		if (!keys->by_key[key].is_gone)
			continue;
		clear(context, key);
		free_rows(&keys->by_key[key].rows);
		keys->by_key[key] = (struct key_info){ 0 };
		__atomic_store_n(&keys->tracer->cgroup_entries[key].use, BT_KEY_FREE,
				 __ATOMIC_RELEASE);
	}
}
