// SPDX-License-Identifier: MIT
#include "types/dwarf_scope.h"

#include "base/mem.h"
#include "parse/elf/got.h"
#include "types/convention.h"
#include "types/dwarf_call.h"
#include "types/dwarf_entry.h"
#include "types/dwarf_names.h"
#include "types/dwarf_types.h"

#define MAX_PARAMETERS 256
#define MAX_LOCALS 4096

struct dwarf_scopes {
	const struct elf_file *elf;
	struct dwarf_names names;
	Dwarf_CFI *eh_frame;
	struct got got;
	struct idmap exported; /* functions, by address */
	bool knows_exported;
};

struct source {
	struct types types;
	struct dwarf_scopes *shared;
	struct frame_view view;
	Dwarf_Die home; /* the unit of the function's source; zeroed if it is not known */
};

struct dwarf_scopes *dwarf_scopes_new(const struct elf_file *elf, struct debug_info *info)
{
	struct dwarf_scopes scopes = { elf, { info }, DW(dwarf_getcfi_elf)(elf->elf), { elf } };

	return xmemdup(&scopes, sizeof(scopes));
}

void dwarf_scopes_free(struct dwarf_scopes *scopes)
{
	if (!scopes)
		return;
	dwarf_names_free(&scopes->names);
	DW(dwarf_cfi_end)(scopes->eh_frame);
	idmap_free(&scopes->exported, NULL);
	got_free(&scopes->got);
	free(scopes);
}

static Dwarf_Die *home_of(struct source *source)
{
	return source->home.addr ? &source->home : NULL;
}

static int find_type(struct types *types, enum type_kind kind, const char *name, struct type *type,
		     struct error *err)
{
	struct source *source = container_of(types, struct source, types);

	return dwarf_find_type(&source->shared->names, home_of(source), kind, name, type, err);
}

/*
 * A program that uses a library's variable has the live copy, and the library looks up its
 * address.
 */
static void go_through_got(struct source *source, struct location *location)
{
	struct piece *piece = location->pieces;
	uint64_t slot;

	if (location->count != 1 || piece->start.base != convention.instruction_pointer ||
	    piece->nr_loads != 1)
		return;
	slot = got_slot_of(&source->shared->got, source->view.address + piece->start.offset);
	if (slot) {
		piece->start.offset = (int64_t)(slot - source->view.address);
		piece->nr_loads = 2;
	}
}

static int find_global(struct scope *scope, struct suggestions *near, struct variable *global,
		       struct error *err)
{
	struct source *source = scope->source;
	Dwarf_Die die;
	int found = dwarf_find_global(&source->shared->names, home_of(source), near, &die, err);

	if (found <= 0)
		return found;
	*global = (struct variable){ near->typed, die_type(&die),
				     location_noted(&source->view, &die).location };
	go_through_got(source, &global->location);
	return 1;
}

static bool is_parameter(Dwarf_Die *die)
{
	int tag = DW(dwarf_tag)(die);

	/* Go lists its results so. */
	return (tag == DW_TAG_formal_parameter || tag == DW_TAG_GNU_formal_parameter_pack) &&
	       !die_is_set(die, DW_AT_variable_parameter);
}

/* A pack, or one that gcc adds to only some forms of a constructor, has no place that is sure. */
static struct variable declared_parameter(Dwarf_Die *die, bool is_first)
{
	if (DW(dwarf_tag)(die) != DW_TAG_formal_parameter ||
	    (!is_first && die_is_set(die, DW_AT_artificial)))
		return (struct variable){ .type = DAMAGED_TYPE };
	return (struct variable){ die_name(die), die_type(die) };
}

/* With -g1, functions have names and nothing else, and their unit has no types. */
static bool has_signature(Dwarf_Die *function, const struct scope *scope, Dwarf_Die *unit)
{
	Dwarf_Die child;

	if (scope->parameters.count || scope->result.type.entry ||
	    die_is_set(function, DW_AT_prototyped))
		return true;
	FOR_EACH_CHILD(child, unit)
	{
		int tag = DW(dwarf_tag)(&child);

		if (tag == DW_TAG_imported_unit || dwarf_kind_of_tag(tag) != TYPE_OTHER)
			return true;
	}
	return false;
}

/*
 * As the source has it, since a copy may lack parameters or have them in another order. Returns the
 * copy's entry for each, for the caller to free.
 */
