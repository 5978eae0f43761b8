// SPDX-License-Identifier: MIT
#include "plan/plan_args.h"

#include "base/mem.h"
#include "model/registers.h"
#include "model/site_arg.h"

_Static_assert(MAX_PROBE_ARGS == BT_MAX_ARGS && MAX_STEPS == BT_MAX_STEPS &&
		       MAX_FILTER_TESTS == BT_MAX_TESTS && MAX_FILTER_TEXT < BT_MAX_TEST_TEXT &&
		       FILTER_ACCEPT == BT_ACCEPT && REGISTER_NONE == BT_NO_REGISTER &&
		       REGISTER_THREAD_POINTER == BT_THREAD_POINTER,
	       "the model and the BPF programs must agree");

#if defined(__x86_64__)
static const int syscall_registers[] = { PT_X86_DI,  PT_X86_SI, PT_X86_DX,
					 PT_X86_R10, PT_X86_R8, PT_X86_R9 };
#define SYSCALL_RESULT PT_X86_AX
#define SYSCALL_KEPT_FIRST PT_X86_DI
#else
static const int syscall_registers[] = { 0, 1, 2, 3, 4, 5 };
#define SYSCALL_RESULT PT_ARM64_X0
#define SYSCALL_KEPT_FIRST 34 /* orig_x0 */
#endif

/* In a system call's tracepoint, the common fields and the number come before the arguments. */
#define SYSCALL_RECORD_FIRST_WORD 2

static struct bt_operand constant(int64_t value)
{
	return (struct bt_operand){ .kind = BT_CONSTANT, .size = 8, .offset = value };
}

static struct bt_operand translate(const struct operand *operand)
{
	static const uint8_t kinds[] = {
		[OPERAND_UNAVAILABLE] = BT_UNAVAILABLE,
		[OPERAND_CONSTANT] = BT_CONSTANT,
		[OPERAND_VALUE] = BT_REGISTER,
		[OPERAND_MEMORY] = BT_MEMORY,
	};
	static const int8_t index_sizes[] = { [INDEX_64] = 8, [INDEX_U32] = 4, [INDEX_S32] = -4 };
	bool is_wide = operand->size > 8;
	bool has_base = operand->kind >= OPERAND_VALUE && operand->base >= 0 &&
			operand->base < BT_PLAIN_REGISTERS;

	return (struct bt_operand){
		.kind = is_wide && operand->kind == OPERAND_MEMORY ? BT_ADDRESS
								   : kinds[operand->kind],
		.size = MIN(operand->size, 8),
		.is_signed = operand->is_signed,
		.is_plain = has_base && !is_wide && !operand->base_shift &&
			    operand->index == REGISTER_NONE,
		.base = operand->base,
		.base_shift = operand->base_shift,
		.index = operand->index,
		.index_shift = operand->index_shift,
		.index_size = index_sizes[operand->index_width],
		.offset = operand->offset,
		.in_kernel = operand->in_kernel,
	};
}

/* Returns one more than its index. */
static uint32_t add_fetch(struct plan *plan, const struct fetch *fetch)
{
	struct bt_fetch *out = ARRAY_PUSH(plan->fetches, plan->nr_fetches);

	*out = (struct bt_fetch){ .nr_steps = fetch->nr_steps,
				  .shift = fetch->shift,
				  .unused_bits = fetch->bits ? 64 - fetch->bits : 0,
				  .is_swapped = fetch->is_swapped };
	for (size_t i = 0; i < fetch->nr_steps; i++) {
		out->offsets[i] = fetch->offsets[i];
		out->sizes[i] = i + 1 < fetch->nr_steps ? sizeof(void *) : fetch->size;
	}
	plan->config.has_fetches = true;
	plan->config.most_steps = MAX(plan->config.most_steps, fetch->nr_steps);
	return plan->nr_fetches;
}

static struct bt_operand translate_fetch(struct plan *plan, const struct fetch *fetch)
{
	struct bt_operand out = translate(&fetch->start);

	if (out.kind == BT_UNAVAILABLE)
		return out;
	out.is_signed = fetch->is_signed;
	plan->config.reads_kernel |= out.in_kernel;
	if (fetch->nr_steps || fetch->shift || fetch->bits % 8 || fetch->is_swapped)
		out.fetch = add_fetch(plan, fetch);
	else if (fetch->bits)
		out.size = MIN(out.size, fetch->bits / 8);
	return out;
}

