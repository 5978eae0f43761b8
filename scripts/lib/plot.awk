# SPDX-License-Identifier: MIT
#
# bt-plot: writes a gnuplot script with its data. Each panel has a data block for each thread.

function start()
{
	NrColours = split("0072b2 e69f00 009e73 d55e00 cc79a7 56b4e9 6a3d9a 8c564b b5bd00 222222", Colour, " ")
	GREY = "c4c4c4"
	MAX_PANELS = 4		# unless -e asks for more
	MANY_SPANS = 5000	# past this, spans that would cover each other are drawn once
	IsText = option("format") == "text"
}

function read_line(line)
{
	if (Kind == "")
		Kind = kind_of(line)
	if (Kind != "spans")
		read_counts(line)
	else if (read_event(line))
		add_span()
}

function kind_of(line)
{
	if (CountLayout != "")
		return "counts"
	if (opens_json(line) && line ~ /"(counter-value|interval)"[ \t]*:/ && line !~ /"time_ns"/)
		return "counts"
	if (opens_json(line) || read_text_event(line))
		return "spans"
	if (!is_comment(line) && read_header(line) && !("running-ns" in Column))
		if ("duration" in Column || ("event" in Column && "tid" in Column))
			return "spans"
	return ""
}

# A span is drawn under the name that its thread had then.
function name_of_span(    label)
{
	label = (Host == "" ? "" : Host " ") Comm (Tid == "" ? "" : "-" Tid)
	if (!((label, thread_life()) in NameIndex))
		Name[NameIndex[label, thread_life()] = ++NrNames] = label
	return NameIndex[label, thread_life()]
}

function add_span(    name)
{
	check_time_order()
	if (!is_chosen_event() || Duration == "")
		return
	name = name_of_span()
	SpanTime[++NrSpans] = Time - FirstTime
	SpanDuration[NrSpans] = Duration
	SpansOf[name, ++NrSpansOf[name]] = NrSpans
	Weight[name] = max(Weight[name], Duration)
	Longest = max(Longest, Duration)
	if (Duration && (!Shortest || Duration < Shortest))
		Shortest = Duration
}

