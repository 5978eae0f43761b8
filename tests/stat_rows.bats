#!/usr/bin/env bats
# Which thread: groupings, --top, --wide, the scheduler's events and --prometheus.
# bats file_tags=host
# shellcheck disable=SC2016

load stat

setup() {
	needs_bpf
	common_setup
}

teardown() {
	[[ ! -S tmux ]] || tmux -S tmux kill-server 2>/dev/null || true
	common_teardown
}

POOL=(scripted 'w1=calls:100,faults:300' 'w2=calls:400' 'w3=calls:200,faults:2000' 'io=calls:300')

@test "--per-thread lists each event by falling count" {
	count --per-thread -e "$CALL,page-faults" -- "${POOL[@]}"
	same "$(picks thread,count "event=$CALL")" "w2,400 io,300 w3,200 w1,100 scripted,0"
	matches "$(picks thread event=page-faults)" '^w3 w1 '
}

@test "--per-comm makes one row of a pool" {
	count --per-comm -e "$CALL" -- "${POOL[@]}" 42=calls:1
	same "$(picks comm,count)" "w,700 io,300 42,1 scripted,0"
}

@test "--per-process names a process after its first thread, even while that is idle" {
	cp "$WORKLOADS/scripted" second
	count --per-process -e "$GETPPID" -- sh -c 'scripted a=calls:100 b=calls:20; exec ./second c=calls:30'
	matches "$(picks process,count)" '^scripted,120 second,3[01]$'

	start_scripted scripted a=mark:0,await:0,calls:7,await:1
	start_counting btstat --per-process -I 10 -x, --header -o out -e "$GETPPID" -p "$workload"
	go 0
	await grep -q "scripted-$workload,[1-7]," out
}

@test "--top keeps the busiest, and the rest sum to [other], which is last" {
	count --top 2 -e "$CALL,page-faults" -- "${POOL[@]}"
	same "$(picks thread,count "event=$CALL")" "w2,400 io,300 [other],300"
	same "$(pick thread event=page-faults | tail -n 1)" "[other]"
	count --top 1 --sort page-faults -e "$CALL,page-faults" -- "${POOL[@]}"
	same "$(picks thread,count "event=$CALL")" "w3,200 [other],800"
}

@test "--sort alone orders every event by one" {
	count --sort "$CALL" -e "page-faults,$CALL" -- "${POOL[@]}"
	same "$(picks thread event=page-faults)" "w2 io w3 w1 scripted"
}

@test "under -I an idle thread has no rows, unless --all-threads asks" {
	is_asleep() { [[ $(ps -Lo state= -p "$workload" | sort -u) == S ]]; }
	start_scripted scripted a=mark:0,await:0
	await is_asleep
	count --per-thread -I 10 --interval-count 2 -e "$GETPPID" -p "$workload"
	same "$(picks thread,count)" "[all],0 [all],0"
	count --all-threads -I 10 --interval-count 2 -e "$GETPPID" -p "$workload"
	same "$(picks thread,count | xargs -n 1 | sort | xargs)" "a,0 a,0 scripted,0 scripted,0"
	btstat --all-threads --wide -j -o out -I 10 --interval-count 1 -e task-clock,cs -p "$workload"
	same "$(jq -c .metrics out | uniq)" '{"CPUs utilized":0,"cs/sec":null}'
}

@test "threads past --max-threads are in [overflow], and the loss comes last" {
	run -0 btstat --per-thread --max-threads 2 -x, -e "$CALL" -- \
		scripted w{1..8}=calls:10,sleep:300
	same "$(awk -F, '!/^#/ { sum += $2 } END { print sum }' <<<"$output")" 80
	contains "$output" "[overflow],"
	matches "${lines[-1]}" '^# btstat: .*--max-threads'
}

@test "--wide has a line for each thread, in every format" {
	btstat --wide -x, -o out -e "$CALL,task-clock" -- "${POOL[@]}"
	same "$(head -n 1 out)" "comm,pid,tid,$CALL,task-clock,$CALL/sec,CPUs utilized"
	same "$(picks "comm,$CALL")" "w2,400 io,300 w3,200 w1,100 scripted,0"
	same "$(pick pid | uniq)" "$(pick tid comm=scripted)"

	btstat --wide -j -o out -I 600000 -e "$CALL,software/config=999/" -- "${POOL[@]}"
	same "$(jq -c 'select(.comm == "io") | [keys_unsorted, .counts]' out)" \
		'[["interval","comm","pid","tid","counts","metrics"],{"'"$CALL"'":300,"software/config=999/":null}]'

	run -0 btstat --wide --top 1 -e "$CALL,task-clock" -- "${POOL[@]}"
	matches "${lines[1]}" "^ +comm-pid +$CALL +task-clock +CPUs utilized$"
	matches "${lines[2]}" '^ +w2-[0-9]+ +400 +[0-9.]+ +[0-9.]+$'
	matches "${lines[3]}" '^ +\[other\] +600 '
}

