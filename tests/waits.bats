#!/usr/bin/env bats
# blocked-time and runq-wait as btscript's events.
# shellcheck disable=SC2016,SC2154 # jq's variables; bats sets $stderr

load helpers

SAMPLE=$ROOT/tests/fixtures/recordings/version-2

setup() {
	common_setup
	needs_bpf
}

# trace HOW COUNT FLAG...: leaves JSON in `out`, and what was waited on in $object.
trace() {
	btscript -j -o out "${@:3}" -- waiter "$1" "$2" >object 2>errors
	same "$(<errors)" ""
	object=$(<object)
}

# Asks jq about `out`. `planted` gives the sleeps in wait_for_it(), and `names` a stack's symbols.
ask() {
	jq -src 'def names: map(.sym // "?") | join(" ");
		def planted: map(select(.event == "blocked-time" and (.stack | names | test("wait_for_it main"))));
		def start: .time_ns - .duration_ns; '"$1" out
}

has_spinner() {
	grep -qx spinner /proc/"$1"/task/*/comm
}

all_asleep() {
	! grep -qv ') S ' /proc/"$1"/task/*/stat
}

# Sets $hung to a process with this many threads that hang, and $object to their futex.
start_hung() {
	local input

	mkfifo input
	exec {input}<>input
	spawn waiter hang "$1" <&"$input" >object
	hung=$spawned
	await test -s object
	await all_asleep "$hung"
	object=$(<object)
}

# bats test_tags=smoke,cross
@test "a wait names its call, its object and its waker, with both stacks and no frame pointers" {
	local way

	for way in pipe:read shared:read tcp:read udp:read futex:futex; do
		trace "${way%:*}" 3 -e blocked-time --wakers
		same "$(ask 'planted | map(select(.args.state == "S")) | group_by(.args)[] |
			[length, (.[0].args | .syscall, .object, .waker, .partial),
			 all(.waker_stack | names | test("end_it serve")), all(.duration_ns > 1e6)] | join(" ")')" \
			"3 ${way#*:} $object peer 0 true true"
		same "$(ask '(planted | last.args | [.waker_pid, .waker_tid]) ==
			(map(select(.comm == "peer"))[0] | [.pid, .tid])')" true
	done
}

# bats test_tags=rt
@test "a timer or an interrupt is the waker, and never the thread that it interrupted" {
	trace timer 3 -e blocked-time --wakers
	same "$(ask 'planted | map([.args.waker, .args.waker_pid, .args.waker_tid, .waker_stack]) | unique[]')" \
		'["[timer]",null,null,[]]'
	# A real-time kernel has threads for what interrupts do.
	[[ $(uname -v) != *PREEMPT_RT* ]] || return 0
	trace irq 3 -e blocked-time -g
	same "$(ask 'planted | map([.args.waker, .args.waker_tid]) | unique[]')" '["[irq]",null]'
}

@test "a wait for a CPU has its cause, and the thread that it was behind" {
	trace timer 10 -e blocked-time,runq-wait
	same "$(ask 'map(select(.comm == "waiter")) | [.[:-1], .[1:]] | transpose |
		map(select(.[0].event == "blocked-time") | [.[1].args.cause, (.[1] | start) - .[0].time_ns]) | unique[]')" \
		'["woken",0]'
	same "$(ask '.[0].pid as $first | any(.comm == "spinner" and
		.args == {cause: "preempted", behind: "waiter", behind_tid: $first, partial: 0})')" true
}

@test "in a pid namespace, a waker has the id that it has there" {
	unshare -pf --mount-proc btscript -j -o out -e blocked-time -- waiter pipe 1 >object
	same "$(ask '(map(select(.comm == "peer"))[0].tid) as $peer |
		map(select(.comm == "waiter" and .args.syscall == "read").args.waker_tid) == [$peer] and
		$peer < 100')" true
}

