// SPDX-License-Identifier: MIT
#include "code/passage.h"

#include "base/hashmap.h"
#include "base/mem.h"
#include "parse/elf/instruction.h"

/* Each of these costs a walk through the routine. Real passages have a few. */
#define MAX_BEGINNINGS 64
#define MAX_LOOPS 16
#define MAX_LOOP_DEPTH 8
#define MAX_STEPS_BACK 4

enum {
	INSIDE = NODE_OWN_FLAG,
	OUTSIDE = NODE_OWN_FLAG << 1, /* padding is neither */
	BEGINS = NODE_OWN_FLAG << 2,
	ON_THE_WAY = NODE_OWN_FLAG << 3, /* from the routine's start to a beginning */
};

struct finder {
	const struct passage *passage;
	struct flow_graph *graph;
	struct site_list *sites;
};

void passage_add_stretch(struct passage *passage, uint64_t start, uint64_t end)
{
	*ARRAY_PUSH(passage->stretches, passage->nr_stretches) = (struct stretch){ start, end };
}

bool passage_touches(const struct passage *passage, uint64_t address)
{
	for (size_t i = 0; i < passage->nr_stretches; i++)
		if (address >= passage->stretches[i].start && address <= passage->stretches[i].end)
			return true;
	return false;
}

void passages_free(struct passages *passages)
{
	for (size_t i = 0; i < passages->count; i++) {
		free(passages->items[i].stretches);
		free(passages->items[i].marks);
	}
	free(passages->items);
	*passages = (struct passages){ 0 };
}

static bool turn_to(struct finder *finder, uint64_t address)
{
	const struct passage *passage = finder->passage;
	struct flow_graph *graph = finder->graph;
	const struct routine *routine = &graph->routine;

	if (!flow_graph_move(graph, address))
		return false;
	for (size_t i = 0; i < passage->nr_stretches; i++) {
		size_t end = routine_index_from(routine, passage->stretches[i].end);

		for (size_t j = routine_index_from(routine, passage->stretches[i].start); j < end;
		     j++)
			graph->flags[j] |= INSIDE;
	}
	for (size_t i = 0; i < routine->count; i++)
		if (!(graph->flags[i] & INSIDE) && routine->items[i].flow != FLOW_PADDING)
			graph->flags[i] |= OUTSIDE;
	return true;
}

/* A site that counts when the flags are among `taken_if`. */
static bool add_site(struct finder *finder, size_t index, uint32_t taken_if)
{
	const struct elf_file *file = finder->graph->file;
	struct probe_site site = { .address = finder->graph->routine.items[index].address,
				   .inlined_die = finder->passage->die };

	if (taken_if == NOT_BY_FLAGS ||
	    !elf_file_offset_of(file, site.address, PF_X, &site.offset) ||
	    !can_be_probed_within(file, site.offset))
		return false;
	if (taken_if != ALWAYS_TAKEN) {
		site.role = SITE_BRANCH;
		site.taken_if = taken_if;
	}
	*ARRAY_PUSH(finder->sites->items, finder->sites->count) = site;
	return true;
}

/* For which flags one instruction leads to another; false if it never does. */
static bool leads_to(const struct flow_graph *graph, size_t from, size_t to, uint32_t *taken_if)
{
	const struct instruction *at = &graph->routine.items[from];
	bool jumps = graph->jumps[from] == to, falls = from + 1 == to && goes_on(at);

	if (at->flow != FLOW_JUMP || (jumps && falls))
		*taken_if = ALWAYS_TAKEN;
	else
		*taken_if = jumps || at->taken_if == NOT_BY_FLAGS ? at->taken_if : ~at->taken_if;
	return jumps || falls;
}

/* After a flow_graph_spread() from a beginning, and no further than the passage. */
static bool is_in_same_run(const struct flow_graph *graph, size_t from, size_t beginning)
{
	return (graph->flags[beginning] & INSIDE) &&
	       (from == beginning ||
		(graph->flags[from] & (NODE_REACHED | OUTSIDE | BEGINS)) == NODE_REACHED);
}

/* Puts sites on all that lead to an instruction, but for the passage's own loop. */
static bool add_arrivals(struct finder *finder, size_t to, size_t beginning, int steps_left)
{
	const struct flow_graph *graph = finder->graph;
	uint32_t taken_if;

	if (!to || !steps_left || (graph->flags[to] & NODE_ORPHAN))
		return false;
	for (size_t from = 0; from < graph->routine.count; from++) {
		if (!leads_to(graph, from, to, &taken_if) ||
		    is_in_same_run(graph, from, beginning) || add_site(finder, from, taken_if))
			continue;
		if (taken_if != ALWAYS_TAKEN ||
		    !add_arrivals(finder, from, beginning, steps_left - 1))
			return false;
	}
	return true;
}

