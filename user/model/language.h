/* SPDX-License-Identifier: MIT */
/* The languages whose frames are read from their interpreters. Recordings hold these numbers. */
#pragma once

enum __attribute__((packed)) language {
	LANG_NATIVE,
	LANG_PYTHON,
	NR_LANGUAGES,
};

/* NULL for native code. */
static inline const char *language_name(enum language language)
{
	static const char *const names[NR_LANGUAGES] = { [LANG_PYTHON] = "python" };

	return names[language];
}
