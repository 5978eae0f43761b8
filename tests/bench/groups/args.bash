# shellcheck shell=bash disable=SC2154
# Reading arguments.

# read_arg NAME EVENT [FLAG...]
read_arg() {
	inside "$1" "${on_one_cpu[@]}" btscript -o out -e "$2" "${@:3}" typed_args "$FEW_HITS"
	expect "$1: lines" "$(lines_in out)" $(($# > 2 ? 0 : FEW_HITS))
	await_keepers
}

# count_requests NAME [FLAG...]
count_requests() {
	inside "$1" "${on_one_cpu[@]}" btstat -x, -o out -e 'sdt_shop:request__start(path:str)' "${@:2}" causes quick "$FEW_HITS"
	expect "$1: hits" "$(awk -F, '/sdt/ { print $1 }' out)" "$FEW_HITS"
	await_keepers
}

print_requests() {
	inside printed_string "${on_one_cpu[@]}" btscript -o out -e 'sdt_shop:request__start(path:str)' causes quick "$FEW_HITS"
	expect "lines with a string" "$(lines_in out)" "$FEW_HITS"
	await_keepers
}

# Neither attaches: each stops once it knows where the member is.
find_member() {
	local program=$build/large-program/usr/bin/python3.11d

	measure ours_find btscript --list "uprobe:$program:PyObject_GetAttr(v->ob_type->tp_name)" >out
	expect "btscript's signatures" "$(grep -c 'PyObject \*name' out)" 1
	measure perf_find perf probe -x "$program" -D 'PyObject_GetAttr v->ob_type->tp_name:string' >out
	grep -q tp_name= out || die "perf probe found no member"
}

args() {
	local usdt=sdt_shop:request function=uprobe:typed_args:handle
	local register="$usdt(_,n)" member="$usdt(n=((request_t*)arg1)->account->balance)"

	heading "Arguments by name (seconds)"
	interleave $((runs * 6 + 1)) "read_arg register $register" "read_arg member $member" \
		"read_arg near $usdt(n=((request_t*)arg1)->id)" \
		"read_arg register_test $register --filter n==0" "read_arg member_test $member --filter n==0"
	within "a member two pointers away, to a register" member.inside register.inside 1.1
	within "  the same in a filter that rejects" member_test.inside register_test.inside 1.1
	within "  to a member one pointer away" member.inside near.inside
	interleave "$runs" "read_arg parameter $function(_,n)" "read_arg its_member $function(req->account->balance)"
	within "  where the kernel steps over the instruction" its_member.inside parameter.inside 1.1
	interleave $((runs * 6 + 1)) "count_requests plain_count" 'count_requests read_string --filter path!="/nowhere"' print_requests
	within "a short string in a filter, to a plain count" read_string.inside plain_count.inside 1.15
	within "  the same string printed" printed_string.inside plain_count.inside
	interleave "$runs" find_member
	at_most "finding it in 24 MB of program and DWARF" ours_find.wall 1
	faster "  perf probe" ours_find.wall perf_find.wall
}
