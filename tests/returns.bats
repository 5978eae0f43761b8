#!/usr/bin/env bats
# Return probes leave the program as it is, and see every return.
# shellcheck disable=SC2154,SC2153

load helpers
load probes

VARIANTS=(returns_{gcc_O0,gcc_O2,gcc_stripped,clang_O0,clang_O2})

setup() {
	common_setup
	needs_bpf
}

# Prints how many spans each function has, and fails if one joins two different calls.
right_spans() {
	jq -rs 'if all(.args.id == .args.retval) then . else error("mispaired") end |
		group_by(.event) | map("\(.[0].event | sub(".*:"; "") | rtrimstr("__return")) \(length)") |
		join(" ")' spans
}

# plays SCENE OUTPUT SPANS UNENDED: in every build, the scene prints OUTPUT while its functions are timed.
# Their names do not end in d, as those of their cold parts do.
plays() {
	local build

	for build in "${VARIANTS[@]}"; do
		echo "$build"
		same "$("$build" "$1")" "$2"
		run -0 --separate-stderr btscript -j -o spans --begin "uprobe:$build:$1_*[!d](id)" \
			--end "uretprobe:$build:$1_*[!d]" -- "$build" "$1"
		same "$output" "$2"
		same "$(right_spans)" "$3"
		same "$stderr" "${4:+btscript: spans that never ended: $4}"
	done
}

@test "exceptions pass through probed functions, and are caught in them" {
	plays exception 'sum 45, released 10' 'exception_catch 10 exception_pass 5 exception_raise 5' 10
}

@test "a cancelled thread runs its destructors" {
	plays cancel 'released 1' 'cancel_wait 1' 1
}

@test "a call that longjmp has left takes no other's return" {
	plays longjmp '100 returned, then 1000' 'longjmp_outer 1 longjmp_tail 100' 101
}

# bats test_tags=smoke
@test "nor does it take that of a call which a filter has rejected, live or in a replay" {
	local build begin end

	for build in returns_gcc_O0 returns_gcc_O2; do
		begin=probe_$build:longjmp_tail end=probe_$build:longjmp_tail__return
		local events=(-e "uretprobe:$build:longjmp_tail" -e "uprobe:$build:longjmp_tail(id)")

		btscript -j -o spans "${events[@]}" --filter 'id < 100' --begin "uprobe:$build:longjmp_tail" \
			--end "uretprobe:$build:longjmp_tail" -- "$build" longjmp
		same "$(right_spans)" 'longjmp_tail 50'
		btscript -w all.data "${events[@]}" -- "$build" longjmp
		btscript -j -o spans -i all.data -e "$end" -e "$begin" --filter 'id < 100' --begin "$begin" --end "$end"
		same "$(right_spans)" 'longjmp_tail 50'
		btscript -w some.data "${events[@]}" --filter 'id < 100' -- "$build" longjmp
		btscript -j -o spans -i some.data --begin "$begin" --end "$end"
		same "$(right_spans)" 'longjmp_tail 50'
	done
}

# bats test_tags=smoke
@test "a child returns from the call that it was forked in, through a tail call too" {
	local build

	for build in "${VARIANTS[@]}"; do
		same "$(count -e "uretprobe:$build:fork_tail" -- "$build" fork)" "77probe_$build:fork_tail__return 2"
	done
}

@test "coroutines return to their own callers, also on other threads" {
	plays coroutine ababab 'coroutine_pause 3 coroutine_tail 3' 2
}

@test "backtrace() sees every frame" {
	plays backtrace '2 more frames' 'backtrace_inner 1 backtrace_outer 1'
}

@test "recursion 200 deep pairs exactly" {
	plays recursion 200 'recursion_down 200'
}

# bats test_tags=cross
@test "tail calls return once each: in a chain, in a circle, and under a condition" {
	plays tail 212 'tail_chain 8 tail_if_small 8 tail_ping 4 tail_pong 3'
}

@test "cold parts and switches have their returns seen" {
	plays cold 108 'cold_check 9 cold_switch 9'
}

# bats test_tags=x86
@test "the optimised workload does have cold parts, tail calls and a jump table" {
	objdump -d "$WORKLOADS/returns_gcc_O2" >listing
	matches "$(sed -n '/<cold_check.cold>:/,/^$/p' listing)" 'jmp +[0-9a-f]+ <common_end>'
	matches "$(sed -n '/<exception_catch.cold>:/,/^$/p' listing)" 'call'
	matches "$(sed -n '/<tail_ping>:/,/^$/p' listing)" 'j[a-z]+ +[0-9a-f]+ <tail_pong>'
	matches "$(sed -n '/<cold_switch>:/,/^$/p' listing)" 'jmp +\*'
}

