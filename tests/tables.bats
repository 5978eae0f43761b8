#!/usr/bin/env bats
# --by and its kin, live and from files.
# shellcheck disable=SC2016,SC2154

load helpers

ITEM='sdt_keyed:item(key:str,n,tenth)'
BEGIN='sdt_requests:begin(i,path:str)'

setup() {
	common_setup
	needs_bpf
	cp "$WORKLOADS"/{keyed,requests} .
}

teardown() {
	[[ ! -v cgroup ]] || rmdir "$cgroup"
	common_teardown
}

# rows FILTER: the rows on standard input, on one line.
rows() {
	jq -c "$1" | paste -sd' '
}

@test "a table has what its lines add up to, live and from a recording" {
	btscript -e "$ITEM" -w data -- ./keyed 3000 7
	btscript -e "$ITEM" --by key --value n --hist -j -- ./keyed 3000 7 >live
	same "$(btscript -i data --by key --value n --hist -j)" "$(<live)"
	same "$(rows '[.key.key, .count, .sum, .min, .max, ([.buckets[].count] | add)]' <live)" \
		"$(btscript -i data -j | jq -s 'map(.args) | group_by(.key)[] | map(.n) as $n |
			[.[0].key, length, ($n | add), ($n | min), ($n | max), length]' |
			jq -s 'sort_by(-.[2])[]' | rows .)"
	same "$(btscript -i data --value tenth -j | rows '[.count, .min, .max]')" '[3000,-50,50]'
}

# bats test_tags=host
@test "--top, --max-keys and -I keep the totals" {
	btscript -e "$ITEM" -w data -- ./keyed 20000 100
	btscript -i data --by key --value n --top 3 --max-keys 10 -I 1 -j >table 2>errors
	same "$(jq -sc '[(map(.count) | add), (map(.sum) | add), (map(.max) | max)]' table)" \
		'[20000,-9810,500]'
	same "$(jq -s 'map(.interval * 1000 | round) | unique | . == [range(1; length + 1)]' table)" true
	contains "$(<errors)" 'more than 10 keys'
	same "$(btscript -i data --by key --sort key --top 2 -x,)" $'key,count\nk0,200\nk1,200\n[other],19600'
}

@test "keys that are missing or unreadable are unknown, and shapes leave out numbers" {
	btscript -e "$BEGIN,sdt_requests:end" -w data -- ./requests
	same "$(btscript -i data --by event,path:shape -j | rows '[.key.event[13:], .key.path, .count]')" \
		'["end",null,100] ["begin","/img/?",88] ["begin","/index",10] ["begin",null,2]'
	same "$(btscript -i data --by comm)" $'# comm          count\n  server          200'
	matches "$(btscript -i data --by process,thread -x,)" $'\nrequests-[0-9]+,server-[0-9]+,200$'
}

# bats test_tags=host
@test "a process that ran already is named after its main thread, though that has no events" {
	cp "$WORKLOADS/event_loop" .
	spawn ./event_loop 100000
	await grep -qrsx --include=comm worker-1 "/proc/$spawned/task"
	same "$(btscript -e sdt_app:end -p "$spawned" --max-events 4 --by process -x,)" \
		"process,count"$'\n'"event_loop-$spawned,4"
	btscript -e sdt_app:end -p "$spawned" --max-events 4 -w data
	same "$(btscript -i data --by process -j | rows .key.process)" "\"event_loop-$spawned\""
}

# bats test_tags=host
@test "stack and caller bring their own stacks, and --value weighs folded ones" {
	same "$(btscript -e "$ITEM" --by caller -j -- ./keyed 11 1 | rows '[.key.caller, .count]')" \
		'["from_even",6] ["from_odd",5]'
	same "$(btscript -e "$ITEM" --by stack -j -- ./keyed 11 1 | rows '.key.stack[:3]')" \
		'["fire","from_even","main"] ["fire","from_odd","main"]'
	matches "$(btscript -e "$ITEM" --call-graph dwarf --format folded --value n -- ./keyed 3 1)" \
		$'from_even;fire -998\n.*from_odd;fire -499$'
}

