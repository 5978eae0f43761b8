#!/usr/bin/env bats
# bats file_tags=host
# Wrong calls of btscript: each gets status 2 and a remedy, and starts nothing.

load helpers

# wrong TEXT FLAGS...
wrong() {
	local text=$1

	shift
	refuses 2 "$text" btscript "$@" -- touch started
	[[ ! -e started ]]
}

@test "--help and --version" {
	run -0 btscript --help
	contains "$output" "Usage: btscript"
	contains "$output" "--delta-by SCOPE"
	matches "$(btscript --version)" '^btscript [0-9.]+$'
}

@test "unknown flags get a near name, and perf's get an explanation" {
	wrong "did you mean --deltatime" --deltatim
	wrong "-s is a perf flag that btscript does not have; pipe the output of -j" -s x.py
	wrong "use --buffer-size" -m 64
	wrong "trace -e sched:sched_switch" --show-switch-events
}

@test "bad values" {
	wrong "unknown field 'tim'; did you mean" -F tim
	wrong "the fields are host comm" -F brstackinsn
	wrong "both replaces and edits" -F comm,+pid
	wrong "unknown event type 'synth'" -F synth:comm
	wrong "unknown format 'xml'" --format xml
	wrong "unknown scope 'core'" --delta-by core
	wrong "unknown method 'lbr'" --call-graph lbr
	wrong "is not from 1 to 64K" --call-graph dwarf,1M
	wrong "is not a range of time" --time noon
	wrong "ends before it starts" --time 2,1
	wrong "has an empty name" -c a,,b
	wrong "a separator cannot be empty" -x ''
	wrong "is not a time" --begin a:b --end a:c --slower soon
	wrong "is not a whole number" --max-events 0
	wrong "is not a whole number" --max-threads many
	wrong "one cgroup is taken" --cgroup a,b
	wrong "given twice" --begin a:b --begin a:c --end a:d
}

@test "flags that conflict" {
	wrong "use -F +reltime,+deltatime" --reltime --deltatime
	wrong "add -F +deltatime" --reltime --delta-by cpu
	wrong "cannot be used with -x" -j -x,
	wrong "--format chrome cannot be used with -j" --format chrome -j
	wrong "--freq cannot be used with --period" --freq 9 --period 9
	wrong "--cgroup cannot be used with -p" --cgroup a -p 1
	wrong "--per-event-dump writes files" --per-event-dump -o -
	wrong "--deltatime has no place in folded output" --deltatime --format folded
	wrong "--header has no place in json output" --header -j
	wrong "--show-task-events has no place in csv output" --show-task-events -x,
	wrong "--counters has no place in folded output" --counters cs --format folded
	for flag in -j '-x,' --deltatime --header --per-event-dump -oout; do
		wrong "a recording is not printed" -w file "$flag"
	done
}

@test "spans need both of their events" {
	wrong "--begin needs --end" --begin a:b
	wrong "--end needs --begin" --end a:b
	for flag in --hist --key=id --slower=1ms; do
		wrong "--begin and --end" "$flag"
	done
	wrong "--hist has no place in chrome output" --begin a:b --end a:c --hist --format chrome
	wrong "name its arguments only there" -e 'sdt_a:*' --begin 'sdt_a:b(id)' --end sdt_a:c
}

@test "a file and a target do not mix" {
	wrong "-i reads a file, so it takes no target" -i file
	wrong "--header-only needs a file" --header-only
	wrong "--time in percent needs a file" --time 10%
	refuses 2 "-a for the whole system" btscript -e sched:sched_switch
	refuses 2 "-a for the whole system" btscript -e usdt:/bin/true:a:b,sdt_a:b
	refuses 2 "there is no btscript.data or perf.data" btscript
	refuses 2 "there is no btscript.data or perf.data" btscript --begin sdt_a:b --end sdt_a:c
	for flag in -g --call-graph=fp --freq=9 --period=9 --strlen=9 --buffer-size=1M --max-threads=9 \
		--no-inherit --timeout=9; do
		refuses 2 "${flag%=*} is for tracing, not for reading a file" btscript -i file "$flag"
	done
}
