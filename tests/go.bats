#!/usr/bin/env bats
# Probes in Go programs, which are found by Go's own tables.
# shellcheck disable=SC2154,SC2016

load helpers
load probes

SOURCE=$ROOT/tests/workloads/goroutines.go

setup() {
	common_setup
	needs_bpf
	cp "$WORKLOADS/goroutines_stripped" app
}

line_of() {
	echo "goroutines.go:$(grep -n "$1" "$SOURCE" | cut -d: -f1)"
}

counts_each_call() {
	local place events=()

	for place in main.{render,small,larger,descend,'(*cart).Add','\(\*cart\).Size',cart.Size,'re*er'} \
		"$(line_of 'func render')" "$(line_of 'once a goroutine')"; do
		events+=(-e "uprobe:./app:$place")
	done
	run -0 --separate-stderr count "${events[@]}" -e uretprobe:./app:main.descend,uretprobe:./app:main.fail ./app
	same "$(cut -d' ' -f2 <<<"$output" | xargs)$stderr" '20 60 40 200 1 20 20 20 20 20 200 10'
}

# bats test_tags=smoke,cross
@test "a call is counted once however the stack grows, and inlined or generic, in a stripped program" {
	counts_each_call
}

@test "and in one with its symbols" {
	cp "$WORKLOADS/goroutines" app
	counts_each_call
}

# bats test_tags=host
@test "and in one that is position-independent and was linked as C is" {
	GOCACHE=${GOCACHE:-${WORKLOADS%/*}/go-cache} go build -buildmode=pie -o app \
		-ldflags='-s -w -linkmode=external -extldflags=-fuse-ld=lld' "$SOURCE"
	counts_each_call
}

# bats test_tags=cross
@test "a call that is preempted as it starts is not counted again" {
	cp "$WORKLOADS/preempted" app
	same "$(count -e uprobe:./app:main.step,uprobe:./app:main.outer,uretprobe:./app:main.step ./app | cut -d' ' -f2 | xargs)" \
		'2000 2000 2000'
}

@test "arguments and results are in Go's registers, and a string takes two" {
	same "$(trace -e 'uprobe:./app:main.label(a,name:str,b),uretprobe:./app:main.label(rest:str,sum)' \
		-e 'uprobe:./app:main.(*cart).Add(_,name:str[size],size,n)' ./app)" "\
probe_app:main.label a=11 name=\"tea\" b=-33
probe_app:main.label__return rest=\"ea\" sum=-22
probe_app:main.(*cart).Add name=\"milk\" size=4 n=2"
	same "$(count -e 'uprobe:./app:main.label(_,name:str)' --filter 'name == "tea"' ./app)" 'probe_app:main.label 1'
	same "$(trace -e 'uprobe:./app:main.larger(a),uprobe:./app:main.small(n)' ./app | cut -d= -f2 | sort -u)" '?'
}

# Each of its calls has grown the stack and changed threads before it returns.
# bats test_tags=cross
@test "a span follows its goroutine across threads and stacks, live and in a recording" {
	local spans='map(select(.args.retval == .args.id * 100 + .args.depth)) | length'

	run -0 btscript --span 'uprobe:./app:main.descend(id,depth)' -j -o live ./app
	same "$output" ''
	same "$(jq -s "$spans" live)" 200
	btscript --span 'uprobe:./app:main.descend(id,depth)' -w recording ./app
	same "$(btscript -i recording --span uprobe:./app:main.descend -j -F +self |
		jq -s "map(select(.self_ns <= .duration_ns and (.args.depth == 0 or .self_ns < .duration_ns))) | $spans")" 200
}

@test "so does one between two functions, one with a filter, and one after a panic" {
	run -0 btscript --begin 'uprobe:./app:main.start(first)' --end 'uprobe:./app:main.finish(last)' -j -o spans ./app
	same "$output$(jq -s 'map(select(.args.first == .args.last)) | length' spans)" 20
	run -0 btscript --span 'uprobe:./app:main.descend(id,depth)' --filter 'depth == 4' -j -o spans ./app
	same "$output$(jq -s 'map(select(.args.retval == .args.id * 100 + 4)) | length' spans)" 20
	run -0 btscript --span 'uprobe:./app:main.fail(id)' -j -o spans ./app
	same "$output $(jq -s 'map(select(.args.retval == .args.id)) | length' spans)" 'btscript: spans that never ended: 10 10'
}

# A call that only yields may find one of the runtime's own goroutines waiting.
# bats test_tags=host
@test "the work of other goroutines is not in the counters or the --why of a span that was parked" {
	local span=(--span 'uprobe:./app:main.serve(parks)') file
	local known='[length, map(select(.counters["task-clock"] != null).args.parks), map(select(.why).args.parks)] |
		[.[0], (.[1] | unique), .[1] == .[2]]'

	cp "$WORKLOADS/parked" app
	btscript "${span[@]}" --counters task-clock --why -j ./app >live 2>errors
	matches "$(<errors)" '^btscript: spans that --why cannot explain, as their goroutine was parked: [23][0-9]$'
	btscript "${span[@]}" --counters task-clock --why -w data ./app
	btscript -i data "${span[@]}" --why -j >replayed
	for file in live replayed; do
		same "$(jq -sc "$known" $file)" '[40,[0],true]'
	done
	btscript -e uprobe:./app:main.serve,uretprobe:./app:main.serve --counters task-clock -w data ./app
	same "$(btscript -i data --span uprobe:./app:main.serve -j | jq -sc 'map(.counters[]) | [length, unique]')" '[40,[null]]'
}

@test "what Go's tables do not cover is refused" {
	refuses 2 'not written in Go' btscript -e uretprobe:./app:runtime.memmove ./app
	refuses 2 'inlined copies have no return' btscript -e uretprobe:./app:main.small ./app
	refuses 2 'PACKAGE.(*TYPE).NAME' btscript -e uprobe:./app:nothing_like_it ./app
	refuses 2 'did you mean main.render' btscript -e uprobe:./app:main.rendre ./app
}

# bats test_tags=host
@test "a program is unharmed by probes on the entries and returns of all its own functions" {
	run -0 count -e 'uprobe:./app:main.*,uretprobe:./app:main.*' ./app
	contains "$output" $'probe_app:main.survive 20\n'
	contains "$output" 'probe_app:main.survive__return 20'
}