@test "a file has its path, a fault and a stop are told from a call" {
	local deep

	deep=$(printf 'd/%.0s' {1..130})
	trace file 1 -e blocked-time --filter 'syscall == flock'
	same "$(ask '.[].args.object')" "$(pwd -P)/locked"
	trace fault 1 -e blocked-time -g --filter 'syscall == page-fault && waker == peer && state == S'
	same "$(ask '.[] | [.args.object, (.stack | names | test("touch_page wait_for_it"))]')" '[null,true]'
	trace stop 1 -e blocked-time --filter 'state == T'
	same "$(ask '.[].args.waker')" peer
	mkdir -p "$deep"
	cd "$deep"
	trace file 1 -e blocked-time --filter 'syscall == flock'
	matches "$(ask '.[].args.object')" '^\.\.\.(/d){127}/locked$'
}

# bats test_tags=smoke
@test "a descriptor that was closed during a wait, or before the run, does not name the new file" {
	local input

	trace replaced 1 -e blocked-time --filter 'syscall == read && state == S && comm == waiter'
	same "$(ask '.[].args | [.waker, .object]')" '["peer",null]'
	mkfifo input
	exec {input}<>input
	spawn waiter reused 1 <&"$input" >ready
	await test -s ready
	run -0 btscript -F trace -e blocked-time --filter 'syscall == read' --timeout 10 -p "$spawned"
	contains "$output" 'syscall=read partial=1'
}

@test "a thread's waits add up to its counters, to the nanosecond, and come in order" {
	local way

	for way in pipe timer; do
		trace $way 10 -g -e syscalls:sys_enter_getppid,blocked-time,runq-wait --counters blocked-time,runq-wait
		same "$(ask 'map(.time_ns) | . == sort')" true
		same "$(ask 'map(select(.counters)) as [$from, $to] |
			map(select(.tid == $to.tid and .duration_ns and .time_ns > $from.time_ns and .time_ns <= $to.time_ns)) |
			group_by(.event) | map({(.[0].event): map(.duration_ns) | add}) | add == $to.counters')" true
	done
}

# bats test_tags=smoke
@test "threads that hung before the run are shown at its end, even if they overflow the ring" {
	start_hung 100
	run -0 btscript -j -o out -g -e blocked-time --buffer-size 128K --timeout 100 -p "$hung"
	same "$output" ""
	same "$(ask 'map([.comm, .args.state, .args.syscall, .args.waker, .args.partial,
		(.stack | names | test("wait_on_word hang|wait_for_it main"))] | join(" ")) |
		group_by(.)[] | "\(length) \(.[0])"')" $'100 hung S futex  1 true\n1 waiter S read  1 true'
	same "$(ask 'map(select(.comm == "hung").args.object) | unique[]')" "$object"
	same "$(ask 'map([.time_ns, .duration_ns]) | unique | length')" 1
}

@test "a wait that began before the run is cut at its start, and has its waker from outside" {
	start_hung 0
	spawn btscript -j -o out --wakers -e blocked-time --filter 'syscall == read' -p "$hung"
	await is_running "$spawned"
	echo >input
	reap "$spawned"
	same "$(ask '.[] | [.args.partial, .args.waker_pid, (.stack | names | test("wait_for_it main")),
		any(.waker_stack[].dso; . and test("/bash$"))]')" "[1,$BASHPID,true,true]"
}

@test "a stack goes on past the kernel's return probe" {
	btscript -j -o out -g --kernel-returns --span uprobe:waiter_jumping:wait_for_it -e blocked-time \
		--filter 'syscall == read' -- waiter_jumping pipe 2 >object
	same "$(ask 'map(select(.event == "blocked-time").stack | names | test("read_byte main")) | join(" ")')" 'true true'
}

@test "--call-graph fp walks the frames of a thread that hangs" {
	start_hung 0
	btscript -j -o out --call-graph fp -e blocked-time --timeout 50 -p "$hung"
	same "$(ask '.[] | any(.stack[].dso; . and test("libc"))')" true
}

