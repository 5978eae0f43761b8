#!/usr/bin/env bats
# bats file_tags=host
# shellcheck disable=SC2016 # jq has variables too
# Every field, time mode, selection and format of btscript, on one recording. Its JSON says what the
# other outputs must be.

load helpers

EVENTS='sdt_span:begin(id,text:str),sdt_span:end(id)'

setup_file() {
	needs_bpf
	export DATA=$BATS_FILE_TMPDIR/data
	btscript -w "$DATA" -e "$EVENTS" span_shapes handoff 3
	btscript -i "$DATA" -j -F +ip >"$DATA.json"
}

show() {
	btscript -i "$DATA" "$@"
}

# expect FILTER: runs jq on the array of all events.
expect() {
	jq -rs 'def right(n; fill): tostring | (fill * (n - length) // "") + .;
		def right(n): right(n; " ");
		def nanos: "\(. / 1e9 | floor).\(. % 1e9 | right(9; "0"))";
		def micros: nanos | .[:-3];
		'"$1" "$DATA.json"
}

ids() {
	show -j "$@" | jq -rj '"\(.event[9:10])\(.args.id) "'
}

@test "the default line is perf script's" {
	same "$(expect 'map("\(.comm) \(.args)") | .[1], .[5]')" 'producer {"id":1,"text":"odd"}
consumer {"id":2}'
	same "$(show)" "$(expect '.[] | "\(.comm | right(16)) \(.tid | right(7)) [\(.cpu | right(3; "0"))] " +
		"\(.time_ns | micros | right(12)): \(.event | right(14)): (\(.ip[2:])) id=\(.args.id)" +
		if .args.text then " text=\"\(.args.text)\"" else "" end')"
}

