#!/usr/bin/env bats
# The kernel stops perf counters at a setuid exec. Their counts are then withheld.

load stat

setup() {
	common_setup
	needs_bpf
	share btstat scripted
	install -o 65533 -m 4755 "$(command -v id)" setuid
	[[ $(as_nobody ./setuid -u) == 65533 ]] || missing "a file system that allows setuid"
	DROP=(setpriv --reuid=65534 --regid=65534 --clear-groups)
}

withheld() {
	same "$(pick count 'event=page-faults.*')" "<not counted>"
	matches "$(<err)" "not counted: the kernel stopped the counters of setuid, .*--bpf-counters
btstat: counted until then: [0-9]+ page-faults"
}

@test "the exec of the command, or of a descendant, withholds the count" {
	count -e page-faults,duration_time -- "${DROP[@]}" ./setuid 2>err
	withheld
	matches "$(pick count event=duration_time)" '^[0-9]+$'
	count -e page-faults -- sh -c "${DROP[*]} ./setuid; true" 2>err
	withheld
}

@test "so it does without privilege" {
	(($(</proc/sys/kernel/perf_event_paranoid) <= 2)) || skip "only root may count here"
	as_nobody ./btstat -x, --header -o out -e page-faults -- sh -c './setuid; true' 2>err
	withheld
}

@test "with -p, intervals have numbers until the exec, and the summary has none" {
	start_scripted sh -c "scripted a=mark:0,await:0; ${DROP[*]} ./setuid; scripted a=await:1"
	start_counting btstat -x, --header -o out -I 20 --summary --children -e page-faults -p "$workload" 2>err
	await grep -q page-faults out
	go 0
	await grep -q 'withheld from here on: .*setuid' err
	go 1
	reap "$tool"
	same "$(pick count | sed 's/^[0-9]*$/number/' | uniq | paste -sd' ')" "number <not counted>"
	same "$(pick count 'time=.*summary')" "<not counted>"
}

@test "of a target with many threads, only its own execs count" {
	local threads

	mapfile -t threads < <(yes t=sleep:1000000 | head -200)
	start_scripted scripted "${threads[@]}" a=mark:0
	count -e page-faults -p "$workload" -- "${DROP[@]}" ./setuid 2>err
	same "$(<err)" ""
	matches "$(pick count)" '^[0-9]+$'

	spawn sh -c "touch ready; read -r _ <go-0; ${DROP[*]} ./setuid; echo >go-1"
	await test -e ready
	count -e page-faults -p "$workload,$spawned" -- sh -c 'echo >go-0; read -r _ <go-1' 2>err
	withheld
}

@test "one such run among repeats withholds the mean" {
	count -r 3 -e page-faults -- sh -c "[ -e once ] || { touch once; ${DROP[*]} ./setuid; }" 2>err
	withheld
}

@test "BPF counts through it, and what is not counted does not matter" {
	count --bpf-counters -e page-faults -- sh -c "${DROP[*]} ./setuid; scripted a=faults:5000" 2>err
	between "$(sum)" 5000 7000
	count --no-inherit -e page-faults -- sh -c "${DROP[*]} ./setuid; true" 2>>err
	matches "$(pick count)" '^[0-9]+$'
	same "$(<err)" ""
}

# bats test_tags=host
@test "thousands of ordinary execs, side by side, raise no doubt" {
	count -e page-faults -- sh -c "seq 3000 | xargs -P 4 -n 1 ${DROP[*]} true" 2>err
	same "$(<err)" ""
	matches "$(pick count)" '^[0-9]+$'
}
