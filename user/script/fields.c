// SPDX-License-Identifier: MIT
#include "script/fields.h"

#include "base/mem.h"
#include "base/suggest.h"

static int find_field(const char *name, struct error *err)
{
	struct suggestions near = { .typed = name };
	struct buf all AUTO(buf_free) = { 0 };

	buf_str(&all, "the fields are");
	for (enum field field = 0; field < NR_LINE_FIELDS; field++) {
		if (!strcmp(name, field_name(field)))
			return field;
		suggest_consider(&near, field_name(field));
		buf_printf(&all, " %s", field_name(field));
	}
	error_set(err, STATUS_USAGE, 0, "unknown field '%s'", name);
	suggest_append(&near, buf_string(&all), err);
	return -1;
}

static bool has_sign(const char *word)
{
	return *word == '+' || *word == '-';
}

static int edit_fields(struct field_edit *edit, const char *list, struct error *err)
{
	char *copy AUTO_FREE = xstrdup(list);

	if (!has_sign(list))
		*edit = (struct field_edit){ .removed = ~0U };
	for (char *rest = copy; rest;) {
		const char *word = strsep(&rest, ",");
		int field = find_field(word + has_sign(word), err);

		if (field < 0)
			return -1;
		if (has_sign(word) != has_sign(list))
			return fail_usage(err,
					  "'%s' both replaces and edits the default fields; "
					  "put + or - before every field, or before none",
					  list);
		if (*word == '-') {
			edit->added &= ~(1U << field);
			edit->removed |= 1U << field;
		} else {
			edit->added |= 1U << field;
		}
	}
	return 0;
}

int option_fields(void *field, const char *value, struct error *err)
{
	struct field_choice *choice = field;
	const char *colon = strchr(value, ':');

	if (!colon)
		return edit_fields(&choice->samples, value, err)
			       ?: edit_fields(&choice->traces, value, err);

	char *type AUTO_FREE = xstrndup(value, colon - value);

	if (!strcmp(type, "trace"))
		return edit_fields(&choice->traces, colon + 1, err);
	if (!strcmp(type, "hw") || !strcmp(type, "sw") || !strcmp(type, "raw"))
		return edit_fields(&choice->samples, colon + 1, err);
	return fail_usage(err, "unknown event type '%s'; use trace:, hw:, sw: or raw:", type);
}
