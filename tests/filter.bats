#!/usr/bin/env bats
# --filter, decided in the kernel. workloads/requests.c says what there is to keep.

load helpers

BEGIN='sdt_requests:begin(i,path:str,left,weight)'

setup() {
	common_setup
	needs_bpf
}

# Reads lines of "COUNT FILTER". In one run of each tool, EVENT must pass each filter COUNT times.
keeps() {
	local event=$1 count filter flags=() expected=() total=0

	while read -r count filter; do
		flags+=(-e "$event" --filter "$filter")
		expected+=("$count")
		total=$((total + count))
	done
	btstat -x, -o counts.csv "${flags[@]}" -- "${@:2}" requests
	same "$(awk -F, 'NF > 1 { print $1 }' counts.csv | xargs)" "${expected[*]}"
	btscript -o lines.txt "${flags[@]}" -- "${@:2}" requests
	same "$(wc -l <lines.txt)" "$total"
}

@test "integers compare by value, whatever their width and sign" {
	keeps "$BEGIN" <<-'END'
		1 i == -3
		99 i != 7
		10 i < 0
		11 i <= 0
		9 i > 80
		95 i >= -5
		50 i & 1
		100 i < 0xffffffffffffffff
		0 i == 0xfffffffd
		1 i == 010
		100 left > -1
		0 left == -1
		1 left == 18446744073709551615
		3 left > 0xfffffffffffffffc
	END
}

@test "strings compare whole or by prefix, and those that cannot be read never match" {
	keeps "$BEGIN" <<-'END'
		10 path == "/index"
		0 path == /inde
		0 path == /index.html
		88 path != /index
		90 !(path == /index)
		88 path ~ '/img/*'
		9 path ~ /img/-*
		1 path ~ /img/1
		10 path ~ /img/1*
		98 path ~ *
		0 path == ""
	END
}

@test "hits that are left out for an unreadable argument are reported, and no others" {
	for tool in btstat btscript; do
		run -0 "$tool" -o out.txt -e "$BEGIN" --filter 'path == /index' requests
		matches "$output" "^$tool: 1 hits? w[a-z]+ left out because --filter could not read"
	done
	run -0 btstat -o out.txt -e "$BEGIN" --filter 'i < 89 && path == /index' \
		-e "$BEGIN" --filter 'path == /index || i == 89' requests
	same "$output" ""
}

@test "&& binds tighter than ||, and a filter may have 32 comparisons" {
	keeps "$BEGIN" <<-END
		11 i < 0 || i > 50 && path == /img/51
		1 (i < 0 || i > 50) && path == /img/51
		80 !(i < 0 || i >= 80)
		32 $(seq -f 'i == %g' -s ' || ' 32)
	END
}

@test "default arguments, function arguments and return values can be filtered" {
	keeps sdt_requests:end <<<'10 arg1 < 0'
	keeps uprobe:requests:handle <<<'1 arg1 == 5'
	matches "$(<lines.txt)" '\) arg1=5$'
	keeps 'uprobe:requests:handle(_,path:str)' <<<'10 path == /index'
	keeps uretprobe:requests:handle <<<'1 retval == 10'
	keeps 'uretprobe:requests:handle(twice:s32)' <<<'5 twice < -10'
}

# bats test_tags=smoke,cross
@test "system calls are filtered by argument, path and result" {
	keeps syscalls:sys_enter_openat <<-'END'
		98 dfd == -7
		10 filename == /index
		88 filename ~ "/img/*" && flags & 01
	END
	keeps syscalls:sys_enter_lseek <<<'10 offset < 0'
	keeps syscalls:sys_exit_lseek <<<'100 ret == -9'
}

