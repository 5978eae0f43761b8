# shellcheck shell=bash disable=SC2154
# Keeping probes to the target, and return probes.

# scoped NAME SCOPE EVENTS STEP...: the time that the last step gives for itself.
scoped() {
	"${on_one_cpu[@]}" btstat -x, -o out --probe-scope "$2" -e "$3" subject "${@:4}" >>"$1"
	[[ ${*: -1} == time-fork ]] || expect "$1: hits" "$(awk -F, '/sdt/ { print $1 }' out)" "$FEW_HITS"
	await_keepers
}

# The seconds from SIGTERM to the tool's exit, with every function of 101 processes probed.
leave_idlers() {
	local input tool start

	mkfifo steps
	exec {input}<>steps
	subject steps >answers {input}>&- &
	local subject=$!
	printf 'idlers\nlook\n' >&"$input"
	until grep -q ' ' answers; do sleep 0.01; done
	btstat -o out -e 'uprobe:subject:*' -p $subject --children {input}>&- 2>errors &
	tool=$!
	until [[ $(<"/proc/$tool/wchan") == *poll* ]]; do sleep 0.01; done
	start=$EPOCHREALTIME
	kill -TERM $tool
	wait $tool
	awk "BEGIN { print $EPOCHREALTIME - $start }" >>leaving
	await_keepers
	exec {input}>&-
	wait $subject
	rm steps
}

# spans NAME FUNCTION STEP
spans() {
	"${on_one_cpu[@]}" btscript -o out --begin "uprobe:subject:$2" --end "uretprobe:subject:$2" \
		subject "$3" >>"$1"
	expect "$1: spans" "$(lines_in out)" "$FEW_HITS"
	await_keepers
}

counted_in() {
	inside "hits_$1" "${on_one_cpu[@]}" btstat --probe-scope "$1" --per-thread -x, -o out -e "$probe" ./hits "$FEW_HITS"
	expect "btstat's count" "$(awk -F, '/^w0/ { print $2 }' out)" "$FEW_HITS"
}

# floor_in SCOPE [SETTING]
floor_in() {
	inside "floor_$1" "${on_one_cpu[@]}" env "${@:2}" empty_probe ./hits "$FEW_HITS"
}

scope() {
	local one=sdt_subject:hit two=sdt_subject:hit,uprobe:subject:jump

	heading "Probes kept in the target (seconds inside)"
	interleave $((runs * 8 + 1)) "counted_in target" "counted_in file" "floor_in target" "floor_in file FILE_SCOPE=1" \
		"scoped target2 target $two time" "scoped file2 file $two time"
	within "100,000 hits, to --probe-scope file" hits_target.inside hits_file.inside 1.05
	within "  the floor's" floor_target.inside floor_file.inside
	within "the same, in a call and beside another probe" target2 file2 1.05
	interleave $((runs * 2 + 1)) "scoped target100 target $one idlers time" "scoped file100 file $one idlers time" \
		"scoped target_forks target $one time-fork" "scoped file_forks file $one time-fork" \
		"spans exits work time-work" "spans kernel jump time-jump"
	within "the same, with 100 live processes" target100 file100
	within "500 forks, to --probe-scope file" target_forks file_forks
	within "100,000 spans by exits, to the kernel's" exits kernel
	interleave "$runs" leave_idlers
	at_most "SIGTERM to exit, with 100 live processes" leaving 0.25
}
