// SPDX-License-Identifier: MIT
#include "types/bind.h"

#include <ctype.h>

#include "base/mem.h"
#include "model/site_arg.h"
#include "parse/spec/event_args.h"
#include "parse/spec/event_release.h"
#include "types/positions.h"
#include "types/reading.h"

struct site_scope {
	bool is_open;
	struct scope scope;
};

struct binder {
	struct event *event;
	const struct probe *probe;
	scope_opener *open_scope;
	void *context;
	struct site_scope *scopes; /* by site */
	size_t site;		   /* that is being bound */
	size_t place;
	struct error *err;
};

static void binder_free(struct binder *binder)
{
	for (size_t i = 0; i < binder->probe->nr_sites; i++)
		scope_free(&binder->scopes[i].scope);
	free(binder->scopes);
}

static struct scope *scope_here(const struct binder *binder)
{
	return &binder->scopes[binder->site].scope;
}

/* Returns as a scope_opener does. */
static int open_here(struct binder *binder)
{
	struct site_scope *here = &binder->scopes[binder->site];
	int result = here->is_open ? 1
				   : binder->open_scope(binder->context, binder->probe,
							&binder->probe->sites[binder->site],
							&here->scope, binder->err);

	here->is_open = result > 0;
	return result;
}

static int need_scope(struct binder *binder)
{
	return open_here(binder) > 0 ? 0 : -1;
}

static int fail_undescribed(const struct binder *binder)
{
	return fail_usage(
		binder->err,
		"the debug information does not describe %s; name its arguments by position",
		binder->event->name);
}

/* N for argN, and 1 for a return probe's retval; else 0. */
static size_t number_of(const struct probe *probe, const char *name)
{
	uint64_t number;

	if (probe->kind == PROBE_RETURN)
		return !strcmp(name, "retval");
	return !strncmp(name, "arg", 3) && name[3] != '0' && parse_u64(name + 3, &number) ? number
											  : 0;
}

static const struct variable *find_variable(const struct variables *list, struct suggestions *near)
{
	for (size_t i = list->count; i--;) {
		const char *name = list->items[i].name;

		if (name && !strcmp(name, near->typed))
			return &list->items[i];
		if (name)
			suggest_consider(near, name);
	}
	return NULL;
}

static int fail_unknown_name(const struct binder *binder, const struct suggestions *near)
{
	const struct scope *scope = scope_here(binder);
	struct buf remedy AUTO(buf_free) = { 0 };

	if (!scope->function && binder->probe->kind != PROBE_USDT)
		return fail_undescribed(binder);
	buf_str(&remedy, !strcmp(near->typed, "retval") ? "only a return probe has it"
			 : scope->function		? "the function is "
							: "start from argN");
	if (scope->function && strcmp(near->typed, "retval") != 0)
		scope_declare(scope, &remedy);
	error_set(binder->err, STATUS_USAGE, 0, "%s has no parameter or variable %.100s",
		  binder->event->name, near->typed);
	return suggest_append(near, buf_string(&remedy), binder->err);
}

static int start_from_name(struct binder *binder, const char *name, struct object *object)
{
	struct scope *scope = scope_here(binder);
	struct suggestions near = { .typed = name };
	const struct variable *variable;
	struct variable global;
	int found;

	if (need_scope(binder))
		return -1;
	variable = find_variable(&scope->locals, &near) ?: find_variable(&scope->parameters, &near);
	if (binder->probe->kind == PROBE_RETURN && (variable || !strcmp(name, "arg1")))
		return fail_usage(binder->err,
				  "a parameter is gone when its function returns; read %s at the "
				  "call, and join the two with --span",
				  name);
	if (!variable) {
		found = scope->find_global ? scope->find_global(scope, &near, &global, binder->err)
					   : 0;
		if (found <= 0)
			return found ?: fail_unknown_name(binder, &near);
		variable = &global;
	}
	*object = object_of_variable(scope->types, variable);
	return 0;
}

