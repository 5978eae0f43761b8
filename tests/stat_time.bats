#!/usr/bin/env bats
# When btstat counts: intervals, delays, --control, endings, repeats and comparisons.
# bats file_tags=host
# shellcheck disable=SC2016

load stat

setup() {
	needs_bpf
	common_setup
}

has_lines() {
	[[ -e out ]] && (($(wc -l <out) >= $1))
}

# A command that makes 1000 calls in its first run, 2000 in its second, and so on.
GROWING=(bash -c 'echo >>runs; exec scripted "a=calls:$(($(wc -l <runs) * 1000))"')

@test "intervals, the last short one included, sum to the summary" {
	count -I 5 --summary -e "$ITIMER,$CALL" -- scripted a=calls:1000,sleep:30,calls:234
	same "$(sum 'time=[0-9.]+' "event=$ITIMER")" 1234
	same "$(sum 'time=[0-9.]+' "event=$CALL")" 1234
	same "$(picks count time=summary)" "1234 1234"
}

@test "ticks stay on the grid through a pause, and CPUs utilized uses the real length" {
	start_counting btstat -x, --header -o out -I 50 -C 0 -e cpu-clock
	await has_lines 3
	kill -STOP "$tool"
	sleep 0.425
	kill -CONT "$tool"
	await has_lines $(($(wc -l <out) + 20))
	kill -INT "$tool"
	wait "$tool"
	# No two ticks share a step of the grid, and after the pause some are right on it.
	same "$(pick time | sed '$d' | jq -s 'map(. / 0.05 | floor) | . == unique')" true
	between "$(pick time | tail -n 20 | jq -s 'map(. * 1000 - (. / 0.05 | floor) * 50) | min')" 0 10
	pick count,metric-value | sort -n | tail -n 1 >longest
	between "$(cut -d, -f1 longest)" 400 60000
	between "$(cut -d, -f2 longest)" 0.5 2
}

@test "an idle target counts 0, and a busy stretch leaves no trace in later ratios" {
	start_scripted scripted a=mark:0,await:0,spin:50,mark:1,await:1
	start_counting btstat -x, --header -o out -I 10 -e task-clock,page-faults -p "$workload"
	go 0
	await test -e mark-1
	await bash -c 'tail -n 2 out | grep -q ",0.00,msec,task-clock,0,100.00,0.000,CPUs utilized"'
	kill -TERM "$tool"
	wait "$tool"
	between "$(sum event=task-clock)" 40 5000
	run ! grep -Ei 'nan|inf|not counted' out
	kill -0 "$workload"
}

@test "--interval-count ends the run and the command" {
	run -0 count -I 10 --interval-count 3 -e task-clock -- sh -c 'echo $$ >pid; exec sleep 600'
	same "$(pick time | wc -l)" 3
	[[ ! -s pid ]] || run ! kill -0 "$(<pid)"
}

@test "--timeout prints, ends the command and succeeds" {
	run -0 btstat --timeout 50 -e task-clock -- sleep 600
	between "$(awk '/elapsed/ { print $1 }' <<<"$output")" 0.05 60
}

@test "each interval reaches a pipe at once, and a reader that leaves ends the run" {
	run -0 bash -c 'set -o pipefail; btstat -I 10 -x, -o - -e cs sleep 600 | head -n 2'
	same "${#lines[@]}" 2
}

@test "-D leaves out the start, from either source" {
	run -0 count -D 600000 -e "$ITIMER,$CALL" -- scripted a=calls:100
	contains "$output" "the run ended before counting began"
	same "$(picks count)" "0 0"

	mkfifo go-0
	spawn btstat -x, --header -o out -D 20 -e "$ITIMER,$CALL" -- scripted a=await:0,calls:23 2>notes
	await grep -q "events enabled" notes
	go 0
	wait "$spawned"
	same "$(picks count)" "23 23"
}

