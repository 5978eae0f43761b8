#!/usr/bin/env bats
# The homes of debug information: compressed, shared by dwz, split, embedded, and in caches.
# bats file_tags=host

load helpers
load call_chain

WHOLE="inner_step@app.c:4 outer_step@app.c:7 first_step@main.c:2"

setup() {
	needs_bpf
	common_setup
	export HOME=$PWD/home
	unset XDG_CACHE_HOME DEBUGINFOD_CACHE_PATH SUDO_HOME SUDO_USER
	cat >app.c <<-'END'
		#include <unistd.h>
		volatile long total;
		static inline __attribute__((always_inline)) void inner_step(int n) {
			total += __builtin_expect(n > 5, 0) ? getpid() * n + total : getppid();
		}
		void outer_step(int n) { total++;
			inner_step(n);
			total++; }
	END
	cat >main.c <<-'END'
		void outer_step(int); extern volatile long total;
		static inline __attribute__((always_inline)) void first_step(int n) { outer_step(n); total++; }
		int main(int argc, char **argv) { first_step(argc); return 0; }
	END
}

STEPS='[.stack[] | select(.sym // "" | test("_step$")) | "\(.sym)@\(.srcline // "?")"] | join(" ")'

# Prints the planted frames of a program, and whatever btscript has to say.
steps() {
	btscript --call-graph dwarf -F +srcline -j -e syscalls:sys_enter_getppid -o events "$@" 2>&1
	each "$STEPS"
}

@test "sections may be compressed with zlib, in the older GNU way, or with zstd" {
	gcc -O2 -g -fno-asynchronous-unwind-tables app.c main.c -o whole
	for method in zlib zlib-gnu zstd; do
		objcopy --compress-debug-sections=$method whole app
		same "$(steps ./app)" "$WHOLE"
		objcopy --only-keep-debug --compress-debug-sections=$method whole app.debug
		objcopy --strip-all --add-gnu-debuglink=app.debug whole app
		same "$(steps ./app)" "$WHOLE"
	done
}

@test "what would decompress to far more than its size is refused" {
	gcc -O2 -g app.c main.c -o whole
	truncate -s 40M zeros
	objcopy --update-section .debug_str=zeros whole large
	objcopy --compress-debug-sections=zstd large app
	matches "$(steps ./app)" 'more than 16 MiB, the limit for a file of its size.outer_step@\?$'
	xz -0 zeros
	objcopy --strip-all --add-section .gnu_debugdata=zeros.xz whole app
	contains "$(steps ./app)" ".gnu_debugdata is damaged, or holds over 16 MiB"
}

@test ".gnu_debugdata names functions, and a debug file is better still" {
	gcc -O2 -g app.c main.c -o whole
	objcopy --only-keep-debug whole app.debug
	objcopy --strip-all --keep-symbol=outer_step app.debug mini
	xz mini
	objcopy --strip-all --add-section .gnu_debugdata=mini.xz --add-gnu-debuglink=app.debug whole app
	same "$(steps ./app)" "$WHOLE"
	rm app.debug
	same "$(steps ./app)" "outer_step@?"
}

share_with_dwz() {
	mkdir -p .debug common
	objcopy --only-keep-debug whole .debug/app.debug
	cp .debug/app.debug .debug/twin.debug
	dwz -m common/shared.debug "$@" .debug/app.debug .debug/twin.debug
	objcopy --strip-all --add-gnu-debuglink=.debug/app.debug whole app
}

@test "the file that dwz has made is found, and lines outlast its loss" {
	gcc -O2 -g app.c main.c -o whole
	share_with_dwz -M "$PWD/common/shared.debug"
	same "$(steps ./app)" "$WHOLE"
	share_with_dwz -r --dwarf-5
	same "$(steps ./app)" "$WHOLE"
	share_with_dwz -r
	objcopy --compress-debug-sections=zstd common/shared.debug
	same "$(steps ./app)" "$WHOLE"
	rm common/shared.debug
	matches "$(steps ./app)" 'shared.debug, which dwz made from it, is missing.outer_step@app.c:7$'
}

