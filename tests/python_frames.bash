# shellcheck shell=bash
# What the tests of --python share. They run a private copy of PYTHON.

PYTHON=${PYTHON:-/usr/bin/python3.11}
MARK=syscalls:sys_enter_getsid

setup() {
	common_setup
	needs_bpf
	[[ -x $PYTHON ]] || missing "$PYTHON"
	cp "$PYTHON" python
	cp "$ROOT/tests/fixtures/python/scenes.py" .
	export PYTHONHOME=${PYTHON%/bin/*} PYTHONDONTWRITEBYTECODE=1
}

# Asks jq about `out`. `python` gives a stack as scenes.py prints it, and `names` all its symbols.
ask() {
	jq -r 'def python: map(select(.lang == "python") | "\(.sym) \(.srcline)") | join(";");
		def names: map(.sym // "?") | join(" "); '"$1" out
}

# has_only_native_frames WHAT: and one note, which says that the Python is that.
has_only_native_frames() {
	btscript --python -j -o out -e $MARK -- ./python -S -c 'import os; os.getsid(0); os.getsid(0)' 2>errors
	same "$(wc -l <errors)" 1
	contains "$(<errors)" "/python is $1, so its stacks have only native frames"
	same "$(ask '.stack | python')" ""
	same "$(ask '.stack | names' | grep -c 'PyEval_EvalCode .* _start$')" 2
}
