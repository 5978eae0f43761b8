# shellcheck shell=bash disable=SC2154
# Hits that are counted or rejected, and so not printed.

unprinted_floor() {
	inside bare "${on_one_cpu[@]}" empty_probe ./hits "$FEW_HITS"
}

counted() {
	inside counted "${on_one_cpu[@]}" btstat --per-thread -x, -o out -e "$probe" ./hits "$FEW_HITS"
	expect "btstat's count" "$(awk -F, '/^w0/ { print $2 }' out)" "$FEW_HITS"
}

rejected() {
	inside rejected "${on_one_cpu[@]}" btscript -o out -e "$probe" --filter 'arg1 == 7' ./hits "$FEW_HITS"
	expect "lines that passed the filter" "$(lines_in out)" 1
}

perf_counted() {
	inside perf_counted "${on_one_cpu[@]}" perf stat -x, -o out -e "$probe" ./hits "$FEW_HITS"
	expect "perf's count" "$(awk -F, '/sdt/ { print $1 }' out)" "$FEW_HITS"
}

count() {
	heading "100,000 hits not printed (seconds inside)"
	interleave $((runs * 12 + 1)) counted unprinted_floor rejected perf_counted
	within "counted by thread, to the floor" counted.inside bare.inside 1.1
	within "counted by thread, to perf stat" counted.inside perf_counted.inside 1
	within "rejected by --filter, to the floor" rejected.inside bare.inside 1.1
	within "rejected by --filter, to perf stat" rejected.inside perf_counted.inside 1
}
