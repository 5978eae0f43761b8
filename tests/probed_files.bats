#!/usr/bin/env bats
# A count is right or withheld, whatever becomes of the probed file or its code during the run.
# shellcheck disable=SC2154,SC2016

load helpers
load probes
load scope

setup() {
	common_setup
	needs_bpf
	cp "$WORKLOADS/subject" app
	cp "$WORKLOADS/subject_rebuilt" new
}

# under SCRIPT [FLAG...]: counts both events while a shell runs the script.
under() {
	count -e "$BOTH" "${@:2}" -- sh -c "$1" >out 2>errors
}

# bats test_tags=smoke,cross
@test "a program that is replaced and then run has its counts withheld, with those until then" {
	under './app round; mv new app; ./app round'
	withheld './app was replaced'
	matches "$(<errors)" '\b100\b'
}

@test "so has one that is deleted again, or whose link is turned to another" {
	under 'mv new app; ./app round; rm app'
	withheld replaced
	cp "$WORKLOADS/subject" one
	cp "$WORKLOADS/subject_rebuilt" two
	ln -s one app
	under 'ln -sf two app; ./app round'
	withheld replaced
}

@test "btscript says why its events are missing, while it runs" {
	mkfifo go
	attach btscript -o trace.txt -e "$BOTH" -- sh -c 'mv new app; ./app round; read -r _ <go' 2>errors
	await grep -q 'events are missing: ./app was replaced' errors
	echo >go
	reap "$tool"
	same "$(grep -vc 'matched nothing' errors) $(wc -l <trace.txt)" '1 0'
}

@test "a program that is replaced, deleted or changes its mode after its last run is counted" {
	local change

	for change in 'chmod g+w app' 'ln app twin' 'cp new next; mv next app' 'rm app'; do
		rm -f twin
		cp --remove-destination "$WORKLOADS/subject" app
		under "./app round; $change; ls"
		same "$(counted)" "$(rounds 1)"
		has_no_note
	done
}

@test "a process that runs on in a touched and replaced file is counted, until it runs the new one" {
	start_stepped ./app
	attach btstat -x, -o counts.csv -e "$BOTH" -p "$target" 2>errors
	touch app
	mv new app
	step round
	step fork
	kill -INT "$tool"
	reap "$tool"
	same "$(counted)" "$(rounds 2)"
	has_no_note

	attach btstat -x, -o counts.csv -e "$BOTH" -p "$target" 2>errors
	step again
	finish
	withheld replaced
}

# bats test_tags=smoke
@test "a program that is overwritten in place gets no probe at an old offset, in either scope" {
	local scope

	for scope in target file; do
		cp "$WORKLOADS/subject" app
		under './app round; cp new app; ./app look >seen; ./app sum >sum' --probe-scope $scope
		same "$(<sum) $(<seen)" "200 $(./new look)"
		withheld './app was overwritten'
	done
}

@test "a writer is let through while the tool is stopped, and only that file's events are withheld" {
	cp "$WORKLOADS/hits" .
	mkfifo go
	attach btstat -x, -o counts.csv -e "$BOTH",usdt:./hits:hits:hit -- sh -c 'read -r _ <go; ./hits 7' 2>errors
	kill -STOP "$tool"
	timeout 30 cp new app
	kill -CONT "$tool"
	echo >go
	reap "$tool"
	withheld overwritten
	same "$(counted)" 'sdt_hits:hit 7'
}

@test "a library that is replaced is counted while it is the one in use" {
	cp "$WORKLOADS/libguarded.so" plugin.so
	start_stepped library_user
	step open ./plugin.so
	attach btstat -x, -o counts.csv -e sdt_guarded:one -p "$target" 2>errors
	cp --remove-destination "$WORKLOADS/libguarded.so" plugin.so
	step fire
	kill -INT "$tool"
	reap "$tool"
	same "$(counted)" 'sdt_guarded:one 100'
	has_no_note

	step close
	step open ./plugin.so
	attach btstat -x, -o counts.csv -e sdt_guarded:one -p "$target" 2>errors
	cp --remove-destination "$WORKLOADS/libguarded.so" plugin.so
	step close
	step open ./plugin.so
	step fire
	kill -INT "$tool"
	reap "$tool"
	withheld 'plugin.so was replaced' 1
	end_steps

	printf 'open ./plugin.so\nfire\n' >orders
	count -e usdt:./plugin.so:guarded:one -- \
		sh -c 'cp --remove-destination "$0" plugin.so; library_user orders' "$WORKLOADS/libguarded.so" 2>errors
	withheld 'plugin.so was replaced' 1
}

