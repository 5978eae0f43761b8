# shellcheck shell=bash disable=SC2154
# System calls, beside strace.

# traced_calls NAME TRACER...
traced_calls() {
	inside "$@" calls time $((FEW_HITS / 5))
	expect "$1: opens" "$(grep -c /dev/zero out)" $((FEW_HITS / 5))
	rm out
}

our_calls() {
	traced_calls calls btscript -o out --span 'syscalls:*'
}

strace_calls() {
	traced_calls strace strace -f -T -o out
}

syscalls() {
	heading "60,000 system calls to a file (seconds inside)"
	interleave "$runs" our_calls strace_calls
	within "to strace -f -T" calls.inside strace.inside 0.1
}
