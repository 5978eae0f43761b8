# SPDX-License-Identifier: MIT
#
# Reads the interval CSV of btstat (with or without --header, or --wide) and of perf stat, and hands
# its rows to ticks.awk.

function read_counts(line)
{
	if (CountLayout == "")
		find_count_layout(line)
	if (CountLayout == "bare")
		read_bare_row(line)
	else if (CountLayout == "long" && read_row(line))
		read_long_row()
	else if (CountLayout == "wide" && read_row(line))
		read_wide_row()
}

function find_count_layout(line,    nth)
{
	if (is_blank_row(line) || is_comment(line))
		return
	if (read_header(line))
		return use_count_header()
	while (try_separator(line, ++nth))
		if (is_number(Cell[1]) && (CountAt = find_count(2))) {
			CountLayout = "bare"
			HasCpus = CountAt == 4 && Cell[2] ~ /^[SN][0-9]/
			return
		}
	if (line ~ /^ *[0-9]+\.[0-9]+  +[^ ]/ || line ~ /^ Performance counter stats/ || opens_json(line))
		fail_here("these counts are not CSV; run btstat or perf stat with -I MS -x,")
	# What has neither a leading number nor a running time is a title, or the program's own output.
	if (line ~ /^ *[0-9]+[.,][0-9]+[,;\t|]|[,;\t|][0-9]+[,;\t|]"?100([.,]00)?"?[,;\t|]|running-ns/)
		fail_here(not_a_row(line))
}

function not_a_row(line)
{
	return quoted(line) " is not TIME,[THREAD,]COUNT,UNIT,EVENT, as -I MS -x, prints it"
}

function use_count_header(    names, count, i)
{
	if ("event" in Column && !("count" in Column))
		fail_here("the header has no count column; this needs the output of btstat -I MS -x,")
	if ("count" in Column && !("event" in Column))
		fail_here("the header has no event column")
	CountLayout = "event" in Column ? "long" : "wide"
	count = split("thread process comm cpu core cache cluster die socket node " \
		"pid tid cpus cgroup run command time", names, " ")
	for (i = 1; i <= count; i++)
		if (names[i] in Column) {
			IsLabel[Column[names[i]]] = 1
			if (NameColumn == "" && i <= 10)
				NameColumn = names[i]
		}
}

# Where COUNT,UNIT,EVENT begins in a row without a header, or 0. perf does not quote names, so a
# name may take several cells.
function find_count(first,    at)
{
	for (at = first; at + 2 <= NrCells; at++)
		if ((is_number(Cell[at]) || Cell[at] ~ /^<not /) && Cell[at + 1] ~ /^[A-Za-z\/%]*$/ &&
		    Cell[at + 2] ~ /[A-Za-z]/ && (at <= 4 || Cell[at - 1] ~ /-[0-9]+$/))
			return at
	return 0
}

function read_bare_row(line,    at, end, name, cgroup, row, event)
{
	if (is_blank_row(line) || is_comment(line))
		return
	split_row(line)
	# A further metric of the row above has no count and no event.
	if (Cell[1] == "summary" || (NrCells > CountAt + 3 && Cell[CountAt] Cell[CountAt + 2] == ""))
		return
	if (Separator == "," && line ~ /,[0-9]+,[0-9][0-9],msec,/ && !HasCpus)
		fail_here("decimal commas between commas; run perf with LC_ALL=C, or with -x ';'")
	if (!is_number(Cell[1]) || !(at = find_count(min(CountAt, 3 + HasCpus))))
		fail_here(not_a_row(line))
	enter_tick(Cell[1])
	name = at == 2 ? "" : cell_text(join(Cell, 2, at - 1 - HasCpus, Separator))
	end = end_of_event(Cell, at + 2, NrCells)
	event = join(Cell, at + 2, end - 1, Separator)
	if (is_cgroup_cell(end))
		cgroup = cell_text(Cell[end++])
	row = find_row(cgroup, name, id_in(name))
	event = find_event_in_row(event, Cell[at + 1], row)
	end += Cell[end] ~ /%$/ || Cell[end] == ""	# the noise of -r
	# perf says this of a thread that did not run, and btstat of a count that it withholds. Only perf
	# pads its times, and only there may numbers follow.
	if (Cell[at] != "<not counted>" || Cell[end] + 0 || Cell[end + 1] !~ /^100/)
		add_count(event, row, Cell[at])
	else if (line !~ /^ /)
		suspect_blindness(event)
}

# After the event comes a cgroup, or else the running time and then its share, with decimals.
function is_cgroup_cell(at)
{
	if (!is_number(Cell[at]))
		return Cell[at] !~ /%$/
	return NrCells >= at + 4 && Cell[at + 1] ~ /^[0-9]+$/ && Cell[at + 2] ~ /^[0-9]+[.,][0-9][0-9]$/ &&
	       Cell[at + 3] !~ /[A-Za-z]/
}

function id_in(name)
{
	return match(name, /-[0-9]+$/) ? substr(name, RSTART + 1) : ""
}

function read_long_row(    row)
{
	if (column("time") == "summary" || column("count") column("event") == "")
		return
	enter_tick(column("time"))
	if (column("event") == "")
		fail_here("the event is missing")
	row = row_under_header()
	add_count(find_event_in_row(column("event"), column("unit"), row), row, column("count"))
}

function read_wide_row(    row, i, event)
{
	if (column("time") == "summary")
		return
	enter_tick(column("time"))
	row = row_under_header()
	for (i = 1; i <= NrColumns; i++) {
		if (i in IsLabel || Heading[i] == "")
			continue
		if (!(Heading[i] in EventIndex) && Cell[i] ~ /^[A-Za-z]/) {
			note("left out the column " quoted(Heading[i]) ", which begins with " quoted(Cell[i]))
			IsLabel[i] = 1
		} else {
			event = find_event(Heading[i], "", Cell[i])
			# A --metric may have any name, but btstat gives no count three decimals.
			if (Cell[i] ~ /^-?[0-9]+\.[0-9][0-9][0-9]+$/ && column("time") ~ /\.[0-9][0-9][0-9][0-9]+$/ &&
			    Unit[event] == "")
				IsRatio[event] = 1
			add_count(event, row, Cell[i] == "" ? "<not counted>" : Cell[i])
		}
	}
}

function row_under_header(    name, id)
{
	name = column(NameColumn)
	id = column("tid" in Column ? "tid" : "pid")
	if (id == "")
		return find_row(column("cgroup"), name, id_in(name))
	id = number(id, "the id")
	return find_row(column("cgroup"), name "-" id, column("pid") "/" id)
}

function add_count(event, row, text)
{
	if (text ~ /^<not (counted|supported)>$/)
		add_missing(event, row)
	else
		add_value(event, row, text)
}
