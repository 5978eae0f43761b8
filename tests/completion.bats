#!/usr/bin/env bats
# Completion, as typed into an interactive bash and zsh.
# bats file_tags=host,unsanitized

load helpers

# completes LINE EXPECTED: in both shells, a tab at the end of LINE turns it into EXPECTED.
completes() {
	local shell

	needs_program zsh
	[[ -e /usr/share/bash-completion/bash_completion ]] || missing bash-completion
	for shell in bash zsh; do
		same "$shell: $(zsh -f "$ROOT/tests/press_tab.zsh" "$shell" "$ROOT/scripts/completion" "$1")" \
			"$shell: $2"
	done
}

@test "flags complete" {
	completes 'btstat --per-thr' 'btstat --per-thread'
	completes 'btscript -a --deltat' 'btscript -a --deltatime'
}

@test "events complete, after a comma and with a colon too" {
	needs_bpf
	completes 'btstat -e task-cl' 'btstat -e task-clock'
	completes 'btstat --event=cs,major-f' 'btstat --event=cs,major-faults'
	completes 'btscript -e sched:sched_swi' 'btscript -e sched:sched_switch'
	completes 'btscript --counters major-f' 'btscript --counters major-faults'
}

@test "the probes of a file or of a process complete" {
	cp "$WORKLOADS/event_loop" app
	completes 'btscript -e usdt:./app:app:be' 'btscript -e usdt:./app:app:begin'
	spawn ./app 100000
	await grep -qx app "/proc/$spawned/comm"
	completes "btscript -p $spawned -e sdt_app:be" "btscript -p $spawned -e sdt_app:begin"
}

@test "files and commands complete" {
	touch yesterday.data
	completes 'btscript -i yest' 'btscript -i yesterday.data'
	completes 'btstat -I 100 event_lo' 'btstat -I 100 event_loop'
	completes 'btstat -e cs -- btscript --deltat' 'btstat -e cs -- btscript --deltatime'
}

@test "the values of flags complete, also in a list" {
	completes 'btscript --format perfe' 'btscript --format perfetto'
	completes 'btscript --by comm,calle' 'btscript --by comm,caller'
	completes 'btscript --value=dur' 'btscript --value=duration'
	completes 'btscript --sort me' 'btscript --sort mean'
	completes 'btscript -F +pid,-rel' 'btscript -F +pid,-reltime'
	completes 'btscript --call-graph dw' 'btscript --call-graph dwarf'
	completes 'btstat --probe-scope f' 'btstat --probe-scope file'
}

@test "a place completes step by step" {
	needs_bpf
	cp "$WORKLOADS/typed_args" shop
	completes 'btstat -e cs,kretp' 'btstat -e cs,kretprobe:'
	completes 'btscript -e uprobe:./sh' 'btscript -e uprobe:./shop:'
	completes 'btscript --trigger uprobe:./shop:accou' 'btscript --trigger uprobe:./shop:account_of'
}

@test "spans complete" {
	needs_bpf
	cp "$WORKLOADS/causes" shop
	completes 'btscript --span bl' 'btscript --span block:io'
	completes 'btscript --span syscalls:getppi' 'btscript --span syscalls:getppid'
	completes 'btscript --span usdt:./shop:shop:r' 'btscript --span usdt:./shop:shop:request'
}

@test "an event in a formula completes" {
	completes "btstat --metric 'x=1/{task-cl" 'btstat --metric x=1/{task-clock'
}