static void plan_probe_arg(struct plan *plan, struct plan_site *site, size_t i)
{
	struct site_arg read = site_arg_at(site->event, &site->event->args[i], site->place);
	struct bt_arg *out = &site->abi.args[i];

	if (read.is_absent) {
		site->shapes[i].state = VALUE_ABSENT;
		out->value.kind = BT_ABSENT;
		return;
	}
	site->shapes[i].type = read.type;
	out->value = translate_fetch(plan, &read.value);
	if (read.value.nr_steps || read.length.nr_steps)
		site->abi.fetched_args |= 1 << i;
	if (read.type != VALUE_STR && read.type != VALUE_BYTES)
		return;
	out->kind = read.type == VALUE_STR ? BT_STRING : BT_BYTES;
	out->has_length = read.has_length;
	out->length = translate_fetch(plan, &read.length);
	site->abi.has_text = true;
}

static struct bt_operand syscall_operand(const struct plan_site *site, int position, uint8_t size)
{
	int word = syscall_registers[position];

	if (site->hook == HOOK_TRACEPOINT)
		word = SYSCALL_RECORD_FIRST_WORD + position;
	else if (site->event->syscall_side == SYSCALL_EXIT && !position)
		word = SYSCALL_KEPT_FIRST;
	return (struct bt_operand){ word * sizeof(uint64_t), BT_FIELD, size };
}

/* The length of a socket's address is an int, in an argument or behind it. */
static struct bt_operand address_length(struct plan *plan, const struct plan_site *site,
					int position, bool is_behind)
{
	const struct fetch behind = { .nr_steps = 1, .size = sizeof(int), .bits = 32 };
	struct bt_operand length = syscall_operand(site, position, is_behind ? 8 : sizeof(int));

	length.is_signed = true;
	if (is_behind)
		length.fetch = add_fetch(plan, &behind);
	return length;
}

static void plan_address(struct plan *plan, struct plan_site *site, size_t i)
{
	const struct event_arg *arg = &site->event->args[i];
	struct bt_arg *out = &site->abi.args[i];

	out->kind = BT_BYTES;
	out->has_length = true;
	out->length = address_length(plan, site, arg->position + 1, arg->is_filled_in);
}

/* An exit has its result first, and for a span some of the call's arguments after that. */
static void plan_syscall_arg(struct plan *plan, struct plan_site *site, size_t i)
{
	const struct event *event = site->event;
	const struct event_arg *arg = &event->args[i];
	bool is_exit = event->syscall_side == SYSCALL_EXIT;
	struct bt_arg *out = &site->abi.args[i];

	site->shapes[i].type = arg_value_type(arg->type);
	site->abi.has_text |= arg->type == ARG_STR || arg->type == ARG_BYTES;
	out->kind = arg->type == ARG_STR ? BT_STRING : BT_NUMBER;
	out->value =
		syscall_operand(site, arg->position, is_exit ? 8 : event->arg_sizes[arg->position]);
	out->value.is_signed = arg->type == ARG_INT;
	if (is_exit && !i && site->hook != HOOK_TRACEPOINT)
		out->value.offset = SYSCALL_RESULT * sizeof(uint64_t);
	if (arg->type == ARG_BYTES)
		plan_address(plan, site, i);
	if (arg->type == ARG_INT && arg->is_filled_in) {
		out->value = address_length(plan, site, arg->position, true);
		site->abi.fetched_args |= 1 << i;
	}
	if (arg->type == ARG_WORDS)
		site->abi.argv = i + 1;
}

static struct bt_operand field_operand(const struct tracepoint_field *field)
{
	struct bt_operand operand = { .kind = BT_FIELD_ADDRESS,
				      .offset = field->offset,
				      .size = 8 };

	if (field->storage != FIELD_INLINE) {
		operand.kind =
			field->storage == FIELD_DATA_LOC ? BT_FIELD_DATA_LOC : BT_FIELD_REL_LOC;
	} else if (field->type != VALUE_STR && field->type != VALUE_BYTES) {
		operand.kind = BT_FIELD;
		operand.size = field->size;
		operand.is_signed = field->type == VALUE_INT;
	}
	return operand;
}

