# shellcheck shell=bash disable=SC2154
# Wall-clock profiles.

# profiled NAME COMMAND: the command has the ping-pong at its end, and leaves a profile in `out`.
profiled() {
	warm_memory
	measure "$1" "${on_one_cpu[@]}" sh -c "$2" >said 2>errors || die "$(<errors)"
	awk '/^[0-9.]+ [0-9]+$/ { print $1 }' said >>"$1.inside"
	! grep -i 'lost' errors || die "$1: events were lost"
}

wall_profiles() {
	local rally="$build/workloads/ping_pong 2500" record='perf record -q -m 64M -o perf.data'
	local events='-e cpu-clock/freq=999/ -e sched:sched_switch --switch-events'

	profiled untraced "$rally"
	profiled wall "btscript --wall --buffer-size 64M --format folded -o out $rally"
	grep -q 'answer;.*;\[blocked\] ' out || die "--wall has no stack of the waits"
	profiled long_waits "btscript -e blocked-time,runq-wait --slower 10ms --wakers -o out $rally"
	profiled perf_dwarf "$record $events --call-graph dwarf $rally && perf script --no-inline -i perf.data >out"
	profiled perf_fp "$record $events -g $rally && perf script -i perf.data >out"
	cat >off_cpu.bt <<'END'
profile:hz:999 /pid == cpid/ { @on[comm, ustack, kstack] = count(); }
tracepoint:sched:sched_switch {
	if (pid == cpid) { @since[tid] = nsecs; @user[tid] = ustack; @kernel[tid] = kstack; }
	$next = args->next_pid;
	if (@since[$next]) { @off[@user[$next], @kernel[$next]] = sum(nsecs - @since[$next]); delete(@since[$next]); }
}
END
	profiled off_cpu "bpftrace -q -o out -c '$rally' off_cpu.bt"
	grep -q '^@off' out || die "bpftrace has no stack of the waits"
}

# Only ours and perf's by DWARF get past the C library, which has no frame pointers.
waits() {
	heading "A wall-clock profile of 5,000 switches (s)"
	interleave "$runs" wall_profiles
	faster "start to profile: perf, by DWARF" wall.wall perf_dwarf.wall
	faster "  perf, by frame pointers" wall.wall perf_fp.wall
	faster "  bpftrace, by frame pointers" wall.wall off_cpu.wall
	within "time inside, to untraced" wall.inside untraced.inside
	within "  to perf, by DWARF" wall.inside perf_dwarf.inside
	within "  to perf, by frame pointers" wall.inside perf_fp.inside
	within "  to bpftrace" wall.inside off_cpu.inside
	within "with --slower 10ms --wakers, to untraced" long_waits.inside untraced.inside
}
