# SPDX-License-Identifier: MIT
# shellcheck shell=bash
#
# Completion of btstat and btscript, for bash-completion. Flags and what they take come from --help,
# and events from --list.

# Prints a line for each flag: its long name, its letter or "-", and the name of its value if any.
_bttools_flags() {
	"$1" --help 2>/dev/null |
		sed -nE 's/^    /  -,/; s/^  (-.?), +(--[a-z0-9-]+)( [^ a-z][^ ]*| [^ ]+\|[^ ]+)?([[ ].*)?$/\2 \1\3/p'
}

# Prints the words that --help gives for the value with this name.
_bttools_words() {
	"$tool" --help 2>/dev/null |
		awk -v name="$1:" '/^Values/ { on = 1 } on && /^  [A-Z]/ { here = $1 == name; $1 = "" } here'
}

# Prints the events that start so. With -p or -t on the line, that target's probes are added.
_bttools_events() {
	local i

	{
		"$tool" --list "$1*"
		for ((i = 1; i < ${#words[@]} - 1; i++)); do
			[[ ${words[i]} != -[pt] ]] || "$tool" --list "$1*" "${words[@]:i:2}"
		done
	} 2>/dev/null | cut -d' ' -f1
}

_bttools_spans() {
	_bttools_events "${1/#syscalls:/syscalls:sys_enter_}" | sed -nE '/^[uk]probe:/p
		s/^syscalls:sys_enter_/syscalls:/p; s/^((usdt:|sdt_).*[^_])__?(start|begin|entry)$/\1/p'
}

# Prints what may stand for the value with this name, if it starts with the second argument.
_bttools_choices() {
	local path

	_bttools_words "$1"
	if [[ $2 =~ ^(usdt|uprobe|uretprobe):([^:]*)$ ]]; then
		compgen -f -- "${BASH_REMATCH[2]}" | while read -r path; do
			[[ -d $path ]] && echo "${2%%:*}:$path/" || echo "${2%%:*}:$path:"
		done
	elif [[ $1 == EVENT ]]; then
		_bttools_events "$2"
	elif [[ $1 == SPAN ]]; then
		_bttools_spans "$2"
	fi
}

# Completes the last item of a list, which is a value with this name.
_bttools_item() {
	local word=${cur#[\'\"]} item name names

	item=${word##*[,\{]}
	[[ $1 != FIELD ]] || item=${item##*[-+:]}
	read -rd '' -a names < <(_bttools_choices "$1" "$item")
	for name in "${names[@]}"; do
		[[ $name != "$item"* ]] || COMPREPLY+=("${word%"$item"}$name")
	done
	[[ ${COMPREPLY[0]:-} != *[:/] ]] || compopt -o nospace
	# Within quotes, a colon does not start a word.
	[[ $word != "$cur" ]] || __ltrim_colon_completions "$cur"
}

# Takes the name of a flag's value.
_bttools_value() {
	case $1 in
	*EXPR\') [[ $cur != *\{* ]] || _bttools_item EVENT ;;
	PID*) _pids ;;
	FILE*) _filedir ;;
	DIR*) _filedir -d ;;
	*\|*) mapfile -t COMPREPLY < <(IFS='|' compgen -W "$1" -- "$cur") ;;
	?*) _bttools_item "${1%%[,(]*}" ;;
	esac
}

_bttools() {
	local cur prev words cword split tool name letter value i
	local -A takes=()

	_init_completion -s -n : || return
	__expand_tilde_by_ref 'words[0]'
	tool=${words[0]}
	while read -r name letter value; do
		takes[$name]=$value
		[[ $letter == - ]] || takes[$letter]=${takes[$name]}
	done < <(_bttools_flags "$tool")

	# The first word that is neither a flag nor its value starts the command to run.
	for ((i = 1; i < cword; i++)); do
		[[ ${words[i]} == -?* && ${words[i]} != -- ]] || break
		[[ -z ${takes[${words[i]}]:-} ]] || ((i++))
	done

	if ((i > cword)) || { ((i == cword)) && $split; }; then
		_bttools_value "${takes[$prev]:-}"
	elif ((i == cword)) && [[ $cur == -* ]]; then
		mapfile -t COMPREPLY < <(compgen -W "${!takes[*]}" -- "$cur")
	else
		[[ ${words[i]} == -- ]] && ((i++))
		COMP_WORDS=("${words[@]}") COMP_CWORD=$cword
		_command_offset "$i"
	fi
}

complete -F _bttools btstat btscript
