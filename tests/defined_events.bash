# shellcheck shell=bash
# For the tests of events that are defined in tracefs. Each test has a group of its own, $GROUP.

GROUP=probe_test$$

# define LINE...: each is as in dynamic_events.
define() {
	printf '%s\n' "$@" | in_tracefs dd of=/sys/kernel/tracing/dynamic_events oflag=append conv=notrunc status=none
}

# The tools let go of an event a moment after they end.
undefine() {
	local name

	for name in $(in_tracefs grep -o "$GROUP/[^ ]*" /sys/kernel/tracing/dynamic_events | sort -u); do
		await define "-:$name" 2>/dev/null
	done
}
