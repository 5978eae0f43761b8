#!/usr/bin/env bats
# Each spelling of -e, and --list, on this machine. Other machines are in unit/resolve_test.c.

load helpers

# counts FLAGS...: "name=count ..." for a run of the workload.
counts() {
	btstat -x ';' -o counts.csv "$@" -- requests || return
	awk -F ';' 'NF > 1 { printf "%s%s=%s", sep, $3, $1; sep = " " }' counts.csv
}

# names FLAGS...: the first word of each line of a listing.
names() {
	btstat --list "$@" >list.txt || return
	awk '{ printf "%s%s", sep, $1; sep = " " }' list.txt
}

# Runs a command where tracefs is not mounted, and fails if it is mounted afterwards.
without_tracefs() {
	# shellcheck disable=SC2016
	unshare -m sh -ec 'while umount /sys/kernel/tracing 2>/dev/null; do :; done
		before=$(cat /proc/self/mounts)
		"$@"
		[ "$before" = "$(cat /proc/self/mounts)" ]' sh "$@"
}

# bats test_tags=host
@test "counters keep the name that was typed, twice if it was typed twice" {
	needs_bpf
	matches "$(counts -e faults,page-faults -e 'faults/name=f/, faults')" \
		'^faults=([0-9]+) page-faults=([0-9]+) f=([0-9]+) faults=([0-9]+)$'
	same "${BASH_REMATCH[*]:2}" "${BASH_REMATCH[1]} ${BASH_REMATCH[1]} ${BASH_REMATCH[1]}"
	((BASH_REMATCH[1] > 0))
}

@test "user and kernel counts add up, in a group too" {
	needs_bpf
	matches "$(counts -e 'faults,faults:u,faults:k,{faults,cs}:u')" \
		'^faults=([0-9]+) faults:u=([0-9]+) faults:k=([0-9]+) faults=([0-9]+) cs=0$'
	same "$((BASH_REMATCH[2] + BASH_REMATCH[3]))" "${BASH_REMATCH[1]}"
	same "${BASH_REMATCH[4]}" "${BASH_REMATCH[2]}"
	((BASH_REMATCH[2] > 0 && BASH_REMATCH[3] > 0))
}

# bats test_tags=host
@test "a PMU of /sys takes terms" {
	needs_bpf
	matches "$(counts -e faults,software/config=2/)" '^faults=([0-9]+) software/config=2/=([0-9]+)$'
	same "${BASH_REMATCH[2]}" "${BASH_REMATCH[1]}"
}

# bats test_tags=host
@test "times have their units" {
	needs_bpf
	btstat -x, -o counts.csv -e task-clock,cpu-clock,runq-wait,blocked-time,duration_time,cs true
	same "$(awk -F, 'NF > 1 { printf "%s:%s ", $3, $2 }' counts.csv)" \
		"task-clock:msec cpu-clock:msec runq-wait:msec blocked-time:msec duration_time:ns cs: "
}

# bats test_tags=pmu
@test "a generic name, a raw code and a PMU's terms count the same instructions" {
	matches "$(counts -e '{instructions,r8,armv8_pmuv3/event=8,name=a/,inst_retired}:u')" \
		'^instructions=([0-9]+) r8=([0-9]+) a=([0-9]+) inst_retired=([0-9]+)$'
	same "${BASH_REMATCH[*]:2}" "${BASH_REMATCH[1]} ${BASH_REMATCH[1]} ${BASH_REMATCH[1]}"
	contains "$(names instructions)" instructions
}

# bats test_tags=host,x86
@test "breakpoints count writes and calls" {
	needs_bpf
	read -r variable function < <(requests addresses)
	same "$(counts -e "mem:$variable/8:w:u,mem:$function:x/name=calls/")" \
		"mem:$variable/8:w:u=100 calls=100"
	refuses 125 "a multiple of the length" btstat -e mem:0x1001/8 true
}

# bats test_tags=rt
@test "tracepoints are counted by name and by glob" {
	needs_bpf
	same "$(counts -e 'syscalls:sys_*_lseek,sig*:signal_gen?rate,syscalls:sys_enter_prctl/name=p/')" \
		"syscalls:sys_enter_lseek=100 syscalls:sys_exit_lseek=100 signal:signal_generate=5 p=4"
}

