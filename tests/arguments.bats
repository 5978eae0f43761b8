#!/usr/bin/env bats
# Arguments by name: expressions, the types that debug information gives them, and what is refused.
# shellcheck disable=SC2154

load helpers
load probes

setup() {
	common_setup
	needs_bpf
}

# args FUNCTION(LIST) [FLAG...]: the arguments of each call, in $program.
args() {
	local program=${program:-typed_args}

	trace -e "${kind:-uprobe}:$program:$1" "${@:2}" -- "$program" 0 | cut -d' ' -f2-
}

# signatures BUILD LEAST: none of its values is wrong, and so many are right.
signatures() {
	run --separate-stderr python3 "$ROOT/tests/signatures.py" check 1 40 "$WORKLOADS/signatures_$1"
	echo "# $1: $output" >&3
	echo "$stderr"
	matches "$output" '^([0-9]+) right, [0-9]+ \?, 0 wrong$'
	between "${BASH_REMATCH[1]}" "$2" 10000
}

# bats test_tags=cross
@test "no argument of functions with random signatures is wrong, as gcc builds them" {
	signatures gcc_O0 500
	signatures gcc_O2 400
}

# bats test_tags=cross
@test "no argument of functions with random signatures is wrong, as clang builds them" {
	signatures clang_O0 400
	signatures clang_O2 200
}

# bats test_tags=smoke,cross
@test "members, elements and globals are read through pointers, and a NULL on the way gives ?" {
	same "$(args 'handle(req->path, req->tag, top=req->account->parent->balance, req->method, req->priority,
		req->is_urgent, req->weight, cell=req->grid[1][2], settings.name, n=len, own=hidden,
		req->body:str[n])' --filter 'n > 0 && (top == 1000 || method == BROKEN)')" \
		'path="/buy" tag="abcd" top=1000 method=PUT priority=-3 is_urgent=1 weight=2.5 cell=6 name="shop" n=10 own=11 body="hello, wor"
path=NULL tag="x" top=? method=BROKEN priority=0 is_urgent=0 weight=0 cell=0 name="shop" n=20 own=12 body=NULL'
}

# bats test_tags=host
@test "a star is every parameter with its type, and mixes with positions and expressions" {
	local program

	for program in typed_args typed_args_O0; do
		matches "$(args 'handle(*)')" $'^req=0x[0-9a-f]+ len=10 note="one"\nreq=0x[0-9a-f]+ len=20 note="two"$'
	done
	same "$(args 'handle(_, second:hex, *, req=req->id, text=note:str[req])' | head -n 1)" \
		'second=0xa len=10 note="one" req=1 text="o"'
	same "$(args 'attend(session->id, argv[1], first=**argv, m=method, same=arg3)')" 'id=42 argv="0" first=116 m=9 same=9'
}

# bats test_tags=host
@test "a return probe has a typed retval" {
	local kind=uretprobe

	same "$(args 'handle(*)' | xargs)" 'retval=-1 retval=-2'
	same "$(args 'handle(r=retval, settings.limit)' --filter 'r == -2')" 'r=-2 limit=64'
	same "$(args 'account_of(retval->parent->balance)')" 'balance=1000'
	refuses 2 'a parameter is gone when its function returns' btscript -e 'uretprobe:typed_args:handle(req->id)' true
}

# bats test_tags=host
@test "a USDT probe's arguments take casts, and an offset needs no debug information" {
	same "$(trace -e 'sdt_shop:request(((struct request *)arg1)->path, id=((request_t *) arg1)->id, n=arg2)' typed_args)" \
		$'sdt_shop:request path="/buy" id=1 n=10\nsdt_shop:request path=NULL id=2 n=20'
	same "$(program=typed_args_bare args 'handle(id=+0(arg1):s32, path=+0(+8(arg1)):str, tag=+16(arg1):str[3],
		port=+20(arg1):be16, back=-4(((int *)arg1)[1]):u8, also=*(int *)arg1, weight=+64(arg1):f64)' | head -n 1)" \
		'id=1 path="/buy" tag="abc" port=8080 back=? also=1 weight=2.5'
}

