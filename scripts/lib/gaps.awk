# SPDX-License-Identifier: MIT
#
# bt-gaps: holds the last event of each group, and the longest pauses in Gap[1..NrGaps].

function start(    unit)
{
	Top = option("top") + 0
	By = option("by")
	unit = option("longer")
	sub(/^[0-9.]+/, "", unit)
	Longer = option("longer") / per_second(unit)
}

function group(    key)
{
	if (By == "all")
		return ""
	key = By == "thread" ? Tid : By == "process" ? Pid : By == "cpu" ? Cpu : Event
	if (key == "")
		fail_here("this event does not name its " By "; print it with -F +" \
			(By == "thread" ? "tid" : By == "process" ? "pid" : By))
	return By == "event" ? key : Origin SUBSEP key
}

# A pause lies within the life of one thread or process, and within one window.
function life()
{
	return (Windows + 0) " " (By == "thread" ? thread_life() : By == "process" ? process_life() : "")
}

# A row means little without its header, so it is shown as a line of text.
function row_text(    text, i)
{
	text = Comm " " Tid sprintf(" %.6f: ", Time) Event ":"
	for (i = 1; i <= NrColumns; i++)
		if (Cell[i] != "" && tolower(Heading[i]) !~ /^(comm|pid|tid|cpu|time|event)$/)
			text = text " " Heading[i] "=" cell_text(Cell[i])
	return text
}

function read_line(line,    key)
{
	if (!read_event(line))
		return
	check_time_order()
	if (!is_chosen_event())
		return
	NrRead++
	key = group()
	if (EventLayout == "csv")
		line = row_text()
	else if (EventLayout == "json")
		line = JsonText
	if (key in PreviousTime && PreviousLife[key] == life())
		consider(key, line)
	PreviousTime[key] = Time
	PreviousLife[key] = life()
	PreviousLine[key] = line
	PreviousLosses[key] = Losses
}

function consider(key, line,    gap, at)
{
	# Whole nanoseconds, so that equal pauses compare equal.
	gap = int((Time - PreviousTime[key]) * 1e9 + 0.5) / 1e9
	if (gap <= Longer || (NrGaps == Top && gap <= Gap[Top]))
		return
	NrGaps = min(NrGaps + 1, Top)
	for (at = NrGaps; at > 1 && Gap[at - 1] < gap; at--) {
		Gap[at] = Gap[at - 1]
		Report[at] = Report[at - 1]
	}
	Gap[at] = gap
	Report[at] = time_text(gap) sprintf(", from %.6f s into the trace", PreviousTime[key] - FirstTime) \
		(Losses > PreviousLosses[key] ? " (events were lost here)" : "") \
		"\n    " printable(trim(PreviousLine[key])) "\n    " printable(trim(line))
}

function finish(    i)
{
	finish_events(NrRead, "events with times in the input; this needs the output of btscript or perf script")
	if (!NrGaps)
		note("no pause" (Longer ? " longer than " option("longer") : "") " among " plural(NrRead, "event"))
	for (i = 1; i <= NrGaps; i++)
		print (i > 1 ? "\n" : "") Report[i]
}
