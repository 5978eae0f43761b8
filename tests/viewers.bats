#!/usr/bin/env bats
# --format perfetto and pprof, and --name.
# bats file_tags=host

load helpers

QUEUE=(--from 'uprobe:./pool:enqueue(id,path:str)' --span 'sdt_pool:job(id)' --key id)

setup() {
	common_setup
	needs_bpf
	needs_program python3
	cp "$WORKLOADS/pool" .
}

query() {
	"$ROOT/tests/read_perfetto.py" trace "$1"
}

# Prints each sample of a profile: its two values, a colon and its labels.
samples_of() {
	needs_program go
	go tool pprof -raw "$1" 2>/dev/null | awk '
		/^Locations/ { exit }
		/^ +-?[0-9]+ +-?[0-9]+:/ { printf "%s%s %s", n++ ? "\n" : "", $1, $2; next }
		n { $1 = $1; printf " %s", $0 }' | sort
}

@test "each slice keeps its own times, and only one that overlaps leaves its thread's track" {
	local flags=(--begin s:begin --end s:end --key id) shape

	for shape in crossed nested; do
		"${WORKLOADS%/*}/sanitized/unit/made_slices" "$shape" "$shape"
		btscript -i "$shape" "${flags[@]}" --format perfetto --name id -o trace
		diff <(query 'select name, ts + dur, dur from thread_slice order by name + 0') \
			<(btscript -i "$shape" "${flags[@]}" -j | jq -r '[.args.id, .time_ns, .duration_ns] | @tsv' | sort -n)
	done
	same "$(query 'select count(*) from thread_slice where not is_own')" 0
}

@test "waits nest in spans, with arrows from wakers and from the queue, arguments and counters" {
	btscript -w data "${QUEUE[@]}" --span uprobe:./pool:work -e blocked-time --counters cs ./pool queue 3
	btscript -i data "${QUEUE[@]}" --span uprobe:./pool:work -e blocked-time --format perfetto -o trace
	same "$(query "select min(depth), count(*) from thread_slice join args on slice_id = id
		where name = 'blocked' and value = 'clock_nanosleep' and is_own")" $'1\t3'
	same "$(query "select a.name, a.thread_name, b.thread_name, count(*) from flow
		join thread_slice a on a.id = slice_out join thread_slice b on b.id = slice_in
		where b.name = 'sdt_pool:job' or a.thread_name = 'worker' group by 1")" \
		$'enqueue\tpool\tworker\t3\nwake\tworker\tpool\t1'
	same "$(query "select value from args where key = 'path'" | xargs)" '/even /odd /even'
	same "$(query "select count(*) from counter where name = 'cs'")" \
		"$(btscript -i data "${QUEUE[@]}" --span uprobe:./pool:work -e blocked-time -j | jq .counters.cs | grep -vc null)"
}

@test "a trace has samples with their stacks, losses, and each host's threads apart" {
	local sample=$ROOT/tests/fixtures/recordings/version-1.data

	btscript -i "$sample" --format perfetto -o trace
	same "$(query 'select stack from perf_sample order by ts')" \
		$'[unknown];app::run;work;touch;clear_page\napp::run;work'
	same "$(query "select value from args where key = 'lost'")" 3
	same "$(query 'select name from thread order by tid' | xargs -d '\n')" 'alpha:app alpha:worker 1 beta:fifteen-letters'
	same "$(query "select value from args where key = 'path'")" $'/a "b"\\n\nlong...'
}

@test "a trace of spans is under a third of the size of Chrome's" {
	local flags=(--begin 'sdt_span:begin(id)' --end 'sdt_span:end()')

	btscript -w data "${flags[@]}" span_shapes flood 20000
	((3 * $(btscript -i data "${flags[@]}" --format perfetto | wc -c) < \
		$(btscript -i data "${flags[@]}" --format chrome | wc -c)))
}

@test "a profile has exact counts and weights, with threads and keys as labels" {
	btscript -w data --call-graph dwarf -e 'sdt_pool:job__start(id,shard)' ./pool queue 6
	btscript -i data --format pprof --value id --by shard -o profile
	same "$(samples_of profile)" '2 3: thread:[worker] shard:[0 count]
2 5: thread:[worker] shard:[1 count]
2 7: thread:[worker] shard:[2 count]'
	contains "$(go tool pprof -raw profile 2>&1)" 'samples/count id/count'
	matches "$(go tool pprof -traces profile 2>&1)" $'3 +run_job\n +worker\n +(start_thread|.libc.so.6.)\n'
}

@test "a profile of --wall weighs what the folded stacks do" {
	btscript -w data --wall ./pool queue 5
	btscript -i data --wall --format pprof -o profile
	same "$(samples_of profile | awk '{ sum += $2 } END { printf "%d", sum }')" \
		"$(btscript -i data --wall --format folded | awk '{ sum += $NF } END { printf "%d", sum }')"
	contains "$(go tool pprof -raw profile 2>&1)" 'samples/count wall/nanoseconds'
	matches "$(go tool pprof -top profile 2>&1)" '% +\[blocked\]'
}

@test "--name names slices in Chrome's format too, and binary formats stay off a terminal" {
	same "$(btscript "${QUEUE[@]}" --format chrome --name path ./pool queue 2 |
		jq -r '.traceEvents[] | select(.ph == "b").name' | xargs)" '/even /odd'
	refuses 2 'did you mean path?' btscript "${QUEUE[@]}" --format chrome --name pathh ./pool queue 2
	refuses 2 '--name has no place in text output' btscript "${QUEUE[@]}" --name path ./pool queue 2
	for format in perfetto pprof; do
		refuses 2 "--format $format is not text" script -qec "btscript --format $format ./pool queue 1" /dev/null
	done
}
