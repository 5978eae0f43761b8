/* SPDX-License-Identifier: MIT */
/* What bpf/python.h writes. Needs __u32, bool and their kin. */
#pragma once

#define BT_PYTHON_MAX_FRAMES 512
#define BT_PYTHON_MAX_TEXT 512	  /* bytes of a name, or of the end of a path */
#define BT_PYTHON_MAX_LINES 16384 /* bytes of a table of lines */
#define BT_PYTHON_BYTES 65536	  /* of a whole stack */
#define BT_PYTHON_ROOM (BT_PYTHON_BYTES + 2048)

enum bt_python_kind {
	BT_PYTHON_CALL,
	BT_PYTHON_RECURSION, /* a call of the same code as the one before, whose parts it shares */
	/* The calls since the last of these run in one native frame, which holds `address`. */
	BT_PYTHON_ENTRY,
};

/* A string as CPython has it: characters of 1, 2 or 4 bytes. */
struct bt_python_text {
	__u16 size;
	__u16 width; /* 0 if it could not be read */
};

/*
 * A stack is a row of these, leaf first. A call is followed by its name, its file and its table of
 * lines, which are together padded to 8 bytes.
 */
struct bt_python_frame {
	__u64 address; /* of the instruction */
	int offset;    /* of that in its code; negative before the first */
	int first_line;
	struct bt_python_text name;
	struct bt_python_text file;
	__u32 lines_size;
	enum bt_python_kind kind;
};
