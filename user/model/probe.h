/* SPDX-License-Identifier: MIT */
/* USDT and function probes, resolved to places in files or in the kernel. */
#pragma once

#include <stddef.h>

#include "model/operand.h"
#include "model/value.h"

/* Tells whether a file is still what it was. */
struct file_version {
	uint64_t device;
	uint64_t inode;
	uint64_t size;
	uint64_t written_ns;
	uint64_t born_ns; /* a copy on another layer of an overlay differs in nothing else */
};

/* One inode. Events that probe the same file share one of these. */
struct probe_file {
	char *path;	  /* for messages */
	int fd;		  /* keeps hold of the very file that was read, even if it is replaced */
	uint64_t startup; /* offset of the first instruction to run once it is loaded, or 0 */
	bool is_program;  /* as opposed to a library */
	struct file_version version; /* when it was read */
};

/*
 * What it means that a site's instruction is about to run. A return probe has sites in its
 * function, and in each function that a jump leads to from there; bpf/returns.h ties them together.
 */
enum site_role {
	SITE_HIT,	    /* a USDT probe, or the start of a function */
	SITE_BRANCH,	    /* a conditional jump, which is a hit if the flags are in `taken_if` */
	SITE_KERNEL_RETURN, /* the start of a function whose return the kernel is to catch */
	SITE_RETURN,	    /* a return instruction */
	SITE_JUMP,	    /* a jump to a SITE_ARRIVAL, with the stack as it was at the call */
	SITE_ARRIVAL,	    /* the start of a function that a SITE_JUMP leads to */
};

/* Where in a function a site is, which decides what is known of the arguments there. */
enum site_place {
	PLACE_ENTRY,   /* the start or a return of the function as it was written */
	PLACE_CLONE,   /* of a copy whose parameters or result the compiler may have changed */
	PLACE_INLINED, /* where a call begins that was inlined */
	PLACE_INNER,   /* an offset, an address or a line in its body */
};

/* The flags, as a number below 32: on x86-64 CF, PF, ZF, SF and OF from bit 0 up; on arm64 NZCV. */
#define ALWAYS_TAKEN UINT32_MAX

struct probe_site {
	const struct probe_file *file; /* NULL unless the probe's origin is PROBE_IN_FILES */
	enum site_role role;
	/*
	 * In the kernel, the place is `address`; or if that is 0, `offset` bytes past the
	 * symbol.
	 */
	const char *symbol;
	const char *module; /* or NULL */
	/* For a function in a file: */
	enum site_place place;
	bool is_go;	   /* an entry is then just past the check of the stack's size */
	uint64_t address;  /* of the instruction, as linked */
	void *inlined_die; /* or NULL: the `addr` of the Dwarf_Die of the copy that starts about
			      here */
	/* For a SITE_RETURN, SITE_JUMP or SITE_ARRIVAL; code/rounds.h has another use for them: */
	int64_t to_function; /* from here to the start of the probed function, in memory */
	bool is_own;	     /* it is in that function, or in a .cold part of it */
	bool follows_jump;   /* it is in a function that has a SITE_ARRIVAL of the same probe */
	uint32_t taken_if;   /* or a SITE_BRANCH: a bit for each value of the flags that takes it */

	uint64_t offset;    /* of the instruction, in the file */
	uint64_t semaphore; /* its offset in the file, or 0 */
	/*
	 * If the kernel may miss the semaphore (plan/plan_uprobes.c), its distance in memory
	 * from the file's startup instruction; else 0.
	 */
	int64_t shadowed_at;
	/* A function has its register arguments; a return probe has the return value. */
	struct operand args[MAX_PROBE_ARGS];
	size_t nr_args;
};

struct site_list {
	struct probe_site *items;
	size_t count;
};

enum probe_kind {
	PROBE_USDT,
	PROBE_FUNCTION,
	PROBE_RETURN,
};

enum probe_origin {
	PROBE_IN_FILES,
	PROBE_IN_KERNEL,
	PROBE_IN_TRACEFS, /* a uprobe defined there; only the kernel has its file */
};

#define KPROBE_PMU "/sys/bus/event_source/devices/kprobe"

/* All the sites that go by one name. */
struct probe {
	enum probe_kind kind;
	enum probe_origin origin;
	bool is_from_glob; /* set only in the kernel, which may yet refuse the function */
	char *name; /* as printed: sdt_PROVIDER:NAME, probe_FILE:FUNC or probe_FILE:FUNC__return */
	struct probe_site *sites;
	size_t nr_sites;
};

/* Whether all its sites are in code that was compiled from Go. */
bool probe_is_in_go(const struct probe *probe);

/*
 * For the caller to free. As in perf, "/lib/libc.so.6" gives probe_libc:FUNCTION; and NULL, for the
 * kernel, probe:FUNCTION.
 */
char *function_probe_name(enum probe_kind kind, const char *path, const char *function);
