// SPDX-License-Identifier: MIT
#include "types/types.h"

#include <inttypes.h>

#include "base/mem.h"

/* Forged types could hold each other many times over. */
#define MAX_UNNAMED_MEMBERS 4096

void members_free(struct members *members)
{
	free(members->items);
}

const char *type_keyword(enum type_kind kind)
{
	static const char *const keywords[TYPE_OTHER + 1] = {
		[TYPE_STRUCT] = "struct ",
		[TYPE_UNION] = "union ",
		[TYPE_ENUM] = "enum ",
	};

	return keywords[kind] ?: "";
}

struct type type_resolve(struct types *types, struct type_id id)
{
	bool is_overaligned = false;

	for (int depth = 0; depth < MAX_TYPE_DEPTH; depth++) {
		struct type type = types->describe(types, id);

		type.is_overaligned = is_overaligned |= type.is_overaligned;
		if (type.kind != TYPE_TYPEDEF && type.kind != TYPE_QUALIFIER)
			return type;
		id = type.target;
	}
	return (struct type){ .kind = TYPE_OTHER };
}

uint64_t type_size(struct types *types, const struct type *type)
{
	struct type element = *type;
	uint64_t count = 1;

	for (int depth = 0; element.kind == TYPE_ARRAY && depth < MAX_TYPE_DEPTH; depth++) {
		count *= element.count;
		element = type_resolve(types, element.target);
	}
	return count * element.size;
}

struct member_search {
	struct types *types;
	struct suggestions *near;
	unsigned int nr_unnamed;
};

static bool search_members(struct member_search *search, const struct type *type, int depth,
			   struct member *found)
{
	struct members members AUTO(members_free) = { 0 };

	if (!type_has_members(type) || depth == MAX_TYPE_DEPTH)
		return false;
	search->types->list_members(search->types, type, &members);
	for (size_t i = 0; i < members.count; i++) {
		*found = members.items[i];
		if (found->name && !strcmp(found->name, search->near->typed))
			return true;
		if (found->name)
			suggest_consider(search->near, found->name);
	}
	/* These come second, as a class hides the names of its bases. */
	for (size_t i = 0; i < members.count; i++) {
		struct type inner;

		if (members.items[i].name || ++search->nr_unnamed > MAX_UNNAMED_MEMBERS)
			continue;
		inner = type_resolve(search->types, members.items[i].type);
		if (search_members(search, &inner, depth + 1, found)) {
			found->bit_offset += members.items[i].bit_offset;
			return true;
		}
	}
	return false;
}

bool type_find_member(struct types *types, const struct type *type, struct suggestions *near,
		      struct member *found)
{
	return search_members(&(struct member_search){ types, near }, type, 0, found);
}

/* Returns the declarator with this type's part added; or NULL if the type ends it. */
static char *wrap_declarator(const struct type *type, const char *inner)
{
	bool binds_looser = *inner == '*' || *inner == '&';
	const char *open = binds_looser ? "(" : "", *close = binds_looser ? ")" : "";

	switch (type->kind) {
	case TYPE_POINTER:
		return xasprintf("*%s", inner);
	case TYPE_REFERENCE:
		return xasprintf("&%s", inner);
	case TYPE_FUNCTION:
		return xasprintf("%s%s%s()", open, inner, close);
	case TYPE_ARRAY:
		return xasprintf("%s%s%s[%.0" PRIu64 "]", open, inner, close, type->count);
	case TYPE_QUALIFIER:
		return xstrdup(inner);
	default:
		return NULL;
	}
}

/* Qualifiers of the pointers themselves are left out: they say nothing of what can be read. */
void type_declare(struct types *types, struct type_id id, const char *name, struct buf *out)
{
	char *declarator AUTO_FREE = xstrdup(name), *wrapped;
	struct type type = types->describe(types, id);
	const char *qualifier = NULL;

	for (int depth = 0;
	     depth < MAX_TYPE_DEPTH && (wrapped = wrap_declarator(&type, declarator)); depth++) {
		free(declarator);
		declarator = wrapped;
		qualifier = type.kind == TYPE_QUALIFIER ? type.name ?: qualifier : NULL;
		type = types->describe(types, type.target);
	}
	if (qualifier)
		buf_printf(out, "%s ", qualifier);
	buf_printf(out, "%s%s%s%s", type_keyword(type.kind),
		   type.kind == TYPE_VOID ? "void" : type.name ?: "{...}", *declarator ? " " : "",
		   declarator);
}
