#!/usr/bin/env bats
# Tracepoints that perf counts in a way of their own mean the same with BPF.

load helpers

setup() {
	common_setup
	needs_bpf
}

# The sum of the column that has the counts.
sum_of() {
	awk -F, -v column="$1" '!/^#/ { sum += $column } END { printf "%.0f\n", sum }' "$2"
}

# An event without a filter gets a perf counter, which stops a little before its thread does.
# bats test_tags=rt
@test "sched_stat_runtime sums nanoseconds by thread, with a filter and in a span's counters" {
	local event=sched:sched_stat_runtime spin=(awk 'BEGIN { while (++i < 300000); }') total

	btstat -x, -o both -e "$event" -e "$event" --filter 'runtime > 0' -- "${spin[@]}"
	total=$(awk -F, '/^[0-9]/ { print $1; exit }' both)
	between "$total" 1000000 1e12
	between "$(awk -F, '/^[0-9]/ { last = $1 } END { print last }' both)" $((total / 2)) $((total * 2))
	btstat --per-thread -x, -o rows -e "$event" -- "${spin[@]}"
	between "$(sum_of 2 rows)" 1000000 1e12
	btscript -j -o lines --begin sched:sched_process_exec --end syscalls:sys_enter_exit_group --counters "$event" "${spin[@]}"
	between "$(jq ".counters[\"$event\"]" lines)" 1000000 1e12
}

@test "a wake-up counts for the waker, from either source" {
	local sleeps=(sh -c 'sleep 0.01; sleep 0.01; sleep 0.01')

	btstat -x, -o both -e sched:sched_wakeup_new -e sched:sched_wakeup_new --filter 'pid > 0' -- "${sleeps[@]}"
	same "$(awk -F, '/^[0-9]/ { print $1 }' both | xargs)" "3 3"
}
