# SPDX-License-Identifier: MIT
#
# bt-phases: every tick starts as a phase, and neighbours that cannot be told apart are merged,
# the most alike first. A phase is known by its first tick, and Next[] and Previous[] link it.
#
#   Sum[event, phase]             over all threads, in Measured[event, phase] seconds
#   Noise[event, phase]           the variance of Sum
#
# Work may pass from thread to thread while its sum stays level. So beside the events, Chosen[] gets
# a series of the first event for each big pool: the threads whose names differ only in digits.

function start()
{
	Change = option("change") / 100
	STANDARD_ERRORS = 4	# a difference smaller than so many is noise
	NOISE_WINDOW = 12	# intervals on each side
}

function read_line(line)
{
	read_counts(line)
}

function add_pool_series(    name, pool, pools, sums, sum)
{
	NrSeries = NrChosen
	for (name = 1; name <= NrNames; name++) {
		pool = Name[name]
		gsub(/[0-9]/, "", pool)
		sums[pools[name] = pool] += Total[Chosen[1], name]
		sum += Total[Chosen[1], name]
	}
	for (name = 1; name <= NrNames; name++) {
		pool = pools[name]
		if (sums[pool] < sum / 20 || sums[pool] == sum)
			continue
		if (!(("pool " pool) in Unit))
			Unit[Chosen[++NrSeries] = "pool " pool] = Unit[Chosen[1]]
		SeriesOf[name] = "pool " pool
	}
}

function add_phase(tick,    i, event, name)
{
	Next[tick] = tick + 1
	Previous[tick] = tick - 1
	for (i = 1; i <= NrChosen; i++) {
		event = Chosen[i]
		if (!((event, tick) in IsPartial) && !is_blind(event, tick)) {
			Measured[event, tick] = seconds_of(event, tick)
			Sum[event, tick] = TickTotal[event, tick]
		}
	}
	if (!Measured[Chosen[1], tick])
		return
	for (i = NrChosen + 1; i <= NrSeries; i++)
		Measured[Chosen[i], tick] = Measured[Chosen[1], tick]
	for (i = 1; i <= NrNamesAt[tick]; i++)
		if ((name = NameAt[tick, i]) in SeriesOf)
			Sum[SeriesOf[name], tick] += count_of(Chosen[1], name, tick)
}

function mean(event, phase)
{
	return Measured[event, phase] ? Sum[event, phase] / Measured[event, phase] : 0
}

# The steps between neighbours measure noise. Those of a change of phase or a spike are among the
# largest, and so are left out. They are taken nearby, as one phase may be far noisier than another.
# Two events, or 1% of a CPU, are never news.
function estimate_noise(event,    at, i, step, steps, count, deviation)
{
	for (at = 2; at <= NrTicks; at++)
		step[at] = abs(mean(event, at) - mean(event, at - 1))
	for (at = 1; at <= NrTicks; at++) {
		count = 0
		for (i = max(2, at - NOISE_WINDOW + 1); i <= min(NrTicks, at + NOISE_WINDOW); i++)
			steps[++count] = step[i]
		deviation = count > 1 ? quantile(steps, count, 0.65) : 0
		deviation = max(deviation, Unit[event] == "msec" ? 10 : 2 / Interval)
		Noise[event, at] = (deviation * Measured[event, at]) ^ 2
	}
}

# What was measured in one phase says nothing of a later one in which the event is no longer counted.
function loses_sight(a, b,    i)
{
	for (i = 1; i <= NrChosen; i++)
		if (is_blind(Chosen[i], b) && !is_blind(Chosen[i], a))
			return 1
	return 0
}

# At least 1 if some event differs both by --change and by more than its noise.
function contrast(a, b,    i, event, difference, error, result, whole)
{
	if (loses_sight(a, b))
		return 1
	for (i = 1; i <= NrSeries; i++) {
		event = Chosen[i]
		whole = Chosen[i > NrChosen ? 1 : i]
		difference = abs(mean(event, a) - mean(event, b))
		if (!difference || !Measured[event, a] || !Measured[event, b])
			continue
		error = sqrt(Noise[event, a] / Measured[event, a] ^ 2 + Noise[event, b] / Measured[event, b] ^ 2)
		result = max(result, min(difference / (STANDARD_ERRORS * error),
			difference / (Change * max(mean(whole, a), mean(whole, b)))))
	}
	return result + 0
}

function merge_with_next(phase,    other, i, event)
{
	other = Next[phase]
	for (i = 1; i <= NrSeries; i++) {
		event = Chosen[i]
		Sum[event, phase] += Sum[event, other]
		Measured[event, phase] += Measured[event, other]
		Noise[event, phase] += Noise[event, other]
	}
	Previous[Next[phase] = Next[other]] = phase
	delete Next[other]
}

