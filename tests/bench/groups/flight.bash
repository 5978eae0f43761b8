# shellcheck shell=bash disable=SC2154
# The flight recorder, while no trigger fires.

# own_cpu NAME LINES [FLAG...]: the CPU time of the tool alone, without the program that it starts.
own_cpu() {
	warm_memory
	perf stat --no-inherit -x, -o times -e task-clock btscript -o out "${@:3}" ./hits "$HITS" 2>errors || die "$(<errors)"
	! grep 'lost' errors || die "$1: events were lost"
	expect "$1: lines" "$(lines_in out)" "$2"
	awk -F, '/task-clock/ { print $1 / 1000 }' times >>"$1"
	await_keepers
}

flight() {
	heading "$HITS hits held back (CPU seconds)"
	interleave $((runs * 2 + 1)) "own_cpu holding 0 --before 1s" "own_cpu printing $HITS"
	within "--before 1s with no trigger, to printing" holding printing 0.5
}
