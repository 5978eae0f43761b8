// SPDX-License-Identifier: MIT
/* The input is a format file, a NUL, and a record of that tracepoint. */
#include "base/mem.h"
#include "parse/trace/tracepoint.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);
const char *__lsan_default_suppressions(void);

/* libtraceevent drops a few tokens when it gives up on a format. */
const char *__lsan_default_suppressions(void)
{
	return "leak:libtraceevent";
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	char *format AUTO_FREE = xstrndup((const char *)data, size);
	size_t raw_size = size - MIN(strlen(format) + 1, size);
	const uint8_t *raw = data + size - raw_size;
	struct buf text AUTO(buf_free) = { 0 };
	struct tracepoint *tracepoint;
	struct error err;

	tracepoint = tracepoint_parse(format, &err);
	if (!tracepoint)
		return 0;

	struct value *values AUTO_FREE = xcalloc(tracepoint->nr_fields, sizeof(*values));

	tracepoint_values(tracepoint, raw, raw_size, values);
	for (size_t i = 0; i < tracepoint->nr_fields; i++)
		value_format(&values[i], &text);
	tracepoint_text(tracepoint, raw, raw_size, &text);
	tracepoint_free(tracepoint);
	return 0;
}
