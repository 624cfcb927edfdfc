# SPDX-License-Identifier: GPL-3.0-or-later
"""Calls C without the GIL.  Usage: calls.py LIBRARY ROUNDS

in_left and in_right call the library's left and right in turn, which each spin for that many rounds.
"""
import ctypes
import sys

library = ctypes.CDLL(sys.argv[1])
rounds = ctypes.c_long(int(sys.argv[2]))


def in_left():
    library.left(rounds)


def in_right():
    library.right(rounds)


print("ready", flush=True)
while True:
    in_left()
    in_right()
