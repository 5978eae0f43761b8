#!/usr/bin/env bats
# btscript -w, and btscript -i on what it wrote.
# shellcheck disable=SC2154 # bats sets $stderr

load helpers

SAMPLE=$ROOT/tests/fixtures/recordings/version-1

# The size of the chunk at an offset of a file.
chunk_size() {
	echo $((80 + $(od -An -tu4 -j $(($2 + 20)) -N4 "$1")))
}

chunk_offset() {
	local offset=0 i

	for ((i = 0; i < $2; i++)); do
		((offset += $(chunk_size "$1" "$offset")))
	done
	echo "$offset"
}

chunk_events() {
	echo $(($(od -An -tu4 -j $(($(chunk_offset "$1" "$2") + 72)) -N4 "$1")))
}

record_hits() {
	btscript --buffer-size 32M -w "$1" -- hits "$2"
}

holds() {
	(($(btscript -i "$1" 2>/dev/null | wc -l) == $2))
}

has_lines() {
	(($(wc -l <"$1") == $2))
}

# bats test_tags=host
@test "the sample of version 1 prints what it always did" {
	run --separate-stderr btscript -i "$SAMPLE.data" --show-lost-events --show-task-events -F +pid
	same "$output" "$(<"$SAMPLE.txt")"
	same "$stderr" 'btscript: lost 3 of 11 events'
	same "$status" 0
	btscript -i "$SAMPLE.data" -j | diff - "$SAMPLE.json"
	contains "$(btscript -i "$SAMPLE.data" --no-demangle)" _ZN3app3runEv
}

# bats test_tags=host
@test "a conversion keeps everything, and the loss line counts what --time skips" {
	btscript -i "$SAMPLE.data" -w - | btscript -i - -w copy
	cmp <(btscript -i copy --header --show-task-events --show-lost-events -F +srcline) \
		<(btscript -i "$SAMPLE.data" --header --show-task-events --show-lost-events -F +srcline)
	run btscript -i copy --time 6,7
	same "${lines[*]:1}" 'btscript: lost 3 of 11 events'
	run btscript -i copy --header-only
	contains "$output" $'# format : recording, version 1\n# events : 8\n# lost events : 3'
}

@test "a replay needs neither privilege nor the program, and prints what a live run does" {
	local events='sdt_requests:begin(id,path:str,big:hex,half),uretprobe:./requests:handle'
	local fields=comm,event,trace,sym,symoff,dso

	needs_bpf
	share btscript requests
	set -- -e "$events,syscalls:sys_enter_lseek" -e signal:signal_generate \
		--filter 'sig == 10 || sig == 12' -- ./requests
	# Addresses repeat from run to run.
	setarch -R btscript -F $fields "$@" | sed 's/pid=[0-9]*//' >live
	setarch -R btscript -w data "$@"
	rm requests
	chmod o+r data
	as_nobody ./btscript -i data -F $fields | sed 's/pid=[0-9]*//' | diff live -
	same "$(wc -l <live)" 305
}

@test "stacks and counters travel" {
	needs_bpf
	cp "$WORKLOADS/recorded" .
	btscript -w data -g --counters syscalls:sys_enter_getppid -e uprobe:./recorded:step \
		-- ./recorded 10
	rm recorded
	btscript -i data -j >events
	same "$(jq -r '[.stack[:2][].sym] | join(";")' events | uniq -c)" '     30 step;outer'
	same "$(jq -s 'map(.counters[]) | add' events)" 27
}

@test "a file is private, its predecessor is kept, and it is the default input" {
	needs_bpf
	record_hits btscript.data 1
	chmod 644 btscript.data
	record_hits btscript.data 2
	same "$(stat -c %a btscript.data)" 600
	holds btscript.data.old 1
	same "$(btscript | wc -l)" 2

	refuses 2 nothing btscript -w btscript.data -e sdt_hits:nothing -- hits 3
	holds btscript.data 2
	btscript -i btscript.data -w btscript.data --max-events 1
	holds btscript.data 1
	holds btscript.data.old 2

	ln -s btscript.data link
	record_hits link 3
	holds btscript.data 3
	holds btscript.data.old 1
}

@test "after SIGKILL, what was recorded replays" {
	needs_bpf
	mkfifo hold
	spawn btscript -w data -e "usdt:$WORKLOADS/hits:hits:hit" -- sh -c 'hits 100; cat hold'
	await holds data 100
	kill -KILL "$spawned"
	reap "$spawned"
	: >hold
	run --separate-stderr btscript -i data
	same "${#lines[@]}" 100
	contains "$stderr" "cut short, damaged or still being written at byte $(stat -c %s data)"
	same "$status" 125
}

@test "events cross a pipe while the run goes on" {
	needs_bpf
	mkfifo hold pipe
	: >printed
	spawn btscript -i pipe -o printed
	local reader=$spawned
	spawn btscript -w pipe -e "usdt:$WORKLOADS/hits:hits:hit" -- sh -c 'hits 10; cat hold'
	await has_lines printed 10
	: >hold
	reap "$reader"
	same "$status" 0
}

# bats test_tags=host
@test "a full disk ends the run, and what fitted replays" {
	needs_bpf
	mkdir small
	# shellcheck disable=SC2016
	run unshare -m sh -c 'mount -t tmpfs -o size=128k none small || exit
		btscript -w small/data -- hits 100000000; status=$?; cp small/data .; exit $status'
	contains "$output" 'No space left on device'
	same "$status" 125
	run --separate-stderr btscript -i data -o printed
	contains "$stderr" 'to byte 131072'
	same "$status" 125
	same "$(head -n 1 printed | grep -o 'arg1=.*')" 'arg1=0 arg2=0'
}

