#!/usr/bin/env bats
# What ends a run does so at once: at any stage, and whatever the reader of the output does.

load stat

setup() {
	common_setup
	needs_bpf
	install "$WORKLOADS/flood" .
	mkfifo pipe
}

teardown() {
	[[ ! -s pid || ! /proc/$(<pid)/exe -ef flood ]] || kill -KILL "$(<pid)"
	common_teardown
}

# A FIFO that is full, and whose reader, descriptor 5, does not read. It holds $FILLED NULs.
stall() {
	exec 5<>pipe
	FILLED=$(dd if=/dev/zero of=pipe bs=4096 oflag=nonblock 2>&1 | awk '/ bytes/ { print $1 }')
}

# Takes all that the FIFO is given from here on, until its writers have left.
resume() {
	exec 6<pipe 5<&-
	tr -d '\0' <&6
	exec 6<&-
}

# sleeps_in PID REGEX
sleeps_in() {
	[[ $(<"/proc/$1/wchan") =~ $2 ]]
}

is_gone() {
	! grep -qs '^State:.[^Z]' "/proc/$1/status"
}

is_stalled() {
	[[ -s pid ]] && sleeps_in "$1" 'pipe_w|sock_alloc|wait_woken|tty_write'
}

# Signals within 0.1 s of the first are taken for its echo.
signal_until_gone() {
	is_gone "$2" || ! kill "-$1" "$2"
}

# ends_on_term ARG...: of a stalled tool that runs ./flood. Its command must end too.
ends_on_term() {
	rm -f pid
	spawn "$@" -e sdt_flood:hit -- ./flood 5<&-
	await is_stalled "$spawned"
	kill -TERM "$spawned"
	await is_gone "$spawned"
	reap "$spawned"
	is_gone "$(<pid)"
}

@test "a signal ends a tool that waits for a FIFO to be opened, and the command never starts" {
	local call signal

	for call in "btstat -e cs -o pipe touch ran" "btscript -e sched:sched_process_exit -"{o,w}" pipe touch ran" \
		"btscript -i pipe -o ran"; do
		for signal in INT TERM; do
			# shellcheck disable=SC2086
			spawn $call
			await sleeps_in "$spawned" 'partner|fifo'
			kill "-$signal" "$spawned"
			reap "$spawned"
			same "$status" $((128 + $(kill -l "$signal")))
			[[ ! -e ran ]]
		done
	done
}

@test "a signal during --pre starts no command, and one during the run still has --post run" {
	spawn btstat -e cs -o out --pre 'touch pre; exec sleep 1000' -- touch ran
	await test -e pre
	kill -TERM "$spawned"
	reap "$spawned"
	same "$status" 143
	[[ ! -e ran && ! -e out ]]

	spawn btstat -e cs -o out --post 'touch post' -- ./flood
	await test -s pid
	kill -TERM "$spawned"
	reap "$spawned"
	same "$status" 0
	[[ -e post ]]
}

@test "a tool whose command died of SIGINT dies of it too, so that a shell loop stops" {
	local tool

	for tool in "btstat -e cs" "btstat -e cs -r 3" "btscript -e sched:sched_process_exit"; do
		rm -f pid again
		# shellcheck disable=SC2016,SC2086
		spawn setsid bash -c '"$@" -o out -- ./flood; touch again' loop $tool
		await test -s pid
		kill -INT -- "-$spawned"
		reap "$spawned"
		same "$status" 130
		[[ ! -e again ]]
	done
}

@test "SIGINT detaches the probes from a command that lives on, and a second signal kills it" {
	local tool

	for tool in btstat btscript; do
		spawn "$tool" -o out -e sdt_flood:hit -- ./flood stubborn
		await test -e probed
		kill -INT "$spawned"
		await test ! -e probed
		kill -0 "$spawned" "$(<pid)"
		await signal_until_gone INT "$spawned"
		reap "$spawned"
		same "$status" 130
		await is_gone "$(<pid)"
	done
}

@test "SIGTERM ends a run whose pipe is stalled, and what is dropped is reported" {
	local call

	stall
	for call in btscript "btscript -o pipe" "btscript -w -" "btstat -I 10 -o -" "btstat -I 10 -o pipe"; do
		# shellcheck disable=SC2086
		ends_on_term $call >pipe 2>err
		same "$status" 0
		matches "$(<err)" 'dropped the last [1-9][0-9]* bytes for (standard output|pipe): its reader'
	done
}

@test "SIGTERM ends a run whose socket is stalled" {
	ends_on_term stalled socket 1 btscript 2>err
	same "$status" 0
	contains "$(<err)" "dropped the last"
}

