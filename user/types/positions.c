// SPDX-License-Identifier: MIT
#include "types/positions.h"

#include "base/mem.h"

static bool has_open_width(const struct event_arg *arg)
{
	return arg->position != NO_POSITION && !arg->size &&
	       (arg->type == ARG_AS_NOTED || arg->type == ARG_INT);
}

void position_fit(struct operand *operand, const struct event_arg *arg, const struct scope *scope,
		  const struct variable *variable)
{
	struct type type = type_resolve(scope->types, variable->type);

	if (!has_open_width(arg) || (type.kind != TYPE_INTEGER && type.kind != TYPE_ENUM) ||
	    !type.size || type.size > sizeof(uint64_t) || (arg->type == ARG_INT && !type.is_signed))
		return;
	operand->size = type.size;
	operand->is_signed = type.is_signed;
}

/* Go's parameters have no numbers, but it says truly which registers they are in. */
static bool is_in_register(const struct variable *parameter, const struct operand *operand)
{
	const struct piece *piece = parameter->location.pieces;

	return parameter->location.count == 1 && !piece->nr_loads &&
	       piece->start.kind == OPERAND_VALUE && piece->start.base == operand->base;
}

static void fit_parameter(struct probe_site *site, const struct event_arg *arg,
			  const struct scope *scope)
{
	struct operand *operand = &site->args[arg->position];

	for (size_t i = 0; i < scope->parameters.count; i++) {
		const struct variable *parameter = &scope->parameters.items[i];

		if (site->is_go ? is_in_register(parameter, operand)
				: parameter->number == (unsigned int)arg->position + 1)
			position_fit(operand, arg, scope, parameter);
	}
}

/* Where a function returns nothing, or a float, the register holds whatever was left in it. */
static void fit_result(struct probe_site *site, const struct event_arg *arg,
		       const struct scope *scope)
{
	enum type_kind kind = type_resolve(scope->types, scope->result.type).kind;

	if (!site->is_go && (kind == TYPE_VOID || kind == TYPE_FLOAT))
		site->args[0].kind = OPERAND_UNAVAILABLE;
	else
		position_fit(&site->args[0], arg, scope, &scope->result);
}

static void fit_site(const struct event *event, struct probe_site *site, const struct scope *scope)
{
	for (size_t i = 0; i < event->nr_args; i++) {
		const struct event_arg *arg = &event->args[i];

		if (!has_open_width(arg))
			continue;
		if (event->probe->kind == PROBE_FUNCTION)
			fit_parameter(site, arg, scope);
		else if (!arg->position)
			fit_result(site, arg, scope);
	}
}

void event_fit_positions(const struct event *event, scope_opener *open_scope, void *context)
{
	const struct probe *probe = event->probe;
	bool is_needed = false;

	for (size_t i = 0; i < event->nr_args; i++)
		is_needed |= probe->kind != PROBE_USDT && has_open_width(&event->args[i]);
	for (size_t i = 0; is_needed && i < probe->nr_sites; i++) {
		struct probe_site *site = &probe->sites[i];
		struct scope scope AUTO(scope_free) = { 0 };
		struct error ignored;

		if (site->args[0].kind != OPERAND_UNAVAILABLE &&
		    open_scope(context, probe, site, &scope, &ignored) > 0 && scope.function)
			fit_site(event, site, &scope);
	}
}
