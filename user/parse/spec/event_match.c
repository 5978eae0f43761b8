// SPDX-License-Identifier: MIT
/* Selects events by their printed names, where there is no kernel to ask. */
#include <fnmatch.h>

#include "base/mem.h"
#include "parse/spec/event_spec.h"
#include "parse/spec/generic_events.h"

static bool glob_matches(char *owned_glob, const char *name)
{
	bool matches = !fnmatch(owned_glob, name, 0);

	free(owned_glob);
	return matches;
}

static bool probe_matches(const struct event_spec *spec, const char *name)
{
	bool is_return = !fnmatch("*__return", name, 0);

	if (spec->probe_kind == PROBE_USDT)
		return glob_matches(xasprintf("sdt_%s:%s", spec->scope, spec->name), name);
	return is_return == (spec->probe_kind == PROBE_RETURN) &&
	       glob_matches(function_probe_name(spec->probe_kind, spec->path, spec->name), name);
}

/* `cycles` also selects what was recorded as cpu-cycles or cycles:ppp. */
static bool counter_matches(const struct event_spec *spec, const char *name)
{
	char *bare AUTO_FREE = xstrndup(name, strcspn(name, ":/"));
	struct generic_event wanted, found;

	if (spec->has_terms || *spec->suffix)
		return false;
	if (!generic_event_find(spec->name, &wanted) || !generic_event_find(bare, &found))
		return !fnmatch(spec->name, name, 0);
	return wanted.kind == found.kind && wanted.type == found.type &&
	       wanted.config == found.config;
}

bool event_spec_matches(const struct event_spec *spec, const char *name)
{
	if (!strcmp(spec->text, name))
		return true;
	switch (spec->kind) {
	case SPEC_PROBE:
		return probe_matches(spec, name);
	case SPEC_TRACEPOINT:
		return glob_matches(xasprintf("%s:%s", spec->scope, spec->name), name);
	case SPEC_NAME:
		return counter_matches(spec, name);
	default:
		return false;
	}
}
