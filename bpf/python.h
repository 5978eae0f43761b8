/* SPDX-License-Identifier: MIT */
/*
 * The frames of CPython. The interpreter keeps each thread's state under a pthread key, and shows
 * its version in the size of its code objects, so user space has nothing to tell us of a process.
 *
 * Each stack carries its own names and lines. An address could not stand for them: code objects
 * and their strings are freed, and others take their place.
 */
#pragma once

#include "bpf/python_abi.h"
#include "bpf/sections.h"
#include "bpf/thread_keys.h"

/* Offsets that are the same in all versions. */
#define PY_OBJECT_TYPE 8
#define PY_OBJECT_LENGTH 16
#define PY_TYPE_SIZES 32
#define PY_BYTES_DATA 32
#define PY_THREAD_ID_MOST 152
#define PY_FRAME_INSTRUCTION 56
#define PY_FRAME_OWNER_MOST 74
#define PY_CODE_FILE 112
#define PY_CODE_QUALNAME 128
#define PY_CODE_LINES 136

#define PY_INSTRUCTION_SIZE 2
#define PY_POINTER_TAGS 3ULL
#define PY_OWNED_BY_INTERPRETER 3 /* and any above it */

struct python_layout {
	__u8 thread_id;
	__u8 thread_frame;
	bool has_cframe;   /* that pointer leads to a structure on the native stack, */
	__u8 cframe_frame; /* which has the frame here, and then the one before itself */
	__u8 frame_code;
	__u8 frame_previous;
	__u8 frame_owner;
	__u8 frame_is_entry; /* or 0, where a frame that has no code marks an entry */
	__u8 code_first_line;
	__u8 code_size; /* up to its instructions; no two versions have the same */
	__u8 ascii_data;
	__u8 string_data;
} __attribute__((aligned(8)));

/* user/symbols/python.c knows which versions these are. */
static const struct python_layout python_layouts[] = {
	{ 152, 56, true, 8, 32, 48, 69, 68, 72, 184, 48, 72 }, /* 3.11 */
	{ 136, 56, true, 0, 0, 8, 70, 0, 68, 192, 40, 56 },    /* 3.12 */
	{ 152, 72, false, 0, 0, 8, 70, 0, 68, 200, 40, 56 },   /* 3.13 */
	{ 152, 72, false, 0, 0, 8, 74, 0, 68, 208, 40, 56 },   /* 3.14 */
};

#define NR_PYTHON_LAYOUTS (sizeof(python_layouts) / sizeof(*python_layouts))

struct python_string {
	__u64 object[2];
	__u64 length;
	__u64 hash;
	__u8 interned : 2, width : 3, is_compact : 1, is_ascii : 1;
};

/* The state of a walk lies behind the data of its section, as the BPF stack has no room. */
struct python_room {
	__u64 size;
	struct python_layout layout;
	__u64 thread_pointer;
	__u64 cframe;
	__u64 frame; /* the next one, or 0 */
	__u64 code;  /* of the last one that was written */
	__u64 code_type;
	__u64 milestone; /* a frame that has been passed, by which a circle shows */
	/*
	 * The evaluator links in its cframe before it sets the frame there. So a walk is in doubt
	 * until it has come to the frame of the cframe before, and starts again from that if it
	 * fails.
	 */
	__u64 outer_cframe;
	__u64 outer_frame; /* or 0 */

	/* Copies. */
	__u64 keys[KEY_WORDS];
	__u64 of_thread[PY_THREAD_ID_MOST / 8 + 1];
	__u64 of_frame[PY_FRAME_OWNER_MOST / 8 + 1];
	__u64 of_code[PY_CODE_LINES / 8 + 1];
	__u64 words[2];
	struct python_string string;
};

_Static_assert(BT_PYTHON_BYTES + sizeof(struct python_room) <= BT_PYTHON_ROOM,
	       "user space sets aside this much");

struct python_walk {
	struct python_room *room;
	struct task_struct *other; /* as for peek() */
};

/* A function that could sleep is refused in a program that may not, even if it never would. */
#define PYTHON_STEP(step)                                                                         \
	static long step##_here(__u32 index, const struct python_walk *walk)                      \
	{                                                                                         \
		return step(index, (struct python_walk){ walk->room, NULL });                     \
	}                                                                                         \
	static long step##_there(__u32 index, const struct python_walk *walk)                     \
	{                                                                                         \
		return walk->other ? step(index, (struct python_walk){ walk->room, walk->other }) \
				   : 1;                                                           \
	}

/*
 * The compiler has to know whether there is another task. Else it loads the addresses of both
 * steps, and the kernel, having dropped the step that is never called, warns and refuses the
 * program.
 */
#define PYTHON_LOOP(times, step, walk)                             \
	bpf_loop(times, (walk).other ? step##_there : step##_here, \
		 &(struct python_walk){ (walk).room, (walk).other }, 0)