/* What the function's description says is argN, or retval; or NULL. */
static const struct variable *find_numbered(const struct binder *binder, const char *name)
{
	const struct scope *scope = scope_here(binder);
	const struct variable *variable =
		find_variable(&scope->parameters, &(struct suggestions){ .typed = name });

	if (binder->probe->kind == PROBE_RETURN)
		return scope->function ? &scope->result : NULL;
	for (size_t i = 0; !variable && i < scope->parameters.count; i++)
		if (scope->parameters.items[i].number == number_of(binder->probe, name))
			variable = &scope->parameters.items[i];
	return variable;
}

/* A clone may have argN in another register, or be made for one value of it. */
static struct operand operand_in_clone(struct binder *binder, const struct event_arg *arg,
				       size_t number)
{
	const struct variables *parameters = &scope_here(binder)->parameters;

	if (binder->probe->kind != PROBE_FUNCTION || open_here(binder) <= 0)
		return (struct operand){ 0 };
	for (size_t i = 0; i < parameters->count; i++) {
		const struct variable *parameter = &parameters->items[i];
		const struct piece *piece = parameter->location.pieces;
		struct operand operand = piece->start;

		operand.is_signed = true;
		if (parameter->number == number && parameter->location.count &&
		    piece->size == WHOLE_OBJECT && !piece->nr_loads) {
			position_fit(&operand, arg, scope_here(binder), parameter);
			return operand;
		}
	}
	return (struct operand){ 0 };
}

/* An untyped object is also left in *operand. */
static int start_from_number(struct binder *binder, const struct expression *expression,
			     const struct event_arg *arg, struct operand *operand,
			     struct object *object)
{
	const struct probe_site *site = &binder->probe->sites[binder->site];
	size_t number = number_of(binder->probe, expression->root);
	bool needs_type = expression->count && expression->operations[0].kind <= OPERATION_INDEX;
	bool wants_type = needs_type || (!expression->count && arg->type == ARG_AS_NOTED);
	const struct variable *variable;

	if (wants_type && binder->probe->kind != PROBE_USDT) {
		if (open_here(binder) < needs_type)
			return -1;
		variable = find_numbered(binder, expression->root);
		if (variable) {
			*object = object_of_variable(scope_here(binder)->types, variable);
			return 0;
		}
	}
	if (number > probe_arg_count(binder->probe))
		return fail_usage(binder->err, "%s has no %s; the last is arg%zu",
				  binder->event->name, expression->root,
				  probe_arg_count(binder->probe));
	if (number <= site->nr_args)
		*operand = site->args[number - 1];
	if (site->place == PLACE_CLONE && operand->kind == OPERAND_UNAVAILABLE)
		*operand = operand_in_clone(binder, arg, number);
	*object = object_of_operand(operand);
	return 0;
}

static int apply_operations(struct binder *binder, const struct expression *expression,
			    struct object *object)
{
	for (size_t i = 0; i < expression->count; i++) {
		const struct operation *operation = &expression->operations[i];

		binder->place = operation->place;
		if (operation->kind == OPERATION_CAST && !is_builtin_type(operation->name)) {
			if (need_scope(binder))
				return -1;
			object->types = scope_here(binder)->types;
		}
		if (object_apply(object, operation, binder->err))
			return -1;
	}
	return 0;
}

static int fail_positional_float(const struct binder *binder)
{
	return fail_usage(binder->err,
			  "a function's floats are in registers that a probe cannot read");
}

static int bind_at_site(struct binder *binder, const struct expression *expression,
			const struct event_arg *arg, struct site_arg *read,
			struct enumeration **names)
{
	struct operand operand = { 0 };
	struct object object = { 0 };

	binder->place = expression->place;
	if (number_of(binder->probe, expression->root)
		    ? start_from_number(binder, expression, arg, &operand, &object)
		    : start_from_name(binder, expression->root, &object))
		return -1;
	if (object.is_untyped && !expression->count) {
		*read = site_arg_of_operand(arg, &operand);
		return arg->type == ARG_FLOAT && binder->probe->kind != PROBE_USDT
			       ? fail_positional_float(binder)
			       : 0;
	}
	if (apply_operations(binder, expression, &object) ||
	    object_read(&object, arg, read, binder->err))
		return -1;
	if (arg->type == ARG_AS_NOTED)
		*names = object_enumeration(&object);
	return 0;
}

