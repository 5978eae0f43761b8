// SPDX-License-Identifier: MIT
/* The input is a ring's record, for the plan of build_every_kind(). */
#include <assert.h>

#include "model/record_copy.h"
#include "plan/unpacker.h"
#include "tests/unit/planned.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void check_within(const char *raw, size_t size, const void *part, size_t length)
{
	assert(!length || ((const char *)part >= raw && (const char *)part + length <= raw + size));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	static struct unpacker unpacker;
	const struct raw_stack *stack = &unpacker.stack;
	void *raw AUTO_FREE = xmemdup(data, size);

	if (!unpacker.plan)
		unpacker_init(&unpacker, build_every_kind(planned_new(), true));
	if (!unpacker_unpack(&unpacker, raw, size))
		return 0;
	check_within(raw, size, stack->kernel, stack->kernel_depth * sizeof(uint64_t));
	check_within(raw, size, stack->user, stack->user_depth * sizeof(uint64_t));
	if (stack->state)
		check_within(raw, size, stack->state->stack, stack->state->stack_size);
	/* This reads all else that the record points to. */
	record_free(record_copy(&unpacker.record, &unpacker.info, &(size_t){ 0 }));
	return 0;
}
