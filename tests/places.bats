#!/usr/bin/env bats
# What a function's name stands for, and the places inside one.
# shellcheck disable=SC2154,SC2016

load helpers
load probes

SOURCE=$ROOT/tests/workloads/copies.c

setup() {
	common_setup
	needs_bpf
	cp "$WORKLOADS/copies_gcc_O2" app
}

# counts_of PLACE...: runs ./app, and prints each place with its count.
counts_of() {
	local place events=()

	for place; do
		events+=(-e "uprobe:./app:$place")
	done
	count "${events[@]}" -- ./app | sed 's/^probe_app://'
}

# Every function and line of the workload that runs 600 times.
all_places() {
	grep -o '\bf_[a-z_]\+' "$SOURCE" | sort -u
	grep -n '/\* 600 ' "$SOURCE" | sed 's/:.*//; s/^/copies.c:/'
}

# Prints those whose count is wrong, and leaves the notes in `said`.
miscounted() {
	local places

	mapfile -t places < <(all_places)
	counts_of "${places[@]}" >counts 2>said
	same "$(wc -l <counts)" "${#places[@]}" || echo all
	awk '$2 != 600 { print $1 }' counts | xargs
}

address_of() {
	nm app | awk -v name="$1" '$3 == name { sub(/^0*/, "0x", $1); print $1 }'
}

# bats test_tags=smoke,cross
@test "every call is counted once, however gcc has inlined, unrolled, cloned or split the function" {
	cp "$WORKLOADS/copies_gcc_O3" app
	contains "$(nm app)" f_split.part
	contains "$(nm app)" f_specialized.constprop
	same "$(miscounted)$(<said)" ''
}

@test "and at other levels of optimisation" {
	same "$(miscounted)$(<said)" ''
	cp "$WORKLOADS/copies_gcc_O0" app
	same "$(miscounted)$(<said)" ''
}

# bats test_tags=host
@test "and with link-time optimisation, DWARF 4, compressed and split debug information" {
	local flags

	for flags in -flto '-Os -gdwarf-4 -gz' -gsplit-dwarf; do
		# shellcheck disable=SC2086
		gcc -O2 -g $flags -o app "$SOURCE"
		same "$flags: $(miscounted)$(<said)" "$flags: "
	done
}

@test "clang's copies are counted too, and where it has unrolled a loop of them stderr says so" {
	cp "$WORKLOADS/copies_clang_O2" app
	# It merges the calls of several cases into code that it attributes to none.
	same "$(miscounted | sed 's/f_in_case //')" f_unrolled
	matches "$(<said)" 'f_unrolled in ./app [^;]*calls may be missing'
	same "$(grep -vc 'f_unrolled\|f_loops' said)" 0
}

@test "a line that starts with its own loop is counted on the branches into it" {
	cp "$WORKLOADS/loop_first" app
	same "$(counts_of loop_first.c:3)" 'loop_first.c:3 3'
}

# bats test_tags=smoke,cross
@test "the rounds of a loop at a function's very start are no calls" {
	cp "$WORKLOADS/loop_first" app
	same "$(counts_of spin spin+0 | xargs)" 'spin 4 spin+0 10'
	run -0 btscript --span 'uprobe:./app:spin(n:s32)' --filter 'n != 2' -j ./app
	same "$(jq .args.n <<<"$output" | xargs)" '1 3 4'
}

@test "without debug information clones are still found, and a split function gets a note" {
	cp "$WORKLOADS/copies_gcc_O3" app
	strip --strip-debug app
	run -0 --separate-stderr counts_of f_specialized f_reshaped f_split
	same "$output" $'f_specialized 600\nf_reshaped 600\nf_split 330'
	matches "$stderr" '^[^;]*f_split in ./app was split [^;]*calls may be missing; debug information would tell$'
	refuses 2 'it may be inlined' btstat -e uprobe:./app:f_returns_early ./app
	refuses 2 'build it with -g' btstat -e uprobe:./app:copies.c:28 ./app
}

# bats test_tags=host
@test "statics that link-time optimisation has renamed are one function" {
	local name

	for name in a b; do
		echo "volatile long n_$name; static __attribute__((noinline)) void tidy(void) { n_$name++; }
			void $name(void) { tidy(); tidy(); }" >$name.c
	done
	echo 'void a(void), b(void); int main(void) { a(); b(); b(); }' >main.c
	gcc -O2 -flto -o app a.c b.c main.c
	contains "$(nm app)" tidy.lto_priv
	same "$(counts_of tidy)" 'tidy 6'
	clang -O2 -flto=thin -fuse-ld=lld -o app a.c b.c main.c
	contains "$(nm app)" tidy.llvm.
	same "$(counts_of tidy)" 'tidy 6'
}

