#!/usr/bin/env bats
# Whichever clang built them, the kernel takes every BPF program.
# bats file_tags=smoke,unsanitized

load helpers

setup() {
	common_setup
	needs_bpf
}

loads_all() {
	run -0 env BTTOOLS_DEBUG=1 LD_PRELOAD="$WORKLOADS/load_all" "$@"
	between "${lines[-1]}" 50 1000
}

@test "every program loads with the settings of a run that counts" {
	loads_all btstat --per-thread -e task-clock,runq-wait,migrations,sched:sched_stat_runtime \
		-e 'uprobe:subject:work(n:s32,text:str)' --filter 'n == 1 || text == "a"' -p $$
}

@test "every program loads with the settings of a run that prints" {
	loads_all btscript --python --counters task-clock \
		-e 'uprobe:subject:work(n:s32,text:str)' --filter 'n == 1' \
		-e uretprobe:subject:work,uretprobe:subject:jump,sched:sched_process_exec,cpu-clock subject round
}
