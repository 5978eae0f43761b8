#!/usr/bin/env bats
# What differs between kernels: each test must hold with the feature and with its fallback.

load guest

without_btf() {
	unshare -m bash -c 'mount -t tmpfs none /sys/kernel/btf && exec "$@"' - "$@"
}

# bats test_tags=smoke
@test "system-wide probes attach through one uprobe-multi link where there is one, else through perf events" {
	local expected=perf

	! grep -qw bpf_uprobe_multi_link_attach /proc/kallsyms || expected=uprobe_multi
	spawn btstat -j -o counts -e "$HIT"
	await is_running "$spawned"
	grep -qx "link_type:.$expected" "/proc/$(pgrep -nx bttools-keeper)"/fdinfo/*
	hits 1000 2
	kill -INT "$spawned"
	reap "$spawned"
	same "$(total counts sdt_hits:hit)" 2000
}

# Debian's 6.12.122 refuses bpf_perf_event_read_value, the usual way to read a counter in BPF.
@test "counters are credited to threads whichever way the kernel lets BPF read them" {
	cat >faults.py <<-'EOF'
		import mmap, threading
		def touch(name, pages):
		    open("/proc/thread-self/comm", "w").write(name)
		    mmap.mmap(-1, 4096 * pages)[::4096] = bytes(pages)
		for work in ("few", 1000), ("many", 5000):
		    threading.Thread(target=touch, args=work).start()
	EOF
	btstat --per-thread -j -o counts -e page-faults -- python3 -S faults.py
	between "$(total counts page-faults '(.thread | startswith("few-"))')" 1000 1100
	between "$(total counts page-faults '(.thread | startswith("many-"))')" 5000 5100
}

@test "a kernel without BTF gets one sentence" {
	refuses_in_a_sentence BTF without_btf btstat --per-thread -e "$HIT"
	refuses_in_a_sentence BTF without_btf btscript -e "$HIT"
}

@test "a kernel without BTF still counts what needs no BPF" {
	without_btf btstat -j -o counts -e page-faults -- hits 10
	between "$(total counts page-faults)" 20 1000
}