@test "--ns, --reltime, --deltatime and --delta-by" {
	local since='. as $all | range(length) as $i | .[$i] as $e | $e.time_ns - (.[:$i] | map(select(SAME)) | last // $e).time_ns'
	local scope

	same "$(show -F time --ns)" "$(expect '.[] | "\(.time_ns | nanos | right(15)): "')"
	same "$(show -F time --reltime)" "$(expect '.[0] as $first | .[] | "\(.time_ns - $first.time_ns | micros | right(12)): "')"
	same "$(show -F time --deltatime --ns)" "$(expect "${since/SAME/true}"' | "\(nanos | right(15)): "')"
	for scope in thread:tid process:pid cpu:cpu event:event; do
		same "$(show -j --delta-by "${scope%:*}" | jq .deltatime_ns)" \
			"$(expect "${since/SAME/.${scope#*:} == \$e.${scope#*:}}")"
	done
	same "$(show -F time --delta-by thread)" \
		"$(expect "${since/SAME/.tid == \$e.tid}"' | "\(micros | right(12)): "')"
}

@test "one line carries the absolute, relative and delta times" {
	# shellcheck disable=SC2016
	same "$(show -F time,reltime,deltatime --delta-by thread)" "$(expect 'range(length) as $i | .[$i] as $e |
		[$e.time_ns - (0, .[0].time_ns, (.[:$i] | map(select(.tid == $e.tid)) | last // $e).time_ns)] |
		map("\(micros | right(12)): ") | add')"
}

@test "-F replaces or edits the fields, in a fixed order" {
	same "$(show -F tid,pid,host --max-events 1)" \
		"$(uname -n) $(expect '.[0] | "\(.pid | right(7))/\(.tid)"' | awk '{ printf "%-15s ", $0 }')"
	same "$(show -F -comm,-tid,-cpu,-time,-trace,+period | sed -n 1p)" "         1 sdt_span:begin: "
	same "$(show -F comm -F +event | sed -n 6p)" "        consumer   sdt_span:end: "
	same "$(show -F trace:comm -F sw:tid | sed -n 1p)" "        producer "
	same "$(show -F sym,dso | sed -n 1p)" " begin ($WORKLOADS/span_shapes)"
	matches "$(show -F ip,symoff | sed -n 6p)" "^ +$(expect '.[5].ip[2:]') end\+0x[0-9a-f]+$"
	same "$(show -j -F comm,sym | sed -n 6p)" '{"comm":"consumer","sym":"end"}'
}

@test "srcline is looked up when it is asked for" {
	local line

	line=$(grep -n 'STAP_PROBE1(span, end' "$ROOT/tests/workloads/span_shapes.c")
	same "$(btscript -e sdt_span:end -F sym,srcline span_shapes flood 1)" " end
  span_shapes.c:${line%%:*}"
}

@test "tod is the local time of day" {
	local before=$EPOCHREALTIME tod

	tod=$(TZ=XXX-3 btscript -F tod --ns hits 1)
	matches "$tod" '^[0-9]{4}-[0-9]{2}-[0-9]{2} [0-9:]{8}\.[0-9]{9} $'
	between "$(TZ=XXX-3 date -d "$tod" +%s.%N)" "$before" "$EPOCHREALTIME"
}

@test "-c, --pid, --tid, -C, --time and --max-events select lines" {
	same "$(ids -c consumer,other)" "e0 e1 e2 "
	same "$(ids --pid "$(expect '.[0].pid')")" "b0 b1 b2 e0 e1 e2 "
	same "$(ids --pid "$(expect '.[0].tid')")" ""
	same "$(ids --tid "$(expect '.[0].tid')")" "b0 b1 b2 "
	same "$(ids -C "$(expect '.[0].cpu')" | wc -w)" "$(expect '.[0].cpu as $cpu | map(select(.cpu == $cpu)) | length')"
	same "$(ids -C 4000)" ""
	same "$(ids --time "$(expect '"\(.[1].time_ns | nanos),\(.[3].time_ns | nanos)"')")" "b1 b2 e0 "
	same "$(ids --time "$(expect '",\(.[0].time_ns | nanos) \(.[5].time_ns | nanos),"')")" "b0 e2 "
	same "$(ids --time 50%/1)$(ids --time 50%-100%)" "b0 b1 b2 e0 e1 e2 "
	same "$(ids -c consumer --max-events 2)" "e0 e1 "
	same "$(show -c consumer -F time --reltime | sed -n 1p)" "    0.000000: "
}

@test "a live run selects too, and --max-events ends it" {
	same "$(btscript -c w1 -F comm hits 2 3 | tr -d ' ')" $'w1\nw1'
	run -0 btscript --max-events 3 -F event hits 1000000000000
	same "${lines[*]:0:3}" "sdt_hits:hit:  sdt_hits:hit:  sdt_hits:hit: "
	same "$(grep -c sdt_hits <<<"$output")" 3
}

@test "for a file, -e selects events and names arguments, and --filter applies" {
	same "$(ids -e 'sdt_span:e*')" "e0 e1 e2 "
	same "$(ids -e sdt_span:begin --filter 'text == "even"' -e sdt_span:end --filter 'id > 1')" "b0 b2 e2 "
	same "$(show -j -e 'sdt_span:begin(n:hex,word:bytes[2])' --filter 'n == 1' | jq -c .args)" '{"n":"0x1","word":"6f64"}'
	same "$(show -j -e 'sdt_span:begin(_,word)' --max-events 1 | jq -c .args)" '{"word":"even"}'
	refuses 2 "did you mean sdt_span:begin" show -e sdt_span:begn
	refuses 2 "was recorded with 1 argument, not 2" show -e 'sdt_span:end(a,b)'
	refuses 2 "was recorded as another type" show -e 'sdt_span:end(a:str)'
	refuses 2 "did you mean text" show -e sdt_span:begin --filter 'txt == "a"'
	refuses 2 "the counter cycles was not recorded" show --counters cycles
	refuses 2 "has the field addr" show -F +addr
}

@test "selection applies before -w" {
	show -e 'sdt_span:end(n)' --filter 'n != 0' --max-events 1 -w part
	same "$(btscript -i part -j | jq -c '[.comm, .args]')" '["consumer",{"n":1}]'
}

@test "CSV has a header and a column for each argument" {
	same "$(show -x,)" "comm,pid,tid,cpu,time,event,id,text
$(expect '.[] | [.comm, .pid, .tid, .cpu, (.time_ns | micros), .event, .args.id, .args.text] | join(",")')"
	same "$(show --format csv)" "$(show -x , --header)"
	same "$(show --format csv -x '\t' -F comm --deltatime --max-events 1)" $'comm\tdeltatime\nproducer\t0.000000'
	same "$(show --format json)" "$(show -j)"
	same "$(show --format text)" "$(show)"
}

@test "a Chrome trace has an instant for each event, and names its threads" {
	show --format chrome >trace
	same "$(jq -c '[.traceEvents[] | select(.ph == "i") | [.name, .tid, (.ts * 1000 | round), .args]]' trace)" \
		"$(expect 'map([.event, .tid, .time_ns, .args]) | tojson')"
	same "$(jq -c '[.traceEvents[] | select(.ph == "M") | .args.name]' trace)" '["producer","consumer"]'
}

@test "folded stacks count each distinct stack, and -G and --max-stack shorten them" {
	btscript -w stacks --call-graph dwarf,8K -e sdt_span:end span_shapes nested 3
	same "$(btscript -i stacks --format folded | sed 's/^span_shapes;_start;.*;main;//; s/^nested;//')" "descend;descend;descend;end 1
descend;descend;end 1
descend;end 1"
	same "$(btscript -i stacks --format folded --max-stack 2)" "span_shapes;descend;end 3"
	same "$(btscript -i stacks --format folded -G)" "span_shapes;end 3"
	same "$(btscript -i stacks -G | wc -l)" 3
	same "$(btscript -i stacks -F comm,sym --max-stack 2 --max-events 1; echo .)" $'span_shapes \n\t end\n\t descend\n\n.'
	same "$(btscript -i stacks -x, -F sym --max-stack 2 --max-events 1)" $'sym,stack\nend,end;descend'
	matches "$(btscript --format folded -e sdt_span:end span_shapes flood 5)" '^span_shapes;.*end 5$'
}

@test "text from the traced program stays text in every format" {
	local accent=$'\xc3\xa9' unknown=$'\xef\xbf\xbd'

	btscript -w hostile -e 'sdt_span:begin(_,text:str)' span_shapes hostile
	same "$(btscript -i hostile -F comm,trace | sed 's/([0-9a-f]*)/()/')" \
		'  =a "b",;\n\xff () text="@x\",\\\n\x1b[2J\xff'"$accent\""
	same "$(btscript -i hostile -F comm,trace -x,)" 'comm,text
"'\''=a ""b"",;\n\xff","'\''@x"",\\n\x1b[2J\xff'"$accent\""
	same "$(btscript -i hostile -j | jq -j '.comm, .args.text')" $'=a "b",;\n'$unknown$'@x",\\\n\e[2J'$unknown$accent
	same "$(btscript -i hostile --format chrome | jq -j '.traceEvents[1:][].args | .name // .text')" \
		"$(btscript -i hostile -j | jq -j '.comm, .args.text')"
	same "$(btscript -i hostile --format folded)" '=a_"b",:\n\xff;begin 1'
}

@test "--header comes before the lines, and --header-only stands alone" {
	local header

	header="# ========
# hostname : $(uname -n)
# os release : $(uname -r)
# cmdline : btscript -w $DATA -e $EVENTS span_shapes handoff 3
# event : name = sdt_span:begin, args = id text
# event : name = sdt_span:end, args = id"

	same "$(show --header)" "$header
# ========
#
$(show)"
	same "$(show --header-only)" "$header
# format : recording, version 1
# events : 6
# lost events : 0
# time of first sample : $(expect '.[0].time_ns | micros')
# time of last sample : $(expect '.[5].time_ns | micros')
# ========
#"
}

@test "--show-task-events tells of each thread's birth, name and exit" {
	local pid tid

	pid=$(expect '.[0].pid') tid=$(expect '.[0].tid')
	same "$(show --show-task-events --tid "$tid" -F event)" "PERF_RECORD_FORK($pid:$tid):($pid:$pid)
PERF_RECORD_COMM: producer:$pid/$tid
sdt_span:begin: 
sdt_span:begin: 
sdt_span:begin: 
$(show --show-task-events -F event | grep -F "PERF_RECORD_EXIT($pid:$tid):(")"
	same "$(btscript --show-task-events -j hits 1 | jq -rj '(.task // .event) + " "')" \
		"exec fork comm sdt_hits:hit exit exit "
}

@test "-o and --per-event-dump write files, and leave stdout to the command" {
	same "$(btscript -o out -F event -e "usdt:$WORKLOADS/hits:hits:hit" sh -c 'hits 1; echo mine')" mine
	same "$(<out)" "sdt_hits:hit: "
	cp "$DATA" data
	same "$(btscript -i data --per-event-dump)" ""
	same "$(cat data.sdt_span:begin.dump data.sdt_span:end.dump)" "$(show)"
	show --per-event-dump -o named -x, -F comm
	same "$(<named.sdt_span:end.dump)" $'comm\nconsumer\nconsumer\nconsumer'
	refuses 2 "would overwrite the input" btscript -i data -o ./data
	cmp data "$DATA"
	refuses 125 "cannot write to none/out" show -o none/out
	refuses 125 "No space left" show -o /dev/full
}

@test "with probes that name their file and no target, the whole system is traced" {
	cp "$WORKLOADS/hits" .
	spawn btscript -e usdt:./hits:hits:hit -F comm --max-events 2 -o out
	await is_running "$spawned"
	./hits 2
	reap "$spawned"
	same "$status $(tr -d ' \n' <out)" "0 w0w0"
}