# bats test_tags=host
@test "SIGTERM ends a run whose terminal is stopped" {
	ends_on_term stalled terminal 1 btscript 2>err
	same "$status" 0
	contains "$(<err)" "dropped the last"
}

@test "a drop on stderr itself shows in the status" {
	stall
	ends_on_term btstat -I 10 2>pipe
	same "$status" 125
}

@test "a stalled reader leaves stdout blocking" {
	stall
	spawn btscript -e sdt_flood:hit -- ./flood >pipe
	await is_stalled "$spawned"
	same $(($(awk '/^flags/ { print $2 }' "/proc/$spawned/fdinfo/1") & 04000)) 0
}

@test "--timeout ends the command under a stalled reader, who then gets every line" {
	stall
	spawn btscript -F trace -e sdt_flood:hit --timeout 1500 -- ./flood stubborn >pipe 2>err 5<&-
	await test -s pid
	await is_gone "$(<pid)"
	resume >out
	reap "$spawned"
	same "$status,$(<err)" 0,
	[[ -s out ]]
	same "$(awk -F= '$2 != NR - 1' out)" ""
}

@test "--timeout detaches from a process under a stalled reader" {
	local call

	spawn ./flood
	await test -s pid
	for call in btscript "btstat -I 10 -o -"; do
		stall
		# shellcheck disable=SC2086
		spawn $call -e sdt_flood:hit --timeout 1500 -p "$(<pid)" >pipe 5<&-
		await test -e probed
		await test ! -e probed
		resume >out
		grep -q sdt_flood:hit out
		reap "$spawned"
		same "$status" 0
	done
}

# bats test_tags=host
@test "a backlog of megabytes comes out whole and in order, with or without room for a file" {
	local directory

	for directory in "$PWD" /nonexistent; do
		stall
		spawn env TMPDIR="$directory" btscript --buffer-size 32M -e "usdt:$WORKLOADS/scripted:scripted:call" \
			-- sh -c 'echo $$ >pid; exec scripted a=calls:60000' >pipe 2>err 5<&-
		await test -s pid
		await test ! -e "/proc/$(<pid)"
		resume >out
		reap "$spawned"
		same "$status,$(<err)" 0,
		sed 's/.*=//' out | cmp - <(seq 0 59999)
		rm pid
	done
}

@test "a reader that stalls before the run begins gets a whole recording" {
	stall
	spawn btscript -w - -e sdt_scripted:call -- scripted a=calls:50,mark:0 >pipe 5<&-
	await test -e mark-0
	exec 6<pipe 5<&-
	same "$(tail -c +$((FILLED + 1)) <&6 | btscript -i - | wc -l)" 50
}

# An earlier line could be written apart, and hold the tool up before it has come to the last.
@test "--max-events ends the command under a stalled reader" {
	stall
	spawn btscript --max-events 1 -e "usdt:$WORKLOADS/scripted:scripted:call" \
		-- sh -c 'echo $$ >pid; exec scripted a=calls:9,sleep:1000000' >pipe 5<&-
	await test -s pid
	await is_gone "$(<pid)"
	resume >out
	same "$(wc -l <out)" 1
}

@test "a second signal does not wait for the reader" {
	stall
	spawn btscript -e sdt_flood:hit -- ./flood >pipe 2>err
	await is_stalled "$spawned"
	kill -INT "$spawned"
	kill -TERM "$spawned"
	reap "$spawned"
	same "$status" 143
}

@test "the tool dies of a second signal, even if the first has killed its command" {
	stall
	spawn btscript -e sdt_flood:hit -- ./flood >pipe 2>err
	await is_stalled "$spawned"
	kill -STOP "$spawned"
	kill -INT "$(<pid)"
	await grep -q ') Z ' "/proc/$(<pid)/stat"
	kill -INT "$spawned"
	kill -TERM "$spawned"
	kill -CONT "$spawned"
	reap "$spawned"
	same "$status" 143
}

@test "SIGTERM ends a replay whose reader has stalled" {
	btscript -w in.data -e sdt_scripted:call -- scripted a=calls:5000
	stall
	spawn btscript -i in.data >pipe 2>err
	await sleeps_in "$spawned" pipe_w
	kill -TERM "$spawned"
	reap "$spawned"
	same "$status" 0
	contains "$(<err)" "interrupted before the end of the input"
	contains "$(<err)" "dropped the last"
}

@test "after a write error btstat lets its command finish, and exits with 125" {
	spawn btstat -I 10 -e cs -o /dev/full -- sh -c 'read -r _ <pipe; touch finished' 2>err
	await grep -q 'No space left on device; the command runs on' err
	echo >pipe
	reap "$spawned"
	same "$status" 125
	[[ -e finished ]]
}