#define MEMBER(type, copy, offset) \
	((type *)(copy))[at_most((offset) / sizeof(type), sizeof(copy) / (sizeof(type)) - 1)]

/* 0 if it cannot be read. */
static __always_inline __u64 python_word(struct python_walk walk, __u64 address)
{
	peek(walk.other, walk.room->words, sizeof(__u64), address);
	return walk.room->words[0];
}

/* Copies the next frame, and moves on to its caller. */
static __always_inline bool take_python_frame(struct python_walk walk)
{
	struct python_room *room = walk.room;
	__u32 size = at_most(room->layout.frame_owner + 1, sizeof(room->of_frame));

	if (!peek(walk.other, room->of_frame, size, room->frame))
		return false;
	room->frame = MEMBER(__u64, room->of_frame, room->layout.frame_previous);
	return true;
}

static __always_inline bool python_frame_has_code(const struct python_room *room)
{
	return MEMBER(__u8, room->of_frame, room->layout.frame_owner) < PY_OWNED_BY_INTERPRETER;
}

static __always_inline __u64 python_frame_code(const struct python_room *room)
{
	return MEMBER(__u64, room->of_frame, room->layout.frame_code) & ~PY_POINTER_TAGS;
}

/* Whether by this layout the copied thread is ours, and runs code. If so, the walk is set up. */
static __always_inline bool python_layout_fits(struct python_walk walk)
{
	struct python_room *room = walk.room;
	const struct python_layout *layout = &room->layout;
	__u64 leaf;

	if (!is_thread_id(MEMBER(__u64, room->of_thread, layout->thread_id), room->thread_pointer))
		return false;
	leaf = room->cframe = MEMBER(__u64, room->of_thread, layout->thread_frame);
	room->outer_frame = 0;
	if (leaf && layout->has_cframe) {
		peek(walk.other, room->words, sizeof(room->words), leaf + layout->cframe_frame);
		leaf = room->words[0];
		room->outer_cframe = room->words[1];
		room->outer_frame = python_word(walk, room->outer_cframe + layout->cframe_frame);
	}
	room->frame = room->outer_frame ?: leaf;
	if (!room->frame || !take_python_frame(walk) ||
	    (!python_frame_has_code(room) && !take_python_frame(walk)))
		return false;
	room->frame = leaf ?: room->outer_frame;
	room->code_type = python_word(walk, python_frame_code(room) + PY_OBJECT_TYPE);
	peek(walk.other, room->words, sizeof(room->words), room->code_type + PY_TYPE_SIZES);
	return room->words[0] == layout->code_size && room->words[1] == PY_INSTRUCTION_SIZE;
}

static __always_inline long try_python_layout(__u32 index, struct python_walk walk)
{
	walk.room->layout = python_layouts[at_most(index, NR_PYTHON_LAYOUTS - 1)];
	if (python_layout_fits(walk))
		return 1;
	walk.room->frame = 0;
	return 0;
}

PYTHON_STEP(try_python_layout)

static __always_inline long try_python_key(__u32 index, struct python_walk walk)
{
	struct python_room *room = walk.room;
	__u64 thread = room->keys[at_most(index, KEY_WORDS - 1)];

	if (thread < BT_SMALLEST_PAGE ||
	    !peek(walk.other, room->of_thread, sizeof(room->of_thread), thread))
		return 0;
	PYTHON_LOOP(NR_PYTHON_LAYOUTS, try_python_layout, walk);
	return room->frame ? 1 : 0;
}

PYTHON_STEP(try_python_key)

/* Where the next bytes go, of which there may be `most`. */
static __always_inline void *python_end(struct python_room *room, __u32 most)
{
	return (void *)room - BT_PYTHON_BYTES + at_most(room->size, BT_PYTHON_BYTES - most);
}

static __always_inline void add_python_text(struct python_walk walk, __u64 address, bool keeps_end,
					    struct bt_python_text *text)
{
	struct python_room *room = walk.room;
	const struct python_string *string = &room->string;
	__u64 whole, size;

	if (!peek(walk.other, &room->string, sizeof(*string), address) || !string->is_compact)
		return;
	address += string->is_ascii ? room->layout.ascii_data : room->layout.string_data;
	whole = string->length * string->width;
	size = at_most(whole, BT_PYTHON_MAX_TEXT);
	if (!peek(walk.other, python_end(room, BT_PYTHON_MAX_TEXT), size,
		  keeps_end ? address + whole - size : address))
		return;
	text->size = size;
	text->width = string->width;
	room->size += size;
}

/* In a deep stack, what room is left goes to the names of the outer frames. */
static __always_inline void add_python_lines(struct python_walk walk, __u64 address,
					     struct bt_python_frame *frame)
{
	struct python_room *room = walk.room;
	__u64 size = at_most(python_word(walk, address + PY_OBJECT_LENGTH), BT_PYTHON_MAX_LINES);

