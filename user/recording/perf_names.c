// SPDX-License-Identifier: MIT
#include "recording/perf_names.h"

#include <elf.h>
#include <sys/utsname.h>

#include "recording/perf_features.h"
#include "symbols/kernel.h"

static bool differs(const char *recorded, const char *own)
{
	return recorded && strcmp(recorded, own) != 0;
}

static enum provenance provenance_of(const struct perf_header *header)
{
	const struct stream_host *host = &header->host;
	struct utsname own;

	uname(&own);
	if (differs(host->kernel, own.release) ||
	    (header->machine && header->machine != perf_machine(own.machine)))
		return FROM_OTHER_KERNEL;
	return host->kernel && !differs(host->name, own.nodename) ? FROM_THIS_HOST : FROM_SOME_HOST;
}

void perf_names_init(struct perf_names *names, const struct perf_header *header,
		     const struct naming *naming, struct file_opener *opener)
{
	*names = (struct perf_names){ .header = header,
				      .symbolizer = symbolizer_new(naming, opener),
				      .names_all = naming->ip };
	unnamed_init(&names->unnamed, names->symbolizer);
	symbolizer_set_provenance(names->symbolizer, provenance_of(header));
}

void perf_names_free(struct perf_names *names)
{
	symbolizer_free(names->symbolizer);
	buf_free(&names->addresses);
}

void perf_names_map(struct perf_names *names, struct mapping *mapping)
{
	/* In the kernel's mapping, the name of a symbol follows the path. */
	bool is_kernel = !strncmp(mapping->path, KERNEL_DSO, strlen(KERNEL_DSO));
	const char *path = is_kernel ? KERNEL_DSO : mapping->path;
	const struct strmap_entry *entry =
		strmap_find(&names->header->build_ids, path, strlen(path));

	if (entry && !mapping->build_id_size) {
		const struct perf_build_id *id = entry->value;

		memcpy(mapping->build_id, id->bytes, id->size);
		mapping->build_id_size = id->size;
	}
	symbolizer_map(names->symbolizer, mapping);
}

/* What stands for the file of an address that is not the host's; else NULL. */
static const char *other_world(unsigned int mode)
{
	switch (mode) {
	case PERF_RECORD_MISC_GUEST_KERNEL:
		return "[guest.kernel]";
	case PERF_RECORD_MISC_GUEST_USER:
		return "[guest.user]";
	case PERF_RECORD_MISC_HYPERVISOR:
		return "[hypervisor]";
	default:
		return NULL;
	}
}

/* On a 64-bit machine, such a sample has skidded from a user's address into the kernel. */
static bool is_in_narrow_kernel(const struct perf_names *names, unsigned int mode, uint64_t ip)
{
	uint16_t machine = names->header->machine;

	return mode == PERF_RECORD_MISC_KERNEL && ip && ip <= UINT32_MAX && machine != EM_X86_64 &&
	       machine != EM_AARCH64;
}

/* Copies the addresses that follow the marker `context`, and returns their number. */
static size_t take_context(struct cursor chain, uint64_t context, uint64_t *addresses)
{
	uint64_t current = PERF_CONTEXT_USER;
	size_t depth = 0;

	while (chain.left) {
		uint64_t entry = cursor_u64(&chain);

		/* If more than a cookie follows this marker, perf has put the frames in already. */
		if (entry == CONTEXT_USER_DEFERRED && chain.left > sizeof(uint64_t))
			current = PERF_CONTEXT_USER;
		else if (entry >= PERF_CONTEXT_MAX)
			current = entry;
		else if (current == context)
			addresses[depth++] = entry;
	}
	return depth;
}

/* Keeps the leaf of the user's frames, and puts the calls that the CPU has noted under it. */
static void take_calls(const struct perf_sample *sample, uint64_t *user, struct raw_stack *stack)
{
	struct cursor branches = sample->branches;

	if (!stack->user_depth && sample->mode != PERF_RECORD_MISC_USER)
		return;
	if (!stack->user_depth)
		user[0] = sample->ip;
	stack->user_depth = 1;
	stack->user_has_calls = true;
	while (branches.left) {
		uint64_t from = cursor_u64(&branches);

		cursor_take(&branches, 2 * sizeof(uint64_t)); /* the target, and flags */
		if (from && !is_kernel_address(from))
			user[stack->user_depth++] = from;
	}
}

static void take_stack(struct perf_names *names, const struct perf_event_attr *attr,
		       const struct perf_sample *sample, struct cursor user_chain)
{
	size_t room = sample->callchain.left + user_chain.left + sample->branches.left;
	uint64_t *addresses = (void *)buf_room(&names->addresses, room + sizeof(sample->ip));
	struct raw_stack *stack = &names->stack;

	*stack = (struct raw_stack){ .kernel = addresses };
	stack->kernel_depth = take_context(sample->callchain, PERF_CONTEXT_KERNEL, addresses);
	addresses += stack->kernel_depth;
	stack->user = addresses;
	stack->user_depth = take_context(user_chain, PERF_CONTEXT_USER, addresses);
	if (branches_are_calls(attr))
		take_calls(sample, addresses, stack);
	if (sample->user_registers.left && sample->user_stack.left) {
		names->state = (struct user_state){
			.stack = sample->user_stack.at,
			.stack_size = sample->user_stack.left,
			.machine = names->header->machine,
		};
		if (user_state_from_perf(&names->state, attr->sample_regs_user,
					 sample->user_registers.at))
			stack->state = &names->state;
	}
}

void perf_names_attach(struct perf_names *names, const struct perf_event_attr *attr,
		       const struct perf_sample *sample, const struct cursor *deferred,
		       struct record *record)
{
	bool wants_name = names->names_all || record->event->kind == STREAM_SAMPLE;
	bool has_stack = record->event->parts & PART_STACK;
	const char *world = other_world(sample->mode);
	uint64_t cookie;

	if (world) {
		record->ip.dso = wants_name ? world : NULL;
		names->lone_frame = (struct frame){ .ip = sample->ip, .dso = world };
		record->stack = &names->lone_frame;
		record->depth = has_stack;
		return;
	}
	if (wants_name && is_in_narrow_kernel(names, sample->mode, record->ip.ip)) {
		symbolizer_name_kernel(names->symbolizer, &record->ip);
		wants_name = false;
	}
	if (has_stack) {
		names->nr_without_user += !deferred && perf_sample_cookie(sample, &cookie);
		take_stack(names, attr, sample, deferred ? *deferred : sample->callchain);
	}
	if (has_stack || wants_name)
		unnamed_attach(&names->unnamed, record, has_stack ? &names->stack : NULL,
			       wants_name ? NAME_LOCATION : 0);
}
