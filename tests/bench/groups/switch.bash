# shellcheck shell=bash disable=SC2154
# The cost of a context switch.

# rally NAME [TOOL...]
rally() {
	"${on_one_cpu[@]}" "${@:2}" ping_pong 5000 | cut -d' ' -f1 >>"$1"
}

as_bystander() {
	rally bystander btstat --per-thread -o out -e "$SOFTWARE" -p "$crowd"
}

# perf stat --per-thread needs -p, and then does not follow new threads; so perf counts the total.
switch() {
	heading "Pipe ping-pong on one CPU (seconds)"
	beside_crowd 4 0 interleave $((runs * 50 + 1)) "rally ours btstat --per-thread -o out -e $SOFTWARE" \
		"rally alone" "rally perf perf stat -o out -e $SOFTWARE" \
		as_bystander "rally alone_again" "rally hooks empty_hooks"
	combine ours - alone ours.added
	combine perf - alone perf.added
	combine hooks - alone_again hooks.added
	within_medians "time added, to perf stat's" ours.added perf.added 0.6
	within_medians "  the floor's" hooks.added perf.added
	within "as a bystander, to untraced" bystander alone_again
	within "  the floor's" hooks alone_again
	within "as a bystander, to the floor" bystander hooks 1.02
}
