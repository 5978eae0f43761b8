# What the tests of where probes go share. Each has ./app, a copy of the workload `subject`.
# shellcheck disable=SC2034,SC2154

BOTH=uprobe:./app:work,usdt:./app:subject:hit

# rounds N: what counted() prints after so many rounds.
rounds() {
	printf 'probe_app:work %d\nsdt_subject:hit %d' $(($1 * 100)) $(($1 * 100))
}

# The groups of uprobe events in tracefs.
defined() {
	in_tracefs cut -d' ' -f1 /sys/kernel/tracing/uprobe_events | sed 's/^.://; s,/.*,,' | sort -u
}

# The pids of the keepers that hold ./app open.
keepers() {
	local pid

	for pid in $(pgrep -x bttools-keeper); do
		if [[ -n $(find -L "/proc/$pid/fd" -maxdepth 1 -samefile app 2>/dev/null) ]]; then
			echo "$pid"
		fi
	done
}

has_no_keeper() {
	[[ -z $(keepers) ]]
}

# The tracefs group of the one keeper that holds ./app, which it has locked a byte for.
group_of_keeper() {
	printf 'bttools_%08x' "$(awk '$1 == "lock:" && $3 == "OFDLCK" { print $NF }' "/proc/$(keepers)"/fdinfo/*)"
}

is_defined() {
	defined | grep -qx "$1"
}

is_not_defined() {
	! is_defined "$1"
}

# withheld CAUSE [EVENTS]: so many events, two by default, have no count, and `errors` says why.
withheld() {
	same "$(grep -c '^<not counted>,' counts.csv)" "${2:-2}"
	contains "$(<errors)" "$1"
}

# From Linux 6.12 on, nothing is said of a run that has missed nothing. Before, processes that end
# within moments of their birth leave a doubt.
has_no_note() {
	if [[ $(uname -r) == 6.1.* ]]; then
		same "$(grep -v 'before Linux 6.12' errors)" ''
	else
		same "$(<errors)" ''
	fi
}
