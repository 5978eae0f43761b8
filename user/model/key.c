// SPDX-License-Identifier: MIT
#include "model/key.h"

#include <linux/types.h>
#include <math.h>

#include "bpf/table_abi.h"

static const enum value_type type_of_kind[] = {
	[BT_KEY_UNSIGNED] = VALUE_UINT, [BT_KEY_NEGATIVE] = VALUE_INT,	[BT_KEY_HEX] = VALUE_HEX,
	[BT_KEY_FLOAT] = VALUE_FLOAT,	[BT_KEY_DOUBLE] = VALUE_DOUBLE, [BT_KEY_TEXT] = VALUE_STR,
	[BT_KEY_BYTES] = VALUE_BYTES,
};

static enum bt_key_kind kind_of(const struct value *value)
{
	if (!value_is_known(value))
		return BT_KEY_UNKNOWN;
	if (value->type == VALUE_INT)
		return bt_key_kind_of_signed(value->i);
	for (enum bt_key_kind kind = BT_KEY_UNSIGNED; kind < ARRAY_SIZE(type_of_kind); kind++)
		if (type_of_kind[kind] == value->type)
			return kind;
	return BT_KEY_UNKNOWN;
}

static bool has_bytes(enum bt_key_kind kind)
{
	return kind == BT_KEY_TEXT || kind == BT_KEY_BYTES;
}

void key_add(struct buf *packed, const struct value *value)
{
	struct bt_key_part part = { .kind = kind_of(value) };
	struct value number = *value;

	if (has_bytes(part.kind)) {
		part.is_cut = value->state == VALUE_CUT;
		part.size = value->len;
	} else if (part.kind != BT_KEY_UNKNOWN) {
		part.size = sizeof(number.u);
	}
	/* There are two zeros and many NaNs. */
	if (part.kind == BT_KEY_FLOAT || part.kind == BT_KEY_DOUBLE)
		number.f = isnan(number.f) ? NAN : number.f + 0.0;
	buf_add(packed, &part, sizeof(part));
	buf_add(packed, has_bytes(part.kind) ? (const void *)value->bytes : &number.u, part.size);
	buf_fill(packed, 0, bt_key_part_size(part.size) - sizeof(part) - part.size);
}

struct value key_take(struct key *key)
{
	struct bt_key_part part;
	const char *data = key->bytes + sizeof(part);
	struct value value;

	memcpy(&part, key->bytes, sizeof(part));
	key->bytes += bt_key_part_size(part.size);
	key->size -= bt_key_part_size(part.size);
	if (part.kind == BT_KEY_UNKNOWN)
		return (struct value){ .state = VALUE_UNREADABLE };
	value = (struct value){ type_of_kind[part.kind], part.is_cut ? VALUE_CUT : VALUE_OK };
	if (has_bytes(part.kind)) {
		value.len = part.size;
		value.bytes = data;
	} else {
		memcpy(&value.u, data, sizeof(value.u));
	}
	return value;
}

enum rank {
	RANK_NUMBER,
	RANK_NAN,
	RANK_BYTES,
	RANK_UNKNOWN,
};

static long double size_of(const struct value *number)
{
	if (number->type == VALUE_FLOAT || number->type == VALUE_DOUBLE)
		return number->f;
	return number->type == VALUE_INT ? (long double)number->i : (long double)number->u;
}

static enum rank rank_of(const struct value *value)
{
	if (!value_is_known(value))
		return RANK_UNKNOWN;
	if (value->type == VALUE_STR || value->type == VALUE_BYTES)
		return RANK_BYTES;
	return isnan(size_of(value)) ? RANK_NAN : RANK_NUMBER;
}

static int compare_values(const struct value *left, const struct value *right)
{
	enum rank rank = rank_of(left);
	int order = COMPARE(rank, rank_of(right));

	if (!order && rank == RANK_NUMBER)
		order = COMPARE(size_of(left), size_of(right));
	if (!order && rank == RANK_BYTES)
		order = memcmp(left->bytes, right->bytes, MIN(left->len, right->len))
				?: COMPARE(left->len, right->len);
	return order ?: COMPARE(left->type, right->type) ?: COMPARE(left->state, right->state);
}

int key_compare(struct key left, struct key right)
{
	int order = 0;

	while (!order && left.size && right.size) {
		struct value ours = key_take(&left), theirs = key_take(&right);

		order = compare_values(&ours, &theirs);
	}
	return order ?: COMPARE(left.size, right.size);
}
