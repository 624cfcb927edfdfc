# SPDX-License-Identifier: GPL-3.0-or-later
"""Blocks under Python and C in turn.  Its first line of output is its own stack, as wprof names it."""
import ctypes
import sys

libc = ctypes.CDLL(None)
Compare = ctypes.CFUNCTYPE(ctypes.c_int, ctypes.c_void_p, ctypes.c_void_p)
NAMES = ["größe_尺寸", "numbers", "Sorter.sort.<locals>.compare", "Sorter.sort", "Sorter.__init__", "<module>"]


def describe(frame):
    lines = []
    for name in NAMES:
        assert name.endswith(frame.f_code.co_name)
        lines.append("callback.%s (callback.py:%d)" % (name, frame.f_lineno))
        frame = frame.f_back
    return ";".join(reversed(lines))


def größe_尺寸():
    print(describe(sys._getframe()), flush=True), sys.stdin.readline()


def numbers():
    for _ in range(3):
        yield 0
    yield größe_尺寸()


class Sorter:
    def __init__(self, count):
        if count:
            self.sort(
                count
            )

    def sort(self, count):
        def compare(a, b):
            return sum(numbers())

        libc.qsort((ctypes.c_int * count)(), count, 4, Compare(compare))


# The last call is made by specialised instructions.
for size in [0] * 100 + [2]:
    Sorter(size)
