# shellcheck shell=bash
# Disks of a test's own. A file that loads this calls remove_loops in its teardown.

# make_loop VARIABLE: sets it to the path of a new disk of 16 MiB.
make_loop() {
	local file=$BATS_TEST_TMPDIR/disk${#loops[@]}

	[[ -e /dev/loop-control ]] || missing "loop devices"
	truncate -s 16M "$file"
	loops+=("$(losetup --find --show "$file")")
	export "$1=${loops[-1]}"
}

remove_loops() {
	((${#loops[@]} == 0)) || losetup --detach "${loops[@]}"
}

loops=()