# Under a sanitizer it is the sanitizer's library that calls dlopen.
# bats test_tags=host,unsanitized
@test "a run that needs no debug information reads none" {
	local list

	for list in '' '(id=+0(arg1):s32, len)' '(req->id)'; do
		LD_DEBUG=files btscript -o out -e "usdt:typed_args:shop:request${list/req/((request_t *)arg1)}" typed_args 2>&1 |
			grep -c 'file=libdw.*dynamically loaded by .*btscript' >>loads || true
	done
	matches "$(xargs <loads)" '^0 0 [1-9]'
}

# bats test_tags=host
@test "a global is the one that the function's own file sees, and a library's may live in the program" {
	same "$(args 'session_open(h=hidden, level=library_level, settings.limit)')" 'h=22 level=3 limit=64'
	# On arm64 the compilers do not say where a thread-local is.
	[[ $(uname -m) != x86_64 ]] || same "$(args 'handle(t=turn)' | xargs)" 't=7 t=8'
	same "$(trace -e "uprobe:$WORKLOADS/libtyped_args.so:session_open(level=library_level)" typed_args_shared)" \
		'probe_libtyped_args:session_open level=3'
}

@test "what is behind a pointer is read even if the program has not touched its page" {
	same "$(args 'account_of(untouched.settings.limit)')" 'limit=99'
	same "$(args 'account_of(req->path, untouched.settings.limit)')" 'path="/buy" limit=99'
	same "$(args 'account_of(untouched.settings.name)')" 'name=NULL'
	same "$(count -e 'uprobe:typed_args:handle(untouched.settings.limit)' --filter 'limit == 99' typed_args)" \
		'probe_typed_args:handle 2'
}

NETWORK='handle(req->method, req->peer.port:be16, req->peer.address:ipv4, req->peer.address6:ipv6, *)'

# bats test_tags=host
@test "enums and addresses are spelt out in every format, live and from a recording" {
	local format event=uprobe:typed_args:$NETWORK

	btscript -w recording -e "$event" typed_args
	contains "$(args "$NETWORK")" 'method=PUT port=8080 address=10.0.0.1 address6=2001:db8::1 req=0x'
	contains "$(btscript -i recording)" 'method=BROKEN port=443 address=0.0.0.0 address6=:: req=0x'
	same "$(btscript -i recording -j | jq -c '.args | [.method, .port, .address, .address6]' | head -n 1)" \
		'["PUT",8080,"10.0.0.1","2001:db8::1"]'
	contains "$(btscript -i recording --format csv)" ',PUT,8080,10.0.0.1,2001:db8::1,'
	contains "$(btscript -i recording --format chrome)" '"method":"PUT","port":8080,"address":"10.0.0.1"'
	for format in text json csv; do
		same "$(btscript -i recording --format $format -e "$event")" "$(btscript -i recording --format $format)"
	done
	btscript -i recording -w copy
	same "$(btscript -i copy)" "$(btscript -i recording)"
	same "$(trace -i recording -e 'uprobe:typed_args:handle(m=method:int, req->port:be16)' | tail -n 1)" \
		'probe_typed_args:handle m=-2 port=443'
	refuses 2 'was recorded without id' btscript -i recording -e 'uprobe:typed_args:handle(req->id)'
	refuses 2 'recorded as another type' btscript -i recording -e 'uprobe:typed_args:handle(port:hex)'
}

# bats test_tags=host
@test "enums and addresses are filtered by name, the same in the kernel and on replay" {
	local filter event=uprobe:typed_args:$NETWORK

	btscript -w recording -e "$event" typed_args
	for filter in 'method == PUT' 'method > "GET"' 'method != -2' 'port == 8080' 'address == 10.0.0.1' \
		'address >= "10.0.0.0"' 'address6 == 2001:db8::1' 'address6 != "::"'; do
		same "$(args "$NETWORK" --filter "$filter" | cut -d' ' -f1)" method=PUT
		same "$(trace -i recording -e "$event" --filter "$filter" | cut -d' ' -f2)" method=PUT
	done
	same "$(args 'listen_on(address:ipv4, port:be16, six:ipv6)')" 'address=10.0.0.1 port=8080 six=2001:db8::1'
	refuses 2 'did you mean BROKEN?' btstat -e "$event" --filter 'method == BROKN' true
}

