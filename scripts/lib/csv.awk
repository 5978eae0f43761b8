# SPDX-License-Identifier: MIT
#
# CSV as the tools, perf and spreadsheets write it. The row at hand is Cell[1..NrCells], and
# Column[] maps the names of a header, in lower case, to their places.

function split_row(line,    i, end)
{
	if (!index(line, "\"")) {
		NrCells = split(line, Cell, "[" Separator "]")
	} else {
		split("", Cell)
		line = line Separator
		for (NrCells = 0; line != ""; line = substr(line, end + 1)) {
			# perf quotes nothing, so a quote that encloses no cell is part of a name.
			if (match(line, "^ *\"([^\"]|\"\")*\" *[" Separator "]"))
				end = RLENGTH
			else
				end = index(line, Separator)
			Cell[++NrCells] = unquote(substr(line, 1, end - 1))
		}
	}
	if (line ~ /[ \t\240]/)
		for (i = 1; i <= NrCells; i++)
			if (Cell[i] ~ /^[ \t\302]|[ \t\240]$/)
				Cell[i] = trim(Cell[i])
}

function unquote(cell)
{
	if (cell !~ /^ *".*" *$/)
		return cell
	gsub(/^ *"|" *$/, "", cell)
	gsub(/""/, "\"", cell)
	return cell
}

# Or the fence of a block that was copied from Markdown.
function is_blank_row(line)
{
	return line ~ /^([ \t,;|"\032]*|```[a-z]*)$/
}

# Not #REF! and its kin, which a spreadsheet leaves where a value was.
function is_comment(line)
{
	return line ~ /^#/ && line !~ /^#[A-Z][A-Z0-9\/]+([!?,;\t|]|$)/
}

# Splits the line at the nth separator that a file may have. Returns 0 when all have been tried.
# The comma is last, since the others go with decimal commas.
function try_separator(line, nth)
{
	Separator = substr("\t;|,", nth, 1)
	if (Separator != "")
		split_row(line)
	return Separator != ""
}

# Takes the line as the header, if it is one: every header has a time column.
function read_header(line,    nth, i, name)
{
	while (try_separator(line, ++nth)) {
		split("", Column)
		# Of two columns with one name, a field comes before an argument and a duration after.
		for (i = 1; i <= NrCells; i++) {
			name = tolower(Heading[i] = cell_text(Cell[i]))
			gsub(/[ _]/, "-", name)
			if (name != "" && (!(name in Column) || name == "duration"))
				Column[name] = i
		}
		if (NrCells > 1 && "time" in Column) {
			for (NrColumns = NrCells; Cell[NrColumns] == "";)
				NrColumns--
			Header = line
			return 1
		}
	}
	split("", Column)
	return 0
}

# Splits a line below the header. Returns 0 if it holds no data.
function read_row(line,    i)
{
	if (is_blank_row(line) || line == Header)
		return 0
	split_row(line)
	if (is_comment(line) && !is_number(column("time")))
		return 0
	for (i = NrColumns + 1; i <= NrCells; i++)
		if (Cell[i] != "")
			fail_here(NrCells " cells under " NrColumns " headings; quote any cell that holds " \
				quoted(Separator))
	return 1
}

# Drops the apostrophe that keeps a spreadsheet from taking text for a formula.
function cell_text(cell)
{
	return cell ~ /^'[-=+@]/ ? substr(cell, 2) : cell
}

function column(name)
{
	return name in Column ? cell_text(Cell[Column[name]]) : ""
}

function is_number(text)
{
	return text ~ /^\+?[.,]?[0-9]([0-9.,' ]|\302\240|\342\200[\257\231])*([eE][-+]?[0-9]+)?$/
}

# Times settle what 1,234 means elsewhere in the file: they have decimals, and come first.
function time_value(text, what)
{
	if (DecimalMark == "" && is_number(text) && match(text, /[.,][0-9]+$/))
		DecimalMark = substr(text, RSTART, 1)
	return number(text, what)
}

function number(text, what,    digits, mark)
{
	if (text ~ /^[0-9]+$/ || (DecimalMark == "." && text ~ /^[0-9]+\.[0-9]+$/))
		return text + 0
	digits = text
	gsub(/['+ ]|\302\240|\342\200[\257\231]/, "", digits)
	if (digits ~ /^[1-9][0-9]?[0-9]?[.,][0-9][0-9][0-9]$/) {
		mark = DecimalMark == "" && Separator == "," ? "." : DecimalMark
		if (mark == "")
			fail_here(what " " quoted(text) " may have decimals or thousands; " \
				"save the numbers without digit grouping")
		if (!index(digits, mark))
			gsub(/[.,]/, "", digits)
	} else if (digits ~ /^[1-9][0-9]?[0-9]?(,[0-9][0-9][0-9])+(\.[0-9]*)?$/) {
		gsub(/,/, "", digits)
	} else if (digits ~ /^[1-9][0-9]?[0-9]?(\.[0-9][0-9][0-9])+(,[0-9]*)?$/) {
		gsub(/\./, "", digits)
	}
	sub(/,/, ".", digits)
	if (digits !~ /^([0-9]+\.?[0-9]*|\.[0-9]+)([eE]-?[0-9][0-9]?)?$/)
		fail_here(what (text == "" ? " is missing" : " " quoted(text) " is not a number"))
	return digits + 0
}
