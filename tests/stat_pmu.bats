#!/usr/bin/env bats
# Hardware counters, on QEMU's emulated PMU: it has seven, and every instruction takes two cycles.
# bats file_tags=pmu

load stat

# 100 million instructions.
LOOP=(scripted a=loop:50000000)
TWELVE=$(printf 'instructions:u,%.0s' {1..11})instructions:u

@test "each thread has the right IPC in each interval" {
	count --per-thread -e cycles,instructions -I 1000 --interval-count 2 -- \
		scripted a=loop:100000000000 b=loop:100000000000
	same "$(picks thread,metric-value,metric-unit event=instructions 'thread=[ab]-.*' |
		xargs -n 3 | sort | xargs)" "$(printf '%s,0.50,insn per cycle ' a a b b | xargs)"
	# The two share one CPU of 1 GHz for two seconds.
	near "$(sum event=cycles 'thread=a-.*')" 1e9 5
	near "$(sum event=cycles 'thread=b-.*')" 1e9 5
}

@test "a loop of known length counts within 0.1%, from either source" {
	count --per-thread -e instructions:u,cycles:u -- "${LOOP[@]}" b=loop:10000000
	near "$(sum event=instructions:u 'thread=a-.*')" 100e6 0.1
	near "$(sum event=cycles:u 'thread=a-.*')" 200e6 0.1
	near "$(sum event=instructions:u 'thread=b-.*')" 20e6 0.1
	count -e instructions:u -- scripted a=loop:250000000
	near "$(sum)" 500e6 0.1
}

@test "twelve multiplexed events scale within 2%, and show their share" {
	local mode row

	for mode in --scale --per-process; do
		count "$mode" -e "$TWELVE" -- scripted a=loop:250000000
		same "$(pick count | wc -l)" 12
		for row in $(pick count,running-percent); do
			near "${row%,*}" 500e6 2
			between "${row#*,}" 40 60
		done
	done
}

@test "--no-scale gives the counts as they were taken" {
	count --no-scale -e "$TWELVE" -- "${LOOP[@]}"
	near "$(sum)" 600e6 2
}

@test "totals agree with perf" {
	local expected

	expected=$(perf_count instructions:u -- "${LOOP[@]}")
	count -e instructions:u -- "${LOOP[@]}"
	near "$(sum)" "$expected" 0.1
	count --per-thread -e instructions:u -- "${LOOP[@]}"
	near "$(sum)" "$expected" 0.1
	count -e cycles -- "${LOOP[@]}"
	near "$(sum)" "$(perf_count cycles -- "${LOOP[@]}")" 1
}

@test "the default events give GHz and IPC, and --metric-only nothing else" {
	run -0 btstat "${LOOP[@]}"
	matches "$output" 'cycles +# +(1\.00|0\.99)[0-9] GHz'
	matches "$output" 'instructions +# +0\.50  insn per cycle'
	matches "$output" '<not supported> +branches'
	run -0 btstat --metric-only -x, -e cycles,instructions "${LOOP[@]}"
	same "$output" $'insn per cycle,\n0.50,'
}

@test "a group that is too large is refused, unless it is weak" {
	refuses 125 "does not fit in its group" btstat -e "{$TWELVE}" true
	count -e "{$TWELVE}:W" -- "${LOOP[@]}"
	near "$(sum)" 1200e6 5
}

@test "a group that never gets the PMU is not counted, which is not 0" {
	local six=instructions,instructions,instructions,instructions,instructions,instructions

	run -0 count -e "{$six}:D,r8" -- "${LOOP[@]}"
	same "$(picks count,running-percent event=r8)" "<not counted>,0.00"
	contains "$output" "never got the PMU"
}

@test "a group that is too large is noticed on every path" {
	local seven=${TWELVE:0:7*15-1} mode

	for mode in --per-process -a; do
		refuses 125 "does not fit in its group" btstat "$mode" -e "{$seven}" true
		count "$mode" -e "{$seven}:W" -- "${LOOP[@]}"
		near "$(sum)" 700e6 5
	done
	refuses 125 "does not fit in its group" \
		btscript -e "$CALL" --counters "{$seven}" -- scripted a=calls:1
}

@test "a pinned event or group that finds no room is not counted, and the rest are exact" {
	local five=r8:uD,r8:uD,r8:uD,r8:uD,r8/name=fits/uD pair=r8/name=a/,r8/name=b/ mode

	for mode in --scale --per-process --bpf-counters -a '-I 50' '-r 2'; do
		# shellcheck disable=SC2086
		run -0 count $mode -e "$five,{task-clock,$pair}:uD,r8:uD,r8/name=c/uD" -- \
			scripted a=loop:25000000
		contains "$output" "lost its place on the PMU"
		# The last interval may be an idle one.
		same "$(pick count,running-percent 'event=[abc]' | sort -u | grep -vx 0,100.00)" \
			"<not counted>,0.00"
		same "$(pick running-percent event=fits | sort -u)" 100.00
		near "$(sum event=fits)" 50e6 5
	done
	run -0 btscript -e "$CALL" --counters "$five,{$pair}:uD" -- scripted a=calls:1,loop:1000000,calls:1
	matches "$output" 'fits=2000[0-9]{3} a=\? b=\?'
}

@test "a pinned event that keeps its place is not scaled, however often its threads switch" {
	run -0 count -e instructions:uD,instructions:u -- scripted a=naps:200 b=naps:200
	same "$output" ""
	same "$(pick count,running-percent | sort -u | wc -l)" 1
}
