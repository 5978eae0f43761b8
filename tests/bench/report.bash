# shellcheck shell=bash
# Running contenders in turn, and printing how they compare. A series is a file of numbers, one from
# each run, in the current directory.

missed=0
quick=0

die() {
	echo "bench: $*" >&2
	exit 1
}

# An incomplete output makes its time worthless, so it ends the benchmark.
expect() {
	[[ $2 == "$3" ]] || die "$1: got $2, expected $3"
}

# A virtual machine may hand its free pages back to the host. Whoever touched them first would pay
# many times the usual price for its buffers and its output file.
warm_memory() {
	dd if=/dev/zero of=warm bs=1M count=400 status=none
	rm warm
}

# interleave TIMES 'FUNCTION ARGS'...: so that the machine's moods fall on all alike.
interleave() {
	local times=$((quick ? ($1 + 2) / 3 : $1)) contender

	shift
	while ((times--)); do
		for contender; do
			$contender
		done
	done
}

median() {
	sort -g "$1" | awk '{ v[NR] = $1 } END { print (v[int((NR + 1) / 2)] + v[int(NR / 2) + 1]) / 2 }'
}

# "median (least-most)"
spread() {
	sort -g "$1" | awk -v median="$(median "$1")" '
		NR == 1 { least = $1 }
		END { printf "%.4g (%.3g-%.3g)", median, least, $1 }'
}

# combine A OPERATOR B RESULT: run by run.
combine() {
	paste "$1" "$3" | awk "{ print \$1 $2 \$2 }" >"$4"
}

heading() {
	printf '\n%-46s %-26s %-26s %7s  %s\n' "$1" bttools against figure target
}

# row TITLE OURS THEIRS FIGURE RELATION BOUND: without a bound, it is only for comparison.
row() {
	local verdict=${6:+$5 $6 ok}

	if [[ $6 ]] && ! awk "BEGIN { exit !($4 $5 $6) }"; then
		verdict="$5 $6 MISSED"
		missed=$((missed + 1))
	fi
	printf '  %-44s %-26s %-26s %7.3g  %s\n' "${@:1:4}" "$verdict"
}

# Run by run, since neighbours in time find the machine in the same mood.
quotient() {
	combine "$1" / "$2" quotients
	median quotients
}

# faster TITLE OURS THEIRS [TIMES]
faster() {
	row "$1" "$(spread "$2")" "$(spread "$3")" "$(quotient "$3" "$2")" '>=' "${4-}"
}

# within TITLE OURS THEIRS [TIMES]
within() {
	row "$1" "$(spread "$2")" "$(spread "$3")" "$(quotient "$2" "$3")" '<=' "${4-}"
}

# within_medians TITLE OURS THEIRS [TIMES]: for series that do not pair up.
within_medians() {
	row "$1" "$(spread "$2")" "$(spread "$3")" "$(awk "BEGIN { print $(median "$2") / $(median "$3") }")" '<=' "${4-}"
}

# at_most TITLE OURS BOUND
at_most() {
	row "$1" "$(spread "$2")" "" "$(median "$2")" '<=' "$3"
}
