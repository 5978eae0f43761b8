#!/usr/bin/env bats
# The tests themselves: none passes over a sanitizer's report.
# bats file_tags=host,unsanitized

load helpers

@test "a report of ASan or UBSan fails its test, though a pipe has dropped the status" {
	local fault

	cc -fsanitize=address -fsanitize=undefined -fno-sanitize-recover=all -x c -o faulty - <<-'EOF'
		#include <stdlib.h>
		int main(int argc, char **argv)
		{
			static char *volatile block;

			block = malloc(1);
			switch (*argv[1]) {
			case 'b': free(block); return *block;
			case 'o': return 0x7ffffffe + argc;
			case 'l': block = NULL;
			}
			return 0;
		}
	EOF
	{
		echo "load $ROOT/tests/helpers"
		for fault in block overflow leak none; do
			printf '@%s %s { %s %s | cat; }\n' test $fault "$PWD/faulty" $fault
		done
	} >inner.bats
	run -1 env -i PATH="${PATH#*"$BATS_LIBEXEC":}" bats --tap inner.bats
	same "$(grep -E '^(not )?ok' <<<"$output" | xargs)" 'not ok 1 block not ok 2 overflow not ok 3 leak ok 4 none'
}
