#!/usr/bin/env bats
# The manuals keep up with the option tables.
# bats file_tags=host

load helpers

# names_all PAGE FLAG...
names_all() {
	local page=$1 flag lacking=()

	shift
	(($# > 10))
	for flag; do
		grep -qE -- "(^|[^-[:alnum:]])$flag([^-[:alnum:]]|$)" "$ROOT/docs/$page" || lacking+=("$flag")
	done
	same "$page lacks: ${lacking[*]}" "$page lacks: "
}

@test "each manual names every flag of its tool" {
	local tool flags

	for tool in btstat btscript; do
		mapfile -t flags < <("$tool" --help |
			sed -nE 's/^  ((-.), |    )(--[[:alnum:]-]+).*/\2\n\3/p' | grep .)
		names_all "$tool.md" "${flags[@]}"
	done
}

@test "the page of differences names every perf flag that a tool refuses" {
	local tool flags

	for tool in btstat btscript; do
		mapfile -t flags < <(sed -nE '/option_absent absent/,/^};/s/^\t\{ [^,]+, "([^"]+)".*/--\1/p' \
			"$ROOT/user/cmd/${tool}_options.c")
		names_all perf-differences.md "${flags[@]}"
	done
}

@test "the first screen of --help has the common tasks" {
	local tool screen

	for tool in btstat btscript; do
		screen=$("$tool" --help | sed '/^Target/,$d')
		between "$(wc -l <<<"$screen")" 10 23
		between "$(wc -L <<<"$screen")" 1 80
		between "$(grep -c "^  $tool " <<<"$screen")" 8 20
	done
}

# The words that btscript's --help, and so its completion, has for a value.
values() {
	btscript --help | awk -v name="$1:" '/^Values/ { on = 1 } on && /^  [A-Z]/ { here = $1 == name; $1 = "" } here' |
		xargs -n 1 | sort
}

# names FILE SED_SCRIPT: those that the script picks from a source file.
names() {
	sed -nE "$2" "$ROOT/user/$1" | sort
}

@test "--help lists the values that the sources have" {
	same "$(values FORMAT)" "$(names script/formats.c 's/.*\[FORMAT_\w+\] = \{ "(\w+)".*/\1/p')"
	same "$(values FIELD)" "$(names model/field.h '/F_HOST/,/NR_LINE_FIELDS/s/^\tF_(\w+),/\L\1/p')"
	same "$(values COLUMN | grep -vx key)" \
		"$(names stages/tables/table_columns.c 's/.*\{ "(\w+)", MEASURE_.*/\1/p' | grep -vx queued)"
	same "$(values EVENT | grep -vx mem:)" \
		"$(names parse/spec/event_spec.c '/probe_forms\[\] =/,/^};/s/.*\{ "([a-z]+:)".*/\1/p')"
	same "$(btstat --help | grep '^  EVENT:')" "$(btscript --help | grep '^  EVENT:')"
}

@test "every key that --help lists makes a table" {
	needs_bpf
	btscript -j -o out --by "$(values KEY | grep -vx all | paste -sd,)" hits 3
	same "$(jq -r '.key | keys[]' out | sort -u)" "$(values KEY | grep -vx all)"
}

@test "each page opens with one sentence, which names its man page, and is linked from the README" {
	local page

	for page in "$ROOT"/docs/*.md; do
		matches "$page: $(sed -n 3,4p "$page")" $': [^][\n]{10,100}\\.$'
		grep -qF "(docs/${page##*/})" "$ROOT/README.md" || same "$page" "a page that the README links to"
	done
}

@test "every link between pages leads to a page and a heading" {
	local page link file broken=()

	for page in "$ROOT"/README.md "$ROOT"/docs/*.md; do
		while read -r link; do
			file=${link%%#*}
			file=${page%/*}/${file:-${page##*/}}
			[[ -e $file ]] && { [[ $link != *#* ]] ||
				sed -nE 's/^#+ //; T; s/[^[:alnum:] _-]//g; s/ /-/g; s/.*/\L&/p' "$file" |
				grep -qxF -- "${link#*#}"; } || broken+=("${page##*/}: $link")
		done < <(grep -oP '\]\(\K(?!https?:)[^) ]+(?=\))' "$page")
	done
	same "${broken[*]}" ""
}
