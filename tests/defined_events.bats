#!/usr/bin/env bats
# Uprobe events that perf probe has made. Those in the kernel are in vm/kprobes.bats.

load helpers
load probes
load defined_events

setup() {
	common_setup
	needs_bpf
	needs_program perf
	install "$WORKLOADS/defined" app
}

teardown() {
	undefine
	common_teardown
}

perf_probe() {
	HOME=$PWD in_tracefs perf probe -q -x ./app --add "$GROUP:$1"
}

# The lines of perf script and btscript for the events, without addresses.
agrees_with_perf() {
	in_tracefs perf record -q -N -B --synth=no --no-bpf-event -e "$1" -o perf.data ./app 3
	perf script -F event,trace 2>/dev/null | without_addresses >expected
	btscript -F event,trace -e "$1" ./app 3 | without_addresses >out
	diff expected out
}

without_addresses() {
	sed -E 's/^ *//; s/\([0-9a-f]+\)/(IP)/; s/\([0-9a-f]+ <- [0-9a-f]+\)/(IP <- IP)/'
}

@test "variables, members, strings and results print as in perf" {
	perf_probe 'call=settle n account->next->balance account->next->name:string'
	perf_probe "back=settle%return \$retval:s64"
	agrees_with_perf "$GROUP:*"
	same "$(tail -n 2 out)" "$GROUP:call: (IP) n=2 balance=-5 name=\"last\"
$GROUP:back__return: (IP <- IP) arg1=-4"
}

@test "bit fields, file offsets, the stack and constants print as in perf" {
	local place account

	read -r _ place account < <(HOME=$PWD perf probe -x ./app -D 'settle account')
	account=${account#*=}
	define "p:$GROUP/raw $place kind=+8(${account%:*}):b5@3/32 magic=@+1:x16 low=-0(\$stack):b4@0/8 five=\\5:s8"
	agrees_with_perf "$GROUP:raw"
	contains "$(tail -n 1 out)" "kind=2 magic=0x4c45"
}

# bats test_tags=smoke
@test "a defined event is counted by thread, in children too, and filtered" {
	perf_probe 'call=settle n account->name:string'
	btstat --per-thread -x, -o rows -e "$GROUP:call" ./app 40
	same "$(awk -F, '/^app-/ { print $2 }' rows)" $'40\n40'
	same "$(count -e "$GROUP:call" --filter 'n < 10' -e "$GROUP:call" --filter 'name == first' ./app 40 |
		cut -d ' ' -f 2 | xargs)" "20 80"
	same "$(btscript -j -e "$GROUP:call" --filter 'n == 1' ./app 2 | jq -c .args | uniq)" '{"n":1,"name":"first"}'
}

@test "each place of an event has its own way to an argument" {
	perf_probe 'noted=note amount'
	same "$(in_tracefs grep -c "$GROUP/noted" /sys/kernel/tracing/uprobe_events)" 2
	same "$(btscript -j -e "$GROUP:noted" ./app 3 | jq .args.amount | xargs)" "0 1 2 3 0 1 2 3"
}

@test "a defined event's hits still reach other tracers, and a plain count needs no BPF" {
	perf_probe call=settle
	run -0 btstat -v -x, -e "$GROUP:call" btscript -o lines -e "$GROUP:call" ./app 20
	contains "$output" "counting $GROUP:call with perf counters"
	contains "$output" "40,,$GROUP:call,"
	same "$(wc -l <lines)" 40
}

@test "a defined event leaves other processes alone, unless --probe-scope says file" {
	local before

	install "$WORKLOADS/subject" app
	perf_probe call=work
	before=$(./app look)
	start_stepped ./app
	attach btstat --per-thread -x, -o rows -e "$GROUP:call" -p "$target"
	step round
	same "$(./app look)" "$before"
	finish
	same "$(awk -F, '/^app-/ { print $2 }' rows)" 100
	same "$(count --probe-scope file -e "$GROUP:call" --filter 'comm == app' ./app round)" "$GROUP:call 100"
}

@test "a defined event can be deleted as soon as the tool has ended" {
	perf_probe call=settle
	btscript -o lines -e "$GROUP:call" true
	define "-:$GROUP/call"
}
