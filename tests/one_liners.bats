#!/usr/bin/env bats
# Runs btscript's commands of docs/one-liners.md, each on a command of its own.
# bats file_tags=host

load helpers
load loop

setup() {
	common_setup
	needs_bpf
}

teardown() {
	remove_loops
	common_teardown
}

# Runs the command under the heading that this test is named after, with these words as its target.
one_liner() {
	local command

	command=$(sed -n "/^## $BATS_TEST_DESCRIPTION$/,/^## /{/^btscript /p}" "$ROOT/docs/one-liners.md")
	run -0 --separate-stderr bash -c "$command -- \"\$@\"" bash "$@"
}

with_own_libc() {
	mkdir lib
	cp "$(ldd "$WORKLOADS/pool" | awk '/libc\.so/ { print $3 }')" lib
	LD_LIBRARY_PATH=$PWD/lib "$@"
}

@test "every one-liner has a test" {
	same "$(sed -n 's/^## //p' "$ROOT/docs/one-liners.md")" \
		"$(sed -n 's/^@test "\([a-z]*\)" {$/\1/p' "$BATS_TEST_FILENAME")"
}

@test "syscount" {
	one_liner dd if=/dev/zero of=/dev/null count=1000 status=none
	matches "${lines[1]}" '^ *syscalls:read +10[0-9][0-9] '
	matches "${lines[2]}" '^ *syscalls:write +1000 '
}

@test "opensnoop" {
	one_liner calls paths
	contains "$output" 'openat(AT_FDCWD, "missing", O_RDONLY|O_CLOEXEC) = -1 ENOENT duration='
}

@test "execsnoop" {
	one_liner env true 'a b'
	same "${#lines[@]}" 2
	contains "${lines[1]}" '/true", ["true", "a b"], '
}

@test "biolatency" {
	make_loop DISK
	one_liner dd if="$DISK" of=/dev/null iflag=direct count=100 status=none
	matches "$output" " ${DISK#/dev/} +100 .* #{40}"
}

@test "funclatency" {
	with_own_libc one_liner pool leak 1000
	matches "$output" 'count +1100[^0-9]'
}

@test "memleak" {
	with_own_libc one_liner pool leak 1000
	matches "${lines[1]}" '^ *remember +100 '
}
