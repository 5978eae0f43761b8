# SPDX-License-Identifier: MIT
#
# Reads the stacks of btscript, perf script and bpftrace, and folded ones, and sums their weights in
# Sum[EVENT;THREAD;ROOT;...;LEAF]. As in folded stacks, _[k] marks the kernel's frames.

# What a line is shows only in the next: with Frames below it, the Held line is the head of a stack.
function read_stacks(line)
{
	if (index(line, "\302\240"))	# as a mail or a web page indents
		gsub(/\302\240/, " ", line)
	if (line ~ /^[ \t]*$/) {
		if (Held == "")	# nothing else parts stacks that have no heads
			flush_held()
	} else if (InMap || line ~ /^[ \t]*@[A-Za-z0-9_]*\[/) {
		read_map_line(line)
	} else if (Frames != "" && line ~ /^[ \t]+--$/) {
		WakerFrames = ";--"
	} else if (is_frame(line)) {
		if (WakerFrames != "")
			WakerFrames = WakerFrames ";" frame_name(line)
		else
			Frames = ";" frame_name(line) Frames
	} else if (Frames == "" || !is_source_line(line)) {
		flush_held()
		Held = line
		HeldAt = LineNumber
	}
}

# A time, or a number and an event. A padded name such as dd would else pass for an address.
function is_head(line)
{
	return line ~ / [0-9]+\.[0-9]+:( |$)|[^ \t].* ([0-9\/]+|\[[0-9]+\]) +[^ ]+:( |$)/
}

# Without its tab, a frame needs a file, an offset or a wide address to tell it from a program's output.
function is_frame(line)
{
	if (line ~ /^\t *[0-9a-f]+( |$)/)
		return 1
	if (EventLayout == "csv" || !match(line, /^[ \t]*[0-9a-f]+( |$)/) || is_head(line))
		return 0
	return (RLENGTH >= 16 && line !~ /^ *[0-9a-f]+ +[0-9\/]+( |$)/) ||
	       line ~ /( \(.*\)| \[unknown\]|\+0x[0-9a-f]+) *$|^[ \t]+[0-9a-f][0-9a-f][0-9a-f][0-9a-f]+( +[^ 0-9][^;]*)? *$/
}

function is_source_line(line)
{
	return line ~ /^  [^ ]|^[ \t]+[^ ]+(:[0-9]+|\[[0-9a-f]+\])( \(inlined\))? *$/ && !is_head(line)
}

function flush_held(    now)
{
	now = LineNumber
	LineNumber = HeldAt
	if (Held Frames != "")
		add_held(Held)
	LineNumber = now
	Held = Frames = WakerFrames = ""
}

function add_held(line)
{
	if (opens_json(line))
		fail_here("this is JSON; run btscript without -j, or with --format folded")
	if (Frames == "" && EventLayout == "" && is_folded(line))
		return add_folded(line)
	if (!is_untimed_event(line)) {
		if (read_event(line))
			add_event()
		return
	}
	read_untimed_event(line)
	EventLayout = "text"
	IsUntimed = 1
	add_event()
}

# With no frames below, such a line must end in one or follow its like, or it is a title or other text.
function is_untimed_event(line)
{
	if (EventLayout == "csv" || line ~ /PERF_RECORD_|(^| )[0-9]+\.[0-9][0-9][0-9][0-9][0-9][0-9]+:( |$)/)
		return 0
	return Frames != "" || (is_head(line) && !is_comment(line) && (IsUntimed || line ~ /: +[0-9a-f]+ .*\)$/))
}

function is_folded(line)
{
	return line ~ /^([^ \t]|.*;).*[ \t][0-9]+(\.[0-9]+)?[ \t]*$/ && line !~ /^# / && !read_text_event(line)
}

function add_folded(line,    weight)
{
	match(line, /[ \t]+[0-9.]+[ \t]*$/)
	weight = substr(line, RSTART) + 0
	line = trim(substr(line, 1, RSTART - 1))
	gsub(/ *; */, ";", line)
	if (!NrFolded++ && line ~ /^[^;]* [^;]*$/ && line !~ /^[^ ]+ +[0-9.]+$/) {
		Title = line
		TitleWeight = weight
	}
	NrWithTwoCounts += line ~ /[ \t][0-9]+(\.[0-9]+)?$/ && line != Title
	add_stack(";" line, weight)
}

# "Profile of run 7" has the form of a folded stack. It is none if no other starts with those words.
function drop_title(    stack, has_callers)
{
	for (stack in Sum) {
		if (index(stack, ";" Title ";") == 1)
			return
		has_callers += stack ~ /;.*;/
	}
	if (!has_callers || Sum[";" Title] != TitleWeight)
		return
	delete Sum[";" Title]
	NrFolded--
	note("took " quoted(Title " " TitleWeight) " for a title, and not a stack")
}

# One name may end in a number. If all seem to, the file is differential, with a count before and after.
function drop_first_counts(    stack, name, after)
{
	for (stack in Sum) {
		name = stack
		sub(/[ \t]+[0-9.]+$/, "", name)
		after[name] += Sum[stack]
	}
	split("", Sum)
	for (stack in after)
		Sum[stack] = after[stack]
	note("every stack has two counts, as in a differential file; drew the second")
}

