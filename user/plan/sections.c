// SPDX-License-Identifier: MIT
#include "plan/sections.h"

#include "base/macros.h"
#include "plan/argv_section.h"

#define MAX_TRACEPOINT_RECORD 8192 /* the kernel's own limit */
#define WORDS(count) ((count) * sizeof(__u64))

/* How many sections with one tag a site's record may have, and the most data in each. */
struct room {
	uint32_t count;
	uint32_t size;
};

struct section_kind {
	struct room (*room)(const struct bt_config *config, const struct plan_site *site);
	/* The section lies within its record. False if it is malformed. */
	bool (*read)(struct unpacker *unpacker, const struct bt_section *section);
};

static struct room totals_room(const struct bt_config *config, UNUSED const struct plan_site *site)
{
	return (struct room){ config->counts, WORDS(config->nr_totals) };
}

static bool read_totals(struct unpacker *unpacker, const struct bt_section *section)
{
	if (section->size != WORDS(unpacker->plan->config.nr_totals))
		return false;
	for (size_t i = 0; i < unpacker->info.nr_counters; i++)
		unpacker->readings[i] = plan_reading(unpacker->plan, i, section->data);
	unpacker->record.counters = section->state == BT_WHOLE ? unpacker->readings : NULL;
	return true;
}

static struct room return_room(UNUSED const struct bt_config *config, const struct plan_site *site)
{
	return (struct room){ site_is_return(site), WORDS(2) };
}

static bool read_return(struct unpacker *unpacker, const struct bt_section *section)
{
	if (section->size != WORDS(2))
		return false;
	unpacker->record.caller = unpacker->record.ip.ip;
	unpacker->record.ip.ip = section->data[0];
	unpacker->repeats = section->data[1];
	return true;
}

static struct room sample_room(UNUSED const struct bt_config *config, const struct plan_site *site)
{
	return (struct room){ site->hook == HOOK_SAMPLER, WORDS(2) };
}

static bool read_sample(struct unpacker *unpacker, const struct bt_section *section)
{
	if (section->size != WORDS(2))
		return false;
	unpacker->record.period = section->data[0];
	unpacker->record.addr = section->data[1];
	return true;
}

static struct room text_room(const struct bt_config *config, const struct plan_site *site)
{
	struct room room = { 0, config->max_string };

	for (size_t i = 0; i < site->abi.nr_args; i++)
		room.count += site->abi.args[i].kind != BT_NUMBER;
	return room;
}

static bool read_text(struct unpacker *unpacker, const struct bt_section *section)
{
	static const enum value_state states[] = {
		[BT_WHOLE] = VALUE_OK,
		[BT_CUT] = VALUE_CUT,
		[BT_NULL] = VALUE_NULL,
		[BT_UNREADABLE] = VALUE_UNREADABLE,
	};
	const struct bt_site *site = &unpacker->site->abi;
	struct value *value;

	if (section->arg >= site->nr_args || site->args[section->arg].kind == BT_NUMBER ||
	    section->state >= ARRAY_SIZE(states))
		return false;
	value = &unpacker->args[section->arg];
	value->state = states[section->state];
	value->bytes = (const char *)section->data;
	/* One with a length may have been read as plain bytes. */
	value->len =
		value->type == VALUE_STR ? strnlen(value->bytes, section->size) : section->size;
	return true;
}

static struct room fields_room(UNUSED const struct bt_config *config, const struct plan_site *site)
{
	return (struct room){ site->abi.raw_size != 0, MAX_TRACEPOINT_RECORD };
}

static bool read_fields(struct unpacker *unpacker, const struct bt_section *section)
{
	unpacker->record.raw = section->data;
	unpacker->record.raw_size = section->size;
	return true;
}

static struct room frames_room(const struct bt_config *config, const struct plan_site *site)
{
	return (struct room){ site->abi.has_stack, WORDS(config->max_frames) };
}

/* The frames of a precise sample are perf's own call chain, which begins with a marker. */
static size_t take_frames(const struct bt_section *section, const uint64_t **frames)
{
	size_t depth = section->size / sizeof(**frames);
	bool is_marked = depth && section->data[0] >= PERF_CONTEXT_MAX;

	*frames = (const uint64_t *)section->data + is_marked;
	return depth - is_marked;
}

static bool read_kernel_frames(struct unpacker *unpacker, const struct bt_section *section)
{
	unpacker->stack.kernel_depth = take_frames(section, &unpacker->stack.kernel);
	return true;
}

static bool read_user_frames(struct unpacker *unpacker, const struct bt_section *section)
{
	unpacker->stack.user_depth = take_frames(section, &unpacker->stack.user);
	return true;
}

static struct room registers_room(UNUSED const struct bt_config *config,
				  const struct plan_site *site)
{
	return (struct room){ site->abi.has_stack, WORDS(MAX_USER_REGISTERS) };
}

static bool read_registers(struct unpacker *unpacker, const struct bt_section *section)
{
	if (section->size > sizeof(unpacker->user.registers))
		return false;
	memcpy(unpacker->user.registers, section->data, section->size);
	unpacker->stack.state = &unpacker->user;
	return true;
}

static struct room user_stack_room(const struct bt_config *config, const struct plan_site *site)
{
	return (struct room){ site->abi.has_stack, config->stack_bytes };
}

static bool read_user_stack(struct unpacker *unpacker, const struct bt_section *section)
{
	unpacker->user.stack = section->data;
	unpacker->user.stack_size = section->size;
	return true;
}