@test "btstat counts the same returns, and none for a function that has no exit" {
	local build

	for build in "${VARIANTS[@]}"; do
		cp "$WORKLOADS/$build" app
		btstat -x, -o counts.csv -e 'uretprobe:./app:tail_*,uretprobe:./app:common_end' \
			-e uretprobe:./app:longjmp_tail,uretprobe:./app:never_returns -- ./app tail longjmp never
		same "$(counted | sed 's/probe_app://; s/__return//' | xargs)" \
			'tail_chain 8 tail_if_small 8 tail_ping 4 tail_pong 3 common_end 19 longjmp_tail 100 never_returns 0'
	done
}

@test "a recording pairs as the live run does" {
	local span=(--begin 'uprobe:returns_gcc_O2:longjmp_outer(id),uprobe:returns_gcc_O2:longjmp_tail(id)'
		--end 'uretprobe:returns_gcc_O2:longjmp_outer,uretprobe:returns_gcc_O2:longjmp_tail')

	btscript -w data "${span[@]}" -- returns_gcc_O2 longjmp
	btscript -i data -j -o spans "${span[@]}"
	same "$(right_spans)" 'longjmp_outer 1 longjmp_tail 100'
}

@test "a stack goes on past a function that has a return probe" {
	local build=returns_gcc_O0 method

	for method in fp dwarf; do
		btscript -j -o lines --call-graph "$method" -e "uprobe:$build:count_frames" \
			-e "uretprobe:$build:backtrace_*" -- "$build" backtrace
		same "$(jq -rs '.[0].stack | map(.sym) | .[:5] | join(" ")' lines)" \
			'count_frames backtrace_inner backtrace_outer walk main'
	done
}

# bats test_tags=smoke,cross
@test "where an exit cannot be found, the kernel's return probe serves a program that it cannot harm" {
	run -0 --separate-stderr btscript -j -o spans --begin 'uprobe:tail_pointer:work_*(id)' \
		--end 'uretprobe:tail_pointer:work_*' -- tail_pointer
	same "$(right_spans)$stderr" 'work_by_pointer 5 work_plainly 5'
}

@test "in one that it may harm, it takes --kernel-returns, and a glob says what it leaves out" {
	cp "$WORKLOADS/tail_pointer_cancels" app
	refuses 2 'as it jumps through a pointer' btstat -e uretprobe:./app:work_by_pointer -- ./app
	matches "$output" 'app, which cancels threads; .*--kernel-returns'
	run -0 --separate-stderr count -e 'uretprobe:./app:work_*' -- ./app
	same "$output" 'probe_app:work_plainly__return 5'
	matches "$stderr" 'left out 1 of the functions .*work_by_pointer .*--kernel-returns'
	same "$(count --kernel-returns -e uretprobe:./app:work_by_pointer -- ./app 2>&1)" \
		'probe_app:work_by_pointer__return 5'
}

# bats test_tags=host
@test "the signs of harm are looked for in the program and in its libraries" {
	local source=$ROOT/tests/workloads/tail_pointer.c probe=(btstat -e uretprobe:./app:work_by_pointer)

	while read -r function sign; do
		cc -O2 -DUSES="$function" -o app "$source"
		refuses 2 "app, which $sign" "${probe[@]}" -- ./app
	done <<-END
		swapcontext switches stacks
		backtrace walks its own stack
		_Unwind_RaiseException uses exceptions
	END
	cc -O2 -o app "$source" -Wl,--no-as-needed -lstdc++
	refuses 2 'libstdc++.so.6, which uses exceptions' "${probe[@]}" -- ./app
	refuses 2 'libstdc++.so.6, which uses exceptions' "${probe[@]}" -- env ./app
	cc -O2 -static -o app "$source"
	same "$(count -e uretprobe:./app:work_by_pointer -- ./app)" 'probe_app:work_by_pointer__return 5'
	cc -O2 -shared -fPIC -o app "$source"
	refuses 2 'any process that has this library' "${probe[@]}" -a -- true
}