# bats test_tags=smoke
@test "tracepoints are filtered by their fields" {
	keeps signal:signal_generate <<-'END'
		3 sig == 10
		5 code == -6
		2 code < 0 && sig != 10
		5 comm == done
	END
	keeps task:task_rename <<-'END'
		1 newcomm == server
		3 newcomm ~ server*
	END
	keeps sched:sched_process_exec env <<-END
		1 filename == "$WORKLOADS/requests"
		2 filename ~ /*
	END
}

@test "comm and cpu are those of the hit" {
	local cpu

	cpu=$(sed -n 's/^Cpus_allowed_list:.*\b\([0-9]\+\)$/\1/p' /proc/self/status)
	keeps usdt:requests:requests:end taskset -c "$cpu" <<-END
		100 comm == server
		0 comm == requests
		100 comm ~ se*
		100 cpu == $cpu
		0 cpu != $cpu
	END
}

@test "pid and tid tell a process from its thread" {
	local target

	mkfifo go
	spawn sh -c 'read -r _ <go; exec requests'
	target=$spawned
	spawn btstat -x, -o counts.csv -p "$target" \
		-e usdt:requests:requests:end --filter "pid == $target && tid != $target" \
		-e usdt:requests:requests:end --filter "pid != $target || common_pid == $target"
	await is_running "$spawned"
	echo >go
	reap "$spawned"
	same "$status $(awk -F, 'NF > 1 { print $1 }' counts.csv | xargs)" "0 100 0"
}

# bats test_tags=host
@test "a filter is for the events of its own -e, and btscript prints the hits that it keeps" {
	btscript -F event,trace -o lines.txt -e 'sdt_requests:begin(i),sdt_requests:end(i)' \
		--filter 'i == 42' -e task:task_rename -- requests
	same "$(awk '/sdt/ { print $1, $3 }' lines.txt | xargs)" \
		"sdt_requests:begin: i=42 sdt_requests:end: i=42"
	same "$(grep -c newcomm=server lines.txt)" 3
}

@test "filtered counts go to the thread that made the hit" {
	btstat -x, -o counts.csv --per-thread -e sdt_hits:hit --filter 'arg2 == -1 && arg1 < 30' hits 100 3
	matches "$(awk -F, '$2 > 0 { print $1, $2 }' counts.csv)" '^w1-[0-9]+ 30$'
}

@test "samples are filtered by thread" {
	btscript -F comm -o lines.txt --period 1 -e page-faults --filter 'comm != requests' \
		-- env requests
	run -1 grep requests lines.txt
	grep -q env lines.txt
}

# bats test_tags=host
@test "a mistake in a filter is pointed at, and the command is not started" {
	for tool in btstat btscript; do
		run -2 "$tool" -e "$BEGIN" --filter 'i > 1 && pth == x' requests addresses
		same "$output" "$tool: --filter for sdt_requests:begin: unknown name 'pth'; did you mean path?
  i > 1 && pth == x
           ^"
		refuses 2 "no event to filter" "$tool" --filter 'pid == 1' -e cs true
		refuses 2 "already has a filter" "$tool" -e cs --filter 'pid == 1' --filter 'pid == 2' true
	done
	while read -r filter && read -r message; do
		refuses 2 "$message" btstat -e "$BEGIN" --filter "$filter" requests
	done <<-'END'
		i = 1
		expected one of ==
		i == "x"
		EVENT(i:str)
		path > a
		is a string
		path ~ "*.png"
		only a prefix
		weight > 0
		is a float
		(i == 1
		expected &&, || or )
		arg1 == 1
		use i, path, left, weight, comm, pid, tid, ppid, uid or cpu
	END
	refuses 2 "is a float" btstat -e sdt_requests:begin --filter 'arg4 > 0' requests
	refuses 2 "--filter for syscalls:sys_exit_lseek: unknown name 'fd'" \
		btstat -e 'syscalls:*_lseek' --filter 'fd == 1' true
	refuses 2 "cannot be filtered" btstat -e voluntary-switches --filter 'pid == 1' true
	refuses 2 "filter" btstat -e cs --filter 'pid == 1' true
}
