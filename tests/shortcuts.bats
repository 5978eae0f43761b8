#!/usr/bin/env bats
# What the kernel pairs and sums is what the stages would have. A recording takes no shortcut.
# shellcheck disable=SC2016,SC2154

load helpers

ITEM='sdt_random:item(key:str,n,wide)'
JOB='sdt_random:job(id,key:str,n,wide)(status)'
STEP='uprobe:random_spans:step(id:s64,key:str,n:s64)(status:s32)'

setup() {
	common_setup
	needs_bpf
	cp "$WORKLOADS"/random_spans .
}

# record EVENT_FLAG... -- ARGUMENT...: for the tests that follow, which trace the same.
record() {
	events=("${@:1:$# - 2}")
	read -ra work <<<"${*: -1}"
	btscript "${events[@]}" -w data -- ./random_spans "${work[@]}"
}

# both JQ FLAG...: the two give the same, but for their order, and have the same to say.
both() {
	btscript "${events[@]}" "${@:2}" -j -o live -- ./random_spans "${work[@]}" 2>live.errors
	btscript "${events[@]}" "${@:2}" -j -o replayed -i data 2>replayed.errors
	[[ -s replayed ]]
	same "$(jq -c "$1" live | sort)" "$(jq -c "$1" replayed | sort)"
	same "$(<live.errors)" "$(<replayed.errors)"
	# jq rounds large numbers.
	[[ $1 != . ]] || same "$(sort live)" "$(sort replayed)"
}

# stalled FLAG...: the tool reads nothing while the workload runs.
stalled() {
	RANDOM_STALLS=1 btscript --buffer-size 4K "$@" -- ./random_spans "${work[@]}"
}

# bats test_tags=smoke,cross
@test "hits are summed by strings, numbers and names" {
	record -e "$ITEM" -- '1 3 60 40 odd'
	both . --by key,comm --value n --hist
	both . --by n --value wide -c r0,renamed1
}

# bats test_tags=host
@test "shapes, cuts, intervals and limits leave the sums as they are" {
	record -e "$ITEM,syscalls:sys_enter_lseek,task:task_rename" -F +uid -- '2 3 400 500 odd'
	both . --by event,key:shape --value wide --hist
	both . --by newcomm,fd --value offset --top 5 --sort key
	both '[(.key.thread | sub("-[0-9]+$"; "")), .count, .sum]' --by thread --value n
	both '[(.key.process | sub("-[0-9]+$"; "")), .key.uid, .count]' --by process,uid
	btscript -i data --value n -j >whole
	btscript "${events[@]}" --by key,cpu --value n -I 1 --top 3 --max-keys 20 -j -o live -- \
		./random_spans "${work[@]}"
	same "$(jq -sc '[(map(.count) | add), (map(.sum) | add), (map(.min // 0) | min), (map(.max) | max)]' live)" \
		"$(jq -c '[.count, .sum, .min, .max]' whole)"
}

# bats test_tags=smoke,cross
@test "spans are summed by what their begins and ends have, however they nest" {
	record --span "$JOB" --span "$STEP" -- '3 2 40 8 odd'
	both . --by event,key,status --value n --hist
	both '[.key, .count]' --by comm
}

# bats test_tags=smoke
@test "a span's filter passes the same spans, with the same arguments" {
	record --span "$STEP" --span "$JOB" -- '4 2 40 8 odd'
	both '[.event, .comm, .args]' --filter '(n < 0 || key == "/kab*") && status != 1 && key != "/k/0"'
	both . --filter 'comm == "r1" || wide > 1000000' --by key --value status
}

# bats test_tags=host
@test "a span has the values of --with from its begin, and system calls pair beside probes" {
	record --with 'sdt_random:user(name:str)' --span syscalls:lseek --span "$JOB" -- '5 3 300 8 odd'
	both '[.event, .args]' --filter 'status == 0'
	both '[.key, .count]' --by name,event
	both . --by event,ret --value offset
	events=(--with 'sdt_random:user(name:str)' --span syscalls:lseek)
	both . --filter 'errno == EBADF && fd == -7 && offset < 0' --by errno,whence --value fd
}

