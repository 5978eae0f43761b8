// SPDX-License-Identifier: MIT
/* Takes the input for an argument list, and works it out for a function of each kind of probe. */
#include <assert.h>

#include "base/mem.h"
#include "model/site_arg.h"
#include "tests/unit/sample_types.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void check_fetch(const struct fetch *fetch)
{
	assert(fetch->nr_steps <= MAX_STEPS && fetch->size <= 8 &&
	       fetch->shift + fetch->bits <= 64);
}

static void try_list(struct btf *btf, const char *probe, const char *list)
{
	char *text AUTO_FREE = xasprintf("%s(%s)", probe, list);
	struct event_specs specs AUTO(event_specs_free) = { 0 };
	struct event event AUTO(event_release) = { 0 };
	struct error err;
	size_t place = 0;

	if (event_specs_parse(&specs, text, &err) ||
	    bind_to_sample(btf, specs.items, &event, &place, &err)) {
		assert(err.status == STATUS_USAGE && place <= strlen(text));
		return;
	}
	assert(event.nr_args <= MAX_PROBE_ARGS);
	for (size_t i = 0; i < event.nr_args; i++) {
		struct site_arg read = site_arg_at(&event, &event.args[i], event.probe->sites);

		check_fetch(&read.value);
		check_fetch(&read.length);
	}
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	char *list AUTO_FREE = xstrndup((const char *)data, size);
	static struct btf *btf;

	btf = btf ?: sample_btf();
	try_list(btf, "uprobe:file:visit", list);
	try_list(btf, "uretprobe:file:visit", list);
	try_list(btf, "sdt_file:visit", list);
	return 0;
}
