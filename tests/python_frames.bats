#!/usr/bin/env bats
# --python. Most stacks are compared with what Python itself says of them.
# shellcheck disable=SC2016 # for another shell

load helpers
load python_frames

# agrees COUNT COMMAND...: at each of so many marks.
agrees() {
	btscript --python -j -o out -e "$MARK" -- "${@:2}" >expected 2>errors
	same "$(<errors)" ""
	same "$(ask '.stack | python' | sort)" "$(sort expected)"
	same "$(wc -l <expected)" "$1"
}

# bats test_tags=smoke,cross
@test "frames have their qualified names and lines, in a script that is over at once" {
	agrees 8 ./python -S scenes.py calls
	matches "$(ask '.stack | names' | head -1)" 'getsid mark Order.__init__ calls <module> [^ ]+ __libc_start_main[^ ]* _start$'
}

# bats test_tags=host
@test "generators and coroutines have the frames of those who run them" {
	agrees 7 ./python -S scenes.py generators coroutines
}

@test "each thread has its own frames" {
	agrees 20 ./python -S scenes.py threads
}

@test "frames are there at once after a fork, and after an exec" {
	if [[ $(uname -m) != aarch64 ]] || grep -qw atomics /proc/cpuinfo; then
		agrees 7 sh -c './python -S scenes.py children'
		return
	fi
	# ARMv8.0 lets BPF read no page that a child has yet to touch, so a frame is right, or lacking.
	btscript --python -j -o out -e "$MARK" -- sh -c './python -S scenes.py children' >expected
	ask '.stack | python' >frames
	same "$(tail -n +2 frames)" "$(tail -n 6 expected)"
	matches "$(head -1 expected)" "^$(sed '1!d; s/null/[^ ;]+/g' frames)"
}

# bats test_tags=host
@test "code at an address that was used before has its own name" {
	agrees 300 ./python -S scenes.py reuse
}

# bats test_tags=host
@test "a deep stack is whole, and one past the limit is cut with a note" {
	agrees 1 ./python -S scenes.py deep
	btscript --python -j -o out -e "$MARK" -- ./python -S scenes.py too_deep >expected 2>errors
	contains "$(<errors)" '1 stacks had more interpreted frames than there is room for'
	same "$(ask '.stack | python')" "$(cut -d';' -f-512 expected)"
	same "$(ask '.stack[-1].sym')" recurse
}

# bats test_tags=host
@test "native code between two Python functions keeps its place" {
	agrees 1 ./python -S scenes.py callback
	matches "$(ask '.stack | names')" ' mark callback.<locals>.compare .*qsort.* ffi_call .*callback <module> '
}