static Dwarf_Die *add_signature(struct scope *scope, Dwarf_Die *copy)
{
	Dwarf_Die origin = die_origin(copy), child, declared[MAX_PARAMETERS], *entries;
	struct variables *parameters = &scope->parameters;
	struct source *source = scope->source;

	parameters->count = 0;
	scope->is_variadic = false;
	FOR_EACH_CHILD(child, &origin)
	{
		size_t index = parameters->count;

		scope->is_variadic |= DW(dwarf_tag)(&child) == DW_TAG_unspecified_parameters;
		if (!is_parameter(&child) || index == MAX_PARAMETERS)
			continue;
		declared[index] = child;
		*ARRAY_PUSH(parameters->items, parameters->count) =
			declared_parameter(&child, !index);
	}
	entries = xcalloc(parameters->count, sizeof(*entries));
	FOR_EACH_CHILD(child, copy)
	{
		void *declaration = is_parameter(&child) ? die_origin(&child).addr : NULL;

		for (size_t i = 0; declaration && i < parameters->count; i++)
			if (declared[i].addr == declaration)
				entries[i] = child;
	}
	scope->result = (struct variable){ "retval", die_type(copy) };
	/* dwz may have moved the origin to a unit that has no variables. */
	if (!DW(dwarf_diecu)(&origin, &child, NULL, NULL) ||
	    DW(dwarf_tag)(&child) != DW_TAG_partial_unit)
		DW(dwarf_diecu)(&origin, &source->home, NULL, NULL);
	scope->function = has_signature(copy, scope, &source->home) ? die_name(copy) : NULL;
	return entries;
}

/* A walk from a function into the blocks, and the inlined calls, that hold a site. */
struct descent {
	struct scope *scope;
	struct dwarf_function *function;
	const struct frame_view *view;
	bool has_frame;
	bool only_statics;
	size_t nr_outer; /* of the locals, those of the functions that the last was inlined into */
};

static struct location location_in_body(const struct descent *descent, Dwarf_Die *die)
{
	struct noted_location noted = location_noted(descent->view, die);

	if (noted.is_static && noted.is_for_all)
		return noted.location;
	/* An optimiser stores to a variable's place when it likes. */
	if (descent->only_statics ||
	    (noted.is_in_frame && noted.is_for_all &&
	     !(descent->has_frame && descent->function->is_unoptimised)) ||
	    (noted.is_in_frame && !descent->function->is_by_gcc && !descent->has_frame))
		return (struct location){ 0 };
	return noted.location;
}

/* Nothing says which function is meant by a name that two of them have. */
static void locate(struct descent *descent, struct variable *variable, Dwarf_Die *die)
{
	struct variable *outer = descent->scope->locals.items;

	variable->location = die->addr ? location_in_body(descent, die) : (struct location){ 0 };
	for (size_t i = 0; variable->name && i < descent->nr_outer; i++)
		if (outer[i].name && !strcmp(outer[i].name, variable->name))
			outer[i].location.count = variable->location.count = 0;
}

static void add_local(struct variables *locals, const struct variable *variable)
{
	if (locals->count < MAX_LOCALS)
		*ARRAY_PUSH(locals->items, locals->count) = *variable;
}

static void enter_function(struct descent *descent, Dwarf_Die *copy)
{
	struct scope *scope = descent->scope;
	Dwarf_Die *entries AUTO_FREE = NULL;

	for (size_t i = 0; i < scope->parameters.count; i++)
		add_local(&scope->locals, &scope->parameters.items[i]);
	descent->nr_outer = scope->locals.count;
	entries = add_signature(scope, copy);
	for (size_t i = 0; i < scope->parameters.count; i++)
		locate(descent, &scope->parameters.items[i], &entries[i]);
}

/* Returns whether `inner` is a block within it that holds the site. */
static bool add_locals(struct descent *descent, Dwarf_Die *block, Dwarf_Die *inner)
{
	Dwarf_Die child;
	bool has_inner = false;

	FOR_EACH_CHILD(child, block)
	{
		int tag = DW(dwarf_tag)(&child);

		if (tag == DW_TAG_variable && !die_has(&child, DW_AT_declaration) &&
		    descent->scope->locals.count < MAX_LOCALS) {
			struct variable variable = { die_name(&child), die_type(&child) };

			locate(descent, &variable, &child);
			add_local(&descent->scope->locals, &variable);
		} else if ((tag == DW_TAG_lexical_block || tag == DW_TAG_inlined_subroutine) &&
			   !has_inner && DW(dwarf_haspc)(&child, descent->view->address) > 0) {
			*inner = child;
			has_inner = true;
		}
	}
	return has_inner;
}

static void describe_body(struct scope *scope, struct dwarf_function *function,
			  const struct frame_view *view)
{
	struct descent descent = { scope, function, view,
				   dwarf_function_has_frame(function, view->address) };
	Dwarf_Die block = function->die, inner;

	enter_function(&descent, &block);
	for (int depth = 0; depth < MAX_TYPE_DEPTH && add_locals(&descent, &block, &inner);
	     depth++) {
		block = inner;
		if (DW(dwarf_tag)(&block) == DW_TAG_inlined_subroutine)
			enter_function(&descent, &block);
	}
}

/* Go has a convention of its own, and says truly which registers it has used. */
static void settle_go_parameters(const struct frame_view *view, Dwarf_Die *entries,
				 struct variables *parameters)
{
	for (size_t i = 0; i < parameters->count; i++) {
		struct noted_location noted = { 0 };

		if (entries[i].addr)
			noted = location_noted(view, &entries[i]);
		parameters->items[i].location =
			noted.is_in_frame ? (struct location){ 0 } : noted.location;
	}
}

