#!/usr/bin/env bats
# Probes go into every process of the target, into no other, and are gone after any end.
# shellcheck disable=SC2154,SC2016

load helpers
load probes
load scope

CAPABLE=('--inh-caps=+bpf,+perfmon' '--ambient-caps=+bpf,+perfmon')

setup() {
	common_setup
	needs_bpf
	cp "$WORKLOADS/subject" app
	untouched=$(./app look)
}

looks() {
	step look
	[[ $answer == "$1" ]]
}

is_patched() {
	matches "$1" ' 1$' && [[ ${1% *} != "${untouched% *}" ]]
}

# Whether a run deletes this group of events.
is_swept() {
	btstat -o /dev/null -e "$BOTH" -- true && is_not_defined "$1"
}

# Makes ./app setuid, for a user that is neither root nor nobody.
make_setuid() {
	share
	chown 65533 app
	chmod 4755 app
}

# bats test_tags=smoke
@test "a command's probes leave other processes their code, their semaphores and the file's bytes" {
	local tool_name

	for tool_name in btstat btscript; do
		mkfifo go
		attach "$tool_name" -o out -e "$BOTH" -- sh -c './app look >inside; echo >go; read -r _ <go'
		read -r _ <go
		is_patched "$(<inside)"
		same "$(./app look)" "$untouched"
		# A process that copied a breakpoint would die of it.
		same "$(./app copy sum)" 100
		same "$(python3 -S -c 'import mmap; f = open("app", "rb")
print(mmap.mmap(f.fileno(), 0, mmap.MAP_PRIVATE, mmap.PROT_READ)[:] == f.read())')" True
		echo >go
		reap "$tool"
		rm go
	done
}

# bats test_tags=smoke,cross
@test "-p and -t patch their process and its later children, and not a copy that ran before" {
	local flag

	mkdir other
	mkfifo other/steps
	(cd other && exec ../app steps >answers 3>&-) &
	exec {other}>other/steps
	start_stepped ./app
	for flag in -p -t; do
		attach btstat -x, -o counts.csv -e "$BOTH" "$flag" "$target" {other}>&- 2>errors
		step look
		is_patched "$answer"
		step round
		step fork
		step again
		printf 'round\nlook\n' >&"$other"
		await grep -q ' ' other/answers
		same "$(tail -1 other/answers)" "$untouched"
		: >other/answers
		kill -INT "$tool"
		reap "$tool"
		same "$(counted)" "$(rounds 3)"
		has_no_note
		await looks "$untouched"
	done
	exec {other}>&-
	end_steps
}

# bats test_tags=smoke
@test "--probe-scope file patches every process, and still counts only the target" {
	start_stepped ./app
	attach btstat -x, -o counts.csv --probe-scope file -e "$BOTH" -p "$target"
	is_patched "$(./app round look)"
	step round
	step fork
	finish
	same "$(counted)" "$(rounds 2)"
	refuses 2 'write target or file' btstat --probe-scope all true
}

# bats test_tags=smoke
@test "children that take turns on a CPU and end one by one lose no hit" {
	same "$(count -e "$BOTH" -- ./app siblings 2>errors)" "$(rounds 9)"
	has_no_note
	count -e "$BOTH" -- sh -c '(./app siblings; true); ./app again; true' 2>errors
	# Where the kernel may have taken probes away, that is said.
	[[ -s errors ]] || same "$(counted)" "$(rounds 10)"
	has_no_note
}

@test "threads and processes are counted however they are born and die" {
	local scenario

	cp "$WORKLOADS/family" .
	for scenario in 'tree 0:300' 'brief 200:200' 'throng 100:100' 'storm 25:100' 'usurp 0:211'; do
		# shellcheck disable=SC2086
		same "$(count -e sdt_family:work -- ./family ${scenario%:*} 2>errors)" "sdt_family:work ${scenario#*:}"
		has_no_note
	done
}

@test "--no-inherit follows a thread's exec and outlives a leader, and counts no child" {
	same "$(count --no-inherit -e sdt_family:work -- family usurp 2>errors)" 'sdt_family:work 211'
	same "$(count --no-inherit -e "$BOTH" -- ./app round fork again 2>>errors)" "$(rounds 1)"
	start_stepped library_user_linked
	step leave
	await grep -q '^State:.Z' "/proc/$target/status"
	attach btstat -x, -o counts.csv --no-inherit -e sdt_guarded:one -p "$target" 2>>errors
	step fire
	finish
	same "$(counted)" 'sdt_guarded:one 100'
	has_no_note
}

# bats test_tags=smoke
@test "--children takes in a server's workers, and without it they are left alone" {
	start_stepped ./app
	step worker
	attach btstat -x, -o counts.csv -e "$BOTH" -p "$target" 2>errors
	step order
	kill -INT "$tool"
	reap "$tool"
	same "$(counted)" "$(rounds 0)"

	attach btstat -x, -o counts.csv -e "$BOTH" -p "$target" --children 2>errors
	local counting=$tool
	attach btscript -o trace.txt -F sym -e uprobe:./app:work -p "$target" --children 2>>errors
	step order
	step round
	same "$(./app look)" "$untouched"
	finish
	reap "$counting"
	same "$(counted)" "$(rounds 2)"
	same "$(grep -cw work trace.txt)" 200
	has_no_note
	refuses 2 'give -p PID' btstat --children true
}

