# shellcheck shell=bash disable=SC2154
# Merging the rings.

merge_rings() {
	command merge "$1" >>"merge$1"
}

merge() {
	heading "Merging rings (ns a record)"
	interleave "$runs" "merge_rings 2" "merge_rings 256"
	# The heap is eight times as deep.
	within "256 rings, to 2" merge256 merge2 8
}
