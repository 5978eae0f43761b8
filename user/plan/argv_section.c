// SPDX-License-Identifier: MIT
#include "plan/argv_section.h"

#include "model/words.h"

/* The caller's first word is lost, but for a script it is mostly the name of the file. */
static size_t skip_interpreter(const char *words, size_t size, const struct value *file)
{
	for (size_t at = 0, len; file->state == VALUE_OK && at < size; at += len + 1) {
		len = strnlen(words + at, size - at);
		if (at && len == file->len && !memcmp(words + at, file->bytes, len))
			return at;
	}
	return 0;
}

bool argv_section_read(struct unpacker *unpacker, const struct bt_section *section)
{
	const struct bt_argv *argv = (const struct bt_argv *)section->data;
	size_t size = section->size - sizeof(*argv), at = 0;
	struct buf *line = &unpacker->command_line;
	struct value *value;

	if (section->size < sizeof(*argv) || !section->arg ||
	    section->arg + 1 != unpacker->site->abi.argv || section->state > BT_UNREADABLE)
		return false;
	value = &unpacker->args[section->arg];
	if (argv->is_script)
		at = skip_interpreter(argv->words, size, value - 1);
	line->len = 0;
	for (size_t len; at < size; at += len + 1) {
		len = strnlen(argv->words + at, size - at);
		words_add(line, argv->words + at, len);
	}
	*value = (struct value){ VALUE_STR, (enum value_state)section->state, line->len,
				 .bytes = buf_string(line) };
	return true;
}

_Static_assert((int)BT_WHOLE == VALUE_OK && (int)BT_CUT == VALUE_CUT &&
		       (int)BT_NULL == VALUE_NULL && (int)BT_UNREADABLE == VALUE_UNREADABLE,
	       "the model and the BPF programs must agree");
