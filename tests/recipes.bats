#!/usr/bin/env bats
# Runs the commands of docs/recipes*.md as they are written there. Whatever is probed is a copy.
# bats file_tags=host

load helpers
load loop
load postgres
load recipes

setup() {
	common_setup
	needs_bpf
	cp "$ROOT"/tests/fixtures/recipes/* "$WORKLOADS"/{causes,event_loop,pool,shifts} .
}

teardown() {
	stop_postgres
	remove_loops
	[[ ! -f pids ]] || sed 's|.*|/tmp/perf-&.map|' pids | xargs rm -f
	common_teardown
}

copy_python() {
	[[ -x /usr/bin/python3.11 ]] || missing python3.11
	mkdir bin
	cp /usr/bin/python3.11 bin
	PATH=$PWD/bin:$PATH
}

# A copy of make, and a project whose tables.c has this many functions.
make_project() {
	needs_program make
	cp "$(command -v make)" .
	printf 'app: main.o cart.o tables.o\n\tcc -o $@ $^\n' >Makefile
	echo 'int main(void) { return 0; }' >main.c
	echo 'int cart;' >cart.c
	seq "$1" | sed 's/.*/int f&(int x) { return x * & % 7; }/' >tables.c
	unset CC MAKEFLAGS CPPFLAGS CFLAGS
}

# Prints the value of NAME=VALUE on each line of standard input.
values_of() {
	grep -o " $1=[^ ]*" | cut -d= -f2
}

@test "every recipe has a test" {
	same "$(sed -n 's/^## //p' "$ROOT"/docs/recipes*.md | sort)" \
		"$(sed -n 's/^@test "\([A-Z].*\)" {$/\1/p' "$ROOT"/tests/{,vm/}recipes.bats | sort)"
}

@test "Find the busy thread of a JVM" {
	needs_program java
	mkfifo input
	spawn java -XX:-UsePerfData -Xint Shop.java <>input >said
	await grep -q ready said
	JVM_PID=$spawned follow_recipe
	matches "$(grep -A1 -m1 'task-clock' <<<"$output" | tail -n 1)" '^ *price-indexer'
	contains "$output" '[other]'
}

@test "Measure Python's GC pauses" {
	copy_python
	follow_recipe
	matches "$output" "count +$(<collections)[^0-9]"
}

@test "Find Python's slow imports" {
	copy_python
	# However fast the machine, this one is slow.
	echo 'import time; time.sleep(0.01)' >sitecustomize.py
	PYTHONPATH=$PWD follow_recipe
	same "$(values_of module <<<"$output" | grep '^"site' | xargs)" 'sitecustomize site'
}

@test "Catch slow PostgreSQL queries, and see where the time went" {
	local line

	copy_postgres
	start_postgres
	follow_recipe
	same "$(grep -cF 'query="SELECT pg_sleep(0.05);"' <<<"$output")" 2
	same "$(grep -cF 'query="SELECT count(DISTINCT md5(n::text)) FROM' <<<"$output")" 2
	while read -r line; do
		between "$(values_of blocked-time <<<"$line")" 0.001 "$(values_of duration <<<"$line")"
		between "$(values_of task-clock <<<"$line")" 0 0.04
	done < <(grep pg_sleep <<<"$output")
}

# rank_statements MODE: pgbench runs its script once, and then 20 times under the recipe.
rank_statements() {
	local pgbench tool

	rm -f waiting go
	spawn pgbench -n -M "$1" -t 21 -f orders.sql >/dev/null
	pgbench=$spawned
	await test -e waiting
	spawn bash -c "exec $(recipe)" >"$1"
	tool=$spawned
	await is_running "$tool"
	touch go
	wait "$pgbench"
	kill -INT "$tool"
	wait "$tool"
	cat "$1"
	sed -nE 's/^  (.*;) +([0-9]+) .*/\2 \1/p' "$1" | sort >"$1.counts"
	matches "$(sed -n 2p "$1")" '^  SELECT pg_sleep.* [0-9.]+ m?s +[0-9.]+ m?s$'
}

@test "Rank PostgreSQL's statements, prepared or not" {
	copy_postgres
	start_postgres
	echo 'touch waiting; until [ -e go ]; do sleep 0.01; done' >gate
	printf '%s\n' '\shell sh gate' >>orders.sql
	rank_statements simple
	same "$(<simple.counts)" '20 SELECT ? + ?;
20 SELECT pg_sleep(?);
20 SELECT relname FROM pg_class WHERE oid IN (?);'
	rank_statements prepared
	# shellcheck disable=SC2016
	same "$(<prepared.counts)" '20 SELECT $1 + ?;
20 SELECT pg_sleep(?);
20 SELECT relname FROM pg_class WHERE oid IN ($1, ?);'
}

