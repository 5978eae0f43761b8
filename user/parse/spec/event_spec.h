/* SPDX-License-Identifier: MIT */
/* The text of one -e, taken apart. Nothing here knows which events exist. */
#pragma once

#include "model/event.h"
#include "parse/scanner.h"

#define MAX_EVENT_SPECS 4096
#define MAX_EVENT_TERMS 64
#define MAX_ARG_NAME 63
#define MAX_ARG_LENGTH 65535

enum spec_kind {
	SPEC_NAME,	 /* cycles, r1a8, skl::UOPS:ANY; with terms, perhaps a PMU: msr/tsc/ */
	SPEC_TRACEPOINT, /* scope:name, which is also how libpfm4 spells EVENT:UMASK */
	SPEC_BREAKPOINT,
	SPEC_PROBE,
};

enum modifier {
	MODIFIER_USER = 1 << 0,
	MODIFIER_KERNEL = 1 << 1,
	MODIFIER_HYPERVISOR = 1 << 2,
	MODIFIER_NON_IDLE = 1 << 3,
	MODIFIER_GUEST = 1 << 4,
	MODIFIER_HOST = 1 << 5,
	MODIFIER_MOST_PRECISE = 1 << 6,
	MODIFIER_PINNED = 1 << 7,
	MODIFIER_WEAK = 1 << 8,
	MODIFIER_EXCLUSIVE = 1 << 9,
	MODIFIER_BPF = 1 << 10,
};

#define ONLY_PROBES_TAKE_ARGS "only USDT and function probes take an argument list"
#define UNNAMED_LENGTH "no argument is named %s; give the length a name in this list"
#define UNFIT_LENGTH "a length must be an integer, and %s is not"
#define MODIFIER_ADVICE "u k h I G H p P D W e or b"

struct modifiers {
	unsigned int flags;
	unsigned int precision; /* how many p */
};

struct spec_term {
	char *name;
	char *value; /* NULL for a bare name */
	size_t offset;
};

struct spec_terms {
	struct spec_term *items;
	size_t count;
};

/* Each `offset` is where that part starts in the parsed text, for error_point_at(). */
struct event_spec {
	enum spec_kind kind;
	size_t offset;
	char *text;		    /* as typed, without the argument list */
	char *suffix;		    /* its own modifiers as typed, without the colon; "" for none */
	bool in_group;		    /* belongs to the same {group} as the one before it */
	bool ends_group;	    /* is the last, or the only, member of a {group} */
	struct modifiers modifiers; /* with those of its group */

	char *scope; /* a tracepoint's system or a USDT probe's provider; a glob */
	char *name;  /* a glob for tracepoints and probes; NULL for a breakpoint */

	bool has_terms;
	struct spec_terms terms;

	enum probe_kind probe_kind;
	char *path; /* NULL for sdt_PROVIDER:NAME */

	uint64_t address;
	uint64_t length;
	unsigned int access; /* HW_BREAKPOINT_R and its kin */

	bool has_args;
	size_t args_offset;
	struct event_arg *args; /* without `_` */
	size_t nr_args;
	size_t nr_positions; /* with `_`, and without expressions */
	bool has_star;
	size_t star_index; /* of the argument that it stands before */
	size_t star_offset;
};

struct event_specs {
	struct event_spec *items;
	size_t count;
};

/* A mistake is a usage error that points at the place. `specs` is to be freed in either case. */
int event_specs_parse(struct event_specs *specs, const char *text, struct error *err);
void event_specs_free(struct event_specs *specs);

/* Appends the one event at the scanner, with its argument list. */
int event_specs_scan(struct event_specs *specs, struct scanner *scanner);

/* Whether the spec selects an event that is printed as `name`, as in a recording. */
bool event_spec_matches(const struct event_spec *spec, const char *name);

/* Parses "event=0x3c,edge", as a PMU's events directory has it. To be freed in either case. */
int spec_terms_parse(struct spec_terms *terms, const char *text, struct error *err);
void spec_terms_free(struct spec_terms *terms);
