// SPDX-License-Identifier: MIT
#include "symbols/symbolizer.h"

#include <inttypes.h>

#include "base/mem.h"
#include "symbols/kernel.h"
#include "symbols/moved_code.h"
#include "symbols/processes.h"
#include "symbols/unwinder.h"
#include "symbols/weave.h"

#define MAX_FRAMES 4096
#define BYTES_OF_MAPPING 80 /* with its node in the tree */

struct symbolizer {
	struct image_context context;
	struct processes processes;
	struct kernel kernel;
	struct jit_context jit;
	struct site *lone_site;	     /* for an address that no image knows */
	bool with_inlines;	     /* for the request at hand */
	const struct moment *moment; /* likewise; NULL for the present */
	struct frame *frames;	     /* one half of `room` */
	struct frame *room;
	struct weave *weave; /* likewise one of `weaves` */
	struct weave weaves[2];
	size_t depth;
	size_t max_depth;
	uint64_t nr_unwound;
	uint64_t nr_cut_short;
	uint64_t nr_cut_interpreted;
};

struct symbolizer *symbolizer_new(const struct naming *naming, struct file_opener *opener)
{
	struct symbolizer *symbolizer = xcalloc(1, sizeof(*symbolizer));
	struct image_context *context = &symbolizer->context;

	*context = (struct image_context){
		.naming = *naming,
		.opener = opener,
		.names.demangle = !naming->no_demangle,
	};
	symbolizer->processes.context = context;
	symbolizer->processes.epoch = 1;
	symbolizer->kernel.context = context;
	symbolizer->jit = (struct jit_context){ opener, context->names.demangle };
	symbolizer->processes.jit = &symbolizer->jit;
	symbolizer->lone_site = xcalloc(1, sizeof(struct site) + sizeof(struct frame));
	symbolizer->lone_site->count = 1;
	symbolizer->max_depth = naming->max_stack ? MIN(naming->max_stack, MAX_FRAMES) : MAX_FRAMES;
	symbolizer->weave = symbolizer->weaves;
	symbolizer->frames = symbolizer->room =
		xcalloc(2 * symbolizer->max_depth, sizeof(struct frame));
	return symbolizer;
}

void symbolizer_free(struct symbolizer *symbolizer)
{
	if (!symbolizer)
		return;
	processes_free(&symbolizer->processes);
	idmap_free(&symbolizer->jit.waiting, NULL);
	buf_free(&symbolizer->jit.late.queue);
	kernel_free(&symbolizer->kernel);
	names_free(&symbolizer->context.names);
	strmap_free(&symbolizer->context.problems, NULL);
	free(symbolizer->lone_site);
	free(symbolizer->room);
	weave_free(&symbolizer->weaves[0]);
	weave_free(&symbolizer->weaves[1]);
	free(symbolizer);
}

void symbolizer_on_stall(struct symbolizer *symbolizer, struct stall_hook hook)
{
	symbolizer->context.stall = hook;
}

void symbolizer_set_provenance(struct symbolizer *symbolizer, enum provenance provenance)
{
	symbolizer->context.provenance = provenance;
}

void symbolizer_map(struct symbolizer *symbolizer, const struct mapping *mapping)
{
	if (mapping->pid == KERNEL_PID)
		kernel_map(&symbolizer->kernel, mapping);
	else
		processes_map(&symbolizer->processes, mapping);
}

void symbolizer_task(struct symbolizer *symbolizer, const struct record *record)
{
	symbolizer_set_time(symbolizer, record->time_ns);
	processes_task(&symbolizer->processes, record);
}

void symbolizer_thread(struct symbolizer *symbolizer, uint32_t pid, uint32_t tid)
{
	processes_thread(&symbolizer->processes, pid, tid);
}

void symbolizer_describe(struct symbolizer *symbolizer, uint32_t pid)
{
	processes_describe(&symbolizer->processes, pid);
}

void symbolizer_forget(struct symbolizer *symbolizer, uint32_t pid)
{
	processes_forget(&symbolizer->processes, pid);
}

void symbolizer_forked(struct symbolizer *symbolizer, uint32_t pid, uint32_t parent_pid)
{
	processes_forked(&symbolizer->processes, pid, parent_pid);
}

void symbolizer_expect(struct symbolizer *symbolizer, const struct mapping *mapping)
{
	processes_expect(&symbolizer->processes, mapping);
}

void symbolizer_tick(struct symbolizer *symbolizer)
{
	jit_context_tick(&symbolizer->jit);
}

void symbolizer_set_time(struct symbolizer *symbolizer, uint64_t time_ns)
{
	symbolizer->jit.time_ns = time_ns;
}