# bats test_tags=host
@test "a library that is loaded later, or a program that is run later, cannot throw through the kernel's probe" {
	cat >plugin.cc <<-END
		static long fail(long) { throw 1; }
		extern "C" int run(long (*through)(long (*)(long)))
		{
			try { through(fail); } catch (int) { return 0; }
			return 1;
		}
	END
	echo 'long through(long (*to)(long)) { return to(0); }' >through.c
	cat >app.c <<-END
		#include <dlfcn.h>
		long through(long (*)(long));
		int main(void) { return ((int (*)(void *))dlsym(dlopen("./plugin.so", RTLD_NOW), "run"))(through); }
	END
	c++ -shared -fPIC -o plugin.so plugin.cc
	cc -O2 -o app app.c through.c
	./app
	refuses 2 'app, which can load a library' btstat -e uretprobe:./app:through -- ./app
	cc -O2 -static -o app app.c through.c
	refuses 2 'app, which can load a library' btstat -e uretprobe:./app:through -- ./app

	cc -O2 -shared -fPIC -o through.so through.c
	cc -o app app.c ./through.so
	refuses 2 'which can run a program' btstat -e uretprobe:./through.so:through -- env ./app
	same "$(count -e uretprobe:tail_pointer:work_by_pointer -- env tail_pointer)" \
		'probe_tail_pointer:work_by_pointer__return 5'
}

# bats test_tags=host
@test "a function that reads its return address, or returns twice, can be probed by its exits" {
	mkdir lib
	cp "$(cc -print-file-name=libc.so.6)" lib
	cat >app.c <<-END
		#include <unistd.h>
		int main(void) { if (!vfork()) _exit(0); }
	END
	cc -o app app.c -Wl,-rpath,"$PWD/lib"
	same "$(count -e uretprobe:lib/libc.so.6:vfork -- ./app)" 'probe_libc:vfork__return 2'
	cat >app.c <<-END
		__attribute__((noinline)) void *dlsym(void) { return __builtin_return_address(0); }
		int main(void) { return (unsigned long)dlsym() - (unsigned long)main > 100; }
	END
	cc -o app app.c
	same "$(count -e uretprobe:./app:dlsym -- ./app)" 'probe_app:dlsym__return 1'
}

# bats test_tags=host
@test "Rust's panics unwind through a probed function" {
	local level

	needs_program rustc
	for level in 0 2; do
		rustc -C opt-level="$level" -o app "$ROOT/tests/workloads/panics.rs"
		same "$(btscript -j -o spans --begin 'uprobe:./app:check(id)' --end uretprobe:./app:check -- ./app)" \
			'dddddddddd 5'
		same "$(right_spans)" 'check 5'
	done
}

# bats test_tags=host
@test "CPython's functions return as often as they are called" {
	local glob='Py[DLTU][ioun][cnspi]*_*'

	cp /usr/bin/python3.11 python
	count -e "uprobe:./python:$glob,uretprobe:./python:$glob" -- ./python -ISc 'import json' >counts
	same "$(awk 'sub(/__return$/, "", $1) && $2 != calls[$1] { print } { calls[$1] = $2 }' counts)" ""
	between "$(grep -c '__return [1-9]' counts)" 50 1000
}

# bats test_tags=host,unsanitized
@test "the exits in large programs are those that objdump shows" {
	local file

	for file in /usr/bin/python3.11 "${WORKLOADS%/*}"/servers/usr/lib/postgresql/*/bin/postgres \
		"$(cc -print-file-name=libc.so.6)" "$(cc -print-file-name=libstdc++.so.6)"; do
		[[ -e $file ]] || missing "$file"
		cp "$file" copy
		"$BUILD/sanitized/unit/list_exits" copy | python3 "$ROOT/tests/compare_exits.py" copy >report
		cat report
		grep -qx 'mismatches: 0' report
		between "$(awk '{ n[$1] = $2 } END { print n["compared:"] / n["functions:"] }' report)" 0.6 1
	done
}

# bats test_tags=host,x86
@test "only return probes need the decoder" {
	local library hidden

	library=$(/sbin/ldconfig -p | awk '$1 ~ /^libZydis\.so\./ { print $NF; exit }')
	# shellcheck disable=SC2016
	hidden=(unshare -m sh -ec 'mount --bind /dev/null "$0"; exec "$@"' "$library")
	refuses 125 'install libZydis.so' "${hidden[@]}" btstat -e uretprobe:tail_pointer:main -- tail_pointer
	"${hidden[@]}" btstat -x, -o counts.csv -e uprobe:tail_pointer:main -- tail_pointer
	same "$(counted)" 'probe_tail_pointer:main 1'
}
