// SPDX-License-Identifier: MIT
#include "parse/spec/activity_args.h"

#include "base/hashmap.h"
#include "base/mem.h"
#include "parse/spec/event_args.h"

/* In each, the next argument is the length, or points to it if the kernel fills the address in. */
static const struct address_arg {
	const char *call;
	size_t position;
	bool is_filled_in;
} address_args[] = {
	{ "connect", 1 },	    { "bind", 1 },	     { "sendto", 4 },
	{ "accept", 1, true },	    { "accept4", 1, true },  { "getsockname", 1, true },
	{ "getpeername", 1, true }, { "recvfrom", 4, true },
};

static const struct address_arg *address_of(const struct event *entry)
{
	for (size_t i = 0; i < ARRAY_SIZE(address_args); i++)
		if (!strcmp(address_args[i].call, call_name_in(entry->name)) &&
		    address_args[i].position + 1 < entry->nr_args)
			return &address_args[i];
	return NULL;
}

static void enrich_entry(struct event *entry)
{
	const struct address_arg *address = address_of(entry);

	if (address && !address->is_filled_in)
		entry->args[address->position].type = ARG_BYTES;
	if (address && address->is_filled_in && entry->syscall_nr != UNKNOWN_SYSCALL)
		*ARRAY_PUSH(entry->args, entry->nr_args) =
			(struct event_arg){ .name = xstrdup(CALL_ROOM),
					    .type = ARG_INT,
					    .position = address->position + 1,
					    .is_filled_in = true };
	for (size_t i = 1; call_execs(call_name_in(entry->name)) && i < entry->nr_args; i++)
		if (!strcmp(entry->args[i].name, "argv"))
			entry->args[i].type = ARG_WORDS;
}

static int enrich_exit(struct event *exit, const struct event *entry, struct error *err)
{
	const struct address_arg *address = address_of(entry);

	/* Without a number it gets the tracepoint's record, and no registers. */
	if (exit->syscall_nr == UNKNOWN_SYSCALL)
		return 0;
	for (size_t i = 0; i < entry->nr_args; i++) {
		const struct event_arg *arg = &entry->args[i];
		bool is_address = address && address->position == i;

		if (is_address || arg->type == ARG_STR || arg->type == ARG_WORDS)
			*ARRAY_PUSH(exit->args, exit->nr_args) = (struct event_arg){
				.name = xstrdup(arg->name),
				.type = is_address ? ARG_BYTES : arg->type,
				.position = i,
				.is_filled_in = is_address && address->is_filled_in,
			};
	}
	/* One that succeeds has ended earlier; see bpf/execs.h. */
	return call_execs(call_name_in(exit->name)) ? event_set_filter(exit, "ret != 0", false, err)
						    : 0;
}

int events_set_activities(struct event *events, size_t count, struct error *err)
{
	struct strmap entries = { 0 };
	int result = 0;

	for (struct event *event = events; !result && event < events + count; event++) {
		const char *call = call_name_in(event->name);
		struct strmap_entry *entry;

		event->activity = activity_of(event->name, event->use);
		if (!event->activity || !event->syscall_side)
			continue;
		entry = strmap_add(&entries, call, strlen(call));
		if (event->syscall_side == SYSCALL_ENTER) {
			entry->value = event;
			enrich_entry(event);
		} else if (entry->value) {
			result = enrich_exit(event, entry->value, err);
		}
	}
	strmap_free(&entries, NULL);
	return result;
}
