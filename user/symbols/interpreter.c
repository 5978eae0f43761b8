// SPDX-License-Identifier: MIT
#include "symbols/interpreter.h"

#include "symbols/python.h"

const struct interpreter *const interpreters[NR_LANGUAGES] = {
	[LANG_PYTHON] = &python_interpreter,
};
