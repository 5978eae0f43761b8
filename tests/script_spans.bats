#!/usr/bin/env bats
# Spans, their counters and their histogram, live.

load helpers

SPAN=(--begin 'sdt_span:begin(id,text:str)' --end 'sdt_span:end(id)')

setup() {
	common_setup
	needs_bpf
}

@test "a span is its end's line, with the begin's arguments and a duration" {
	run -0 btscript --begin 'sdt_span:begin(_,text:str)' --end sdt_span:end span_shapes nested 1
	matches "$output" '^ +span_shapes +[0-9]+ \[[0-9]+\] +[0-9.]+: +sdt_span:end: \([0-9a-f]+\) arg1=1 text="level" duration=[0-9]+\.[0-9]{6}$'
}

@test "nested spans last exactly from their begin to their end" {
	btscript -w data "${SPAN[@]}" span_shapes nested 100
	same "$(btscript -i data -j "${SPAN[@]}" | jq -c '[.args.id, .args.begin_id, .duration_ns]')" \
		"$(btscript -i data -j | jq -sc 'group_by(.args.id)[] | [.[1].args.id, .[0].args.id, .[1].time_ns - .[0].time_ns]')"
	same "$(btscript -i data "${SPAN[@]}" | wc -l)" 100
}

@test "a function that recurses deeper than the kernel would follow has all its spans" {
	btscript -j --begin "uprobe:$WORKLOADS/span_shapes:descend(id)" \
		--end "uretprobe:$WORKLOADS/span_shapes:descend" span_shapes nested 70 >out 2>errors
	same "$(jq -s 'map([.args.id, .args.retval]) == [range(1; 71) | [., .]]' out)" true
	same "$(<errors)" ""
}

@test "--key pairs across threads, which otherwise do not pair" {
	btscript -w data --counters cs "${SPAN[@]}" span_shapes handoff 3
	same "$(btscript -i data "${SPAN[@]}" --key id -x, -F comm,trace | cut -d, -f1-3,5)" "comm,id,text,cs
consumer,0,even,
consumer,1,odd,
consumer,2,even,"
	same "$(btscript -i data --begin 'sdt_span:begin(a)' --end 'sdt_span:end(b)' --key a,b -j | jq -c .args)" '{"b":0,"a":0}
{"b":1,"a":1}
{"b":2,"a":2}'
	same "$(btscript -i data "${SPAN[@]}" 2>&1)" "btscript: ends without a begin: 3
btscript: spans that never ended: 3"
	same "$(btscript -i data "${SPAN[@]}" --key id --format chrome | jq -j '.traceEvents[].ph')" Mbebebe
	refuses 2 "sdt_span:end is among the events twice" btscript -i data -e 'sdt_span:*,sdt_span:end' \
		--begin sdt_span:begin --end sdt_span:end
	refuses 2 "sdt_span:end has no argument 'text'" btscript -i data "${SPAN[@]}" --key text
}

# bats test_tags=smoke
@test "counters tell whether a span computed, slept or waited for a CPU" {
	btscript -j "${SPAN[@]}" --counters task-clock,runq-wait,blocked-time \
		--counters page-faults,voluntary-switches span_shapes costs >out
	cat out
	same "$(jq -sc '.[:3] | map((.counters | .["task-clock"] + .["runq-wait"] + .["blocked-time"]) / .duration_ns |
		. > 0.99 and . < 1.01)' out)" '[true,true,true]'
	same "$(jq -sc 'map(.counters) | [.[0]["task-clock"] > 29e6, .[1]["blocked-time"] > 49e6,
		.[1]["voluntary-switches"], .[2]["runq-wait"] > 1e6, .[3]["page-faults"]]' out)" '[true,true,1,true,100]'
}

@test "without spans, counters are what the thread used since its previous line" {
	btscript -j --counters page-faults span_shapes costs >out
	same "$(jq -sc '.[-1].counters' out)" '{"page-faults":100}'
}

# bats test_tags=host
@test "--slower and --hist agree with the spans' own durations" {
	local median

	btscript -w data "${SPAN[@]}" span_shapes flood 2000
	btscript -i data "${SPAN[@]}" -j | jq -s 'map(.duration_ns) | sort' >durations
	median=$(jq '.[999]' durations)
	same "$(btscript -i data "${SPAN[@]}" --slower "${median}ns" | wc -l)" \
		"$(jq "map(select(. > $median)) | length" durations)"
	btscript -i data "${SPAN[@]}" --hist -j >summary
	same "$(jq -c '[.count, .min_ns, .mean_ns, .max_ns, ([.buckets[].count] | add)]' summary)" \
		"$(jq -c '[2000, .[0], (add / 2000 | floor), .[-1], 2000]' durations)"
	for pair in p50:999 p90:1799 p99:1979 p999:1997; do
		between "$(jq ".${pair%:*}_ns / $(jq ".[${pair#*:}]" durations)" summary)" 0.99 1.01
	done
	same "$(btscript -i data "${SPAN[@]}" --hist | sed -n '/^count/,$p' | cut -d' ' -f1 | xargs)" \
		"count min mean p50 p90 p99 p99.9 max"
	same "$(btscript -i data "${SPAN[@]}" --hist -x, | cut -d, -f1,2)" "count,min_ns
2000,$(jq '.[0]' durations)"
}

# bats test_tags=host
@test "other events keep their lines among spans, and are instants among slices" {
	local events=(-e 'sdt_span:*,syscalls:sys_enter_clock_nanosleep' --begin sdt_span:begin --end sdt_span:end)

	btscript -w data "${events[@]}" span_shapes costs
	same "$(btscript -i data "${events[@]}" -j | jq -j '.event[:3] + " "')" "sdt sys sdt sdt sdt "
	same "$(btscript -i data "${events[@]}" --format chrome | jq -j '.traceEvents[].ph')" MMXiXXX
	same "$(btscript -i data "${events[@]}" --format folded)" \
		"span_shapes;end $(btscript -i data "${events[@]}" -j | jq -s 'map(.duration_ns) | add')"
}

@test "system calls pair by glob" {
	btscript -j -c server --begin 'syscalls:sys_enter_[lo][sp]e[en][ka]*' --end 'syscalls:sys_exit_[lo][sp]e[en][ka]*' requests >out
	same "$(jq -s 'map(select(.event == "syscalls:sys_exit_lseek") | .args.offset) == [range(-10; 90)]' out)" true
	same "$(jq -s 'map(select(.args.filename == "/index")) | length' out)" 10
}

# bats test_tags=host
@test "spans are never paired across a loss, and all are accounted for" {
	btscript -j --buffer-size 16K "${SPAN[@]}" span_shapes flood 100000 2>errors |
		{
			await test -e flooded
			cat >out
		}
	same "$(jq 'select(.args and .args.id != .args.begin_id)' out)" ""
	matches "$(tail -1 errors)" '^btscript: lost ([0-9]+) of 200000 events$'
	same "$(jq -s 'map(.lost // 0) | add' out)" "${BASH_REMATCH[1]}"
	same "$(awk '/(without a begin|never ended|broken by).*: [0-9]+$/ { n += $NF } END { print n + 0 }' errors)" \
		$((200000 - BASH_REMATCH[1] - 2 * $(grep -c duration_ns out)))
}

# bats test_tags=host
@test "the spans of threads that have exited are let go" {
	btscript "${SPAN[@]}" --counters cs span_shapes orphans 20000 >out 2>errors
	same "$(<out)$(<errors)" "btscript: spans that never ended: 20000
btscript: sdt_span:end matched nothing"
}
