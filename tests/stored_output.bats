#!/usr/bin/env bats
# Fixed recordings print the same bytes in every release. Never regenerate tests/fixtures/formats.
# bats file_tags=host

load helpers

@test "fixed recordings print what they always did, in every format" {
	local words changed=()

	cp "$ROOT"/tests/fixtures/formats/*.data .
	while read -ra words; do
		status=0
		btscript -i "${words[1]}.data" "${words[@]:2}" >out 2>errors || status=$?
		cat out errors - <<<"status $status" |
			diff -a "$ROOT/tests/fixtures/formats/${words[0]}.out" - || changed+=("${words[0]}")
	done < <(grep -v '^#' "$ROOT/tests/fixtures/formats/cases")
	same "${changed[*]}" ""
	[[ -s out ]]
}
