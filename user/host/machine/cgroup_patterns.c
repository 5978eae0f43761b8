// SPDX-License-Identifier: MIT
#include "host/machine/cgroup_patterns.h"

#include <fcntl.h>
#include <fts.h>
#include <regex.h>
#include <string.h>

#include "base/file.h"
#include "base/mem.h"
#include "host/machine/cgroup.h"

struct cgroup_patterns {
	char *root;
	regex_t **items;
	size_t count;
};

static bool begins_with_match(const regex_t *pattern, const char *name)
{
	regmatch_t match;

	return !regexec(pattern, name, 1, &match, 0) && !match.rm_so;
}

static int by_name(const FTSENT **a, const FTSENT **b)
{
	return strverscmp((*a)->fts_name, (*b)->fts_name);
}

/* Returns how many matched. */
static size_t add_matches(char *root, const regex_t *pattern, struct strmap *names)
{
	FTS *tree = fts_open((char *[]){ root, NULL }, FTS_PHYSICAL | FTS_NOCHDIR | FTS_NOSTAT,
			     by_name);
	size_t matches = 0;
	const FTSENT *entry;

	while (tree && (entry = fts_read(tree))) {
		const char *name = entry->fts_level ? entry->fts_path + strlen(root) + 1 : "/";

		if (entry->fts_info == FTS_D && begins_with_match(pattern, name)) {
			strmap_add(names, name, strlen(name));
			matches++;
		}
	}
	if (tree)
		fts_close(tree);
	return matches;
}

static int add_pattern(const char *text, struct strmap *names, struct cgroup_patterns *patterns,
		       struct error *err)
{
	regex_t *pattern = xcalloc(1, sizeof(*pattern));

	if (regcomp(pattern, text, REG_EXTENDED)) {
		free(pattern);
		return fail_usage(err,
				  "'%s' is neither a cgroup nor a regular expression; write "
				  "a pattern like 'system.slice/.*'",
				  text);
	}
	*ARRAY_PUSH(patterns->items, patterns->count) = pattern;
	if (!add_matches(patterns->root, pattern, names))
		return fail(err, "no cgroup matches '%s'; see the directories under %s", text,
			    patterns->root);
	return 0;
}

static int add_member(const char *member, struct strmap *names, struct cgroup_patterns **patterns,
		      struct error *err)
{
	int fd AUTO_CLOSE = cgroup_open(member, err);

	if (fd >= 0) {
		strmap_add(names, member, strlen(member));
		return 0;
	}
	if (!strpbrk(member, "{}[]()|*+?^$"))
		return -1;
	if (!*patterns) {
		*patterns = xcalloc(1, sizeof(**patterns));
		(*patterns)->root = cgroup_root(err);
	}
	return (*patterns)->root ? add_pattern(member, names, *patterns, err) : -1;
}

int cgroups_matching(const char *list, struct strmap *names, struct cgroup_patterns **patterns,
		     struct error *err)
{
	char *copy AUTO_FREE = xstrdup(list);

	for (char *rest = copy, *member; (member = strsep(&rest, ","));)
		if (*member && add_member(member, names, patterns, err))
			return -1;
	return names->count ? 0 : fail_usage(err, "--for-each-cgroup names no cgroup; give a list");
}

void cgroup_patterns_free(struct cgroup_patterns *patterns)
{
	if (!patterns)
		return;
	for (size_t i = 0; i < patterns->count; i++) {
		regfree(patterns->items[i]);
		free(patterns->items[i]);
	}
	free(patterns->items);
	free(patterns->root);
	free(patterns);
}

bool cgroup_patterns_match(const struct cgroup_patterns *patterns, const char *name)
{
	for (size_t i = 0; i < patterns->count; i++)
		if (begins_with_match(patterns->items[i], name))
			return true;
	return false;
}

void cgroup_patterns_scan(const struct cgroup_patterns *patterns, struct strmap *names)
{
	for (size_t i = 0; i < patterns->count; i++)
		add_matches(patterns->root, patterns->items[i], names);
}
