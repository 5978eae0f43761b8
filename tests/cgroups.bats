#!/usr/bin/env bats
# Cgroups that are many, that come and go, and whose threads do. Each test has the cgroups $G/a and
# $G/b, and the command `within NAME COMMAND...`.

load stat

setup() {
	needs_bpf
	common_setup
	MOUNT=$(findmnt -n -t cgroup2 -o TARGET | head -1)
	[[ -w $MOUNT ]] || missing "cgroup v2"
	G=bttools-cgroups-$$
	export DIR=$MOUNT/$G
	mkdir -p "$DIR"/{a,b}
	# shellcheck disable=SC2016
	printf '#!/bin/sh\necho $$ >"$DIR/$1/cgroup.procs" && shift && exec "$@"\n' >within
	chmod +x within
	PATH=$PWD:$PATH
}

teardown() {
	end_spawned
	[[ ! -d ${DIR:-} ]] || await find "$DIR" -type d -delete
	common_teardown
}

# The calls in each cgroup, over all intervals, as "a,1 b,2".
calls() {
	pick cgroup,count "event=$GETPPID" |
		awk -F, '{ sum[$1] += $2 } END { for (name in sum) print name "," sum[name] }' |
		sed "s|^$G/||; s|^$G|.|" | sort | paste -sd' '
}

# remove NAME...: a process that has been waited for may not have left yet.
remove() {
	(cd "$DIR" && await rmdir "$@")
}

count_from_now() {
	start_counting btstat -x, --header -o out "$@"
}

finish() {
	kill -INT "$tool"
	reap "$tool"
}

# bats test_tags=smoke,cross
@test "nested cgroups each get their counts, from one BPF object" {
	mkdir -p "$DIR/a/deep/er"
	count_from_now -e "$GETPPID,usdt:$WORKLOADS/scripted:scripted:call,blocked-time" \
		--for-each-cgroup "$G/a/deep,$G,$G/b,$G/a"
	same "$(cat /proc/"$tool"/fdinfo/* | grep -c '^tp_name:.sched_switch')" 1
	within a/deep/er scripted x=calls:1000
	within a scripted x=calls:200
	within b scripted x=calls:30
	scripted x=calls:4
	finish
	same "$(calls)" ".,1230 a,1200 a/deep,1000 b,30"
	same "$(picks count "event=$CALL")" "1000 1230 30 1200"
}

@test "no cgroup loses the waits of its short threads, in either order" {
	local order

	for order in "$G/a,$G/b" "$G/b,$G/a"; do
		count_from_now -e "blocked-time,runq-wait,$GETPPID" --max-threads 32 \
			--for-each-cgroup "$order" 2>err
		# shellcheck disable=SC2016
		within b sh -c 'for i in $(seq 100); do scripted x=calls:1,sleep:2; done'
		finish
		same "$(calls)$(<err)" "a,0 b,101" # the shell calls once
		between "$(sum "cgroup=$G/b" 'event=blocked-time|runq-wait')" 600 1e9
	done
}

# bats test_tags=smoke
@test "the waits of all of a process's threads count for just as long as it is a member" {
	local rows before after

	start_scripted within b scripted x=await:0 y=mark:0,await:1
	for rows in --no-aggr --per-process; do
		count_from_now -e blocked-time,runq-wait,task-clock -G "$G/a" "$rows"
		sleep 0.1
		before=${EPOCHREALTIME/./}
		echo "$workload" >"$DIR/a/cgroup.procs"
		sleep 0.2
		echo "$workload" >"$DIR/b/cgroup.procs"
		after=${EPOCHREALTIME/./}
		sleep 0.1
		finish
		between "$(sum)" 599 $((3 * (after - before) / 1000 + 1))
	done
}

@test "a thread that is moved while it runs takes its time along" {
	start_scripted within b scripted x=mark:0,spin:600000
	count_from_now -e task-clock,runq-wait,blocked-time --for-each-cgroup "$G/a,$G/b"
	sleep 0.2
	echo "$workload" >"$DIR/a/cgroup.procs"
	sleep 0.2
	finish
	between "$(sum "cgroup=$G/a" 'event=task-clock|runq-wait')" 100 1e9
	between "$(sum "cgroup=$G/b" 'event=task-clock|runq-wait')" 100 1e9
}

