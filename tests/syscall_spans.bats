#!/usr/bin/env bats
# --span syscalls:NAME and --span process; see tests/workloads/calls.c.

load helpers

setup() {
	common_setup
	needs_bpf
}

# Runs btscript, which must have nothing to say, and prints its text without durations or addresses.
trace() {
	btscript -F trace "$@" >trace.out 2>trace.err
	cat trace.err >&2
	sed -E 's/^ //; s/ duration=[0-9]+\.[0-9]{6}$/ +/; s/0x[0-9a-f]{8,}/ADDR/g' trace.out trace.err
}

# counts FLAG... prints the first key and the count of each row, in order.
counts() {
	btscript -x, "$@" | awk -F, 'NR > 1 { print $1, $2 }' | sort | xargs
}

record_with_perf() {
	HOME=$PWD in_tracefs perf record -q --no-bpf-event "$@"
}

PATHS='openat(AT_FDCWD, "made", O_WRONLY|O_CREAT|O_TRUNC, 0640) = 3 +
openat(AT_FDCWD, "missing", O_RDONLY|O_CLOEXEC) = -1 ENOENT +
openat(AT_FDCWD, "made/below", O_RDWR) = -1 ENOTDIR +
openat(AT_FDCWD, "=1\n\"odd\"", O_RDONLY) = -1 ENOENT +
symlinkat("made", AT_FDCWD, "link") = 0 +
readlinkat(AT_FDCWD, "link", ADDR, 16) = 4 +
exit_group(0) = ?'

# bats test_tags=smoke,cross
@test "calls read as in strace, with paths from untouched pages" {
	same "$(trace --span 'syscalls:openat,syscalls:*linkat,syscalls:exit_group' calls paths | tail -n 7)" "$PATHS"
}

@test "JSON and CSV keep numbers as numbers" {
	btscript -j --span syscalls:close,syscalls:exit_group calls paths | tail -n 3 >out
	same "$(jq -c '[.event, .args, has("duration_ns")]' out)" \
		'["syscalls:close",{"fd":3,"ret":0,"errno":null},true]
["syscalls:close",{"fd":-1,"ret":-9,"errno":"EBADF"},true]
["syscalls:exit_group",{"error_code":0,"ret":null,"errno":null},false]'
	rm link
	btscript -x, -F trace --span syscalls:openat --filter 'errno == ENOTDIR' calls paths >out
	same "$(cut -d, -f1-6 out)" $'dfd,filename,flags,mode,ret,errno\n-100,made/below,2,0,-20,ENOTDIR'
}

@test "results and arguments serve as filters and keys" {
	same "$(counts --span syscalls:openat --filter 'ret < 0' --by errno calls paths)" 'ENOENT 2 ENOTDIR 1'
	rm link
	same "$(counts --span syscalls:openat --filter 'filename ~ "m*"' --by filename calls paths)" \
		'made 1 made/below 1 missing 1'
	rm link
	same "$(counts --span 'syscalls:*' --filter 'errno == ENOENT && flags & O_CLOEXEC || fd == -1 && ret < 0' \
		--by event calls paths)" 'syscalls:close 1 syscalls:openat 1'
}

@test "socket addresses have their family and port" {
	btscript -j --span syscalls:connect,syscalls:accept4 calls sockets >out
	same "$(jq -c '.args | [.uservaddr // .upeer_sockaddr, .family, .port]' out | uniq)" \
		'["127.0.0.1:80","AF_INET",80]
["127.0.0.1:5000","AF_INET",5000]
["[::1]:443","AF_INET6",443]
[null,null,null]
["sock","AF_UNIX",null]
[null,null,null]
["@hidden","AF_UNIX",null]
[null,null,null]'
	rm sock
	same "$(trace --span syscalls:bind,syscalls:socket --filter 'port == 443 || family == AF_INET6' calls sockets)" \
		'socket(AF_INET6, SOCK_STREAM|SOCK_CLOEXEC, 0) = 4 +
socket(AF_INET6, SOCK_STREAM, 0) = 5 +
bind(4, "[::1]:443", 28) = 0 +'
}

