/* SPDX-License-Identifier: MIT */
/* What typed_args.c and its library share. */
#pragma once

/* Only the library knows what is in it. */
struct session;

extern int library_level;

struct session *session_open(int id);