struct late_names *symbolizer_late_names(struct symbolizer *symbolizer)
{
	return &symbolizer->jit.late;
}

void symbolizer_doubt(struct symbolizer *symbolizer)
{
	symbolizer->processes.epoch++;
}

struct moment symbolizer_hold(struct symbolizer *symbolizer, uint32_t pid, size_t *bytes)
{
	struct process *process = processes_hold(&symbolizer->processes, pid);
	struct moment moment = { process, range_map_snapshot(&process->mappings) };

	if (process->holds == 1)
		*bytes += sizeof(*process) + process->mappings.count * BYTES_OF_MAPPING;
	if (process->generates_code)
		moment.generated =
			jit_map_snapshot(processes_jit_map(&symbolizer->processes, process));
	return moment;
}

struct moment moment_share(const struct moment *moment)
{
	moment->process->holds++;
	range_snapshot_share(moment->mappings);
	jit_snapshot_share(&moment->generated);
	return *moment;
}

void symbolizer_release(struct symbolizer *symbolizer, const struct moment *moment)
{
	jit_snapshot_release(&moment->generated);
	range_snapshot_release(moment->mappings);
	processes_release(&symbolizer->processes, moment->process);
}

void symbolizer_recall(struct symbolizer *symbolizer, const struct moment *moment)
{
	symbolizer->moment = moment;
	symbolizer->frames = symbolizer->room + (moment ? symbolizer->max_depth : 0);
	symbolizer->weave = &symbolizer->weaves[moment != NULL];
}

/* Where a user address leads. */
struct location {
	struct process *process;
	uint64_t address;
	bool is_mapped;
	struct image *image; /* or NULL */
	uint64_t offset;     /* in its file */
};

static struct location locate(struct symbolizer *symbolizer, uint32_t pid, uint64_t address)
{
	struct location at = { .address = address };
	const struct range *range;

	if (symbolizer->moment) {
		at.process = symbolizer->moment->process;
		range = range_snapshot_find(symbolizer->moment->mappings, address);
	} else {
		range = processes_find(&symbolizer->processes, pid, address, &at.process);
	}
	if (range) {
		at.is_mapped = true;
		at.image = ((const struct mapped_file *)range->value)->image;
		at.offset = address - range->start + range->offset;
	}
	return at;
}

/* For anonymous memory, and for files that are no ELF files: some compilers write to a memfd. */
static struct frame name_generated_code(struct symbolizer *symbolizer, const struct location *at)
{
	static const struct jit_snapshot present;
	struct jit_map *map = processes_jit_map(&symbolizer->processes, at->process);
	struct frame frame = {};

	jit_map_name(map, symbolizer->moment ? &symbolizer->moment->generated : &present,
		     at->address, &frame);
	if (frame.sym)
		return frame;
	if (at->image)
		frame.dso = image_path(at->image);
	/* Any other file is more likely missing, or damaged, than generated. */
	if (!at->image || may_hold_copied_code(frame.dso))
		frame.offset = jit_map_miss(map, at->address, at->process->runtime);
	return frame;
}

/* Never NULL. It lasts until the next call. */
static const struct site *site_at(struct symbolizer *symbolizer, const struct location *at)
{
	const struct site *site = at->image ? image_site(at->image, at->process->pid, at->offset,
							 symbolizer->with_inlines)
					    : NULL;

	if (site)
		return site;
	symbolizer->lone_site->frames[0] =
		at->is_mapped ? name_generated_code(symbolizer, at) : (struct frame){};
	return symbolizer->lone_site;
}

static const struct cfi_rule *rule_at(const struct location *at)
{
	return at->image ? image_rule(at->image, at->process->pid, at->offset) : NULL;
}

static const struct frame *function_of(const struct site *site)
{
	return &site->frames[site->count - 1];
}

void symbolizer_name_kernel(struct symbolizer *symbolizer, struct frame *frame)
{
	*frame = *kernel_frame(&symbolizer->kernel, frame->ip);
}

void symbolizer_name(struct symbolizer *symbolizer, uint32_t pid, struct frame *frame)
{
	uint64_t ip = frame->ip;
	const struct site *site;
	struct location at;

	if (is_kernel_address(ip)) {
		symbolizer_name_kernel(symbolizer, frame);
		return;
	}
	symbolizer->with_inlines = false;
	at = locate(symbolizer, pid, ip);
	site = site_at(symbolizer, &at);
	*frame = *function_of(site);
	frame->ip = ip;
	frame->srcline = site->srcline;
}

static bool is_full(const struct symbolizer *symbolizer)
{
	return symbolizer->depth == symbolizer->max_depth;
}

