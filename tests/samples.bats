#!/usr/bin/env bats
# Samples of counter events, and where the names of their addresses come from.

load helpers
load call_chain

setup() {
	needs_bpf
	common_setup
}

teardown() {
	end_spawned
	[[ -z ${jit_map:-} ]] || rm -f "$jit_map"
	[[ -z ${cgroup:-} ]] || await rmdir "$cgroup/inner"
	[[ -z ${cgroup:-} ]] || rmdir "$cgroup"
	common_teardown
}

# bats test_tags=smoke,cross
@test "--period 1 gives every page fault, with its address, function and file" {
	local page
	page=$(getconf PAGESIZE)

	faults call_chain calls=1000
	same "$(each .addr)" "$(seq $((0x700000000)) "$page" $((0x700000000 + 999 * page)) | xargs printf '%#x\n')"
	same "$(each '"\(.period) \(.sym) \(.dso)"' | uniq)" "1 touch $(realpath "$WORKLOADS/call_chain")"
}

@test "--period N gives one sample in N" {
	# Each CPU counts for itself, and the arena's faults come in one unbroken run.
	btscript -j -o all-events -F +addr -e page-faults --period 50 taskset -c 0 call_chain calls=5001
	in_arena all-events | jq -c 'select(.addr != "0x700000000")' >events
	same "$(each .period | uniq -c | xargs)" "100 50"
}

# bats test_tags=x86
@test "a breakpoint gives one sample for each store, or for each N" {
	local watched
	watched=$(address_of "$WORKLOADS/call_chain_fixed" watched)

	btscript -j -o events -F +addr -e "mem:$watched:w:u" --period 1 call_chain_fixed store=300
	same "$(each '"\(.sym) \(.addr)"' | uniq -c | xargs)" "300 store $(printf '%#x' "$watched")"
	btscript -j -o events -e "mem:$watched:w:u" --period 10 taskset -c 0 call_chain_fixed store=300
	same "$(each .period | uniq -c | xargs)" "30 10"
	btscript -j -o events -e "mem:$watched:w:u" call_chain_fixed store=3000
	same "$(each .period | uniq -c | xargs)" "3000 1"
}

@test "--freq samples a clock at that rate, in the function that runs" {
	btscript -j -o events -e cpu-clock --freq 200 call_chain spin=500
	same "$(each .period | uniq)" 5000000
	# A stalled virtual CPU misses ticks.
	between "$(each .sym | grep -cx spin)" 20 150
}

# bats test_tags=host
@test "a sample is laid out as in perf script" {
	run -0 btscript -e page-faults --period 1 call_chain calls=1
	matches "$(grep -w touch <<<"$output")" \
		'^ +call_chain +[0-9]+ +[0-9]+\.[0-9]{6}: +1 page-faults: +[0-9a-f]+ touch\+0x[0-9a-f]+ \(/.*/call_chain\)$'
}

# bats test_tags=pmu
@test "cycles are sampled by period and by frequency, with stacks" {
	btscript -j -o events -e cycles:u --period 2000000 -g call_chain spin=300
	same "$(each .period | uniq)" 2000000
	contains "$(stacks)" " spin [run_steps] main"
	btscript -j -o events -e cycles --freq 100 --call-graph dwarf call_chain_bare spin=1000
	contains "$(stacks)" " spin [run_steps] main _start"
}

@test "a short-lived position-independent program has names in every run" {
	faults sh -c 'call_chain calls=1; call_chain calls=1; call_chain calls=1'
	same "$(each .sym | xargs)" "touch touch touch"
	same "$(each .pid | uniq | wc -l)" 3
}

@test "names follow fork, exec, and libraries that take each other's place" {
	cp "$WORKLOADS/call_chain_fixed" one
	objcopy --redefine-sym touch=touch_again one two
	faults ./one calls=1 fork calls=1 exec=./two calls=1 \
		"load=$WORKLOADS/call_chain_first.so" "load=$WORKLOADS/call_chain_second.so"
	same "$(each .sym | xargs)" "touch touch touch_again in_first in_second"
}

@test "names outlast the main thread, and an exec from another thread" {
	faults call_chain orphan calls=1 "exec=$WORKLOADS/call_chain_bare" calls=1
	same "$(each '"\(.sym) \(.dso | sub(".*/"; ""))"' | xargs)" "touch call_chain touch call_chain_bare"
}

