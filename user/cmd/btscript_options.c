// SPDX-License-Identifier: MIT
#include "cmd/btscript_options.h"

#include "base/mem.h"
#include "cmd/btscript_flight.h"
#include "cmd/btscript_spans.h"
#include "cmd/btscript_waits.h"

/* The kernel's limit on the copy of a user stack. */
#define MAX_STACK_BYTES 65528

static int option_delta_by(void *field, const char *value, struct error *err)
{
	static const enum field scopes[] = { F_THREAD, F_PROCESS, F_CPU, F_EVENT };
	struct delta_options *deltas = field;

	for (size_t i = 0; i < ARRAY_SIZE(scopes); i++) {
		if (!strcmp(value, field_name(scopes[i]))) {
			*deltas = (struct delta_options){ .is_scoped = true, .scope = scopes[i] };
			return 0;
		}
	}
	return fail_usage(err, "unknown scope '%s'; use thread, process, cpu or event", value);
}

static int option_call_graph(void *field, const char *value, struct error *err)
{
	struct call_graph_choice *choice = field;
	uint64_t size = 0;

	if (!strcmp(value, "fp")) {
		*choice = (struct call_graph_choice){ .mode = CALL_GRAPH_FP };
		return 0;
	}
	if (strcmp(value, "dwarf") != 0) {
		if (strncmp(value, "dwarf,", strlen("dwarf,")) != 0)
			return fail_usage(err, "unknown method '%s'; use fp, dwarf or dwarf,SIZE",
					  value);
		if (!parse_size(value + strlen("dwarf,"), &size) || !size ||
		    size > MAX_STACK_BYTES + 8)
			return fail_usage(err, "the size in '%s' is not from 1 to 64K", value);
	}
	*choice = (struct call_graph_choice){ CALL_GRAPH_DWARF,
					      MIN(roundup(size, 8), MAX_STACK_BYTES) };
	return 0;
}

/* For flags where a second use could be meant to add to the first. */
static int option_once(void *field, const char *value, struct error *err)
{
	if (*(const char **)field)
		return fail_usage(err, "given twice; keep one");
	return option_string(field, value, err);
}

static int option_with(void *field, const char *value, struct error *err UNUSED)
{
	return option_events_for(field, value, PART_FOR_WITH);
}

static int option_cgroup(void *field, const char *value, struct error *err)
{
	if (*(const char **)field || strchr(value, ','))
		return fail_usage(err, "one cgroup is taken; name one that holds them all");
	return option_string(field, value, err);
}

#define AT(member) offsetof(struct btscript_settings, member)
#define STYLE(member) AT(chain.script.style.member)
#define SELECT(member) AT(chain.selection.member)
#define SPANS(member) AT(chain.spans.member)
#define TABLE(member) AT(chain.table.member)
#define NAMING(member) AT(live.naming.member)

