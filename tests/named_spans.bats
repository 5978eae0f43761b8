#!/usr/bin/env bats
# --span, --from, --unended, self, and what --key and --filter do for spans.

load helpers

setup() {
	common_setup
	needs_bpf
	cp "$WORKLOADS/pool" .
}

# Records a run of pool with these flags, and prints its replay with the same flags, in JSON.
# replayed 'SHAPE COUNT' FLAG...
replayed() {
	local words

	read -ra words <<<"$1"
	shift
	btscript -w data "$@" ./pool "${words[@]}" </dev/null
	btscript -i data -j "$@"
}

# bats test_tags=smoke
@test "--span finds a pair of USDT probes by its name, and takes a list for each end" {
	local flags=(--span 'sdt_pool:job(id,shard)(_,status)')
	local expected='["sdt_pool:job",{"status":500,"id":0,"shard":0}]
["sdt_pool:job",{"status":200,"id":1,"shard":1}]'

	same "$(btscript -j "${flags[@]}" ./pool queue 2 | jq -c '[.event, .args]')" "$expected"
	same "$(replayed 'queue 2' "${flags[@]}" | jq -c '[.event, .args]')" "$expected"
	matches "$(btscript --span 'usdt:./pool:*:*' -F event,trace ./pool queue 1)" \
		'^sdt_pool:job: \([0-9a-f]+\) arg1=0 arg2=0 duration=[0-9.]+$'
}

# bats test_tags=host
@test "--span on a function ends at its return, and reads any file that has both probes" {
	btscript -w data -e 'uprobe:./pool:work(id),uretprobe:./pool:work' ./pool queue 3
	btscript -i data -j >hits
	for name in uprobe:./pool:work probe_pool:work 'probe_pool:*'; do
		same "$(btscript -i data -j --span "$name" | jq -c '[.event, .args.id, .args.retval, .duration_ns]')" \
			"$(jq -sc 'range(3) as $i | ["probe_pool:work", $i, 2 * $i, .[2 * $i + 1].time_ns - .[2 * $i].time_ns]' hits)"
	done
}

# bats test_tags=host
@test "a span's filter names its begin, its end and its duration" {
	local job='sdt_pool:job(id,shard)(_,status)'

	same "$(btscript -j --span "$job" --filter 'status == 500 && shard != 0 && duration >= 2000000' \
		./pool queue 16 | jq .args.id | xargs)" '5 10'
	same "$(btscript -j --span uprobe:./pool:work --filter 'arg1 > 1 && retval < 8' ./pool queue 6 |
		jq .args.arg1 | xargs)" '2 3'
	same "$(btscript --span "$job" --filter 'duration < 2000000' ./pool queue 3)" ''
	refuses 2 "unknown name 'sharp'; did you mean shard?" \
		btscript --span "$job" --filter 'sharp > 1' ./pool queue 1
	refuses 2 "unknown name 'id'" \
		btscript --span "$job" --span uprobe:./pool:work --filter 'id > 1' ./pool queue 1
}

# bats test_tags=host
@test "self is a span's duration less that of the spans directly inside it" {
	btscript -j --span uprobe:./pool:root,uprobe:./pool:branch,uprobe:./pool:leaf ./pool tree 20 >out
	same "$(jq -s 'length' out)" 160
	# Each tree ends in the order: leaf leaf branch leaf leaf branch leaf root.
	same "$(jq -s '[range(20) as $i | .[8 * $i:8 * $i + 8] | map(.duration_ns) as $d | map(.self_ns) ==
		[$d[0], $d[1], $d[2] - $d[0] - $d[1], $d[3], $d[4], $d[5] - $d[3] - $d[4], $d[6],
		 $d[7] - $d[2] - $d[5] - $d[6]]] | all' out)" true
	same "$(btscript -j --begin sdt_pool:job__start --end sdt_pool:job__done --span uprobe:./pool:work \
		-F +self ./pool queue 1 | jq -s '.[1].duration_ns - .[1].self_ns - .[0].duration_ns')" 0
	matches "$(btscript --span uprobe:./pool:root -F trace,self ./pool tree 1)" ' duration=([0-9.]+) self=[0-9.]+$'
	same "$(btscript --span uprobe:./pool:root -x, -F self ./pool tree 1 | head -n 1)" duration,self
}

