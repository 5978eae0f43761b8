#!/usr/bin/env bats
# The recipes that need what not every host's kernel has.

load guest
load ../recipes

@test "Find a kernel function's latency by file name" {
	cp "$WORKLOADS/kernel_calls" .
	follow_recipe
	same "$(awk '$1 == "odd" || $1 == "even" { print $1, $2 }' <<<"$output" | sort | xargs)" "even 100 odd 100"
}
