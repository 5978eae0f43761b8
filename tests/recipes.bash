# shellcheck shell=bash
# What the tests of docs/recipes*.md share.

# Prints the command under the heading that this test is named after.
recipe() {
	awk -v heading="## $BATS_TEST_DESCRIPTION" '
		/^## / { is_here = $0 == heading }
		is_here && (sub(/^\$ /, "") || continues) { print; continues = /[\\|,]$/ }
	' "$ROOT"/docs/recipes*.md
}

follow_recipe() {
	local command

	command=$(recipe)
	[[ -n $command ]]
	run bash -o pipefail -c "$command"
	# shellcheck disable=SC2154
	echo "$output"
	same "$status" 0
}
