#!/usr/bin/env bats
# uprobe: and uretprobe: events.
# shellcheck disable=SC2154,SC2016

load helpers
load probes

setup() {
	common_setup
	needs_bpf
	cp "$WORKLOADS/probed_functions" app
}

@test "a function's register arguments and return value" {
	same "$(trace -e 'uprobe:./app:work_sum(a,b,c,d,e,f),uretprobe:./app:work_sum' \
		-e 'uprobe:./app:work_length(text:str)' -- ./app)" "\
probe_app:work_sum a=1 b=-2 c=3 d=-4 e=5 f=-6
probe_app:work_sum__return retval=-3
probe_app:work_length text=\"hello\""
}

@test "returns from recursion come in order" {
	same "$(trace -e uretprobe:./app:work_factorial -- ./app | cut -d= -f2 | xargs)" '1 2 6 24'
}

# The linker of cross builds turns the IFUNC into a plain function.
# bats test_tags=x86
@test "a glob counts a function once under all its names, and says what it leaves out" {
	run -0 --separate-stderr count -e 'uprobe:./app:work_*' -- ./app
	same "$output" "\
probe_app:work_factorial 4
probe_app:work_length 1
probe_app:work_often 1000
probe_app:work_sum 1"
	contains "$stderr" 'work_indirect is an indirect function'
	refuses 2 IFUNC btscript -e uprobe:./app:work_indirect -- ./app
	same "$(count -e uprobe:./app:work_often_alias -- ./app)" 'probe_app:work_often_alias 1000'
}

@test "a glob of return probes leaves out _start, and the program is unharmed" {
	run -0 count -e 'uretprobe:./app:[_m][sa]*' -- ./app
	contains "$output" '_start is not entered by a call'
	contains "$output" 'probe_app:main__return 1'
}

@test "a library goes by its short name, and a program by its name on PATH" {
	same "$(echo fire | count -e uprobe:libguarded:fire_guarded -- library_user_linked | tail -1)" \
		'probe_libguarded:fire_guarded 1'
	same "$(count -e uprobe:probed_functions:work_often -- probed_functions)" \
		'probe_probed_functions:work_often 1000'
	matches "$(btscript --list uprobe:libc:malloc)" '^uprobe:libc:malloc +\[1 site in .*/libc\.so\.6\]( |$)'
}

@test "what would crash the target or give a false count is refused" {
	refuses 2 'Go program' btscript -e uretprobe:probed_functions_go:work_sum -- probed_functions_go
	refuses 2 'not entered by a call' btscript -e uretprobe:./app:_start -- ./app
	refuses 2 'returns twice' btscript --list uretprobe:libc:_setjmp
	refuses 2 'cannot safely probe' btscript -e uprobe:./app:atomic_start -- ./app
	refuses 125 'cannot probe' btstat -e uprobe:./app:rare_start -- ./app
	refuses 2 IFUNC btscript --list uprobe:libc:memcpy
}

@test "with --children, probes are looked for in the descendants' programs too" {
	local parent

	mkdir bin
	cp "$WORKLOADS/guarded" bin/worker
	mkfifo steps answers
	spawn bash -c 'bin/worker steps >answers; exit'
	parent=$spawned
	exec {answers}<answers 4>steps
	read -r -t 60 answer <&"$answers"
	same "$answer" ready
	refuses 2 'no file, program or library' btscript --list uprobe:worker:main -p "$parent"
	contains "$(btscript --list uprobe:worker:main --children -p "$parent")" "[1 site in $PWD/bin/worker]"
	same "$(btscript --list 'sdt_guarded:*' --children -p "$parent" | awk '{ print $1 }' | xargs)" \
		'sdt_guarded:inlined sdt_guarded:one sdt_guarded:three sdt_guarded:two'
}

@test "an unknown function gets near names" {
	refuses 2 'did you mean work_sum' btscript -e uprobe:./app:work_smu -- ./app
	refuses 2 stripped btscript -e uprobe:operands_stripped:fire_compiled -- operands_stripped
	refuses 2 'no file, program or library' btscript -e uprobe:no-such-thing:main -- ./app
}

# bats test_tags=host
@test "a stripped file's functions are named by its installed debug file" {
	local id

	needs_program objcopy
	id=$(readelf -n app | awk '/Build ID/ { print $3 }')
	mkdir -p "overlay/debug/.build-id/${id:0:2}"
	objcopy --only-keep-debug app "overlay/debug/.build-id/${id:0:2}/${id:2}.debug"
	strip app
	unshare -m sh -c 'mount -t overlay -o lowerdir=overlay:/usr/lib none /usr/lib &&
		exec btstat -x, -o counts.csv -e uprobe:./app:work_often -- ./app'
	same "$(counted)" 'probe_app:work_often 1000'
}

# bats test_tags=smoke
@test "the verifier accepts a chain of sites, with returns of both kinds and everything at its limit" {
	local filter='n == 1' i counters

	for ((i = 1; i < 32; i++)); do
		filter+=" || text == \"no $i\""
	done
	for counters in task-clock task-clock,faults,runq-wait; do
		btscript -j -o out --strlen 65536 --call-graph dwarf,65536 --counters $counters \
			-e 'uprobe:subject:work(n:s32,text:str)' --filter "$filter" \
			-e uprobe:subject:work,uretprobe:subject:work,uretprobe:subject:jump subject round
		same "$(wc -l <out)" 201
	done
}
