# shellcheck shell=bash
# Loaded by the tests of btstat. Their CSV goes to the file `out`.

# shellcheck source=helpers.bash
source "$(dirname "${BASH_SOURCE[0]}")/helpers.bash"

# The three things that the workload's `calls` step does. Only the last goes to perf counters by default.
# shellcheck disable=SC2034
CALL=sdt_scripted:call GETPPID=syscalls:sys_enter_getppid ITIMER=timer:itimer_state

# Counts into `out`, as CSV with a header.
count() {
	btstat -x, --header -o out "$@"
}

# pick COLUMN[,COLUMN...] [NAME=REGEX...]: those columns of the rows of `out` that match.
pick() {
	awk -F, -v wanted="$1" -v tests="${*:2}" '
		NR == 1 { for (i = 1; i <= NF; i++) at[$i] = i; next }
		{
			for (i = split(tests, test, " "); i; i--) {
				name = substr(test[i], 1, index(test[i], "=") - 1)
				if ($at[name] !~ "^(" substr(test[i], length(name) + 2) ")$")
					next
			}
			n = split(wanted, names, ",")
			for (i = 1; i <= n; i++)
				printf "%s%s", $at[names[i]], i < n ? "," : "\n"
		}' out
}

# The same on one line, without the numbers of threads and processes.
picks() {
	pick "$@" | sed -E 's/-[0-9]+(,|$)/\1/' | paste -sd' '
}

# sum [NAME=REGEX...]: of the counts of the rows that match.
sum() {
	pick count "$@" | awk '{ sum += $1 } END { if (NR) printf "%.15g\n", sum }'
}

# near VALUE EXPECTED PERCENT
near() {
	between "$1" "$(awk "BEGIN { printf \"%f\", $2 * (1 - $3 / 100) }")" \
		"$(awk "BEGIN { printf \"%f\", $2 * (1 + $3 / 100) }")"
}

# perf_count EVENT ARG...: what perf stat counts. It mounts tracefs, hence the namespace.
perf_count() {
	unshare -m perf stat -x, -o perf.csv -e "$@" >/dev/null
	awk -F, '/^[0-9]/ { print $1 }' perf.csv
}

# Starts the workload in the background and sets $workload, once it has made the mark `mark-0`.
# shellcheck disable=SC2034
start_scripted() {
	mkfifo -m 666 go-{0,1,2}
	spawn "$@"
	workload=$spawned
	await test -e mark-0
}

# Starts btstat in the background and sets $tool, once it counts.
start_counting() {
	spawn "$@"
	tool=$spawned
	await is_running "$tool"
}

# Lets the step await:N go on.
go() {
	echo >"go-$1"
}
