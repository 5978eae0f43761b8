#!/usr/bin/env bats
# A CPU that leaves or comes back during a run.
# bats file_tags=x86

load guest

ONLINE=/sys/devices/system/cpu/cpu1/online
# 100 hits on CPU 1, 20 while it is gone, and 3 on it when it is back.
CYCLE="taskset -c 1 hits 100; echo 0 >$ONLINE; hits 20; echo 1 >$ONLINE; taskset -c 1 hits 3"
ARRIVE="hits 20; echo 1 >$ONLINE; taskset -c 1 hits 3"

teardown() {
	echo 1 >"$ONLINE"
	common_teardown
}

@test "btstat counts every hit while a CPU goes and comes back" {
	btstat --per-thread -I 50 -j -o counts -e "$HIT,task-clock" -- bash -c "$CYCLE"
	same "$(total counts sdt_hits:hit)" 123
}

@test "btstat counts hits on a CPU that was offline at the start" {
	echo 0 >"$ONLINE"
	btstat --per-thread -j -o counts -e "$HIT,task-clock" -- bash -c "$ARRIVE"
	same "$(total counts sdt_hits:hit)" 23
}

@test "btscript prints every hit, in order, while a CPU goes and comes back" {
	btscript -j -o events -e "$HIT" -- bash -c "$CYCLE"
	same "$(jq -sc '[length, (.[100:] | map(.cpu) | add), map(.time_ns) == (map(.time_ns) | sort)]' \
		events)" '[123,3,true]'
}

@test "btscript prints hits on a CPU that was offline at the start" {
	echo 0 >"$ONLINE"
	btscript -j -o events -e "$HIT" -- bash -c "$ARRIVE"
	same "$(jq -sc '[length, (map(.cpu) | add)]' events)" '[23,3]'
}

# The kernel closes the counters of a CPU that leaves, so some counts may be gone, but not silently.
# Python touches 10,000 new pages on the CPU that came back.
counts_or_reports() {
	run -0 btstat "$@" -j -o counts -e page-faults -- bash -c "echo 0 >$ONLINE; echo 1 >$ONLINE
		taskset -c 1 python3 -S -c 'import mmap; m = mmap.mmap(-1, 4096 * 10000); m[::4096] = bytes(10000)'"
	(($(total counts page-faults) >= 10000)) || contains "$output" "CPU"
}

# bats test_tags=smoke
@test "counts by thread on a CPU that came back are complete, or reported not to be" {
	counts_or_reports --per-thread
}

@test "system-wide counts on a CPU that came back are complete, or reported not to be" {
	counts_or_reports -a
}

@test "samples on a CPU that came back are taken, or reported not to be" {
	run -0 btscript -j -o events -e cpu-clock --freq 200 -- \
		bash -c "echo 0 >$ONLINE; echo 1 >$ONLINE; taskset -c 1 event_loop 8"
	grep -q worker-0 events || contains "$output" "CPU"
}
