#!/usr/bin/env bats
# kprobe: and kretprobe:, and the events that perf probe makes in the kernel.

load guest
load ../probes
load ../defined_events

teardown() {
	undefine
	common_teardown
}

has_no_kprobes_left() {
	! in_tracefs grep -q bttools_ /sys/kernel/tracing/kprobe_events &&
		! pgrep -x bttools-keeper >/dev/null
}

# bats test_tags=smoke,cross
@test "a kernel function's calls and returns print with arguments from either memory" {
	btscript -F event,trace -e 'kprobe:vfs_write(_,text:str[4],n),kretprobe:vfs_write' kernel_calls write 2 >out
	matches "$(<out)" '^ *probe:vfs_write: \((ffff[0-9a-f]+)\) text="some" n=1
probe:vfs_write__return: \((ffff[0-9a-f]+) <- ffff[0-9a-f]+\) retval=1
.* n=2
.* retval=2$'
	same "${BASH_REMATCH[1]}" "${BASH_REMATCH[2]}"
	same "$(btscript -j -e 'kprobe:__set_task_comm(_,name:str)' --filter 'name ~ w*' hits 1 2 | jq -r .args.name | sort | xargs)" "w0 w1"
}

@test "kernel functions are counted by thread, filtered, and matched by globs" {
	btstat --per-thread -j -o counts -e 'kprobe:vfs_writ[e]*,kretprobe:vfs_write' \
		-e kprobe:vfs_write --filter 'arg3 > 30' -- kernel_calls write 40
	same "$(jq -r 'select(.event | test("write(__return)?\\b")) | ."counter-value" | tonumber' counts | xargs)" "40 40 10"
}

@test "a span pairs a call with its return, and a recording replays by the same names" {
	btscript -w data -e 'kprobe:vfs_write(_,_,n),kretprobe:vfs_write' kernel_calls write 9
	same "$(btscript -i data -e kretprobe:vfs_write --filter 'retval > 5' | wc -l)" 4
	same "$(btscript -i data -j --begin kprobe:vfs_write --end kretprobe:vfs_write | jq .args.retval | xargs)" "$(seq 9 | xargs)"
}

@test "parameters, members and results have their names and types from BTF, in a module too" {
	btscript -j --span 'kprobe:vfs_write(n=count,file->f_inode->i_ino,file->f_path.dentry->d_name.name:str)' \
		--filter 'name == odd && n < 4' kernel_calls write 9 >out
	same "$(jq -c '.args | [.n, .i_ino, .name, .retval]' out | xargs)" \
		"[1,$(stat -c %i odd),odd,1] [3,$(stat -c %i odd),odd,3]"
	btscript -j -o out -e 'kprobe:cache_type_show(attr->attr.name)' cat /sys/block/vda/cache_type
	same "$(jq -r .args.name out)" cache_type
	touch full
	btscript -j -o out -e kretprobe:vfs_rmdir --filter 'retval < 0' rmdir full || true
	same "$(jq .args.retval out)" -20
}

@test "a name stands for its namesakes and its clones" {
	local cloned

	btstat -j -o counts -e kprobe:c_start --filter 'comm == cat' -e kprobe:c_start --filter 'comm == tac' \
		sh -c 'cat /proc/cpuinfo; tac /proc/consoles' >/dev/null
	same "$(jq '."counter-value" | tonumber > 0' counts | xargs)" "true true"
	refuses_in_a_sentence CAP_SYSLOG setpriv --bounding-set=-syslog btstat -e kprobe:c_start
	cloned=$(awk '$2 == "t" && $3 ~ /^[a-z][a-z_]*\.isra\.0$/ { sub(/\..*/, "", $3); print $3; exit }' /proc/kallsyms)
	matches "$(btscript --list "kprobe:$cloned")" "^kprobe:$cloned +\[[0-9]+ sites? in the kernel"
}