/* The frames show `ip`, which is `distance` bytes past the address of the site. */
static void add_site(struct symbolizer *symbolizer, const struct site *site, uint64_t ip,
		     uint64_t distance)
{
	for (size_t i = 0; i < site->count && !is_full(symbolizer); i++) {
		struct frame *frame = &symbolizer->frames[symbolizer->depth++];

		*frame = site->frames[i];
		frame->ip = ip;
		frame->offset += frame->sym || frame_ticket(frame) ? distance : 0;
	}
}

static void add_address(struct symbolizer *symbolizer, uint32_t pid, uint64_t ip)
{
	struct location at = locate(symbolizer, pid, ip);

	add_site(symbolizer, site_at(symbolizer, &at), ip, 0);
}

/* It is the call that is named: what follows it may be another line, or another function. */
static void add_return_address(struct symbolizer *symbolizer, uint32_t pid, uint64_t ip)
{
	struct location call = locate(symbolizer, pid, ip - 1);
	const struct site *site = site_at(symbolizer, &call);

	/* A signal handler returns to where no call was made, and assembly runs on past labels. */
	if ((function_of(site)->sym && !site->is_label) || frame_ticket(function_of(site)))
		add_site(symbolizer, site, ip, 1);
	else
		add_address(symbolizer, pid, ip);
}

static struct location locate_frame(struct symbolizer *symbolizer, uint32_t pid,
				    const struct unwinder *unwinder)
{
	return locate(symbolizer, pid, unwinder->pc - unwinder->after_call);
}

/* A larger size would not help a copy that met a missing page, or was only of the first words. */
static bool is_cut_by_size(const struct unwinder *unwinder)
{
	const size_t smallest_page = 4096;

	return unwinder->stack_size > FIRST_STACK_WORDS_SIZE &&
	       (unwinder->stack_address + unwinder->stack_size) % smallest_page;
}

static void add_interpreted(struct symbolizer *symbolizer, uint64_t sp)
{
	const struct frame *frame;

	while (!is_full(symbolizer) && (frame = weave_next(symbolizer->weave, sp)))
		symbolizer->frames[symbolizer->depth++] = *frame;
}

/* Adds the interpreted frames that come before a native one, and returns whether that is shown. */
static bool weave_up_to(struct symbolizer *symbolizer, const struct location *at,
			const struct cfi_rule *rule, const struct unwinder *unwinder)
{
	struct hosted hosted =
		at->image ? image_interpreter(at->image, at->process->pid) : (struct hosted){};

	if (weave_replaces(symbolizer->weave, hosted) && !(rule && rule->is_outermost))
		return false;
	add_interpreted(symbolizer, unwinder->registers.values[unwinder->machine->sp]);
	return !is_full(symbolizer) && !symbolizer->weave->has_ended;
}

/* As in perf, these frames show the last byte of each call, and not the return address. */
static void add_unwound(struct symbolizer *symbolizer, uint32_t pid, const struct user_state *state)
{
	struct unwinder unwinder;

	if (!unwinder_start(&unwinder, state))
		return;
	symbolizer->nr_unwound++;
	while (!is_full(symbolizer) && !symbolizer->weave->has_ended) {
		struct location at = locate_frame(symbolizer, pid, &unwinder);
		const struct cfi_rule *rule = rule_at(&at);
		bool is_shown;

		if (unwinder.after_call && !at.is_mapped)
			return;
		is_shown = !symbolizer->context.naming.interpreters ||
			   weave_up_to(symbolizer, &at, rule, &unwinder);
		if (is_shown && rule && rule->is_signal_frame)
			add_address(symbolizer, pid, unwinder.pc);
		else if (is_shown)
			add_site(symbolizer, site_at(symbolizer, &at), at.address, 0);
		if (!unwinder_step(&unwinder, rule)) {
			symbolizer->nr_cut_short += unwinder.ran_out && is_cut_by_size(&unwinder);
			return;
		}
	}
}

/*
 * A function that has not set up a frame hides its caller from a walk of frame pointers. Adds such
 * callers, as far as the first words of the stack tell, and returns the first of them or 0.
 */
static uint64_t add_hidden_callers(struct symbolizer *symbolizer, uint32_t pid,
				   const struct raw_stack *stack)
{
	struct unwinder unwinder;
	uint64_t first = 0;
	struct location at;

	if (!stack->state || !unwinder_start(&unwinder, stack->state) ||
	    unwinder.pc != stack->user[0])
		return 0;
	at = locate_frame(symbolizer, pid, &unwinder);
	while (!is_full(symbolizer)) {
		const struct cfi_rule *rule = rule_at(&at);

		if (!rule || unwinder_frame_is_linked(&unwinder, rule) ||
		    !unwinder_step(&unwinder, rule))
			break;
		at = locate_frame(symbolizer, pid, &unwinder);
		if (!at.is_mapped)
			break;
		add_return_address(symbolizer, pid, unwinder.pc);
		first = first ? first : unwinder.pc;
	}
	return first;
}

