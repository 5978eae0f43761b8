#!/usr/bin/env bats
# btstat --metric.
# bats file_tags=host

load stat

setup() {
	needs_bpf
	common_setup
	# Each call hits both events; only the probe's count is halved.
	HALF="half={$CALL}/2"
	WORK=(scripted a=calls:300 b=calls:50 c=naps:1)
}

@test "each row has its own value, and none where it would divide by zero" {
	count -n --per-thread --metric "$HALF" --metric "one={$GETPPID}/{$CALL}" "${WORK[@]}"
	same "$(picks thread,metric-value metric-unit=half 'thread=[abc]-.*')" "a,150.000 b,25.000 c,0.000"
	same "$(picks thread,metric-value metric-unit=one)" "a,1.000 b,1.000"
	count -n --top 1 --metric "$HALF" "${WORK[@]}"
	same "$(picks thread,metric-value metric-unit=half)" "a,150.000 [other],25.000"
}

@test "each interval has its own value" {
	start_scripted scripted a=mark:0,await:0,calls:10,await:1,calls:4
	start_counting btstat -x, --header -o out -I 20 -n --metric "$HALF" -p "$workload"
	go 0
	# shellcheck disable=SC2016
	await awk -F, '/call/ { sum += $2 } END { exit sum != 10 }' out
	go 1
	reap "$tool"
	same "$(pick metric-value metric-unit=half | awk '{ sum += $1 } END { print sum }')" 7
}

@test "every format has it" {
	local flags=(-o out -n --metric "$HALF" "${WORK[@]}")

	btstat "${flags[@]}"
	grep -qE '^ +# +175\.000 half *$' out
	btstat -j "${flags[@]}"
	same "$(jq -r 'select(."metric-unit" == "half")."metric-value"' out)" 175.000000
	btstat --wide "${flags[@]}"
	grep -qE "$CALL +half$" out
	grep -qE ' a-[0-9]+ +300 +150\.000$' out
	btstat --wide -x, "${flags[@]}"
	same "$(picks half comm=b)" 25.000
	btstat --wide -j "${flags[@]}"
	same "$(jq 'select(.comm == "b").metrics.half' out)" 25
	btstat --metric-only -j "${flags[@]}"
	same "$(jq -r .half out)" 175.000
	btstat --prometheus prom --label job=x "${flags[@]}"
	grep -qx '# TYPE btstat_metric gauge' prom
	grep -qx 'btstat_metric{metric="half",comm="a",job="x"} 150' prom
}

@test "times are in seconds" {
	btstat -o out --wide -j -e task-clock --metric 'ms=1000*{task-clock}' \
		--metric 'busy={task-clock}/seconds' scripted a=spin:5
	same "$(jq 'select(.comm == "a") | (.metrics.ms - .counts."task-clock" | fabs) < 1e-5 and
		(.metrics.busy - .metrics."CPUs utilized" | fabs) < 1e-5 and .metrics.ms > 4' out)" true
}

@test "an event that is counted anyway is not added again, under any name" {
	count -e "context-switches,$CALL" --metric "x={cs}+{usdt:$WORKLOADS/scripted:scripted:call}+{faults}" \
		"${WORK[@]}"
	same "$(picks event event=.+)" "context-switches $CALL faults"
	same "$(picks metric-value metric-unit=x)" "$(sum event=.+).000"
	count --metric "$HALF" "${WORK[@]}"
	matches "$(picks event event=.+)" "^task-clock .* $CALL$"
}

@test "a term is a row with its filter, or the sum of a glob" {
	count -e sdt_hits:hit --filter 'arg1 < 10' -e sdt_hits:hit \
		--metric 'early=100*{sdt_hits:hit}/{sdt_hits:hit#2}' hits 200
	same "$(picks metric-value metric-unit=early)" 5.000
	count -n --metric 'both={syscalls:sys_e*_getppid}' "${WORK[@]}"
	same "$(picks metric-value metric-unit=both)" 700.000
}

@test "repeats give the value of the means, and --vs its change" {
	count -n -r 3 --metric "square={$CALL}*{$CALL}" scripted a=calls:10
	same "$(picks metric-value,noise metric-unit=square)" 100.000,0.00%
	count -n -r 2 --metric "square={$CALL}*{$CALL}" --vs 'scripted a=calls:20' scripted a=calls:10
	same "$(picks metric-value,change,verdict metric-unit=square)" "100.000,, 400.000,300.00%,higher"
	btstat -o out -n -r 2 --metric "$HALF" --vs 'scripted a=calls:5' scripted a=calls:10
	grep -qE -- '-50\.00% .* half +lower$' out
}

@test "rows of CPUs and of cgroups have it" {
	local mount group=bttools-metric-$$

	count -a -A -n --metric 'twice=2*{cs}' true
	same "$(picks metric-value metric-unit=twice)" \
		"$(pick count event=cs | awk '{ printf "%.3f\n", 2 * $1 }' | paste -sd' ')"
	mount=$(findmnt -n -t cgroup2 -o TARGET | head -1)
	[[ -w $mount ]] || missing "cgroup v2"
	mkdir "$mount/$group-"{a,b}
	# shellcheck disable=SC2016
	run count -e cs,faults -G "$group-a,$group-b" --metric "half={usdt:$WORKLOADS/scripted:scripted:call}/2" \
		sh -c 'echo $$ >"$0" && exec scripted a=calls:8' "$mount/$group-b/cgroup.procs"
	await rmdir "$mount/$group-"{a,b}
	same "$(picks cgroup,metric-value metric-unit=half)" "$group-a,0.000 $group-b,4.000"
}

@test "a mistake is pointed at, and nothing runs" {
	refuses 2 $'\n  x={cs}/{cylces}\n          ^' btstat --metric 'x={cs}/{cylces}' touch ran
	contains "$output" cycles
	refuses 2 $'\n  x={cs,faults}\n       ^' btstat --metric 'x={cs,faults}' touch ran
	refuses 2 $'\n  x={cs}/\n         ^' btstat --metric 'x={cs}/' touch ran
	refuses 2 "an earlier metric has this name" btstat --metric x=1 --metric x=2 touch ran
	refuses 2 "has a 'CPUs utilized' already" btstat --metric 'CPUs utilized=1' touch ran
	refuses 2 "has a 'pid' already" btstat --wide -x, --metric pid=1 touch ran
	refuses 2 "metric" btstat --prometheus prom --label metric=a --metric x=1 touch ran
	[[ ! -e ran ]]
}
