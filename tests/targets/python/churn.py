# SPDX-License-Identifier: GPL-3.0-or-later
"""A stack that never holds still.  Usage: churn.py DEPTH [fresh|alike]

Under DEPTH frames of descend, the only true stacks are prefixes of loop > a1 > a2 > a3 and loop > b1 > b2 > b3.
With "fresh", loop compiles, calls and frees made_0, made_1 and so on, each in a file of its own name and as many
lines down as its last digit.  Their code objects and strings reuse the same addresses.
With "alike", it runs and frees copies of two code objects that differ only in their lines; 2 and 24 never run.
"""
import itertools
import sys
import time


def a3(): return 1
def a2(): return a3() + a3()
def a1(): return a2() + a2()
def b3(): return 2
def b2(): return b3() + b3()
def b1(): return b2() + b2()


def run_alike():
    body = "    for i in steps: i * i * i\n"
    branches = body + "else:\n" + body
    sources = "if no:\n" + branches, "\n" * 20 + "if yes:\n" + branches
    codes = [compile(source, "alike", "exec") for source in sources]
    space = {"no": 0, "yes": 1, "steps": range(100)}
    while True:
        for code in codes:
            exec(code.replace(), space)


def loop(fresh):
    if "alike" in sys.argv:
        run_alike()
    for count in itertools.count():
        if fresh:
            name, space = "made_%d" % count, {}
            source = "\n" * (count % 10) + "def %s(): return sum(range(30000))" % name
            exec(compile(source, name, "exec"), space)
            space.pop(name)()
        else:
            a1()
            b1()


def descend(depth):
    return descend(depth - 1) if depth > 1 else loop("fresh" in sys.argv)


# wprof does not interrupt a process that has only just begun.
while time.process_time() < 0.07:
    pass
print("ready", flush=True)
descend(int(sys.argv[1]))