# bats test_tags=host
@test "own times add up to the outer spans, though those inside got no records" {
	# One round is all inside the slow span. Only there is the key one that the kernel cannot sum by.
	btscript --span 'sdt_random:slow,sdt_random:job()(duration),uprobe:random_spans:step()(duration)' \
		--by event,duration --value self -j -o table -- ./random_spans 6 32 1
	same "$(jq -s 'map(.sum_ns) | add' table)" \
		"$(jq -s 'map(select(.key.event == "sdt_random:slow") | .key.duration * .count) | add' table)"
	between "$(jq -s 'map(.count) | add' table)" 100 1000
}

# bats test_tags=host
@test "a slow span among quick ones has its begin's arguments and counters" {
	RANDOM_SLEEPS=1 btscript --span "sdt_random:slow(thread),$JOB,$STEP" --slower 250ms \
		--counters blocked-time -F +self -j -o lines -- ./random_spans 6 2 20
	same "$(jq -c 'select(.event == "sdt_random:slow") |
		[.args.thread, .self_ns < .duration_ns, .counters."blocked-time" > 1e8]' lines | sort | xargs)" \
		'[0,true,true] [1,true,true]'
}

# bats test_tags=host
@test "calls pair across longjmp, tail calls, and the threads of a coroutine" {
	local scene

	for scene in longjmp coroutine tail recursion; do
		events=(--span "uprobe:returns_gcc_O2:${scene}_*[!d](id)")
		btscript "${events[@]}" -w data -- returns_gcc_O2 $scene
		btscript "${events[@]}" --by event,id,retval --value id -o replayed -i data 2>replayed.errors
		btscript "${events[@]}" --by event,id,retval --value id -o live -- returns_gcc_O2 $scene 2>live.errors
		same "$(cat live live.errors)" "$(cat replayed replayed.errors)"
		between "$(wc -l <live)" 3 300
	done
}

# bats test_tags=host
@test "rows that outgrow the kernel's room are all there" {
	btscript -e 'sdt_paired:request_start(_,path:str,size)' --by path --value size --top 1 -j -o table -- \
		paired 400000 200000
	same "$(jq -sc '[(map(.count) | add), .[0].count, (map(.sum) | add)]' table)" \
		"[400000,2,$(awk 'BEGIN { for (i = 0; i < 400000; i++) sum += i * 7919 % 10007; printf "%d", sum }')]"
}

# bats test_tags=unsanitized
@test "a table loses nothing with the least of buffers, nor do quick spans fill them" {
	record -e "$ITEM" --span "$JOB,$STEP" -- '7 2 500 100'
	stalled "${events[@]}" --by event,key --value n --hist -I 10000000 -j -o live 2>errors
	same "$(jq -c 'del(.interval)' live)" "$(btscript "${events[@]}" -i data --by event,key --value n --hist -j | jq -c .)"
	same "$(<errors)" ''
	run -0 stalled --span "$JOB,$STEP" --slower 1000s
	same "$output" ''
	run -0 stalled --span "$JOB" --filter 'key == "none" || status > 2'
	same "$output" ''
	run -0 stalled --span "$JOB" --slower 1000s -c r1,nobody
	same "$output" "btscript: -c nobody matched nothing; it takes a thread's whole name"
}

# bats test_tags=smoke,cross,unsanitized
@test "the programs load with every shortcut, and with the longest strings" {
	local filter='key == "a" || duration > 1 || n == 2 || n == 3 || comm == "b*"'

	btscript --span "$STEP" --filter "$filter" --span "$JOB,syscalls:openat" -e "$ITEM" \
		--by process,key,cgroup --slower 1us -I 1000 --strlen 65536 -c r0 -o out -- ./random_spans 1 1 1
	btscript --span "$STEP" --filter "$filter" --counters task-clock,page-faults -g -o out -- \
		./random_spans 1 1 1
}
