#!/usr/bin/env bats
# Every thread of a target is followed, and credited with exactly what it did.

load helpers

setup() {
	common_setup
	needs_bpf
}

# counts EVENT: "name count" for each thread with a count in counts.csv, added over the intervals.
counts() {
	awk -F, -v event="$1" '
		{ at = $1 ~ /^ *[0-9]+\.[0-9]+$/ }
		$(at + 4) == event && $(at + 2) > 0 { sum[$(at + 1)] += $(at + 2) }
		END { for (id in sum) { name = id; sub(/-[0-9]+$/, "", name); print name, sum[id] } }
	' counts.csv | sort | paste -sd' '
}

per_thread() {
	btstat --per-thread -x, -o counts.csv "$@"
}

# Starts a scenario that waits for a byte, which `go` gives it, and sets $target to its pid.
start_family() {
	mkfifo input
	exec 7<>input
	spawn family "$@" <input >ready 7>&-
	target=$spawned
	await test -s ready
}

attach() {
	spawn btstat --per-thread -x, -o counts.csv "$@" 7>&-
	tool=$spawned
	await is_running "$tool"
}

go() {
	printf x >&7
	reap "$tool"
	same "$status" 0
}

# bats test_tags=smoke,cross
@test "threads that have exited keep their exact counts of a probe and of a system call" {
	per_thread -e sdt_family:work,syscalls:sys_enter_getppid family stairs
	same "$(counts sdt_family:work)" "stair1 1000 stair2 2000 stair3 3000 stair4 4000"
	same "$(counts syscalls:sys_enter_getppid)" "stair1 1000 stair2 2000 stair3 3000 stair4 4000"
}

@test "intervals add up to the same counts" {
	per_thread -I 1 -e sdt_family:work family stairs
	same "$(counts sdt_family:work)" "stair1 1000 stair2 2000 stair3 3000 stair4 4000"
}

@test "children and grandchildren are counted, through an exec and under a shell" {
	per_thread -e sdt_family:work family tree
	same "$(counts sdt_family:work)" "gen1 100 gen2 200"
	per_thread -e "usdt:$WORKLOADS/family:family:work" sh -c 'family tree; true'
	same "$(counts sdt_family:work)" "gen1 100 gen2 200"
}

@test "--no-inherit keeps new threads and leaves out new processes" {
	per_thread -i -e sdt_family:work family stairs
	same "$(counts sdt_family:work)" "stair1 1000 stair2 2000 stair3 3000 stair4 4000"
	per_thread -i -e sdt_family:work,syscalls:sys_enter_getppid family tree
	same "$(counts sdt_family:work)$(counts syscalls:sys_enter_getppid)" ""
}

# bats test_tags=smoke
@test "-p counts threads born before and after attaching" {
	start_family late
	attach -e sdt_family:work -p "$target"
	go
	same "$(counts sdt_family:work)" "late0 1000 late1 1000 late2 1000 late3 1000 late4 1000 late5 1000"
}

@test "-t counts a thread and those it creates, and no others" {
	start_family late
	attach -e sdt_family:work -t "$target"
	go
	same "$(counts sdt_family:work)" "late3 1000 late4 1000 late5 1000"
}

@test "a process whose leader has exited is counted until its last thread has" {
	start_family orphan
	attach -e syscalls:sys_enter_getppid,sdt_family:work -p "$target"
	go
	same "$(counts syscalls:sys_enter_getppid)" "stair1 1000"
	same "$(counts sdt_family:work)" "stair1 1000"
}

@test "a thread that execs in its leader's place stays one thread" {
	per_thread -e sdt_family:work family usurp
	same "$(counts sdt_family:work)" "family 1 gen2 210"
}

@test "the hits of a thread that has taken its leader's place have the leader's tid" {
	btscript -j -o hits.json -e sdt_family:work family usurp
	same "$(jq '.pid == .tid' hits.json | uniq -c | xargs)" "1 true 10 false 200 true"
}

# bats test_tags=host
@test "among more live threads than there are seats, each hit is its own thread's" {
	btscript -F tid -o tids -e sdt_family:work family encore 5000
	same "$(sort tids | uniq -c | awk '{ print $1 }' | uniq -c | xargs)" "5000 2"
}

# bats test_tags=rt
@test "a burst of births at a real-time priority is followed" {
	per_thread -e "usdt:$WORKLOADS/family:family:work" taskset -c 0 chrt -f 50 family throng 200
	same "$(grep -c '^brief-[0-9]*,1,,sdt_family:work' counts.csv)" 200
}

