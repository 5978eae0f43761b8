// SPDX-License-Identifier: MIT
#include <assert.h>

#include "base/mem.h"
#include "parse/spec/event_spec.h"
#include "parse/spec/generic_events.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	char *text AUTO_FREE = xstrndup((const char *)data, size);
	struct event_specs specs AUTO(event_specs_free) = { 0 };
	struct generic_event generic;
	struct error err;

	if (event_specs_parse(&specs, text, &err)) {
		assert(err.status == STATUS_USAGE);
		return 0;
	}
	for (const struct event_spec *spec = specs.items; spec < specs.items + specs.count;
	     spec++) {
		assert(!strncmp(text + spec->offset, spec->text, strlen(spec->text)));
		assert(spec->nr_args <= MAX_PROBE_ARGS && spec->nr_positions <= MAX_PROBE_ARGS);
		assert(event_spec_matches(spec, spec->text));
		event_spec_matches(spec, "probe_app:main");
		generic_event_find(spec->text, &generic);
	}
	return 0;
}
