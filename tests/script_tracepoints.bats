#!/usr/bin/env bats
# Tracepoints and system calls print as perf prints them.

load helpers

setup() {
	common_setup
	needs_bpf
}

# perf mounts tracefs, so it gets a mount namespace of its own.
in_private() {
	unshare -m "$@"
}

names_of_args() {
	jq -r '.args | keys_unsorted | join(" ")' | sort -u
}

# bats test_tags=host
@test "the text of tracepoints is the installed perf's" {
	local events=sched:sched_switch,sched:sched_process_exec,sched:sched_process_exit,task:task_rename
	events+=,task:task_newtask,signal:signal_generate,raw_syscalls:sys_enter,raw_syscalls:sys_exit
	events+=,timer:hrtimer_start,kmem:kmalloc,kmem:mm_page_alloc,filemap:mm_filemap_add_to_page_cache

	needs_program perf
	in_private perf record -q -N -m 4M -e "$events" -o perf.data -- sh -c 'requests; sleep 0.01'
	perf script -F event,trace >expected 2>/dev/null
	btscript -F event,trace >out
	contains "$(<out)" "prev_state=S ==>"
	contains "$(<out)" "function=hrtimer_wakeup"
	diff expected out
}

# bats test_tags=rt
@test "a live tracepoint has perf's text, and its fields in JSON and CSV" {
	btscript -w data -e task:task_rename,sched:sched_switch,timer:hrtimer_start sh -c 'requests; sleep 0.01'
	run -0 btscript -i data -F tid,trace
	matches "$output" '([0-9]+) pid=[0-9]+ oldcomm=server-a newcomm=server-b oom_score_adj=-?[0-9]+'
	matches "$output" 'prev_comm=sleep prev_pid=[0-9]+ prev_prio=[0-9]+ prev_state=S ==> next_comm='
	contains "$output" "function=hrtimer_wakeup"
	same "$(btscript -i data -j | jq -r 'select(.args.newcomm == "done") | .args.oldcomm, .args.pid == .tid')" $'server-b\ntrue'
	same "$(btscript -i data -e task:task_rename --filter 'oldcomm == "server"' -x, -F pid,trace | cut -d, -f3,4)" \
		$'oldcomm,newcomm\nserver,server-a'
	same "$(btscript -i data -e task:task_rename -x, -F pid,trace | head -1)" pid,arg_pid,oldcomm,newcomm,oom_score_adj
}

# bats test_tags=rt
@test "system calls have perf's layout, with paths as strings" {
	btscript -c server -F event,trace -e 'syscalls:sys_*_openat,syscalls:sys_enter_lseek' requests >out
	matches "$(sed -n 1p out)" '^syscalls:sys_enter_openat: dfd: 0xfffffff9, filename: "/index", flags: 0x0000?[0-9a-f]+1, mode: 0x00000000$'
	same "$(sed -n 2,3p out)" " syscalls:sys_exit_openat: 0xfffffffffffffffe
 syscalls:sys_enter_lseek: fd: 0xfffffff9, offset: 0xfffffffffffffff6, whence: 0x00000000"
}

# bats test_tags=host
@test "--show-lost-events marks each gap, and a Chrome trace does so always" {
	btscript -w - --buffer-size 16K span_shapes flood 200000 2>errors |
		{
			await test -e flooded
			cat >data
		}
	matches "$(tail -1 errors)" '^btscript: lost ([0-9]+) of 400000 events$'
	same "$(btscript -i data --show-lost-events | awk '/PERF_RECORD_LOST lost/ { n += $NF } END { print n }')" "${BASH_REMATCH[1]}"
	same "$(btscript -i data | grep -c PERF_RECORD)" 0
	same "$(btscript -i data --format chrome | jq '[.traceEvents[].args.lost // 0] | add')" "${BASH_REMATCH[1]}"
}

# bats test_tags=rt
@test "the common fields, of which RT kernels have more, are no event's own: live, recorded or in perf.data" {
	local events=task:task_rename,syscalls:sys_enter_lseek file
	local renaming='pid oldcomm newcomm oom_score_adj'

	needs_program perf
	in_private perf record -q -N -B --synth=no --no-bpf-event -e "$events" -o perf.data requests
	btscript -w recording -e "$events" requests
	same "$(btscript -j -e "$events" requests | names_of_args)" $'fd offset whence\n'"$renaming"
	same "$(btscript -j -i recording | names_of_args)" $'fd offset whence\n'"$renaming"
	same "$(btscript -j -i perf.data | names_of_args)" $'__syscall_nr fd offset whence\n'"$renaming"
	for file in recording perf.data; do
		same "$(btscript -i "$file" -e syscalls:sys_enter_lseek --filter 'offset == 89' | wc -l)" 1
	done
}
