// SPDX-License-Identifier: MIT
#include "stages/tables/table_options.h"

#include "base/mem.h"
#include "model/field.h"

#define MAX_TABLE_KEYS 32

bool table_keys_have(const struct table_key_names *keys, const char *name)
{
	for (size_t i = 0; i < keys->count; i++)
		if (!strcmp(keys->items[i].name, name))
			return true;
	return false;
}

bool table_needs_stacks(const struct table_options *options)
{
	return table_keys_have(&options->keys, "stack") ||
	       table_keys_have(&options->keys, "caller");
}

unsigned int table_fields_asked(const struct table_options *options)
{
	const struct table_key_names *keys = &options->keys;
	unsigned int fields = 0;

	for (enum field field = 0; field < NR_COMMON_FIELDS; field++)
		if (table_keys_have(keys, field_name(field)) ||
		    (options->value && !strcmp(options->value, field_name(field))))
			fields |= 1U << field;
	return fields | (table_needs_stacks(options) ? FIELD(SYM) : 0);
}

static int add_key(struct table_key_names *keys, char *word, struct error *err)
{
	const char *name = strsep(&word, ":");

	if (!*name)
		return fail_usage(err, "a key has no name; write them like comm,path");
	if (word && strcmp(word, "shape") != 0)
		return fail_usage(err, "unknown form ':%s'; write %s or %s:shape", word, name,
				  name);
	if (table_keys_have(keys, name))
		return fail_usage(err, "%s is named twice; keep one", name);
	if (keys->count == MAX_TABLE_KEYS)
		return fail_usage(err, "a table has at most %d keys; name fewer", MAX_TABLE_KEYS);
	*ARRAY_PUSH(keys->items, keys->count) = (struct table_key_name){ xstrdup(name), word };
	return 0;
}

int option_table_keys(void *field, const char *value, struct error *err)
{
	struct table_key_names *keys = field;
	char *copy AUTO_FREE = xstrdup(value);
	bool is_all = !strcmp(value, "all");

	if (keys->are_given && (is_all || !keys->count))
		return fail_usage(err, "'all' is one row, so it takes no other key; keep one");
	keys->are_given = true;
	for (char *rest = copy; rest && !is_all;)
		if (add_key(keys, strsep(&rest, ","), err))
			return -1;
	return 0;
}

void table_keys_free(struct table_key_names *keys)
{
	for (size_t i = 0; i < keys->count; i++)
		free(keys->items[i].name);
	free(keys->items);
}
