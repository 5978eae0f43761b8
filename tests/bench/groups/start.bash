# shellcheck shell=bash disable=SC2154
# Start-up.

one_hit() {
	inside ours_hit btscript -o out ./hits 1
	inside ours_again btscript -o out ./hits 1
	expect "btscript's lines" "$(lines_in out)" 1
	await_keepers
	inside perf_hit perf record -q -o perf.data -e "$probe" ./hits 1
	measure sites btscript -o out -e 'sdt_many:p[0-4]*' many_sites
	expect "btscript's lines" "$(lines_in out)" 500
	await_keepers
}

start() {
	heading "Start to exit (seconds)"
	interleave $((runs * 20)) "measure ours_true btstat -o out true" "measure perf_true perf stat -o out true" 2>errors
	faster "btstat true: perf stat true" ours_true.wall perf_true.wall 3
	interleave "$runs" one_hit
	faster "one hit: perf record" ours_hit.wall perf_hit.wall 5
	faster "the same, straight after another run" ours_again.wall perf_hit.wall 5
	at_most "500 probe sites" sites.wall 0.5
}
