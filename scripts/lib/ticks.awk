# SPDX-License-Identifier: MIT
#
# Gathers the rows that counts.awk reads into a sparse table, a tick at a time.
#
#   Tick[1..NrTicks]              the end of each interval, in seconds; Tick[0] is the start
#   Name[1..NrNames]              threads, CPUs or whatever the rows are by; "" if by nothing
#   NameAt[tick, 1..NrNamesAt[tick]]   those that have a row; Label[name, tick] is what it said
#   EventName[1..NrEvents]        with Unit[], IsRatio[], and HasValue[] once a row has a count
#   Count[event, name, tick]      absent if idle; Unknown[event, name, tick] if never measured
#   Total[event, name], and TickTotal[event, tick], which IsPartial[] if a row is unknown
#   BlindFrom[event]              the tick from which nothing at all is known of it, if there is one
#
# The rows of the tick that is being read are RowLabel[1..NrRows], with Value[event, row] or else
# Missing[event, row].

function enter_tick(text,    time)
{
	time = time_value(text, "the time")
	if (NrTicks && time < Tick[NrTicks])
		fail_here("the time goes back to " text "; give one run, with its rows in order of time")
	if (NrTicks && time == Tick[NrTicks])
		return
	if (NrTicks)
		close_tick(NrTicks)
	Tick[++NrTicks] = time
}

# The id is that of a thread or process, or "".
function find_row(cgroup, name, id,    label)
{
	label = cgroup == "" ? name : name == "" ? cgroup : cgroup " " name
	if (!(label in RowIndex)) {
		RowLabel[RowIndex[label] = ++NrRows] = label
		RowId[NrRows] = id
		if (name == "[all]")
			RowForAll = NrRows
	}
	return RowIndex[label]
}

# Words are a ratio's, unless they head whole numbers: a spreadsheet's user may write Page Faults.
function is_ratio(heading, first_value)
{
	return heading ~ / (utilized|waiting|asleep|idle)$| per |of all |\/sec$|(^| )ghz$|%/ ||
	       (heading ~ / / && first_value ~ /^$|[.,][0-9][0-9]?$|^0[.,]/)
}