static void plan_tracepoint_record(struct bt_site *site, const struct tracepoint *tracepoint)
{
	site->common_type = tracepoint->id;
	site->raw_size = sizeof(uint64_t);
	for (size_t i = 0; i < tracepoint->nr_fields; i++) {
		const struct tracepoint_field *field = &tracepoint->fields[i];

		site->raw_size = MAX(site->raw_size, field->offset + field->size);
		if (field->storage != FIELD_INLINE &&
		    site->nr_dynamic_fields < BT_MAX_DYNAMIC_FIELDS)
			site->dynamic_fields[site->nr_dynamic_fields++] = field_operand(field);
	}
}

static bool has_own_fields(const struct event *event)
{
	return event->kind == EVENT_TRACEPOINT && event->syscall_side == NOT_A_SYSCALL;
}

void plan_args(struct plan *plan, struct plan_site *site)
{
	const struct event *event = site->event;

	if (has_own_fields(event)) {
		if (site->abi.total == BT_STREAMED)
			plan_tracepoint_record(&site->abi, event->tracepoint);
		return;
	}
	site->abi.nr_args = event->nr_args;
	for (size_t i = 0; i < event->nr_args; i++) {
		if (site->place)
			plan_probe_arg(plan, site, i);
		else
			plan_syscall_arg(plan, site, i);
	}
}

/* Returns the argument that holds the field, which it adds if need be; or BT_MAX_ARGS. */
static size_t arg_for_field(struct bt_site *site, const struct tracepoint_field *field)
{
	size_t i = 0;

	while (i < BT_MAX_ARGS && site->args[i].value.kind != BT_UNAVAILABLE &&
	       site->args[i].value.offset != field->offset)
		i++;
	if (i < BT_MAX_ARGS)
		site->args[i] = (struct bt_arg){
			.kind = field->type == VALUE_STR ? BT_KERNEL_STRING : BT_NUMBER,
			.value = field_operand(field),
			.has_length = field->storage == FIELD_INLINE && field->size,
			.length = constant(field->size),
		};
	return i;
}

struct bt_test plan_comparison(const struct filter_test *test)
{
	static const uint8_t relations[] = {
		[FILTER_EQ] = BT_EQUAL,		[FILTER_NE] = BT_LESS | BT_GREATER,
		[FILTER_LT] = BT_LESS,		[FILTER_LE] = BT_LESS | BT_EQUAL,
		[FILTER_GT] = BT_GREATER,	[FILTER_GE] = BT_GREATER | BT_EQUAL,
		[FILTER_BITS] = BT_SHARES_BITS, [FILTER_PREFIX] = BT_BEGINS_WITH,
	};
	struct bt_test out = {
		.relations = relations[test->op],
		.if_true = test->if_true,
		.if_false = test->if_false,
		.is_text = test->text != NULL,
		.text_len = test->text ? filter_text_length(test) : 0,
		.negative = test->negative,
		.number = test->number,
	};

	if (test->text)
		memcpy(out.text, test->text, out.text_len);
	return out;
}

int plan_filter(struct plan_site *site, struct bt_filter *filter, struct error *err)
{
	static const uint8_t subjects[] = {
		[F_OWN] = BT_SUBJECT_ARG, [F_COMM] = BT_SUBJECT_COMM, [F_PID] = BT_SUBJECT_PID,
		[F_TID] = BT_SUBJECT_TID, [F_CPU] = BT_SUBJECT_CPU,   [F_PPID] = BT_SUBJECT_PPID,
		[F_UID] = BT_SUBJECT_UID,
	};
	const struct event *event = site->event;

	for (size_t i = 0; i < event->filter->count; i++) {
		const struct filter_test *test = &event->filter->tests[i];

		filter->tests[i] = plan_comparison(test);
		filter->tests[i].subject = subjects[test->subject.field];
		filter->tests[i].arg = test->subject.index;
		if (test->subject.field != F_OWN || !has_own_fields(event))
			continue;
		filter->tests[i].arg =
			arg_for_field(&site->abi, &event->tracepoint->fields[test->subject.index]);
		if (filter->tests[i].arg == BT_MAX_ARGS)
			return fail_usage(err,
					  "the filter of %s uses more than %d fields; use fewer",
					  event->name, BT_MAX_ARGS);
	}
	return 0;
}
