// SPDX-License-Identifier: MIT
#include <assert.h>
#include <string.h>

#include "base/mem.h"
#include "model/filter.h"
#include "parse/spec/filter_parse.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static bool leads_forwards(const struct filter *filter, size_t from, size_t to)
{
	return to == FILTER_ACCEPT || to == FILTER_REJECT || (to > from && to < filter->count);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	static const struct stream_field fields[] = {
		{ "n", VALUE_INT },
		{ "s", VALUE_STR },
		{ "f", VALUE_DOUBLE },
	};
	static const struct stream_event event = { .parts = PART_CPU,
						   .fields = fields,
						   .nr_fields = ARRAY_SIZE(fields) };
	const struct value args[] = {
		{ VALUE_INT, .i = -1 },
		{ VALUE_STR, .bytes = (const char *)data, .len = size },
		{ VALUE_DOUBLE, .f = 1 },
	};
	char *text AUTO_FREE = xstrndup((const char *)data, size);
	struct error err;
	struct filter *filter =
		filter_parse(text, &(struct field_scope){ &event, FILTER_FIELDS }, &err);

	if (!filter) {
		assert(err.status == STATUS_USAGE);
		return 0;
	}
	for (size_t i = 0; i < filter->count; i++) {
		const struct filter_test *test = &filter->tests[i];

		assert(leads_forwards(filter, i, test->if_true));
		assert(leads_forwards(filter, i, test->if_false));
		assert(!test->text || strlen(test->text) <= MAX_FILTER_TEXT);
	}
	filter_accepts(filter, &(struct record){ .comm = "app", .event = &event, .args = args });
	filter_free(filter);
	return 0;
}