@test "--wall makes each thread exactly as wide as the run, whatever it does" {
	spawn waiter timer 1000000
	await has_spinner "$spawned"
	btscript --wall --freq 200 --timeout 500 -p "$spawned" -w data
	btscript -i data --format folded >profile
	same "$(awk -F'[; ]' '{ sum[$1] += $NF } END { print length(sum), sum["waiter"] - sum["spinner"], (sum["waiter"] > 4e8) }' profile)" '2 0 1'
	grep -Eq '^waiter;.*;main;wait_for_it;nap;.*;\[blocked\] [0-9]+$' profile
	grep -Eq '^spinner;.*;spin;.*;\[runq\] [0-9]+$' profile
	grep -Eq '^spinner;.*;spin [0-9]+$' profile
}

@test "--wall takes in a thread from its birth to its end, even if no sample falls in it" {
	trace futex 3 --wall --freq 1
	# Its end lies between that of its last wait and the time of its last line.
	same "$(ask 'map(select(.tid != .pid)) | ((first | start) + (map(.duration_ns // .period) | add)) as $ended |
		[$ended > (map(select(.duration_ns)) | last.time_ns), $ended <= last.time_ns, last.event]')" \
		'[true,true,"cpu-clock"]'
}

# bats test_tags=host
@test "--slower, --filter and tables choose the same waits live as from a recording" {
	local all

	btscript -e blocked-time,runq-wait -w data -- waiter pipe 20 >object
	all=$(btscript -i data -j | jq -sc 'map(select(.duration_ns > 1500000))')
	same "$(btscript -i data -j --slower 1.5ms | jq -sc .)" "$all"
	same "$(btscript -i data -j -e blocked-time,runq-wait --filter 'duration > 1500000' | jq -sc .)" "$all"
	same "$(btscript -i data -j -e blocked-time --filter 'object ~ "pipe:*"' --by waker | jq -c '[.key.waker, .count]')" \
		'["peer",20]'
	contains "$(btscript -i data --hist)" ' ms'
	refuses 2 "no waker's stack was recorded" btscript -i data --wakers
	trace pipe 20 -e blocked-time --slower 1.5ms --wakers -F +ppid
	same "$(ask '[(planted | length), all(.duration_ns > 1500000), all(planted[]; .waker_stack != [] and .ppid > 1)]')" \
		'[20,true,true]'
	trace pipe 2 -e blocked-time --filter 'syscall == read && uid == 0' -e blocked-time --filter 'waker == peer && state == S'
	same "$(ask 'map(select(.args.syscall == "read")) | length')" 4
}

# bats test_tags=host
@test "beside spans, --slower leaves waits alone" {
	trace pipe 2 --span syscalls:getppid --slower 1000s -e blocked-time --filter 'syscall == read'
	same "$(ask 'map(.event) | join(" ")')" 'blocked-time blocked-time'
}

# bats test_tags=host
@test "the sample of version 2 prints what it always did, in every format" {
	local format

	for format in text json csv folded chrome; do
		btscript -i "$SAMPLE.data" --format $format | diff - "$SAMPLE.$format"
	done
	btscript -i "$SAMPLE.data" -w - | btscript -i - -j | diff - "$SAMPLE.json"
	contains "$(btscript -i "$SAMPLE.data" --header-only)" 'recording, version 2'
	contains "$(btscript -i "$SAMPLE.data" -e cpu-clock -w - | btscript -i - --header-only)" 'recording, version 1'
}

# bats test_tags=host
@test "what is missing is said before the command starts" {
	share btscript
	refuses 125 "CAP_BPF and CAP_PERFMON" as_nobody ./btscript --wall -- touch started
	refuses 2 "--wakers needs waits" btscript --wakers -e runq-wait -- touch started
	refuses 2 "--slower needs spans or waits" btscript --slower 1ms -e cpu-clock -- touch started
	refuses 2 "unknown name 'cause'" btscript -e blocked-time --filter 'cause == woken' -- touch started
	[[ ! -e started ]]
}
