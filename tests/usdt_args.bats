#!/usr/bin/env bats
# The arguments of USDT probes, in every form that compilers give them.

load helpers
load probes

setup() {
	common_setup
	needs_bpf
}

@test "memory operands: indexed, at every width, and at the end of a page" {
	same "$(trace -e 'sdt_op:indexed,sdt_op:memory_*,sdt_op:page_end' -- operands)" "\
sdt_op:indexed arg1=3 arg2=6 arg3=12 arg4=23
sdt_op:memory_ones arg1=-1 arg2=-1 arg3=-1 arg4=-1 arg5=255 arg6=65535 arg7=4294967295 arg8=18446744073709551615
sdt_op:memory_signs arg1=-128 arg2=-32768 arg3=-2147483648 arg4=-9223372036854775808
sdt_op:page_end arg1=9"
}

@test "constants and registers keep their size and sign; 0 and 12 arguments are printed" {
	same "$(trace -e 'sdt_op:constants,sdt_op:twelve,sdt_op:none,sdt_op:register_*' -- operands)" "\
sdt_op:constants arg1=-1 arg2=-32768 arg3=-2147483648 arg4=-9223372036854775808 arg5=255 arg6=65535 arg7=4294967295 arg8=18446744073709551615
sdt_op:twelve arg1=1 arg2=2 arg3=3 arg4=4 arg5=5 arg6=6 arg7=7 arg8=8 arg9=9 arg10=10 arg11=11 arg12=12
sdt_op:none
sdt_op:register_ones arg1=-1 arg2=-1 arg3=-1 arg4=-1 arg5=255 arg6=65535 arg7=4294967295 arg8=18446744073709551615
sdt_op:register_signs arg1=-128 arg2=-32640 arg3=-2147450752 arg4=-9223372034707259264 arg5=128 arg6=32896 arg7=2147516544 arg8=9223372039002292352"
}

@test "an operand that cannot be read spoils only itself, and the probe is still counted" {
	same "$(trace -e sdt_op:unreadable -- operands)" \
		'sdt_op:unreadable arg1=? arg2=42 arg3=? arg4=-42 arg5=? arg6=?'
	same "$(count -e sdt_op:unreadable -- operands)" 'sdt_op:unreadable 1'
}

@test "globals are read where their symbol is known and unique, and never guessed" {
	local exact='sdt_op:globals arg1=-7 arg2=22 arg3=30 arg4=?'

	same "$(trace -e sdt_op:globals -- operands)" "$exact"
	same "$(trace -e sdt_op:globals -- operands_fixed)" "$exact"
	same "$(trace -e sdt_op:globals -- operands_stripped)" 'sdt_op:globals arg1=-7 arg2=? arg3=? arg4=?'
}

# bats test_tags=x86
@test "x86-64: high bytes, absolute addresses, thread-locals, and a global beside a long nop" {
	same "$(trace -e sdt_op:high_byte,sdt_op:absolute,sdt_op:thread_local,sdt_op:long_nop -- operands_fixed)" "\
sdt_op:high_byte arg1=1 arg2=254 arg3=-2
sdt_op:absolute arg1=-7 arg2=40
sdt_op:thread_local arg1=56 arg2=66
sdt_op:long_nop arg1=-7"
}

@test "the compiler's own operands are exact" {
	same "$(trace -e 'sdt_cc:*' -- operands)" "\
sdt_cc:integers arg1=-3 arg2=65533 arg3=-3 arg4=5
sdt_cc:reals arg1=1.5 arg2=-1.5
sdt_cc:memory arg1=40 arg2=22 arg3=66"
}

@test "floats are decimal, and NaN is null in JSON" {
	same "$(trace -e sdt_op:floats -- operands)" 'sdt_op:floats arg1=1.5 arg2=-0.25 arg3=nan'
	contains "$(btscript -j -e sdt_op:floats -- operands | tr -d ' ')" '"args":{"arg1":1.5,"arg2":-0.25,"arg3":null}'
}

@test "arguments of 3, 16 and 24 bytes" {
	local sixteen=000102030405060708090a0b0c0d0e0f

	same "$(trace -e sdt_op:sizes -- operands)" \
		"sdt_op:sizes arg1=131328 arg2=197121 arg3=$sixteen arg4=${sixteen}1011121314151617 arg5=?"
}

# bats test_tags=smoke,cross
@test "an untouched literal, an empty string, NULL and a bad pointer all differ" {
	same "$(trace -e 'sdt_text:string(s:str)' -- probe_strings)" 'sdt_text:string s="untouched"
sdt_text:string s=""
sdt_text:string s=NULL
sdt_text:string s=?'
}

@test "long strings are cut at --strlen, and the cut is marked" {
	lengths() {
		trace "$@" -e 'sdt_text:long(s:str)' -- probe_strings | awk -F'"' '{ printf "%d%s ", length($2), $3 }'
	}
	same "$(lengths --strlen 64)" '63 64 64... 64... 64... '
	same "$(lengths)" '63 64 65 256... 256... '
	same "$(lengths --strlen 5000)" '63 64 65 1000 5000 '
}

@test "a length argument bounds a buffer that has no NUL" {
	same "$(trace -e 'sdt_text:sized(s:str[len],len)' -- probe_strings)" 'sdt_text:sized s="abc" len=3
sdt_text:sized s="abcdef" len=6
sdt_text:sized s="" len=0'
}

@test "--list shows which arguments can be read" {
	matches "$(btscript --list sdt_op:globals -- operands_stripped)" \
		'^sdt_op:globals +arg1=s32 arg2=\? arg3=\? arg4=\? '
}