static bool heads_own_loop(const struct flow_graph *graph, size_t beginning)
{
	uint32_t taken_if;

	for (size_t from = 0; from < graph->routine.count; from++)
		if (leads_to(graph, from, beginning, &taken_if) &&
		    is_in_same_run(graph, from, beginning))
			return true;
	return false;
}

/* On the instruction itself or, if that cannot be probed, on one that runs just as often. */
static bool add_site_or_later(struct finder *finder, size_t index)
{
	const struct flow_graph *graph = finder->graph;

	while (!add_site(finder, index, ALWAYS_TAKEN)) {
		enum flow flow = graph->routine.items[index++].flow;

		if ((flow != FLOW_NEXT && flow != FLOW_PADDING) || index == graph->routine.count ||
		    (graph->flags[index] & NODE_TARGET))
			return false;
	}
	return true;
}

static bool add_beginning(struct finder *finder, size_t index)
{
	size_t first = finder->sites->count;

	flow_graph_spread(finder->graph, index, OUTSIDE | BEGINS);
	if ((!heads_own_loop(finder->graph, index) && add_site_or_later(finder, index)) ||
	    add_arrivals(finder, index, index, MAX_STEPS_BACK))
		return true;
	finder->sites->count = first;
	return false;
}

static bool add_mark(struct finder *finder, uint64_t address)
{
	const struct passage *passage = finder->passage;
	const struct routine *routine = &finder->graph->routine;

	if (!turn_to(finder, address) || !routine_find(routine, address))
		return false;
	for (size_t i = 0; i < passage->nr_marks; i++)
		if (routine_find(routine, passage->marks[i]))
			finder->graph->flags[routine_index_from(routine, passage->marks[i])] |=
				BEGINS;
	return add_beginning(finder, routine_index_from(routine, address));
}

static void clear_flag(struct flow_graph *graph, unsigned int flag)
{
	for (size_t i = 0; i <= graph->routine.count; i++)
		graph->flags[i] &= ~flag;
}

/* Flags the instructions of the passage that can run before any other, and returns how many. */
static size_t flag_first_instructions(struct flow_graph *graph, size_t fallback)
{
	size_t count = 0;

	flow_graph_spread(graph, 0, INSIDE);
	for (size_t i = 0; i < graph->routine.count && !(graph->flags[0] & INSIDE); i++) {
		if ((graph->flags[i] & INSIDE) && (graph->flags[i] & NODE_REACHED)) {
			graph->flags[i] |= BEGINS;
			count++;
		}
	}
	/* Only an exception, or a jump from the function's other part, leads to some code. */
	if (!count)
		graph->flags[graph->flags[0] & INSIDE ? 0 : fallback] |= BEGINS;
	return count ?: 1;
}

/*
 * Finds what may run after a beginning in the same round of any loop around it. To come round
 * again, control must pass some instruction on the way from the routine's start.
 */
static void spread_in_same_round(struct flow_graph *graph, size_t beginning)
{
	clear_flag(graph, ON_THE_WAY);
	flow_graph_spread(graph, 0, INSIDE);
	for (size_t i = beginning; i && (graph->flags[i] & NODE_REACHED); i = graph->parents[i])
		graph->flags[i] |= ON_THE_WAY;
	graph->flags[0] |= ON_THE_WAY;
	flow_graph_spread(graph, beginning, ON_THE_WAY);
}

/* What follows a call that does not return only seems to be led to from there. */
static bool follows_call(const struct routine *routine, size_t index)
{
	while (index && routine->items[index - 1].flow == FLOW_PADDING)
		index--;
	return index && routine->items[index - 1].flow == FLOW_CALL;
}

/* One that follows another would count a run twice. False if runs may also start there. */
static bool drop_later_beginnings(struct flow_graph *graph, size_t beginning)
{
	bool is_certain = true;

	for (size_t i = 0; i < graph->routine.count; i++) {
		if (i != beginning && (graph->flags[i] & BEGINS) &&
		    (graph->flags[i] & NODE_REACHED)) {
			graph->flags[i] &= ~BEGINS;
			is_certain &=
				follows_call(&graph->routine, i) || (graph->flags[i] & NODE_ORPHAN);
		}
	}
	return is_certain;
}

static bool has_inside(const struct flow_graph *graph, size_t first, size_t last)
{
	for (size_t i = first; i <= last; i++)
		if ((graph->flags[i] & INSIDE) && graph->routine.items[i].flow != FLOW_PADDING)
			return true;
	return false;
}