# Guests have no overlayfs.
# bats test_tags=host
@test "a program that is copied up on an overlay has its counts withheld" {
	mkdir layers
	unshare -m sh -ec 'mount -t tmpfs none layers; cd layers; mkdir lower upper work merged
		cp ../app lower; mount -t overlay none -o lowerdir=lower,upperdir=upper,workdir=work merged
		cd merged
		btstat -x, -o ../../before.csv -e "$0" -- ./app round
		btstat -x, -o ../../counts.csv -e "$0" -- sh -c "chmod +x app; ./app round"
		btstat -x, -o ../../after.csv -e "$0" -- sh -c "chmod +x app; ./app round"' "$BOTH" 2>errors
	withheld overlay
	same "$(cut -d, -f1 before.csv after.csv | grep -cx 100)" 4
}

# bats test_tags=smoke
@test "a process that runs a copy of its code is refused, and one that copies it later is withheld" {
	start_stepped ./app
	step copy
	refuses 125 'runs a copy of the code' btstat -e uprobe:./app:work -p "$target" -- touch started
	refuses 125 'runs a copy of the code' btscript -e uprobe:./app:work -p "$target" -- touch started
	[[ ! -e started ]]
	end_steps

	rm steps answers
	start_stepped ./app
	attach btstat -x, -o counts.csv -e uprobe:./app:work -p "$target" 2>errors
	step copy
	kill -INT "$tool"
	reap "$tool"
	withheld 'anonymous memory' 1
	end_steps
}

# with_symbols FILE NAME...: a program that calls an empty function of each name, once.
with_symbols() {
	{
		printf 'void %s(void) {}\n' "${@:2}"
		echo "int main(void) { $(printf '%s(); ' "${@:2}") }"
	} | cc -xc -o "$1" -
}

# bats test_tags=host
@test "a command that is set to move the probed code to huge pages is refused" {
	local probe=(-e uprobe:./runtime:work)

	with_symbols runtime work node_module_register php_module_startup
	refuses 125 'leave out --use-largepages' btstat "${probe[@]}" -- ./runtime --use-largepages=on
	refuses 125 'leave out --use-largepages' env NODE_OPTIONS=--use-largepages=silent btscript "${probe[@]}" -- ./runtime
	refuses 125 'PHP copies' btstat "${probe[@]}" -- sh -c './runtime -d opcache.huge_code_pages=On'
	refuses 125 'unset HUGETLB_ELFMAP' btstat "${probe[@]}" -- env HUGETLB_ELFMAP=RW ./runtime
	refuses 125 'out of LD_PRELOAD' btstat "${probe[@]}" -- env LD_PRELOAD=./liblppreload.so ./runtime
	same "$(count "${probe[@]}" -- ./runtime --use-largepages=off opcache.huge_code_pages=Off)" 'probe_runtime:work 1'
	with_symbols runtime work
	same "$(count "${probe[@]}" -- ./runtime --use-largepages=on)" 'probe_runtime:work 1'
}

# bats test_tags=host
@test "V8's builtins are refused where it would copy them" {
	local names=(work Builtins_Add _ZN2v88internal9CodeRange21RemapEmbeddedBuiltinsEv) file

	with_symbols old "${names[@]}"
	refuses 125 'V8 copies its builtins' btstat -e uprobe:./old:Builtins_Add -- ./old
	same "$(count -e uprobe:./old:work -- ./old)" 'probe_old:work 1'
	same "$(count -e uprobe:./old:Builtins_Add -- ./old --no-short-builtin-calls)" 'probe_old:Builtins_Add 1'

	mkdir memory
	with_symbols v8 "${names[@]}" _ZN2v84base2OS10RemapPagesEv
	unshare -m sh -ec 'mount -t tmpfs none memory; cp v8 memory
		btstat -x, -o counts.csv -e uprobe:memory/v8:Builtins_Add -- memory/v8'
	same "$(counted)" 'probe_v8:Builtins_Add 1'
	exec {file}<v8
	rm v8
	refuses 125 'V8 copies its builtins' btstat -e "uprobe:/proc/self/fd/$file:Builtins_Add" -- "/proc/self/fd/$file"
}

@test "a death by a copied breakpoint is laid to the probe, and another SIGTRAP is not" {
	ulimit -c 0
	under './app copy round; true'
	withheld 'SIGTRAP at a probe'
	under './app round; sh -c "kill -TRAP \$\$"; true'
	same "$(counted)" "$(rounds 1)"
}

@test "returns that the kernel's own probe skips, past 64 deep, withhold its count alone" {
	count -e uprobe:./app:jump,uretprobe:./app:jump -- ./app deep 2>errors
	withheld '64 deep' 1
	same "$(counted)" 'probe_app:jump 100'
	contains "$(<errors)" '64 probe_app:jump__return'
}
