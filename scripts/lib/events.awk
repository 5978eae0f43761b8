# SPDX-License-Identifier: MIT
#
# Reads the events of btscript (text, CSV or JSON) and of perf script. When read_event() returns 1,
# these describe the event, each "" if the input lacks it:
#
#   Time, Duration    in seconds
#   Host, Comm, Pid, Tid, Cpu, Period, Event
#   Origin            the host, or a first word of the name that may be one: ids are unique only with it
#   Payload           what follows the event's name on a line of text
#
# Losses counts the places so far at which the input says that events were lost, and Windows
# the gaps between the flight recorder's windows.

function read_event(line)
{
	if (EventLayout == "csv")
		return read_row(line) && read_csv_event()
	if (abandon_json(line))
		skip_line(JsonText, JsonBegan)
	if (is_json(line))
		return read_json_event(line)
	if (line ~ /^[^"]*PERF_RECORD_LOST/) {
		Losses++
		return 0
	}
	if (line ~ /^# gap\r?$/)
		Windows++
	if (read_text_event(line)) {
		EventLayout = "text"
		return Payload !~ /^PERF_RECORD_/ || read_text_task()
	}
	if (EventLayout == "" && !is_comment(line) && read_header(line))
		use_event_header()
	else if (!is_blank_row(line) && line !~ /^(#|[ \t])/)
		skip_line(line, LineNumber)
	return 0
}

# Ids come round again, so forks and exits divide their lives. A process outlives its first thread.
function add_task(kind, pid, tid)
{
	if (kind == "fork" || kind == "exit")
		ThreadLives[Host, tid]++
	if (kind == "fork" && pid == tid)
		ProcessLives[Host, pid]++
	return 0
}

# These two differ between events whose ids are the same, but whose threads or processes are not.
function thread_life()
{
	return Pid "/" (ThreadLives[Origin, Tid] + ThreadLives["", Tid])
}

function process_life()
{
	return ProcessLives[Origin, Pid] + ProcessLives["", Pid]
}

function read_text_task(    word)
{
	split(Payload, word, /[(:)]/)
	return add_task(tolower(substr(word[1], length("PERF_RECORD_") + 1)), word[2] + 0, word[3] + 0)
}

function use_event_header()
{
	if ("running-ns" in Column || !("event" in Column || "duration" in Column || "cpu" in Column))
		fail_here("the header has no event column, or is btstat's; this needs the output of btscript")
	# An argument may be named host too, but those follow the time and the event.
	HasHosts = "host" in Column &&
		   !("event" in Column && Column["time"] < Column["event"] && Column["event"] < Column["host"])
	EventLayout = "csv"
	NrSkipped = 0
}

function skip_line(line, at)
{
	if (!NrSkipped++)
		FirstSkipped = "line " at ", " quoted(line)
}

function read_text_event(line,    head, rest)
{
	if (!match(line, /(^| )[0-9]+\.[0-9][0-9][0-9][0-9][0-9][0-9]+:( |$)/))
		return 0
	# A thread may be named like a time, but a name ends by column 16.
	if (RSTART + RLENGTH <= 18 && match(substr(line, 16), / [0-9]+\.[0-9]+: /) &&
	    substr(line, 17, RSTART) ~ /^[] [0-9\/-]*$/)
		RSTART += 15
	else
		match(line, /(^| )[0-9]+\.[0-9][0-9][0-9][0-9][0-9][0-9]+:( |$)/)
	head = substr(line, 1, RSTART - 1)
	Time = substr(line, RSTART, RLENGTH) + 0
	rest = substr(line, RSTART + RLENGTH)
	read_text_head(head)
	sub(/^( *[0-9]+\.[0-9]+: )+/, "", rest)
	read_text_tail(rest)
	return 1
}

# A line without a time, as perf script prints some. Only its place and width tell a period from an id.
function read_untimed_event(line,    head, at)
{
	at = length(line) + 1
	if (match(line, /(^| )([0-9\/]+|\[[0-9]+\]) +[^ ]+:( |$)/) || match(line, /(^| )[^ ]+: *$/)) {
		head = substr(line, 1, RSTART + RLENGTH - 1)
		at = match(head, /[^ ]+: *$/)
	}
	head = substr(line, 1, at - 1)
	sub(/ +$/, "", head)
	read_text_tail(substr(line, at))
	if (match(head, /(^| +)[0-9]+$/) &&
	    (RLENGTH >= 10 || substr(head, 1, RSTART - 1) ~ /(\]|[ \/][0-9][0-9][0-9]+|  [0-9]+)$/)) {
		Period = substr(head, RSTART) + 0
		head = substr(head, 1, RSTART - 1)
	}
	read_text_head(head)
	Time = ""
}

# [PERIOD] [EVENT:] PAYLOAD
function read_text_tail(rest)
{
	Period = Event = Duration = ""
	if (rest ~ /^ *[0-9]+ *$/ && length(rest) < 16)	# an address is wider
		Period = rest + 0
	sub(/^ +/, "", rest)
	if (match(rest, /^[0-9]+ +[^ ]+:( |$)/)) {
		Period = rest + 0
		sub(/^[0-9]+ +/, "", rest)
	}
	if (match(rest, /^[^ ]+:( |$)/) && rest !~ /^PERF_RECORD_/) {
		Event = substr(rest, 1, RLENGTH)
		rest = substr(rest, RLENGTH + 1)
		sub(/: ?$/, "", Event)
	}
	Payload = rest
	# Only counters follow the duration, so a string that holds one cannot pass for it.
	if (index(rest, "duration=") && match(rest, /(^| )duration=[0-9]+\.[0-9]+( [^"]*)?$/))
		Duration = substr(rest, RSTART + index(substr(rest, RSTART), "=")) + 0
}

# Takes [HOST] COMM [PID/]TID [CPU] [DATE TIME] apart from its end, since a name may hold anything.
function read_text_head(head,    ids)
{
	Pid = Tid = Cpu = ""
	sub(/( [0-9]+-[0-9]+-[0-9]+ [0-9:.]+)? *$/, "", head)
	if (match(head, /\[[0-9]+\]$/)) {
		Cpu = substr(head, RSTART + 1) + 0
		head = substr(head, 1, RSTART - 1)
	}
	if (match(head, /(^| )-?[0-9]+(\/-?[0-9]+)? *$/)) {
		if (split(substr(head, RSTART), ids, "/") == 2)
			Pid = ids[1] + 0
		Tid = ids[Pid == "" ? 1 : 2] + 0
		head = substr(head, 1, RSTART - 1)
	}
	sub(/ +$/, "", head)
	# A name is padded to 16 columns. Above a stack it is not, and a host looks like its first word.
	Origin = substr(head, 1, index(head, " ") - 1)
	Host = length(head) > 16 && head ~ /^[^ ]+  / ? Origin : ""
	Comm = substr(head, length(Host) + 1)
	sub(/^ +/, "", Comm)
}

function csv_number(name)
{
	return column(name) == "" || column(name) == "-1" ? "" : number(column(name), "the " name)
}

# Beside spans or waits, a sample has its period instead.
function has_csv_duration()
{
	return "duration" in Column && (column("duration") != "" || column("period") == "")
}

function read_csv_event()
{
	Time = time_value(column("time"), "the time")
	Duration = has_csv_duration() ? time_value(column("duration"), "the duration") : ""
	Origin = Host = HasHosts ? column("host") : ""
	Comm = column("comm")
	Pid = csv_number("pid")
	Tid = csv_number("tid")
	Cpu = csv_number("cpu")
	Period = csv_number("period")
	Event = column("event")
	Windows += column("after-gap") == 1
	if (Event == "" && "event" in Column)
		fail_here("the event is missing")
	return 1
}

function json_seconds(key)
{
	if (Member[key] != Member[key] + 0)
		fail_here(key " " quoted(Member[key]) " is not a number")
	return Member[key] / 1e9
}

function read_json_event(line,    state)
{
	if (!JsonDepth)
		JsonBegan = LineNumber
	if (!(state = read_json(line)))
		return 0
	if (state > 0 && "lost" in Member) {
		Losses++
		return 0
	}
	if (state < 0 || !("time_ns" in Member)) {
		skip_line(JsonText, JsonBegan)
		return 0
	}
	EventLayout = "json"
	Time = json_seconds("time_ns")
	Duration = "duration_ns" in Member ? json_seconds("duration_ns") : ""
	Origin = Host = Member["host"]
	Comm = Member["comm"]
	Pid = Member["pid"]
	Tid = Member["tid"]
	Cpu = Member["cpu"]
	Event = Member["event"]
	Windows += "after_gap" in Member
	return !("task" in Member) || add_task(Member["task"], Pid, Tid)
}

function is_chosen_event(    names, count)
{
	if (!(Event in IsChosen)) {
		count = chosen_events(names)
		for (IsChosen[Event] = !count; count; count--)
			if (names[count] == Event)
				IsChosen[Event] = 1
		SeenEvents = SeenEvents (SeenEvents == "" ? "" : ", ") Event
	}
	return IsChosen[Event]
}

# perf may print events slightly out of order. Times from --deltatime begin at 0 and have none.
function check_time_order()
{
	if (FirstTime == "")
		FirstTime = LastTime = Time
	if (Time < LastTime - (FirstTime ? 0.001 : 0))
		fail_here("the time goes back; give events in order of time, printed without --deltatime")
	LastTime = max(LastTime, Time)
}

function finish_events(count, what,    names, i)
{
	if (JsonDepth)
		skip_line(JsonText, JsonBegan)
	for (i = chosen_events(names); i && SeenEvents != ""; i--)
		if (!(names[i] in IsChosen))
			fail("no event " quoted(names[i]) " in the input, which has " printable(SeenEvents))
	if (!count)
		fail("no " what (NrSkipped ? "; could not read " FirstSkipped : ""))
	if (NrSkipped)
		note("skipped " plural(NrSkipped, "line") " that held no event, from " FirstSkipped)
	if (Losses)
		note("the input lost events in " plural(Losses, "place"))
}