/* Line 0 is no source's in particular. */
static bool is_callers(const struct finder *finder, size_t index)
{
	const struct passage *passage = finder->passage;

	return (finder->graph->flags[index] & OUTSIDE) &&
	       passage->position_of(passage->unit, finder->graph->routine.items[index].address) >>
		       32;
}

/*
 * After spread_in_same_round(): the head of a later loop, not the passage's own, that holds more of
 * it. What comes before was then hoisted out of that loop. 0 if there is none.
 */
static size_t find_later_loop(const struct finder *finder, size_t beginning)
{
	struct flow_graph *graph = finder->graph;
	size_t ends[MAX_LOOPS], count = 0;

	for (size_t i = beginning; i < graph->routine.count && count < MAX_LOOPS; i++)
		if ((graph->flags[i] & NODE_REACHED) && graph->jumps[i] > beginning &&
		    graph->jumps[i] <= i && has_inside(graph, graph->jumps[i], i) &&
		    is_callers(finder, i))
			ends[count++] = i;
	for (size_t i = 0; i < count; i++) {
		flow_graph_spread(graph, graph->jumps[ends[i]], ON_THE_WAY);
		if (graph->flags[ends[i]] & NODE_REACHED)
			return graph->jumps[ends[i]];
	}
	return 0;
}

/* Takes out of the passage what has been hoisted from a loop, if anything has. */
static bool drop_hoisted(const struct finder *finder, size_t beginning)
{
	struct flow_graph *graph = finder->graph;
	size_t head = finder->passage->position_of ? find_later_loop(finder, beginning) : 0;

	for (size_t i = beginning; i < head; i++)
		if ((graph->flags[i] & INSIDE) && !(graph->flags[i] & NODE_REACHED))
			graph->flags[i] ^= INSIDE | OUTSIDE;
	return head;
}

/* How often each instruction recurs, on average. After unrolling, a passage is several rounds. */
static size_t count_copies(const struct finder *finder)
{
	const struct passage *passage = finder->passage;
	const struct flow_graph *graph = finder->graph;
	struct idmap kinds = { 0 };
	size_t count = 0, nr_kinds;

	for (size_t i = 0; i < graph->routine.count && passage->position_of; i++) {
		const struct instruction *at = &graph->routine.items[i];
		uint64_t kind[] = { at->operation, at->flow == FLOW_CALL ? at->target : 0, 0 };

		if (!(graph->flags[i] & INSIDE) || at->flow == FLOW_PADDING)
			continue;
		kind[2] = passage->position_of(passage->unit, at->address);
		idmap_put(&kinds, hash_bytes(kind, sizeof(kind)), &kinds);
		count++;
	}
	nr_kinds = kinds.count;
	idmap_free(&kinds, NULL);
	return count ? (count + nr_kinds / 3) / nr_kinds : 1;
}

/* Leaves BEGINS on the instructions to probe. Returns false if they are in doubt. */
static bool choose_beginnings(const struct finder *finder, size_t fallback, int tries_left)
{
	struct flow_graph *graph = finder->graph;
	bool is_certain = true;

	clear_flag(graph, BEGINS);
	if (flag_first_instructions(graph, fallback) > MAX_BEGINNINGS) {
		clear_flag(graph, BEGINS);
		return false;
	}
	for (size_t i = 0; i < graph->routine.count; i++) {
		if (!(graph->flags[i] & BEGINS))
			continue;
		spread_in_same_round(graph, i);
		is_certain &= drop_later_beginnings(graph, i);
		if (tries_left && drop_hoisted(finder, i))
			return choose_beginnings(finder, fallback, tries_left - 1);
	}
	return is_certain && tries_left;
}

static bool add_unmarked(struct finder *finder)
{
	struct flow_graph *graph = finder->graph;
	uint64_t start = finder->passage->stretches[0].start;
	size_t nr_beginnings = 0, nr_copies;
	bool is_certain;

	if (!turn_to(finder, start) || !routine_find(&graph->routine, start))
		return false;
	nr_copies = count_copies(finder);
	is_certain = choose_beginnings(finder, routine_index_from(&graph->routine, start),
				       MAX_LOOP_DEPTH);
	for (size_t i = 0; i < graph->routine.count; i++) {
		if (graph->flags[i] & BEGINS) {
			is_certain &= add_beginning(finder, i);
			nr_beginnings++;
		}
	}
	return is_certain && nr_copies <= nr_beginnings;
}

bool passage_find_sites(const struct passage *passage, struct flow_graph *graph,
			struct site_list *sites)
{
	struct finder finder = { passage, graph, sites };
	bool is_certain = true;

	for (size_t i = 0; i < passage->nr_marks; i++)
		is_certain &= add_mark(&finder, passage->marks[i]);
	return passage->nr_marks || !passage->nr_stretches ? is_certain : add_unmarked(&finder);
}
