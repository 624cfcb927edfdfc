# SPDX-License-Identifier: GPL-3.0-or-later
"""Blocks in the unusual place that its argument names."""
import os
import sys
import threading
import time


def block():
    print("ready", flush=True)
    os.read(0, 1)


def deep(depth):
    deep(depth - 1) if depth > 1 else block()


def forked():
    """A thread forks, and so becomes the child's only thread under a new id."""
    thread = threading.Thread(target=lambda: os.wait() if os.fork() else block())
    thread.start()
    thread.join()


def executed():
    time.sleep(0.4)
    os.execv(sys.executable, [sys.executable, __file__, "after_exec"])


def after_exec():
    time.sleep(0.4)


def brief():
    print("ready", flush=True)
    while True:
        thread = threading.Thread(target=time.sleep, args=[0.02], name="brief")
        thread.start()
        thread.join()


class Matrix:
    def __imatmul__(self, other):
        block()


def cold():
    """Builds that are optimised by profile put this operator in the evaluator's cold part."""
    matrix = Matrix()
    matrix @= matrix


def subinterpreter():
    import _testcapi
    _testcapi.run_in_subinterp("import os\ndef inside(): print('ready', flush=True); os.read(0, 1)\ninside()")


sys.setrecursionlimit(100000)
globals()[sys.argv[1]](*map(int, sys.argv[2:]))