@test "tracepoints need no mounted tracefs, and none is left mounted" {
	needs_bpf
	without_tracefs btstat -x, -o counts.csv -e syscalls:sys_enter_lseek requests
	contains "$(<counts.csv)" "100,,syscalls:sys_enter_lseek,"
	without_tracefs btscript -o lines.txt -e signal:signal_generate requests
	same "$(grep -c 'signal:signal_generate: sig=1[02] ' lines.txt)" 5
}

# bats test_tags=rt
@test "a system call whose tracepoint has another name is found by its number" {
	needs_bpf
	btscript -F event -o lines.txt -e 'syscalls:sys_*_newuname' -- uname
	same "$(xargs <lines.txt)" "syscalls:sys_enter_newuname: syscalls:sys_exit_newuname:"
}

@test "every form of probe is counted under its printed name" {
	needs_bpf
	same "$(counts -e 'sdt_requests:*' -e "usdt:$WORKLOADS/requests:req*:end" \
		-e "uprobe:$WORKLOADS/requests:handle,uretprobe:requests:hand[l]e")" \
		"sdt_requests:begin=100 sdt_requests:end=100 sdt_requests:end=100 \
probe_requests:handle=100 probe_requests:handle__return=100"
}

# bats test_tags=host
@test "a path may hold punctuation" {
	needs_bpf
	mkdir '12:30, {a}'
	cp "$WORKLOADS/requests" '12:30, {a}/app'
	btstat -x, -o counts.csv -e 'usdt:12\:30, {a}/app:requests:end,cs' '12:30, {a}/app'
	contains "$(<counts.csv)" "100,,sdt_requests:end,"
}

@test "arguments have defaults, names and types" {
	needs_bpf
	first_args() {
		btscript -F trace -o lines.txt -e "$1" -- requests || echo failed
		sed -n '1 { s/^ *([^)]*) *//; s/ *$//; p }' lines.txt
	}
	matches "$(first_args sdt_requests:begin)" '^arg1=-10 arg2=[0-9]+ arg3=18446744073709551615 arg4=0.5$'
	same "$(first_args 'sdt_requests:begin(id:hex,path:str[3],left:int)')" 'id=0xfffffff6 path="/in" left=-1'
	same "$(first_args 'uprobe:requests:handle(i:s32,path:str[i])')" 'i=-10 path=?'
	same "$(first_args 'sdt_requests:begin(_,_,_,weight)')" weight=0.5
	same "$(first_args 'sdt_requests:begin()')" ""
	same "$(first_args uprobe:requests:handle)" ""
	same "$(first_args 'uprobe:requests:handle(i:s32,path:str)')" 'i=-10 path="/index"'
	matches "$(first_args uretprobe:requests:handle)" '^retval=-?[0-9]+$'
	same "$(first_args 'uretprobe:requests:handle(twice:s32)')" twice=-20
	same "$(first_args 'sdt_requests:begin(i:u8,_,left:x16)')" 'i=246 left=0xffff'
}

# bats test_tags=host
@test "a mistake in an event is pointed at, and the command is not started" {
	needs_bpf
	for tool in btstat btscript; do
		run -2 "$tool" -e cs,page-fualts touch started
		same "$output" "$tool: unknown event 'page-fualts'; did you mean page-faults?
  cs,page-fualts
     ^"
	done
	while IFS='|' read -r event message; do
		refuses 2 "$message" btstat -e "$event" touch started
	done <<-'END'
		|expected an event
		{cs,faults|expected , or }
		cs:z|unknown modifier
		cs:S|the modifier S is not supported
		sched:sched_swich|did you mean sched:sched_switch
		sched_switch|did you mean sched:sched_switch
		nothing:*|no event matches 'nothing:*'; see --list
		sched:sched_switch:u|happens only in the kernel
		sched:sched_switch(a)|only USDT and function probes
		softwear/config=1/|did you mean software?
		software/event=1/|unknown term 'event' for software
		mem:main|expected an address
		uprobe:malloc|write uprobe:PATH:FUNCTION
		usdt:requests:requests:begni|did you mean
		usdt:requests:requests:end:k|happens only in user space
		usdt:requests:requests:end(a,b)|sdt_requests:end has 1 argument, not 2
		usdt:requests:requests:end(a:text)|unknown type 'text'
		uprobe:requests:handle(a:float)|registers that a probe cannot read
		uretprobe:requests:handle(_,b)|has 1 argument, not 2
		uprobe:requests:handle(a,b,c,d,e,f,g,h,i)|arguments in registers, not 9
	END
	[[ ! -e started ]]
}

