#!/usr/bin/env bats
# --span block:io, on loop devices. tests/vm/disks.bats has a disk with a scheduler.
# bats file_tags=host

load helpers
load loop

setup() {
	common_setup
	needs_bpf
	make_loop DISK
	OURS="disk == ${DISK#/dev/}"
}

teardown() {
	remove_loops
	common_teardown
}

# Ten reads of 4K from sector 800 on, five writes of 64K from 0 on, and a flush.
# shellcheck disable=SC2016
WORK='dd if=$DISK of=/dev/null iflag=direct bs=4k skip=100 count=10 status=none
	dd if=/dev/zero of=$DISK oflag=direct bs=64k count=5 conv=fsync status=none'

expected() {
	seq -f 'dd read 4096 %g' 800 8 872
	seq -f 'dd write 65536 %g' 0 128 512
	echo 'dd flush 0 0'
}

requests() {
	btscript -j --span block:io "$@" | jq -r '"\(.comm) \(.args | "\(.op) \(.bytes) \(.sector)")"'
}

@test "each request has its operation, its size and its place" {
	same "$(requests --filter "$OURS" sh -c "$WORK")" "$(expected)"
}

@test "a recording has them too, and its text names them" {
	btscript -w requests --span block:io sh -c "$WORK"
	same "$(requests --filter "$OURS" -i requests)" "$(expected)"
	matches "$(btscript -i requests --span block:io --filter "$OURS && op == flush" -F event,trace)" \
		"^ *block:io: disk=${DISK#/dev/} op=flush bytes=0 sector=0 duration=[0-9.]+$"
}

@test "a discard is one, and another process's requests are not the target's" {
	spawn sh -c "until [ -e enough ]; do dd if=$DISK of=/dev/null iflag=direct count=1000 2>said; done"
	await test -s said
	run -0 --separate-stderr requests --filter "$OURS && (op != read || bytes == 512)" \
		blkdiscard -f -o 1M -l 2M "$DISK"
	touch enough
	reap "$spawned"
	same "$output" 'blkdiscard discard 2097152 2048'
}

@test "requests that are under way together each find their end" {
	btscript -x, --span block:io --filter "$OURS" --by process,bytes \
		sh -c "for size in 1 2 4 8; do dd if=$DISK of=/dev/null iflag=direct bs=\${size}k count=500 status=none & done; wait" >out 2>errors
	same "$(awk -F, 'NR > 1 { print $2, $3 }' out | sort -n | xargs)" '1024 500 2048 500 4096 500 8192 500'
	same "$(<errors)" ''
}
