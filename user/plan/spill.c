// SPDX-License-Identifier: MIT
#include "plan/spill.h"

#include <string.h>
#include <sys/mman.h>

#include "base/macros.h"

#define HUGE_PAGE (UINT64_C(2) << 20)

bool spill_add(struct spill *spill, const struct ring *ring, uint64_t from, uint64_t to)
{
	uint64_t offset = from & (ring->size - 1), unwrapped = MIN(to - from, ring->size - offset);
	char *at;

	if (!spill->to)
		spill->from = from;
	if (to - spill->from > spill->capacity)
		return false;
	if (!spill->to) {
		spill->data = mmap(NULL, spill->capacity, PROT_READ | PROT_WRITE,
				   MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
		if (spill->data == MAP_FAILED)
			return false;
		/*
		 * Faults on small pages would cost more than all else that is done with a
		 * record.
		 */
		madvise(spill->data, spill->capacity, MADV_HUGEPAGE);
	}
	at = spill->data + (from - spill->from);
	memcpy(at, ring->data + offset, unwrapped);
	memcpy(at + unwrapped, ring->data, to - from - unwrapped);
	spill->to = to;
	return true;
}

void spill_forget(struct spill *spill, uint64_t position)
{
	uint64_t bytes = (position - spill->from) & -HUGE_PAGE;

	if (!spill->to)
		return;
	if (position >= spill->to) {
		munmap(spill->data, spill->capacity);
		*spill = (struct spill){ spill->capacity };
	} else if (bytes > spill->forgotten_bytes) {
		madvise(spill->data + spill->forgotten_bytes, bytes - spill->forgotten_bytes,
			MADV_DONTNEED);
		spill->forgotten_bytes = bytes;
	}
}