# bats test_tags=host
@test "an interpreter in a library is found" {
	local library=lib${PYTHON##*/}.so.1.0

	library=$(find "$PYTHONHOME/lib" -maxdepth 2 -name "$library" -print -quit)
	[[ $library ]] || missing libpython
	cp "$library" libpython.so
	agrees 8 embed_python ./libpython.so -S scenes.py calls
	matches "$(ask '.stack | names' | head -1)" ' calls <module> main '
}

# bats test_tags=host
@test "a Python in a container is found" {
	mkdir inside
	agrees 27 unshare --mount --pid --fork sh -ec \
		'mount -t tmpfs none inside; cp python inside; inside/python -S scenes.py children threads'
}

@test "a probe in the interpreter keeps its own frame, before Python's" {
	btscript --python -j -o out -e uprobe:./python:Py_GetCopyright -- ./python -S scenes.py probed
	same "$(ask '.stack[0].sym' | tail -1)" Py_GetCopyright
	matches "$(ask '.stack | python' | tail -1)" '^probed scenes.py:[0-9]+;<module> scenes.py:[0-9]+$'
}

# bats test_tags=smoke
@test "a sample in the interpreter belongs to the Python function" {
	btscript --python -j -o out -e cpu-clock --freq 499 -F +sym -- ./python -S scenes.py spin
	between "$(ask 'select(.sym == "spin" and .lang == "python") | .srcline' | wc -l)" 5 1e6
	same "$(ask 'select(.sym == "spin") | .stack | map(select(.lang) | .sym) | join(" ")' | sort -u)" 'spin <module>'
}

# bats test_tags=host
@test "samples that fall while the interpreter is entered have whole stacks" {
	btscript --python -e cpu-clock --period 200000 --buffer-size 64M --format folded -o out -- \
		./python -S scenes.py reenter 2>errors
	grep -E 'reenter|Same|echo|turns' out >own
	between "$(wc -l <own)" 3 1e6
	same "$(grep -v ';<module>;reenter[; ]' own)" ""
}

@test "a wait has the frames of its thread and of its waker" {
	btscript --python -j -o out -e blocked-time --wakers -- ./python -S scenes.py hand_over
	contains "$(ask 'select(.stack | python | test("^hand_over.<locals>.await_stock ")) | .waker_stack // [] | python')" \
		'hand_over.<locals>.restock scenes.py:'
}

# bats test_tags=host
@test "--why names Python's functions by itself, past those of the standard library" {
	run -0 btscript --why --begin "$MARK" --end syscalls:sys_enter_getpgid -- ./python -S scenes.py request
	matches "$output" 'blocked.* in await_reply < request'
	matches "$output" 'spin < request'
}

is_reading() {
	[[ -s pid && $(<"/proc/$(<pid)/wchan") == *pipe* ]]
}

# bats test_tags=smoke,cross
@test "a forked worker that sleeps throughout has its frames" {
	local input

	mkfifo input
	exec {input}<>input
	spawn ./python -S scenes.py forked_reader <input >pid {input}>&-
	await is_reading
	btscript --python -j -o out -e blocked-time -p "$(<pid)" -- true
	echo >&"$input"
	reap "$spawned"
	matches "$(ask '.stack | python')" '^forked_reader scenes.py:[0-9]+;<module> scenes.py:[0-9]+$'
}

# bats test_tags=host
@test "a recording keeps the frames, and each format shows them" {
	btscript --python -w recording -e "$MARK" -- ./python -S scenes.py calls reuse >expected
	rm python scenes.py
	btscript -i recording -j -o out
	same "$(ask '.stack | python')" "$(<expected)"
	matches "$(btscript -i recording)" " mark\+0x[0-9a-f]+ \($PWD/scenes.py:18\)"
	contains "$(btscript -i recording --format folded)" ';<module>;calls;größe;цена;𠮷;mark;'
}

# bats test_tags=host
@test "a stack that is held until the process has gone keeps its frames" {
	btscript --python -j -o out --begin "$MARK" --end syscalls:sys_enter_getpgid --unended -- \
		./python -S scenes.py deep >expected
	same "$(ask '.stack | python')" "$(<expected)"
}

# bats test_tags=host
@test "an unknown version gets one note, and native frames" {
	local address section_address section_offset

	address=$(nm -D python | awk '$3 == "Py_Version" { print $1 }')
	read -r section_address section_offset < <(objdump -h python | awk '$2 == ".rodata" { print $4, $6 }')
	printf '\143' | dd of=python bs=1 conv=notrunc status=none \
		seek=$((0x$address - 0x$section_address + 0x$section_offset + 2))
	has_only_native_frames 'Python 3.99'
}

# bats test_tags=host
@test "the keys of musl's threads are found" {
	needs_program musl-gcc
	musl-gcc -static -o fake "$ROOT/tests/workloads/fake_python.c"
	btscript --python -j -o out -e "$MARK" -- ./fake sound
	same "$(ask '.stack[] | select(.lang) | .srcline')" fake.py:42
}

# bats test_tags=host
@test "damaged frames stay within the limits, and their text stays text" {
	contains "$(btscript --python -e "$MARK" -- fake_python sound)" ' fa\x1bk\ne;+0x0 (/fake.py:42)'
	btscript --python -j -o out -e "$MARK" -- sh -c 'for how in circle lengths pointers; do fake_python $how; done'
	same "$(ask '.stack | map(select(.lang)) | "\(length) \(.[0].sym | length) \(.[0].dso)"')" \
		$'1 7 /fake.py\n1 512 null\n1 0 null'
}

# bats test_tags=host
@test "a program without Python has the stacks of --call-graph dwarf" {
	local flags

	for flags in --python --call-graph=dwarf; do
		btscript $flags -j -o out -e uprobe:call_chain:touch -- call_chain calls=3
		ask '.stack | names' >"./$flags"
	done
	same "$(grep -c '^touch .* _start$' ./--python)" 3
	cmp ./--python ./--call-graph=dwarf
}

# bats test_tags=host
@test "--python refuses frame pointers, and files" {
	refuses 2 'drop --call-graph fp' btscript --python --call-graph fp -e cpu-clock true
	refuses 2 '--python is for tracing' btscript --python -i recording
}
