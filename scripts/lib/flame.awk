# SPDX-License-Identifier: MIT
#
# bt-flame: makes a tree of the stacks in Sum[], and draws it.
# Node 0 is the whole, and a node's number is higher than its Parent[]'s.

function start()
{
	Width = option("width") + 0
	MARGIN = 10
	TOP = 56
	ROW = 17
	CHARACTER = 7.3		# the width of one, in pixels
	NARROWEST = 0.1		# a frame of fewer pixels is left out
}

function read_line(line)
{
	read_stacks(line)
}

# The event is a frame only where there are several.
function build_tree(    stack, names, count, i, node, kind)
{
	for (stack in Sum) {
		count = split(stack, names, ";")
		Weight[node = 0] += Sum[stack]
		kind = stack ~ /;\[blocked\](;--;|$)/ ? "blocked" : stack ~ /;\[runq\]$/ ? "runq" : "running"
		for (i = NrEvents > 1 ? 1 : 2; i <= count; i++) {
			if (!((node, names[i]) in Child)) {
				Child[node, names[i]] = ++NrNodes
				Parent[NrNodes] = node
				Depth[NrNodes] = Depth[node] + 1
				Name[NrNodes] = names[i] ""
				Kind[NrNodes] = names[i] == "--" || Kind[node] == "waker" ? "waker" : kind
			}
			Weight[node = Child[node, names[i]]] += Sum[stack]
			if (Kind[node] != kind && Kind[node] != "waker")
				Kind[node] = "running"
		}
	}
}

function pixels(weight)
{
	return (Width - 2 * MARGIN) * weight / Weight[0]
}

# Links the nodes that are wide enough to draw: FirstChild[], then Sibling[], by name.
function lay_out(    node, count, nodes, names, order, i, parent)
{
	for (node = 1; node <= NrNodes; node++)
		if (pixels(Weight[node]) >= NARROWEST) {
			nodes[++count] = node
			names[count] = Name[node]
			MaxDepth = max(MaxDepth, Depth[node])
		}
	sort_indices(names, count, order)
	for (i = count; i; i--) {
		parent = Parent[node = nodes[order[i]]]
		Sibling[node] = FirstChild[parent]
		FirstChild[parent] = node
	}
}

function xml(text)
{
	gsub(/&/, "\\&amp;", text)
	gsub(/</, "\\&lt;", text)
	gsub(/>/, "\\&gt;", text)
	return text
}

# A name keeps its shade from one graph to the next.
function colour(name, kind, is_kernel,    hash, i)
{
	if (name == "--" || (kind == "running" && name ~ /^\[.*\]$/))
		return "#d0d0d0"
	for (i = min(length(name), 40); i; i--)
		hash = (hash * 31 + Byte[substr(name, i, 1)]) % 1009
	hash /= 1009
	if (kind == "blocked")
		return sprintf("#%02x%02x%02x", 175 + 25 * hash, 160 + 25 * hash, 225)
	if (kind == "runq")
		return sprintf("#%02x%02x%02x", 235, 105 + 30 * hash, 115 + 30 * hash)
	if (kind == "waker")
		return sprintf("#%02x%02x%02x", 120 + 40 * hash, 205, 140 + 30 * hash)
	if (is_kernel)
		return sprintf("#%02x%02x%02x", 125 + 45 * hash, 175 + 35 * hash, 235)
	return sprintf("#%02x%02x%02x", 250, 135 + 85 * hash, 85 + 25 * hash)
}

function amount(weight)
{
	return IsTime && NrEvents == 1 ? time_text(weight / 1e9) : sprintf("%.15g", weight)
}

function draw_frame(node,    name, is_kernel, x, y, width, room)
{
	name = printable(Name[node])
	is_kernel = sub(/_\[k\]$/, "", name)
	x = MARGIN + pixels(Left[node])
	y = TOP + (MaxDepth - Depth[node]) * ROW
	width = pixels(Weight[node])
	room = int((width - 6) / CHARACTER)
	print "<g><title>" xml(name) " (" amount(Weight[node]) \
		sprintf(", %.2f%%)</title>", 100 * Weight[node] / Weight[0]) \
		sprintf("<rect x=\"%.3f\" y=\"%d\" width=\"%.3f\" height=\"%d\" fill=\"%s\"/>",
			x, y, width, ROW - 1, node ? colour(name, Kind[node], is_kernel) : "#d0d0d0") \
		sprintf("<text x=\"%.1f\" y=\"%d\">", x + 3, y + ROW - 5) \
		(room < 3 ? "" : xml(shorten(name, room))) "</text></g>"
}

# Without recursion, which mawk limits.
function draw_frames(    queue, head, tail, node, child, left)
{
	Name[0] = "all"
	for (queue[head = tail = 0] = 0; head <= tail; head++) {
		draw_frame(node = queue[head])
		left = Left[node]
		for (child = FirstChild[node]; child; child = Sibling[child]) {
			Left[queue[++tail] = child] = left
			left += Weight[child]
		}
	}
}

function draw(    height, title, line)
{
	height = TOP + (MaxDepth + 1) * ROW + 30
	title = option("title") != "" ? option("title") : NrEvents == 1 && OnlyEvent !~ /^@?$/ ? OnlyEvent : "Flame graph"
	print "<?xml version=\"1.0\" encoding=\"UTF-8\"?>"
	print "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"" Width "\" height=\"" height \
		"\" viewBox=\"0 0 " Width " " height "\" font-family=\"monospace\" font-size=\"12\">"
	print "<style>#frames g, #search { cursor: pointer } #frames g:hover rect { stroke: #222 }</style>"
	print "<rect width=\"100%\" height=\"100%\" fill=\"white\"/>"
	print "<text x=\"50%\" y=\"24\" text-anchor=\"middle\" font-size=\"16\">" xml(printable(title)) "</text>"
	print "<text id=\"search\" x=\"" (Width - MARGIN) "\" y=\"44\" text-anchor=\"end\" fill=\"#555\"/>"
	print "<text id=\"details\" x=\"" MARGIN "\" y=\"" (height - 10) "\" fill=\"#555\"/>"
	print "<g id=\"frames\">"
	draw_frames()
	print "</g>\n<script><![CDATA["
	while ((getline line <option("script")) > 0)
		print line
	print "]]></script>\n</svg>"
}

# The events of btscript --wall are all in nanoseconds, and make one profile.
function is_wall(    event)
{
	for (event in IsDrawn)
		if (event !~ /^(cpu-clock|blocked-time|runq-wait)$/)
			return 0
	return NrEvents > 1
}

function finish()
{
	finish_stacks()
	if (is_wall()) {
		NrEvents = 1
		OnlyEvent = "Wall clock"
	}
	if (NrEvents > 1)
		note("the widths of different events do not compare; choose with -e from " printable(SeenEvents))
	build_tree()
	if (!Weight[0])
		fail("every stack has a weight of 0")
	lay_out()
	draw()
}
