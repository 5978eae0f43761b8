/* SPDX-License-Identifier: MIT */
/* Reads the slots that BPF keeps totals in, and hands those of dead threads back to it. */
#pragma once

#include "host/bpf/tracer.h"

struct slots;

/* Which slots a harvest visits. The work follows their number, not that of all threads. */
enum harvest {
	HARVEST_DEAD,
	HARVEST_CHANGED,
	HARVEST_ALL, /* also threads that did nothing */
};

/* `growth` is what the totals have gained since the owner's previous visit. */
typedef void slot_visitor(void *context, const struct count_owner *owner, const __u64 *growth);

/* Before tracer_start(). */
struct slots *slots_open(struct tracer *tracer, struct error *err);
void slots_close(struct slots *slots);

/* Readable when BPF wants a harvest, because slots are running out or something has changed. */
int slots_alert_fd(const struct slots *slots);

/* Drops what a cgroup's key has gathered, before it goes to another. */
void slots_clear_cgroup(struct slots *slots, uint32_t key);

/* `visit` may be NULL. */
void slots_harvest(struct slots *slots, enum harvest which, slot_visitor *visit, void *context);
