#!/usr/bin/env bats
# --why, on programs with a planted cause.

load helpers
load postgres

SPAN=(--span 'sdt_shop:request(path:str)')

setup() {
	common_setup
	needs_bpf
	needs_program jq
}

teardown() {
	stop_postgres
	[[ -z ${jvm:-} ]] || rm -f "/tmp/perf-$jvm.map"
	common_teardown
}

# The file `spans` has COUNT of them, and the parts of each add up, and fall.
are_whole() {
	same "$(jq -s 'map(select(([.why[].ns] | add) == (.duration_ns // .sum_ns)
		and .why == (.why | sort_by(-.ns)))) | length' spans)" "$1"
}

# finds TEST: of the 100 spans, at least 95 have a first part that passes it.
finds() {
	local found

	are_whole 100
	found=$(jq -s 'def in(name): any(.stack[]; .sym // "" | contains(name));
		map(.why[0] | select('"$1"')) | length' spans)
	between "$found" 95 100 || ! jq -c '[.why[:2][] | del(.stack, .waker_stack, .chain[]?.stack)]' spans
}

# plant CAUSE [FLAG...]
plant() {
	btscript "${SPAN[@]}" --slower 100us --why --buffer-size 32M "${@:2}" -j -o spans -- causes "$1" 100 4
}

# Or on a busy machine, every request would be slow for want of a CPU. Children inherit it.
favour() {
	chrt --all-tasks --fifo --pid 1 "$1" || true
}

# Prints the text as a terminal of that width gets it.
on_terminal() {
	needs_program script
	script -qec "stty cols $1 rows 50; ${*:2}" /dev/null </dev/null | tr -d '\r'
}

# bats test_tags=smoke,cross
@test "a lock's holder is named, past the other victims" {
	btscript "${SPAN[@]}" --slower 100ms --why --freq 20 -j -o spans -- causes convoy 4 1000
	are_whole 4
	same "$(jq -r '.why[0] | [.syscall, (.chain | last | .comm),
		([.stack[].sym, (.chain | last | .stack[].sym)] - [null] | map(select(test("^(cache_get|compact_cache)$"))))[]]
		| join(" ")' spans | uniq -c | xargs)" '4 futex compactor cache_get compact_cache'
	same "$(jq '.why[0].chain | length' spans | sort | xargs)" '1 2 3 4'
}

# bats test_tags=host
@test "finds a mutex with one waiter" {
	plant mutex
	finds '.kind == "blocked" and .syscall == "futex" and in("cache_get") and .waker == "compactor"
		and .waker_stack == .chain[0].stack and (.chain | length == 1 and (.[0] | in("compact_cache")))'
}

# bats test_tags=host
@test "finds a mutex with four waiters, and what its holder was at" {
	plant convoy --with 'sdt_shop:chore(round)'
	finds 'in("cache_get") and (.chain | last | .comm == "compactor" and in("compact_cache"))'
	between "$(jq '.why[0].chain | last | .round' spans | uniq -c | grep -c '^ *4 [0-9]')" 20 25
	between "$(jq '.why[0].chain | length' spans | grep -c '[234]')" 70 75
}

# bats test_tags=host
@test "finds a hot function" {
	plant hot
	finds '.kind == "running" and in("parse_json")'
}

# bats test_tags=host
@test "finds a sleep" {
	plant sleep
	finds '.kind == "blocked" and in("back_off") and .waker == "[timer]" and .chain == [] and .ns >= 3900000'
}

# bats test_tags=host
@test "finds a busy neighbour on the same CPU" {
	plant neighbour
	finds '.kind == "runq" and .behind == "backup"'
}

# bats test_tags=host
@test "finds a read from a pipe and from a socket, and the peer" {
	local kind

	for kind in pipe socket; do
		plant $kind
		finds '.syscall == "read" and (.object | startswith("'$kind':")) and in("ask_peer")
			and (.chain | last | .comm == "peer" and in("send_reply"))'
	done
}

# A file system in memory would wait for nothing.
on_a_disk() {
	[[ $(stat -fc %T .) != tmpfs ]] || missing 'a TMPDIR that is on a disk'
}

# bats test_tags=host
@test "finds fsync" {
	on_a_disk
	plant fsync
	finds '.kind == "blocked" and .syscall == "fsync" and (.object | endswith("/log")) and in("flush_log")'
}