# bats test_tags=host
@test "a wrong expression gets the place, and the near names" {
	local probe=uprobe:typed_args:handle

	refuses 2 "struct peer has no member prot; did you mean port?
  $probe(req->peer.prot)
                                     ^" btstat -e "$probe(req->peer.prot)" true
	refuses 2 'it has balance, parent' btstat -e "$probe(req->account->zzzzzz)" true
	refuses 2 'did you mean settings?' btstat -e "$probe(setings.limit)" true
	refuses 2 'the function is int handle(struct request *req, size_t len, const char *note)' \
		btstat -e "$probe(x=qqqqqqq)" true
	refuses 2 'the type size_t has no members' btstat -e "$probe(len->x)" true
	refuses 2 'the array has 2 elements' btstat -e "$probe(req->grid[2])" true
	refuses 2 'did you mean request?' btstat -e "$probe(((struct reqest *)arg1)->id)" true
	refuses 2 'this has no type; cast it' btstat -e 'sdt_shop:request(arg1->id)' typed_args
	refuses 2 'reads memory at most 8 times' btstat -e "$probe(req->account$(printf -- '->parent%.0s' {1..7})->balance)" true
	refuses 2 'a length must be an integer' btstat -e "$probe(*, s=req->body:str[note])" true
	refuses 2 'typed_args_bare has no debug information' btstat -e 'uprobe:typed_args_bare:handle(*)' true
}