@test "-I ticks while nothing happens, and --interval-count ends the run" {
	same "$(btscript -e syscalls:sys_enter_sync -I 20 --interval-count 3 -j -- sleep 600 |
		rows '[.interval, .key, .count]')" '[0.02,null,0] [0.04,null,0] [0.06,null,0]'
}

# bats test_tags=host
@test "--interval-clear fits a terminal" {
	btscript -e "$ITEM" -w data -- ./keyed 100 100
	script -qec 'stty rows 8 cols 40; btscript -i data --by key --value n -I 100000 --interval-clear' \
		/dev/null </dev/null | tr -d '\r' >screen
	matches "$(<screen)" $'^\e\\[H\e\\[2J#   time  key .*\n 100.000  \\[other\\] +95 '
	same "$(wc -l <screen) $(tail -n +2 screen | wc -L)" '7 40'
}

@test "--with gives lines and spans the arguments of an earlier hit" {
	local span=(--begin 'uprobe:./requests:handle' --end 'uretprobe:./requests:handle')

	btscript -e syscalls:sys_enter_lseek --filter 'offset == 5' --with "$BEGIN" -- ./requests >lines
	matches "$(<lines)" '^[^\]*sys_enter_lseek: [^\]* i=5 path="/img/5"$'
	btscript "${span[@]}" --with "$BEGIN" -w data -- ./requests
	same "$(btscript -i data "${span[@]}" --with "$BEGIN" --by path:shape --sort count -j |
		rows '[.key.path, .count]')" '["/img/?",88] ["/index",10] [null,2]'
	same "$(btscript --with "$BEGIN" --by event --value i -j -- ./requests |
		rows '[.key.event, .count, .sum]')" '["sdt_requests:end",100,3950]'
}

@test "a span has what --with took from the very hit that begins it" {
	local flags=(--begin 'sdt_requests:begin(n)' --end sdt_requests:end --with 'sdt_requests:begin(i)')

	same "$(btscript "${flags[@]}" -j -- ./requests | jq -s 'map(select(.args.i == .args.n)) | length')" 100
}

# bats test_tags=smoke
@test "ppid, uid and cgroup are keys and fields, also in a recording; ppid and uid filter" {
	local run=(sh -c 'echo $$ >parent; echo $$ >"$0/cgroup.procs"; ./keyed 5 1
		setpriv --reuid=65534 ./keyed 3 1; :')
	local probe=usdt:./keyed:keyed:item name=/bttools-test-$$

	share
	cgroup=$(findmnt -nt cgroup2 -o TARGET | head -n 1)$name
	mkdir "$cgroup"
	btscript -e $probe --by ppid,uid,cgroup -x, -- "${run[@]}" "$cgroup" >table
	same "$(<table)" "ppid,uid,cgroup,count
$(<parent),0,$name,5
$(<parent),65534,$name,3"
	btscript -e $probe --filter 'uid > 0 && ppid != 1' -F +ppid,+uid,+cgroup -w data -- "${run[@]}" "$cgroup"
	same "$(btscript -i data -F ppid,uid,cgroup | uniq -c | xargs)" "3 ppid=$(<parent) uid=65534 cgroup=$name"
	same "$(btscript -i data -e sdt_keyed:item --filter "ppid == $(<parent)" --by uid -j)" \
		'{"key":{"uid":65534},"count":3}'
	same "$(btstat -x, -e $probe --filter 'uid == 0' -- "${run[@]}" "$cgroup" 2>&1 | cut -d, -f1)" 5
}

# bats test_tags=host
@test "a perf.data gives samples by parent and cgroup" {
	needs_program perf
	perf record -q -N -B -e page-faults -c 1 --all-cgroups -o perf.data -- sh -c 'echo $$ >parent; ./keyed 1 1; :'
	same "$(btscript -i perf.data -c keyed --by ppid,cgroup -j | rows '[.key[], .count, .sum, .percent]')" \
		"$(perf script -c keyed -F comm | wc -l | jq -c --arg cgroup "$(sed -n 's/^0:://p' /proc/self/cgroup)" \
			"[$(<parent), \$cgroup, ., ., 100]")"
	refuses 2 'uid was not recorded' btscript -i perf.data --by uid
}

@test "--counters has sums, and btstat's ratios of them" {
	local span=(--begin "$BEGIN" --end sdt_requests:end)

	btscript "${span[@]}" --counters task-clock,page-faults -w data -- ./requests
	btscript -i data "${span[@]}" --by all -j >row
	same "$(jq -c '[.sum_ns, .counters[]]' row)" "$(btscript -i data "${span[@]}" -j |
		jq -sc 'map([.duration_ns, .counters[]]) | transpose | map(add)')"
	between "$(jq '.metrics["CPUs utilized"] - .counters["task-clock"] / .sum_ns' row)" -0.000001 0.000001
	same "$(jq -c '.metrics | keys' row)" '["CPUs utilized","page-faults/sec"]'
}