static struct room python_room(const struct bt_config *config, const struct plan_site *site)
{
	return (struct room){ config->python && site->abi.has_stack, BT_PYTHON_ROOM };
}

static bool read_python(struct unpacker *unpacker, const struct bt_section *section)
{
	unpacker->stack.interpreted = (struct raw_frames){ LANG_PYTHON, section->state == BT_CUT,
							   section->data, section->size };
	return true;
}

static struct room owner_room(const struct bt_config *config, UNUSED const struct plan_site *site)
{
	return (struct room){ config->streams_owner || (config->filters_owner && config->waits),
			      WORDS(2) };
}

static bool read_owner(struct unpacker *unpacker, const struct bt_section *section)
{
	if (section->size != WORDS(2))
		return false;
	unpacker->record.ppid = section->data[0] >> 32;
	unpacker->record.uid = section->data[0];
	unpacker->cgroup_id = section->data[1];
	return true;
}

static struct room wait_room(UNUSED const struct bt_config *config, const struct plan_site *site)
{
	return (struct room){ site->hook == HOOK_WAIT, sizeof(struct bt_wait) };
}

static bool read_wait(struct unpacker *unpacker, const struct bt_section *section)
{
	const struct bt_wait *wait = (const struct bt_wait *)section->data;

	if (section->size != sizeof(*wait))
		return false;
	unpacker->wait = wait;
	unpacker->record.duration_ns =
		MAX(unpacker->record.time_ns, wait->since_ns) - wait->since_ns;
	return true;
}

static struct room path_room(UNUSED const struct bt_config *config, const struct plan_site *site)
{
	return (struct room){ site->hook == HOOK_WAIT, BT_MAX_PATH + BT_MAX_NAME };
}

static bool read_path(struct unpacker *unpacker, const struct bt_section *section)
{
	unpacker->path = section;
	return true;
}

static struct room ticket_room(UNUSED const struct bt_config *config, const struct plan_site *site)
{
	return (struct room){ site->hook == HOOK_WAIT, sizeof(struct bt_ticket) };
}

static bool read_ticket(struct unpacker *unpacker, const struct bt_section *section)
{
	unpacker->ticket = (const struct bt_ticket *)section->data;
	return section->size == sizeof(*unpacker->ticket);
}

static struct room argv_room(const struct bt_config *config, const struct plan_site *site)
{
	return (struct room){ site->abi.argv != 0,
			      sizeof(struct bt_argv) + config->activities.max_argv };
}

static struct room held_room(const struct bt_config *config, UNUSED const struct plan_site *site)
{
	return (struct room){ config->shortcuts.holds, WORDS(2) };
}

static bool read_held(struct unpacker *unpacker, const struct bt_section *section)
{
	if (section->size != WORDS(2))
		return false;
	unpacker->record.time_ns = section->data[0] ?: unpacker->record.time_ns;
	unpacker->record.spared_ns = section->data[1];
	return true;
}

static struct room busy_room(const struct bt_config *config, const struct plan_site *site)
{
	return (struct room){ config->waiting.patience_ns &&
				      (site->hook == HOOK_WAIT || site->hook == HOOK_SAMPLER),
			      WORDS(2) };
}

static bool read_busy(struct unpacker *unpacker, const struct bt_section *section)
{
	if (section->size != WORDS(2))
		return false;
	unpacker->record.busy_since_ns = section->data[0];
	return true;
}

static const struct section_kind kinds[BT_NR_TAGS] = {
	[BT_TAG_TOTALS] = { totals_room, read_totals },
	[BT_TAG_RETURN] = { return_room, read_return },
	[BT_TAG_SAMPLE] = { sample_room, read_sample },
	[BT_TAG_TEXT] = { text_room, read_text },
	[BT_TAG_FIELDS] = { fields_room, read_fields },
	[BT_TAG_KERNEL_FRAMES] = { frames_room, read_kernel_frames },
	[BT_TAG_USER_FRAMES] = { frames_room, read_user_frames },
	[BT_TAG_REGISTERS] = { registers_room, read_registers },
	[BT_TAG_USER_STACK] = { user_stack_room, read_user_stack },
	[BT_TAG_PYTHON] = { python_room, read_python },
	[BT_TAG_WAIT] = { wait_room, read_wait },
	[BT_TAG_PATH] = { path_room, read_path },
	[BT_TAG_TICKET] = { ticket_room, read_ticket },
	[BT_TAG_ARGV] = { argv_room, argv_section_read },
	[BT_TAG_HELD] = { held_room, read_held },
	[BT_TAG_BUSY] = { busy_room, read_busy },
	[BT_TAG_OWNER] = { owner_room, read_owner },
};

uint32_t sections_allow(struct bt_config *config, const struct plan_site *site)
{
	uint32_t total = 0;

	for (const struct section_kind *kind = kinds; kind < kinds + BT_NR_TAGS; kind++) {
		struct room room = kind->room(config, site);
		uint32_t padded = roundup(room.size, WORDS(1));

		total += room.count * (sizeof(struct bt_section) + padded);
		if (room.count)
			config->max_section = MAX(config->max_section, padded);
	}
	return total;
}

bool sections_read(struct unpacker *unpacker, const __u64 *at, const __u64 *end)
{
	while (at < end) {
		const struct bt_section *section = (const struct bt_section *)at;

		if (section->tag >= BT_NR_TAGS || section->size > WORDS(end - section->data) ||
		    !kinds[section->tag].read(unpacker, section))
			return false;
		at = section->data + howmany(section->size, WORDS(1));
	}
	return true;
}
