/* SPDX-License-Identifier: MIT */
/* Writes the command line of an exec. */
#pragma once

#include "bpf/sections.h"

/* Adds the word that `pointer` points to. Returns whether another may follow. */
VERIFIED_ONCE int add_argv_word(const struct hit *hit, __u64 pointer)
{
	struct bt_section *section = config.activities.max_argv ? next_section(hit) : NULL;
	const __u32 most = config.activities.max_argv;
	__u64 word = 0, used;
	long copied;

	if (!section)
		return false;
	copied = bpf_probe_read_user(&word, sizeof(word), (void *)pointer);
	if (!copied && !word) {
		section->state = BT_WHOLE;
		return false;
	}
	used = at_most(section->size, most);
	copied = bpf_probe_read_user_str(((struct bt_argv *)section->data)->words + used,
					 at_most(most - used, most) + 1, (void *)word);
	if (copied < 0) {
		section->state = BT_UNREADABLE;
		return false;
	}
	/* Older kernels do not count the NUL of an empty string. */
	used += copied ?: 1;
	section->size = at_most(used, most);
	return used <= most;
}

static __always_inline void take_given_argv(const struct hit *hit, struct bt_section *section,
					    __u64 array)
{
	section->size = 0;
	section->state = array ? BT_CUT : BT_NULL;
	for (__u32 i = 0; array && i <= BT_MAX_ARGV_WORDS; i++)
		if (!add_argv_word(hit, array + i * sizeof(__u64)))
			break;
}

/* The exec has just written these pages. */
static __always_inline void take_new_argv(struct bt_section *section)
{
	struct mm_struct *mm = bpf_get_current_task_btf()->mm;
	__u64 whole = mm->arg_end - mm->arg_start;
	__u64 size = at_most(whole, config.activities.max_argv);

	section->size = size;
	section->state = size < whole ? BT_CUT : BT_WHOLE;
	if (bpf_probe_read_user(((struct bt_argv *)section->data)->words, size,
				(void *)mm->arg_start))
		section->state = BT_UNREADABLE;
}

VERIFIED_ONCE int add_argv(struct hit *hit, const struct bt_site *site)
{
	struct bt_section *section = config.activities.max_argv ? next_section(hit) : NULL;
	__u64 operand = 0, index;
	__u8 outcome;

	if (!section || !site)
		return 0;
	index = at_most(site->argv - 1, BT_MAX_ARGS - 1);
	read_operand(hit, &site->args[index].value, &operand);
	((struct bt_argv *)section->data)->is_script = site->is_after_exec && operand;
	if (site->is_after_exec)
		take_new_argv(section);
	else
		take_given_argv(hit, section, operand);
	outcome = READ_ONCE(section->state);
	end_section(hit, section, BT_TAG_ARGV, sizeof(struct bt_argv) + READ_ONCE(section->size));
	section->state = outcome;
	section->arg = index;
	return 0;
}
