#!/usr/bin/env bats
# Names for code that a process generates or moves: live, in a recording and in a perf.data.
# bats file_tags=host

load helpers
load call_chain

CALLS=(-g -e syscalls:sys_enter_getppid)

setup() {
	needs_bpf
	common_setup
	cp "$WORKLOADS"/generator{,.so} .
}

remove_maps() {
	[[ ! -f maps ]] || xargs rm -f <maps
	rm -f maps jit-*.dump
}

teardown() {
	end_spawned
	remove_maps
	common_teardown
}

# The innermost of the program's frames, for each event in JSON.
leaves() {
	jq -r 'first(.stack[] | select(.dso != "[kernel.kallsyms]")).sym // "?"' "$@" | xargs
}

# The same from folded stacks, sorted.
folded_leaves() {
	sed -E 's/;(entry_SYSCALL|el0t_64_sync).* / /; s/.*;//; s/^\[.*\]/?/' "$@" |
		awk '{ while ($2--) print $1 }' | sort | xargs
}

# names_are EXPECTED STEP...: in all that is printed after the run.
names_are() {
	local expected=$1 sorted

	shift
	sorted=$(xargs -n 1 <<<"$expected" | sort | xargs)
	btscript "${CALLS[@]}" --format folded -o folded ./generator "$@"
	same "$(folded_leaves folded)" "$sorted"
	btscript "${CALLS[@]}" -w recording ./generator "$@"
	remove_maps
	same "$(btscript -i recording -j | leaves)" "$expected"
	same "$(btscript -i - --format folded < <(cat recording) | folded_leaves)" "$sorted"
}

# perf_data_names_are EXPECTED STEP...
perf_data_names_are() {
	needs_program perf
	perf record -q -N -k mono "${CALLS[@]}" ./generator "${@:2}"
	same "$(btscript -i perf.data -j | leaves)" "$1"
}

@test "a jitdump names code as of each event, through reuse and moves" {
	local steps=(generate dump=first run dump=_ZN3app6secondEv run move run generate run dump=late)

	names_are "first app::second app::second late" "${steps[@]}"
	perf_data_names_are "first app::second app::second late" "${steps[@]}"
	btscript "${CALLS[@]}" -j -o events ./generator generate dump=first run dump=second run
	same "$(leaves events)" "first second"
}

@test "a child has the names of the code that it inherits, and of no other" {
	local steps=(generate list=shared fork run fork run exit)

	names_are "shared shared" "${steps[@]}"
	perf_data_names_are "shared shared" "${steps[@]}"
	names_are "dumped own dumped" generate dump=dumped fork run exit fork list=own run exit run
	names_are "? parents" generate fork generate run exit generate list=parents run
}

@test "so has a worker that was forked before the run" {
	start_waiting ./generator generate list=shared fork wait run exit
	spawn btscript "${CALLS[@]}" -j -o events -p "$(pgrep -P "$target")"
	await is_running "$spawned"
	go_on
	wait "$spawned"
	same "$(leaves events)" shared
}

# btscript holds on to a process's /tmp once it has looked there for a map.
has_seen_generated_code() {
	[[ -n $(find -L "/proc/$1/fd" -maxdepth 1 -samefile tmp 2>/dev/null) ]]
}

has_lines() {
	[[ $(wc -l <"$2") == "$1" ]]
}

@test "a map that is written at exit names what came before, even in a container" {
	local target

	mkdir tmp
	for output in "--format folded -o folded" "-w recording" "-j -o events"; do
		rm -f orders target-output tmp/*
		# shellcheck disable=SC2016
		start_waiting unshare --mount --pid --fork --kill-child sh -ec 'mount -c --bind ./tmp /tmp
			exec ./generator generate wait run run fork run exit wait list=at_exit'
		target=$(pgrep -P "$target")
		# shellcheck disable=SC2086
		spawn btscript "${CALLS[@]}" $output -p "$target" 2>>said
		await is_running "$spawned"
		go_on
		await has_seen_generated_code "$spawned"
		go_on
		wait "$spawned"
	done
	same "$(folded_leaves folded)" "at_exit at_exit at_exit"
	same "$(btscript -i recording -j | leaves)" "at_exit at_exit at_exit"
	btscript -i recording -w copy
	same "$(btscript -i copy -j | leaves)" "at_exit at_exit at_exit"
	matches "$(leaves events)" '^\? '
	same "$(<said)" "btscript: some generated code was named too late for the output; record with -w, and the replay has those names"
}

@test "a command that is told to end has time to write its map" {
	spawn btscript "${CALLS[@]}" --format folded -o folded ./generator generate run linger list=at_exit >said
	await grep -q ready said
	kill -TERM "$spawned"
	reap "$spawned"
	same "$(folded_leaves folded)" at_exit
}

@test "code without a name is told of once, with the command for its runtime" {
	run -0 btscript "${CALLS[@]}" -o events ./generator generate run fork run exit
	matches "$output" '^btscript: code that a program generated has no name, at 2 addresses, first in process [0-9]+; have it write /tmp/perf-PID.map or a jitdump file$'
	cp generator.so libjvm.so
	run -0 btscript "${CALLS[@]}" -o events ./generator load=./libjvm.so generate run
	contains "$output" "jcmd PID Compiler.perfmap"
	run -0 btscript "${CALLS[@]}" -o events ./generator generate list=known run
	same "$output" ""
}

@test "a program's code keeps its names in a copy at the same address" {
	for memory in anonymous memfd; do
		names_are "copied_step copied_step" own copy=$memory run fork run exit
		perf_data_names_are copied_step own copy=$memory run
	done
}

@test "so does a library's, before and after the attachment, until it is unloaded" {
	start_waiting ./generator own copy=anonymous wait run load=./generator.so copy=anonymous run wait \
		unload run
	spawn btscript "${CALLS[@]}" -j -o events -p "$target"
	await is_running "$spawned"
	go_on
	await has_lines 2 events
	go_on
	wait "$spawned"
	same "$(leaves events)" "copied_step copied_step ?"
}