# bats test_tags=host
@test "a changed byte costs one chunk, and the message says where" {
	local start end

	needs_bpf
	record_hits data 100000
	btscript -i data >whole
	start=$(chunk_offset data 2) end=$(chunk_offset data 3)
	cp data damaged
	printf damage | dd of=damaged bs=1 seek=$((start + 80)) conv=notrunc status=none
	run --separate-stderr btscript -i damaged -o printed
	same "$status" 125
	matches "$stderr" "damaged from byte $start to byte $end; events may be missing after [0-9.]+ and before"
	same "$(diff whole printed | grep -c '^<')" "$(chunk_events data 2)"
	same "$(diff whole printed | grep -c '^>')" 0

	printf damage | dd of=data conv=notrunc status=none
	refuses 125 'damaged from byte 0' btscript -i data -o printed
	cmp whole printed
}

# bats test_tags=host
@test "a hit takes under 3 bytes, and --time trims a recording" {
	local first last

	needs_bpf
	record_hits data 100000
	between "$(stat -c %s data)" 1 300000
	btscript -i data --ns -F time >stamps
	first=$(sed -n '70001s/[ :]//gp' stamps) last=$(sed -n '70010s/[ :]//gp' stamps)
	btscript -i data --time "$first,$last" -w part
	same "$(btscript -i part -j | jq -s -c 'map(.args.arg1) | [first, last, length]')" \
		'[70000,70009,10]'
	same "$(btscript -i data --time 0%-100% | wc -l)" 100000
	refuses 2 'pipe can be read only once' btscript -i <(cat data) --time 0%-50%
	same "$(btscript -i data | head -n 1 | wc -l)" 1
}

# bats test_tags=host
@test "leaving a thread out breaks the spans whose key it had, and no others" {
	local first key args='(id,name:str,same)' pair=(--begin sdt_hand:give --end sdt_hand:take)

	needs_bpf
	first=$(btscript -w data -e "sdt_hand:give$args,sdt_hand:take$args" handover)
	same "$(btscript -i data "${pair[@]}" --key id -j | jq .args.id | xargs)" '7 7 1'
	btscript -i data --tid "$first" -w part
	btscript -i part -w again
	btscript -i data --tid "$first" --trigger sdt_hand:take --before 100s -w windows
	for key in part:id part:name part:same+id again:id windows:id; do
		run -0 --separate-stderr btscript -i "${key%:*}" "${pair[@]}" --key "${key#*:}" -j
		same "$(jq .args.id <<<"$output")" 1
		contains "$stderr" 'spans broken by a cut in the recording: 1'
	done
	btscript -i data --tid "$first" --max-events 3 -w part
	same "$(btscript -i part --begin sdt_hand:give --end 'sdt_hand:take(other)' --key id,other --unended -j | jq .args.id)" 1
}

# bats test_tags=host
@test "recordings of hosts with different clocks merge by time of day" {
	needs_bpf
	record_hits first 2
	unshare -uT --monotonic 100000 -f sh -c 'hostname other
		btscript -w second -- hits 3'
	record_hits third 1
	btscript -i third -i second -i first -w merged
	btscript -i merged -j >events
	same "$(jq -r .host events | uniq -c | xargs)" "2 $(uname -n) 3 other 1 $(uname -n)"
	jq .time_ns events | sort -nc
	same "$(btscript -i merged -F tod --ns | sed -n 3p)" "$(btscript -i second -F tod --ns | sed -n 1p)"
}

# bats test_tags=host
@test "what is no recording is refused" {
	: >empty
	seq 1000 >text
	refuses 2 'no btscript.data or perf.data' btscript
	refuses 125 'cannot read absent: No such file' btscript -i absent
	refuses 125 'empty is empty' btscript -i empty
	refuses 125 'neither a recording nor a perf.data' btscript -i text
	refuses 125 'neither a recording nor a perf.data' btscript -i /dev/zero
	refuses 125 'is a directory' btscript -i .
	refuses 2 'only once' btscript -i - -i -
	refuses 125 'No space left' btscript -i "$SAMPLE.data" -w /dev/full
	refuses 125 'cannot write to absent/x' btscript -i "$SAMPLE.data" -w absent/x
}

# bats test_tags=host
@test "SIGINT ends the replay of a silent pipe in good order" {
	local writer

	mkfifo pipe
	: >printed
	spawn btscript -i pipe -o printed -j
	exec {writer}>pipe
	head -c "$(chunk_offset "$SAMPLE.data" 2)" "$SAMPLE.data" >&"$writer"
	await has_lines printed 9
	kill -INT "$spawned"
	reap "$spawned"
	exec {writer}>&-
	same "$status" 0
}

# bats test_tags=host
@test "a terminal gets a progress line, and no recording" {
	needs_program script
	refuses 2 'not text' script -qec "btscript -i $SAMPLE.data -w -" /dev/null
	mkfifo pipe
	spawn script -qfec 'btscript -i pipe -o printed' screen
	{
		head -c "$(chunk_offset "$SAMPLE.data" 2)" "$SAMPLE.data"
		await grep -q 'btscript: read 8 events' screen
		tail -c "+$(($(chunk_offset "$SAMPLE.data" 2) + 1))" "$SAMPLE.data"
	} >pipe
	reap "$spawned"
	same "$status" 0
}
