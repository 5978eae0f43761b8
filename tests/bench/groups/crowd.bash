# shellcheck shell=bash disable=SC2154
# btstat beside thousands of threads.

# watch_crowd NAME INTERVALS TOOL...
watch_crowd() {
	measure "$1" "${@:3}" --per-thread -I 100 --interval-count "$2" -x, -o out -e "$SOFTWARE" -p "$crowd"
	expect "$1: intervals" "$(awk -F, '/active0-.*task-clock/' out | wc -l)" "$2"
	awk -F, '/active0-.*task-clock/ { late = $1 * 1000 - ++n * 100; if (late > most) most = late }
		END { print most + 0 }' out >>"$1.late"
}

# The CPU time of an interval, without that of starting; and the descriptors in use.
cost_of_intervals() {
	local fds

	measure "short$1" btstat --per-thread -I 25 --interval-count 1 -x, -o out -e "$SOFTWARE" -p "$crowd"
	measure "long$1" btstat --per-thread -I 25 --interval-count 201 -x, -o out -e "$SOFTWARE" -p "$crowd"
	# shellcheck disable=SC2016
	fds=$(btstat --per-thread -o out -e "$SOFTWARE" -p "$crowd" sh -c 'until grep -q poll /proc/$PPID/wchan; do :; done; ls /proc/$PPID/fd' | wc -l)
	echo "$fds" >>"fds$1"
}

crowd() {
	local threads

	heading "4,000 threads, 1% active, 30 x 100 ms"
	ulimit -n "$(ulimit -Hn)"
	beside_crowd 4000 40 interleave "$runs" "watch_crowd ours 30 btstat" "watch_crowd perf 30 perf stat"
	faster "CPU seconds: perf stat" ours.cpu perf.cpu 30
	row "latest tick, ms off the grid" "$(spread ours.late)" "$(spread perf.late)" "$(median ours.late)" '<=' 5
	for threads in 400 20000; do
		beside_crowd $threads 40 interleave 3 "cost_of_intervals $threads"
		combine long$threads.cpu - short$threads.cpu intervals$threads
	done
	within_medians "CPU for 200 intervals: 20,000 threads to 400" intervals20000 intervals400 1.5
	within "descriptors: 20,000 threads to 400" fds20000 fds400 1
}