@test "a program that is overwritten in place is read again" {
	cp "$WORKLOADS/call_chain" program
	objcopy --redefine-sym touch=touch_again program next
	start_waiting sh -c 'echo ready; read -r _; ./program calls=1; read -r _; cp next program; ./program calls=1'
	attach_for_faults -p "$target"
	go_on
	await has_faults 1
	finish_faults 2
	same "$(each .sym | xargs)" "touch touch_again"
}

@test "-p names what was mapped before, though it has been replaced since" {
	cp "$WORKLOADS/call_chain" program
	start_waiting ./program wait calls=1 "load=$WORKLOADS/call_chain_first.so"
	objcopy --redefine-sym touch=impostor program next
	mv next program
	attach_for_faults -p "$target"
	finish_faults 2
	same "$(each .sym | xargs)" "touch in_first"
	same "$(each .dso | head -n 1)" "$(pwd -P)/program (deleted)"
}

@test "-t names a process whose main thread has exited" {
	start_waiting call_chain orphan wait calls=1
	attach_for_faults -t "$(find "/proc/$target/task" -mindepth 1 -maxdepth 1 ! -name "$target" -printf %f)"
	finish_faults 1
	same "$(each .sym)" touch
}

@test "a library in a memfd has names" {
	start_waiting call_chain wait "memfd=$WORKLOADS/call_chain_first.so" wait
	attach_for_faults -p "$target"
	finish_faults 1
	same "$(each '"\(.sym) \(.dso)"')" "in_first /memfd:plugin (deleted)"
}

make_cgroup() {
	cgroup=$(awk '$3 == "cgroup2" { print $2; exit }' /proc/mounts)/bttools-names-$$
	mkdir -p "$cgroup/inner"
}

@test "--cgroup names the processes below it, and their children" {
	make_cgroup
	start_waiting call_chain wait calls=1 fork "load=$WORKLOADS/call_chain_first.so"
	echo "$target" >"$cgroup/inner/cgroup.procs"
	attach_for_faults --cgroup "$cgroup"
	finish_faults 2
	same "$(each .sym | xargs)" "touch in_first"
}

@test "--cgroup names a process that joins during the run" {
	make_cgroup
	start_waiting call_chain wait calls=1 wait
	attach_for_faults --cgroup "$cgroup"
	echo "$target" >"$cgroup/cgroup.procs"
	finish_faults 1
	same "$(each .sym)" touch
}

@test "the vdso has names" {
	faults call_chain vdso
	matches "$(each '"\(.sym) \(.dso)"')" '^__(vdso|kernel)_clock_getres \[vdso\]$'
}

# bats test_tags=x86
@test "an entry of the procedure linkage table is named after its function" {
	local entry
	entry=$(objdump -d "$WORKLOADS/call_chain_fixed" | awk '$2 == "<getppid@plt>:" { print "0x" $1 }')

	btscript -j -o events -e "mem:$entry:x" --period 1 --call-graph dwarf call_chain_fixed calls=3
	same "$(stacks)" "3 getppid@plt inner [middle] outer [run_steps] main _start"
}

# bats test_tags=host
@test "a stripped file has its dynamic symbols, and lends them to no other function" {
	strip -o plugin.so "$WORKLOADS/call_chain_first.so"
	faults --call-graph dwarf call_chain load=./plugin.so
	same "$(stacks plugin)" "1 ? visit"
}

split_off_debug_file() {
	objcopy --only-keep-debug "$WORKLOADS/$1" program.debug
	objcopy --strip-all "${@:2}" "$WORKLOADS/$1" program
}

build_id_path() {
	readelf -n "$1" | awk '/Build ID/ { print "usr/lib/debug/.build-id/" substr($3, 1, 2) "/" substr($3, 3) ".debug" }'
}

# bats test_tags=host
@test "a debug file is found through its link, if its checksum is right" {
	split_off_debug_file call_chain_fixed --add-gnu-debuglink=program.debug
	mkdir .debug
	mv program.debug .debug
	faults -g ./program calls=1
	same "$(walked_stacks program)" "1 touch inner [middle] outer [run_steps] main"
	echo >>.debug/program.debug
	faults ./program calls=1
	same "$(each .sym)" null
}