/*
 * In code without frame pointers the kernel follows whatever it finds, often in a circle. Two
 * addresses in no mapping show that, unless they come from a file, which may lack the mappings.
 */
static bool has_gone_astray(struct symbolizer *symbolizer, uint32_t pid, uint64_t next)
{
	return symbolizer->context.opener->describe &&
	       !symbolizer->frames[symbolizer->depth - 1].dso &&
	       !locate(symbolizer, pid, next).is_mapped;
}

static void add_walked(struct symbolizer *symbolizer, uint32_t pid, const struct raw_stack *stack)
{
	uint64_t hidden;
	size_t next = 1;

	add_address(symbolizer, pid, stack->user[0]);
	hidden = add_hidden_callers(symbolizer, pid, stack);
	/* At a probe on a function's entry, newer kernels add that caller themselves. */
	if (hidden && stack->user_depth > 1 && stack->user[1] == hidden)
		next++;
	for (; next < stack->user_depth && !is_full(symbolizer); next++) {
		if (has_gone_astray(symbolizer, pid, stack->user[next]))
			return;
		add_return_address(symbolizer, pid, stack->user[next]);
	}
}

static void add_calls(struct symbolizer *symbolizer, uint32_t pid, const struct raw_stack *stack)
{
	for (size_t i = 0; i < stack->user_depth && !is_full(symbolizer); i++)
		add_address(symbolizer, pid, stack->user[i]);
}

size_t symbolizer_stack(struct symbolizer *symbolizer, uint32_t pid, const struct raw_stack *stack,
			const struct frame **frames)
{
	struct kernel *kernel = &symbolizer->kernel;
	size_t next = 0;

	symbolizer->depth = 0;
	symbolizer->with_inlines = symbolizer->context.naming.inlines;
	if (stack->from_tracepoint)
		next = kernel_dispatch_depth(kernel, stack->kernel, stack->kernel_depth);
	for (; next < stack->kernel_depth && !is_full(symbolizer); next++)
		symbolizer->frames[symbolizer->depth++] =
			*kernel_frame(kernel, stack->kernel[next]);

	weave_begin(symbolizer->weave, stack);
	symbolizer->nr_cut_interpreted += stack->interpreted.is_cut;
	if (stack->user_has_calls)
		add_calls(symbolizer, pid, stack);
	else if (stack->user_depth)
		add_walked(symbolizer, pid, stack);
	else if (stack->state)
		add_unwound(symbolizer, pid, stack->state);
	add_interpreted(symbolizer, WEAVE_ALL);
	*frames = symbolizer->frames;
	return symbolizer->depth;
}

void symbolizer_report(struct symbolizer *symbolizer, struct loss_notes *notes)
{
	jit_context_finish(&symbolizer->jit, notes);
	if (symbolizer->kernel.was_loaded && !symbolizer->kernel.symbols.count)
		loss_notes_add(
			notes,
			"kernel addresses have no names; that takes the kernel that was traced, "
			"CAP_SYSLOG and kernel.kptr_restrict below 2");
	if (symbolizer->context.nr_unproven)
		loss_notes_add(
			notes,
			"%zu files were recorded under another kernel and without build ids, so the names from those at the same paths here may be wrong; give the right ones with --symfs",
			symbolizer->context.nr_unproven);
	for (size_t i = 0; i < symbolizer->context.problems.count; i++)
		loss_notes_add(notes, "%s", symbolizer->context.problems.entries[i]->key);
	if (symbolizer->processes.dropped_mappings)
		loss_notes_add(
			notes,
			"some addresses have no names, as there were too many mappings to follow");
	if (symbolizer->nr_cut_interpreted)
		loss_notes_add(notes,
			       "%" PRIu64 " stacks had more interpreted frames than there is room "
			       "for, and lack the outermost",
			       symbolizer->nr_cut_interpreted);
	if (symbolizer->nr_cut_short)
		loss_notes_add(notes,
			       "%" PRIu64 " of %" PRIu64
			       " stacks were deeper than the bytes copied, and lack "
			       "their outermost frames; raise SIZE in --call-graph dwarf,SIZE",
			       symbolizer->nr_cut_short, symbolizer->nr_unwound);
}
