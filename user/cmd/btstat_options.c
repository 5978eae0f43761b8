// SPDX-License-Identifier: MIT
#include "cmd/btstat_options.h"

#include "base/mem.h"
#include "parse/spec/formula_parse.h"

static int set_grouping(enum grouping *field, enum grouping grouping, struct error *err)
{
	if (*field != BY_TARGET && *field != grouping)
		return fail_usage(err, "the rows are already split by %s; keep one of the two",
				  grouping_info(*field)->flag);
	*field = grouping;
	return 0;
}

#define GROUPING_SETTER(name, grouping)                                           \
	static int name(void *field, const char *value UNUSED, struct error *err) \
	{                                                                         \
		return set_grouping(field, grouping, err);                        \
	}

GROUPING_SETTER(by_cpu, BY_CPU)
GROUPING_SETTER(by_core, BY_CORE)
GROUPING_SETTER(by_cluster, BY_CLUSTER)
GROUPING_SETTER(by_die, BY_DIE)
GROUPING_SETTER(by_socket, BY_SOCKET)
GROUPING_SETTER(by_node, BY_NODE)
GROUPING_SETTER(by_thread, BY_THREAD)
GROUPING_SETTER(by_process, BY_PROCESS)
GROUPING_SETTER(by_comm, BY_COMM)

static int by_cache(void *field, const char *value, struct error *err)
{
	struct count_options *counting = field;

	if (value && (strlen(value) != 2 || !strchr("lL", value[0]) || !strchr("1234", value[1])))
		return fail_usage(err, "'%s' is not a cache level; write L1, L2, L3 or L4", value);
	counting->cache_level = value ? value[1] - '0' : 0;
	return set_grouping(&counting->grouping, BY_CACHE, err);
}

static int set_cpus(void *field, const char *value, struct error *err)
{
	struct stat_options *run = field;

	run->cpu_list = value;
	id_list_free(&run->target.cpus);
	return option_ids(&run->target.cpus, value, err);
}

static int add_cgroups(void *field, const char *value, struct error *err UNUSED)
{
	struct btstat_settings *settings = field;
	struct cgroup_requests *requests = &settings->run.counting.cgroups;

	*ARRAY_PUSH(requests->items, requests->count) =
		(struct cgroup_request){ value, settings->common.events.count };
	return 0;
}

static int add_metric(void *field, const char *value, struct error *err)
{
	return formula_parse(field, value, err);
}

static int set_repeat(void *field, const char *value, struct error *err)
{
	struct btstat_settings *settings = field;

	settings->has_repeat = true;
	return option_uint(&settings->run.repeat.runs, value, err);
}

static int set_delay(void *field, const char *value, struct error *err)
{
	*(int *)field = DELAY_FOR_EVER;
	if (strcmp(value, "-1") != 0 && option_uint(field, value, err))
		return error_append(err, "; -1 waits for --control");
	return 0;
}

#define AT(member) offsetof(struct btstat_settings, member)
#define WHOLE 0
#define GROUPING AT(run.counting.grouping)

