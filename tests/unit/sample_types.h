/* SPDX-License-Identifier: MIT */
/* Binds argument lists to a kernel function that is made up, with its types in BTF. */
#pragma once

#include <bpf/btf.h>

#include "host/probes/btf_scope.h"
#include "parse/spec/event_args.h"
#include "parse/spec/event_release.h"
#include "types/bind.h"
#include "types/convention.h"

/*
 * struct node { int id; const struct node *next; union { char name[8]; unsigned int low:3; };
 *               enum state state; int :6, flags:9; };
 * long visit(const struct node *node, struct pair { int a, b; } pair, enum state state, ...);
 */
static inline struct btf *sample_btf(void)
{
	enum {
		INT = 1,
		CHAR,
		UNSIGNED,
		LONG,
		NAME,
		STATE,
		UNION,
		NODE,
		CONST,
		POINTER,
		PAIR,
		PROTO
	};
	struct btf *btf = btf__new_empty();

	btf__add_int(btf, "int", 4, BTF_INT_SIGNED);
	btf__add_int(btf, "char", 1, 0);
	btf__add_int(btf, "unsigned int", 4, 0);
	btf__add_int(btf, "long", 8, BTF_INT_SIGNED);
	btf__add_array(btf, INT, CHAR, 8);
	btf__add_enum(btf, "state", 4);
	btf__add_enum_value(btf, "FAILED", -1);
	btf__add_enum_value(btf, "READY", 2);
	btf__add_union(btf, NULL, 8);
	btf__add_field(btf, "name", NAME, 0, 0);
	btf__add_field(btf, "low", UNSIGNED, 0, 3);
	btf__add_struct(btf, "node", 32);
	btf__add_field(btf, "id", INT, 0, 0);
	btf__add_field(btf, "next", POINTER, 64, 0);
	btf__add_field(btf, NULL, UNION, 128, 0);
	btf__add_field(btf, "state", STATE, 192, 0);
	btf__add_field(btf, "flags", INT, 230, 9);
	btf__add_const(btf, NODE);
	btf__add_ptr(btf, CONST);
	btf__add_struct(btf, "pair", 8);
	btf__add_field(btf, "a", INT, 0, 0);
	btf__add_field(btf, "b", INT, 32, 0);
	btf__add_func_proto(btf, LONG);
	btf__add_func_param(btf, "node", POINTER);
	btf__add_func_param(btf, "pair", PAIR);
	btf__add_func_param(btf, "state", STATE);
	btf__add_func_param(btf, NULL, 0);
	btf__add_func(btf, "visit", BTF_FUNC_GLOBAL, PROTO);
	return btf;
}

static inline int open_sample_scope(void *btf, UNUSED const struct probe *probe,
				    UNUSED const struct probe_site *site, struct scope *scope,
				    UNUSED struct error *err)
{
	btf_scope(btf, btf__type_by_id(btf, btf__type_cnt(btf) - 1), scope);
	return 1;
}

/* `event` is to be released in either case. */
static inline int bind_to_sample(struct btf *btf, const struct event_spec *spec,
				 struct event *event, size_t *place, struct error *err)
{
	static struct probe_site site;
	static struct probe probe = { .sites = &site, .nr_sites = 1 };

	probe.kind = spec->probe_kind;
	site.nr_args = probe.kind == PROBE_RETURN ? 1 : convention.nr_arguments;
	for (size_t i = 0; i < site.nr_args; i++) {
		site.args[i] = operand_at(convention.arguments[i], 0);
		site.args[i].in_kernel = true;
	}
	*event = (struct event){ .kind = EVENT_PROBE,
				 .name = strdup("probe:visit"),
				 .probe = &probe };
	return event_set_probe_args(event, spec, err)
		       ?: event_bind_args(event, spec, open_sample_scope, btf, place, err);
}
