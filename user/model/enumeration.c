// SPDX-License-Identifier: MIT
#include "model/enumeration.h"

#include <ctype.h>
#include <string.h>

#include "base/mem.h"

#define MAX_NAME 255

/* Such a name needs no escape in any format, and is not taken for a number. */
static bool is_identifier(const char *name)
{
	size_t len = 0;

	while (len < MAX_NAME && (isalnum((unsigned char)name[len]) || name[len] == '_'))
		len++;
	return len && !name[len] && !isdigit((unsigned char)*name);
}

void enumeration_add(struct enumeration *enumeration, const char *name, uint64_t value)
{
	size_t order = enumeration->count;

	if (order < MAX_ENUMERATORS && name && is_identifier(name))
		*ARRAY_PUSH(enumeration->items, enumeration->count) =
			(struct enumerator){ value, xstrdup(name), order };
}

static int compare_enumerators(const void *first, const void *second)
{
	const struct enumerator *a = first, *b = second;

	return COMPARE(a->value, b->value) ?: COMPARE(a->order, b->order);
}

void enumeration_sort(struct enumeration *enumeration)
{
	if (enumeration->count)
		qsort(enumeration->items, enumeration->count, sizeof(*enumeration->items),
		      compare_enumerators);
}

void enumeration_free(struct enumeration *enumeration)
{
	if (!enumeration)
		return;
	for (size_t i = 0; i < enumeration->count; i++)
		free(enumeration->items[i].name);
	free(enumeration->items);
	free(enumeration);
}

const char *enumeration_name(const struct enumeration *enumeration, uint64_t value)
{
	const struct enumerator *items = enumeration->items;
	size_t low = 0, high = enumeration->count;

	while (low < high) {
		size_t middle = low + (high - low) / 2;

		if (items[middle].value < value)
			low = middle + 1;
		else
			high = middle;
	}
	return low < enumeration->count && items[low].value == value ? items[low].name : NULL;
}

bool enumeration_value(const struct enumeration *enumeration, const char *name, uint64_t *value)
{
	for (size_t i = 0; i < enumeration->count; i++) {
		if (!strcmp(enumeration->items[i].name, name)) {
			*value = enumeration->items[i].value;
			return true;
		}
	}
	return false;
}

bool enumerations_equal(const struct enumeration *a, const struct enumeration *b)
{
	if (!a || !b || a->count != b->count)
		return a == b;
	for (size_t i = 0; i < a->count; i++)
		if (a->items[i].value != b->items[i].value ||
		    strcmp(a->items[i].name, b->items[i].name) != 0)
			return false;
	return true;
}