function find_event(name, unit, first_value,    lower)
{
	if (!(name in EventIndex)) {
		EventName[EventIndex[name] = ++NrEvents] = name
		FirstTick[NrEvents] = NrTicks
		lower = tolower(name)
		if (lower ~ /^(task.clock|cpu.clock|runq.wait|blocked.time)(:[a-z]*)?(#[0-9]+)?$/)
			unit = "msec"
		Unit[NrEvents] = unit
		IsRatio[NrEvents] = CountLayout == "wide" && unit == "" && is_ratio(lower, first_value)
	}
	return EventIndex[name]
}

# An event that was named twice has two rows, and the second is NAME#2, as in --wide. It has them from
# its first tick. Rows that only later are alike are of two threads, which had one id in turn.
function find_event_in_row(name, unit, row,    event, nth)
{
	event = find_event(name, unit)
	nth = ++Repeats[event, row]
	if (nth > 1 && (FirstTick[event] == NrTicks || (name "#" nth) in EventIndex))
		return find_event(name "#" nth, unit)
	return event
}

function add_value(event, row, text)
{
	Value[event, row] += number(text, "the count")
	HasValue[event] = 1
	LastCounted[event] = NrTicks
	delete BlindFrom[event]
}

# btstat gives no number for an event once its count is known to be short, not even in later ticks.
function suspect_blindness(event)
{
	if (LastCounted[event] != NrTicks && !(event in BlindFrom))
		BlindFrom[event] = NrTicks
}

function add_missing(event, row)
{
	Missing[event, row] = 1
	suspect_blindness(event)
}

# A thread keeps its id when it is renamed, but so does the next to be given that id. A new name
# continues an old one only if it takes over from one tick to the next.
function name_of_row(row,    label, name)
{
	label = RowLabel[row]
	if (label in NameIndex) {
		name = NameIndex[label]
	} else if ((name = Holder[RowId[row]]) && LastTick[name] == NrTicks - 1 && !(Name[name] in RowIndex)) {
		delete NameIndex[Name[name]]
	} else {
		name = ++NrNames
	}
	Name[NameIndex[label] = name] = label
	LastTick[name] = NrTicks
	if (RowId[row] != "")
		Holder[RowId[row]] = name
	return name
}

# The [all] row of an idle tick only says that the tick took place.
function is_placeholder(row,    event)
{
	if (row != RowForAll)
		return 0
	for (event = 1; event <= NrEvents; event++)
		if ((event, row) in Value && Value[event, row])
			return 0
	return 1
}

# In --wide, a cell is also empty where the event has nothing to do with the row.
function is_missing(event, row)
{
	if (!((event, row) in Missing))
		return 0
	if (CountLayout != "wide")
		return 1
	if (row == RowForAll)
		return NrRows == 1
	return !((event, RowForAll) in Value || EventName[event] ~ /^(duration|user|system)_time/)
}

function has_missing_row(event,    row)
{
	for (row = 1; row <= NrRows; row++)
		if (is_missing(event, row))
			return 1
	return 0
}

function store_event(event, tick, names,    row, count)
{
	for (row = 1; row <= NrRows; row++) {
		if (is_missing(event, row)) {
			IsPartial[event, tick] = Unknown[event, names[row], tick] = 1
		} else if ((event, row) in Value && (count = Value[event, row])) {
			Count[event, names[row], tick] += count
			Total[event, names[row]] += count
			TickTotal[event, tick] += count
		}
	}
}

# Files the rows under this tick: their own, or for a last sliver the one before. An event that cannot
# be added to that one keeps its old length, in ShortLength[].
function close_tick(tick,    row, name, names, event)
{
	for (row = 1; row <= NrRows; row++) {
		if (is_placeholder(row))
			continue
		name = names[row] = name_of_row(row)
		if (!((name, tick) in Label))
			NameAt[tick, ++NrNamesAt[tick]] = name
		Label[name, tick] = RowLabel[row]
	}
	for (event = 1; event <= NrEvents; event++)
		if (tick < NrTicks && (IsRatio[event] || event in BlindFrom || has_missing_row(event)))
			ShortLength[event] = Tick[tick] - Tick[tick - 1]
		else
			store_event(event, tick, names)
	split("", RowIndex)
	split("", Repeats)
	split("", Value)
	split("", Missing)
	NrRows = RowForAll = 0
}

# Completes the table, with Interval, the usual length of one, and Chosen[1..NrChosen].
function finish_counts()
{
	if (!NrTicks)
		fail("no counts in the input; btstat -I MS -x, -o - writes them to standard output")
	choose_events()
	measure_interval()
	# A run ends with a sliver of an interval, over which a rate means little.
	if (NrTicks > 1 && Tick[NrTicks] - Tick[NrTicks - 1] < Interval / 2) {
		close_tick(NrTicks - 1)
		Tick[NrTicks - 1] = Tick[NrTicks]
		NrTicks--
	} else {
		close_tick(NrTicks)
	}
	Tick[0] = start_time()
	if (!NrNames)
		Name[++NrNames] = "[all]"
}

# Those of -e, or else all that were counted.
function choose_events(    names, i)
{
	NrChosen = chosen_events(names)
	for (i = 1; i <= NrChosen; i++) {
		if (!(names[i] in EventIndex))
			fail("no event " quoted(names[i]) " in the input, which has " \
				printable(join(EventName, 1, NrEvents, ", ")))
		if (!((Chosen[i] = EventIndex[names[i]]) in HasValue))
			fail(quoted(names[i]) " was never counted")
	}
	if (!NrChosen)
		for (i = 1; i <= NrEvents; i++)
			if (i in HasValue && !IsRatio[i])
				Chosen[++NrChosen] = i
	if (!NrChosen)
		fail("no event in the input was counted")
}

function measure_interval(    lengths, count, tick)
{
	for (tick = 2; tick < NrTicks; tick++)
		lengths[++count] = Tick[tick] - Tick[tick - 1]
	Interval = count ? quantile(lengths, count, 0.25) : Tick[1]
	if (Tick[1] > 0 && Tick[1] < Interval)
		Interval = Tick[1]
	if (!Interval && NrTicks > 1)
		Interval = Tick[2]
	if (!Interval)
		fail("the only interval ends at time 0")
}

# A first tick far from 0 either was late, or lost those before it to an editor. Only its count can
# tell, by the time that it would take at the next tick's rate.
function start_time(    event, from)
{
	if (!Tick[1])
		return -Interval
	if (Tick[1] < 1.75 * Interval)
		return 0
	event = Chosen[1]
	from = Tick[1] - Interval
	if (TickTotal[event, 1] * seconds_of(event, 2) > TickTotal[event, 2] * sqrt(Tick[1] * Interval))
		from = 0
	note(sprintf("the first tick is at %.3f s; its counts are taken to be from %.3f s on", Tick[1], from))
	return from
}

# How long the counts of a tick took. One that came late covers those that were missed.
function seconds_of(event, tick)
{
	return tick == NrTicks && event in ShortLength ? ShortLength[event] : Tick[tick] - Tick[tick - 1]
}

function is_blind(event, tick)
{
	return event in BlindFrom && tick >= BlindFrom[event]
}

function count_of(event, name, tick)
{
	return (event, name, tick) in Count ? Count[event, name, tick] : 0
}

# Milliseconds a second are shown as a percentage.
function rate(event, count, duration)
{
	return count / duration / (Unit[event] == "msec" ? 10 : 1)
}
