#!/usr/bin/env bats
# What btscript keeps of a run or a file, and what it says of the rest.
# shellcheck disable=SC2154 # bats sets $stderr
# bats file_tags=host

load helpers

SAMPLE=$ROOT/tests/fixtures/recordings/version-1.data
LOST='btscript: lost 3 of 11 events'
BEGIN=syscalls:sys_enter_getppid
END=syscalls:sys_enter_getpgid

# Records a begin for each b, and an end for each e. Any other letter becomes the thread's name.
record_steps() {
	needs_bpf
	btscript -e $BEGIN,$END -w whole -- steps "$1"
}

# The times of the given lines of a file.
times_of() {
	btscript -i "$1" -F time "${@:3}" | tr -d ' :' | sed -n "$2p"
}

spans_of() {
	btscript -i "$@" --begin $BEGIN --end $END --ns -F time,trace
}

@test "--time includes the lines whose printed times are its ends" {
	local range

	record_steps bebebe
	range=$(times_of whole 2),$(times_of whole 4)
	same "$(btscript -i whole --time "$range" -F time)" "$(btscript -i whole -F time | sed -n 2,4p)"
	btscript -i whole --time "$range" -w part
	same "$(btscript -i part | wc -l)" 3
	range=$(times_of whole 2 --ns),$(times_of whole 4 --ns)
	same "$(btscript -i whole --time "$range" | wc -l)" 3
}

@test "a range outside the file is named, with the times that the file has" {
	run --separate-stderr btscript -i "$SAMPLE" --reltime --ns --time '0,4 5.000003,5.000003' -F event
	same "${#lines[@]}" 1
	same "$stderr" "btscript: --time ,4.000000000 lies outside the input, whose events are from \
5.000003000 to 5.000144000; give absolute times, or percent"$'\n'"$LOST"
	same "$status" 0
}

@test "no span crosses the cut between two ranges, however often it is copied" {
	record_steps bebebebe
	btscript -i whole --time ",$(times_of whole 3 --ns) $(times_of whole 6 --ns)," -w part
	btscript -i part -e $BEGIN,$END -w copy
	run --separate-stderr spans_of copy
	same "$output" "$(spans_of whole | sed -n '1p;4p')"
	contains "$stderr" 'spans broken by a cut in the recording: 1'
	same "$(btscript -i copy -j --show-lost-events | wc -l)" 6
}

@test "no span crosses the time for which a thread was not selected" {
	record_steps XbebYebXebe
	btscript -i whole -c X -w part
	run --separate-stderr spans_of part
	same "$output" "$(spans_of whole | sed -n '1p;4p')"
}

@test "a recording repeats the notes of its run, and so does what is made of it" {
	needs_bpf
	btscript -w data -e 'sdt_hits:hit(text:str)' --filter 'text == "a"' -- hits 8 2>live
	contains "$(<live)" '7 hits were left out because --filter could not read'
	grep -v 'matched nothing' live >notes
	btscript -i data 2>&1 | diff notes -
	btscript -i data --header-only 2>&1 >/dev/null | diff notes -
	btscript -i data --time 0%-50% -w copy 2>/dev/null
	btscript -i - <copy 2>&1 | diff notes -
	contains "$(btscript -i data -i copy 2>&1)" 'btscript: copy: 7 hits were left out'
}

@test "events and names that matched nothing are named, and a glob only if none of it hit" {
	needs_bpf
	run --separate-stderr btscript -w data -e 'syscalls:sys_enter_getp*id,syscalls:sys_enter_mq_*' \
		-e syscalls:sys_enter_sync -c X,Y -- steps Xb
	same "$stderr" "btscript: syscalls:sys_enter_mq_* matched nothing
btscript: syscalls:sys_enter_sync matched nothing
btscript: -c Y matched nothing; it takes a thread's whole name"
	same "$status" 0
	run btscript -i data -e $BEGIN,$END -o lines
	same "$output" "btscript: $END matched nothing"
	run btscript -i data -o lines
	same "$output" ''
}

@test "the argument list that made a recording replays it" {
	needs_bpf
	btscript -w data -e 'sdt_hits:hit(_,thread:s32)' -- hits 1 2
	same "$(btscript -i data -e 'sdt_hits:hit(_,thread:s32)' -j | jq .args.thread | sort -n | xargs)" '-1 0'
	btscript -w data -e 'sdt_hits:hit(i,thread)' -- hits 2
	same "$(btscript -i data -e 'sdt_hits:hit(thread,i)' -j | jq -c .args | tail -n 1)" '{"thread":0,"i":1}'
	same "$(btscript -i data -e 'sdt_hits:hit(thread,n)' -j | jq -c .args | tail -n 1)" '{"thread":1,"n":0}'
}

@test "a Chrome trace has no key twice" {
	needs_bpf
	btscript -g --format chrome -e 'sdt_hits:hit(ip,arg_ip)' -o trace -- hits 2
	same "$(jq -c '.traceEvents[-1].args | [.arg_arg_ip, .arg_ip, .ip[:2]]' trace)" '[1,0,"0x"]'
	btscript -g --format chrome --begin 'sdt_hits:hit(stack)' --end sdt_hits:hit -o trace -- hits 3
	same "$(jq -c '.traceEvents[-1].args | [.arg_stack, .begin_stack, .stack[0].sym]' trace)" '[2,1,"fire"]'
	btscript --format chrome -e 'sdt_hits:hit(ip)' -o trace -- hits 2
	same "$(jq -c '.traceEvents[-1].args' trace)" '{"ip":1}'
}

@test "a span shows the pointers and flags of a system call in hexadecimal" {
	needs_bpf
	btscript -w data -e 'syscalls:sys_*_read,syscalls:sys_*_openat' -- steps ''
	btscript -i data --begin 'syscalls:sys_enter_*' --end 'syscalls:sys_exit_*' -F trace >spans
	contains "$(<spans)" 'dfd=-100 filename="/etc/ld.so.cache" flags=0x00080000 mode=0x00000000 '
	contains "$(<spans)" " buf=$(btscript -i data | grep -Pom1 'buf: \K\w+') count=832 "
}

@test "CSV quotes a number that holds the separator, or runs into it" {
	same "$(btscript -i "$SAMPLE" -x . -F tid,time 2>/dev/null | sed -n 2p)" '101."5.000003"."0.000001".1'
	same "$(btscript -i "$SAMPLE" -x 11 -F tid,time 2>/dev/null | sed -n 2p)" '"101"115.00000311"0.000001"11"1"'
}

# bats test_tags=host
@test "a live recording of some CPUs marks where a thread was on another" {
	needs_bpf
	btscript -w data -C 0 -e sdt_scripted:call scripted mover=cpu:0,calls:2,cpu:1,calls:1,cpu:0,calls:2
	run --separate-stderr btscript -i data --begin sdt_scripted:call --end sdt_scripted:call
	same "${#lines[@]}" 2
	contains "$stderr" 'spans broken by a cut in the recording: 1'
}