/* The first result is in the first registers, if it is a number, a pointer or a string. */
static void add_go_result(struct scope *scope, Dwarf_Die *function, const struct probe_site *site)
{
	Dwarf_Die origin = die_origin(function), child;
	struct variable *result = &scope->result;
	struct type type;
	size_t nr_words;

	FOR_EACH_CHILD(child, &origin)
	{
		if (!result->type.entry && die_is_set(&child, DW_AT_variable_parameter))
			result->type = die_type(&child);
	}
	type = type_resolve(scope->types, result->type);
	nr_words = type.kind == TYPE_INTEGER || type.kind == TYPE_POINTER;
	if (type.kind == TYPE_STRUCT && type.name && !strcmp(type.name, "string"))
		nr_words = 2;
	for (size_t i = 0; i < MIN(nr_words, site->nr_args) && site->role != SITE_HIT; i++)
		result->location.pieces[result->location.count++] =
			(struct piece){ i * sizeof(uint64_t), sizeof(uint64_t), site->args[i] };
}

static void describe_call(struct scope *scope, struct dwarf_function *function,
			  const struct probe_site *site, const struct frame_view *view)
{
	Dwarf_Die *entries AUTO_FREE = add_signature(scope, &function->die), inner;
	struct descent descent = { scope, function, view, .only_statics = true };
	bool is_clone = site->place == PLACE_CLONE;

	if (site->is_go) {
		settle_go_parameters(view, entries, &scope->parameters);
		add_go_result(scope, &function->die, site);
		return;
	}
	if (function->is_c)
		convention_place(scope);
	if (!keeps_signature(function, is_clone))
		scope->result.location.count = 0;
	if (site->role != SITE_HIT)
		return;
	settle_parameters(function, view, is_clone, entries, &scope->parameters);
	add_locals(&descent, &function->die, &inner);
}

/* Where a copy begins, the compiler may not yet have worked out its arguments, or be past them. */
static void describe_inlined_call(struct scope *scope, const struct probe_site *site,
				  Dwarf_Die *unit)
{
	Dwarf_Die copy;

	if (site->inlined_die &&
	    DW(dwarf_die_addr_die)(DW(dwarf_cu_getdwarf)(unit->cu), site->inlined_die, &copy))
		free(add_signature(scope, &copy));
}

/* Not DW_AT_external, which stays when an optimiser at link time makes the function a static. */
static bool is_exported(struct dwarf_scopes *scopes, uint64_t address)
{
	for (size_t i = 0; !scopes->knows_exported && i < scopes->elf->nr_symbols; i++) {
		struct elf_symbol *symbol = &scopes->elf->symbols[i];

		if (symbol->type == STT_FUNC && symbol->binding != STB_LOCAL)
			idmap_put(&scopes->exported, symbol->address, symbol);
	}
	scopes->knows_exported = scopes->elf->symbols_loaded;
	return idmap_get(&scopes->exported, address);
}

void dwarf_scope(struct dwarf_scopes *scopes, enum probe_kind kind, const struct probe_site *site,
		 struct scope *scope)
{
	struct debug_info *info = scopes->names.info;
	struct source *source = xcalloc(1, sizeof(*source));
	struct frame_view *view = &source->view;
	struct dwarf_function function = { .frames = { scopes->eh_frame } };
	bool is_inner = kind == PROBE_USDT || site->place == PLACE_INNER;
	const Dwarf_Die *die;
	uint64_t start;

	*source = (struct source){
		{ dwarf_describe_type, dwarf_list_members, find_type, site->is_go }, scopes
	};
	*scope = (struct scope){ &source->types, .find_global = find_global, .source = source };
	*view = (struct frame_view){ scopes->elf, .is_entry = !is_inner };
	/* The kernel's return probe is at the caller, wherever that is. */
	view->has_instruction =
		elf_file_address_of(scopes->elf, site->offset, PF_X, &view->address) &&
		site->role != SITE_KERNEL_RETURN;
	start = view->address + site->to_function;
	function.unit = debug_info_unit_at(info, start);
	if (!function.unit)
		return;
	source->home = *function.unit;
	die = debug_info_function_at(info, start);
	if (site->place == PLACE_INLINED)
		describe_inlined_call(scope, site, function.unit);
	if (site->place == PLACE_INLINED || !die)
		return;
	function.die = *die;
	function.frames[1] = DW(dwarf_getcfi)(debug_info_dwarf(info));
	dwarf_function_study(&function);
	function.is_exported = function.clang_version && is_exported(scopes, function.start);
	dwarf_function_view(&function, view);
	if (is_inner)
		describe_body(scope, &function, view);
	else if (start == function.start || site->is_go)
		describe_call(scope, &function, site, view);
}
