# SPDX-License-Identifier: MIT
"""Computes under 50 calls of different functions, and tells stderr how many seconds that took."""
import os
import sys
import time


def level0():
    start = time.perf_counter()
    for number in range(5_000_000):
        number * number
    print(f"{time.perf_counter() - start:.6f}", file=sys.stderr)


for depth in range(1, 50):
    exec(f"def level{depth}():\n" + " local = len('a line of code')\n" * 20 + f" level{depth - 1}()")
os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])
level49()