/* clang-format off */
static const struct option_spec options[] = {
	HEADING("Target:"),
	{ 'p', "process", "PID,...", option_ids, AT(common.pids), "trace these processes" },
	{ 't', "thread", "TID,...", option_ids, AT(common.tids), "trace these threads" },
	{ 'a', "all-cpus", NULL, option_true, AT(common.all_cpus), "trace the whole system" },
	{ 0, "cgroup", "NAME", option_cgroup, AT(cgroup), "trace a cgroup and those below it" },
	{ 0, "no-inherit", NULL, option_true, AT(common.no_inherit),
	  "follow new threads, but not new processes" },
	REACH_OPTIONS,
	{ 0, "timeout", "MS", option_positive, AT(common.timeout_ms), "stop after this long" },

	HEADING("Events:"),
	{ 'e', "event", "EVENT,...", option_events, AT(common.events),
	  "probes, tracepoints, waits, or counters to sample" },
	{ 0, "filter", "EXPR", option_filter, AT(common.events),
	  "keep those of the last -e or --span that match" },
	{ 0, "with", "EVENT(ARGS)", option_with, AT(common.events),
	  "give a thread's events the arguments of its latest hit" },
	{ 0, "list", "[GLOB]", option_list, AT(common.list),
	  "list events, or a target's USDT probes" },
	{ 0, "freq", "HZ", option_u64, AT(live.frequency_hz), "sample counters this often" },
	{ 0, "period", "N", option_u64, AT(live.period), "sample counters once in N counts" },
	{ 'g', "stacks", NULL, option_true, AT(frame_pointers),
	  "add call chains: by frame pointers, or DWARF with waits" },
	{ 0, "call-graph", "HOW", option_call_graph, AT(call_graph),
	  "add call chains: fp, dwarf or dwarf,SIZE" },
	{ 0, "python", NULL, option_true, AT(python), "add call chains, with Python's frames" },
	{ 0, "counters", "EVENT,...", option_strings, AT(live.counters),
	  "add what the thread used: any btstat events" },
	{ 0, "strlen", "N", option_positive, AT(live.max_string),
	  "cut strings after N bytes (default 256)" },
	{ 0, "buffer-size", "SIZE", option_size, AT(live.buffer_bytes),
	  "ring buffer for each CPU (default 8M)" },
	{ 0, "max-threads", "N", option_positive, AT(common.max_threads),
	  "threads that can be followed at a time" },

	HEADING("Files:"),
	{ 'i', "input", "FILE", option_strings, AT(replay.inputs),
	  "read a recording or a perf.data; - is stdin" },
	{ 'f', "force", NULL, option_true, AT(replay.force), "read a file of another user" },
	{ 'w', "write", "FILE", option_once, AT(chain.recording), "write a recording; - is stdout" },
	{ 'o', "output", "FILE", option_string, AT(chain.script.output), "print to FILE" },
	{ 0, "per-event-dump", NULL, option_true, AT(chain.script.per_event),
	  "print each event to a file of its own" },

	HEADING("Selection:"),
	{ 'c', "comms", "NAME,...", option_comms, SELECT(comms), "only threads with these names" },
	{ 0, "pid", "PID,...", option_ids, SELECT(pids), "only these processes" },
	{ 0, "tid", "TID,...", option_ids, SELECT(tids), "only these threads" },
	{ 'C', "cpu", "CPUS", option_ids, SELECT(cpus), "only these CPUs" },
	{ 0, "time", "RANGE", option_times, SELECT(times),
	  "only START,STOP in seconds, or 10%-25%" },
	{ 0, "max-events", "N", option_u64, SELECT(max_events), "stop after N lines" },

	HEADING("Time:"),
	{ 0, "reltime", NULL, option_true, AT(reltime), "count from the first line" },
	{ 0, "deltatime", NULL, option_true, AT(deltatime), "count from the previous line" },
	{ 0, "delta-by", "SCOPE", option_delta_by, AT(chain.deltas),
	  "...of the same thread, process, cpu or event" },
	{ 0, "ns", NULL, option_true, STYLE(nanoseconds), "print nanoseconds" },

	HEADING("Spans:"),
	{ 0, "span", "SPAN", option_span, AT(common.events),
	  "a function, a USDT pair, syscalls:NAME, block:io or process" },
	{ 0, "begin", "EVENT", option_begin, AT(common.events), "the event that begins a span" },
	{ 0, "end", "EVENT", option_end, AT(common.events), "the event that ends it" },
	{ 0, "key", "ARG", option_once, SPANS(key), "pair by this argument, or A+B, across threads" },
	{ 0, "from", "EVENT", option_from, AT(common.events),
	  "start each span where its key was queued" },
	{ 0, "unended", NULL, option_true, SPANS(unended), "only spans that never end" },
	{ 0, "slower", "TIME", option_duration, SELECT(slower_ns), "only spans or waits over, say, 5ms" },

	HEADING("Waits (-e blocked-time,runq-wait):"),
	{ 0, "why", NULL, option_true, AT(chain.why.is_wanted),
	  "under each span or row, where its time went" },
	{ 0, "wakers", NULL, option_true, AT(live.waker_stacks), "add the stack of each waker" },
	{ 0, "wall", NULL, option_wall, AT(common.events),
	  "profile running and waiting, by the clock on the wall" },

	HEADING("Tables:"),
	{ 0, "by", "KEY,...", option_table_keys, TABLE(keys),
	  "a row for each distinct key, instead of lines; or all" },
	{ 0, "value", "NUMBER", option_once, TABLE(value), "the number to sum" },
	{ 0, "hist", NULL, option_true, TABLE(has_histogram), "a histogram of it" },
	{ 0, "top", "N", option_positive, TABLE(top), "the first N rows, and [other]" },
	{ 0, "sort", "COLUMN", option_once, TABLE(sort), "order by count, sum, p99, key..." },
	{ 0, "max-keys", "N", option_positive, TABLE(max_keys), "rows to hold (default 262144)" },
	{ 'I', "interval-print", "MS", option_positive, TABLE(interval_ms),
	  "a table for each interval" },
	{ 0, "interval-count", "N", option_positive, TABLE(interval_count),
	  "stop after N intervals" },
	{ 0, "interval-clear", NULL, option_true, STYLE(clears_screen),
	  "clear the screen for each interval" },
	{ 0, "prometheus", "FILE", option_once, AT(chain.prometheus.path),
	  "keep running totals in FILE, for node_exporter" },
	{ 0, "label", "NAME=VALUE", option_label, AT(chain.prometheus.labels),
	  "add a label to all its series" },

	HEADING("Flight recorder:"),
	{ 0, "before", "TIME", option_before, AT(chain.flight),
	  "pass on only what is this long before a trigger" },
	{ 0, "after", "TIME", option_after, AT(chain.flight), "...or this long after one" },
	{ 0, "trigger", "EVENT", option_trigger, AT(common.events),
	  "a trigger, as are SIGUSR2 and the spans of --slower" },
	{ 0, "max-triggers", "N", option_u64, AT(chain.flight.max_triggers),
	  "stop after the window of the Nth" },
	{ 0, "history", "SIZE", option_size, AT(chain.flight.history_bytes),
	  "memory for what is held back (default 64M)" },

	HEADING("Output:"),
	{ 'F', "fields", "FIELD,...", option_fields, STYLE(fields),
	  "fields to print, or +FIELD,-FIELD" },
	{ 0, "format", "FORMAT", option_string, AT(format), "for a program or a viewer; see below" },
	{ 0, "name", "ARG", option_once, STYLE(slice_name), "name a timeline's slices after this" },
	{ 'j', "json-output", NULL, option_true, AT(json), "JSON Lines" },
	{ 'x', "field-separator", "SEP", option_separator, STYLE(separator), "CSV" },
	{ 0, "header", NULL, option_true, STYLE(header), "first describe the host and the events" },
	{ 0, "header-only", NULL, option_true, AT(header_only), "only describe the file" },
	{ 0, "show-lost-events", NULL, option_true, STYLE(show_lost),
	  "print a line where events were lost" },
	{ 0, "show-task-events", NULL, option_true, STYLE(show_tasks),
	  "print forks, renames and exits" },

	HEADING("Names:"),
	{ 'G', "hide-call-graph", NULL, option_true, STYLE(hide_stacks), "print no call chains" },
	{ 0, "max-stack", "N", option_positive, NAMING(max_stack), "print at most N frames" },
	{ 0, "inline", NULL, option_false, AT(no_inline), "show inlined calls (the default)" },
	{ 0, "no-inline", NULL, option_true, AT(no_inline), "do not" },
	{ 0, "demangle", NULL, option_false, NAMING(no_demangle),
	  "demangle C++ and Rust names (the default)" },
	{ 0, "no-demangle", NULL, option_true, NAMING(no_demangle), "do not" },
	{ 0, "symfs", "DIR", option_string, AT(common.symfs), "look for binaries under DIR" },

	HEADING("Other:"),
	{ 'h', "help", NULL, option_true, AT(common.help), "print this help" },
	{ 0, "version", NULL, option_true, AT(common.version), "print the version" },

	/* Completion reads these. */
	HEADING("Values, beside the names of events, arguments and counters:\n"
		"  EVENT:   usdt: uprobe: uretprobe: kprobe: kretprobe: mem:\n"
		"  SPAN:    usdt: uprobe: kprobe: syscalls: block:io process\n"
		"  KEY:     all event comm pid tid thread process ppid uid cpu cgroup host sym\n"
		"           dso srcline caller stack\n"
		"  NUMBER:  duration self queued period deltatime\n"
		"  COLUMN:  key count sum min mean p50 p90 p99 p999 max percent\n"
		"  FIELD:   host comm pid tid cpu ppid uid cgroup tod time reltime deltatime\n"
		"           period event trace addr ip sym symoff dso srcline self\n"
		"  FORMAT:  text json csv folded chrome perfetto pprof\n"
		"  HOW:     fp dwarf\n"
		"  SCOPE:   thread process cpu event"),
	{ 0 },
};
/* clang-format on */