# bats test_tags=host
@test "--prometheus has totals over all intervals, for at most 500 keys" {
	btscript -e "$ITEM" --by key --value n -I 1 --top 1 --prometheus all.prom --label run=a \
		-- ./keyed 6006 1001 >/dev/null
	same "$(awk '/^btscript_events_total/ { n++; events += $2 } /^btscript_n_sum/ { sum += $2 }
		END { print n, events, sum }' all.prom)" '501 6006 0'
	grep -Fx 'btscript_n_bucket{key="[other]",run="a",le="+Inf"} 3006' all.prom
}

# bats test_tags=host
@test "node_exporter serves the files of several runs, whatever their keys" {
	local port run hostile=(-i "$ROOT/tests/fixtures/formats/hostile.data" --begin sdt_span:begin --end sdt_span:end)

	needs_program prometheus-node-exporter
	needs_program curl
	for run in a 'b"'; do
		btscript "${hostile[@]}" --by comm,text --prometheus "$run.prom" --label "run=$run" >/dev/null
		btstat -e sdt_keyed:item --quiet --prometheus "stat-$run.prom" --label "run=$run" -- ./keyed 9 1
	done
	spawn prometheus-node-exporter --web.listen-address=127.0.0.1:0 --collector.disable-defaults \
		--collector.textfile --collector.textfile.directory="$PWD" 2>log
	await grep -q 'Listening on' log
	port=$(sed -n 's/.*Listening on.*address=127.0.0.1:\([0-9]*\).*/\1/p' log)
	curl -s --noproxy '*' "http://127.0.0.1:$port/metrics" >metrics
	grep -Fx 'node_textfile_scrape_error 0' metrics
	grep -Fx 'btstat_events_total{comm="keyed",event="sdt_keyed:item",run="b\""} 9' metrics
	same "$(awk '/^btscript_duration_seconds_count/ { sum += $NF } END { print sum / 2 }' metrics)" \
		"$(btscript "${hostile[@]}" -j | wc -l)"
	run ! grep level=error log
}

# bats test_tags=host,unsanitized
@test "memory is flat at ten times the events" {
	local events

	for events in 20020 200200; do
		btscript -e "$ITEM" --buffer-size 32M -w $events.data -- ./keyed $events 1001
		command time -f %M -o $events.kib btscript -i $events.data --by key --value n >/dev/null
	done
	between "$(<200200.kib)" 0 $(($(<20020.kib) + 2048))
}

# bats test_tags=host
@test "wrong calls say what to do" {
	local on=(-e "$ITEM" -o out -- ./keyed 1 1)

	refuses 2 "did you mean key?" btscript --by kye "${on[@]}"
	refuses 2 "key is not a number" btscript --value key "${on[@]}"
	refuses 2 "n is not a string" btscript --by n:shape "${on[@]}"
	refuses 2 "no column 'p99'; use count, or key" btscript --by key --sort p99 "${on[@]}"
	refuses 2 "add --value" btscript --by key --hist "${on[@]}"
	refuses 2 "add --by" btscript --top 3 "${on[@]}"
	refuses 2 "no place in chrome" btscript --by key --format chrome "${on[@]}"
	refuses 2 "has no named arguments" btscript --with sdt_keyed:item "${on[@]}"
	refuses 2 "key is a label of our own" btscript --by key --prometheus p --label key=1 "${on[@]}"
	refuses 2 "comm is a label of our own" btstat --prometheus p --label comm=1 true
	refuses 2 "is no label" btstat --prometheus p --label a-b=1 true
	refuses 2 "record first" btscript --by all -w data -- ./keyed 1 1
	same "$(ls)" $'keyed\nrequests'
}
