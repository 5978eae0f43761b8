# shellcheck shell=bash
# Hybrid CPUs to run the tools on. CPU 0 is of one type and CPU 1 of the other; each has four
# counters, and every event counts page faults. workloads/stand_in_pmu.c plays the drivers.

# shellcheck source=stat.bash
source "$(dirname "${BASH_SOURCE[0]}")/stat.bash"

# add_pmu NAME TYPE CPU [EVENT=TERMS...]
add_pmu() {
	local pmu=pmus/$1 event

	mkdir -p "$pmu"/{format,events}
	echo "$2" >"$pmu/type"
	echo "$3" >"$pmu/cpus"
	echo config:0-7 >"$pmu/format/event"
	echo config:8-15 >"$pmu/format/umask"
	for event in "${@:4}"; do
		echo "${event#*=}" >"$pmu/events/${event%%=*}"
	done
}

use_intel() {
	add_pmu cpu_core 4 0 instructions=event=0xc0 slots=event=0,umask=4 \
		topdown-retiring=event=0,umask=0x80 topdown-fe-bound=event=0,umask=0x82
	add_pmu cpu_atom 1001 1 instructions=event=0xc0 topdown-retiring=event=0xc2
}

use_arm() {
	add_pmu big 1002 0 cpu_cycles=event=0x11 inst_retired=event=8
	add_pmu little 1003 1 cpu_cycles=event=0x11 inst_retired=event=8
}

# Runs a tool on the machine that the test has chosen.
standing_in() {
	# shellcheck disable=SC2016
	ASAN_OPTIONS=$ASAN_OPTIONS:verify_asan_link_order=0 unshare -m sh -c \
		'mount --bind pmus /sys/bus/event_source/devices && LD_PRELOAD=$0 exec "$@"' \
		"$WORKLOADS/stand_in_pmu" "$@"
}

count() {
	standing_in btstat -x, --header -o out "$@"
}