@test "a glob, a clone's own name and FUNC+0 stand for one symbol" {
	same "$(counts_of 'f_partl[y]' f_partly+0 f_split.part.0)" $'f_partly 300\nf_partly+0 300\nf_split.part.0 60'
}

@test "an argument that a copy has moved is right or unknown" {
	local build

	for build in gcc_O3 clang_O2; do
		cp "$WORKLOADS/copies_$build" app
		trace -e 'uprobe:./app:f_specialized(by,n),uprobe:./app:f_reshaped(_,_,n),uprobe:./app:f_twice(n)' ./app >lines
		same "$(wc -l <lines)" 1800
		same "$(grep -Evc 'specialized by=[34?] n=[7?]$|reshaped n=[7?]$|twice n=\?$' lines)" 0
		same "$(grep -c 'by=3 n=7' lines)" 300
	done
}

@test "inlined copies have no return, so beside a return probe they are left out" {
	run -0 --separate-stderr count -e uprobe:./app:f_partly,uretprobe:./app:f_partly,uretprobe:./app:f_reshaped ./app
	same "$output" $'probe_app:f_partly 300\nprobe_app:f_partly__return 300\nprobe_app:f_reshaped__return 600'
	matches "$stderr" '^[^;]*f_partly in ./app is also inlined in 1 place;[^;]* left out$'
	run -0 --separate-stderr btscript --span uprobe:./app:f_split ./app
	same "${#lines[@]}" 300
	same "$(grep -vc 'is also inlined' <<<"$stderr")" 0
	refuses 2 'inlined copies have no return' btscript --span uprobe:./app:f_twice ./app
}

@test "an offset or an address is probed only where an instruction starts" {
	local start next

	cp "$WORKLOADS/copies_gcc_O0" app
	start=$(address_of f_split)
	next=0x$(objdump --disassemble=f_split app | awk '/<fflush/ { sub(":", "", $1); print $1 }')
	same "$(counts_of "f_split+$((next - start))" "$next" | cut -d' ' -f2 | xargs)" '60 60'
	refuses 2 'start of an instruction' btstat -e "uprobe:./app:f_split+$((next + 1 - start))" ./app
	refuses 2 'give a smaller offset' btstat -e uprobe:./app:f_split+0x1000 ./app
	refuses 2 'is in no function' btstat -e "uprobe:./app:$(address_of total)" ./app
	refuses 2 'has no return' btstat -e "uretprobe:./app:$next" ./app
	refuses 2 'did you mean f_split' btstat -e uprobe:./app:f_spilt+4 ./app
	strip app
	same "$(count -e "uprobe:./app:$next,uretprobe:./app:$start" ./app | cut -d' ' -f2 | xargs)" '60 600'
	same "$(trace -e "uprobe:./app:$start(n)" ./app | tail -n 1)" "probe_app:$start n=299"
}

@test "data among the code, and the inside of an atomic sequence, are refused" {
	cp "$WORKLOADS/loop_first" app
	refuses 2 'start of an instruction' btstat -e "uprobe:./app:$(address_of among_code)" ./app
	refuses 2 'cannot safely probe' btstat -e "uprobe:./app:$(address_of is_atomic)" ./app
}

@test "a line without code gets the next that has some" {
	refuses 2 'the next that has is' btstat -e uprobe:./app:workloads/copies.c:2 ./app
	refuses 2 'give an earlier line' btstat -e uprobe:./app:copies.c:9999 ./app
	refuses 2 'no code in ./app comes from opies.c' btstat -e uprobe:./app:opies.c:28 ./app
	refuses 2 'a line has no return' btstat -e uretprobe:./app:copies.c:28 ./app
}

# bats test_tags=host
@test "debug information is found where stacks find it" {
	mkdir -p "symbols$PWD"
	cp app "symbols$PWD"
	objcopy --only-keep-debug app app.debug
	objcopy --strip-all app
	refuses 2 stripped btstat -e uprobe:./app:f_twice ./app
	same "$(count --symfs symbols -e uprobe:./app:f_twice ./app)" 'probe_app:f_twice 600'
	same "$(trace --symfs symbols -e uprobe:./app:f_twice ./app | wc -l)" 600
	objcopy --add-gnu-debuglink=app.debug app
	same "$(miscounted)$(<said)" ''
}