@test "a stack goes from the function through its caller to the program" {
	btscript -g -j -e kprobe:vfs_write,kretprobe:vfs_write kernel_calls write 1 | jq -r '[.stack[].sym] | join(" ")' >out
	matches "$(sed -n 1p out)" '^vfs_write ksys_write .* [_a-z]*write '
	matches "$(sed -n 2p out)" '^ksys_write .* [_a-z]*write '
}

@test "returns are all counted though many calls wait at once, and nothing stays defined" {
	btstat -j -o counts -e kretprobe:pipe_read -- kernel_calls block 50
	same "$(total counts probe:pipe_read__return)" 50
	await has_no_kprobes_left
	spawn btstat -e kretprobe:pipe_read
	await is_running "$spawned"
	kill -KILL "$spawned"
	await has_no_kprobes_left
}

@test "with CAP_BPF and CAP_PERFMON alone, returns that the kernel missed withhold the count" {
	local capable=(as_nobody '--inh-caps=+bpf,+perfmon' '--ambient-caps=+bpf,+perfmon')

	share
	run -0 "${capable[@]}" btstat -x, -e kprobe:pipe_read,kretprobe:pipe_read kernel_calls block 50
	contains "$output" "50,,probe:pipe_read,"
	contains "$output" "<not counted>,,probe:pipe_read__return,"
	contains "$output" "more calls of pipe_read were under way at once"
	run -0 "${capable[@]}" btscript -e kretprobe:pipe_read kernel_calls block 50
	contains "$output" "events are missing: more calls of pipe_read"
}

@test "hits that the kernel skips inside a BPF program are told of" {
	local nested=(-e kprobe:copy_from_kernel_nofault -e 'kprobe:vfs_write(mode=+0(arg1))' --filter 'mode != 1')

	run -0 btstat -a -x, "${nested[@]}" kernel_calls write 5
	contains "$output" "<not counted>,,probe:copy_from_kernel_nofault,"
	run -0 btstat -x, "${nested[@]}" kernel_calls write 5
	contains "$output" "hits of kprobes, of any process"
}

@test "--list shows the functions, and mistakes are refused with a remedy" {
	matches "$(btscript --list 'kprobe:vfs_writ[e]')" '^kprobe:vfs_write +\[1 site in the kernel\] ssize_t vfs_write\(struct file \*file, '
	refuses 2 "did you mean vfs_write" btstat -e kprobe:vfs_wrote true
	refuses 2 "could hang the kernel" btstat -e 'kprobe:*queued_spin_lock_slowpath' true
	refuses 2 "name fewer" btstat -e 'kprobe:__*' true
	refuses_in_a_sentence "allows no probe on start_kernel" btstat -e kprobe:start_kernel
}

@test "events that perf probe made in the kernel print and filter their fields" {
	HOME=$PWD in_tracefs perf probe -q --add "$GROUP:bare=vfs_write"
	define "p:$GROUP/call vfs_write n=\$arg3:u32 text=+u0(\$arg2):ustring code=@vfs_read+8:x8" \
		"r:$GROUP/back vfs_write wrote=\$retval:s64"
	btscript -j -e "$GROUP:bare,$GROUP:back" -e "$GROUP:call" --filter 'n == 3' kernel_calls write 4 >out
	same "$(grep -c "$GROUP:bare" out)" 4
	same "$(jq -c 'select(.args.n).args | [.n, .text, .code != null]' out)" '[3,"some text",true]'
	same "$(jq '.args.wrote // empty' out | xargs)" "1 2 3 4"
}

@test "a defined event that BPF cannot follow says so" {
	define "p:$GROUP/bare 0x$(awk '$3 == "vfs_write" { print $1 }' /proc/kallsyms)"
	refuses_in_a_sentence "only a plain total" btscript -e "$GROUP:bare"
	same "$(count -e "$GROUP:bare" kernel_calls write 4)" "$GROUP:bare 4"
}