# What follows a wait's leaf, as in the folded stacks of btscript --wall --wakers.
function wait_frames(    waker)
{
	if (Event == "runq-wait")
		return ";[runq]"
	if (EventLayout == "csv" && column("waker-stack") != "")
		return ";[blocked];--;" column("waker-stack") ";" one_frame(column("waker"))
	if (WakerFrames != "" && match(Payload, / waker="([^"\\]|\\.)*" waker_pid=/))
		waker = ";" one_frame(substr(Payload, RSTART + 8, RLENGTH - 20))
	return ";[blocked]" WakerFrames waker
}

function add_event(    frames, count, names)
{
	frames = Frames
	if (EventLayout == "csv")
		for (count = split(column("stack" in Column ? "stack" : "sym"), names, ";"); count; count--)
			frames = frames ";" names[count]
	else if (frames == "" && Payload ~ /^ *[0-9a-f]+ .*\)$/)
		frames = ";" frame_name(Payload)
	if (frames != "" && Event ~ /^(blocked-time|runq-wait)$/)
		frames = frames wait_frames()
	if (add_event_stack(";" one_frame(Comm == "" ? "[unknown]" : Comm), frames,
			    Duration != "" ? int(Duration * 1e9 + 0.5) : Period != "" ? Period : 1))
		IsTime = Duration != "" || (Period != "" && Event ~ /^(cpu|task)-clock/)
}

# Returns whether -e lets the Event in.
function add_event_stack(owner, frames, weight)
{
	if (!is_chosen_event())
		return 0
	NrWithoutFrames += frames == ""
	if (!(Event in IsDrawn))
		IsDrawn[OnlyEvent = Event] = ++NrEvents
	add_stack(one_frame(Event) owner frames, weight)
	return 1
}

function add_stack(stack, weight)
{
	NrStacks++
	Sum[stack] += weight
}

function one_frame(name)
{
	gsub(/;/, ":", name)
	return name
}

# ADDRESS SYMBOL+OFFSET (FILE)
function frame_name(line,    name, file)
{
	if (line in FrameName)
		return FrameName[line]
	name = line
	sub(/^[ \t]*[0-9a-f]+ */, "", name)
	sub(/[ \t]+$/, "", name)
	if (match(name, /(^| )\(([^()]*|[\/.].*)\)$/)) {
		file = substr(name, RSTART, RLENGTH - 1)
		name = substr(name, 1, RSTART - 1)
		sub(/^ ?\((.*\/)?/, "", file)
	}
	sub(/\+0x[0-9a-f]+$/, "", name)
	if (name == "" || name == "[unknown]")
		name = file == "" ? "[unknown]" : file ~ /^\[/ ? file : "[" file "]"
	return FrameName[line] = one_frame(name) (line ~ /^[ \t]*ffff[0-9a-f]+ / && file != "[unknown]" ? "_[k]" : "")
}

# An entry of a bpftrace map is @NAME[KEY, ...]: COUNT, where a key that is a stack has a line for each
# frame. The map is the event, and its other keys are the bottom frames.
function read_map_line(line,    value)
{
	if (!InMap) {
		flush_held()
		InMap = index(line, "[")
		Event = trim(substr(line, 1, InMap - 1))
		line = "," substr(line, InMap + 1)
		MapKeys = MapFrames = ""
	}
	if (line !~ /^[ \t]*[],]/) {
		MapStack = ";" map_frame_name(line) MapStack
		return
	}
	end_map_stack()
	if (!match(line, /\]:([^]]*)$/))
		return add_map_keys(line)
	value = trim(substr(line, RSTART + 2))
	add_map_keys(substr(line, 1, RSTART - 1))
	InMap = 0
	if (value ~ /^[0-9]+$/)
		add_event_stack(MapKeys MapFrames == "" ? ";[unknown]" : MapKeys, MapFrames, value + 0)
	else if (MapFrames != "" && is_chosen_event())
		fail_here("the map " quoted(Event) " holds no plain numbers; fill it with count() or sum()")
}

function add_map_keys(text,    keys, count, i)
{
	count = split(text, keys, ",")
	for (i = 1; i <= count; i++)
		if (trim(keys[i]) != "")
			MapKeys = MapKeys ";" one_frame(trim(keys[i]))
}

# Of two stacks, the kernel's goes on top. It is the first, unless the second starts at a kernel's entry.
function end_map_stack()
{
	if (MapStack ~ /^;(entry_SYS|asm_(sysvec|exc|common)_|ret_from_fork|el0t?_)/)
		MapFrames = MapFrames MapStack
	else
		MapFrames = MapStack MapFrames
	MapStack = ""
}

# SYMBOL+OFFSET, in decimal, or in perf's form.
function map_frame_name(line,    name)
{
	name = line ~ /^[ \t]*[0-9a-f]+ [^ ]/ ? frame_name(line) : one_frame(trim(line))
	if (match(name, /\+[0-9]+(_\[k\])?$/))
		name = substr(name, 1, RSTART - 1) (name ~ /\]$/ ? "_[k]" : "")
	return name
}

function finish_stacks()
{
	flush_held()
	if (InMap)
		fail("the input ends within an entry of the map " quoted(Event) "; give all that bpftrace printed")
	if (Title != "")
		drop_title()
	if (NrFolded && NrWithTwoCounts == NrFolded)
		drop_first_counts()
	if (option("event") != "" && NrStacks && SeenEvents == "")
		fail("-e cannot choose among folded stacks, which name no event")
	finish_events(NrStacks, "stacks in the input; this needs btscript -g, perf script or folded stacks")
	if (NrWithoutFrames == NrStacks)
		fail("the events have no stacks; trace them with -g")
}
