// SPDX-License-Identifier: MIT
#include "model/value.h"

#include <float.h>
#include <math.h>
#include <stdbool.h>
#include <stdlib.h>

static void format_real(double number, bool is_float, struct buf *out)
{
	int most = is_float ? FLT_DECIMAL_DIG : DBL_DECIMAL_DIG;
	size_t start = out->len;

	if (isnan(number)) {
		buf_str(out, "nan");
		return;
	}
	for (int digits = is_float ? FLT_DIG : DBL_DIG; digits <= most; digits++) {
		const char *text;

		out->len = start;
		buf_printf(out, "%.*g", digits, number);
		text = buf_string(out) + start;
		if ((is_float ? strtof(text, NULL) : strtod(text, NULL)) == number)
			break;
	}
}

static void format_bytes(const uint8_t *bytes, size_t len, struct buf *out)
{
	for (size_t i = 0; i < len; i++) {
		buf_char(out, "0123456789abcdef"[bytes[i] >> 4]);
		buf_char(out, "0123456789abcdef"[bytes[i] & 0xf]);
	}
}

void value_format(const struct value *value, struct buf *out)
{
	if (!value_is_known(value)) {
		buf_str(out, value->state == VALUE_NULL ? "NULL" : "?");
		return;
	}
	switch (value->type) {
	case VALUE_INT:
		buf_i64(out, value->i);
		break;
	case VALUE_UINT:
		buf_u64(out, value->u);
		break;
	case VALUE_HEX:
		buf_str(out, "0x");
		buf_hex(out, value->u);
		break;
	case VALUE_FLOAT:
	case VALUE_DOUBLE:
		format_real(value->f, value->type == VALUE_FLOAT, out);
		break;
	case VALUE_STR:
		buf_add(out, value->bytes, value->len);
		break;
	case VALUE_BYTES:
	case VALUE_ANY:
		format_bytes((const uint8_t *)value->bytes, value->len, out);
		break;
	}
}
