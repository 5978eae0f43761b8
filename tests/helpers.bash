# shellcheck shell=bash
# Loaded by every bats file. Each test starts in an empty directory of its own, with the tools and
# the workloads on PATH. docs/development.md explains the tags.

bats_require_minimum_version 1.5.0

ROOT=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
BUILD=${BUILD:-$ROOT/build}
WORKLOADS=${WORKLOADS:-$BUILD/workloads}
PATH=$BUILD:$WORKLOADS:$ROOT/scripts:$PATH:${WORKLOADS%/*}/servers/usr/bin
export LC_ALL=C
# A pipe or $(...) drops a status, so a sanitizer also leaves a file, which fails the test at its
# end. Beside gcc's ASan, UBSan writes no file of its own, but ASan reports its abort.
REPORTS=$BATS_RUN_TMPDIR/sanitizers
[[ -d $REPORTS ]] || mkdir -m 1777 "$REPORTS"
export ASAN_OPTIONS=exitcode=99:handle_abort=1:log_path=$REPORTS/report
export UBSAN_OPTIONS=abort_on_error=1:print_stacktrace=1:log_path=$REPORTS/report

# A file that needs more defines setup() or teardown() itself, and calls these from there:
# common_teardown last, since only the last status of a teardown counts.
common_setup() {
	cd "$BATS_TEST_TMPDIR" || return
	started=()
}

end_spawned() {
	local pid

	for pid in "${started[@]}"; do
		# Only a child that has not been waited for is sure to be the process we started.
		if [[ $'\n'$(jobs -p)$'\n' == *$'\n'$pid$'\n'* ]]; then
			kill -KILL "$pid" 2>/dev/null || true
			wait "$pid" 2>/dev/null || true
		fi
	done
}

common_teardown() {
	local reports

	end_spawned
	reports=("$REPORTS"/*)
	[[ -e ${reports[0]} ]] || return 0
	cat "${reports[@]}" >&2
	rm "${reports[@]}"
	return 1
}

setup() {
	common_setup
}

teardown() {
	common_teardown
}

# Skips for a missing facility. In CI nothing may be missing.
missing() {
	if [[ -n ${CI:-} ]]; then
		echo "CI must have $1" >&2
		return 1
	fi
	skip "needs $1"
}

needs_bpf() {
	if ((EUID != 0)) || [[ ! -r /sys/kernel/btf/vmlinux ]]; then
		missing "root and a kernel with BTF"
	fi
}

needs_program() {
	command -v "$1" >/dev/null || missing "$1"
}

# Lets every user write to the test's directory, and run copies there of these programs: the tree may
# be in a home directory that only its owner can enter.
share() {
	local program

	chmod o+x "$BATS_RUN_TMPDIR"
	chmod 1777 "$BATS_TEST_TMPDIR"
	for program; do
		install "$(command -v "$program")" "$BATS_TEST_TMPDIR"
	done
}

# as_nobody [SETPRIV_FLAGS] COMMAND...
as_nobody() {
	setpriv --reuid=65534 --regid=65534 --clear-groups "$@"
}

# Runs a command or an exported function where tracefs is mounted; perf would leave it so for all.
in_tracefs() {
	unshare -m bash -ec 'mountpoint -q /sys/kernel/tracing || mount -t tracefs none /sys/kernel/tracing
		"$@"' - "$@"
}

# Starts a command in the background, with SIGINT enabled, and sets $spawned to its pid. It is
# killed at the end of the test.
spawn() {
	env --default-signal=INT,QUIT "$@" <&0 3>&- &
	spawned=$!
	started+=("$spawned")
}

# Waits for a spawned process, and sets $status.
# shellcheck disable=SC2034
reap() {
	status=0
	wait "$1" || status=$?
}

# Waits until a command succeeds.
await() {
	local deadline=$((SECONDS + ${AWAIT_SECONDS:-60}))

	until "$@"; do
		if ((SECONDS > deadline)); then
			echo "timed out waiting for: $*" >&2
			return 1
		fi
		sleep 0.01
	done
}

# Succeeds once the tool with this pid has attached everything: it sleeps in poll only after that.
is_running() {
	[[ $(<"/proc/$1/wchan") == *poll* ]]
}

same() {
	[[ $1 == "$2" ]] && return
	printf 'got:\n%s\nexpected:\n%s\n' "$1" "$2" >&2
	return 1
}

contains() {
	[[ $1 == *"$2"* ]] && return
	printf 'got:\n%s\nwhich lacks:\n%s\n' "$1" "$2" >&2
	return 1
}

matches() {
	[[ $1 =~ $2 ]] && return
	printf 'got:\n%s\nwhich does not match:\n%s\n' "$1" "$2" >&2
	return 1
}

between() {
	awk -v x="$1" -v low="$2" -v high="$3" 'BEGIN { exit !(x != "" && x >= low && x <= high) }' && return
	echo "$1 is not between $2 and $3" >&2
	return 1
}

# refuses STATUS TEXT COMMAND...: the command exits with STATUS, and its message has TEXT.
refuses() {
	local expected=$1 text=$2

	shift 2
	run "$@"
	contains "$output" "$text"
	same "$status" "$expected"
}