static bool are_comparable(enum value_type a, enum value_type b)
{
	bool are_floats =
		(a == VALUE_FLOAT || a == VALUE_DOUBLE) && (b == VALUE_FLOAT || b == VALUE_DOUBLE);

	return a == b || are_floats || (a <= VALUE_HEX && b <= VALUE_HEX);
}

/* A field has one kind of value. Overloads may differ, and then the first has its way. */
static void reconcile(const struct probe *probe, struct event_arg *arg, enum value_type type)
{
	for (size_t i = 0; i < probe->nr_sites; i++) {
		const struct probe_site *site = &probe->sites[i];
		struct site_arg *read = &arg->bound[i].read;

		if (read->value.start.kind == OPERAND_UNAVAILABLE ||
		    !are_comparable(read->type, type))
			*read = (struct site_arg){ .type = type, .is_absent = read->is_absent };
		read->value.start.in_kernel = read->length.start.in_kernel =
			site->args[0].in_kernel;
		arg->bound[i] = bound_arg_at(site, *read);
	}
	bound_args_sort(arg);
}

static bool lacks_parameter(const struct binder *binder, const char *name)
{
	const struct scope *scope = scope_here(binder);

	return !find_variable(&scope->parameters, &(struct suggestions){ .typed = name });
}

/* A site where the expression has no meaning gives ?, as long as it has one at another. */
static int bind_arg(struct binder *binder, const struct expression *expression, bool of_star,
		    struct event_arg *arg)
{
	struct bound_arg *bound = xcalloc(binder->probe->nr_sites, sizeof(*bound));
	enum value_type type = VALUE_ANY; /* until a site has told */
	struct error first_error = { 0 };
	size_t first_place = 0;

	arg->bound = bound;
	arg->nr_bound = binder->probe->nr_sites;
	for (binder->site = 0; binder->site < binder->probe->nr_sites; binder->site++) {
		struct site_arg *read = &bound[binder->site].read;
		struct enumeration *names = NULL;

		if (of_star && lacks_parameter(binder, arg->name)) {
			read->is_absent = scope_here(binder)->function;
		} else if (bind_at_site(binder, expression, arg, read, &names)) {
			if (binder->err->status != STATUS_USAGE)
				return -1;
			*read = (struct site_arg){ 0 };
			if (!first_error.status) {
				first_error = *binder->err;
				first_place = binder->place;
			}
		} else if (type == VALUE_ANY) {
			type = read->type;
			arg->enumeration = names;
		} else {
			if (read->value.start.kind &&
			    !enumerations_equal(names, arg->enumeration)) {
				enumeration_free(arg->enumeration);
				arg->enumeration = NULL;
			}
			enumeration_free(names);
		}
	}
	if (type != VALUE_ANY) {
		reconcile(binder->probe, arg, type);
		return 0;
	}
	*binder->err = first_error;
	binder->place = first_place;
	return -1;
}

static bool is_fit_name(const char *name)
{
	size_t len = 0;

	while (isalnum((unsigned char)name[len]) || name[len] == '_')
		len++;
	return len && len <= MAX_ARG_NAME && !name[len];
}

/* Inserts the argument at *index and moves that on, unless the list has the name already. */
static int add_starred(struct binder *binder, const char *name, size_t place, size_t *index)
{
	struct expression expression = { .root = (char *)name, .place = place };
	struct event *event = binder->event;
	struct event_arg *arg;

	if (!name || !is_fit_name(name) || event_arg_named(event->args, event->nr_args, name))
		return 0;
	if (event->nr_args == MAX_PROBE_ARGS)
		return fail_usage(binder->err,
				  "%s has more parameters than the %d that a probe can read; name "
				  "those that you need, as in n=%s",
				  event->name, MAX_PROBE_ARGS, name);
	ARRAY_PUSH(event->args, event->nr_args);
	arg = &event->args[(*index)++];
	memmove(arg + 1, arg, (event->nr_args - *index) * sizeof(*arg));
	*arg = (struct event_arg){ .name = xstrdup(name), .position = NO_POSITION };
	return bind_arg(binder, &expression, binder->probe->kind == PROBE_FUNCTION, arg);
}

static int add_numbered(struct binder *binder, size_t place, size_t index)
{
	for (size_t i = 1; i <= probe_arg_count(binder->probe); i++) {
		char *name AUTO_FREE = xasprintf("arg%zu", i);

		if (add_starred(binder, name, place, &index))
			return -1;
	}
	return 0;
}

