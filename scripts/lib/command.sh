# shellcheck shell=sh
# SPDX-License-Identifier: MIT
#
# What the bt-* commands share: options, errors, input and output. A command sets $lib to this
# directory and defines usage(). The awk programs find the value of --NAME in $bt_NAME.

# Bytes, not characters, and a decimal point: every awk then behaves alike.
export LC_ALL=C
export bt_command="${0##*/}" bt_input=- bt_output=- bt_event=

say() {
	printf '%s: %s\n' "$bt_command" "$1" >&2
}

fail() {
	say "$1"
	exit 125
}

wrong_call() {
	say "$1 (see $bt_command --help)"
	exit 2
}

# Sets $name and $default from the row of $table for a flag such as -o or --output.
find_option() {
	for row in $table; do
		name=${row#*,} default=${row#*=}
		name=${name%%=*}
		if [ "$1" = "--$name" ] || [ "$1" = "-${row%%,*}" ]; then
			return
		fi
	done
	wrong_call "unknown option '$1'"
}

set_option() {
	if [ "$name" = event ] && [ -n "$bt_event" ]; then
		bt_event=$bt_event,$1
	else
		export "bt_$name=$1"
	fi
}

set_input() {
	[ "$bt_input" = - ] || wrong_call "give one file to read, not '$bt_input' and '$1'"
	bt_input=$1
}

# parse_options TABLE ARGUMENT...
# A row of TABLE is [LETTER],NAME=[DEFAULT]. An option whose default is "no" takes no value.
parse_options() {
	table=$1
	shift
	for row in $table; do
		export "bt_${row#*,}"
	done
	while [ $# -gt 0 ]; do
		case $1 in
		-h | --help)
			usage
			exit
			;;
		--)
			shift
			break
			;;
		--*=* | -[!-]?*)
			case $1 in
			--*) flag=${1%%=*} value=${1#*=} ;;
			*) value=${1#??} flag=${1%"${1#??}"} ;;
			esac
			find_option "$flag"
			[ "$default" != no ] || wrong_call "$flag takes no value"
			set_option "$value"
			;;
		-?*)
			find_option "$1"
			if [ "$default" = no ]; then
				set_option yes
			else
				[ $# -gt 1 ] || wrong_call "$1 needs a value"
				shift
				set_option "$1"
			fi
			;;
		*) set_input "$1" ;;
		esac
		shift
	done
	for file; do
		set_input "$file"
	done
}

# check_option NAME VALUE PATTERN WHAT: VALUE must match the extended regular expression.
check_option() {
	printf '%s\n' "$2" | tr '\n' ' ' | grep -qE "^($3) \$" || wrong_call "--$1 takes $4, not '$2'"
}

# Makes the input standard input, and sets $scratch to a directory that goes when the command does.
begin() {
	if [ "$bt_input" != - ]; then
		[ -e "$bt_input" ] || fail "cannot read $bt_input: no such file"
		[ ! -d "$bt_input" ] || fail "cannot read $bt_input: it is a directory"
		[ -r "$bt_input" ] || fail "cannot read $bt_input: permission denied"
		exec <"$bt_input"
	elif [ -t 0 ]; then
		wrong_call "name a file to read, or pipe into this command"
	fi
	scratch=$(mktemp -d) || fail "cannot make a temporary directory; check TMPDIR"
	draft=
	trap 'rm -rf "$scratch" ${draft:+"$draft"}' EXIT
	trap 'exit 129' HUP
	trap 'exit 130' INT
	trap 'exit 143' TERM
	# Ctrl-C reaches the whole pipeline. It is meant for the tracer, whose last lines we await.
	if [ "$bt_input" = - ] && [ -p /dev/stdin ]; then
		trap '' INT
	fi
}

# A trace may not be repeatable, so an output that cannot be written is refused before it is read.
check_output() {
	[ "$bt_output" != - ] || return 0
	[ ! -d "$bt_output" ] || fail "cannot write $bt_output: it is a directory"
	[ "$(readlink -f -- "$bt_output")" != "$(readlink -f -- "$bt_input")" ] ||
		wrong_call "-o would overwrite the input, $bt_input"
	[ -w "$bt_output" ] || { [ ! -e "$bt_output" ] && [ -w "$(dirname -- "$bt_output")" ]; } ||
		fail "cannot write $bt_output: no such directory, or permission denied"
}

# save NAME COMMAND...: runs the command with its output in $scratch/NAME, and returns whether it
# succeeded. The writing is left to cat, since gnuplot does not notice a full disk.
save() {
	file=$scratch/$1
	shift
	failed=$({ { "$@" || echo command >&3; } | cat 2>/dev/null >"$file" || echo write >&3; } 3>&1)
	case $failed in
	*write*) fail "cannot write in ${scratch%/*}; make room there, or set TMPDIR to another directory" ;;
	esac
	[ -z "$failed" ]
}

# run_awk NAME...: runs these files of $lib as one program, with its output in $scratch/result.
run_awk() {
	set -- base text csv json "$@"
	for part; do
		set -- "$@" -f "${lib:?}/$part.awk"
		shift
	done
	save result "${AWK:-awk}" "$@" || exit 125
}

# Whether the output is a plain file, present or not, beside which another can be made.
is_replaceable() {
	case $bt_output in
	- | /dev/std* | /dev/fd/* | /proc/*) return 1 ;;
	esac
	target=$(readlink -f -- "$bt_output") && [ -w "${target%/*}/" ] &&
		{ [ -f "$target" ] || [ ! -e "$target" ]; }
}

# Puts a copy of a file in the place of $target, in one step, with the owner and mode that it had.
replace() {
	draft=$(mktemp "${target%/*}/.$bt_command.XXXXXX") && cat "$1" >"$draft" || return
	if [ -e "$target" ]; then
		chown "$(stat -c %u:%g "$target")" "$draft" 2>/dev/null
		chmod "$(stat -c %a "$target")" "$draft"
	else
		chmod '=rw' "$draft"
	fi && mv -f "$draft" "$target"
}

# Only a complete result replaces the output.
deliver() {
	if is_replaceable; then
		replace "$1"
	elif [ "$bt_output" = - ]; then
		cat "$1"
	else
		cat "$1" >"$bt_output"
	fi || [ $? -eq 141 ] || fail "cannot write the output; make room for it, or give another file to -o"
}