@test "a reused tid gets a new row, under the id of the tool's pid namespace" {
	unshare -pf --mount-proc btstat --per-thread -x, -o counts.csv -e sdt_family:work family reuse 777
	same "$(grep -o '^stair[^,]*,[0-9]*' counts.csv | sort | paste -sd' ')" \
		"stair1-777,1000 stair2-777,2000 stair3-777,3000"
}

@test "a fork storm is counted child by child" {
	per_thread -e sdt_family:work family storm 250
	same "$(grep -c '^brief-[0-9]*,1,' counts.csv)" 1000
}

@test "threads past --max-threads are pooled and reported, and the total stays exact" {
	run per_thread --max-threads 16 -e sdt_family:work family throng 100
	contains "$output" "85 threads came past the limit"
	contains "$output" "--max-threads"
	same "$(grep -c '^brief-[0-9]*,1,' counts.csv)" 15
	contains "$(<counts.csv)" "[overflow],85,"
}

# bats test_tags=smoke,cross
@test "switches and faults add up to what the kernel says of the process" {
	local switches

	read -r _ switches < <(per_thread -e cs ping_pong 2000 | tail -1)
	# The process does not see the few switches before and after its main().
	between "$(awk -F, '$4 == "cs" { sum += $2 } END { print sum }' counts.csv)" "$switches" $((switches + 50))
}

@test "a command is counted from its exec, as perf counts it" {
	per_thread -e syscalls:sys_enter_execve,syscalls:sys_exit_execve,sched:sched_process_exec,task:task_rename true
	same "$(counts syscalls:sys_enter_execve)" ""
	same "$(counts task:task_rename)" "true 1"
	same "$(counts syscalls:sys_exit_execve) $(counts sched:sched_process_exec)" "true 1 true 1"
}

@test "perf and btstat on the same tracepoints are both exact" {
	needs_program perf
	# With a filter, the program hangs on perf's own side of the tracepoint.
	unshare -m btstat --per-thread -x, -o counts.csv -e sched:sched_process_fork --filter 'comm == "none"' \
		-e syscalls:sys_enter_getppid \
		perf stat -x, -o perf.csv -e syscalls:sys_enter_getppid,sched:sched_process_fork family stairs
	contains "$(counts syscalls:sys_enter_getppid)" "stair1 1000 stair2 2000 stair3 3000 stair4 4000"
	same "$(grep -o '^[0-9][0-9]*' perf.csv | paste -sd' ')" "10000 4"
}

# bats test_tags=host
@test "a tracepoint in interrupts is counted beside a busy one, and no hit is skipped" {
	local events=raw_syscalls:sys_enter,timer:hrtimer_expire_entry ours theirs

	needs_program perf
	run unshare -m perf stat -x, -o perf.csv -e "$events" sh -c \
		"btstat --per-thread -I 1 -x, -o counts.csv -e $events,syscalls:sys_enter_getppid family plain 200000"
	same "$output" ""
	same "$(counts syscalls:sys_enter_getppid)" "gen2 200000"
	# perf also counts btstat itself, so it is the upper bound.
	ours=$(awk -F, '$5 == "timer:hrtimer_expire_entry" { sum += $3 } END { print sum }' counts.csv)
	theirs=$(awk -F, '$3 == "timer:hrtimer_expire_entry" { print $1 }' perf.csv)
	between "$ours" 1 "$theirs"
}

# bats test_tags=host,unsanitized
@test "100,000 short threads each have a row, in 64 MiB and 256 descriptors" {
	needs_program /usr/bin/time
	ulimit -n 256
	/usr/bin/time -f %M -o peak btstat --per-thread -I 100 -x, -o counts.csv \
		-e sdt_family:work,task-clock,cs,faults family brief 100000
	same "$(grep -c ',brief-[0-9]*,1,,sdt_family:work' counts.csv)" 100000
	same "$(awk -F, '$5 == "sdt_family:work" { sum += $3 } END { print sum }' counts.csv)" 100000
	between "$(<peak)" 1 65536
}

# bats test_tags=host
@test "20,000 live threads each have a row, under a soft limit that the command keeps" {
	ulimit -Sn 64
	run per_thread -e "usdt:$WORKLOADS/family:family:work,task-clock,cs,migrations,faults,minor-faults" \
		sh -c 'ulimit -Sn; family throng 20000'
	same "$output" 64
	same "$(grep -c '^brief-[0-9]*,1,,sdt_family:work' counts.csv)" 20000
}

@test "too few descriptors is an error that names the limit" {
	ulimit -n 20
	refuses 125 "Too many open files" btstat --per-thread -e faults,minor-faults,major-faults touch started
	[[ ! -e started ]]
}
