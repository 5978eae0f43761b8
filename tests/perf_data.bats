#!/usr/bin/env bats
# Files that the installed perf records, and what perf script prints of them.
# bats file_tags=host

load helpers

setup() {
	common_setup
	needs_bpf
	needs_program perf
	export HOME=$BATS_TEST_TMPDIR
	cp "$WORKLOADS/recorded" "$WORKLOADS/hits" .
	group=
}

teardown() {
	[[ -z $group ]] || in_tracefs perf probe -q -d "$group:*"
	common_teardown
}

record() {
	in_tracefs perf record -q --no-bpf-event "$@"
}

define_probes() {
	# perf wants a name to be unique across groups.
	group=probe_bttools$$ step=step$$
	in_tracefs perf probe -q -x ./recorded -a "$group:$step=step i negated text=text:string h=i:x64" \
		-a "$group:$step=step%return retval=\$retval:s64"
}

# Takes out the widths of columns, and the addresses of user frames, which vary with perf's version.
plain() {
	sed -E 's/^\t +[0-9a-f]+ /\t/; s/ +/ /g; s/^ //; s/ $//'
}

# as_perf FLAGS...: btscript prints what perf script does, and that is something.
as_perf() {
	perf script "$@" | plain >expected
	btscript "$@" >printed
	[[ -s expected ]]
	plain <printed | diff expected -
}

# Counts the stacks that end in step(), by the program's own frames in them.
own_stacks() {
	awk -v RS= -F '\n' '$2 ~ / step\+/ {
		line = ""
		for (i = 2; i <= NF; i++)
			if ($i ~ /\/recorded\)$/ && split($i, word, /[ \t+]+/))
				line = line word[3] ";"
		print line
	}' | sort | uniq -c | plain
}

@test "probes print as in perf script, in every time mode and with -F" {
	define_probes
	record -e "$group:*" ./recorded 50
	as_perf
	same "$(wc -l <printed)" 300
	contains "$(<printed)" 'i=49 negated=-49 text="text" h=0x31'
	as_perf --ns
	as_perf --reltime
	as_perf --deltatime --ns
	as_perf -F comm,pid,tid,time,event,trace
	as_perf -F +pid,-cpu
	as_perf -c child
}

@test "a perf probe's arguments can be named, filtered and paired into spans" {
	define_probes
	record -e "$group:*" ./recorded 50
	run btscript -i perf.data -e "$group:$step(n:hex)" --filter 'n == 17' -F trace
	same "$(grep -c ' n=0x11$' <<<"$output")" 3
	same "${#lines[@]}" 3
	btscript -i perf.data --begin "$group:$step" --end "$group:${step}__return" --hist -j >spans
	same "$(jq .count spans)" 150
}

# Sets $group and $name. perf names these as their note does, so the copy gets names of its own.
define_sdt_event() {
	local provider

	printf -v provider 'z%03x' $(($$ % 4096))
	name=z${provider:2}
	sed -i "s/hits\x00hit\x00/$provider\x00$name\x00/" hits
	perf buildid-cache --add ./hits
	in_tracefs perf probe -q -x ./hits -a "sdt_$provider:$name"
	group=sdt_$provider
}

@test "both tools and perf on one probe each get every hit" {
	define_sdt_event
	in_tracefs btstat -x, -o counted -e "usdt:./hits:*:$name" \
		btscript -o printed -e "usdt:./hits:*:$name" \
		perf stat -x, -o by_perf -e "$group:$name" ./hits 5000 2
	same "$(grep -ho '^[0-9][0-9]*' counted by_perf | paste -sd' ') $(wc -l <printed)" "10000 10000 10000"
}

@test "SDT events print as in perf script" {
	define_sdt_event
	record -e "$group:$name" ./hits 1000 2
	as_perf
	same "$(grep -c 'arg2=-1$' printed)" 1000
}

@test "tracepoints beside samples: a file, a pipe, and either compressed" {
	local events=syscalls:sys_enter_getppid,syscalls:sys_exit_munmap,sched:sched_process_fork
	local flags

	for flags in '' -z; do
		record $flags -e "$events,page-faults/period=1/" ./recorded 500
		as_perf -F comm,pid,tid,time,event
		same "$(grep -c sys_enter_getppid printed)" 1500
		btscript -i - < <(cat perf.data) | cmp - <(btscript)

		record $flags -e "$events" -o - ./recorded 500 | tee piped | btscript -i - >live
		same "$(grep -c sys_enter_getppid live)" 1500
		btscript -i piped | cmp - live
	done
	record -e "$events" -o - ./recorded 500 >piped
	as_perf -i piped
}

@test "kernel functions in a tracepoint's text are named, in a conversion and a merge too" {
	record -k CLOCK_MONOTONIC -m 4M -e kmem:kmem_cache_alloc ./recorded 10
	as_perf
	matches "$(head -n 1 printed)" 'call_site=[a-z_]'
	btscript -i perf.data -w converted
	btscript -i converted | cmp - printed
	same "$(btscript -i converted -i perf.data -F trace | sort -u)" "$(btscript -F trace | sort -u)"
}

