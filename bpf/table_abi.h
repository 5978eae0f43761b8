/* SPDX-License-Identifier: MIT */
/*
 * The keys and the buckets of tables, for both the kernel and user space. Needs __u32 and its
 * kin.
 */
#pragma once

enum bt_key_kind {
	BT_KEY_UNKNOWN, /* absent, NULL or unreadable; it has no data */
	BT_KEY_UNSIGNED,
	BT_KEY_NEGATIVE,
	BT_KEY_HEX,
	BT_KEY_FLOAT, /* widened to a double */
	BT_KEY_DOUBLE,
	BT_KEY_TEXT,
	BT_KEY_BYTES,
};

/*
 * A key is a list of parts. Each is this head, then `size` bytes, then zeros up to a multiple of 8.
 * Equal values have equal bytes.
 */
struct bt_key_part {
	__u16 kind;
	__u16 is_cut;
	__u32 size;
};

static inline __u64 bt_key_part_size(__u32 size)
{
	return sizeof(struct bt_key_part) + (((__u64)size + 7) & ~7ULL);
}

/* The sites of one probe may differ in sign, and their numbers are still one key. */
static inline enum bt_key_kind bt_key_kind_of_signed(__s64 number)
{
	return number < 0 ? BT_KEY_NEGATIVE : BT_KEY_UNSIGNED;
}

/*
 * A bucket is a number's binary exponent and the bits that follow its leading one, so its middle is
 * within 0.4% of all that it holds. Zero has the bucket 0, and -N has the negative of N's.
 */
#define BT_STEP_BITS 7
#define BT_STEPS (1 << BT_STEP_BITS)
/* Makes the bucket of the least double positive. */
#define BT_EXPONENT_BIAS 1075

static inline __s32 bt_bucket(__u64 magnitude, bool is_negative)
{
	__s32 exponent = 63, bucket;

	if (!magnitude)
		return 0;
	/* BPF cannot count leading zeros, and each branch would double the verifier's work. */
	for (__u32 width = 32; width; width /= 2) {
		__u32 shift = (((magnitude >> (64 - width)) - 1) >> 63) * width;

		magnitude <<= shift;
		exponent -= shift;
	}
	bucket = (exponent + BT_EXPONENT_BIAS) * BT_STEPS +
		 (__s32)(magnitude >> (63 - BT_STEP_BITS)) - BT_STEPS;
	return is_negative ? -bucket : bucket;
}
