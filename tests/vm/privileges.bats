#!/usr/bin/env bats
# Users other than root, with each capability of docs/privileges.md and setting of perf_event_paranoid.

load guest

PARANOID=/proc/sys/kernel/perf_event_paranoid

setup() {
	common_setup
	share
}

teardown() {
	echo 2 >"$PARANOID"
	common_teardown
}

# with CAP,... COMMAND...: runs it as nobody, with just those capabilities.
with() {
	local capabilities=+${1//,/,+}

	shift
	as_nobody "--inh-caps=$capabilities" "--ambient-caps=$capabilities" "$@"
}
export -f with as_nobody

has_begun() {
	grep -qx w0 "/proc/$1"/task/*/comm
}

# Uprobe-multi links came with Linux 6.6. Before them, a uprobe takes CAP_SYS_ADMIN.
has_uprobe_multi() {
	grep -qw bpf_uprobe_multi_link_attach /proc/kallsyms
}

@test "at paranoid 2, a plain user counts their own command" {
	as_nobody btstat -j -o counts -e task-clock,page-faults -- hits 10
	between "$(jq -r 'select(.event | startswith("page-faults"))."counter-value"' counts)" 20 1000
}

@test "at paranoid 2, a plain user is told what the whole system and probes need" {
	refuses_in_a_sentence perf_event_paranoid as_nobody btstat -a -e page-faults
	contains "$output" CAP_PERFMON
	refuses_in_a_sentence CAP_BPF as_nobody btstat -e "$HIT"
	refuses_in_a_sentence CAP_BPF as_nobody btscript -e "$HIT"
}

@test "at paranoid 3, a plain user is told about the setting" {
	echo 3 >"$PARANOID"
	refuses_in_a_sentence perf_event_paranoid as_nobody btstat -e page-faults
}

@test "at paranoid 3, root counts and traces" {
	echo 3 >"$PARANOID"
	btstat --per-thread -j -o counts -e "$HIT,page-faults" -- hits 100 2
	same "$(total counts sdt_hits:hit)" 200
	same "$(btscript -- hits 100 2 | wc -l)" 200
}

@test "CAP_BPF and CAP_PERFMON are enough to count by thread" {
	with bpf,perfmon btstat --per-thread -j -o counts -e task-clock,page-faults -- hits 10 2
	same "$(jq -r 'select(.event == "task-clock").thread | sub("-[0-9]+$"; "")' counts | sort | xargs)" \
		"hits w0 w1"
	between "$(total counts page-faults)" 20 1000
}

@test "CAP_BPF and CAP_PERFMON are enough for probes, or the kernel's need of more is named" {
	if has_uprobe_multi; then
		with bpf,perfmon btstat -j -o counts -e sdt_hits:hit -- hits 100 2
		same "$(total counts sdt_hits:hit)" 200
		same "$(with bpf,perfmon btscript -- hits 100 2 | wc -l)" 200
	else
		refuses_in_a_sentence CAP_SYS_ADMIN with bpf,perfmon btstat -e "$HIT"
		refuses_in_a_sentence CAP_SYS_ADMIN with bpf,perfmon btscript -e "$HIT"
	fi
}

@test "at paranoid 3, which CAP_PERFMON does not lift, a capable user is told about the setting" {
	echo 3 >"$PARANOID"
	refuses_in_a_sentence perf_event_paranoid with bpf,perfmon btstat --per-thread -e page-faults
	contains "$output" CAP_SYS_ADMIN
	with sys_admin btstat --per-thread -j -o counts -e page-faults -- hits 10
	between "$(total counts page-faults)" 20 1000
}

@test "CAP_PERFMON is enough for the totals of the whole system" {
	with perfmon btstat -a -j -o counts -e page-faults -- hits 10
	between "$(total counts page-faults)" 20 100000
}

@test "tracepoints take CAP_DAC_READ_SEARCH, and CAP_SYS_ADMIN where tracefs is not mounted" {
	local trace=(btscript -F event -e syscalls:sys_enter_getppid)

	# perf mounts it, and leaves it so.
	umount -a -t tracefs
	refuses_in_a_sentence CAP_SYS_ADMIN with bpf,perfmon,dac_read_search "${trace[@]}"
	refuses_in_a_sentence CAP_DAC_READ_SEARCH with bpf,perfmon,sys_admin "${trace[@]}"
	refuses_in_a_sentence CAP_DAC_READ_SEARCH in_tracefs with bpf,perfmon "${trace[@]}"
	same "$(in_tracefs with bpf,perfmon,dac_read_search "${trace[@]}" steps bbb | wc -l)" 3
	same "$(with bpf,perfmon,dac_read_search,sys_admin "${trace[@]}" steps bbb | wc -l)" 3
}

@test "the kernel's names take CAP_SYSLOG" {
	local trace=(btscript -g -F sym -e syscalls:sys_enter_getppid steps b)

	run -0 with sys_admin,dac_read_search,syslog "${trace[@]}"
	matches "$output" 'do_syscall_64|el0_svc'
	run -0 with sys_admin,dac_read_search "${trace[@]}"
	contains "$output" CAP_SYSLOG
}

@test "the probes and names of another user's process take CAP_SYS_PTRACE" {
	local sample

	spawn hits 1000000000000
	await has_begun "$spawned"
	sample=(btscript -e cpu-clock:u -F sym --max-events 1 -p "$spawned")
	refuses_in_a_sentence CAP_SYS_PTRACE with bpf,perfmon btscript -p "$spawned"
	run -0 with bpf,perfmon,sys_ptrace "${sample[@]}"
	same "${output// /}" fire
	# Newer kernels show the mappings to CAP_PERFMON too.
	run -0 with bpf,perfmon "${sample[@]}"
	matches "$output" 'fire|CAP_SYS_PTRACE'
	same "$(with sys_admin,sys_ptrace btscript --max-events 3 -p "$spawned" | grep -c sdt_hits:hit)" 3
}

@test "probes follow forks with CAP_SYS_ADMIN and CAP_DAC_OVERRIDE" {
	local count=(btstat -j -o counts -e "$HIT" -- sh -c 'hits 5; hits 5')

	with sys_admin,dac_override "${count[@]}"
	same "$(total counts sdt_hits:hit)" 10
	run -0 with sys_admin "${count[@]}"
	contains "$output" CAP_DAC_OVERRIDE
}