# bats test_tags=host
@test "damaged debug information is an error for a run that needs it" {
	local start

	cp "$WORKLOADS/typed_args" damaged
	start=$(readelf -SW damaged | sed -n 's/.* \.debug_info *PROGBITS *[0-9a-f]* \([0-9a-f]*\) .*/\1/p')
	head -c 64 /dev/zero | tr '\0' '\377' | dd of=damaged bs=1 seek=$((16#$start)) conv=notrunc status=none
	run btstat -e 'uprobe:./damaged:handle(req->id)' true
	contains "$output" 'debug information'
	((status == 2 || status == 125))
}

# bats test_tags=host
@test "--list shows each function's signature after its sites" {
	matches "$(btstat --list 'uprobe:typed_args:a[ct]*')" \
		'account_of +\[1 site in [^]]*\] struct account \*account_of\(const request_t \*req\)
.*attend +\[1 site in [^]]*\] void attend\(struct session \*session, char \*\*argv, enum method method\)$'
	matches "$(btstat --list 'uprobe:typed_args_bare:handle')" '\]$'
}

@test "the longest expressions load, as numbers and as text, with the longest filter" {
	local deep=req-\>account list filter='id == 2' i

	deep+=$(printf -- '->parent%.0s' {1..6})
	for i in {1..10}; do
		list+="n$i=$deep->balance,"
		filter+=" || n$i == 1 || n$i == 2 || n$i == 3"
	done
	same "$(args "handle($list req->id)" --filter "$filter")" "$(printf 'n%d=? ' {1..10})id=2"
	same "$(args "handle($list req->id, req->tag)" --filter 'tag == x && id == 2' --counters cs | cut -d' ' -f11,12)" \
		'id=2 tag="x"'
}

# bats test_tags=host
@test "a variable is right or ? at every instruction of a function, and has its value at a line" {
	local build program=./steps source=$ROOT/tests/fixtures/arguments/steps.c events

	for build in gcc\ -O{0,2} clang\ -O{0,2}; do
		$build -g "$source" -o steps
		events=$(objdump -d --disassemble=work steps |
			awk -F'[:\t]' '/^ +[0-9a-f]+:/ && NF > 3 { printf "%suprobe:./steps:0x%s(*)", n++ ? "," : "", substr($1, match($1, /[^ ]/)) }')
		trace -e "$events" ./steps 2>errors | grep -o ' first=.*' >seen
		between "$(wc -l <seen)" 10 100
		same "$(grep -vE '^ first=(5|\?) second=(100|\?) text=("hey"|\?)$' seen)" ''
		contains "$(trace -e "uprobe:./steps:steps.c:$(grep -n probed "$source" | cut -d: -f1)(n=second, t=text)" ./steps)" \
			' n=100 t="hey"'
	done
	gcc -O0 -g "$source" -o steps
	contains "$(trace -e 'uprobe:./steps:steps.c:9(d=doubled)' ./steps)" ' d=10'
}

# bats test_tags=host
@test "a clone's arguments are found where they have moved, by name and by position" {
	gcc -O2 -g "$ROOT/tests/fixtures/arguments/steps.c" -o steps
	contains "$(nm steps)" cloned.constprop
	same "$(trace -e 'uprobe:./steps:cloned(a:s32, b:s32, c:s32, *)' ./steps | grep -o ' a=.*')" \
		$' a=7 b=? c=2 always=7 unused=? value=2\n a=7 b=? c=3 always=7 unused=? value=3'
}

# bats test_tags=host
@test "C++ has references, bases and namespaces, and each overload has its own parameters" {
	local build

	for build in g++ clang++ 'g++ -gsplit-dwarf' 'g++ -gdwarf-4 -fdebug-types-section'; do
		$build -g "$ROOT/tests/fixtures/arguments/cart.cc" -o cart
		same "$(trace -e 'uprobe:./cart:shop::Cart::add(this=this->id, *, at.y, l=limit)' ./cart | grep -o ' this=.*')" \
			$' this=7 count=5 color=Blue at=? y=2 l=12\n this=7 price=? amount=9 y=? l=12'
	done
	g++ -g -gsplit-dwarf "$ROOT/tests/fixtures/arguments/cart.cc" -o cart
	rm ./*.dwo
	refuses 2 '.dwo' btstat -e 'uprobe:./cart:main(*)' true
}

# bats test_tags=host
@test "Go's parameters, members and first result have their names, and its strings are strings" {
	needs_program go
	GOCACHE=${GOCACHE:-$BATS_RUN_TMPDIR/go} go build "$ROOT/tests/fixtures/arguments/handler.go"
	same "$(trace -e 'uprobe:./handler:main.handle(r=r->Next->Path, *, body.len),uretprobe:./handler:main.handle(*)' ./handler 2>errors)" \
		'probe_handler:main.handle r="/b" name="bob" ratio=? n=-5 body=? len=2
probe_handler:main.handle__return retval="ob"'
}

# bats test_tags=cross
@test "a result and a position have their declared width and sign, in lines, filters, tables and recordings" {
	local result=(-e uretprobe:widths:as_int) run=(-- widths)

	same "$(trace -e 'uretprobe:widths:as_*' "${run[@]}" | cut -d' ' -f2 | xargs)" \
		'retval=-1 retval=-2 retval=255 retval=18446744073709551615 retval=-3 retval=16 retval=? retval=?'
	same "$(trace -e 'uprobe:widths:takes(a,b:int,c)' "${run[@]}")" 'probe_widths:takes a=-1 b=-2 c=4294967295'
	same "$(count "${result[@]}" --filter 'retval == -1' -e uprobe:widths:takes --filter 'arg1 < 0' "${run[@]}" | xargs)" \
		'probe_widths:as_int__return 1 probe_widths:takes 1'
	matches "$(btscript "${result[@]}" --by retval "${run[@]}")" ' -1\b'
	btscript -w data "${result[@]}" "${run[@]}"
	same "$(trace -i data -e probe_widths:as_int__return --filter 'retval < 0')" 'probe_widths:as_int__return retval=-1'
	same "$(trace -e 'uretprobe:widths:as_int(retval:s64)' "${run[@]}")" 'probe_widths:as_int__return retval=4294967295'
}
