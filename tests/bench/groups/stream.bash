# shellcheck shell=bash disable=SC2154
# Hits to text, beside perf and bpftrace.

# These take the number of threads.

floor() {
	warm_memory
	inside "floor$1" empty_probe ./hits $((HITS / $1)) "$1"
}

ours_to_text() {
	warm_memory
	inside "ours$1" btscript -o out ./hits $((HITS / $1)) "$1"
	expect "btscript's lines" "$(lines_in out)" "$HITS"
}

# With their default buffers perf and bpftrace lose events, so they get larger ones.
perf_to_text() {
	warm_memory
	inside "perf$1" sh -c "perf record -q -m 64M -o perf.data -e $probe ./hits $((HITS / $1)) $1 && perf script -i perf.data >out"
	expect "perf's lines" "$(lines_in out)" "$HITS"
	rm perf.data
}

bpftrace_to_text() {
	warm_memory
	BPFTRACE_PERF_RB_PAGES=65536 inside bpftrace bpftrace -q -o out -c "./hits $HITS" -e "usdt:./hits:$provider:hit {
		printf(\"%s %d [%d] %lld: %d %d\\n\", comm, tid, cpu, nsecs, arg0, arg1); }" >/dev/null
	expect "bpftrace's lines" "$(grep -c '^w0 ' out)" "$HITS"
	rm out
}

ten_times_the_hits() {
	inside tenfold btscript -o /dev/null ./hits $((HITS * 10))
}

# Names are loaded while the hits come.
flood_of_stacks() {
	local count=$((400000 / shrink))

	warm_memory
	btscript -g -o out ./hits $count 2>errors || die "$(<errors)"
	echo $((count - $(grep -c "$probe" out))) >>lost_stacks
	rm out
}

stream() {
	local threads bounds=([1]=1.12 1.3)

	heading "$HITS USDT hits to text (seconds)"
	interleave "$runs" bpftrace_to_text "floor 1" "ours_to_text 1" "perf_to_text 1" "ours_to_text 2" "perf_to_text 2"
	faster "1 thread: perf record + script" ours1.wall perf1.wall
	faster "  the floor's" floor1.wall perf1.wall
	faster "1 thread: bpftrace" ours1.wall bpftrace.wall
	faster "  the floor's" floor1.wall bpftrace.wall
	faster "our lead over both, to the floor's" ours1.wall floor1.wall 0.88
	faster "2 threads: perf record + script" ours2.wall perf2.wall 4
	rm floor1.inside
	for threads in 1 2; do
		rm "ours$threads.inside"
		interleave $((runs * 2 + 1)) "floor $threads" "ours_to_text $threads"
		within "$threads thread(s): time inside, to the floor" "ours$threads.inside" "floor$threads.inside" "${bounds[threads]}"
	done
	ten_times_the_hits
	at_most "peak MiB, with $rings of rings" ours1.memory $((32 + rings))
	within_medians "peak MiB at ten times the events" tenfold.memory ours1.memory 1.05
	to_text live_stacks touch+ 10000 btscript -g --period 1 -e page-faults call_chain calls=10000
	at_most "peak MiB, with named stacks" live_stacks.memory $((32 + rings))
	interleave "$runs" flood_of_stacks
	row "lost of $((400000 / shrink)) with stacks, at worst" "$(spread lost_stacks)" "" "$(sort -n lost_stacks | tail -n 1)" '<=' 0
}
