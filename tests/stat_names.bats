#!/usr/bin/env bats
# Threads that change their names.

load stat

setup() {
	needs_bpf
	common_setup
}

# bats test_tags=smoke,cross
@test "--per-comm credits the name under which counts were made" {
	count --per-comm -e "$GETPPID,task-clock,runq-wait,blocked-time" renames 1000
	same "$(picks comm,count "event=$GETPPID" 'count=[1-9].*')" \
		"job,2000 pool,1000 first,100 second,20 third,3"
	between "$(sum comm=first 'event=.*-(clock|wait|time)')" 100 1e9
	between "$(sum comm=second 'event=runq-wait|blocked-time')" 50 1e9
	between "$(sum comm=second event=task-clock)" 45 1e9
	between "$(sum comm=third event=task-clock)" 25 1e9
}

@test "a child counts under its parent's name until it execs" {
	count --per-comm -e syscalls:sys_enter_execve,syscalls:sys_enter_exit_group \
		sh -c 'renames; renames; :'
	same "$(picks comm,count 'count=[1-9].*')" "sh,2 renames,2 sh,1"
}

@test "--per-thread keeps a renamed thread in one row, under its last name" {
	count --per-thread -e "$GETPPID" renames 10
	same "$(picks thread,count)" "third,123 pool,30"
}