#define NOT_PRINTED "a recording is not printed: give that flag to a later btscript -i FILE"

static const struct option_rule rules[] = {
	{ "reltime", OPTION_EXCLUDES, "deltatime", "use -F +reltime,+deltatime to see both" },
	{ "json-output", OPTION_EXCLUDES, "field-separator", NULL },
	{ "freq", OPTION_EXCLUDES, "period", NULL },
	{ "cgroup", OPTION_EXCLUDES, "process", NULL },
	{ "cgroup", OPTION_EXCLUDES, "thread", NULL },
	{ "list", OPTION_EXCLUDES, "input", "--header-only lists the events of a file" },
	{ "begin", OPTION_NEEDS, "end", NULL },
	{ "end", OPTION_NEEDS, "begin", NULL },
	{ "from", OPTION_NEEDS, "key", "name the argument that it shares with the begin" },
	{ "label", OPTION_NEEDS, "prometheus", NULL },
	{ "interval-count", OPTION_NEEDS, "interval-print", NULL },
	{ "interval-clear", OPTION_NEEDS, "interval-print", NULL },
	{ "header-only", OPTION_EXCLUDES, "per-event-dump", NULL },
	{ "write", OPTION_EXCLUDES, "output", NOT_PRINTED },
	{ "write", OPTION_EXCLUDES, "per-event-dump", NOT_PRINTED },
	{ "write", OPTION_EXCLUDES, "format", NOT_PRINTED },
	{ "write", OPTION_EXCLUDES, "json-output", NOT_PRINTED },
	{ "write", OPTION_EXCLUDES, "field-separator", NOT_PRINTED },
	{ "write", OPTION_EXCLUDES, "reltime", NOT_PRINTED },
	{ "write", OPTION_EXCLUDES, "deltatime", NOT_PRINTED },
	{ "write", OPTION_EXCLUDES, "delta-by", NOT_PRINTED },
	{ "write", OPTION_EXCLUDES, "hist", NOT_PRINTED },
	{ "write", OPTION_EXCLUDES, "header", NOT_PRINTED },
	{ "write", OPTION_EXCLUDES, "header-only", NOT_PRINTED },
	{ 0 },
};

