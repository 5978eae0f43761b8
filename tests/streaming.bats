#!/usr/bin/env bats
# A live stream is in order, prompt, and accounts for every event.

load helpers

setup() {
	common_setup
	needs_bpf
}

# Starts `family drip`, which fires once for each byte that is written to descriptor 7.
start_drip() {
	mkfifo input
	exec 7<>input
	spawn family drip <input >ready 7>&-
	target=$spawned
	await test -s ready
}

has_lines() {
	(($(wc -l <"$2") == $1))
}

has_exited() {
	[[ ! -e /proc/$1 || $(<"/proc/$1/stat") == *") Z "* ]]
}

# lose FLAGS...: 100,000 hits into tiny rings, with a reader that starts once they have all fired.
lose() {
	btscript --buffer-size 16K -e "usdt:$WORKLOADS/hits:hits:hit" "$@" sh -c 'hits 50000 2; touch fired' 2>errors |
		{
			await test -e fired
			cat >out
		}
	matches "$(tail -1 errors)" '^btscript: lost ([0-9]+) of 100000 events$'
	lost=${BASH_REMATCH[1]}
	contains "$(<errors)" --buffer-size
	rm fired
}

@test "threads that hop between CPUs come out in the order they fired, among samples" {
	btscript -j -e 'sdt_relay:pass(n,_,text:str),cpu-clock' relay 4000 >out 2>errors
	same "$(jq -s '[.[].time_ns] | . == sort' out)" true
	same "$(jq -s '[.[].args.n // empty] == [range(4000)]' out)" true
	same "$(<errors)" ""
}

@test "an event is stamped when it fires, however late it is read" {
	btscript -j -e 'sdt_relay:pass(n,at)' relay 1000 >out
	# Each stamp lies between the clock readings of its own hit and of the next.
	same "$(jq -s '[.[] | .args.at, .time_ns] | [length, . == sort]' -c out)" "[2000,true]"
}

@test "times are those of the tool's time namespace" {
	unshare -Tf --monotonic 100000 btscript -j -e 'sdt_relay:pass(n,at)' relay 100 >out
	same "$(jq -s '[.[] | .args.at, .time_ns] | [length, . == sort]' -c out)" "[200,true]"
}

@test "events are written while the target stays silent, and the run ends with it" {
	start_drip
	spawn btscript -p "$target" >out 7>&-
	await is_running "$spawned"
	printf 0123456789 >&7
	await has_lines 10 out
	printf 0 >&7
	exec 7>&-
	reap "$spawned"
	same "$status $(wc -l <out)" "0 11"
}

@test "printed and lost add up to fired, in text, CSV and JSON" {
	lose
	same $(($(wc -l <out) + lost)) 100000
	lose -x,
	same $(($(wc -l <out) - 1 + lost)) 100000
	lose -j
	same "$(jq -s -c '[(map(select(.event)) | length), (map(.lost // 0) | add)]' out)" "[$((100000 - lost)),$lost]"
}

@test "a gap is marked where it is" {
	btscript -j --buffer-size 4K hits 20000 >out 2>errors
	# Each event's number is the count of the events and gaps before it.
	same "$(jq -s 'reduce .[] as $line (0; if $line.lost then . + $line.lost
		elif $line.args.arg1 == . then . + 1 else -1e9 end)' out)" 20000
}

@test "a tree is followed to its end through a flood that is being lost" {
	btscript --buffer-size 4K -e "usdt:$WORKLOADS/family:family:work" \
		sh -c 'family plain 50000 & family storm 100; wait; exit 3' >out 2>errors || status=$?
	same "$status" 3
	same $(($(wc -l <out) + $(awk '$2 == "lost" { n = $3 } END { print n + 0 }' errors))) 50400
}

@test "| head -1 ends the run while the target is idle, and leaves the target alone" {
	start_drip
	mkfifo pipe
	spawn head -1 pipe >out 7>&-
	spawn btscript -p "$target" >pipe 2>errors 7>&-
	await is_running "$spawned"
	printf x >&7
	reap "$spawned"
	same "$status $(wc -l <out) $(<errors)" "0 1 "
	kill -0 "$target"
}

@test "| head -1 ends a busy command" {
	btscript hits 100000000000 2>errors | head -1 >out
	same "${PIPESTATUS[0]}" 0
	contains "$(<out)" "arg1=0 arg2=0"
}

@test "a full disk is a message and status 125" {
	refuses 125 "No space left on device" btscript -o /dev/full hits 100000000000
	refuses 125 "No space left on device" btstat --per-thread -o /dev/full true
}