@test "split DWARF is read from .dwo files and from a package" {
	for compiler in gcc clang; do
		for version in 4 5; do
			$compiler -O2 -gdwarf-$version -gsplit-dwarf -c app.c main.c
			gcc app.o main.o -o app
			same "$(steps ./app)" "$WHOLE"
			# The dwp of binutils knows only DWARF 4, and that of LLVM only its own DWARF 5.
			case $compiler-$version in
			*-4) dwp -o app.dwp app.dwo main.dwo ;;
			clang-5) llvm-dwp -o app.dwp app.dwo main.dwo ;;
			*) continue ;;
			esac
			rm ./*.dwo
			same "$(steps ./app)" "$WHOLE"
			rm app.dwp
		done
	done
}

@test "a .dwo file may be compressed and moved with its program, but not stale or a FIFO" {
	gcc -O2 -g -gsplit-dwarf -c app.c main.c
	mkdir moved
	gcc app.o main.o -o moved/app
	objcopy --compress-debug-sections=zstd app.dwo moved/app.dwo
	mv main.dwo moved
	sed -i s/inner_step/other_step/ app.c
	gcc -O2 -g -gsplit-dwarf -c app.c
	mkfifo main.dwo
	same "$(steps moved/app)" "$WHOLE"
	rm moved/app.dwo
	matches "$(steps moved/app)" 'app.dwo is missing, or of another build.outer_step@app.c:4 first_step'
}

@test "debuginfod's cache is read, for a perf.data too, and its client is not loaded" {
	local id

	needs_program perf
	gcc -O2 -g -Wl,--build-id app.c main.c -o whole
	strip -o app whole
	id=$(readelf -n app | awk '/Build ID/ { print $3 }')
	mkdir -p "cache/$id" "$HOME/.cache" xdg
	touch "cache/$id/debuginfo" # as the client notes a miss
	same "$(DEBUGINFOD_CACHE_PATH=$PWD/cache steps ./app)" ""
	objcopy --only-keep-debug whole "cache/$id/debuginfo"
	DEBUGINFOD_URLS=file://$PWD/cache LD_DEBUG=files LD_DEBUG_OUTPUT=loaded steps ./app >found
	same "$(<found)" ""
	same "$(cat loaded.* | grep -c -e libdebuginfod -e libcurl)" 0
	same "$(DEBUGINFOD_CACHE_PATH=$PWD/cache steps ./app)" "$WHOLE"
	ln -s ../cache xdg/debuginfod_client
	same "$(XDG_CACHE_HOME=$PWD/xdg steps ./app)" "$WHOLE"
	ln -s ../../cache "$HOME/.cache/debuginfod_client"
	same "$(steps ./app)" "$WHOLE"
	perf record -q -N --call-graph dwarf -e syscalls:sys_enter_getppid ./app
	same "$(btscript -i perf.data -j -F +srcline | jq -r "$STEPS")" "$WHOLE"
}

write_go_program() {
	cat >app.go <<-END
		package main
		$1
		import "syscall"
		var total int
		//go:noinline
		func leaf_step() { total++ }
		func inner_step() { leaf_step(); total += syscall.Getppid() }
		//go:noinline
		func outer_step() { inner_step(); total++ }
		func main() { outer_step(); $2 }
	END
}

build_stripped_go() {
	needs_program go
	GOCACHE=${GOCACHE:-${WORKLOADS%/*}/go-cache} go build -ldflags='-s -w' "$@" -o app app.go
}

@test "stripped Go has names, lines and inlined calls, live and in a perf.data" {
	local expected="main.inner_step@app.go:7 main.outer_step@app.go:9"

	needs_program perf
	write_go_program "" ""
	build_stripped_go
	same "$(steps ./app)" "$expected"
	same "$(each '.stack[-1].sym')" runtime.goexit
	same "$(steps --call-graph fp ./app)" "$expected"
	same "$(each '[.stack[].sym | select(. == "main.main" or . == "runtime.main")] | length')" 2
	perf record -q -N --call-graph dwarf -e syscalls:sys_enter_getppid ./app
	same "$(btscript -i perf.data -j -F +srcline | jq -r "$STEPS")" "$expected"
	# A leaf has no frame, and only Go's table tells where its return address is.
	btscript -g -F +srcline -j -o events -e uprobe:./app:main.leaf_step ./app
	same "$(each "$STEPS")" "main.leaf_step@app.go:6 $expected"
}

@test "so has a stripped Go program with C in it, wherever it is loaded" {
	write_go_program $'// void nothing(void) {}\nimport "C"' "C.nothing()"
	for mode in exe pie; do
		build_stripped_go -buildmode=$mode
		same "$(steps ./app)" "main.inner_step@app.go:8 main.outer_step@app.go:10"
	done
}

# bats test_tags=x86
@test "a stack goes on from every instruction of a stub that has no unwind rules" {
	local address hits

	for linker in mold lld; do
		gcc -O2 -fomit-frame-pointer -no-pie -fuse-ld=$linker -Wl,-z,lazy app.c main.c -o app
		hits=0
		# A breakpoint stands for a sample that falls there.
		for address in $(objdump -d -j .plt app | awk '/\t(push|jmp)/ { print $1 }' | tr -d :); do
			btscript --call-graph dwarf -j -e "mem:0x$address/8:x:u" -o events ./app
			[[ -s events ]] || continue
			same "$(each '[.stack[1:3][].sym] | join(" ")')" "outer_step main"
			each '.stack[0].sym' >>"names-$linker"
			hits=$((hits + 1))
		done
		between "$hits" 4 5
		contains "$(<"names-$linker")" getppid@plt
	done
}
