# shellcheck shell=bash disable=SC2154
# Reading files.

replay() {
	local million=$((1000000 / shrink))

	heading "Files to text (seconds)"
	{
		perf record -q -m 64M -o hits.data -e "$probe" ./hits $million
		perf record -q -m 64M -z -o packed.data -e "$probe" ./hits $million
		perf record -q -m 64M -g -c 1 -e page-faults -o stacks.data call_chain calls=100000
		btscript -w hits.bt ./hits $million
		btscript -w tenfold.bt ./hits $((million * 10))
	} 2>errors
	interleave $((runs * 3)) "to_text ours_hits hit: $million btscript -i hits.data" \
		"to_text perf_hits hit: $million perf script -i hits.data" \
		"to_text ours_own hit: $million btscript -i hits.bt" \
		"to_text perf_stacks touch+ 100000 perf script -i stacks.data" \
		"to_text ours_stacks touch+ 100000 btscript -i stacks.data"
	measure tenfold_own btscript -i tenfold.bt -o /dev/null
	faster "perf.data, 1M events: perf script" ours_hits.wall perf_hits.wall 5
	faster "perf.data, 100,000 stacks: perf script" ours_stacks.wall perf_stacks.wall 3
	faster "our recording, 1M events: perf script" ours_own.wall perf_hits.wall 10
	stat -c %s hits.bt | awk '{ print $1 / n }' n=$million >ours.size
	stat -c %s packed.data | awk '{ print $1 / n }' n=$million >perf.size
	within "bytes an event, to perf record -z" ours.size perf.size 0.5
	at_most "peak MiB, perf.data" ours_hits.memory 32
	at_most "peak MiB, perf.data with stacks" ours_stacks.memory 32
	at_most "peak MiB, our recording" ours_own.memory 32
	within_medians "peak MiB at ten times the events" tenfold_own.memory ours_own.memory 1.1
}