/* clang-format off */
static const struct option_spec options[] = {
	HEADING("Target (a command, unless one of these is given; with neither, the whole system):"),
	{ 'p', "pid", "PID,...", option_ids, AT(common.pids), "running processes" },
	{ 't', "tid", "TID,...", option_ids, AT(common.tids), "running threads" },
	{ 'a', "all-cpus", NULL, option_true, AT(common.all_cpus), "the whole system" },
	{ 'C', "cpu", "CPUS", set_cpus, AT(run), "these CPUs, such as 0,2-3" },
	{ 'G', "cgroup", "NAME,...", add_cgroups, WHOLE, "one cgroup, or one for each event" },
	{ 0, "for-each-cgroup", "LIST", option_string, AT(run.counting.each_cgroup),
	  "every event in each of these cgroups" },
	{ 'i', "no-inherit", NULL, option_true, AT(common.no_inherit),
	  "follow new threads, but not new processes" },
	REACH_OPTIONS,
	{ 0, "symfs", "DIR", option_string, AT(common.symfs), "look for debug files under DIR" },

	HEADING("Events:"),
	{ 'e', "event", "EVENT,...", option_events, AT(common.events), "what to count; may be repeated" },
	{ 0, "filter", "EXPR", option_filter, AT(common.events),
	  "count only the matching hits of the last -e" },
	{ 0, "metric", "'NAME=EXPR'", add_metric, AT(run.counting.formulas),
	  "a ratio of your own, of {EVENT} and seconds" },
	{ 0, "list", "[GLOB]", option_list, AT(common.list), "list events, or a target's USDT probes" },
	{ 'd', "detailed", NULL, option_increment, AT(run.counting.detail), "add cache events; up to 3 times" },
	{ 'n', "null", NULL, option_true, AT(run.counting.no_defaults), "no default events" },
	{ 0, "all-user", NULL, option_true, AT(run.counting.all_user), "count in user space only" },
	{ 0, "all-kernel", NULL, option_true, AT(run.counting.all_kernel), "count in the kernel only" },
	{ 0, "scale", NULL, option_false, AT(run.counting.no_scale), "scale multiplexed counts (the default)" },
	{ 0, "no-scale", NULL, option_true, AT(run.counting.no_scale), "print them as counted" },
	{ 0, "no-merge", NULL, option_true, AT(run.counting.no_merge), "a row for each box of an uncore PMU" },
	{ 0, "bpf-counters", NULL, option_true, AT(run.counting.prefers_bpf),
	  "use BPF even where perf counters would do" },

	HEADING("Rows:"),
	{ 0, "per-thread", NULL, by_thread, GROUPING, "by thread" },
	{ 0, "per-process", NULL, by_process, GROUPING, "by process" },
	{ 0, "per-comm", NULL, by_comm, GROUPING, "by thread name, without trailing digits" },
	{ 0, "top", "N", option_positive, AT(run.style.top), "only the N busiest, then [other]" },
	{ 0, "sort", "EVENT", option_string, AT(run.style.sort), "busiest by this event, not the first" },
	{ 0, "all-threads", NULL, option_true, AT(run.counting.all_threads), "show idle threads too" },
	{ 0, "max-threads", "N", option_positive, AT(common.max_threads),
	  "room for this many live threads" },
	{ 'A', "no-aggr", NULL, by_cpu, GROUPING, "by CPU" },
	{ 0, "per-core", NULL, by_core, GROUPING, "by core" },
	{ 0, "per-cluster", NULL, by_cluster, GROUPING, "by cluster of cores" },
	{ 0, "per-cache", "[=LEVEL]", by_cache, AT(run.counting), "by last-level cache, or by L1 to L4" },
	{ 0, "per-die", NULL, by_die, GROUPING, "by die" },
	{ 0, "per-socket", NULL, by_socket, GROUPING, "by socket" },
	{ 0, "per-node", NULL, by_node, GROUPING, "by NUMA node" },

	HEADING("Time:"),
	{ 'I', "interval-print", "MS", option_uint, AT(run.timing.interval_ms),
	  "print what was added every MS milliseconds" },
	{ 0, "interval-count", "N", option_uint, AT(run.timing.interval_count), "stop after N intervals" },
	{ 0, "interval-clear", NULL, option_true, AT(run.style.clears_screen),
	  "clear the screen for each interval" },
	{ 0, "summary", NULL, option_true, AT(run.summary), "print totals after the intervals" },
	{ 0, "no-csv-summary", NULL, option_true, AT(no_csv_summary),
	  "leave the word summary out of those in CSV" },
	{ 0, "timeout", "MS", option_uint, AT(common.timeout_ms), "stop after MS milliseconds" },
	{ 'D', "delay", "MS", set_delay, AT(run.timing.delay_ms),
	  "start counting late; -1 waits for --control" },
	{ 0, "control", "SPEC", option_string, AT(run.control),
	  "obey fifo:PATH[,ACK] or fd:N[,ACK]" },

	HEADING("Repeats:"),
	{ 'r', "repeat", "N", set_repeat, WHOLE, "print the means of N runs; 0 is for ever" },
	{ 0, "table", NULL, option_true, AT(run.style.has_table), "list each run too" },
	{ 0, "warmup", "N", option_uint, AT(run.repeat.warmups), "N uncounted runs first" },
	{ 0, "vs", "'CMD'", option_strings, AT(run.repeat.rivals),
	  "compare with another command; may be repeated" },
	{ 0, "pre", "'CMD'", option_string, AT(run.repeat.pre), "a shell command before each run" },
	{ 0, "post", "'CMD'", option_string, AT(run.repeat.post), "a shell command after each run" },
	{ 'S', "sync", NULL, option_true, AT(run.repeat.sync), "call sync() before each run" },

	HEADING("Output (to stderr by default):"),
	{ 'o', "output", "FILE", option_string, AT(run.output_path), "to a file; - is stdout" },
	{ 0, "append", NULL, option_true, AT(run.append), "add to the file" },
	{ 0, "log-fd", "N", option_uint, AT(run.output_fd), "to an open descriptor" },
	{ 'x', "field-separator", "SEP", option_separator, AT(run.style.separator), "CSV" },
	{ 0, "header", NULL, option_true, AT(run.style.header), "column names first, for -x" },
	{ 'j', "json-output", NULL, option_true, AT(json), "JSON, an object a line" },
	{ 0, "wide", NULL, option_true, AT(wide), "a line for each thread, a column for each event" },
	{ 0, "metric-only", NULL, option_true, AT(metric_only), "only --metric and the hardware's ratios" },
	{ 0, "prometheus", "FILE", option_string, AT(run.prometheus.path),
	  "keep running totals in FILE, for node_exporter" },
	{ 0, "label", "NAME=VALUE", option_label, AT(run.prometheus.labels),
	  "add a label to all its series" },
	{ 'B', "big-num", NULL, option_true, AT(run.style.big_numbers),
	  "group digits as the locale does (the default)" },
	{ 0, "no-big-num", NULL, option_false, AT(run.style.big_numbers), "do not group digits" },
	{ 'v', "verbose", NULL, option_increment, AT(run.verbose), "say what counts each event, and more" },
	{ 0, "quiet", NULL, option_true, AT(run.quiet), "print no counts and no advice" },
	{ 'h', "help", NULL, option_true, AT(common.help), "print this help" },
	{ 0, "version", NULL, option_true, AT(common.version), "print the version" },

	/* Completion reads these. */
	HEADING("Values, beside the names that --list shows:\n"
		"  EVENT:   usdt: uprobe: uretprobe: kprobe: kretprobe: mem:"),
	{ 0 },
};