	if (room->size >= BT_PYTHON_BYTES - BT_PYTHON_MAX_LINES - 2 * sizeof(*frame) ||
	    !peek(walk.other, python_end(room, BT_PYTHON_MAX_LINES), size, address + PY_BYTES_DATA))
		return;
	frame->lines_size = size;
	room->size += size;
}

static __always_inline struct bt_python_frame *
add_python_frame(struct python_room *room, enum bt_python_kind kind, __u64 address)
{
	struct bt_python_frame *frame = python_end(room, sizeof(*frame));

	*frame = (struct bt_python_frame){ .address = address, .kind = kind };
	room->size += sizeof(*frame);
	return frame;
}

static __always_inline bool add_python_call(struct python_walk walk)
{
	struct python_room *room = walk.room;
	__u64 code = python_frame_code(room);
	struct bt_python_frame *frame;

	if (code != room->code && (!peek(walk.other, room->of_code, sizeof(room->of_code), code) ||
				   room->of_code[PY_OBJECT_TYPE / 8] != room->code_type))
		return false;
	frame = add_python_frame(room, BT_PYTHON_RECURSION,
				 room->of_frame[PY_FRAME_INSTRUCTION / 8]);
	frame->offset = frame->address - code - room->layout.code_size;
	if (code == room->code)
		return true;
	room->code = code;
	frame->kind = BT_PYTHON_CALL;
	frame->first_line = MEMBER(int, room->of_code, room->layout.code_first_line);
	add_python_text(walk, room->of_code[PY_CODE_QUALNAME / 8], false, &frame->name);
	add_python_text(walk, room->of_code[PY_CODE_FILE / 8], true, &frame->file);
	add_python_lines(walk, room->of_code[PY_CODE_LINES / 8], frame);
	room->size = (room->size + 7) / 8 * 8;
	return true;
}

static __always_inline bool add_python_caller(struct python_walk walk)
{
	struct python_room *room = walk.room;
	__u64 address = room->frame;

	if (!take_python_frame(walk))
		return false;
	if (!python_frame_has_code(room)) {
		add_python_frame(room, BT_PYTHON_ENTRY, address);
		return true;
	}
	if (!add_python_call(walk))
		return false;
	if (room->layout.frame_is_entry &&
	    MEMBER(__u8, room->of_frame, room->layout.frame_is_entry)) {
		add_python_frame(room, BT_PYTHON_ENTRY, room->cframe);
		room->cframe = python_word(walk, room->cframe + room->layout.cframe_frame + 8);
	}
	return true;
}

static __always_inline void begin_python_walk(struct python_room *room, __u64 frame)
{
	room->frame = frame;
	room->size = room->milestone = 0;
	room->code = ~0ULL;
}

/* A walk that ends early leaves its last calls without an entry. */
static __always_inline long continue_python_walk(__u32 index, struct python_walk walk)
{
	const __u32 most = 2 * (sizeof(struct bt_python_frame) + BT_PYTHON_MAX_TEXT);
	struct python_room *room = walk.room;

	if (!room->frame || room->size > BT_PYTHON_BYTES - most)
		return 1;
	if (!(index & (index - 1)))
		room->milestone = room->frame;
	if (!add_python_caller(walk) || room->frame == room->milestone)
		room->frame = 0;
	if (!room->frame && room->outer_frame) {
		begin_python_walk(room, room->outer_frame);
		room->cframe = room->outer_cframe;
	}
	if (room->frame == room->outer_frame)
		room->outer_frame = 0;
	return 0;
}

PYTHON_STEP(continue_python_walk)

/* Adds no section for a thread that runs no Python. */
static __always_inline void add_python_frames_of(struct hit *hit, struct task_struct *other)
{
	struct bt_section *section = config.python ? next_section(hit) : NULL;
	struct python_walk walk = { section ? (void *)section->data + BT_PYTHON_BYTES : NULL,
				    other };
	struct python_room *room = walk.room;

	if (!section)
		return;
	room->thread_pointer = task_thread_pointer(other ?: bpf_get_current_task_btf());
	begin_python_walk(room, 0);
	if (!room->thread_pointer || !read_thread_keys(other, room->thread_pointer, room->keys))
		return;
	PYTHON_LOOP(KEY_WORDS, try_python_key, walk);
	if (!room->frame)
		return;
	PYTHON_LOOP(BT_PYTHON_MAX_FRAMES, continue_python_walk, walk);
	end_section(hit, section, BT_TAG_PYTHON, room->size);
	if (room->frame)
		section->state = BT_CUT;
}

VERIFIED_ONCE int add_python_frames(struct hit *hit)
{
	add_python_frames_of(hit, NULL);
	return 0;
}
