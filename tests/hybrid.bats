#!/usr/bin/env bats
# What differs between CPUs, on stand-ins for their PMUs.

load stand_in_pmu

# 4,000 events on the first type of core, and 2,000 on the second.
WORK=(taskset -c 0 scripted 'a=faults:4000,cpu:1,faults:2000')
FIVE=r1,r2,r3,r4,r5

setup() {
	common_setup
	needs_bpf
	taskset -c 0 taskset -c 1 true || missing "CPUs 0 and 1"
}

# counted EVENT_REGEX N: each of these events has N, and what it takes to start the workload.
counted() {
	local event events

	mapfile -t events < <(pick event "event=$1" | sort -u)
	((${#events[@]}))
	for event in "${events[@]}"; do
		between "$(sum "event=$event")" "$2" $(($2 + 500))
	done
}

never_multiplexed() {
	same "$(pick running-percent | sort -u)" 100.00
}

# Prints the counters across 4,000 events on the first type of core.
span_counters() {
	standing_in btscript -e "$CALL" --counters "$1" -- \
		scripted a=cpu:0,calls:1,faults:4000,calls:1 | tail -n 1
}

# bats test_tags=x86,smoke
@test "an event of a single type of core is not scaled by the time on the other, pinned or not" {
	local mode

	use_intel
	for mode in --scale --per-process; do
		count "$mode" -e cpu_core/cycles/,cpu_core/r7/D -- "${WORK[@]}"
		counted '.*' 4000
		never_multiplexed
	done
	matches "$(span_counters cpu_core/r7/D)" 'cpu_core/r7/D=400[0-9]'
}

# bats file_tags=host

@test "time on the other type of core scales no event, however it is spelled" {
	local mode

	use_intel
	for mode in --scale --per-process --bpf-counters '-I 10' '-r 2'; do
		# shellcheck disable=SC2086
		count $mode -e cycles,r3c,cpu_core/instructions/,cpu_atom/instructions/ -- "${WORK[@]}"
		counted 'cpu_core.*' 4000
		counted 'cpu_atom.*' 2000
		never_multiplexed
	done
}

@test "nor one of a process that runs already" {
	use_intel
	start_scripted taskset -c 0 scripted a=mark:0,await:0,faults:4000,cpu:1,faults:2000,mark:1,await:1
	count -e r3c -p "$workload" -- sh -c 'echo >go-0; until [ -e mark-1 ]; do sleep 0.01; done'
	counted 'cpu_core.*' 4000
	counted 'cpu_atom.*' 2000
	never_multiplexed
}

@test "multiplexing on one type of core scales that type alone" {
	use_intel
	count -e cpu_core/r50/,cpu_atom/r51/ -- "${WORK[@]}"
	counted cpu_core/r50/ 3990
	counted cpu_atom/r51/ 2000
	between "$(pick running-percent event=cpu_core/r50/)" 49.9 50.1
	same "$(pick running-percent event=cpu_atom/r51/)" 100.00
}

@test "big.LITTLE has generic events and their ratios before Linux 6.6" {
	local mode

	use_arm
	for mode in --scale --per-process; do
		count "$mode" -e cycles,instructions,big/cycles/u -- "${WORK[@]}"
		counted 'big/(cycles|instructions).*' 4000
		counted 'little/(cycles|instructions).*' 2000
		same "$(picks metric-value,metric-unit 'event=.*instructions/')" \
			"1.00,insn per cycle 1.00,insn per cycle"
	done
	count -e branches -- true
	same "$(picks count)" "<not supported> <not supported>"
	standing_in btscript -e cycles --period 100 -o samples -- "${WORK[@]}"
	between "$(grep -c big/cycles/ samples)" 39 45
	between "$(grep -c little/cycles/ samples)" 19 25
}

@test "a group that is too large is refused in every mode, and a weak one is broken up" {
	local machine mode

	for machine in intel arm; do
		rm -rf pmus
		"use_$machine"
		for mode in --scale --per-process -a '-D 1'; do
			# shellcheck disable=SC2086
			refuses 125 "r5/ does not fit in its group" count $mode -e "{$FIVE}" -- true
		done
		refuses 125 "r5/ does not fit in its group" \
			standing_in btscript -e "$CALL" --counters "{$FIVE}" -- scripted a=calls:1
		for mode in --scale --per-process; do
			count "$mode" -e "{$FIVE}:W" -- "${WORK[@]}"
			counted '(cpu_core|big).*' 4000
		done
		matches "$(span_counters "{$FIVE}:W")" '(cpu_core|big)/r5/=400[0-9]'
	done
}

@test "topdown metrics are counted behind slots, which is added where it is missing" {
	local events mode

	use_intel
	for events in cpu_core/topdown-retiring/,topdown-fe-bound \
		'{slots,cpu_core/topdown-retiring/,topdown-fe-bound}' \
		'{cpu_core/topdown-retiring/,slots,topdown-fe-bound}' \
		cpu_core/topdown-retiring/,topdown-fe-bound,slots; do
		for mode in --scale --per-process; do
			count "$mode" -e "$events" -- "${WORK[@]}"
			same "$(picks event)" \
				"cpu_core/slots/ cpu_core/topdown-retiring/ cpu_core/topdown-fe-bound/"
			counted '.*' 4000
		done
	done
	count -e "{$FIVE,topdown-retiring}:W" -e topdown-fe-bound:u -- "${WORK[@]}"
	counted 'cpu_core.*' 4000
	counted cpu_atom/topdown-retiring/ 2000
	same "$(picks event 'event=.*slots.*')" "cpu_core/slots/ cpu_core/slots/u"
	count -a -e topdown-fe-bound -- "${WORK[@]}"
	(($(sum event=cpu_core/topdown-fe-bound/) >= 4000))
	matches "$(span_counters topdown-fe-bound)" 'topdown-fe-bound/=400[0-9]'
}

@test "every precise sample with a period arrives" {
	use_intel
	standing_in btscript -e cpu_core/instructions/pp --period 100 -o samples -- "${WORK[@]}"
	between "$(wc -l <samples)" 39 45
}