#define USE_JSON "pipe the output of -j to your own program"
#define USE_PERF "perf script has it"
#define NO_HARDWARE_TRACE "it is for hardware traces, which need perf"
#define NO_GUESTS "run btscript inside the guest"
#define NO_SIDEBAND "only --show-task-events and --show-lost-events are here"
#define RUNNING_KERNEL "kernel names come from the running kernel, or from the recording"
#define BY_SYMBOL "select on sym, dso or ip in the output of -j"

static const struct option_absent absent[] = {
	{ 's', "script", USE_JSON },
	{ 0, "gen-script", USE_JSON },
	{ 0, "dlfilter", "use --filter, or " USE_JSON },
	{ 0, "dlarg", "use --filter, or " USE_JSON },
	{ 0, "list-dlfilters", "use --filter, or " USE_JSON },
	{ 'l', NULL, "--list lists events; for scripts, " USE_JSON },
	{ 'D', "dump-raw-trace", "-j shows all that an event holds" },
	{ 0, "dump-unsorted-raw-trace", "-j shows all that an event holds" },
	{ 'v', "verbose", "whatever is lost or skipped is always reported" },
	{ 'L', "Latency", USE_PERF },
	{ 'd', "debug-mode", USE_PERF },
	{ 0, "show-info", "use --header" },
	{ 'k', "vmlinux", RUNNING_KERNEL },
	{ 0, "kallsyms", RUNNING_KERNEL },
	{ 0, "demangle-kernel", RUNNING_KERNEL },
	{ 0, "show-kernel-path", RUNNING_KERNEL },
	{ 'S', "symbols", BY_SYMBOL },
	{ 0, "dsos", BY_SYMBOL },
	{ 0, "addr-range", BY_SYMBOL },
	{ 0, "stop-bt", "use --max-stack" },
	{ 0, "switch-on", "use --time, or --begin and --end" },
	{ 0, "switch-off", "use --time, or --begin and --end" },
	{ 0, "show-switch-events", "trace -e sched:sched_switch" },
	{ 0, "show-mmap-events", NO_SIDEBAND },
	{ 0, "show-namespace-events", NO_SIDEBAND },
	{ 0, "show-cgroup-events", NO_SIDEBAND },
	{ 0, "show-round-events", NO_SIDEBAND },
	{ 0, "show-bpf-events", NO_SIDEBAND },
	{ 0, "show-text-poke-events", NO_SIDEBAND },
	{ 0, "show-on-off-events", NO_SIDEBAND },
	{ 0, "full-source-path", USE_PERF },
	{ 0, "addr2line", "source lines are looked up without it" },
	{ 0, "itrace", NO_HARDWARE_TRACE },
	{ 0, "insn-trace", NO_HARDWARE_TRACE },
	{ 0, "xed", NO_HARDWARE_TRACE },
	{ 0, "call-trace", NO_HARDWARE_TRACE },
	{ 0, "call-ret-trace", NO_HARDWARE_TRACE },
	{ 0, "graph-function", NO_HARDWARE_TRACE },
	{ 0, "max-blocks", NO_HARDWARE_TRACE },
	{ 0, "stitch-lbr", NO_HARDWARE_TRACE },
	{ 'b', "branch-any", NO_HARDWARE_TRACE },
	{ 0, "guestmount", NO_GUESTS },
	{ 0, "guestvmlinux", NO_GUESTS },
	{ 0, "guestkallsyms", NO_GUESTS },
	{ 0, "guestmodules", NO_GUESTS },
	{ 0, "guest-code", NO_GUESTS },
	{ 'm', "mmap-pages", "use --buffer-size" },
	{ 0, "count", "use --period" },
	{ 0 },
};

