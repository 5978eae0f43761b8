# shellcheck shell=bash disable=SC2154
# Profiles of a Python program.

python_profiles() {
	local program=(./python3.11 -S busy.py)

	inside unsampled "${program[@]}"
	inside by_us btscript --python -e cpu-clock --freq 99 --format folded -o out "${program[@]}"
	grep -q ';level49;.*;level0 ' out || die "--python has no stack of the program"
	if command -v py-spy >/dev/null; then
		rm out
		# It may fail once the program has gone.
		py-spy record -r 99 -f raw -o out -- "${program[@]}" >/dev/null 2>errors || true
		grep -q ';level49 .*;level0 ' out || die "py-spy has no stack of the program"
		grep -xE '[0-9]+\.[0-9]+' errors >>by_spy.inside
	fi
}

python() {
	heading "Python 50 calls deep, 99 Hz (seconds inside)"
	cp /usr/bin/python3.11 "$here/busy.py" .
	interleave $((runs * 12 + 1)) python_profiles
	within "--python, to untraced" by_us.inside unsampled.inside 1.01
	[[ ! -e by_spy.inside ]] || within "  py-spy, to untraced" by_spy.inside unsampled.inside
}
