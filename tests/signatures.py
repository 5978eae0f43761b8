#!/usr/bin/env python3
# SPDX-License-Identifier: MIT
"""Functions with seeded random signatures, and a check of what btscript reads of their arguments.

    signatures.py source SEED COUNT          prints a C program that calls each function twice
    signatures.py check SEED COUNT PROGRAM   traces it; prints how many values were right, ? and wrong
"""

import collections
import json
import random
import re
import subprocess
import sys

MAX_ARGS = 12
CALLS = 2


class Type:
    """make() gives a C expression, and what each path from the value should then show."""

    is_number = False

    def __init__(self, name, make):
        self.name, self.make = name, make


def integer(name, bits, signed):
    def make(rng):
        value = rng.getrandbits(bits) - (signed << bits - 1)
        return f"({name}){value % 2**64}ULL", {"": value}

    result = Type(name, make)
    result.is_number = bits > 1
    return result


def real(name, is_shown=True):
    def make(rng):
        value = rng.randrange(-4000, 4000) / 4
        return str(value), {"": value if is_shown else None}

    return Type(name, make)


def choice(name, values):
    def make(rng):
        text, shown = rng.choice(values)
        return text, {"": shown}

    return Type(name, make)


def record(rng, index, source):
    members, lines = [], []
    for i in range(rng.choice((1, 1, 2, 2, 2, 3, 4, 6))):
        kind, suffix = rng.choice(INTEGERS + REALS * 3 + OTHERS), ""
        if rng.random() < 0.2:
            bits, signed = rng.randrange(2, 31), rng.random() < 0.5
            kind, suffix = integer("int" if signed else "unsigned", bits, signed), f" : {bits}"
        members.append((f"m{i}", kind))
        lines.append(f"{kind.name} m{i}{suffix};")
    name = f"struct s{index}"
    packed = " __attribute__((packed))" if rng.random() < 0.15 else ""
    source.append(f"{name} {{ {' '.join(lines)} }}{packed};")

    def make(rng):
        made = [(member, *kind.make(rng)) for member, kind in members]
        paths = {f".{member}": shown[""] for member, _, shown in made}
        return f"({name}){{ {', '.join(text for _, text, _ in made)} }}", {"": None, **paths}

    return Type(name, make)


def pointer(target):
    def make(rng):
        text, shown = target.make(rng)
        # The compiler would not fill in a struct that it knows nobody reads.
        paths = {path.replace(".", "->"): value for path, value in shown.items() if path}
        return f"escape(&{text})", paths

    return Type(f"{target.name} *", make)


INTEGERS = [
    integer(f"{'' if signed else 'u'}int{bits}_t", bits, signed)
    for bits in (8, 16, 32, 64)
    for signed in (False, True)
] + [integer("_Bool", 1, False)]
REALS = [real("float"), real("double")]
OTHERS = [
    choice("const char *", [(f'"{word}"', word) for word in ("", "a", "/some/path")]),
    choice("void *", [(f"(void *){address:#x}", hex(address)) for address in (0, 16, 2**63)]),
    choice("enum mood", [(name, name) for name in ("SAD", "CALM", "GLAD")] + [("77", 77)]),
]
WIDE = [real("long double", False), choice("__int128", [("5", None), ("-5", None)])]


class Function:
    def __init__(self, rng, index, records):
        kinds = INTEGERS * 3 + REALS * 3 + OTHERS * 2 + WIDE + records
        kinds += [pointer(kind) for kind in records[:4]]
        self.name = f"f{index}"
        self.linkage = rng.choice(["NOINLINE"] * 3 + ["static NOINLINE"] * 3 + ["static"])
        self.parameters = {f"p{i}": rng.choice(kinds) for i in range(rng.randrange(MAX_ARGS + 1))}
        self.result = rng.choice(INTEGERS + OTHERS + REALS + records)
        self.returned = self.result.make(rng)
        self.uses_result = rng.random() < 0.7
        self.body = [self.statement(rng, name) for name in self.parameters]
        self.body.sort(key=lambda text: " = " not in text)
        # An argument that is the same in every call invites a clone.
        same = {name: kind.make(rng) for name, kind in self.parameters.items() if rng.random() < 0.2}
        self.calls = [
            {name: same.get(name) or kind.make(rng) for name, kind in self.parameters.items()}
            for _ in range(CALLS)
        ]

    def statement(self, rng, name):
        kind = self.parameters[name]
        others = [other for other in self.parameters if self.parameters[other] is kind]
        read = f"READ({name});"
        if kind.name.endswith("*") and kind.name.startswith("struct"):
            return rng.choice([f"escape({name});"] * 3 + [""])
        uses = [read] * 6 + [f"escape(&{name});", f"escape(0); {read}", ""]
        if kind.is_number:
            uses += [f"{name} = {new}; {read}" for new in (f"{name} + 1u", "3", rng.choice(others))]
        return rng.choice(uses)

    def source(self, index):
        parameters = ", ".join(f"{kind.name} {name}" for name, kind in self.parameters.items())
        return (
            f"{self.linkage} {self.result.name} {self.name}({parameters or 'void'})\n"
            f"{{\n\t{' '.join(self.body)}\n\tsink = {index};\n\treturn {self.returned[0]};\n}}"
        )

    def call_source(self, call):
        text = f"{self.name}({', '.join(text for text, _ in call.values())})"
        return f"\tREAD({text});" if self.uses_result else f"\t{text};"

    def expected(self):
        """For each call, what each expression should show."""
        return [
            {name + path: value for name, (_, shown) in call.items() for path, value in shown.items()}
            for call in self.calls
        ]


