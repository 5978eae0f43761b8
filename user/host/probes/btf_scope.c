// SPDX-License-Identifier: MIT
#include "host/probes/btf_scope.h"

#include <bpf/btf.h>

#include "base/mem.h"
#include "types/convention.h"

struct btf_types {
	struct types types;
	const struct btf *btf;
};

static const struct btf *btf_of(struct types *types)
{
	return container_of(types, struct btf_types, types)->btf;
}

static struct type_id id_of(uint32_t number)
{
	return (struct type_id){ .number = number };
}

static const char *name_at(const struct btf *btf, uint32_t offset)
{
	return offset ? btf__name_by_offset(btf, offset) : NULL;
}

static enum type_kind kind_of(const struct btf_type *entry)
{
	static const enum type_kind kinds[] = {
		[BTF_KIND_INT] = TYPE_INTEGER,	      [BTF_KIND_FLOAT] = TYPE_FLOAT,
		[BTF_KIND_ENUM] = TYPE_ENUM,	      [BTF_KIND_ENUM64] = TYPE_ENUM,
		[BTF_KIND_PTR] = TYPE_POINTER,	      [BTF_KIND_ARRAY] = TYPE_ARRAY,
		[BTF_KIND_STRUCT] = TYPE_STRUCT,      [BTF_KIND_UNION] = TYPE_UNION,
		[BTF_KIND_TYPEDEF] = TYPE_TYPEDEF,    [BTF_KIND_FUNC_PROTO] = TYPE_FUNCTION,
		[BTF_KIND_CONST] = TYPE_QUALIFIER,    [BTF_KIND_VOLATILE] = TYPE_QUALIFIER,
		[BTF_KIND_RESTRICT] = TYPE_QUALIFIER, [BTF_KIND_TYPE_TAG] = TYPE_QUALIFIER,
	};
	unsigned int kind = btf_kind(entry);

	if (btf_is_fwd(entry))
		return btf_kflag(entry) ? TYPE_UNION : TYPE_STRUCT;
	return kind < ARRAY_SIZE(kinds) && kinds[kind] ? kinds[kind] : TYPE_OTHER;
}

static struct type describe(struct types *types, struct type_id id)
{
	const struct btf_type *entry = btf__type_by_id(btf_of(types), id.number);
	struct type type = { .id = id, .kind = id.number ? TYPE_OTHER : TYPE_VOID };

	if (!id.number || !entry)
		return type;
	type.kind = kind_of(entry);
	type.name = name_at(btf_of(types), entry->name_off);
	type.is_declaration = btf_is_fwd(entry);
	switch (type.kind) {
	case TYPE_ARRAY:
		type.target = id_of(btf_array(entry)->type);
		type.count = btf_array(entry)->nelems;
		break;
	case TYPE_QUALIFIER:
		type.name = btf_is_const(entry) ? "const" : NULL;
		/* fallthrough */
	case TYPE_POINTER:
	case TYPE_TYPEDEF:
	case TYPE_FUNCTION:
		type.target = id_of(entry->type);
		type.size = type.kind == TYPE_POINTER ? sizeof(void *) : 0;
		break;
	default:
		type.size = entry->size;
		type.is_signed = btf_is_int(entry) ? btf_int_encoding(entry) & BTF_INT_SIGNED
						   : type.kind == TYPE_ENUM && btf_kflag(entry);
	}
	return type;
}

static struct member member_at(const struct btf *btf, const struct btf_type *entry, uint32_t i)
{
	if (btf_is_enum(entry))
		return (struct member){ .name = name_at(btf, btf_enum(entry)[i].name_off),
					.value = btf_enum(entry)[i].val };
	if (btf_is_enum64(entry))
		return (struct member){ .name = name_at(btf, btf_enum64(entry)[i].name_off),
					.value = btf_enum64_value(&btf_enum64(entry)[i]) };
	return (struct member){ .name = name_at(btf, btf_members(entry)[i].name_off),
				.type = id_of(btf_members(entry)[i].type),
				.bit_offset = btf_member_bit_offset(entry, i),
				.bits = btf_member_bitfield_size(entry, i) };
}

static void list_members(struct types *types, const struct type *type, struct members *members)
{
	const struct btf_type *entry = btf__type_by_id(btf_of(types), type->id.number);

	for (uint32_t i = 0; i < btf_vlen(entry); i++)
		*ARRAY_PUSH(members->items, members->count) = member_at(btf_of(types), entry, i);
}

static int find(struct types *types, enum type_kind kind, const char *name, struct type *found,
		struct error *err)
{
	struct suggestions near = { .typed = name };
	size_t count = 0;

	for (uint32_t i = 1; i < btf__type_cnt(btf_of(types)); i++) {
		struct type type = describe(types, id_of(i));

		if (type.kind != kind || !type.name || type.is_declaration)
			continue;
		if (strcmp(type.name, name) != 0) {
			suggest_consider(&near, type.name);
		} else if (count++ && type.size != found->size) {
			return fail_usage(err,
					  "the kernel has more than one %s%s; use +OFFSET(...)",
					  type_keyword(kind), name);
		} else {
			*found = type;
		}
	}
	if (count)
		return 0;
	error_set(err, STATUS_USAGE, 0, "the kernel has no type %s%s", type_keyword(kind), name);
	return suggest_append(&near, "use +OFFSET(...)", err);
}

static void add_signature(const struct btf *btf, const struct btf_type *prototype,
			  struct scope *scope)
{
	scope->result.type = id_of(prototype->type);
	for (uint32_t i = 0; i < btf_vlen(prototype); i++) {
		const struct btf_param *parameter = &btf_params(prototype)[i];

		if (!parameter->type)
			scope->is_variadic = true;
		else
			*ARRAY_PUSH(scope->parameters.items, scope->parameters.count) =
				(struct variable){ .name = name_at(btf, parameter->name_off),
						   .type = id_of(parameter->type) };
	}
	convention_place(scope);
}

void btf_scope(const struct btf *btf, const struct btf_type *function, struct scope *scope)
{
	const struct btf_type *prototype = function ? btf__type_by_id(btf, function->type) : NULL;
	struct btf_types *source = xcalloc(1, sizeof(*source));

	*source = (struct btf_types){ { describe, list_members, find }, btf };
	*scope = (struct scope){ .types = &source->types, .source = source };
	if (!prototype || !btf_is_func_proto(prototype))
		return;
	scope->function = name_at(btf, function->name_off);
	add_signature(btf, prototype, scope);
}