static int expand_star(struct binder *binder, const struct event_spec *spec)
{
	size_t index = spec->star_index, place = binder->place = spec->star_offset;
	bool is_described = false;

	if (binder->probe->kind == PROBE_USDT)
		return add_numbered(binder, place, index);
	for (binder->site = 0; binder->site < binder->probe->nr_sites; binder->site++)
		if (need_scope(binder))
			return -1;
	for (size_t site = 0; site < binder->probe->nr_sites; site++) {
		const struct scope *scope = &binder->scopes[site].scope;

		if (!scope->function)
			continue;
		is_described = true;
		if (binder->probe->kind == PROBE_RETURN)
			return type_resolve(scope->types, scope->result.type).kind == TYPE_VOID
				       ? 0
				       : add_starred(binder, "retval", place, &index);
		for (size_t i = 0; i < scope->parameters.count; i++)
			if (add_starred(binder, scope->parameters.items[i].name, place, &index))
				return -1;
	}
	/* A glob also finds what was written in assembly. */
	return is_described || strpbrk(spec->name, "*?[") ? 0 : fail_undescribed(binder);
}

/* Only now are all names and types known. */
static int check_lengths(const struct binder *binder)
{
	const struct event *event = binder->event;

	for (size_t i = 0; i < event->nr_args; i++) {
		const struct event_arg *arg = &event->args[i], *holder;

		if (!arg->length_name)
			continue;
		holder = event_arg_named(event->args, event->nr_args, arg->length_name);
		if (!holder)
			return fail_usage(binder->err, UNNAMED_LENGTH, arg->length_name);
		if (holder->bound && holder->bound->read.type > VALUE_HEX)
			return fail_usage(binder->err, UNFIT_LENGTH, arg->length_name);
	}
	return 0;
}

/* A position means the same everywhere but in a clone. */
static void bind_position(struct binder *binder, struct event_arg *arg)
{
	const struct probe *probe = binder->probe;

	for (binder->site = 0; binder->site < probe->nr_sites; binder->site++) {
		const struct probe_site *site = &probe->sites[binder->site];
		struct operand operand;

		if (site->place != PLACE_CLONE || !site->file ||
		    site->args[arg->position].kind != OPERAND_UNAVAILABLE)
			continue;
		operand = operand_in_clone(binder, arg, arg->position + 1);
		if (operand.kind != OPERAND_UNAVAILABLE)
			*ARRAY_PUSH(arg->bound, arg->nr_bound) =
				bound_arg_at(site, site_arg_of_operand(arg, &operand));
	}
	bound_args_sort(arg);
}

static int bind_all(struct binder *binder, const struct event_spec *spec)
{
	for (size_t i = 0; i < spec->nr_args; i++) {
		if (!spec->args[i].expression)
			bind_position(binder, &binder->event->args[i]);
		else if (bind_arg(binder, spec->args[i].expression, false, &binder->event->args[i]))
			return -1;
	}
	if (spec->has_star && expand_star(binder, spec))
		return -1;
	binder->place = spec->args_offset;
	return check_lengths(binder);
}

int event_bind_args(struct event *event, const struct event_spec *spec, scope_opener *open_scope,
		    void *context, size_t *place, struct error *err)
{
	struct binder binder AUTO(binder_free) = {
		.event = event,
		.probe = event->probe,
		.open_scope = open_scope,
		.context = context,
		.scopes = xcalloc(event->probe->nr_sites, sizeof(*binder.scopes)),
		.err = err,
	};

	if (!bind_all(&binder, spec))
		return 0;
	*place = binder.place;
	return -1;
}

void event_type_result(struct event *event, scope_opener *open_scope, void *context)
{
	const struct event_spec star = { .name = "", .has_star = true };
	struct event typed = { .name = event->name, .probe = event->probe };
	size_t place;

	if (event_bind_args(&typed, &star, open_scope, context, &place, &(struct error){ 0 })) {
		event_args_free(typed.args, typed.nr_args);
		return;
	}
	event_args_free(event->args, event->nr_args);
	event->args = typed.args;
	event->nr_args = typed.nr_args;
}