# bats test_tags=host
@test "finds major page faults" {
	on_a_disk
	plant faults
	# A fast disk takes less time than the kernel does to ask it.
	finds 'in("scan_index") and (.syscall == "page-fault" or in("handle_mm_fault"))'
	# On a busy machine, a thread may be preempted until its page has come, and not sleep at all.
	between "$(grep -c '"syscall":"page-fault"' spans)" 50 100
}

# bats test_tags=host
@test "finds a row lock in PostgreSQL, with the holder's pid and statement" {
	local holder waiter

	copy_postgres
	start_postgres
	favour "$postmaster"
	echo 'CREATE UNLOGGED TABLE stock AS SELECT 0 AS items;' >create.sql
	pgbench -n -t 1 -f create.sql >/dev/null
	# Two clients take turns with the row, and one of them sleeps on it.
	cat >turns.sql <<-'END'
		\if :client_id = 0
		UPDATE stock SET items = pg_backend_pid() \; SELECT pg_sleep(0.012);
		\sleep 2 ms
		\else
		\sleep 1 ms
		UPDATE stock SET items = items;
		\endif
	END
	spawn pgbench -n -c 2 -T 600 -f turns.sql &>/dev/null
	favour "$spawned"
	btscript --span 'sdt_postgresql:query(query:str)' --filter 'query == "UPDATE stock SET items = items;"' --slower 5ms --why \
		--with 'sdt_postgresql:query__start(statement:str)' -p "$postmaster" --children \
		--max-events 100 -j -o spans
	waiter=$(jq .pid spans | sort -u)
	holder=$(pgrep -P "$postmaster" -f 'shop postgres' | grep -vx "$waiter")
	finds '.kind == "blocked" and in("XactLockTableWait") and (.chain | last | .pid == '"$holder"'
		and in("LockReleaseAll") and (.statement | contains("pg_sleep")))'
}

# bats test_tags=host
@test "finds a JVM monitor, and its holder" {
	local home tools

	needs_program javac
	home=$(dirname "$(dirname "$(realpath "$(command -v javac)")")")
	cp -rs "$home" jdk
	cp --remove-destination "$home/bin/java" jdk/bin
	cp --remove-destination "$home/lib/libjli.so" jdk/lib
	cp --remove-destination "$home/lib/server/libjvm.so" jdk/lib/server
	javac -d . "$ROOT/tests/fixtures/recipes/Monitor.java"
	mkfifo input
	spawn jdk/bin/java -XX:+DTraceMonitorProbes -XX:+PreserveFramePointer -XX:-UsePerfData -Xcomp \
		-XX:CompileOnly=Monitor:: -XX:-Inline -XX:TieredStopAtLevel=1 -XX:+UnlockDiagnosticVMOptions -XX:+DumpPerfMapAtExit \
		Monitor 110 12 <>input >said
	jvm=$spawned
	await grep -q ready said
	favour "$jvm"
	set -- --begin sdt_hotspot:monitor__contended__enter --end sdt_hotspot:monitor__contended__entered --why
	spawn btscript "$@" --by all -o table -p "$jvm"
	tools=("$spawned")
	spawn btscript "$@" -w recording -p "$jvm"
	tools+=("$spawned")
	await is_running "${tools[0]}"
	await is_running "${tools[1]}"
	echo >input
	wait "$jvm" "${tools[@]}"
	btscript -i recording "$@" --slower 10ms --max-events 100 -j -o spans
	finds '.syscall == "futex" and in("Monitor.lookUp")
		and (.chain | last | .comm == "reindexer" and in("Monitor.rebuildIndex"))'
	matches "$(sed -n 3p table)" 'blocked  futex .* in Monitor.lookUp.*; woken by reindexer-.* in Monitor.rebuildIndex'
}

# bats test_tags=host
@test "the parts agree with the thread's counters, whether short waits have records or not" {
	local slower

	for slower in 0 1ms; do
		btscript "${SPAN[@]}" --slower $slower --why --counters task-clock,runq-wait,blocked-time -j -o spans \
			-- causes faults 10
		same "$(jq -c 'def sum(kind): [.why[] | select(.kind == kind).ns] | add // 0;
			.counters == {"task-clock": sum("running"), "runq-wait": sum("runq"), "blocked-time": sum("blocked")}' spans |
			uniq)" true
	done
}

