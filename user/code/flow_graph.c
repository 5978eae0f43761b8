// SPDX-License-Identifier: MIT
#include "code/flow_graph.h"

#include "base/mem.h"
#include "parse/elf/go_table.h"

static void find_targets(struct flow_graph *graph)
{
	const struct routine *routine = &graph->routine;

	for (size_t i = 0; i < routine->count; i++) {
		const struct instruction *at = &routine->items[i];
		const struct instruction *target =
			at->flow == FLOW_JUMP ? routine_find(routine, at->target) : NULL;

		/* That is no loop, but the same call again with a larger stack. */
		if (graph->is_go && target == routine->items)
			target = NULL;
		graph->jumps[i] = target ? target - routine->items : NO_NODE;
		if (target)
			graph->flags[graph->jumps[i]] |= NODE_TARGET;
		graph->has_switch |= at->flow == FLOW_INDIRECT_JUMP;
	}
}

static void find_orphans(struct flow_graph *graph)
{
	bool is_led_to = true;

	for (size_t i = 0; i < graph->routine.count; i++) {
		const struct instruction *at = &graph->routine.items[i];

		is_led_to |= graph->flags[i] & NODE_TARGET;
		if (!is_led_to && at->flow == FLOW_PADDING)
			continue;
		if (!is_led_to)
			graph->flags[i] |= NODE_ORPHAN;
		is_led_to = goes_on(at);
	}
}

static bool decode_around(struct flow_graph *graph, uint64_t address)
{
	struct go_function function;
	const struct region *region;

	graph->is_go = graph->file->go && go_table_find(graph->file->go, address, &function);
	if (graph->is_go)
		return routine_decode(&graph->routine, graph->file, function.start, function.end);
	region = graph->map ? code_map_find(graph->map, address) : NULL;
	return region && (region->is_delimited || region->is_named) &&
	       routine_decode(&graph->routine, graph->file, region->start, region->end);
}

bool flow_graph_move(struct flow_graph *graph, uint64_t address)
{
	const struct routine *routine = &graph->routine;

	if (address >= routine->start && address < routine->end) {
		for (size_t i = 0; i <= routine->count; i++)
			graph->flags[i] &= NODE_OWN_FLAG - 1;
		return true;
	}
	flow_graph_free(graph);
	if (!decode_around(graph, address))
		return false;
	graph->flags = xcalloc(routine->count + 1, sizeof(*graph->flags));
	graph->jumps = xcalloc(routine->count + 1, sizeof(*graph->jumps));
	graph->parents = xcalloc(routine->count + 1, sizeof(*graph->parents));
	find_targets(graph);
	find_orphans(graph);
	return true;
}

void flow_graph_free(struct flow_graph *graph)
{
	routine_free(&graph->routine);
	free(graph->flags);
	free(graph->jumps);
	free(graph->parents);
	*graph = (struct flow_graph){ graph->file, graph->map };
}

struct spread {
	struct flow_graph *graph;
	unsigned int stops;
	uint32_t *pending;
	size_t nr_pending;
};

static void reach(struct spread *spread, size_t from, size_t to)
{
	struct flow_graph *graph = spread->graph;

	if (to == NO_NODE || (graph->flags[to] & NODE_REACHED))
		return;
	graph->flags[to] |= NODE_REACHED;
	graph->parents[to] = from;
	if (!(graph->flags[to] & spread->stops))
		*ARRAY_PUSH(spread->pending, spread->nr_pending) = to;
}

static void reach_successors(struct spread *spread, size_t from)
{
	const struct flow_graph *graph = spread->graph;
	size_t count = graph->routine.count;

	if (from == count) {
		for (size_t i = 0; i < count; i++)
			if (graph->flags[i] & NODE_ORPHAN)
				reach(spread, from, i);
	} else if (graph->routine.items[from].flow == FLOW_INDIRECT_JUMP) {
		reach(spread, from, count);
	} else {
		reach(spread, from, graph->jumps[from]);
		if (goes_on(&graph->routine.items[from]) && from + 1 < count)
			reach(spread, from, from + 1);
	}
}

void flow_graph_spread(struct flow_graph *graph, size_t from, unsigned int stops)
{
	struct spread spread = { graph, stops };

	for (size_t i = 0; i <= graph->routine.count; i++)
		graph->flags[i] &= ~NODE_REACHED;
	reach_successors(&spread, from);
	while (spread.nr_pending)
		reach_successors(&spread, spread.pending[--spread.nr_pending]);
	free(spread.pending);
}

/* Then decoding may be out of step, and what no jump leads to may be that data. */
static bool may_hold_data(const struct flow_graph *graph)
{
	const struct routine *routine = &graph->routine;

	for (size_t i = 0; i < routine->count; i++) {
		const struct instruction *at = &routine->items[i];
		bool jumps_inside = at->flow == FLOW_JUMP && at->target > routine->start &&
				    at->target < routine->end;
		/* With an indirect jump, that is how a computed goto takes its labels. */
		bool mentions_inside = at->mentions > routine->start &&
				       at->mentions < routine->end && !graph->has_switch;

		if (at->flow == FLOW_UNKNOWN || mentions_inside ||
		    (jumps_inside && graph->jumps[i] == NO_NODE))
			return true;
	}
	return false;
}

bool flow_graph_has_instruction(struct flow_graph *graph, uint64_t address)
{
	const struct instruction *at =
		flow_graph_move(graph, address) ? routine_find(&graph->routine, address) : NULL;

	if (!at || at->flow == FLOW_UNKNOWN)
		return false;
	if (at == graph->routine.items || !may_hold_data(graph))
		return true;
	graph->flags[graph->routine.count] |= NODE_OWN_FLAG;
	flow_graph_spread(graph, 0, NODE_OWN_FLAG);
	return graph->flags[at - graph->routine.items] & NODE_REACHED;
}