@test "--control fifo: switches the counters, from either source" {
	tell() {
		echo "$1" >control
		same "$(head -c 5 ack | od -An -c | xargs)" 'a c k n 0'
	}
	local mode

	mkfifo control ack
	for mode in --scale --per-thread; do
		rm -f go-* mark-*
		start_scripted btstat "$mode" -x, --header -o out -D -1 --control fifo:control,ack \
			-e "$ITIMER,$CALL" -- scripted \
			a=calls:1,mark:0,await:0,calls:20,mark:1,await:1,calls:300,mark:2,await:2,calls:4000
		tell enable
		go 0
		await test -e mark-1
		tell disable
		tell ping
		go 1
		await test -e mark-2
		tell enable
		go 2
		wait "$workload"
		same "$(sum "event=$ITIMER") $(sum "event=$CALL")" "4020 4020"
	done
}

@test "with --control, CPUs utilized is over the time that was counted" {
	mkfifo control ack
	count -D -1 --control fifo:control,ack -e task-clock,duration_time -- bash -c '
		tell() { echo "$1" >control; read -r _ <ack; }
		sleep 0.5; tell enable; for ((i = 0; i < 50000; i++)); do :; done; tell disable; sleep 0.5'
	same "$(awk -F, '$3 == "task-clock" { ms = $1; shown = $6 }
		$3 == "duration_time" { printf "%.0f", 4 * shown / (ms * 1e6 / $1) }' out)" 4
}

@test "--control fd: takes stop, and reports what it does not know" {
	run -0 count -e cs --control fd:7,8 -- sleep 600 7< <(printf 'dance\nstop\n') 8>acks
	contains "$output" "ignored 'dance'"
	same "$(tr -d '\0' <acks)" $'ack\nack'
}

@test "the exit status is the command's" {
	run -3 btstat -e cs -- sh -c 'exit 3'
	run -3 btstat -I 10 -e cs -- sh -c 'exit 3'
	refuses 139 "sh: Segmentation fault" btstat -e cs -- sh -c 'ulimit -c 0; kill -SEGV $$'
	run -127 btstat -e cs -- ./missing
	contains "$output" missing
	touch plain
	refuses 126 "Permission denied" btstat -e cs -- ./plain
}

@test "SIGINT goes to the command, whose status is returned after the counts" {
	start_scripted btstat -x, --header -o out -e "$ITIMER" -- scripted a=calls:7,mark:0,await:0
	kill -INT "$workload"
	reap "$workload"
	same "$status,$(sum)" 130,7
}

@test "-r prints the mean and its standard error" {
	count -r 3 -e "usdt:$WORKLOADS/scripted:scripted:call" -- "${GROWING[@]}"
	same "$(picks count,noise)" "2000,28.87%"
}

@test "-r --table gives equal runs no deviation, in every format" {
	count -r 5 --table -e "$GETPPID" -- scripted a=calls:1000
	same "$(picks run,count,noise)" "1,1000, 2,1000, 3,1000, 4,1000, 5,1000, mean,1000,0.00%"
	btstat -r 2 --table -j -o out -e "$GETPPID" -- scripted a=calls:1000
	same "$(jq -c '[.run, .variance]' out | xargs)" "[1,null] [2,null] [null,0]"
	run -0 btstat -r 5 --table -e "$GETPPID" -- scripted a=calls:1000
	contains "$output" "(5 runs):"
	matches "$output" " 1000 +$GETPPID *"$'\n'
	same "$(grep -cE '^ +[0-9.]+ \([-+][0-9.]+\) #+$' <<<"$output")" 5
	matches "${lines[-2]}${lines[-1]}" '# Final result: +[0-9.]+ \+- [0-9.]+ seconds time elapsed'
}

@test "-r gives means by thread name, and by thread where the ids are stable" {
	count -r 2 --per-comm -e "$GETPPID" -- scripted w1=calls:100 w2=calls:23
	same "$(picks comm,count)" "w,123 scripted,0"
	start_scripted scripted a=mark:0,await:0
	count -r 2 --timeout 10 --per-thread -e "$GETPPID" -p "$workload"
	same "$(picks thread,count | xargs -n 1 | sort | xargs)" "a,0 scripted,0"
}