# Only the neighbours of a merger need another look, which they get after all others have had theirs.
function merge_below(limit,    queue, head, tail, phase)
{
	for (phase = 1; phase <= NrTicks; phase = Next[phase])
		queue[++tail] = phase
	for (head = 1; head <= tail; head++) {
		phase = queue[head]
		if (!(phase in Next) || Next[phase] > NrTicks || contrast(phase, Next[phase]) >= limit)
			continue
		merge_with_next(phase)
		if (queue[tail] != Previous[phase] || head == tail)
			queue[++tail] = Previous[phase]
		queue[++tail] = phase
	}
}

# An interval that straddles a change has rates between those of its neighbours.
function is_transition(before, phase, after,    i, event, here, slack)
{
	if (after != phase + 1 || loses_sight(before, phase) || loses_sight(phase, after))
		return 0
	if (Tick[phase] - Tick[phase - 1] >= 1.75 * Interval)	# a late tick may hold a whole phase
		return 0
	for (i = 1; i <= NrChosen; i++) {
		here = mean(event = Chosen[i], phase)
		slack = STANDARD_ERRORS * sqrt(Noise[event, phase]) / Interval
		if ((here - slack) * (1 - Change) > max(mean(event, before), mean(event, after)) ||
		    here + slack < min(mean(event, before), mean(event, after)) * (1 - Change))
			return 0
	}
	return 1
}

# It joins the busier neighbour, whose rates it disturbs least.
function merge_transitions(    before, phase)
{
	for (before = 1; (phase = Next[before]) <= NrTicks && Next[phase] <= NrTicks; before = phase)
		if (is_transition(before, phase, Next[phase])) {
			if (mean(Chosen[1], before) >= mean(Chosen[1], Next[phase]))
				phase = before
			merge_with_next(phase)
		}
}

# A thread is shown under the name that it had when it did the most.
function busiest(phase,    tick, i, name, count, sums, peaks, labels, total, best)
{
	if (!Measured[Chosen[1], phase])
		return "?"
	for (tick = phase; tick < Next[phase]; tick++) {
		for (i = 1; i <= NrNamesAt[tick]; i++) {
			total += count = count_of(Chosen[1], name = NameAt[tick, i], tick)
			sums[name] += count
			if (count >= peaks[name]) {
				peaks[name] = count
				labels[name] = Label[name, tick]
			}
			if (sums[name] > sums[best] || (sums[name] == sums[best] && name < best))
				best = name
		}
	}
	return total ? printable(labels[best]) sprintf(" (%.0f%%)", 100 * sums[best] / total) : "-"
}

function rate_text(event, phase,    value)
{
	if (!Measured[event, phase])
		return "?"
	value = rate(event, Sum[event, phase], Measured[event, phase])
	return sprintf(Unit[event] == "msec" ? "%.1f%%" : value && value < 100 ? "%.1f" : "%.0f", value)
}

function put(row, text)
{
	Table[row, ++RowLength[row]] = text
	Width[RowLength[row]] = max(Width[RowLength[row]], characters(text))
}

function print_phases(    phase, count, row, i, line, last)
{
	put(0, "phase")
	put(0, "start")
	put(0, "end")
	put(0, "seconds")
	for (i = 1; i <= NrChosen; i++)
		put(0, printable(EventName[Chosen[i]]) (Unit[Chosen[i]] == "msec" ? "" : "/s"))
	last[0] = "busiest"
	for (phase = 1; phase <= NrTicks; phase = Next[phase]) {
		count++
		put(count, count)
		put(count, sprintf("%.3f", Tick[phase - 1]))
		put(count, sprintf("%.3f", Tick[Next[phase] - 1]))
		put(count, sprintf("%.3f", Tick[Next[phase] - 1] - Tick[phase - 1]))
		for (i = 1; i <= NrChosen; i++)
			put(count, rate_text(Chosen[i], phase))
		last[count] = busiest(phase)
	}
	for (row = 0; row <= count; row++) {
		line = ""
		for (i = 1; i <= RowLength[row]; i++)
			line = line blanks(Width[i] - characters(Table[row, i]) + 2 * (i > 1)) Table[row, i]
		print line (Name[1] == "" ? "" : "  " last[row])
	}
}

function finish(    tick, i, limit)
{
	finish_counts()
	for (i = 1; i <= NrChosen; i++)
		if (IsRatio[Chosen[i]])
			fail(quoted(EventName[Chosen[i]]) " is a ratio, which does not add up; choose its events")
	add_pool_series()
	for (tick = 1; tick <= NrTicks; tick++)
		add_phase(tick)
	for (i = 1; i <= NrSeries; i++)
		estimate_noise(Chosen[i])
	for (limit = 1; limit <= 8; limit++)
		merge_below(limit / 8)
	merge_transitions()
	merge_below(1)
	print_phases()
}
