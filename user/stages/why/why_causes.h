/* SPDX-License-Identifier: MIT */
/* Names the frames of samples and waits, and decides which of them are alike. */
#pragma once

#include "model/late_names.h"
#include "stages/why/waker_chains.h"

/* The latest causes, so that equal ones share their memory. Start with { info }. */
struct why_causes {
	const struct stream_info *info;
	struct idmap latest;
	size_t bytes;
	struct buf key;
};

/*
 * `waits` are as waker_chains_follow() gives them. The caller releases the result. Adds to *bytes
 * if it is a new one.
 */
struct why_cause *why_causes_name(struct why_causes *causes, const struct record *record,
				  struct shared_record *const *waits, size_t nr_waits,
				  size_t *bytes);
void why_causes_free(struct why_causes *causes);

/* For names that come late. The caller frees the new one. */
bool why_has_ticket(const struct why *why);
struct why why_redeemed(const struct why *why, const struct ticket_table *names,
			const struct stream_info *info);
