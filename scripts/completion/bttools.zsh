#compdef btstat btscript
# SPDX-License-Identifier: MIT
#
# Flags and what they take come from --help, and events from --list.

# Prints the words that --help gives for the value with this name.
_bttools_words() {
	$tool --help 2>/dev/null |
		awk -v name="$1:" '/^Values/ { on = 1 } on && /^  [A-Z]/ { here = $1 == name; $1 = "" } here'
}

# Prints the events that start so. With -p or -t on the line, that target's probes are added.
_bttools_events() {
	local flag

	{
		$tool --list "$1*"
		for flag in -p -t; do
			(($+opt_args[$flag])) && $tool --list "$1*" $flag $opt_args[$flag]
		done
	} 2>/dev/null | cut -d' ' -f1
}

_bttools_spans() {
	_bttools_events "${1/#syscalls:/syscalls:sys_enter_}" | sed -nE '/^[uk]probe:/p
		s/^syscalls:sys_enter_/syscalls:/p; s/^((usdt:|sdt_).*[^_])__?(start|begin|entry)$/\1/p'
}

# Completes the last item of a list, which is a value with the name that is the last argument.
_bttools_item() {
	local name=$argv[-1] expl
	local -a choices

	compset -P '*[,{]'
	[[ $name == FIELD ]] && compset -P '*[-+:]'
	if [[ $PREFIX != *:*:* ]] && compset -P '(usdt|uprobe|uretprobe):'; then
		_files -S :
		return
	fi
	choices=($(_bttools_words $name))
	case $name in
	EVENT) choices+=($(_bttools_events $PREFIX)) ;;
	SPAN) choices+=($(_bttools_spans $PREFIX)) ;;
	esac
	_description values expl ${name:l}
	compadd "$expl[@]" -S '' -- ${(M)choices:#*:}
	compadd "$expl[@]" -- ${choices:#*:}
	((compstate[nmatches]))
}

local tool=${~words[1]} line flag value action match mbegin mend MATCH MBEGIN MEND
local -a specs

for line in ${(f)"$($tool --help 2>/dev/null)"}; do
	[[ $line =~ '^  (-.|  )[, ] (--[a-z0-9-]+)( [^ a-z][^ ]*| [^ ]+\|[^ ]+)?[^ ]* +(.*)$' ]] || continue
	value=${match[3]# }
	case $value in
	*EXPR\') action='_bttools_item EVENT' ;;
	PID*) action='_sequence _pids' ;;
	FILE*) action=_files ;;
	DIR*) action='_files -/' ;;
	*\|*) action="(${value//\|/ })" ;;
	*) action="_bttools_item ${value%%[^A-Z]*}" ;;
	esac
	for flag in ${match[1]:#  }${value:++} $match[2]${value:+=}; do
		[[ $flag == -* ]] &&
			specs+=("*${flag}[${match[4]//(#m)[\[\]\\]/\\$MATCH}]${value:+:${value//:/\\:}:$action}")
	done
done

_arguments -s -S -A '-*' $specs '*::command:_normal'
