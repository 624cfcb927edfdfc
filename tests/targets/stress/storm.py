# SPDX-License-Identifier: GPL-3.0-or-later
"""Starts and ends threads and asyncio tasks that contend for a lock and run new code, until it reads a line.

Exits 1 if a result is wrong.
"""
import asyncio
import itertools
import os
import sys
import threading
import time

lock = threading.Lock()
finishing = threading.Event()
serials = itertools.count()


def run_new_code(depth):
    if depth:
        return run_new_code(depth - 1)
    serial, space = next(serials), {}
    exec(compile(f"def made_{serial}(): return sum(range(20000)) + {serial}", "made", "exec"), space)
    if space.pop(f"made_{serial}")() != 199990000 + serial:
        os._exit(1)


def contend():
    for depth in range(0, 40, 4):
        with lock:
            run_new_code(depth)
            time.sleep(0.001)


def spawn_threads():
    while not finishing.is_set():
        threads = [threading.Thread(target=contend) for _ in range(3)]
        for thread in threads:
            thread.start()
        for thread in threads:
            thread.join()


async def task(delay):
    await asyncio.sleep(delay)
    run_new_code(3)


async def spawn_tasks():
    while not finishing.is_set():
        await asyncio.gather(*(task(i / 1000) for i in range(20)))


threading.excepthook = lambda failure: os._exit(1)
threading.Thread(target=spawn_threads).start()
threading.Thread(target=lambda: asyncio.run(spawn_tasks())).start()
print("ready", flush=True)
sys.stdin.readline()
finishing.set()
