#!/usr/bin/env bats
# --span block:io on the guest's own disk, where a scheduler lets any thread issue a request.

load guest

teardown() {
	echo none >/sys/block/vda/queue/scheduler
	common_teardown
}

# shellcheck disable=SC2016
READERS='for size in 512 1024 1536 2560; do
	dd if=/dev/vda of=/dev/null iflag=direct bs=$size skip=$((size * 100)) count=200 status=none &
done; wait'

# bats test_tags=smoke
@test "a request belongs to the thread that asked for it" {
	local scope

	echo mq-deadline >/sys/block/vda/queue/scheduler
	for scope in -- -a; do
		btscript -x, --span block:io --filter 'bytes < 4096 && op == read' --by bytes,comm,pid \
			"$scope" sh -c "$READERS" >out
		same "$(awk -F, 'NR > 1 { print $1, $2, $4 }' out | sort -n | xargs)" \
			'512 dd 200 1024 dd 200 1536 dd 200 2560 dd 200'
	done
}

@test "a flush belongs to the thread that synced" {
	btscript -j --span block:io --filter 'op == flush' dd if=/dev/null of=/dev/vda conv=fsync,notrunc status=none >out
	same "$(jq -c '[.comm, .args]' out)" '["dd",{"disk":"vda","op":"flush","bytes":0,"sector":0}]'
}

@test "a perf.data of the plain tracepoints pairs by disk and sector" {
	local numbers

	numbers=$(</sys/block/vda/dev)
	mountpoint -q /sys/kernel/tracing || mount -t tracefs none /sys/kernel/tracing
	perf record -q --no-bpf-event -a -e block:block_rq_issue,block:block_rq_complete sh -c \
		'dd if=/dev/vda of=/dev/null iflag=direct skip=7 count=2; dd if=/dev/null of=/dev/vda conv=fsync,notrunc'
	btscript -j --span block:io --filter 'bytes < 4096' -i perf.data >out
	same "$(jq -r '.args | "\(.disk) \(.op) \(.bytes) \(.sector)"' out | uniq)" \
		"$numbers read 512 7
$numbers read 512 8
$numbers flush 0 0"
}
