#!/usr/bin/env bats
# What btstat counts, for each kind of target and from each source.

load stat

setup() {
	needs_bpf
	common_setup
}

teardown() {
	end_spawned
	[[ -z ${CGROUP:-} ]] || await rmdir "$CGROUPS/$CGROUP"/{a,b} "$CGROUPS/$CGROUP"
	common_teardown
}

# Makes the cgroups $CGROUP/a and $CGROUP/b, and the script `work`, which calls 100 times in the
# first, 20 times in the second and 3 times outside.
make_cgroups() {
	CGROUPS=$(awk '$3 == "cgroup2" { print $2; exit }' /proc/self/mounts)
	[[ -w $CGROUPS ]] || missing "cgroup v2"
	CGROUP=btstat-test-$$
	mkdir -p "$CGROUPS/$CGROUP"/{a,b}
	cat >work <<-EOF
		sh -c 'echo \$\$ >$CGROUPS/$CGROUP/a/cgroup.procs; exec scripted in-a=calls:100'
		sh -c 'echo \$\$ >$CGROUPS/$CGROUP/b/cgroup.procs; exec scripted in-b=calls:20'
		scripted outside=calls:3
	EOF
}

@test "totals of a tracepoint equal perf's, from either source" {
	local work=(sh -c 'scripted a=calls:1000 b=calls:234; scripted c=thread:5')
	local expected

	needs_program perf
	expected=$(perf_count "$ITIMER" -- "${work[@]}")
	same "$expected" 1239
	count -e "$ITIMER" -- "${work[@]}"
	same "$(sum)" "$expected"
	count --bpf-counters -e "$ITIMER" -- "${work[@]}"
	same "$(sum)" "$expected"
}

@test "time and faults agree with perf on the same run" {
	needs_program perf
	start_scripted scripted a=mark:0,await:0,faults:2000,spin:300,mark:1,await:1
	mkfifo control ack
	spawn perf stat -x, -o perf.csv -e task-clock,page-faults -D -1 --control fifo:control,ack \
		-p "$workload" 2>/dev/null
	local perf=$spawned mode tools=()

	echo enable >control
	read -r _ <ack
	for mode in --scale --per-process; do
		start_counting btstat "$mode" -x, --header -o "out$mode" -e task-clock,page-faults -p "$workload"
		tools+=("$tool")
	done
	go 0
	await test -e mark-1
	kill -INT "$perf" "${tools[@]}"
	wait "$perf" "${tools[@]}" || true
	for mode in --scale --per-process; do
		mv -- "out$mode" out
		near "$(sum event=task-clock)" "$(awk -F, '$3 == "task-clock" { print $1 }' perf.csv)" 5
		near "$(sum event=page-faults)" "$(awk -F, '$3 == "page-faults" { print $1 }' perf.csv)" 1
	done
}

# bats test_tags=unsanitized,host
@test "counts that need no attribution load no BPF" {
	needs_program strace
	strace -f -o calls -e trace=bpf,perf_event_open btstat -o out -e "task-clock,$ITIMER" true
	strace -f -A -o calls -e trace=bpf,perf_event_open btstat -o out -a -A true
	grep -q 'perf_event_open(' calls
	run ! grep 'bpf(' calls
}

# bats test_tags=smoke
@test "one run takes each event from the source that suits it" {
	run -0 count -v -e "page-faults,$CALL,duration_time" -e "$GETPPID" --filter 'comm == "b"' \
		-- scripted a=calls:100,faults:1000 b=calls:20
	contains "$output" "counting page-faults with perf counters"
	contains "$output" "counting $CALL with BPF"
	contains "$output" "counting $GETPPID with BPF"
	same "$(picks event)" "page-faults $CALL duration_time $GETPPID"
	same "$(picks count "event=$CALL|$GETPPID")" "120 20"
	between "$(sum event=page-faults)" 1000 1500
}

# bats test_tags=host
@test "system calls are counted with BPF" {
	run -0 count -v -e 'syscalls:sys_enter_*' -- scripted a=calls:100
	contains "$output" "counting $GETPPID with BPF"
	same "$(sum "event=$GETPPID")" 100
	same "$(sum event=syscalls:sys_enter_exit_group)" 1
}