def generate(seed, count):
    rng = random.Random(seed)
    source = [
        "#include <stdint.h>",
        "#define NOINLINE __attribute__((noinline))",
        "#define READ(x) do { __typeof__(x) volatile copy = x; } while (0)",
        "enum mood { SAD = -1, CALM, GLAD = 1000 };",
        "volatile int sink;",
        'NOINLINE void *escape(const void *p) { void *q; __asm__ volatile("" : "=r"(q) : "0"(p) : "memory"); return q; }',
    ]
    records = [record(rng, i, source) for i in range(12)]
    functions = [Function(rng, i, records) for i in range(count)]
    source += [function.source(i) for i, function in enumerate(functions)]
    source.append("int main(void)\n{")
    source += [function.call_source(call) for function in functions for call in function.calls]
    return functions, "\n".join(source) + "\n}"


def trace(program, events):
    command = ["btscript", "-j", *(f"-e{event}" for event in events), "--", program]
    hits = collections.defaultdict(list)
    for line in subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout.splitlines():
        hit = json.loads(line)
        hits[re.search(r":(f\d+)", hit["event"])[1]].append(hit.get("args", {}))
    return hits


def judge(tally, what, got, rights):
    verdict = "?" if got is None else "right" if got in rights else "wrong"
    if verdict == "wrong":
        print(f"{what} is {got!r}, and not {rights}", file=sys.stderr)
    tally[verdict] += rights != [None] or verdict == "wrong"


def check_calls(tally, program, functions, lists):
    """`lists` has each function's list, and the expression behind each name that it gives."""
    hits = trace(program, [f"uprobe:{program}:{name}({text})" for name, (text, _) in lists.items()])
    for function in (function for function in functions if function.name in lists):
        calls, seen = function.expected(), hits[function.name]
        is_inlined = "NOINLINE" not in function.linkage
        assert is_inlined or len(seen) == CALLS, f"{function.name} has {len(seen)} hits"
        for i, args in enumerate(seen):
            for name, path in lists[function.name][1].items():
                rights = [call[path] for call in (calls if is_inlined else [calls[i]])]
                judge(tally, f"{function.name}: {path}", args.get(name), rights)
    return hits


def check(functions, program):
    tally, stars, members = collections.Counter(), {}, {}
    for function in functions:
        stars[function.name] = "*", {name: name for name in function.parameters if name in function.expected()[0]}
    hits = check_calls(tally, program, functions, stars)
    for function in functions:
        # A compiler may leave a parameter out of the DWARF altogether.
        known = {name for args in hits[function.name] for name in args}
        paths = [path for path in function.expected()[0] if path not in function.parameters]
        paths = [path for path in paths if re.match(r"\w+", path)[0] in known][:MAX_ARGS]
        names = {f"x{i}": path for i, path in enumerate(paths)}
        if names:
            members[function.name] = ",".join(f"{name}={path}" for name, path in names.items()), names
    check_calls(tally, program, functions, members)

    # A glob leaves out a function whose returns cannot be probed.
    hits = trace(program, [f"uretprobe:{program}:f[0-9]*(*)"])
    for function in functions:
        for args in hits[function.name]:
            judge(tally, f"{function.name}: retval", args["retval"], [function.returned[1][""]])
    print(f"{tally['right']} right, {tally['?']} ?, {tally['wrong']} wrong")


def main(action, seed, count, program=None):
    functions, source = generate(int(seed), int(count))
    if action == "source":
        print(source)
    else:
        check(functions, program)


if __name__ == "__main__":
    main(*sys.argv[1:])