# bats test_tags=host
@test "a software event is resolved without reading /sys or loading vendor names" {
	needs_bpf
	btscript -F trace -o opened.txt -e syscalls:sys_enter_openat -- \
		env ASAN_OPTIONS="$ASAN_OPTIONS:detect_leaks=0" btstat -o counts.txt -e task-clock true
	contains "$(<opened.txt)" counts.txt
	run -1 grep -E 'event_source|tracing|libpfm' opened.txt
}

# bats test_tags=host,x86
@test "vendor names come from libpfm4, and only they need it" {
	local library

	needs_bpf
	export LIBPFM_FORCE_PMU=skl
	matches "$(counts -e br_inst_retired.near_call:u)" '^br_inst_retired.near_call:u=.'
	library=$(/sbin/ldconfig -p | awk '$1 == "libpfm.so.4" { print $NF; exit }')
	# shellcheck disable=SC2016
	refuses 2 "install libpfm.so.4" unshare -m sh -ec 'mount --bind /dev/null "$1"
		btstat -e cs true
		btstat -e br_inst_retired.near_call true' sh "$library"
	contains "$output" "Performance counter stats"
}

@test "--list shows this machine's events, each in a spelling that -e takes" {
	needs_bpf
	btscript --list >all.txt
	same "$(grep -cE '^(task-clock|runq-wait|duration_time|sched:sched_switch) +\[' all.txt)" 4
	same "$(grep '^context-switches' all.txt | tr -s ' ')" "context-switches [software event, also cs]"
	# Only resolving is under test, and it fails at the first name that it does not know.
	mapfile -t flags < <(awk '!/vendor event|PMU event|^probe/ { print "-e"; print $1 }' all.txt)
	refuses 2 "unknown event 'last-of-all'" btstat "${flags[@]}" -e last-of-all true
}

# bats test_tags=host
@test "--list takes a glob or a part of a name" {
	needs_bpf
	same "$(names 'm??or-*')" "minor-faults major-faults"
	same "$(names _LSEEK)" "syscalls:sys_enter_lseek syscalls:sys_exit_lseek"
	refuses 2 "no event matches 'task-clcok'; did you mean task-clock?" btstat --list task-clcok
	refuses 125 "No space left" sh -c 'btstat --list >/dev/full'
}

# bats test_tags=host
@test "--list shows a command's probes with their arguments, and does not start it" {
	btscript --list -- requests addresses >list.txt
	same "$(tr -s ' ' <list.txt | grep -v ^sdt_lib)" \
		"sdt_requests:begin arg1=s32 arg2=u64 arg3=u64 arg4=f64 [1 site in $WORKLOADS/requests]
sdt_requests:end arg1=s32 [1 site in $WORKLOADS/requests]"
	same "$(names '*:e*' -- requests)" sdt_requests:end
	refuses 2 "did you mean sdt_requests:end" btscript --list sdt_requests:edn -- requests
	run -127 btscript --list -- no-such-program
	contains "$output" no-such-program
}

# bats test_tags=host
@test "--list shows the probes of a process" {
	spawn hits 1000000000000
	await grep -q hits "/proc/$spawned/comm"
	same "$(names 'sdt_hits:*' -p "$spawned")" sdt_hits:hit
}

# bats test_tags=host
@test "--list shows the probes and functions of a file" {
	same "$(names 'usdt:requests:*:*')" "usdt:requests:requests:begin usdt:requests:requests:end"
	same "$(names 'uprobe:requests:hand*')" uprobe:requests:handle
	same "$(names "uretprobe:$WORKLOADS/requests:hand*")" "uretprobe:$WORKLOADS/requests:handle"
	refuses 2 "one glob" btstat --list 'uprobe:requests:main,cs'
}

@test "without the right to read tracefs, --list shows the rest and -e says what is missing" {
	needs_bpf
	run -0 without_tracefs setpriv --bounding-set=-sys_admin btstat --list clock
	contains "$output" task-clock
	contains "$output" "cannot read the kernel's tracepoints"
	refuses 125 "run as root" without_tracefs setpriv --bounding-set=-sys_admin \
		btstat -e sched:sched_switch touch started
	[[ ! -e started ]]
}