# bats test_tags=host
@test "damaged debug information is an error, but only for a run that needs it" {
	objcopy --dump-section .debug_info=info app
	head -c 400 /dev/zero | tr '\0' '\177' | dd of=info bs=1 seek=200 conv=notrunc status=none
	objcopy --update-section .debug_info=info app
	refuses 125 'cannot use the debug information' btstat -e uprobe:./app:f_partly ./app
	contains "$output" 'write f_partly+0'
	same "$(counts_of f_partly+0 'f_partl?')" $'f_partly+0 300\nf_partly 300'
}

# bats test_tags=host
@test "C++ goes by its demangled names" {
	local source=$ROOT/tests/workloads/mangled.cc compiler

	for compiler in 'g++ -O0' 'g++ -O2' 'clang++ -O0' 'clang++ -O2'; do
		$compiler -g -c -DSECOND -o second.o "$source"
		$compiler -g -o app "$source" second.o
		run -0 counts_of shop::Cart::{add,Cart,~Cart,tick,'operator()'} shop::{add,swap,'swap<int, long>'} \
			plain 'shop::Cart::add*'
		same "$compiler: $(cut -d, -f1 counts.csv | grep '^[0-9]' | xargs)" "$compiler: 2 2 2 2 3 1 2 1 1 2 1"
		contains "$output" $'shop::Cart::add 2\nshop::Cart::add_all 1'
	done
	refuses 2 'did you mean shop::Cart::add' btstat -e uprobe:./app:shop::Cart::dad ./app
	refuses 2 'no function' btstat -e 'uprobe:./app:shop*add' ./app
	refuses 2 'an offset needs one function' btstat -e uprobe:./app:shop::Cart::add+0 ./app
}

# bats test_tags=host
@test "Rust does too, with either kind of mangling" {
	local flags

	needs_program rustc
	for flags in '' '-O -C symbol-mangling-version=v0'; do
		# shellcheck disable=SC2086
		rustc -g $flags -o app "$ROOT/tests/workloads/mangled.rs"
		same "$(counts_of mangled::{Cart::add,Cart::price,store,tick} | xargs)" \
			'mangled::Cart::add 1 mangled::Cart::price 1 mangled::store 3 mangled::tick 2'
	done
}

# bats test_tags=host
@test "functions that gcc or a linker has merged are told of, and aliases and unmerged ones are not" {
	local body='{ for (int i = 0; i < n; i++) printf("%d", n), printf("%d", i), printf("%d", n + i); return n; }'

	cat >twins.c <<-END
		#include <stdio.h>
		int left(int n) $body
		int right(int n) $body
		static long up(long n, int m) { return printf("%ld%d", n, m) + n; }
		static long down(long n, int m) { return printf("%ld%d", n, m) + n; }
		void alone(char *text) { puts(text); }
		void alone64(char *) __attribute__((alias("alone"))), other(char *) __attribute__((weak, alias("alone")));
		int main(int n, char **argv) { n = left(n) + right(n) + up(n, n) + down(n, n); alone(""); return !n; }
	END
	gcc -O2 -fno-inline -g -o app twins.c
	counts_of up left right alone 2>said
	contains "$(<said)" 'up in ./app seems to share its code with down'
	contains "$(<said)" 'left in ./app seems to share its code with right'
	contains "$(<said)" 'right in ./app was merged with a function of the same code'
	same "$(wc -l <said)" 3

	clang -O2 -fno-inline -ffunction-sections -fuse-ld=lld -Wl,--icf=all -o app twins.c
	counts_of right alone left+0 2>said
	contains "$(<said)" 'right in ./app seems to share its code with left'
	same "$(wc -l <said)" 1

	gcc -O2 -fno-inline -g -fno-ipa-icf -o app twins.c
	same "$(counts_of up down left right 2>said | tail -n 4 | xargs)$(<said)" 'up 1 down 1 left 1 right 1'
}

# bats test_tags=host
@test "a method is not taken for the twin of a template's that has no code" {
	g++ -O2 -g -xc++ -o app - <<-END
		#include <memory>
		struct Box { __attribute__((noinline)) Box(); std::shared_ptr<int> value; };
		Box::Box() : value(std::make_shared<int>()) {}
		int main() { Box box; return *box.value; }
	END
	same "$(counts_of Box::Box 2>&1)" 'Box::Box 1'
}

# bats test_tags=host
@test "btstat -v names a file whose inlined calls cannot be found" {
	strip -g -o bare app
	contains "$(btstat -v -e uprobe:./bare:main ./bare 2>&1)" './bare has no debug information'
	[[ $(btstat -e uprobe:./bare:main ./bare 2>&1; btstat -v -e uprobe:./app:main ./app 2>&1) != *'debug information'* ]]
}