@test "samples, their data addresses and a group that its leader samples" {
	record -e page-faults:u -c 1 -d ./recorded 100
	as_perf -F comm,tid,time,period,event,ip,dso
	diff <(perf script -F ip,sym,symoff | grep ' step' | plain) \
		<(btscript -F ip,sym,symoff | grep ' step' | plain)
	diff <(perf script -F addr | awk '{ print $1 }') <(btscript -F addr | plain)
	same "$(btscript | grep -c ' step+0x')" 300

	record -e '{page-faults,minor-faults}:S' -c 10 ./recorded 100
	as_perf -F comm,tid,time,period,event
}

@test "call chains by frame pointers and by DWARF" {
	record -g -e page-faults:u -c 1 ./recorded 100
	same "$(btscript | own_stacks)" $'100 step;outer;\n200 step;outer;main;'
	same "$(btscript | own_stacks)" "$(perf script | own_stacks)"

	record --call-graph dwarf,1024 -m 4M -e page-faults:u -c 1 ./recorded 100
	same "$(btscript | own_stacks)" $'100 step;outer;\n200 step;outer;main;_start;'
	same "$(btscript | own_stacks)" "$(perf script | own_stacks)"
}

@test "a rebuilt program gives no wrong names, and a conversion keeps the right ones" {
	record -N -g -e page-faults:u -c 1 ./recorded 100
	btscript >before
	btscript -i perf.data -w converted
	cp hits recorded
	same "$(btscript | grep '/recorded)' | grep -vc '\[unknown\]')" 0
	btscript -i converted | cmp - before
}

@test "losses are counted once" {
	local printed

	# perf is stopped while the program fills its ring.
	# shellcheck disable=SC2016
	record -m 1 -e syscalls:sys_enter_getppid -- \
		bash -c 'kill -STOP $PPID; ./recorded 2000; kill -CONT $PPID'
	run --separate-stderr btscript
	printed=${#lines[@]}
	same "$status" 0
	# shellcheck disable=SC2154
	matches "$stderr" '^btscript: lost ([0-9]+) of ([0-9]+) events$'
	same "$((BASH_REMATCH[1] + printed))" "${BASH_REMATCH[2]}"
	# The ring also drops records of forks, names, mappings and exits, and perf cannot tell which.
	between "${BASH_REMATCH[2]}" 6000 6050
}

has_samples() {
	(($(btscript 2>/dev/null | grep -c ' step+0x') >= $1))
}

@test "what a killed perf left, and a file that was cut" {
	# shellcheck disable=SC2016
	spawn perf record -q --no-bpf-event -m 16 -e page-faults:u -c 1 -- \
		bash -c 'while [[ -e /proc/$PPID ]] && ./recorded 100; do sleep 0.01; done'
	await has_samples 1000
	kill -KILL "$spawned"
	reap "$spawned"
	refuses 125 'perf did not finish it' btscript
	contains "$output" ' page-faults: '

	record -e page-faults:u -c 1 ./recorded 1000
	btscript -F tid,time,ip >whole
	head -c 60000 perf.data >part
	run --separate-stderr btscript -i part -F tid,time,ip
	same "$status" 125
	contains "$stderr" 'cut short at byte 60000'
	between "${#lines[@]}" 1000 1875 # a sample takes 32 bytes
	same "$(grep -cvxFf whole <<<"$output")" 0
}

@test "compressed data that lacks its end is reported" {
	local packed=$ROOT/tests/fuzz/seeds/perf_data/compressed

	run btscript -i "$packed" -f -F event -G
	same "$(grep -c 'did not write' <<<"$output")" 0
	# The first of its two compressed records has 40 bytes, from zstd's magic number on.
	head -c "$(($(grep -obUaP '\x28\xb5\x2f\xfd' "$packed" | cut -d: -f1) + 40))" "$packed" >part
	refuses 0 'perf did not write the end of its compressed data' btscript -i part
}

@test "a perf.data merges with a recording if it knows the time of day" {
	btscript -w first -- ./hits 2
	record -k CLOCK_MONOTONIC -e syscalls:sys_enter_getppid ./recorded 1
	btscript -w last -- ./hits 1
	same "$(btscript -i last -i perf.data -i first -j | jq -r .event | uniq -c | plain)" \
		$'2 sdt_hits:hit\n3 syscalls:sys_enter_getppid\n1 sdt_hits:hit'
	contains "$(btscript --header-only)" '# events : 3'

	record -e page-faults ./recorded 1
	refuses 125 '-k CLOCK_MONOTONIC' btscript -i first -i perf.data
}

@test "kinds that cannot be read are refused by name" {
	perf stat record -o counts -e task-clock true 2>/dev/null
	refuses 125 'perf stat report' btscript -i counts
	record --threads -o threads -e page-faults ./recorded 1
	refuses 125 '--threads' btscript -i threads
	refuses 125 '--threads' btscript -i threads/data
	printf '2ELIFREP\0\0\0\0\0\0\0\150' >swapped
	refuses 125 big-endian btscript -i swapped
}

@test "another user's perf.data needs -f" {
	record -e syscalls:sys_enter_getppid ./recorded 1
	chown 65534 perf.data
	refuses 125 'give -f' btscript
	same "$(btscript -f | wc -l)" 3
}
