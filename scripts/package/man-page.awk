# SPDX-License-Identifier: MIT
#
# Gives a Markdown manual the shape of a man page. The title is dropped, the line after it becomes
# the NAME section, and the other headings move up a level. A table, which would not fit a terminal,
# becomes a list with an entry for each row.

function split_row(cells,    row, count, i) {
	row = $0
	gsub(/\\\|/, "\001", row)
	gsub(/^\| *| *\|$/, "", row)
	count = split(row, cells, / *\| */)
	for (i = 1; i <= count; i++)
		gsub(/\001/, "|", cells[i])
	return count
}

function print_row(    cells, count, text, i) {
	count = split_row(cells)
	for (i = 2; i <= count; i++)
		if (cells[i] != "")
			text = text (text == "" ? "" : "  \n  ") \
				(count > 2 ? "*" columns[i] ":* " : "") cells[i]
	print "**" cells[1] "**\n: " text "\n"
}

# A link cannot be followed, so the man page that it leads to is named after its text.
function name_links(    done, rest, target) {
	for (rest = $0; match(rest, /\]\([a-z-]+\.md[^)]*\)/); rest = substr(rest, RSTART + RLENGTH)) {
		target = substr(rest, RSTART + 2)
		target = substr(target, 1, index(target, ".") - 1)
		done = done substr(rest, 1, RSTART + RLENGTH - 1)
		if (target in page_of && done !~ "\\[" target "\\][^]]*$")
			done = done " (" page_of[target] ")"
		else if (target in page_of)
			sub(/\[[^[]*$/, page_of[target], done)
	}
	$0 = done rest
}

BEGIN {
	for (i = split(pages, files, " "); i; i--) {
		split(files[i], parts, ".")
		manual = parts[1]
		sub(/^bttools-/, "", manual)
		page_of[manual] = parts[1] "(" parts[2] ")"
	}
}

NR == 1 { print "# NAME"; next }
NR == 3 { sub(/\.$/, ""); print name " - " tolower(substr($0, 1, 1)) substr($0, 2); next }

/^ *```/ { in_code = !in_code }
in_code { print; next }

{ name_links() }

/^\|/ && ++rows == 1 { split_row(columns) }
/^\|/ && rows > 2 { print_row() }
/^\|/ { next }
{ rows = 0 }

/^## / { $0 = toupper($0) }
/^##/ { $0 = substr($0, 2) }
{ print }