const struct tool btscript_tool = {
	.usage = "btscript prints probes, tracepoints and samples, live or from a file.\n"
		 "\n"
		 "Usage: btscript [OPTION]... [[--] COMMAND [ARG]...]\n"
		 "\n"
		 "  btscript --list -- ./app                          which probes it has\n"
		 "  btscript --deltatime -- ./app                     all their hits\n"
		 "  btscript -e 'uprobe:./app:get(*)' -p PID          calls, with arguments\n"
		 "  btscript --span 'syscalls:*' -p PID               system calls, as strace\n"
		 "  btscript --span SPAN --slower 5ms --why -p PID    slow requests, and why\n"
		 "  btscript --span SPAN --by ARG -I 1000 -p PID      their times, every second\n"
		 "  btscript --span SPAN --slower 1s --before 2s ...  what led up to a stall\n"
		 "  btscript -e cpu-clock --by sym -p PID             the hot functions\n"
		 "  btscript --wall --format folded -p PID            stacks, running and waiting\n"
		 "  btscript -w FILE -p PID; btscript -i FILE         record now, print later\n"
		 "  btscript -i perf.data                             as perf script\n"
		 "\n"
		 "A SPAN is a pair of probes, as sdt_app:request, or a call, as uprobe:./app:get.\n"
		 "There is more in man btscript, and in man bttools-recipes.\n",
	.table = { options, rules, absent },
};
