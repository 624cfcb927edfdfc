# SPDX-License-Identifier: GPL-3.0-or-later
"""Two threads that compute, and so take the GIL in turn."""
import sys
import threading


def burn_left():
    while True:
        sum(range(1000))


def burn_right():
    while True:
        sum(range(1000))


threading.Thread(target=burn_left, name="left", daemon=True).start()
threading.Thread(target=burn_right, name="right", daemon=True).start()
print("ready", flush=True)
sys.stdin.readline()