@test "Read a member of a server's struct" {
	local from=${WORKLOADS%/*}/servers id

	[[ -x $from/usr/bin/uwsgi-core ]] || missing 'uwsgi-core and uwsgi-dbg'
	mkdir www
	echo hello >www/index.html
	cp "$from/usr/bin/uwsgi-core" "$from/usr/lib/uwsgi/plugins/notfound_plugin.so" .
	# Its .gnu_debuglink has this name, so it is found beside the program.
	id=$(readelf -n uwsgi-core | sed -n 's/.*Build ID: //p')
	cp "$from/usr/lib/debug/.build-id/${id:0:2}/${id:2}.debug" .
	spawn ./uwsgi-core --http-socket "$PWD/http.sock" --check-static www --plugin ./notfound_plugin.so >log 2>&1
	await grep -q 'spawned uWSGI worker' log
	UWSGI_PID=$spawned follow_recipe
	same "$(grep -o 'uri=.*' <<<"$output")" 'uri="/index.html" uri_len=11 status="200 OK" n=6
uri="/missing?page=2" uri_len=15 status="404 Not Found" n=13'
}

@test "See why a request was slow" {
	follow_recipe
	matches "$(grep -A1 /search <<<"$output")" 'blocked .* in cache_get .*; woken by compactor-[0-9]+ in compact_cache'
	matches "$(grep -A1 /render <<<"$output")" 'running  parse_json < render_page'
}

@test "See which requests take the CPU" {
	follow_recipe
	between "$(awk '$1 == "/render" { print $NF + 0 }' <<<"$output")" 60 100
	matches "$output" /search
}

@test "Time a function that has no probe" {
	follow_recipe
	same "$(awk '!/^#/ { print $1, $2 }' <<<"$output" | sort -n | xargs)" '0 10 1 20 20 10'
}

@test "Measure a Go HTTP handler's latency by path" {
	needs_program go
	GOCACHE=${GOCACHE:-${WORKLOADS%/*}/go-cache} go build storefront.go
	follow_recipe
	same "$(awk '!/^#/ { print $1, $2 }' <<<"$output" | sort | xargs)" '/cart 75 /search 25'
	between "$(awk '$1 == "/search" { print $7 * ($8 == "ms" ? 1 : $8 == "s" ? 1000 : 0) }' <<<"$output")" 19 60000
}

@test "Find where a thread stalls" {
	follow_recipe
	same "$(grep -c 'into the trace$' <<<"$output")" 2
	# Both sides of each pause are of one thread.
	same "$(awk '/sdt_app/ { printf "%s", ++n % 2 ? "" : $2 == tid; tid = $2 }' <<<"$output")" 11
}

@test "See which files a program opens under /etc" {
	follow_recipe
	contains "$output" '"/etc/passwd"'
	same "$(grep filename <<<"$output" | grep -vc '"/etc/')" 0
}

@test "See a build on a timeline" {
	make_project 1
	follow_recipe
	same "$("$ROOT/tests/read_perfetto.py" build.pftrace \
		"select name from slice where name like 'cc %' or name like './make%' order by name")" './make -s -j2
cc -c -o cart.o cart.c
cc -c -o main.o main.c
cc -c -o tables.o tables.c
cc -o app main.o cart.o tables.o'
}

@test "Tell a request's time in the queue from its work" {
	follow_recipe
	same "$(awk 'NR > 1 { print $1, $2 }' <<<"$output" | sort | xargs)" '/even 50 /odd 50'
	matches "${lines[0]}" ' queued$'
}

@test "Count a program's system calls" {
	needs_program strace
	cp "$(command -v tar)" .
	mkdir site
	seq 200 | split -l 1 - site/
	follow_recipe
	rm site.tar
	strace -c -U name,calls -o theirs ./tar -cf site.tar site
	same "$(awk 'sub(/^ *syscalls:/, "") && $1 != "exit_group" { print $1, $2 }' <<<"$output" | sort)" \
		"$(awk '$2 + 0 && $1 != "total" { print $1, $2 }' theirs | sort)"
	between "$(awk '$1 == "syscalls:openat" { print $2 }' <<<"$output")" 200 250
}

@test "Find the opens that fail" {
	cp "$(command -v cat)" .
	mkdir site
	touch site/index.html
	ln -s gone.css site/theme.css
	ln -s loop site/loop
	run -1 bash -c "$(recipe)"
	same "$(grep -o 'openat(AT_FDCWD, "site.* -1 [A-Z]*' <<<"$output")" \
		'openat(AT_FDCWD, "site/theme.css", O_RDONLY) = -1 ENOENT
openat(AT_FDCWD, "site/loop", O_RDONLY) = -1 ELOOP'
}

@test "Measure disk latency by disk" {
	local before

	flushes() {
		awk '{ print $16 }' "/sys/block/${BACKUP#/dev/}/stat"
	}
	cp "$(command -v dd)" .
	make_loop SOURCE
	make_loop BACKUP
	before=$(flushes)
	follow_recipe
	same "$(awk '/^ *loop/ { print "/dev/" $1, $2, $3 }' <<<"$output" | sort -k 2 | xargs)" \
		"$BACKUP flush $(($(flushes) - before)) $SOURCE read 100 $BACKUP write 100"
}

@test "Find the slowest compiler runs of a build" {
	make_project 1000
	follow_recipe
	matches "${lines[1]}" '^ *cc -O2 -c -o tables.o tables.c +1 '
	matches "${lines[4]}" '^ *\[other\] +1 '
}

@test "Find allocations that are never freed" {
	mkdir lib
	cp "$(ldd pool | awk '/libc\.so/ { print $3 }')" lib
	LD_LIBRARY_PATH=$PWD/lib follow_recipe
	same "$(awk 'NR == 2 { print $1, $2 }' <<<"$output")" 'remember 100'
	same "${#lines[@]}" 4
}

@test "Learn whether a change made it faster" {
	follow_recipe
	matches "$output" 'sys_enter_read .* -99\.[0-9]+%'
}

@test "Split a run into phases" {
	follow_recipe
	matches "${lines[0]}" '^phase +start +end +seconds +task-clock +busiest$'
	matches "${lines[1]}" '^ +1 +[0-9.]+ '
	between "$(awk 'END { print $3 }' <<<"$output")" 4 600
}

# Follows a recipe for a profile, and checks by a second one that the program's own code, which lies
# in files that match a pattern, has names; also where it waits.
finds_planted_functions() {
	follow_recipe
	contains "${lines[1]}" priceOrder
	matches "$(grep -m1 ' blocked ' <<<"$output")" ' in [^ ]*awaitStock'
	btscript -g -e cpu-clock,syscalls:sys_enter_futex,syscalls:sys_enter_nanosleep -w recording -- "${@:2}"
	btscript -i recording -j >events
	between "$(jq -s --arg own "$1" 'map(select(.event == "cpu-clock" and (.dso // "" | test($own))))
		| 100 * (map(select(.sym)) | length) / length' events)" 95 100
	grep -q 'sys_enter_.*awaitStock' events
}

# Puts a program on PATH that runs the real one, and notes its pid, so that its map can be removed.
note_pids_of() {
	needs_program "$1"
	mkdir bin
	printf '#!/bin/sh\necho $$ >>pids\nexec %s "$@"\n' "$(command -v "$1")" >"bin/$1"
	chmod +x "bin/$1"
	PATH=$PWD/bin:$PATH
}

@test "Find the hot function of a Go program" {
	needs_program go
	GOCACHE=${GOCACHE:-${WORKLOADS%/*}/go-cache} go build -ldflags='-s -w' checkout.go
	finds_planted_functions '/checkout$' ./checkout
}

@test "Find the hot function of a Node.js program" {
	note_pids_of node
	finds_planted_functions '^/tmp/perf-' node --perf-basic-prof --interpreted-frames-native-stack checkout.js
}

@test "Find the hot method of a Java program" {
	note_pids_of java
	javac Checkout.java
	finds_planted_functions '^/tmp/perf-' java -XX:+UnlockDiagnosticVMOptions -XX:+DumpPerfMapAtExit \
		-XX:+PreserveFramePointer Checkout
}

@test "Keep the two seconds before a rare stall" {
	local input staller

	mkfifo input
	exec {input}<>input
	spawn rare_stall <input {input}>&-
	# The stall comes once btscript has run for longer than its window reaches back.
	{
		await test -e stall.pftrace
		sleep 2.5
		echo >&"$input"
	} 3>&- &
	staller=$!
	SERVER_PID=$spawned follow_recipe
	wait "$staller"
	set -- "$ROOT/tests/read_perfetto.py" stall.pftrace
	same "$("$@" "$(grep -A3 '^select thread' "$ROOT/docs/recipes.md")")" compactor
	between "$("$@" "select max(ts) - min(ts + dur) from slice where name = 'sdt_shop:request'")" 1500000000 2000000000
}

@test "Find the hot function and the waits of a Python program" {
	copy_python
	follow_recipe
	contains "${lines[1]}" price_order
	matches "$output" 'nanosleep[^ ]*[[:space:]]+await_stock[[:space:]]+take_order'
	# From its first sample in price_order on, the process runs nothing but the program.
	btscript --python -e cpu-clock -j -o events -- python3.11 -S -c 'import os, checkout; os._exit(0)'
	between "$(jq -s '.[(map(.sym == "price_order") | index(true)):]
		| 100 * (map(select(any(.stack[]; .lang and .sym and .srcline and (.dso | endswith("checkout.py"))))) | length) / length' \
		events)" 95 100
}

@test "Draw a flame graph" {
	needs_program xmllint
	follow_recipe
	xmllint --noout cpu.svg
	grep -q '<title>compute (' cpu.svg
	grep -q '<title>worker-0 (' cpu.svg
}