@test "time on a CPU, waiting and asleep are told apart" {
	count --per-comm -e task-clock,runq-wait,blocked-time,voluntary-switches,involuntary-switches,cs \
		-- taskset -c 0 scripted busy1=spin:100 busy2=spin:100 sleeper=sleep:200 napper=naps:20
	between "$(sum comm=busy event=task-clock)" 180 60000
	between "$(sum comm=busy event=runq-wait)" 1 60000
	between "$(sum comm=busy event=involuntary-switches)" 2 100000
	between "$(sum comm=sleeper event=blocked-time)" 100 60000
	between "$(sum comm=napper event=voluntary-switches)" 10 40
	same "$(sum 'event=(in)?voluntary-switches')" "$(sum event=cs)"
	same "$(picks metric-unit comm=busy unit=msec)" "CPUs utilized threads waiting threads asleep"
}

@test "events that no thread owns have the row [all]" {
	count --per-comm -e "$CALL,duration_time" -- scripted a=calls:1
	same "$(picks comm,event)" "a,$CALL scripted,$CALL [all],duration_time"
}

in_terminal() {
	needs_program tmux
	tmux -S tmux -f /dev/null new-session -d -x 60 -y 10 "$@"
	tmux -S tmux set -g status off
}

screen_has() {
	tmux -S tmux capture-pane -p >screen && grep -q "$1" screen
}

@test "--wide --interval-clear fits the terminal" {
	in_terminal btstat --wide --interval-clear --all-threads -I 100 -- scripted w{1..30}=sleep:600000
	await screen_has '\[other\]'
	matches "$(sed -n 1p screen)" '^[0-9.]+ s, [0-9]+ rows, more columns than fit'
	matches "$(sed -n 2p screen)" '^ +comm-pid +task-clock +context-switches$'
	same "$(grep -cE '^ +(w[0-9]+|scripted)-[0-9]+ +[0-9.]+ +[0-9]+$' screen)" \
		"$(($(grep -c . screen) - 3))"
	tmux -S tmux resize-window -x 120 -y 40
	await screen_has 'page-faults  CPUs utilized'
}

@test "long repeats show their progress on a terminal" {
	in_terminal btstat -n -r 10000 sleep 0.1
	await screen_has '^run [0-9]* of 10000, about [0-9]* s left'
}

@test "--prometheus keeps running totals by thread name" {
	btstat --prometheus counts.prom -I 5 --quiet -e "$CALL,task-clock" -- \
		scripted w1=calls:100,sleep:30,calls:20 w2=calls:3 $'a"\\\n\xff=calls:1'
	grep -Fx "btstat_events_total{event=\"$CALL\",comm=\"w\"} 123" counts.prom
	grep -Fx "btstat_events_total{event=\"$CALL\","'comm="a\"\\\\n\\xff"} 1' counts.prom
	grep -Ex 'btstat_seconds_total\{event="task-clock",comm="w"\} [0-9]+\.[0-9]{9}' counts.prom
	same "$(ls)" counts.prom
}

@test "node_exporter serves the totals" {
	needs_program prometheus-node-exporter
	needs_program curl
	start_scripted btstat --prometheus counts.prom -I 10 --quiet -e "$CALL" -- \
		scripted 'w"1=calls:100,mark:0,await:0,calls:23,await:1' $'\xff\n=calls:1'
	spawn prometheus-node-exporter --web.listen-address=127.0.0.1:0 --collector.disable-defaults \
		--collector.textfile --collector.textfile.directory="$PWD" 2>log
	await grep -q 'Listening on' log
	local port

	port=$(sed -n 's/.*Listening on.*address=127.0.0.1:\([0-9]*\).*/\1/p' log)
	serves() {
		curl -s --noproxy '*' "http://127.0.0.1:$port/metrics" >metrics && grep -qFx "$1" metrics
	}
	await serves 'btstat_events_total{comm="w\"",event="'"$CALL"'"} 100'
	go 0
	await serves 'btstat_events_total{comm="w\"",event="'"$CALL"'"} 123'
	grep -Fx 'node_textfile_scrape_error 0' metrics
	go 1
	wait "$workload"
}