static const struct option_rule rules[] = {
	{ "header", OPTION_NEEDS, "field-separator", NULL },
	{ "field-separator", OPTION_EXCLUDES, "json-output", NULL },
	{ "field-separator", OPTION_EXCLUDES, "big-num", "CSV never groups digits" },
	{ "interval-clear", OPTION_EXCLUDES, "field-separator", NULL },
	{ "interval-clear", OPTION_EXCLUDES, "json-output", NULL },
	{ "output", OPTION_EXCLUDES, "log-fd", NULL },
	{ "wide", OPTION_EXCLUDES, "metric-only", NULL },
	{ "all-user", OPTION_EXCLUDES, "all-kernel", NULL },
	{ "cgroup", OPTION_EXCLUDES, "for-each-cgroup", NULL },
	{ "vs", OPTION_EXCLUDES, "interval-print", NULL },
	{ "vs", OPTION_EXCLUDES, "wide", NULL },
	{ "vs", OPTION_EXCLUDES, "metric-only", NULL },
	{ "vs", OPTION_EXCLUDES, "prometheus", NULL },
	{ "label", OPTION_NEEDS, "prometheus", NULL },
	{ 0 },
};

#define NO_METRICS "write the formula with --metric, or use perf stat"
#define NO_RECORDS "write the counts with -j -o FILE"

static const struct option_absent absent[] = {
	{ 'M', "metrics", NO_METRICS },
	{ 0, "metric-no-group", NO_METRICS },
	{ 0, "metric-no-merge", NO_METRICS },
	{ 0, "metric-no-threshold", NO_METRICS },
	{ 0, "topdown", NO_METRICS },
	{ 0, "td-level", NO_METRICS },
	{ 'T', "transaction", NO_METRICS },
	{ 0, "smi-cost", NO_METRICS },
	{ 0, "iostat", NO_METRICS },
	{ 0, "record-tpebs", NO_METRICS },
	{ 0, "hybrid-merge", "add up the rows of the types of core" },
	{ 0, "cputype", "name the PMU, as in -e cpu_core/cycles/" },
	{ 0, "percore-show-thread", "use --per-core or -A" },
	{ 0, "pfm-events", "-e takes libpfm4's names" },
	{ 'g', "group", "write the group as -e '{a,b}'" },
	{ 'b', "bpf-prog", "use bpftool prog profile" },
	{ 0, "bpf-attr-map", "counters are not shared between runs, so leave it out" },
	{ 0, "input", NO_RECORDS },
	{ 0 },
};
/* clang-format on */

const struct tool btstat_tool = {
	.usage = "btstat counts events by thread, process or CPU, as perf stat does.\n"
		 "\n"
		 "Usage: btstat [OPTION]... [[--] COMMAND [ARG]...]\n"
		 "\n"
		 "  btstat -- ./app                                   the totals of one run\n"
		 "  btstat --list -- ./app                            which probes it has\n"
		 "  btstat -I 1000 --per-thread -p PID                each thread, every second\n"
		 "  btstat -I 1000 --wide --interval-clear -a         a screen like top's\n"
		 "  btstat -e task-clock,runq-wait,blocked-time ...   running, starved or asleep?\n"
		 "  btstat -e 'uprobe:libc:malloc' -p PID             calls of a function\n"
		 "  btstat --metric 'm={faults}/{sdt_app:end}' ...    faults for each request\n"
		 "  btstat --vs './new' -- ./old                      did it get faster?\n"
		 "  btstat -I 5000 --prometheus FILE -p PID           totals for node_exporter\n"
		 "\n"
		 "There is more in man btstat, and in man bttools-recipes.\n",
	.table = { options, rules, absent },
};
