# SPDX-License-Identifier: MIT
"""list_exits FILE | compare_exits.py FILE [OBJDUMP]

Compares the exits of each function with objdump's view. There, a function's returns are all those
in the ranges of .eh_frame that direct jumps lead to from its own. Prints each mismatch, then counts.
"""
import bisect
import collections
import re
import subprocess
import sys

RETURN = re.compile(r"(repz |bnd )?ret\s*$")
JUMP = re.compile(r"(?:bnd )?(?:j\w+|b|b\.\w+|[ct]bn?z)\s(?:.*\s)?([0-9a-f]+) <(.*)>")
INDIRECT = re.compile(r"(notrack )?jmp\s+\*|br\s")
ENDS_EPILOGUE = re.compile(r"pop|leave|add\s+\$\w+,%rsp|ldp\s.*\[sp\], |add\s+sp, ")


def lines_of(*command):
    return subprocess.run(command, check=True, capture_output=True, text=True).stdout.split("\n")


class Disassembly:
    def __init__(self, path, objdump):
        found = (re.search(r" FDE .*pc=(\w+)\.\.(\w+)", line) for line in lines_of(objdump, "-WNf", path))
        self.ends = {int(m[1], 16): int(m[2], 16) for m in found if m}
        self.starts = sorted(self.ends)
        self.returns, self.jumps, self.escapes = (collections.defaultdict(dict) for _ in range(3))
        self.instructions = {}
        before = ""
        for line in lines_of(objdump, "-d", "--no-show-raw-insn", path):
            address, separator, text = line.partition(":\t")
            if separator:
                self.add(int(address, 16), text, before)
                before = text

    def range_of(self, address):
        start = self.starts[bisect.bisect_right(self.starts, address) - 1]
        return start if start <= address < self.ends[start] else None

    def add(self, address, text, before):
        self.instructions[address] = text
        jump = JUMP.match(text)
        if RETURN.match(text):
            self.returns[self.range_of(address)][address] = text
        elif (jump and jump[2].endswith("@plt")) or (INDIRECT.match(text) and ENDS_EPILOGUE.match(before)):
            self.escapes[self.range_of(address)][address] = text
        elif jump and self.range_of(int(jump[1], 16)) != self.range_of(address):
            self.jumps[self.range_of(address)][address] = int(jump[1], 16)

    def closure(self, function, arrivals):
        """gcc keeps jumps to unreachable code that it has dropped, which so lead past a range."""
        ranges = [function]
        for start in ranges:
            for target in self.jumps[start].values():
                other = self.range_of(target)
                is_past = target not in arrivals and any(self.ends[r] == target for r in ranges)
                if other is not None and other not in ranges and not is_past:
                    ranges.append(other)
        return ranges

    def mismatches(self, function, sites):
        ranges = self.closure(function, sites["arrival"])
        returns = {address for start in ranges for address in self.returns[start]}
        yield from (f"misses the return at {a:x}" for a in returns - sites["return"])
        yield from (f"has no return at {a:x}" for a in sites["return"] - returns)
        yield from (f"escapes at {a:x}" for start in ranges for a in self.escapes[start])
        yield from (f"has no instruction at {a:x}" for a in sites["arrival"] if a not in self.instructions)
        for address in sites["jump"]:
            jump = JUMP.match(self.instructions.get(address, ""))
            if not jump or int(jump[1], 16) not in sites["arrival"]:
                yield f"has no jump to an arrival at {address:x}"


def main():
    code = Disassembly(sys.argv[1], sys.argv[2] if len(sys.argv) > 2 else "objdump")
    functions, counts = {}, collections.Counter(functions=0, compared=0, mismatches=0)
    for line in sys.stdin:
        word, address, *doubt = line.split()
        if word != "function":
            sites[word].add(int(address, 16))
            continue
        sites = collections.defaultdict(set)
        counts["functions"] += 1
        if doubt:
            counts[" ".join(doubt)] += 1
        elif int(address, 16) in code.ends:
            functions[int(address, 16)] = sites
    for function, sites in functions.items():
        counts["compared"] += 1
        for mismatch in code.mismatches(function, sites):
            counts["mismatches"] += 1
            print(f"{function:x} {mismatch}")
    for name, count in counts.items():
        print(f"{name}: {count}")


main()