# gnuplot runs what it finds between backquotes, and expands more, so all but plain characters are
# written in octal. So is a digit after one of them, which gnuplot would take as a fourth.
function string(text,    result, i, character, escaped)
{
	text = printable(text)
	# Its SVG driver passes &#x through as markup, and reads \U+ as a code point.
	gsub(/&#/, "\\&\\x23", text)
	gsub(/\\U\+/, "\\U\\x2b", text)
	for (i = 1; i <= length(text); i++) {
		character = substr(text, i, 1)
		escaped = character !~ /[-A-Za-z0-9 _.,:\/()%+=\200-\377]/ || (escaped && character ~ /[0-9]/)
		result = result (escaped ? sprintf("\\%03o", Byte[character]) : character)
	}
	return "\"" result "\""
}

# Fills Ranked[1..NrNames], heaviest first, and sets how many get a colour and a place in the legend.
function rank_names(    key, name)
{
	for (name = 1; name <= NrNames; name++)
		key[name] = -Weight[name]
	sort_indices(key, NrNames, Ranked)
	NrNamed = min(NrNames, option("top") == "" ? (IsText ? 4 : NrColours) : option("top") + 0)
	for (name = 1; name <= NrNamed; name++)
		LegendWidth = max(LegendWidth, characters(legend(name)))
	if (NrNamed < NrNames)
		LegendWidth = max(LegendWidth, length(legend(NrNamed + 1)))
}

function legend(rank)
{
	if (rank > NrNamed)
		return plural(NrNames - NrNamed, "other")
	return shorten(printable(Name[Ranked[rank]]), IsText ? 24 : 40)
}

# Sets Height and Row, the height of a line of text, in pixels or in rows.
function print_terminal(    size, font)
{
	Row = IsText ? 1 : 20
	if (split(option("size"), size, "x") != 2) {
		size[1] = IsText ? option("columns") - 1 : 900
		size[2] = Row * max(IsText ? 6 + 14 * NrPanels : 9 + 10 * NrPanels, NrNamed + 7)
	}
	Height = size[2]
	size[0] = " noenhanced size " size[1] "," size[2]
	font = " background \"white\" font \"sans-serif," (option("format") == "png" ? 10 : 13) "\""
	print "set encoding utf8"
	if (IsText)
		print "set terminal dumb nofeed " option("colour") size[0]
	else
		print "set terminal " (option("format") == "png" ? "pngcairo" : "svg") size[0] font
}

function print_settings(from, to)
{
	print_terminal()
	print "set border 3" (IsText ? "" : " linecolor rgb \"#666666\"")
	print "set tics nomirror " (IsText ? "scale 0" : "out scale 0.5 textcolor rgb \"#333333\"")
	if (!IsText)
		print "set grid ytics linetype 1 linecolor rgb \"#e8e8e8\""
	print "set xrange [" from ":" to "]"
	print "set lmargin 9"
	print "set rmargin " (LegendWidth ? LegendWidth + 9 : 3)
	print "unset key"
	if (option("log") == "yes")
		print "set logscale y"
	print "set multiplot" (option("title") == "" ? "" : " title " string(option("title")))
}

# The panels share what a heading and the label of the time axis leave.
function panel_top(panel,    heading)
{
	heading = (option("title") != "") * 1.5 * Row
	return 1 - (heading + (Height - heading - (IsText ? 2 : 1.2) * Row) * (panel - 1) / NrPanels) / Height
}

# The others are drawn first, and so lie behind.
function print_panel(panel, title, peak, style,    rank, plots)
{
	print "set tmargin at screen " (panel_top(panel) - 2 * Row / Height)
	print "set bmargin at screen " (panel_top(panel + 1) + (IsText ? 2 : 1.5) * Row / Height)
	print "set title " string(title) " offset 0," (IsText ? -1 : -0.5)
	print "set format y \"" (peak < 1e5 ? "%g" : "%.1s%c") "\""
	print "set yrange [" (!peak ? "0.1:1" : option("log") == "yes" ? "*:*" : "0:*") "]"
	if (panel == NrPanels)
		print "set xlabel \"seconds\"" (IsText ? "" : " offset 0,0.5")
	for (rank = NrNamed + (NrNamed < NrNames); rank; rank--)
		plots = plots "$panel" panel "_" rank styled(rank, style) (rank > 1 ? ", \\\n\t" : "")
	print "plot " plots
}

# A legend that belongs to a panel breaks into columns at the panel's height, so it gets an empty
# plot as high as the picture.
function print_legend(style,    rank, last, plots)
{
	last = NrNamed + (NrNamed < NrNames)
	for (rank = 1; rank <= last; rank++)
		plots = plots "NaN" styled(rank, style) " title " string(legend(rank)) (rank < last ? ", \\\n\t" : "")
	if (LegendWidth) {
		print "unset border; unset tics; unset grid; unset title; unset xlabel; unset logscale"
		print "set tmargin at screen " (panel_top(1) - 2 * Row / Height) "; set bmargin at screen 0"
		print "set key at graph 1, graph 1 left top Left reverse samplen 2"
		print "set yrange [0:1]"
		print "plot " plots
	}
	print "unset multiplot"
}

function styled(rank, style)
{
	return " with " style (IsText ? text_style(rank, style) : picture_style(rank, style))
}

function text_style(rank, style)
{
	if (style == "lines")
		return " linetype " (rank > NrNamed ? 0 : rank)
	return " linetype " rank " pointtype \"" (rank > NrNamed ? "." : substr("*#$%@&=ox+", 1 + (rank - 1) % 10, 1)) "\""
}

function picture_style(rank, style,    turn, colour)
{
	turn = rank > NrNamed ? 0 : int((rank - 1) / NrColours)
	colour = " linecolor rgb \"#" (rank > NrNamed ? GREY : Colour[1 + (rank - 1) % NrColours]) "\""
	if (style == "points")
		return colour " pointtype " (7 + 2 * (turn % 4)) " pointsize " (NrSpans > 500 ? 0.35 : 0.6)
	return colour " dashtype " (1 + turn % 5) " linewidth " (rank > NrNamed || style != "lines" ? 1 : 1.8) \
		(style == "lines" ? "" : " pointtype 7 pointsize 0.6")
}

# The threads past the named ones share a block, with a blank line after each.
function open_block(panel, rank)
{
	if (rank <= NrNamed + 1)
		print "$panel" panel "_" rank " << END"
}

function close_block(rank)
{
	print (rank <= NrNamed || rank == NrNames ? "END" : "")
}

# A blank line breaks the curve. NaN would too, but gnuplot can crash on a block of nothing else.
function print_point(x, y)
{
	if (y == "" || (!y && option("log") == "yes"))
		print ""
	else
		printf "%.9g %.6g\n", x, y
}

function value_at(event, name, tick)
{
	if ((event, name, tick) in Unknown)
		return ""
	if (!((event, name, tick) in Count))
		return 0
	if (IsRatio[event])
		return Count[event, name, tick]
	return rate(event, Count[event, name, tick], seconds_of(event, tick))
}

function add_corner(name, tick)
{
	if (tick > Corner[name, NrCorners[name]] + 0 && tick <= NrTicks)
		Corner[name, ++NrCorners[name]] = tick
}

# Between its first and last tick, a line can bend only at or beside a tick in which it has a row.
function find_corners(    name, tick, i, near)
{
	for (name = 1; name <= NrNames; name++)
		add_corner(name, 1)
	for (tick = 1; tick <= NrTicks; tick++)
		for (i = 1; i <= NrNamesAt[tick]; i++)
			for (near = tick - 1; near <= tick + 1; near++)
				add_corner(NameAt[tick, i], near)
}

# Returns the highest value. A run of zeros needs only its ends.
function print_rates(event, name,    last, i, tick, value, peak)
{
	last = event in BlindFrom ? min(BlindFrom[event] - 1, NrTicks) : NrTicks
	for (i = 1; tick < last; i++) {
		tick = i <= NrCorners[name] ? min(Corner[name, i], last) : last
		value = value_at(event, name, tick)
		if (value != 0 || tick == 1 || tick == last || value_at(event, name, tick - 1) != 0 ||
		    value_at(event, name, tick + 1) != 0)
			print_point(Tick[tick], value)
		peak = max(peak, value + 0)
	}
	return peak
}

function rate_title(event)
{
	if (IsRatio[event])
		return EventName[event]
	if (Unit[event] == "msec")
		return EventName[event] (EventName[event] ~ /-clock/ ? ", % of a CPU" : ", % of the time")
	return EventName[event] (Unit[event] == "" ? "" : ", " Unit[event]) " per second"
}

function plot_counts(    panel, rank, name, peak, style)
{
	finish_counts()
	if (option("event") == "" && NrChosen > MAX_PANELS) {
		note("drew the first " MAX_PANELS " of " NrChosen " events; choose others with -e")
		NrChosen = MAX_PANELS
	}
	for (name = 1; name <= NrNames; name++)
		Weight[name] = Total[Chosen[1], name]
	rank_names()
	find_corners()
	for (panel = 1; panel <= NrChosen; panel++)
		for (rank = 1; rank <= NrNames; rank++) {
			open_block(panel, rank)
			peak[panel] = max(peak[panel], print_rates(Chosen[panel], Ranked[rank]))
			close_block(rank)
		}
	NrPanels = NrChosen
	style = NrTicks > 1 ? "lines" : "points"
	print_settings(Tick[0], Tick[NrTicks] + (NrTicks == 1) * Interval)
	for (panel = 1; panel <= NrPanels; panel++)
		print_panel(panel, rate_title(Chosen[panel]), peak[panel], style)
	print_legend(style)
}

# Whether an earlier span is drawn at about the same place.
function is_covered(span,    height)
{
	height = Longest ? SpanDuration[span] / Longest : 0
	if (option("log") == "yes" && height)
		height = log(height) / log(Shortest / Longest / 2)
	return Drawn[int(200 * SpanTime[span] / Extent), int(80 * height)]++
}

function plot_spans(    unit, rank, name, i, span, style)
{
	finish_events(NrSpans, "spans in the input; run btscript with --begin EVENT --end EVENT")
	rank_names()
	unit = time_unit(Longest)
	Extent = SpanTime[NrSpans] > 0 ? SpanTime[NrSpans] : 1
	for (span = 1; NrSpans > MANY_SPANS && span <= NrSpans; span++)
		if (is_covered(span))
			delete SpanTime[span]
	for (rank = 1; rank <= NrNames; rank++) {
		name = Ranked[rank]
		open_block(1, rank)
		for (i = 1; i <= NrSpansOf[name]; i++)
			if ((span = SpansOf[name, i]) in SpanTime)
				print_point(SpanTime[span], SpanDuration[span] * per_second(unit))
		close_block(rank)
	}
	NrPanels = 1
	print_settings(-Extent / 50, Extent * 1.02)
	# Lines help the eye to follow a few threads, and hide many.
	style = NrSpans <= 200 && NrNames <= NrColours && !IsText ? "linespoints" : "points"
	print_panel(1, "duration of " plural(NrSpans, "span") ", " unit, Longest * per_second(unit), style)
	print_legend(style)
}

function finish()
{
	if (Kind == "spans")
		plot_spans()
	else
		plot_counts()
}
