#!/usr/bin/env bats
# The way from a hit to a ring: pages that are not present, and writers that may meet.

load helpers
load call_chain

setup() {
	needs_bpf
	common_setup
}

# bats test_tags=smoke
@test "a filter sees a string whose page is not present, and does not count it as undecided" {
	btscript -j -e 'sdt_text:string(s:str)' --filter 's == "untouched"' probe_strings >events 2>notes
	same "$(each .args.s)" untouched
	# That is the pointer to a page without access.
	matches "$(<notes)" ' 1 hits were left out'
}

# bats test_tags=x86
@test "samples that may come in an NMI have rings of their own, and keep their place among probes" {
	local watched cpus
	watched=$(address_of "$WORKLOADS/call_chain_fixed" watched)
	cpus=$(getconf _NPROCESSORS_ONLN)

	start_waiting call_chain_fixed wait store=3
	spawn btscript -j -o events -e "mem:$watched:w/name=write/u" \
		-e "uprobe:$WORKLOADS/call_chain_fixed:store" -e syscalls:sys_enter_exit_group -p "$target"
	await is_running "$spawned"
	# Only a ring's data is mapped read-only from past the start.
	same "$(grep -c ' r--s 0*[1-9].*bpf-map' "/proc/$spawned/maps")" $((2 * cpus))
	go_on
	wait "$spawned"
	same "$(each '.event | sub(".*:"; "")' | xargs)" "store write write write sys_enter_exit_group"
}

# bats test_tags=x86
@test "a counter that can be multiplexed is read for each thread, whether or not BPF is told its times" {
	local watched
	watched=$(address_of "$WORKLOADS/call_chain_fixed" watched)

	btstat --per-thread -x, -o counts -e "mem:$watched:w:u" call_chain_fixed store=300
	matches "$(<counts)" ',300,'
}