@test "-p counts the threads that are there and those that come, and ends with the process" {
	start_scripted scripted a=mark:0,await:0,calls:100,thread:20 b=await:1,calls:3
	start_counting btstat -x, --header -o out -e "$ITIMER" -p "$workload"
	go 0
	go 1
	wait "$tool"
	same "$(sum)" 123
}

# bats test_tags=host
@test "-p on a process with many threads does not open counters for each" {
	local idle

	mapfile -t idle < <(yes idle=sleep:600000 | head -n 300)
	start_scripted scripted "${idle[@]}" a=mark:0,await:0,calls:100,mark:1,await:1
	start_counting btstat -x, --header -o out -e "$ITIMER,task-clock" -p "$workload"
	between "$(find "/proc/$tool/fd" | wc -l)" 3 299
	go 0
	await test -e mark-1
	kill -INT "$tool"
	wait "$tool"
	same "$(sum "event=$ITIMER")" 100
}

@test "-t counts one thread" {
	start_scripted scripted a=mark:0,await:0,calls:100 b=await:1,calls:3
	local tid

	tid=$(grep -lx a "/proc/$workload"/task/*/comm | cut -d/ -f5)
	start_counting btstat -o out -e "$ITIMER" -t "$tid"
	go 1
	go 0
	wait "$tool"
	contains "$(<out)" "stats for thread id '$tid':"
	matches "$(<out)" " 100 +$ITIMER"
}

@test "-i keeps new threads and drops new processes" {
	count -i -e "$ITIMER" -- scripted a=calls:100,thread:20
	same "$(sum)" 120
	count -i -e "$ITIMER" -- sh -c 'scripted a=calls:100; exit'
	same "$(sum)" 0
}

# The arm64 guest has one CPU.
# bats test_tags=x86
@test "-A and -C put counts on the right CPUs" {
	local work=(./scripted 'a=cpu:0,calls:100,cpu:1,calls:23')

	taskset -c 1 true || missing "two CPUs"
	cp "$WORKLOADS/scripted" .
	count -a -A -e usdt:./scripted:scripted:call,cpu-clock -- "${work[@]}"
	same "$(picks cpu,count "event=$CALL" 'cpu=CPU[01]')" "CPU0,100 CPU1,23"
	same "$(pick cpu event=cpu-clock | wc -l)" "$(getconf _NPROCESSORS_ONLN)"
	count -C 1 -A -e usdt:./scripted:scripted:call,cpu-clock -- "${work[@]}"
	same "$(picks cpu,event)" "CPU1,$CALL CPU1,cpu-clock"
	same "$(sum "event=$CALL")" 23
}

# bats test_tags=host
@test "each topology grouping covers every CPU once, under perf's names" {
	local level

	needs_program perf
	cp "$WORKLOADS/scripted" .
	for level in core cluster cache die socket node; do
		count -a "--per-$level" -e usdt:./scripted:scripted:call,cpu-clock -- ./scripted a=calls:100
		same "$(sum "event=$CALL")" 100
		same "$(pick cpus event=cpu-clock | jq -s add)" "$(getconf _NPROCESSORS_ONLN)"
		[[ $level == cluster || $level == cache ]] ||
			same "$(pick "$level,cpus" event=cpu-clock)" \
				"$(perf stat -a "--per-$level" -x, -e cpu-clock true 2>&1 | cut -d, -f1,2)"
	done
	count -a --per-cache=L1 -e cpu-clock true
	matches "$(pick cache | head -n 1)" '^S0-D0-L1-ID0$'
	count -a -e cpu-clock --per-cache true
	matches "$(pick cache | head -n 1)" '^S0-D0-L[2-4]-ID0$'
}

# bats test_tags=smoke
@test "-G counts each event in its cgroup, and a lone name covers all events and descendants" {
	make_cgroups
	local probe=usdt:$WORKLOADS/scripted:scripted:call

	count -e "$GETPPID,$probe,$GETPPID,$probe" -G "$CGROUP/a,$CGROUP/b,$CGROUP/b,$CGROUP/a" sh work
	same "$(pick count,cgroup | paste -sd' ')" "100,$CGROUP/a 20,$CGROUP/b 20,$CGROUP/b 100,$CGROUP/a"
	count -e "$GETPPID,$probe" --cgroup "$CGROUP" sh work
	same "$(picks count)" "120 120"
	count --per-thread -e "$GETPPID" --cgroup "$CGROUP" sh work
	same "$(picks thread,count 'count=[1-9].*')" "in-a,100 in-b,20"
}

@test "--for-each-cgroup takes names and patterns" {
	make_cgroups
	count -e "$GETPPID,page-faults" --for-each-cgroup "$CGROUP,$CGROUP/.*" sh work
	same "$(pick count,cgroup "event=$GETPPID" | paste -sd' ')" "120,$CGROUP 100,$CGROUP/a 20,$CGROUP/b"
	count --wide -e "$GETPPID" --for-each-cgroup "$CGROUP/b,$CGROUP/a" sh work
	same "$(<out)" "cgroup,$GETPPID"$'\n'"$CGROUP/b,20"$'\n'"$CGROUP/a,100"
}

@test "--all-user and --all-kernel split the counts" {
	count --all-user -e page-faults,cs -- scripted a=faults:1000,naps:5
	between "$(sum event=page-faults)" 1000 1500
	same "$(sum event=cs)" 0
	count --all-kernel -e page-faults,cs -- scripted a=faults:1000,naps:5
	between "$(sum event=page-faults)" 0 100
	between "$(sum event=cs)" 1 1000000
}

@test "the members of a group run together, even if its leader is missing" {
	count -e "{software/config=999/,page-faults,$ITIMER}" -- scripted a=calls:100
	same "$(picks count 'event=[st].*')" "<not supported> 100"
	same "$(pick running-ns 'count=[0-9]+' | uniq | wc -l)" 1
}

# bats test_tags=host
@test "duration_time, user_time and system_time are the footer's times" {
	btstat -o out -e duration_time,user_time,system_time -- scripted a=spin:50
	column() { awk "/$1/ { printf \"%.0f\", \$1 * $2 }" out; }
	same "$(column user_time 1)" "$(column 'seconds user' 1e9)"
	same "$(column system_time 1)" "$(column 'seconds sys' 1e9)"
	between "$(column duration_time 1)" 50e6 60e9
	count -I 20 --summary -e user_time,system_time -- scripted a=spin:100
	between "$(sum time=summary)" 100e6 200e6
	same "$(sum 'time=[0-9.]+')" "$(sum time=summary)"
}

@test "a plain user counts user space, and is told so in one line" {
	(($(</proc/sys/kernel/perf_event_paranoid) == 2)) || missing "perf_event_paranoid 2"
	share btstat scripted
	run -0 as_nobody ./btstat -x, --header -o out -e page-faults,task-clock:u ./scripted a=faults:1000
	matches "$output" '^btstat: counting user space only[^'$'\n'']*$'
	same "$(picks event)" "page-faults:u task-clock:u"
	between "$(sum event=page-faults:u)" 1000 1500
}

@test "a plain user gets rows for the threads of a running process" {
	(($(</proc/sys/kernel/perf_event_paranoid) <= 2)) || missing "perf_event_paranoid 2 or less"
	local nobody=(setpriv --reuid=65534 --regid=65534 --clear-groups)

	share btstat scripted
	start_scripted "${nobody[@]}" ./scripted few=mark:0,await:0,faults:1000 \
		many=mark:1,await:1,faults:5000
	await test -e mark-1
	start_counting "${nobody[@]}" ./btstat --per-thread -x, --header -o out -e page-faults \
		-p "$workload" 2>notes
	go 0
	go 1
	wait "$tool"
	contains "$(<notes)" "a thread that starts later counts in the row of its creator"
	same "$(picks thread)" "many few scripted"
	between "$(sum 'thread=few-.*')" 1000 1100
	between "$(sum 'thread=many-.*')" 5000 5100
}

@test "a plain user who needs BPF gets one message, and the command does not start" {
	share btstat
	refuses 125 CAP_BPF as_nobody ./btstat --per-thread -- touch started
	same "${#lines[@]}" 1
	[[ ! -e started ]]
}
