// SPDX-License-Identifier: MIT
#include "types/dwarf_names.h"

#include "base/mem.h"
#include "types/dwarf_entry.h"
#include "types/dwarf_types.h"

/* In place of a type's kind. */
#define VARIABLE TYPE_VOID

struct entries {
	Dwarf_Die *items;
	size_t count;
};

struct search {
	enum type_kind kind;
	const char *name;
	struct suggestions *near; /* or NULL */
	struct idmap seen;	  /* imported units and namespaces */
	struct entries found;
};

static void search_free(struct search *search)
{
	idmap_free(&search->seen, NULL);
	free(search->found.items);
}

static void free_entries(void *entries)
{
	free(((struct entries *)entries)->items);
	free(entries);
}

void dwarf_names_free(struct dwarf_names *names)
{
	strmap_free(&names->namesakes, free_entries);
}

static void consider(struct search *search, Dwarf_Die *die)
{
	const char *name = die_has(die, DW_AT_declaration) ? NULL : die_name(die);

	if (name && !strcmp(name, search->name))
		*ARRAY_PUSH(search->found.items, search->found.count) = *die;
	else if (name && search->near)
		suggest_consider(search->near, name);
}

static void search_in(struct search *search, Dwarf_Die *parent, int depth)
{
	Dwarf_Die die, imported;
	Dwarf_Attribute link;

	if (depth == MAX_TYPE_DEPTH || idmap_put(&search->seen, (uintptr_t)parent->addr, parent))
		return;
	FOR_EACH_CHILD(die, parent)
	{
		int tag = DW(dwarf_tag)(&die);

		if (search->kind == VARIABLE ? tag == DW_TAG_variable
					     : dwarf_kind_of_tag(tag) == search->kind)
			consider(search, &die);
		else if (tag == DW_TAG_namespace)
			search_in(search, &die, depth + 1);
		else if (tag == DW_TAG_imported_unit && DW(dwarf_attr)(&die, DW_AT_import, &link) &&
			 die_follow(&link, &imported))
			search_in(search, &imported, depth + 1);
	}
}

static void search_everywhere(struct dwarf_names *names, struct search *search)
{
	for (size_t i = 0; i < debug_info_nr_units(names->info); i++)
		search_in(search, debug_info_unit(names->info, i), 0);
}

static const struct entries *namesakes_of(struct dwarf_names *names, enum type_kind kind,
					  const char *name)
{
	struct search search AUTO(search_free) = { kind, name };
	char *key AUTO_FREE = xasprintf("%d %s", kind, name);
	struct strmap_entry *entry = strmap_add(&names->namesakes, key, strlen(key));

	if (!entry->value) {
		search_everywhere(names, &search);
		entry->value = xmemdup(&search.found, sizeof(search.found));
		search.found.items = NULL;
	}
	return entry->value;
}

static void suggest_names(struct dwarf_names *names, enum type_kind kind, struct suggestions *near)
{
	struct search search AUTO(search_free) = { kind, near->typed, near };

	search_everywhere(names, &search);
}

/* Each unit repeats the definitions that it includes. Only different ones are a problem. */
static uint64_t fingerprint(struct types *types, Dwarf_Die *die)
{
	struct type type = type_resolve(types, die_as_type(die));
	struct members members AUTO(members_free) = { 0 };
	uint64_t hash = type.size * (TYPE_OTHER + 1) + type.kind;

	if (type.kind == TYPE_POINTER)
		type = type_resolve(types, type.target);
	/* A typedef may lead to a struct that only some units define. */
	if (DW(dwarf_tag)(die) == DW_TAG_typedef && type.name && type_has_members(&type))
		return hash_bytes(type.name, strlen(type.name));
	if (type_has_members(&type) || type.kind == TYPE_ENUM)
		types->list_members(types, &type, &members);
	for (size_t i = 0; i < members.count; i++) {
		const struct member *member = &members.items[i];
		const char *name = member->name ?: "";

		hash = hash * 31 + hash_bytes(name, strlen(name)) + member->bit_offset +
		       member->value;
	}
	return hash;
}

int dwarf_find_type(struct dwarf_names *names, Dwarf_Die *home, enum type_kind kind,
		    const char *name, struct type *type, struct error *err)
{
	struct types types = { dwarf_describe_type, dwarf_list_members };
	struct search own AUTO(search_free) = { kind, name };
	struct suggestions near = { .typed = name };
	const struct entries *found = &own.found;
	uint64_t first;

	if (home)
		search_in(&own, home, 0);
	if (!found->count)
		found = namesakes_of(names, kind, name);
	if (!found->count) {
		suggest_names(names, kind, &near);
		error_set(err, STATUS_USAGE, 0, "the debug information does not define %s%.100s",
			  type_keyword(kind), name);
		return suggest_append(&near, "use +OFFSET(...)", err);
	}
	first = fingerprint(&types, found->items);
	for (size_t i = 1; i < found->count; i++)
		if (fingerprint(&types, &found->items[i]) != first)
			return fail_usage(err,
					  "more than one type is called %s%.100s; use +OFFSET(...)",
					  type_keyword(kind), name);
	*type = dwarf_describe_type(&types, die_as_type(found->items));
	return 0;
}

enum rank {
	HAS_PLACE = 1,
	IS_EXTERNAL = 2,
	IS_AT_HOME = 4, /* a static hides other files' variables, even if it was optimised away */
};

static int rank_of(Dwarf_Die *variable, const Dwarf_Die *home)
{
	bool is_external = die_is_set(variable, DW_AT_external);
	bool has_place = die_has(variable, DW_AT_location) || die_has(variable, DW_AT_const_value);
	bool is_at_home = home && (variable->cu == home->cu || die_origin(variable).cu == home->cu);

	return (is_external ? IS_EXTERNAL : is_at_home * IS_AT_HOME) | has_place * HAS_PLACE;
}

/* C++ defines an inline variable in every unit, and they all come to one. */
static bool are_one_variable(Dwarf_Die *a, Dwarf_Die *b)
{
	return die_is_set(a, DW_AT_external) &&
	       die_number(a, DW_AT_decl_line, 0) == die_number(b, DW_AT_decl_line, 0);
}

/* Returns the best rank, or -1 if there is no entry; *is_tied if another variable has it too. */
static int choose(const struct entries *found, const Dwarf_Die *home, Dwarf_Die *global,
		  bool *is_tied)
{
	int best = -1;

	for (size_t i = 0; i < found->count; i++) {
		int rank = rank_of(&found->items[i], home);

		if (rank > best) {
			*global = found->items[i];
			*is_tied = false;
			best = rank;
		} else if (rank == best && rank & HAS_PLACE) {
			*is_tied |= !are_one_variable(global, &found->items[i]);
		}
	}
	return best;
}

int dwarf_find_global(struct dwarf_names *names, Dwarf_Die *home, struct suggestions *near,
		      Dwarf_Die *global, struct error *err)
{
	struct search own AUTO(search_free) = { VARIABLE, near->typed };
	bool is_tied = false;
	int rank;

	if (home)
		search_in(&own, home, 0);
	rank = choose(&own.found, home, global, &is_tied);
	if (rank < 0 || !(rank & HAS_PLACE))
		rank = choose(namesakes_of(names, VARIABLE, near->typed), home, global, &is_tied);
	if (rank < 0)
		suggest_names(names, VARIABLE, near);
	if (is_tied)
		return fail_usage(
			err,
			"more than one variable is called %.100s; probe a function in the "
			"source file of the one that you mean",
			near->typed);
	return rank >= 0;
}