# bats test_tags=host
@test "--symfs supplies debug files by build id, and unstripped copies by path" {
	split_off_debug_file call_chain
	faults ./program calls=1
	same "$(each .sym)" null

	install -D program.debug "by-id/$(build_id_path program)"
	faults --symfs by-id ./program calls=1
	same "$(each .sym)" touch

	install -D "$WORKLOADS/call_chain" "by-path/$(pwd -P)/program"
	faults --symfs by-path ./program calls=1
	same "$(each .sym)" touch

	install -D "$WORKLOADS/call_chain_bare" "by-path/$(pwd -P)/program"
	faults --symfs by-path ./program calls=1
	same "$(each .sym)" null
}

# bats test_tags=host
@test "a perf.data gets its files from their paths, perf's cache or --symfs, by build id" {
	needs_program perf
	replayed() {
		btscript -i perf.data -j -F +addr "$@" | in_arena | jq -r .sym
	}
	cp "$WORKLOADS/call_chain" program
	mkdir home
	HOME=$PWD/home perf record -q -d -e page-faults:u -c 1 ./program calls=1
	install -D program "copy/$(pwd -P)/program"

	same "$(HOME=$PWD replayed)" touch
	same "$(HOME=$PWD replayed --symfs home/empty)" null
	rm program
	cp "$WORKLOADS/call_chain_bare" program
	same "$(HOME=$PWD replayed)" null
	same "$(HOME=$PWD/home replayed)" touch
	same "$(HOME=$PWD replayed --symfs copy)" touch
}

@test "a perf-PID.map is read as it grows" {
	start_waiting call_chain wait 'jit=LazyCompile:*first app.js:1' wait jit=second
	jit_map=/tmp/perf-$target.map
	rm -f "$jit_map"
	attach_for_faults -g -p "$target"
	go_on
	await has_faults 1
	finish_faults 2
	same "$(walked_stacks 'perf-|call_chain')" "1 LazyCompile:*first app.js:1 run_generated [run_steps] main
1 second run_generated [run_steps] main"
	same "$(each .dso | uniq)" "$jit_map"
}

# Runs call_chain as pid 1 of a container whose /tmp is the directory `tmp`, and which cannot see
# into the directory `outside`.
start_container() {
	mkdir -p outside
	# shellcheck disable=SC2016
	start_waiting unshare --mount --pid --fork --kill-child sh -ec '
		exec 5<"$0"
		mount -t tmpfs none outside
		mount --bind tmp /tmp
		exec /proc/self/fd/5 "$@"' "$WORKLOADS/call_chain" "$@"
	target=$(pgrep -P "$target")
}

@test "a container's files and perf-PID.map are found under its own root and pid" {
	mkdir tmp
	cp "$WORKLOADS/call_chain_first.so" tmp/plugin.so
	start_container wait calls=1 jit=compiled memfd=/tmp/plugin.so wait
	attach_for_faults -p "$target"
	finish_faults 3
	same "$(each .sym | xargs)" "touch compiled in_first"
	[[ -f tmp/perf-1.map ]]
}

# bats test_tags=host
@test "a perf-PID.map that is a FIFO, or a link out of the container, gives no names" {
	mkdir tmp
	mkfifo tmp/perf-1.map
	start_container wait code wait code wait
	attach_for_faults -p "$target"
	go_on
	await has_faults 1
	echo "0 7fffffffffffffff secret" >outside/secret.map
	ln -sf "$PWD/outside/secret.map" tmp/perf-1.map
	finish_faults 2
	same "$(each .sym | xargs)" "null null"
}

# bats test_tags=host
@test "debug links to a FIFO cause no hang" {
	split_off_debug_file call_chain --add-gnu-debuglink=program.debug
	rm program.debug
	mkfifo program.debug
	printf '%s\0%020d' "$PWD/program.debug" 1 >shared-link
	objcopy --add-section .gnu_debugaltlink=shared-link "$WORKLOADS/call_chain" sharing
	faults -g -F +addr,+srcline ./program calls=1 exec=./sharing calls=1
	same "$(each .sym | xargs)" "null touch"
}