# bats test_tags=host
@test "--from starts a span where its work was queued" {
	local flags=(--from 'uprobe:./pool:enqueue(id,path:str)' --span 'uprobe:./pool:work(id)' --key id)

	replayed 'queue 5' "${flags[@]}" >out
	same "$(jq -c .args out | head -n 2 | xargs)" '{retval:0,id:0,path:/even} {retval:2,id:1,path:/odd}'
	same "$(jq -c '[.queued_ns, .duration_ns]' out)" "$(btscript -i data -j | jq -sc '
		group_by(.args.id // .args.retval / 2)[] | map(.time_ns) | [.[1] - .[0], .[2] - .[0]]')"
	matches "$(btscript -i data "${flags[@]}" --max-events 1)" ' duration=[0-9.]+ queued=[0-9.]+$'
	run --separate-stderr btscript -j "${flags[@]:0:2}" --filter 'id != 1' "${flags[@]:2}" ./pool queue 3
	same "$(jq .args.id <<<"$output" | xargs)" '0 2'
	same "$stderr" 'btscript: spans left out because no hit of --from had their key: 1'
}

# bats test_tags=host
@test "--key joins several arguments, and each end may have a filter" {
	local job='sdt_pool:job__start(id,shard)'

	same "$(btscript -j --begin 'uprobe:./pool:enqueue(id)' --end 'sdt_pool:job__done(id)' --key id+id \
		./pool queue 3 | jq -c .args | xargs)" '{id:0} {id:1} {id:2}'
	run --separate-stderr btscript -j --begin 'uprobe:./pool:enqueue(id)' --end "$job" --key id+id,id+shard \
		./pool queue 5
	same "$(jq .args.id <<<"$output" | xargs)" '0 1 2'
	contains "$stderr" 'ends without a begin: 2'
	set -- --begin "$job" --filter 'shard == 0' --end "$job" --filter 'shard != 1 && id > 0 && id != 3'
	same "$(btscript -j "$@" ./pool queue 7 | jq -c '[.args.begin_id, .args.id]' | xargs)" '[0,2] [3,5]'
	same "$(replayed 'queue 7' "$@" | jq -c '[.args.begin_id, .args.id]' | xargs)" '[0,2] [3,5]'
}

# bats test_tags=host
@test "--unended gives the hung request with its stack, cut where the run ends" {
	local flags=(--span 'sdt_pool:job(id)' --unended) input

	mkfifo input
	exec {input}<>input
	spawn btscript -w data "${flags[@]}" ./pool hang 3 <input {input}>&-
	await test -e hung
	kill -TERM "$spawned"
	reap "$spawned"
	btscript -i data -j "${flags[@]}" >out
	same "$(jq -c '[.event, .comm, .args, .stack[0].sym, .duration_ns > 0]' out)" \
		'["sdt_pool:job","stuck",{"id":99,"partial":1},"hang",true]'
	same "$(jq '.time_ns - .duration_ns' out)" "$(btscript -i data -j | jq -s '.[-1].time_ns')"
	run -0 btscript "${flags[@]}" -G -F comm,trace ./pool hang 3 </dev/null
	matches "$output" '^ +stuck \([0-9a-f]+\) id=99 partial=1 duration=[0-9.]+$'
}

# bats test_tags=host
@test "wrong spans are refused before the command starts" {
	refuses 2 'no end that is plain to see' btscript --span sched:sched_switch ./pool tree 1
	refuses 2 '--span sdt_pool:jab: ' btscript --span sdt_pool:jab ./pool tree 1
	refuses 2 'expected ) after the arguments of the end' btscript --span 'sdt_pool:job(a)(b' ./pool tree 1
	refuses 2 'sdt_pool:job is among the events twice' btscript --span sdt_pool:job --span 'sdt_pool:*' ./pool tree 1
	refuses 2 'as in EVENT(id,size)(id)' btscript --span 'sdt_pool:job(id)' --key id ./pool tree 1
	refuses 2 'differ in length' btscript --span 'sdt_pool:job(a,b)(a)' --key a+b,a ./pool tree 1
	refuses 2 '--from needs --key' btscript --from uprobe:./pool:enqueue --span sdt_pool:job ./pool tree 1
	refuses 2 '--unended needs spans' btscript --unended ./pool tree 1
	contains "$(btscript --span sdt_pool:job ./pool tree 1 2>&1)" 'sdt_pool:job matched nothing'
}

@test "a function's result has its type from debug information, and is a register without" {
	cp "$WORKLOADS/typed_args" .
	strip -g -o bare typed_args
	same "$(btscript -j --span uprobe:./typed_args:handle,uprobe:./typed_args:listen_on ./typed_args |
		jq -c .args | xargs)" "{retval:-1} {retval:-2} {}"
	same "$(btscript -j --span uprobe:./bare:handle ./bare | jq '.args.retval % 4294967296' | xargs)" \
		"4294967295 4294967294"
}
