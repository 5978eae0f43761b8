#!/usr/bin/env bats
# A run that does not start leaves the files of -o, -w and --prometheus alone.

load stat

setup() {
	common_setup
	needs_bpf
	mkdir files
	echo new >files/kept
	echo old >files/kept.old
	echo dump >"files/kept.$CALL.dump"
	EVENT="usdt:$WORKLOADS/scripted:scripted:call"
	BEFORE=$(grep -r '' files | sort; ls -A files)
}

is_not_found() {
	run -127 "$@"
	contains "$output" "cannot run"
}

untouched() {
	same "$(grep -r '' files | sort; ls -A files)" "$BEFORE"
}

@test "a command that cannot run costs no file, and makes none" {
	local file tool

	touch plain
	echo '#!/nonexistent' >script
	chmod +x script
	for file in files/{kept,none}; do
		for tool in "btstat -e cs "{-o,"--append -o",--prometheus} "btscript -e $EVENT "{-o,-w,"--per-event-dump -o"}; do
			# shellcheck disable=SC2086
			is_not_found $tool "$file" -- ./script
			untouched
		done
	done
	refuses 126 "cannot run ./plain" btstat -e cs -o files/kept -- ./plain
	is_not_found btscript -e "$EVENT" -w files/kept -p $$ -- ./mistyped
	refuses 125 "--pre failed" btstat -e cs -o files/none --pre false -- true
	untouched
}

@test "a large file is spared too, and is emptied by a run that starts" {
	truncate -s 32M large
	is_not_found btscript -e "$EVENT" -o large -- ./mistyped
	same "$(stat -c %s large)" $((32 << 20))
	btscript -F event -e "$EVENT" -o large -- scripted a=calls:1
	same "$(<large)" "$CALL: "
}

@test "a file that cannot be written is refused before the command starts" {
	local tool file

	ln -s missing/file dangling
	for tool in "btstat -e cs "{-o,--prometheus} "btscript -e $EVENT "{-o,-w}; do
		for file in missing/file files /proc/file dangling; do
			# shellcheck disable=SC2086
			refuses 125 "$file" $tool "$file" -- touch ran
			[[ ! -e ran ]]
		done
	done
}

@test "a run that starts replaces the files, even if it has no event" {
	btscript -e "$EVENT" -w files/kept -- true
	same "$(<files/kept.old)" new
	btscript -i files/kept -o files/kept.old
	btscript -e "$EVENT" -o files/none -- true
	same "$(cat files/kept.old files/none)" ""
	run -1 count -e cs -- false
	same "$(pick event)" cs
}

@test "a replay with a wrong filter or type costs no file, however late its event comes" {
	local file flag late=syscalls:sys_enter_exit_group

	btscript -w in.data -e "$EVENT(n),$late" -- scripted a=calls:5000
	for file in files/{kept,none}; do
		for flag in -o -w; do
			refuses 2 "--filter for $CALL" btscript -i in.data "$flag" "$file" -e "$CALL" --filter 'n == "one"'
			refuses 2 "--filter for $CALL" btscript -i - "$flag" "$file" -e "$CALL" --filter 'n == "one"' < <(cat in.data)
			refuses 2 "as another type" btscript -i in.data "$flag" "$file" -e "$CALL(n:str)"
			refuses 2 "--filter for $late" btscript -i in.data "$flag" "$file" -e "$CALL" -e "$late" \
				--filter 'error_code == "one"'
			untouched
		done
	done
	btscript -i in.data -o out -e "$CALL" --filter 'n < 7'
	same "$(wc -l <out)" 7
}
