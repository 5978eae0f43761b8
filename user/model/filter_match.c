// SPDX-License-Identifier: MIT
/* Runs a filter in user space, with the same outcome as in the kernel. */
#include <string.h>

#include "model/filter.h"

static bool string_passes(const struct filter_test *test, const struct value *value)
{
	size_t len = filter_text_length(test);
	bool starts = len <= value->len && (!len || !memcmp(value->bytes, test->text, len));
	bool equal = starts && len == value->len && value->state != VALUE_CUT;

	return test->op == FILTER_PREFIX ? starts : test->op == (equal ? FILTER_EQ : FILTER_NE);
}

static bool number_passes(const struct filter_test *test, const struct value *value)
{
	bool negative = value->type == VALUE_INT && value->i < 0;
	/* Two numbers of the same sign are in the order of their two's complements. */
	int order = negative == test->negative ? COMPARE(value->u, test->number)
					       : test->negative - negative;

	switch (test->op) {
	case FILTER_EQ:
		return order == 0;
	case FILTER_NE:
		return order != 0;
	case FILTER_LT:
		return order < 0;
	case FILTER_LE:
		return order <= 0;
	case FILTER_GT:
		return order > 0;
	case FILTER_GE:
		return order >= 0;
	default:
		return value->u & test->number;
	}
}

static bool passes(const struct filter_test *test, struct value value)
{
	bool is_integer =
		value.type == VALUE_INT || value.type == VALUE_UINT || value.type == VALUE_HEX;

	if (!value_is_known(&value))
		return false;
	if (test->text)
		return (value.type == VALUE_STR || value.type == VALUE_BYTES) &&
		       string_passes(test, &value);
	return is_integer && number_passes(test, &value);
}

bool filter_accepts(const struct filter *filter, const struct record *record)
{
	size_t next = 0;

	while (next < filter->count) {
		const struct filter_test *test = &filter->tests[next];

		next = passes(test, field_read(&test->subject, record)) ? test->if_true
									: test->if_false;
	}
	return next == FILTER_ACCEPT;
}