@test "an address is not read past a buffer that is too short for it" {
	local spans=(--span 'syscalls:getsockname,syscalls:recvfrom') file

	btscript -j "${spans[@]}" calls short >live
	rm socket
	btscript -w data "${spans[@]}" calls short
	btscript -j -i data "${spans[@]}" >replayed
	for file in live replayed; do
		same "$(jq -c '[(.args | .usockaddr // .addr, .family, .port), .truncated != null]' $file | uniq -c | xargs)" \
			"$(xargs <<<'2 [null,null,null,false] 2 [null,AF_INET,null,false] 4 [null,AF_INET,80,false]
				2 [127.0.0.1:80,AF_INET,80,false] 2 [null,AF_INET6,443,false] 2 [soc,AF_UNIX,null,true]')"
	done
	same "$(jq -c '.args | keys_unsorted' live | head -n 1)" \
		'["fd","usockaddr","usockaddr_len","ret","errno","family","port"]'
	rm socket
	same "$(counts --span syscalls:getsockname --by usockaddr calls short)" '127.0.0.1:80 1 ? 5 soc... 1'
}

# bats test_tags=smoke,cross
@test "an exec has its command line, whatever call or thread makes it" {
	local at='execveat(AT_FDCWD, "/proc/self/exe", ["second", "thread"], NULL, 0) = 0 +'

	same "$(trace --span 'syscalls:exec*' "$WORKLOADS/calls" execs)" \
		"execve(\"$WORKLOADS/calls\", [\"$WORKLOADS/calls\", \"execs\"], ?) = 0
execve(\"/proc/self/exe\", [\"first\", \"at\", \"it's\", \"\"], ADDR) = 0 +
$at
execve(\"/proc/self/exe\", [\"third\", \"none\"], ADDR) = 0 +"
	same "$(trace --span syscalls:execveat calls execs)" "$at"
}

@test "a long command line is marked as cut, and a failed exec has its own" {
	local long

	printf -v long '%3000s' ''
	btscript -j --span syscalls:execve,process --filter 'argv ~ "true*"' env true "$long" "$long" >out
	same "$(jq -c '[(.args.argv | map(length)), .truncated]' out | sort -u)" '[[4,3000,1090],["argv"]]'
	same "$(trace --span syscalls:execve --filter 'ret < 0' sh -c 'env ./none a 2>&-; true')" \
		'execve("./none", ["./none", "a"], ADDR) = -1 ENOENT +'
}

@test "a call that is interrupted has no result, and a fork's child no line" {
	trace --span 'syscalls:read,syscalls:clock_nanosleep,syscalls:restart_syscall,syscalls:rt_sigreturn' \
		--span 'syscalls:clone*' calls signals >out
	same "$(grep -c ^clone out)" 1
	same "$(grep -v ^clone out | tail -n 5)" 'read(50, ADDR, 1) = ? ERESTARTSYS +
rt_sigreturn() = ?
read(50, ADDR, 1) = 1 +
clock_nanosleep(CLOCK_REALTIME, 0, ADDR, NULL) = ? ERESTART_RESTARTBLOCK +
restart_syscall() = ? ERESTART_RESTARTBLOCK +'
}

# bats test_tags=x86
@test "32-bit calls do not pass for others, and are counted" {
	local events

	run -0 btscript --span syscalls:writev calls 32-bit
	contains "$output" '3 system calls of 32-bit code were left out'
	[[ $output != *'writev('* ]]
	for events in syscalls:sys_{enter,exit,'*'}_writev; do
		run -0 btscript -e "$events" calls 32-bit
		contains "$output" ': 3 system calls of 32-bit code were left out'
		[[ $output != *'_writev:'* ]]
		run -0 btstat -x, -e "$events" calls 32-bit
		contains "$output" ' 3 system calls of 32-bit code were left out'
		matches "$output" '0,,syscalls:sys_e[a-z]*_writev,'
	done
}

@test "calls under way at either end of a run make no noise" {
	mkfifo input
	spawn cat <>input >echoed
	local cat=$spawned

	await grep -q pipe "/proc/$cat/wchan"
	spawn btscript -F trace --span syscalls:read,syscalls:write -p "$cat" >out 2>&1
	await is_running "$spawned"
	echo hello >input
	await grep -q write out
	await grep -q pipe "/proc/$cat/wchan"
	kill -INT "$spawned"
	reap "$spawned"
	matches "$(<out)" '^write\(1, 0x[0-9a-f]+, 6\) = 6 duration=[0-9.]+$'
}

@test "--slower leaves out a call that has no duration" {
	same "$(trace --span 'syscalls:exit_group,syscalls:clock_nanosleep' --slower 1ms sleep 0.01)" \
		'clock_nanosleep(CLOCK_REALTIME, 0, ADDR, ADDR) = 0 +'
}

# bats test_tags=smoke,cross
@test "a process lasts from its exec to its exit, or to its next exec" {
	btscript -j --span process calls execs >out
	same "$(jq -c '[.event, .comm, .args]' out)" \
		'["process","calls",{"argv":["calls","execs"],"status":null}]
["process","exe",{"argv":["first","at","it'\''s",""],"status":null}]
["process","exe",{"argv":["second","thread"],"status":null}]
["process","exe",{"argv":["third","none"],"status":0}]'
	same "$(jq -s '. as $all | [range(1; 4) | $all[.].time_ns - $all[.].duration_ns - $all[. - 1].time_ns] | max' out)" 0
}

@test "a process has its last thread's status, or its signal, and a script its own words" {
	printf '#!/bin/sh -e\nkill -KILL $$\n' >script
	chmod +x script
	same "$(trace --span process --filter 'status != 0' sh -c 'exec 2>&-; calls orphan; (exit 5); ./script "a b"; true')" \
		'argv=["calls", "orphan"] status=7 +
argv=["./script", "a b"] status=137 +'
	same "$(btscript -x, --span process --by argv --filter 'comm == true' env true "a b" | cut -d, -f1,2)" \
		$'argv,count\ntrue \'a b\',1'
}

# bats test_tags=host
@test "a span's own field hides that of --with" {
	btscript -j -F trace --span process --with 'uprobe:pool:work(status)' pool queue 1 >out
	matches "$(<out)" '"args":\{"argv":\["pool","queue","1"\],"status":0\}'
}

# bats test_tags=host
@test "a recording gives what a live run gives" {
	btscript -w all --span 'syscalls:*,process' sh -c 'calls sockets; calls execs; exec calls paths'
	same "$(trace -i all --span 'syscalls:openat,syscalls:*linkat,syscalls:exit_group' | tail -n 7)" "$PATHS"
	same "$(counts -i all --span syscalls:connect --by family)" 'AF_INET 1 AF_INET6 1 AF_UNIX 2'
	same "$(trace -i all --span process --filter 'argv ~ "first*"')" "argv=[\"first\", \"at\", \"it's\", \"\"] +"
}

# bats test_tags=host
@test "files of plain tracepoints give as much as they have" {
	local file events=sched:sched_process_exec,sched:sched_process_exit

	needs_program perf
	events+=,syscalls:sys_enter_close,syscalls:sys_exit_close,syscalls:sys_enter_openat,syscalls:sys_exit_openat
	btscript -w ours -e "$events" "$WORKLOADS/calls" paths
	rm link
	record_with_perf -o theirs -e "$events" "$WORKLOADS/calls" paths
	for file in ours theirs; do
		same "$(trace -i $file --span syscalls:close --filter 'ret < 0')" 'close(-1) = -1 EBADF +'
		matches "$(trace -i $file --span syscalls:openat --filter 'errno == ENOTDIR')" \
			'^openat\(AT_FDCWD, ("made/below"|ADDR), O_RDWR\) = -1 ENOTDIR \+$'
		same "$(trace -i $file --span process)" "argv=[\"$WORKLOADS/calls\"]... +"
	done
	refuses 2 '--span block:io takes block:block_rq_issue and' btscript -i theirs --span block:io
}

@test "in a file of plain tracepoints, a process ends with its last thread" {
	btscript -w data -e sched:sched_process_exec,sched:sched_process_exit sh -c 'calls orphan; calls execs'
	btscript -i data -j >hits
	btscript -i data -j --span process >spans
	same "$(jq -s length spans)" 6
	same "$(jq -sc 'group_by(.pid) | map(last.time_ns)' spans)" "$(jq -sc 'group_by(.pid) | map(last.time_ns)' hits)"
}

# bats test_tags=host
@test "mistakes are refused" {
	refuses 2 'did you mean ENOENT' btscript --span syscalls:openat --filter 'errno == ENOEMT' true
	refuses 2 'expected a number, or' btscript --span syscalls:openat --filter 'flags & O_CREATE' true
	refuses 2 "unknown name 'port'" btscript --span syscalls:read --filter 'port == 1' true
	refuses 2 'drop --key' btscript --span syscalls:read --key fd true
	refuses 2 'drop the list' btscript --span 'block:io(disk)' true
}
