#!/usr/bin/env bats
# Installing from a clone and from the Debian package, and running with the source gone.
# bats file_tags=host,unsanitized

load helpers

# The clone is of a repository made from this tree, so that what is not yet committed is tested too.
setup_file() {
	local git=(git -c user.name=test -c user.email=test@localhost)

	needs_program git
	needs_program lowdown
	needs_program dpkg-shlibdeps
	cd "$BATS_FILE_TMPDIR" || return
	"${git[@]}" init -q --bare origin
	"${git[@]}" --git-dir=origin --work-tree="$ROOT" add -A
	"${git[@]}" --git-dir=origin --work-tree="$ROOT" commit -qm tree
	"${git[@]}" clone -q "file://$PWD/origin" clone

	unset MAKEFLAGS BUILD WORKLOADS
	make -s -C clone -j "$(nproc)" install PREFIX="$PWD/prefix"
	make -s -C clone install DESTDIR="$PWD/staged root"
	make -s -C clone deb
	git -C clone status --porcelain >untracked
	mv clone/build/bttools_*.deb package.deb
	dpkg-deb -x package.deb package
	rm -rf clone origin
}

# Runs both headline commands, a table, --why and the bt-* commands with nothing of this tree on PATH.
does_the_main_job() {
	needs_bpf
	cp "$WORKLOADS"/{hits,event_loop,causes} .
	PATH=$1/bin:/usr/bin:/bin

	run -0 btstat -I 1000 --per-thread -x, -e sdt_hits:hit -- ./hits 1000 2
	same "$(awk -F, '$2 ~ /^w[01]-/ { sum += $3 } END { print sum }' <<<"$output")" 2000
	run -0 btscript --deltatime -e 'sdt_app:begin(id,path:str)' -- ./event_loop 1
	matches "$output" 'worker-0 .* 0\.000000: sdt_app:begin: .* id=0 path="/index"$'
	run -0 btscript --span 'sdt_shop:request(path:str)' --by path --sort key -- ./causes mixed 5 1
	same "$(awk 'NR > 1 { print $1, $2 }' <<<"$output" | xargs)" '/ping 5 /render 5 /search 5'
	run -0 btscript --span 'sdt_shop:request(path:str)' --slower 20ms --why -- ./causes mixed 1 50
	matches "$output" 'blocked  futex[^;]* in cache_get < search < handle < serve; woken by compactor-'

	for command in "$ROOT"/scripts/bt-*; do
		run -0 "${command##*/}" --help
		contains "$output" "${command##*/}"
	done
}

@test "the tools work as installed from a clone" {
	does_the_main_job "$BATS_FILE_TMPDIR/prefix"
}

@test "the tools work as packaged" {
	does_the_main_job "$BATS_FILE_TMPDIR/package/usr"
}

@test "building leaves the clone clean" {
	same "$(<"$BATS_FILE_TMPDIR/untracked")" ""
}

@test "lintian finds nothing wrong with the package" {
	needs_program lintian
	lintian --allow-root --fail-on error,warning "$BATS_FILE_TMPDIR/package.deb"
}

@test "the package has the version of the tools" {
	same "btstat $(dpkg-deb -f "$BATS_FILE_TMPDIR/package.deb" Version)" "$(btstat --version)"
}

@test "the package depends on each library that the tools link or load" {
	local depends libraries library package

	depends=$(dpkg-deb -f "$BATS_FILE_TMPDIR/package.deb" Depends)
	# Zydis's name is put together at run time.
	libraries=$(strings "$BATS_FILE_TMPDIR"/package/usr/bin/{btstat,btscript} |
		sed -nE 's/^(lib[[:alnum:]]+\.so\.)([0-9]+|%d\.%d)$/\1\2/p' | sed 's/%.*/?.?/' | sort -u)
	contains "$libraries" libbpf.so.1
	contains "$libraries" libdw.so.1
	while read -r library; do
		package=$(dpkg -S "*/$(gcc -dumpmachine)/$library" | sed -n '1s/:.*//p')
		matches " $depends," " ${package:-$library}[ ,]"
	done <<<"$libraries"
}

@test "every command and every manual has a man page, which formats without warnings" {
	local name manuals

	needs_program man
	mapfile -t manuals < <(basename -s .md "$ROOT"/docs/*.md |
		grep -vxE 'btstat|btscript|architecture|changelog|development|internals|performance|recording-format')
	for name in "$BATS_FILE_TMPDIR"/prefix/bin/* "${manuals[@]/#/bttools-}"; do
		name=${name##*/}
		MANWIDTH=80 LC_ALL=C.UTF-8 run -0 --separate-stderr \
			man --warnings -M "$BATS_FILE_TMPDIR/prefix/share/man" "$name"
		contains "$output" "$name"
		same "$stderr" ""
	done
	contains "$(man -M "$BATS_FILE_TMPDIR/prefix/share/man" btstat)" "bttools-events(7)"
}

@test "uninstall removes all that install put under DESTDIR, and nothing else" {
	cp -a "$BATS_FILE_TMPDIR/staged root" "a root"
	[[ -x "a root/usr/local/bin/btstat" ]]
	touch "a root/usr/local/bin/other"
	make -s -C "$ROOT" uninstall DESTDIR="$PWD/a root"
	same "$(find "a root" ! -type d)" "a root/usr/local/bin/other"
}
