# shellcheck shell=bash
# What several groups need to run their contenders.
# shellcheck disable=SC2034

SOFTWARE=task-clock,context-switches,cpu-migrations,page-faults

# The rings that btscript has by default, in MiB.
rings=$(($(nproc) * 8 > 256 ? 256 : $(nproc) * 8))

# A few percent show only in many short runs, and on one CPU: a guest's CPUs differ in speed.
on_one_cpu=(taskset -c "$(awk '/^Cpus_allowed_list/ { print $2 + 0 }' /proc/self/status)")

lines_in() {
	wc -l <"$1"
	# Dropping a file's pages takes time that would fall on the next contender.
	rm "$1"
}

# inside NAME COMMAND...: keeps the time that the traced program gives for itself as well.
inside() {
	measure "$@" 2>errors || die "$(<errors)"
	grep -xE '[0-9]+\.[0-9]+' errors >>"$1.inside"
}

# to_text NAME PATTERN COUNT COMMAND...
to_text() {
	warm_memory
	measure "$1" "${@:4}" >out
	expect "$1: events" "$(grep -c "$2" out)" "$3"
	rm out
}

# A keeper cleans up after its tool has exited, and would hold up whoever came next. Ours are in this
# mount namespace.
await_keepers() {
	while pgrep -x -r D,R,S --ns $$ --nslist mnt bttools-keeper >/dev/null; do
		sleep 0.01
	done
}

# beside_crowd THREADS ACTIVE COMMAND...: runs the command while the process $crowd has these threads.
beside_crowd() {
	coproc CROWD { exec crowd "$1" "$2"; }
	local crowd=$CROWD_PID input=${CROWD[1]}

	read -r _ <&"${CROWD[0]}"
	"${@:3}"
	echo >&"$input"
	wait "$crowd"
}