@test "a cgroup is followed when it is made again, and its parent too" {
	local flags

	for flags in "-G $G/a/web" "-G $G/a/web --per-comm" "--for-each-cgroup $G/a/w.*"; do
		mkdir -p "$DIR/a/web"
		# shellcheck disable=SC2086
		count_from_now -e "$GETPPID" $flags
		# BPF needs no help.
		kill -STOP "$tool"
		within a/web scripted x=calls:100
		remove a/web
		mkdir "$DIR/a/web"
		within a/web scripted x=calls:20
		remove a/web
		remove a
		mkdir -p "$DIR"/a/{web,other}
		within a/web scripted x=calls:3
		within a/other scripted x=calls:1000
		kill -CONT "$tool"
		finish
		same "$(calls)" a/web,123
		remove a/other
	done
}

# bats test_tags=smoke
@test "a new cgroup that matches is counted from its first call, however briefly it lives" {
	count_from_now -e "$GETPPID" --for-each-cgroup "$G/[an]"
	kill -STOP "$tool"
	mkdir -p "$DIR"/{new/inner,other,a/inner}
	within new/inner scripted x=calls:1000
	within other scripted x=calls:7
	within a/inner scripted x=calls:200
	remove new/inner
	within new scripted x=calls:30
	remove new
	mkdir "$DIR/new"
	within new scripted x=calls:4
	kill -CONT "$tool"
	finish
	same "$(calls)" "a,200 a/inner,200 new,1034 new/inner,1000"
}

last_tick_lacks() {
	[[ $(tail -1 out) != *"$1"* ]]
}

@test "a new cgroup has rows in the ticks of its life, and in the summary" {
	count_from_now -I 20 --summary -A -e "duration_time,$GETPPID" --for-each-cgroup "$G/[an]"
	mkdir "$DIR/new"
	within new scripted x=calls:50
	await grep -q "$G/new" out
	remove new
	await last_tick_lacks "$G/new"
	finish
	same "$(sum "cgroup=$G/new" 'time=[0-9.]*') $(sum "cgroup=$G/new" time=summary)" "50 50"
	same "$(pick event "cgroup=$G/new" | sort -u)" "$GETPPID"
}

# bats test_tags=host
@test "more cgroups can come and go than there is room for at once" {
	count_from_now -e "$GETPPID" --for-each-cgroup "$G/[an]" 2>err
	for batch in {1..10}; do
		mkdir "$DIR/new$batch-"{1..500}
		within "new$batch-500" scripted x=calls:1
		remove "new$batch-500"
		rmdir "$DIR/new$batch-"{1..499}
	done
	finish
	same "$(<err)$(sum) $(sum "cgroup=.*-500") $(pick cgroup | wc -l)" "10 10 5001"
}

@test "a container's names start at its own root" {
	cat >inside <<-EOF
		umount $MOUNT && mount -t cgroup2 none $MOUNT && mkdir $MOUNT/old &&
			DIR=$MOUNT btstat -x, --header -o out -e $GETPPID --for-each-cgroup '[on]' -- \
			sh -c 'mkdir $MOUNT/new; within old scripted x=calls:5; within new scripted x=calls:60'
	EOF
	within a unshare --cgroup --mount sh inside
	same "$(calls)" "new,60 old,5"
}

@test "without BPF, a cgroup that is made again is withheld, and a new one is named" {
	start_counting setpriv --bounding-set=-bpf,-sys_admin \
		btstat -x, --header -o out -e page-faults --for-each-cgroup "$G/.*" 2>err
	remove a
	mkdir "$DIR"/{a,new}
	within b scripted x=faults:100
	finish
	same "$(pick count "cgroup=$G/a")" "<not counted>"
	between "$(sum "cgroup=$G/b")" 100 1e9
	contains "$(<err)" "cgroup $G/a was removed"
	contains "$(<err)" "cgroup $G/new began after the start"
}

# bats test_tags=smoke
@test "btscript follows a cgroup that is made again" {
	start_counting btscript --cgroup "$G/a" -e "usdt:$WORKLOADS/scripted:scripted:call" \
		--counters blocked-time,page-faults -F comm -o out
	within a scripted old=calls:2
	remove a
	mkdir "$DIR/a"
	within a scripted new=calls:3
	within b scripted other=calls:1
	finish
	same "$(awk '{ print $1 }' out | xargs)" "old old new new new"
}

shows_exit_of_new_process() {
	within a scripted x=calls:1
	grep -q 'PERF_RECORD_EXIT' out
}

@test "btscript has the task events of a cgroup that is made again" {
	start_counting btscript --cgroup "$G/a" -e "$GETPPID" --show-task-events -o out 2>err
	remove a
	mkdir "$DIR/a"
	await shows_exit_of_new_process
	finish
	contains "$(<err)" "cgroup $G/a was made again"
}