@test "SIGINT under a flood ends the run with every event accounted for, and the target runs on" {
	spawn hits 100000000000
	target=$spawned
	await test -e "/proc/$target/task/$target"
	await grep -q hits "/proc/$target/comm"
	spawn btscript -j -p "$target" -o out 2>errors
	await test -s out
	kill -INT "$spawned"
	reap "$spawned"
	same "$status" 0
	same "$(awk -F'[:,}]' '/"lost"/ { next_number += $2; next }
		{ sub(/.*"arg1" *: */, ""); wrong += seen++ && $1 != next_number; next_number = $1 + 1 }
		END { print wrong }' out)" 0
	kill -0 "$target"
}

@test "SIGINT reaches the command, whose status is returned" {
	spawn btscript -e sched:sched_process_exec sh -c 'trap "exit 7" INT; touch ready; while :; do sleep 0.05; done' >out
	await test -e ready
	kill -INT "$spawned"
	reap "$spawned"
	same "$status" 7
}

@test "SIGTERM ends the run with status 0, and kills a command that ignores it" {
	# shellcheck disable=SC2016
	spawn btscript -e sched:sched_process_exec sh -c 'trap "" TERM; echo $$ >pid; exec sleep 1000' >out
	await has_lines 2 out
	kill -TERM "$spawned"
	reap "$spawned"
	same "$status" 0
	has_exited "$(<pid)"
}

@test "the run ends with the command, though its descendants go on" {
	mkfifo input
	exec 7<>input
	btscript -e sched:sched_process_exec sh -c 'cat input >/dev/null 2>&1 &' >out 3>&- 7>&-
	contains "$(<out)" "filename=/"
	# This opens only once cat has.
	exec 8>input
}

@test "the command has the environment, descriptors, limits and signals that it would untraced" {
	# shellcheck disable=SC2016
	local report='{ env | grep -v ^_=; ls /proc/self/fd; cat /proc/self/limits; grep "^Sig[BI]" /proc/self/status; } >"$0"'

	ulimit -Sn 100
	sh -c "$report" untraced
	btscript -e sched:sched_process_exit -o out sh -c "$report" streamed
	btstat --per-thread -o out sh -c "$report" counted
	diff untraced streamed
	diff untraced counted
}

@test "btscript leaves out its own system calls" {
	local group

	group=$(findmnt -n -t cgroup2 -o TARGET | head -1)/bttools-test-$$
	mkdir "$group" || missing "cgroup v2"
	# shellcheck disable=SC2016
	run sh -c 'echo $$ >"$0/cgroup.procs"; exec btscript --cgroup "$0" -F comm,event -o out \
		-e syscalls:sys_enter_write,syscalls:sys_enter_ppoll sh -c "echo; sleep 0.1; echo"' "$group"
	await rmdir "$group"
	same "$status" 0
	same "$(awk '{ print $1, $2 }' out | uniq -c | xargs)" "2 sh syscalls:sys_enter_write:"
}

# bats test_tags=smoke
@test "ids are those of the tool's pid namespace, for a target nested deeper too" {
	unshare -pf --mount-proc btscript -j -e "usdt:$WORKLOADS/family:family:work,sched:sched_process_exec" \
		unshare -pf family plain 1 >out
	# Starting the keeper takes the pids 3 to 5.
	same "$(jq -r '"\(.comm):\(.pid)/\(.tid)"' out | paste -sd' ')" "unshare:2/2 family:6/6 gen2:6/6"
}

@test "without privilege there is one message with the remedy, and the command is not started" {
	share btscript btstat hits
	run as_nobody ./btscript -e usdt:./hits:hits:hit touch started
	same "$status ${#lines[@]}" "125 1"
	contains "$output" "run as root"
	run as_nobody ./btstat -e usdt:./hits:hits:hit touch started
	same "$status ${#lines[@]}" "125 1"
	contains "$output" "run as root"
	[[ ! -e started ]]
}

@test "a pid that is no process is refused" {
	refuses 125 "no such process: 4194304" btscript -p 4194304 touch started
	refuses 125 "no such thread: 4194304" btstat --per-thread -t 4194304 touch started
	[[ ! -e started ]]
}

# bats test_tags=smoke,cross
@test "the verifier accepts a run with everything at its limit" {
	local filter='n == 1' i

	for ((i = 1; i < 32; i++)); do
		filter+=" || text == \"no $i\""
	done
	btscript -j --strlen 65536 --call-graph dwarf,65536 --counters task-clock,faults,runq-wait \
		-e 'sdt_relay:pass(n,_,text:str)' --filter "$filter" \
		-e sched:sched_process_exec,syscalls:sys_enter_getppid,major-faults --filter 'comm == "relay"' \
		relay 3 >out
	same "$(jq -c 'select(.args.text) | .args' out)" '{"n":1,"text":"text"}'
}