@test "-r with -I prints each run's intervals, then the means" {
	count -r 2 -I 600000 -e "$GETPPID" -- scripted a=calls:10
	matches "$(picks time,count,noise)" '^[0-9.]+,10, [0-9.]+,10, summary,10,0.00%$'
}

@test "-r 0 prints each run until it is interrupted, and then the means" {
	spawn btstat -r 0 -x, --header -o out -e "$CALL" -- scripted a=calls:10
	await has_lines 4
	kill -TERM "$spawned"
	wait "$spawned"
	same "$(pick count,noise | uniq | xargs)" "10, 10,0.00%"
}

@test "a failed run stops the repeats, and is named" {
	refuses 3 "run 2 of 5 failed with status 3" \
		btstat -r 5 -e cs -- sh -c 'echo >>runs; test "$(wc -l <runs)" != 2 || exit 3'
	contains "$output" "(1 run):"
	same "$(wc -l <runs)" 2
}

@test "--pre and --post surround each run, uncounted, and their failures stop it" {
	count -r 2 --warmup 1 -e "usdt:$WORKLOADS/scripted:scripted:call" \
		--pre 'echo pre >>log; scripted a=calls:5' --post 'echo post >>log' -- sh -c 'echo run >>log'
	same "$(xargs <log)" "pre run post pre run post pre run post"
	same "$(sum)" 0
	refuses 125 "--pre failed with status 4 in run 1 of 2" btstat -r 2 --pre 'exit 4' touch started
	[[ ! -e started ]]
	refuses 125 "--post failed with status 1 in run 1 of 2" btstat -r 2 --post false true
}

# bats test_tags=unsanitized
@test "--sync calls sync before each run" {
	needs_program strace
	strace -o calls -e trace=sync -e inject=sync:retval=0 btstat -S -r 3 -n --quiet true
	same "$(grep -c '^sync()' calls)" 3
}

@test "--warmup runs are not counted, and -v names each run" {
	run -0 count -v --warmup 2 -r 2 -e "usdt:$WORKLOADS/scripted:scripted:call" -- "${GROWING[@]}"
	same "$(sum)" 3500
	contains "$output" "warm-up run 2 of 2"
	contains "$output" ": run 2 of 2"
}

@test "--vs takes turns, and gives each change with its interval" {
	count -r 3 -e "$GETPPID" --vs 'scripted b=calls:150' --vs "scripted 'b=calls:100'" \
		-- scripted a=calls:100
	same "$(pick command,count,change,change-low,change-high,verdict "event=$GETPPID")" \
		"scripted a=calls:100,100,,,,
scripted b=calls:150,150,50.00%,50.00%,50.00%,higher
scripted 'b=calls:100',100,0.00%,0.00%,0.00%,within noise"
	same "$(pick count event=duration_time | wc -l)" 3

	run -0 btstat -n --vs 'echo B >>log' -- sh -c 'echo A >>log'
	contains "$output" "needs a shell"
	same "$(paste -sd '' log)" ABABABABABABABABABAB
}

@test "--vs says in a word what changed, and finds probes in each command" {
	cp "$WORKLOADS/scripted" rebuilt
	run -0 btstat -r 2 -e "$CALL" --vs './rebuilt a=calls:75' -- scripted a=calls:100
	contains "$output" "Change from 'scripted a=calls:100' to './rebuilt a=calls:75', with 95% intervals:"
	matches "$output" " -25.00%  \\[-25.00%, -25.00%\\] +$CALL +lower"
	matches "$output" "time elapsed +(faster|slower|within noise)"
}

@test "--vs warns of an outlier" {
	run -0 btstat -n -r 9 --vs true -- sh -c 'test -e warm || { touch warm; sleep 1.5; }'
	matches "$output" "outliers?, run 1 the most .*--warmup"
}
