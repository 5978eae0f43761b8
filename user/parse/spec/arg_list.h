/* SPDX-License-Identifier: MIT */
/* The (NAME[:TYPE],...) that may follow a probe in -e. */
#pragma once

#include "parse/scanner.h"
#include "parse/spec/event_spec.h"

/* Reads the list, if the scanner stands at its opening parenthesis, into the args of `spec`. */
int arg_list_parse(struct scanner *scanner, struct event_spec *spec);
