# SPDX-License-Identifier: MIT
#
# JSON objects, in any spacing and order of keys, on one line or on several. Member[] gets the strings,
# numbers and trues at the top level of one; what is nested, such as an event's arguments, is passed over.
# JsonText is the object on one line.

function opens_json(line)
{
	return line ~ /^[ \t]*\{[ \t]*("|$)/
}

# Whether the line is part of an object, begun here or before.
function is_json(line)
{
	return opens_json(line) || (JsonDepth && line ~ /^[ \t]*([]["{}:,0-9-]|null|true|false|$)/)
}

# Returns 1 if the line completes an object, 0 if more must follow, and -1 if it is no JSON after all.
function read_json(line,    bare)
{
	JsonText = JsonDepth ? JsonText " " trim(line) : line
	if (!JsonDepth && parse_json(line))
		return 1
	bare = hide_escapes(line)
	gsub(/"[^"]*"/, "", bare)
	JsonDepth += nesting(bare)
	if (JsonDepth > 0 && !index(bare, "\""))
		return 0
	JsonDepth = 0
	return parse_json(JsonText) ? 1 : -1
}

# Gives up an object that was cut short, unless the line may go on with it. Returns whether it did.
function abandon_json(line)
{
	if (!JsonDepth || (is_json(line) && line !~ /^\{[ \t]*"/))
		return 0
	JsonDepth = 0
	return 1
}

# Leaves only the quotes that begin and end strings.
function hide_escapes(text)
{
	if (index(text, "\\")) {
		gsub(/\\\\/, "\\u005c", text)
		gsub(/\\"/, "\\u0022", text)
	}
	return text
}

function nesting(text)
{
	return gsub(/[[{]/, "", text) - gsub(/[]}]/, "", text)
}

# Split at its quotes, an object has strings in the even parts and all else in the odd ones.
function parse_json(text,    part, count, depth, i, after)
{
	split("", Member)
	count = split(hide_escapes(text), part, "\"")
	depth = nesting(part[1])
	for (i = 2; i < count && depth > 0; i += 2) {
		after = part[i + 1]
		if (depth == 1 && sub(/^[ \t]*:[ \t]*/, "", after)) {
			if (after == "")
				Member[part[i]] = index(part[i + 2], "\\") ? unescape(part[i + 2]) : part[i + 2]
			else if (after ~ /^-?[0-9]/)
				Member[part[i]] = after + 0
			else if (after ~ /^true/)
				Member[part[i]] = "true"
		}
		if (after ~ /[][{}]/)
			depth += nesting(after)
	}
	return !depth && i == count + 1
}

function hex_value(digits,    i, value)
{
	for (i = 1; i <= length(digits); i++)
		value = 16 * value + index("0123456789abcdef", tolower(substr(digits, i, 1))) - 1
	return value
}

function utf8(code,    text, room)
{
	if (code < 128)
		return code > 0 ? sprintf("%c", code) : "\\x00"
	for (room = 64; code >= room; room /= 2) {
		text = sprintf("%c", 128 + code % 64) text
		code = int(code / 64)
	}
	return sprintf("%c", 256 - 2 * room + code) text
}

function unescape(text,    result, at, letter, code)
{
	while ((at = index(text, "\\"))) {
		result = result substr(text, 1, at - 1)
		letter = substr(text, at + 1, 1)
		text = substr(text, at + 2)
		if (letter != "u") {
			at = index("bfnrt", letter)
			result = result (at ? substr("\b\f\n\r\t", at, 1) : letter)
			continue
		}
		code = hex_value(substr(text, 1, 4))
		if (text ~ /^[dD][89abAB]..\\u[dD][c-fC-F]/) {	# a surrogate pair
			code = 65536 + code % 1024 * 1024 + hex_value(substr(text, 7, 4)) % 1024
			text = substr(text, 7)
		}
		result = result utf8(code)
		text = substr(text, 5)
	}
	return result text
}
