// SPDX-License-Identifier: MIT
#include "types/scope.h"

#include "base/mem.h"

void scope_free(struct scope *scope)
{
	free(scope->parameters.items);
	free(scope->locals.items);
	free(scope->source);
	*scope = (struct scope){ 0 };
}

void scope_declare(const struct scope *scope, struct buf *out)
{
	struct buf call AUTO(buf_free) = { 0 };

	buf_printf(&call, "%s(", scope->function);
	for (size_t i = 0; i < scope->parameters.count; i++) {
		const struct variable *parameter = &scope->parameters.items[i];

		buf_str(&call, i ? ", " : "");
		type_declare(scope->types, parameter->type, parameter->name ?: "", &call);
	}
	if (scope->parameters.count)
		buf_str(&call, scope->is_variadic ? ", ...)" : ")");
	else
		buf_str(&call, scope->is_variadic ? "...)" : "void)");
	type_declare(scope->types, scope->result.type, buf_string(&call), out);
}