# bats test_tags=host
@test "quick spans take no records, and many short sleeps in a slow one are named" {
	run -0 btscript "${SPAN[@]}" --slower 60s --why --freq 1 --buffer-size 256K -- causes quick 200000
	matches "$output" '^[0-9.]+$'
	on_a_disk
	btscript "${SPAN[@]}" --slower 20ms --why --buffer-size 32M -j -o spans -- causes faults 3 100
	are_whole 3
	same "$(jq '[.why[] | select(.kind == "blocked")] | (map(select(.syscall == "page-fault").ns) | add) > (map(.ns) | add) / 2' spans |
		tail -n 2 | xargs)" 'true true'
}

# bats test_tags=host
@test "the first line is the answer, under a span and under a row, and fits a narrow terminal" {
	local answer='blocked  futex[ (0-9x)]* in cache_get < search < handle < serve; woken by compactor-[0-9]+ in compact_cache < maintain$'

	run -0 btscript "${SPAN[@]}" --why --slower 10ms -- causes mixed 1 50
	matches "${lines[0]}" 'path="/search" duration=[0-9.]+$'
	matches "${lines[1]}" "^ {10,11}[0-9.]+ ms +[0-9]+%  $answer"
	matches "${lines[2]}" '%  running  parse_json < search < handle < serve$'
	run -0 btscript "${SPAN[@]}" --why --by path -- causes mixed 5 20
	matches "${lines[1]}" '^  /search +5 '
	matches "${lines[2]}" "$answer"
	run -0 on_terminal 80 btscript --span sdt_shop:request --why --by all -- causes convoy 8
	matches "${lines[2]}" 'blocked  futex \(8x\) in cache_get'
	matches "${lines[3]}" '^ +woken by compactor-[0-9]+ in compact_cache'
	same "$(awk 'length > 80' <<<"$output")" ''
}

# bats test_tags=host
@test "a recording has all that a replay needs, for lines, rows and each format" {
	btscript "${SPAN[@]}" --why -w recording -- causes mixed 10
	set -- -i recording "${SPAN[@]}" --why
	btscript "$@" -j -o spans
	are_whole 30
	total=$(jq -s 'map(.duration_ns) | add' spans)
	btscript "$@" --by path --top 1 -j -o spans
	are_whole 2
	same "$(jq -r '.why[0] | "\(.count) \(.waker // .kind)"' spans | head -n 1)" '10 compactor'
	run -0 btscript "$@" --format folded
	same "$(awk '{ sum += $NF } END { printf "%.0f", sum }' <<<"$output")" "$total"
	matches "$output" 'worker-1;[^ ]*;cache_get;[^ ]*;\[blocked\] '
	same "$(btscript "$@" --format chrome | jq '[.traceEvents[].args.why[]?.ns] | add')" "$total"
	run -0 btscript "$@" -x,
	matches "${lines[0]}" ',path,duration,why$'
	contains "${lines[1]}" '"[{""kind"":""blocked"",'
}

# bats test_tags=host
@test "time in a queue is a part of its own" {
	btscript --from 'uprobe:pool:enqueue(id)' --span 'uprobe:pool:work(id)' --key id --why -j -o spans -- pool queue 20
	are_whole 20
	same "$(jq '.queued_ns == (.why[] | select(.kind == "queued").ns)' spans | uniq -c | xargs)" '20 true'
	run -0 btscript --begin 'uprobe:pool:enqueue(id)' --end 'uprobe:pool:work(id)' --key id --why -j -o spans -- pool queue 20
	matches "$output" 'another thread: 20; .*--from$'
	same "$(jq 'has("why")' spans | uniq -c | xargs)" '20 false'
}

# bats test_tags=host
@test "a span that never ends tells what it hangs in" {
	mkfifo input
	spawn btscript --span sdt_pool:job --unended --why -j -o spans -- pool hang 3 <>input
	await test -e hung
	sleep 0.1
	kill -INT "$spawned"
	reap "$spawned"
	are_whole 1
	same "$(jq -c '.why[] | select(.syscall == "pause") | any(.stack[]; .sym == "hang")' spans)" true
}

# bats test_tags=host
@test "--why is refused where it has nothing to go under, or a file lacks the waits" {
	refuses 2 '--why needs spans' btscript --why -e cpu-clock -- true
	refuses 2 'add --by all' btscript "${SPAN[@]}" --why --hist -- true
	btscript "${SPAN[@]}" -w recording -- causes quick 1
	refuses 2 'give --why together with -w' btscript -i recording "${SPAN[@]}" --why
}