@test "--children of the tool's own parent leaves out the tool and its command" {
	sh -c 'btstat -x, -o counts.csv -e "$0" -p $$ --children -- ./app round look; true' "$BOTH" >seen
	same "$(<seen)" "$untouched"
	same "$(counted)" "$(rounds 0)"
}

@test "a command's own setuid exec misses nothing, and one further down is counted or doubted" {
	make_setuid
	same "$(count -e "$BOTH" -- ./app round 2>errors)" "$(rounds 1)"
	has_no_note

	mkfifo steps answers
	attach btstat -x, -o counts.csv -e "$BOTH" -- sh -c './app steps >answers; true' 2>errors
	exec {answers}<answers {steps}>steps
	read -r _ <&"$answers"
	await eval 'step look; is_patched "$answer"'
	step round
	step fork
	exec {steps}>&-
	reap "$tool"
	same "$(counted)" "$(rounds 2)"
	matches "$(<errors)" 'setuid.*--probe-scope file'
}

# bats test_tags=smoke
@test "sampling goes on after a setuid exec, once and not twice" {
	make_setuid
	mkfifo steps answers
	attach btscript -o trace.txt -F comm -e page-faults --period 1 -- sh -c './app steps >answers; true' \
		2>errors
	exec {answers}<answers {steps}>steps
	read -r _ <&"$answers"
	await eval 'step fork; grep -q app trace.txt'
	step touch
	exec {steps}>&-
	reap "$tool"
	between "$(grep -c toucher trace.txt)" 1000 1020
	contains "$(<errors)" setuid
}

# bats test_tags=smoke
@test "nothing stays defined or patched after an end by any signal" {
	local signal group

	start_stepped ./app
	for signal in INT TERM KILL; do
		attach setsid btscript -o trace.txt -e "$BOTH",uretprobe:./app:work -p "$target"
		group=$(group_of_keeper)
		is_defined "$group"
		kill "-$signal" -- "-$tool"
		reap "$tool"
		await has_no_keeper
		is_not_defined "$group"
		looks "$untouched"
	done
	end_steps
}

@test "a killed keeper's counts are withheld, and the next run deletes its events but no live ones" {
	local dead live

	start_stepped ./app
	attach btstat -x, -o counts.csv -e "$BOTH" -p "$target" 2>errors
	dead=$(group_of_keeper)
	kill -KILL "$(keepers)"
	await has_no_keeper
	await looks "$untouched"
	kill -INT "$tool"
	reap "$tool"
	withheld 'was killed'

	attach btstat -x, -o counts.csv -e "$BOTH" -p "$target"
	live=$(group_of_keeper)
	await is_swept "$dead"
	is_defined "$live"
	step round
	finish
	same "$(counted)" "$(rounds 1)"
}

@test "the first process of a pid namespace takes its events with it" {
	unshare -pf --mount-proc btstat -o out -e "$BOTH" -- sh -c 'mount -t tracefs none /sys/kernel/tracing
		for keeper in $(pgrep -x bttools-keeper); do cat /proc/"$keeper"/fdinfo/*; done' >locks
	is_not_defined "$(printf 'bttools_%08x' "$(awk '$3 == "OFDLCK" { print $NF }' locks)")"
	grep -q OFDLCK locks
}

@test "the tool leaves 100 live processes behind, and they lose their breakpoints" {
	start_stepped ./app
	attach btstat -x, -o counts.csv -e "$BOTH" -p "$target"
	step idlers
	step round
	kill -INT "$tool"
	reap "$tool"
	same "$(counted)" "$(rounds 1)"
	await has_no_keeper
	looks "$untouched"
	end_steps
}

# Before Linux 6.10 this takes CAP_SYS_ADMIN; tests/vm/privileges.bats has that.
# bats test_tags=host
@test "with only CAP_BPF and CAP_PERFMON, a process and its threads are probed, and forks are told of" {
	share btstat family
	as_nobody "${CAPABLE[@]}" ./btstat -x, -o counts.csv -e sdt_family:work -- ./family stairs 2>errors
	same "$(counted)" 'sdt_family:work 10000'
	has_no_note
	as_nobody "${CAPABLE[@]}" ./btstat -x, -o counts.csv -e "$BOTH" -- ./app round fork 2>errors
	same "$(counted)" "$(rounds 1)"
	matches "$(<errors)" 'forked.*root.*--probe-scope file'
	as_nobody "${CAPABLE[@]}" ./btstat -x, -o counts.csv --probe-scope file -e "$BOTH" -- ./app round fork 2>errors
	same "$(counted)" "$(rounds 2)"
	has_no_note
	as_nobody "${CAPABLE[@]}" ./btstat -x, -o counts.csv -e sdt_family:work -- ./family usurp 2>errors
	withheld 'first thread' 1
}
