#!/usr/bin/env bats
# --before, --after and their triggers. tests/unit/flight_test.c has the windows' arithmetic.
# bats file_tags=host

load helpers

HIT='sdt_hits:hit(i)'
JOB='sdt_pool:job(id)'

setup() {
	common_setup
	needs_bpf
}

# around FILE BEFORE_NS AFTER_NS CONDITION: those of its lines that are near one for which that holds.
around() {
	jq -sc --argjson before "$2" --argjson after "$3" '
		[.[] | select('"$4"') | [.time_ns - (.duration_ns // 0) - $before, .time_ns + $after]] as $windows |
		.[] | select(.time_ns as $t | any($windows[]; .[0] <= $t and $t <= .[1]))' "$1"
}

without_gaps() {
	jq -c 'del(.after_gap)'
}

@test "a window has exactly the events around a trigger, printed or recorded" {
	local flags=(-e "$HIT" --trigger "$HIT" --filter 'i == 500 || i == 510 || i == 2500' --before 50us --after 20us)

	btscript -w all -e "$HIT" hits 3000
	btscript -i all -j >all.json
	around all.json 50000 20000 '.args.i | IN(500, 510, 2500)' >expected
	btscript -i all -j "${flags[@]}" >out
	without_gaps <out | diff expected -
	btscript -i all -w - "${flags[@]}" | btscript -i - -j | diff out -
	btscript -i all -j "${flags[@]:2}" | diff out -
	same "$(btscript -i all -j "${flags[@]}" --max-events 1)" "$(head -n 1 out)"
	btscript -i all -j "${flags[@]}" --max-triggers 1 | without_gaps |
		diff <(around all.json 50000 20000 '.args.i == 500') -
}

@test "live, a trigger is printed once, beside -e or the default probes" {
	local trigger=(--trigger "$HIT" --filter 'i == 70' --before 1000s)

	same "$(btscript -j -e "$HIT" "${trigger[@]}" hits 100 | jq .args.i)" "$(seq 0 70)"
	same "$(btscript -j "${trigger[@]}" hits 100 | jq .args.i)" "$(seq 0 70)"
	same "$(btscript -j -e syscalls:sys_enter_exit_group "${trigger[@]}" --after 1000s hits 100 | jq -r .event)" \
		$'sdt_hits:hit\nsyscalls:sys_enter_exit_group'
	same "$(btscript -e "$HIT" --trigger "$HIT" --filter 'i < 0' --before 1s hits 100 2>&1)" \
		'btscript: no trigger fired, so no event was passed on'
}

@test "no span, delta or pause is invented across a gap" {
	local flags=(--trigger 'sdt_pool:job__start(id)' --filter 'id == 1 || id == 4' --after 0s)

	btscript -w all -e 'sdt_pool:job__start(id),sdt_pool:job__done(id)' pool queue 6
	btscript -i all -w windows "${flags[@]}"
	same "$(btscript -i windows -j --deltatime | jq -c '[.args.id, .deltatime_ns, .after_gap]' | xargs)" \
		'[1,0,null] [4,0,true]'
	same "$(btscript -i windows -F event | xargs)" 'sdt_pool:job__start: # gap sdt_pool:job__start:'
	same "$(btscript -i windows -x, -F trace | xargs)" 'id,after_gap 1,0 4,1'
	same "$(btscript -i windows --begin sdt_pool:job__start --end sdt_pool:job__start -j 2>/dev/null)" ''
	for format in text json csv; do
		contains "$(btscript -i windows --format "$format" | bt-gaps 2>&1)" 'no pause among 2 events'
	done
}

@test "a slow span is a trigger from its begin to its end, and -w takes --slower" {
	local flags=(--span "$JOB" -e syscalls:sys_enter_clock_nanosleep) limit

	btscript -w all "${flags[@]}" pool queue 20
	btscript -i all -j "${flags[@]}" >all.json
	limit=$(jq -s 'map(.duration_ns // 0) | sort | .[-3]' all.json)
	flags+=(--slower "${limit}ns" --before 1ms --after 3ms)
	btscript -i all -j "${flags[@]}" | without_gaps |
		diff <(around all.json 1000000 3000000 ".duration_ns > $limit") -
	btscript -i all -w windows "${flags[@]}"
	same "$(btscript -i windows -j --span "$JOB" --slower "${limit}ns" 2>/dev/null | without_gaps)" \
		"$(jq -c "select(.duration_ns > $limit)" all.json)"
}

@test "SIGUSR2 is a trigger, whose window is in the file when btscript is killed" {
	local input target

	mkfifo input
	exec {input}<>input
	spawn btscript -w data -e 'sdt_pool:job__start(id)' --before 1000s pool hang 3 <input {input}>&-
	await test -e hung
	target=$(pgrep -P "$spawned" -x pool)
	same "$(btscript -i data 2>/dev/null)" ''
	kill -USR2 "$spawned"
	await sh -c 'btscript -i data 2>/dev/null | grep -q id=99'
	kill -KILL "$spawned"
	exec {input}>&-
	await test ! -e "/proc/$target/fd/0"
	same "$(btscript -i data -j 2>/dev/null | jq .args.id | xargs)" '0 1 2 99'
}

@test "--max-triggers ends a live run, and a short --history is told with how much is missing" {
	run -0 timeout 60 btscript --trigger 'sdt_pool:job__start(id)' --filter 'id == 99' --after 1ms --max-triggers 1 \
		-F trace pool hang 1 < <(exec sleep 5 3>&-)
	matches "$output" 'id=99$'
	run -0 --separate-stderr btscript -j --trigger "$HIT" --filter 'i == 9999' --before 100s --history 64K hits 10000
	matches "$stderr" '^btscript: the window from [0-9.]+ is short of its first [0-9.]+ s, which did not fit; raise --history$'
	between "${#lines[@]}" 900 1365
	same "$(jq .args.i <<<"$output")" "$(seq $((10000 - ${#lines[@]})) 9999)"
}

@test "a held tracepoint keeps the names of the kernel's addresses" {
	btscript -w all -e kmem:kmalloc,syscalls:sys_enter_exit_group hits 1
	set -- --trigger syscalls:sys_enter_exit_group --before 1000s --after 1000s
	btscript -i all "$@" | diff <(btscript -i all) -
	matches "$(btscript -i all "$@" --max-events 1)" 'call_site=[a-z_]'
}

@test "the flight recorder's flags are checked" {
	refuses 2 '--trigger is for the flight recorder; add --before or --after' btscript --trigger "$HIT" hits 1
	refuses 2 '--history is at least 64K' btscript --before 1s --history 1K hits 1
	refuses 2 "unknown name 'j'" btscript --trigger "$HIT" --filter 'j == 1' --before 1s hits 1
	refuses 2 'add --before to record around slow spans' btscript -w data --span "$JOB" --slower 1s pool queue 1
}
