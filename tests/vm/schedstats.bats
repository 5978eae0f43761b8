#!/usr/bin/env bats
# The tracepoints that fire only with kernel.sched_schedstats.

load guest

teardown() {
	echo 0 >/proc/sys/kernel/sched_schedstats
	common_teardown
}

# On another CPU, the idle task would finish the wake-up.
@test "sched_stat_sleep sums the nanoseconds of those that a thread wakes, in every mode" {
	local event=sched:sched_stat_sleep job=(-- taskset -c 0 sh -c '{ sleep 0.5; echo; } | read -r line')

	echo 1 >/proc/sys/kernel/sched_schedstats
	btstat -j -o plain -e "$event" "${job[@]}"
	btstat -j -o rows --per-thread -e "$event" "${job[@]}"
	btstat -j -o filtered -e "$event" --filter 'delay > 0' "${job[@]}"
	for counts in plain rows filtered; do
		between "$(total "$counts" "$event")" 1e8 1e13
	done
}
