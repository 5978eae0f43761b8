#!/usr/bin/env bats
# Real programs, of which two run from one private copy: one is probed, and the other must not notice.
# bats file_tags=host
# shellcheck disable=SC2154

load helpers
load probes
load postgres

setup() {
	common_setup
	needs_bpf
}

teardown() {
	stop_postgres
	common_teardown
}

# The KiB of code that these processes do not share with its file: a breakpoint makes a page theirs.
patched_kib() {
	local pid

	for pid; do
		cat "/proc/$pid/smaps"
	done | awk '/^[0-9a-f]+-/ { is_code = $2 == "r-xp" && $6 ~ /^\// }
		is_code && $1 == "Anonymous:" { sum += $2 } END { print sum + 0 }'
}

# with_both_tools EVENT FLAG...: starts the two headline commands, and sets $tools.
with_both_tools() {
	attach btstat -I 1000 --per-thread -x, -o counts.csv -e "$@"
	tools=("$tool")
	attach btscript --deltatime -o trace.txt -e "$@"
	tools+=("$tool")
}

# both_saw COUNT: ends them.
both_saw() {
	kill -INT "${tools[@]}"
	wait "${tools[@]}"
	same "$(awk -F, '$5 ~ /^sdt_/ { sum += $3 } END { print sum }' counts.csv) $(wc -l <trace.txt)" "$1 $1"
}

@test "PostgreSQL under pgbench is counted exactly, beside a second server that stays unpatched" {
	local other

	copy_postgres
	start_postgres 5433
	other=$postmaster
	start_postgres 5434
	echo 'SELECT 1;' >one.sql
	spawn pgbench -n -p 5433 -f one.sql -T 600 -R 200 >/dev/null 2>&1
	with_both_tools sdt_postgresql:query__start -p "$postmaster" --children 2>errors

	pgbench -n -f one.sql -c 2 -t 2000 >/dev/null
	pgbench -n -f one.sql -c 2 -t 50 --connect >/dev/null
	(($(patched_kib "$postmaster") > 0))
	# shellcheck disable=SC2046
	same "$(patched_kib "$other" $(pgrep -P "$other"))" 0
	both_saw 4100
	same "$(<errors)" ''
}

@test "Python's forks are counted exactly, beside a second Python that stays unpatched" {
	local other

	[[ -x /usr/bin/python3.11 ]] || missing python3.11
	cp /usr/bin/python3.11 python
	cat >serve.py <<-'EOF'
		import gc, os, sys
		gc.disable()
		print("ready", flush=True)
		for _ in open(sys.argv[1]):
		    child = os.fork()
		    for _ in range(250):
		        gc.collect(1)
		    if not child:
		        os._exit(0)
		    os.wait()
		    print(flush=True)
	EOF
	spawn ./python -IS -c 'import gc, time
while True: gc.collect(1); time.sleep(0.001)'
	other=$spawned
	start_stepped ./python -IS serve.py
	with_both_tools sdt_python:gc__start -p "$target" 2>errors
	step
	step
	(($(patched_kib "$target") > 0))
	same "$(patched_kib "$other")" 0
	both_saw 1000
	same "$(<errors)" ''
	end_steps
}
