# shellcheck shell=bash disable=SC2154
# What the kernel sums and pairs, beside a plain count and bpftrace.

START='sdt_paired:request_start(_,path:str,size)'
MANY_KEYS=262144

# plain_count NAME EVENTS
plain_count() {
	inside "$1" "${on_one_cpu[@]}" btstat --per-thread -x, -o out -e "$2" paired "$FEW_HITS" 16
	expect "btstat's counts" "$(awk -F, '/sdt/ { print $2 }' out | uniq)" "$FEW_HITS"
	await_keepers
}

# table NAME EVENTS KEYS FLAG...
table() {
	inside "$1" "${@:4}" -x, -o out paired "$2" "$3"
	expect "$1: events" "$(awk -F, 'NR > 1 { all += $2 } END { print all }' out)" "$2"
	await_keepers
}

histogram() {
	table histogram "$FEW_HITS" 16 "${on_one_cpu[@]}" btscript -e "$START" --by path --value size --hist
}

span_table() {
	table span_table "$FEW_HITS" 16 "${on_one_cpu[@]}" btscript --span 'sdt_paired:request(_,path:str)' --by path
}

bpftrace_histogram() {
	local program=$build/workloads/paired

	inside bpftrace_hist "${on_one_cpu[@]}" bpftrace -q -f json -o out -c "$program $FEW_HITS 16" \
		-e "usdt:$program:paired:request_start { @h[str(arg1)] = hist(arg2); }" >/dev/null
	expect "bpftrace's events" "$(jq -s '[.. | .count? | numbers] | add' out)" "$FEW_HITS"
}

# quick_spans NAME ARGUMENTS
quick_spans() {
	inside "$1" "${on_one_cpu[@]}" btscript -o out --span "sdt_paired:request($2)" --slower 10s paired "$FEW_HITS" 16
	expect "slow spans" "$(lines_in out)" 0
	await_keepers
}

tables() {
	heading "100,000 hits in tables (CPU seconds inside)"
	interleave $((runs * 4 + 1)) "plain_count one sdt_paired:request_start" histogram bpftrace_histogram \
		"plain_count both sdt_paired:request_start,sdt_paired:request_done" "quick_spans quick id" \
		"quick_spans quick_text _,path:str" span_table
	within "a histogram by string, to a count" histogram.inside one.inside 1.3
	within "  to bpftrace's" histogram.inside bpftrace_hist.inside 0.85
	within "spans under --slower, to a count of both" quick.inside both.inside 1.2
	within "  with a string" quick_text.inside both.inside
	within "spans by string, to a count of both" span_table.inside both.inside
	table few "$HITS" 16 btscript -e "$START" --by path --value size
	table tenfold_few $((HITS * 10)) 16 btscript -e "$START" --by path --value size
	within_medians "peak MiB at ten times the events" tenfold_few.memory few.memory 1.05
	table many $((MANY_KEYS * 2)) $MANY_KEYS btscript -e "$START" --by path --value size
	row "peak MiB with 262,144 keys" "$(spread many.memory)" "" "$(median many.memory)" '<=' ""
}
