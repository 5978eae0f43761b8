/* SPDX-License-Identifier: MIT */
/* Names and lines for the frames of CPython that bpf/python.h has copied. */
#pragma once

#include "symbols/interpreter.h"

extern const struct interpreter python_interpreter;
