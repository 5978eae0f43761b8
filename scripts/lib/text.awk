# SPDX-License-Identifier: MIT
#
# Text for people. Whatever came from the input passes through printable() on its way out.

function start_text(    code, tail)
{
	for (code = 1; code < 256; code++)
		Byte[sprintf("%c", code)] = code
	tail = "[\200-\277]"
	# Good UTF-8, less the C1 controls, the controls of direction, and what XML forbids.
	PrintableRun = "^([ -~]|\302[\240-\277]|[\303-\337]" tail "|\340[\240-\277]" tail \
		"|\342\200[\200-\247\257-\277]|\342\201[\200-\245\252-\277]|\342[\202-\277]" tail \
		"|[\341\343-\354\356]" tail tail "|\355[\200-\237]" tail \
		"|\357[\200-\276]" tail "|\357\277[\200-\275]" \
		"|(\360[\220-\277]|[\361-\363]" tail "|\364[\200-\217])" tail tail ")+"
}

# Turns control characters and bad UTF-8 into \xHH, as the tools do. perf passes them on raw.
function printable(text,    result)
{
	while (text ~ /[^ -~]/) {
		if (match(text, PrintableRun)) {
			result = result substr(text, 1, RLENGTH)
			text = substr(text, RLENGTH + 1)
		} else {
			result = result sprintf("\\x%02x", Byte[substr(text, 1, 1)])
			text = substr(text, 2)
		}
	}
	return result text
}

# A combining accent takes no room.
function characters(text)
{
	gsub(/\314|\315[\200-\257]|[\200-\277]/, "", text)
	return length(text)
}

# Cuts printable text to so many characters, never within one.
function shorten(text, limit,    end)
{
	if (characters(text) <= limit)
		return text
	for (limit -= 2; limit > 0; limit--)
		for (end++; substr(text, end + 1, 1) ~ /[\200-\277]/;)
			end++
	return substr(text, 1, end) ".."
}

function quoted(text)
{
	return "'" shorten(printable(substr(text, 1, 400)), 60) "'"
}

function trim(text)
{
	sub(/^([ \t]|\302\240)+/, "", text)
	sub(/([ \t]|\302\240)+$/, "", text)
	return text
}

function blanks(count,    text)
{
	while (count-- > 0)
		text = text " "
	return text
}

function plural(count, noun)
{
	return count " " noun (count == 1 ? "" : "s")
}

# The unit in which a time reads best, and how many of it make a second.
function time_unit(seconds)
{
	return seconds >= 1 ? "s" : seconds >= 1e-3 ? "ms" : "us"
}

function per_second(unit)
{
	return unit == "s" ? 1 : unit == "ms" ? 1e3 : unit == "us" ? 1e6 : 1e9
}

function time_text(seconds,    unit)
{
	unit = time_unit(seconds + 1e-10)
	return sprintf("%.3f %s", seconds * per_second(unit), unit)
}
