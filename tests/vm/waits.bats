#!/usr/bin/env bats
# Waits of the whole system, and on kernels that lack something.
# shellcheck disable=SC2016

load guest

@test "--wall on the whole system makes every thread as wide as the run, the kernel's too" {
	spawn waiter timer 1000000
	btscript -a --wall --wakers --freq 50 --timeout 1000 -j -o out
	same "$(jq -sc --argjson pid "$spawned" 'map(select(.tid == 1 or .tid == 2 or .tid == $pid)) | group_by(.tid) |
		map(map(.duration_ns // .period) | add) | [length, (unique | length)]' out)" '[3,1]'
	same "$(jq -sc 'map(select(.tid == 2 and .event == "blocked-time")) | last |
		[.args.syscall, .args.partial, any(.stack[]; .sym == "kthreadd")]' out)" '[null,1,true]'
}

@test "without kprobes, an older kernel gives waits, and says that it cannot give their stacks" {
	local hidden=(unshare -m sh -c 'mount -t tmpfs none /sys/bus/event_source/devices && exec "$@"' -)

	refuses_in_a_sentence CONFIG_KPROBE_EVENTS "${hidden[@]}" btscript -e blocked-time -g
	contains "$("${hidden[@]}" btscript -e blocked-time -- sleep 0.5)" 'waker="[timer]"'
}
